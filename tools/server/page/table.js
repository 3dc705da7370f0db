// Draws a table.
import { element } from "./dom.js";

/** @param {string[]} headings @param {(Node | string)[][]} rows @param {number} firstNumber The columns from this one on are numbers. */
export function table(headings, rows, firstNumber) {
    /** @param {"th" | "td"} tag @param {(Node | string)[]} cells */
    const row = (tag, cells) =>
        element(
            "tr",
            {},
            ...cells.map((cell, i) => element(tag, { className: i >= firstNumber ? "number" : "" }, cell)),
        );
    const parts = [
        element("thead", {}, row("th", headings)),
        element("tbody", {}, ...rows.map((cells) => row("td", cells))),
    ];

    return element("div", { className: "scroll" }, element("table", {}, ...parts));
}
