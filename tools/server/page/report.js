// Shows what comes with a result: its notes, the time and the device of its queries, or an error at its place.
import { element, find, visible } from "./dom.js";
import { editor } from "./editor.js";
import { tokenize } from "./promql.js";
import { table } from "./table.js";

/** The server's messages name the options of tsdb-cli, and these are the page's inputs for them.
 * @type {Record<string, string>} */
const INPUTS = {
    at: "to",
    bins: "bins",
    every: "step",
    from: "from",
    lookback: "lookback",
    match: "match",
    step: "step",
    to: "to",
    value: "value",
};
const OPTION = new RegExp(`--(${Object.keys(INPUTS).join("|")})\\b`, "g");

const inputFor = (/** @type {string} */ option) => find(`input[name=${INPUTS[option]}]`, HTMLInputElement);

/** @param {string} message */
function reword(message) {
    const text = message.replaceAll("tsdb-cli: ", "");
    return text.replace(OPTION, (_, option) => inputFor(option).labels?.[0].textContent?.trim() ?? option);
}

/** Quotes a line of an input with the token at a column marked, and puts the caret there. Columns count characters.
 * @param {HTMLInputElement | HTMLTextAreaElement} input @param {number} line @param {number} column */
function markPlace(input, line, column) {
    const lines = input.value.split("\n"), text = lines[line - 1] ?? "";
    const start = [...text].slice(0, column - 1).join("").length;
    const end = tokenize(text).find((token) => token.end > start)?.end ?? start;
    const offset = lines.slice(0, line - 1).reduce((sum, one) => sum + one.length + 1, start);
    const mark = element("mark", {}, text.slice(start, end) || " ");

    input.setSelectionRange(offset, offset);
    return element("pre", {}, text.slice(0, start), mark, text.slice(end));
}

/** The input that an error is about, if any. @param {string} message */
function inputAtFault(message) {
    const [first] = message.matchAll(OPTION);

    if (/^\d+:\d+: /.test(message)) return editor;
    if (message.startsWith("in the matchers")) return inputFor("match");
    if (message.startsWith("in the value filter")) return inputFor("value");
    if (message.includes("is not a bucket length")) return inputFor("every");
    return first && inputFor(first[1]);
}

/** With no message, it clears the error. */
export function showError(message = "") {
    const text = reword(message).replace(/^(\d+):(\d+): /, "Line $1, column $2: ");
    const [, line = 1, column] = /^(?:Line (\d+),|in the [\w ]+, at) column (\d+): /.exec(text) ?? [];
    const input = inputAtFault(message), box = find("#error", HTMLElement);

    for (const other of document.querySelectorAll("[aria-invalid]")) other.ariaInvalid = null;
    box.textContent = text;
    if (input) input.ariaInvalid = "true";
    if (input && column) box.append(markPlace(input, Number(line), Number(column)));
}

/** @param {number} ms */
function duration(ms) {
    return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

/** @param {string[]} notes @param {import("./api.js").Answer[]} answers */
export function showReport(notes, answers) {
    const details = find("#queries", HTMLElement);
    const devices = [...new Set(answers.flatMap(({ device }) => device.split(" and ")))].join(" and ");
    const total = duration(answers.reduce((sum, { serverMs }) => sum + serverMs, 0));
    const rows = answers.map(({ query, rows, isCut, device, serverMs, totalMs }) => [
        visible([query.route, query.parameters.query ?? query.parameters.metric ?? []].flat().join("  ")),
        device,
        `${isCut ? "over " : ""}${rows.length.toLocaleString()}`,
        duration(serverMs),
        duration(totalMs),
    ]);

    find("#notes", HTMLElement).replaceChildren(...[...new Set(notes)].map((note) => element("p", {}, reword(note))));
    details.hidden = answers.length === 0;
    details.children[0].textContent = `${answers.length} ${
        answers.length === 1 ? "query" : "queries"
    }: ${total} on the ${devices}`;
    details.children[1].replaceChildren(table(["Query", "Device", "Rows", "In the server", "In all"], rows, 2));
}
