// Shows which metrics and labels hold the most series and bytes.
import { cell, number } from "./api.js";
import { element, visible } from "./dom.js";
import { spellLabel } from "./promql.js";
import { linkTo } from "./state.js";
import { table } from "./table.js";
import { message } from "./views.js";

/** @typedef {import("./api.js").Row} Row */

// The server ranks so many of each kind, by series and by points.
const LISTED = 20;

/** @param {number} bytes */
function formatBytes(bytes) {
    const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
    return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** A metric links to its chart. @param {Row} row */
function nameOf(row) {
    const name = cell(row, "name");
    if (cell(row, "kind") === "metric") return element("a", { href: linkTo({ metric: name }) }, visible(name));
    return visible(row.has("value") ? `${spellLabel(name)}=${JSON.stringify(cell(row, "value"))}` : name);
}

/** @param {string} title @param {Row[]} rows @param {string} measure */
function ranking(title, rows, measure) {
    const top = [...rows].sort((one, other) => number(other, measure) - number(one, measure)).slice(0, LISTED);
    const counts = ["Values", "Series", "Points"].filter((name) => top[0]?.has(name.toLowerCase()));
    const cells = top.map((row) => {
        const bar = element("div", { className: "share" });
        bar.style.width = `${100 * number(row, measure) / number(top[0], measure)}%`;
        return [
            element("div", {}, nameOf(row), bar),
            ...counts.map((name) => number(row, name.toLowerCase()).toLocaleString()),
            `≈ ${formatBytes(number(row, "estimated_bytes"))}`,
        ];
    });
    return element("section", {}, element("h2", {}, title), table(["Name", ...counts, "Bytes (est.)"], cells, 1));
}

/** @param {import("./inquiry.js").Inquiry} inquiry @returns {Promise<import("./views.js").Drawing>} */
export async function storage(inquiry) {
    const { rows } = await inquiry.ask("usage", {});
    const of = (/** @type {string} */ kind) => rows.filter((row) => cell(row, "kind") === kind);
    if (rows.length === 0) return message("This database has no points yet.");

    const [series, points, bytes] = ["series", "points", "estimated_bytes"].map((name) => number(of("total")[0], name));
    const totals = [
        [series.toLocaleString(), "series"],
        [points.toLocaleString(), "points"],
        [formatBytes(bytes), "of compressed points"],
        [(8 * bytes / points).toFixed(1), "bits a point"],
    ].map(([figure, name]) => element("div", {}, element("b", {}, figure), element("small", {}, name)));
    const caveat = "The bytes below are estimates. Series are compressed together, so each point is counted at the " +
        "database's mean size. A steady series takes less than is shown, and a noisy one more.";
    const rankings = [["Metrics", "metric"], ["Labels", "label"], ["Label values", "value"]].flatMap((
        [title, kind],
    ) => [
        ranking(`${title} with the most series`, of(kind), "series"),
        ranking(`${title} with the most bytes`, of(kind), "points"),
    ]);

    return (parent) =>
        parent.append(
            element("div", { className: "totals" }, ...totals),
            element("small", {}, caveat),
            element("div", { className: "rankings" }, ...rankings),
        );
}
