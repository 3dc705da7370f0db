// Asks the server's query routes, and reads their rows, hints and timing.
import { encode } from "./state.js";
import { replaceToken, token } from "./token.js";

/** @typedef {{route: string, parameters: import("./state.js").Parameters}} Query */

/** A cell is the text that the server printed, so that an integer keeps all its digits. One without a value is empty.
 * @typedef {Map<string, string>} Row */

/** @typedef {{query: Query, rows: Row[], isCut: boolean, notes: string[], device: string, serverMs: number, totalMs: number}} Answer */

const ROUTES = new URL("api/v1/tsdb/", location.origin + location.pathname);

/** @param {Query} query @param {string} format @param {AbortSignal} [signal] @returns {Promise<Response>} */
async function send(query, format, signal) {
    const sent = token;
    const response = await fetch(new URL(query.route, ROUTES), {
        method: "POST",
        body: encode({ ...query.parameters, format }),
        // The server knows its own page by this header, which a browser lets no other site send.
        headers: { "Tsdb-Page": "1", ...sent ? { Authorization: `Bearer ${sent}` } : {} },
        signal,
    }).catch(() => Promise.reject(new Error("The server does not answer.")));

    if (response.status === 401 && await replaceToken(sent)) return send(query, format, signal);
    if (response.ok) return response;
    const failure = await response.json().catch(() => ({}));
    throw new Error(failure.error ?? `The server answers ${response.status} ${response.statusText}.`);
}

/** @returns {never} */
function brokeOff() {
    throw new Error("The answer broke off. The query may have passed the server's limit on time.");
}

/** Takes a flat JSON object. @param {string} line @returns {Row} */
function parseRow(line) {
    const texts = (line.match(/"(?:[^"\\]|\\.)*"|[^{}:,"]+/g) ?? [])
        .map((word) => word[0] === '"' ? JSON.parse(word) : word === "null" ? "" : word);
    const row = new Map();
    for (let i = 0; i < texts.length; i += 2) row.set(texts[i], texts[i + 1]);
    return row;
}

/** Reads up to `limit` rows, and then cancels the query.
 * @param {Query} query @param {number} limit @param {AbortSignal} [signal] @returns {Promise<Answer>} */
export async function ask(query, limit, signal) {
    const start = performance.now();
    const { body, headers } = await send(query, "json", signal);
    const reader = (body ?? brokeOff()).pipeThrough(new TextDecoderStream()).getReader();
    const rows = [];

    for (let rest = ""; rows.length <= limit;) {
        const { done, value } = await reader.read().catch(brokeOff);
        if (done) break;
        const lines = (rest + value).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines.slice(0, limit + 1 - rows.length)) rows.push(parseRow(line));
    }
    reader.cancel().catch(() => {});

    const [, serverMs, device] = /query;dur=([\d.]+);desc="(.*?)"/.exec(headers.get("Server-Timing") ?? "") ?? [];
    return {
        query,
        rows: rows.slice(0, limit),
        isCut: rows.length > limit,
        notes: ["Tsdb-Note", "Tsdb-Closing-Note"].flatMap((name) => headers.get(name) ?? []).map(decodeURIComponent),
        device: device ?? "server",
        serverMs: Number(serverMs),
        totalMs: performance.now() - start,
    };
}

/** The server's own CSV, which guards names that a spreadsheet would run. @param {Query} query */
export async function askForCsv(query) {
    return (await send(query, "csv")).blob().catch(brokeOff);
}

/** @param {Row} row @param {string} column */
export function cell(row, column) {
    return row.get(column) ?? "";
}

/** NaN for a cell that is empty or not finite. @param {Row} row @param {string} column */
export function number(row, column) {
    return parseFloat(cell(row, column));
}
