// Hands a result to others, as a link or as CSV.
import { askForCsv } from "./api.js";
import { element } from "./dom.js";
import { linkTo, readState } from "./state.js";

// Long enough to be read, and for a download to begin.
const PAUSE_MS = 2000;

/** A browser offers the clipboard only over HTTPS or on loopback. @param {HTMLElement} button */
export async function copyLink(button) {
    const link = linkTo(readState());
    try {
        await navigator.clipboard.writeText(link);
        button.textContent = "Copied";
        setTimeout(() => button.textContent = "Copy link", PAUSE_MS);
    } catch {
        prompt("Copy this link:", link);
    }
}

/** Saves a file only once all of it has arrived. @param {import("./api.js").Query} query */
export async function download(query) {
    const words = [query.parameters.metric ?? query.route, query.route === "hist" ? "histogram" : []].flat().join(" ");
    const name = (words.match(/[\p{L}\p{N}]+/gu) ?? ["tsdb"]).join("_").slice(0, 80);
    const href = URL.createObjectURL(await askForCsv(query));

    element("a", { href, download: `${name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), PAUSE_MS);
}
