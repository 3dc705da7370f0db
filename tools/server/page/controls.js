// Keeps the inputs and the state in step.
import { find } from "./dom.js";
import { editor } from "./editor.js";
import { forgetNames } from "./names.js";
import { spellMetric } from "./promql.js";
import { readState, update } from "./state.js";
import { formatTime, isoTime, parseTime } from "./times.js";

const inputs = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...document.querySelectorAll("body [name]")]);
const preset = find("#preset", HTMLSelectElement);

/** The instant that an input's text stands for, or NaN unless it is a fixed time. @param {string} name @param {string} text */
function fixedTime(name, text) {
    return (name === "from" || name === "to") && /^\d/.test(text) ? parseTime(text, readState().zone === "local") : NaN;
}

/** The first ticked metric, as a query to start from. @param {import("./state.js").State} state */
function firstQuery({ metric: [metric], match }) {
    if (metric === undefined) return "";
    return match ? `{${JSON.stringify(metric)},${match.replace(/^\{(.*)\}$/, "$1")}}` : spellMetric(metric);
}

for (const input of inputs) {
    input.addEventListener("change", () => {
        // A link has its times in UTC, so that it means the same in every zone.
        const text = input.value.trim(), time = fixedTime(input.name, text);
        const query = editor.value || (input.name === "mode" && text === "promql" ? firstQuery(readState()) : "");
        update({ query, [input.name]: isNaN(time) ? text : isoTime(time) });
    });
}
preset.addEventListener("change", () => update({ query: editor.value, from: preset.value, to: "" }));
find("#run", HTMLElement).addEventListener("click", () => {
    forgetNames();
    update({ query: editor.value });
});

/** The query that the editor was last given, so that a change to something else spares what is being typed. */
let shownQuery = "";

/** @param {import("./state.js").State} state */
export function showControls(state) {
    const values = new Map(Object.entries(state)), words = state.mode === "storage" ? [] : [state.mode, state.view];

    for (const input of inputs) {
        const value = String(values.get(input.name)), time = fixedTime(input.name, value);
        if (input instanceof HTMLInputElement && input.type === "radio") input.checked = input.value === value;
        else input.value = isNaN(time) ? value : formatTime(time, state.zone === "local");
    }
    if (state.query !== shownQuery && state.query !== editor.value) editor.value = state.query;
    shownQuery = state.query;
    preset.value = !state.to && [...preset.options].some(({ value }) => value === state.from) ? state.from : "custom";
    for (const part of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-when]"))) {
        part.hidden = !part.dataset.when?.split(" ").some((word) => words.includes(word));
    }
}

/** Shows, in the inputs that are empty, the times that were fitted to the data. @param {import("./inquiry.js").Inquiry} [inquiry] */
export function showRange(inquiry) {
    ["first", "last"].forEach((edge, i) => {
        const input = find(`[name=${i === 0 ? "from" : "to"}]`, HTMLInputElement);
        input.placeholder = inquiry?.range
            ? formatTime(inquiry.range[i], inquiry.isLocal).replace(/(:00)?\.\d+$/, "")
            : `the ${edge} point`;
    });
}
