// Proposes the functions and the stored names that fit a place in a PromQL query.
import { listMetrics, listNames, search } from "./names.js";
import { FUNCTIONS, KEYWORDS, spellLabel, spellMetric } from "./promql.js";

/** @typedef {{name: string, kind: string, text: string}} Proposal */

// Of each kind. Typing more narrows them.
const PROPOSALS_MAX = 40;

/** @param {ReturnType<typeof import("./promql.js").placeAt>} place @returns {Promise<Proposal[]>} */
export async function propose({ kind, typed, metric, label, isPattern }) {
    /** @param {string[]} names @param {string} kind @param {(name: string) => string} spell */
    const offer = (names, kind, spell) =>
        search(names, typed).slice(0, PROPOSALS_MAX).map((name) => ({ name, kind, text: spell(name) }));
    const quote = (/** @type {string} */ name) => JSON.stringify(name);

    if (kind === "nothing") return [];
    if (kind === "value") {
        const { names } = await listNames("labels", { name: label, metric });
        return offer(names, "value", (name) => quote(isPattern ? name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") : name));
    }
    if (kind === "operand") {
        const proposals = [
            ...offer((await listMetrics()).names, "metric", spellMetric),
            ...offer(FUNCTIONS, "function", (name) => `${name}(`),
            ...offer(KEYWORDS, "keyword", (name) => `${name} `),
        ];
        const rank = (/** @type {Proposal} */ { name }) => name.toLowerCase().startsWith(typed.toLowerCase()) ? 0 : 1;
        return proposals.sort((one, other) => rank(one) - rank(other));
    }
    const labels = offer((await listNames("labels", { metric })).names, "label", spellLabel);
    return kind === "label" ? labels : [...labels, ...offer((await listMetrics()).names, "metric", quote)];
}
