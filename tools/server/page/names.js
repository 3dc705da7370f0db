// Lists the stored names of metrics, tags and labels, and searches such a list.
import { ask } from "./api.js";

// More would take long to fetch, and to search at each key.
const NAMES_MAX = 50000;

/** @type {Map<string, Promise<{names: string[], isCut: boolean}>>} */
const lists = new Map();

/** Gives the distinct texts of a query's first column.
 * @param {"labels" | "series"} route @param {import("./state.js").Parameters} parameters */
export function listNames(route, parameters) {
    const key = JSON.stringify([route, parameters]);
    const list = lists.get(key) ?? ask({ route, parameters }, NAMES_MAX)
        .then(({ rows, isCut }) => ({ names: [...new Set(rows.map(([[, name]]) => name))], isCut }));
    lists.set(key, list);
    list.catch(() => lists.delete(key));
    return list;
}

export function listMetrics() {
    return listNames("labels", { name: "__name__" });
}

/** Two metrics of one tag, which suit every view and are likely to cover the same times. None if there are no points. */
export async function firstMetrics() {
    const metric = (await listMetrics()).names.slice(0, 1);
    if (metric.length === 0) return [];
    const tag = (await listNames("series", { metric })).names.slice(0, 1);
    return (await listNames("labels", { name: "__name__", tag })).names.slice(0, 2);
}

export function forgetNames() {
    lists.clear();
}

/** The names that hold every word, in any letter case. Those that begin with the text come first.
 * @param {string[]} names @param {string} text */
export function search(names, text) {
    const wanted = text.toLowerCase(), words = wanted.split(" ");
    const found = names.filter((name) => words.every((word) => name.toLowerCase().includes(word)));
    const rank = (/** @type {string} */ name) => name.toLowerCase().startsWith(wanted) ? 0 : 1;
    return found.sort((one, other) => rank(one) - rank(other));
}
