// The lists in which metrics and tags are ticked.
import { element, find, visible } from "./dom.js";
import { listMetrics, listNames, search } from "./names.js";
import { update } from "./state.js";

// The others are reached by searching.
const SHOWN_MAX = 200;

/** Gives the function that fills one list. @param {"metric" | "tag"} key */
function checklist(key) {
    const filter = find(`#${key}-list > input`, HTMLInputElement), box = find(`#${key}-list .names`, HTMLElement);
    let list = { names: /** @type {string[]} */ ([]), isCut: false }, ticked = /** @type {string[]} */ ([]);
    let shown = /** @type {string[]} */ ([]);

    /** @param {string} name */
    function toggle(name) {
        update({ [key]: ticked.includes(name) ? ticked.filter((other) => other !== name) : [...ticked, name] });
    }

    /** The list is one stop of the Tab key, and the arrow keys move within it. @param {string} name */
    function entry(name) {
        const input = element("input", { type: "checkbox", tabIndex: -1, onchange: () => toggle(name) });
        return element("label", {}, input, visible(name));
    }

    function draw() {
        const found = search(list.names, filter.value), first = found.slice(0, SHOWN_MAX);
        const names = [...ticked.filter((name) => !first.includes(name)), ...first];

        // Entries that stay keep the focus.
        if (names.length === 0 || JSON.stringify(names) !== JSON.stringify(shown)) {
            const more = found.length - first.length;
            const remark = list.isCut ? `Only the first ${list.names.length.toLocaleString()} are searched.` : "";
            box.replaceChildren(...names.map(entry), element("small", {}, more ? `And ${more} more. ` : "", remark));
            shown = names;
        }
        box.querySelectorAll("input").forEach((input, i) => {
            input.checked = ticked.includes(names[i]);
            input.tabIndex = i === 0 ? 0 : -1;
        });
    }

    filter.addEventListener("input", draw);
    find(`#${key}-list`, HTMLElement).addEventListener("keydown", (event) => {
        const stops = [filter, ...box.querySelectorAll("input")];
        const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (!move) return;
        event.preventDefault();
        stops[stops.findIndex((stop) => stop === event.target) + move]?.focus();
    });

    return (/** @type {string[]} */ newTicked, newList = list) => {
        [ticked, list] = [newTicked, newList];
        draw();
    };
}

// On a phone the lists start folded, so that the chart is in sight.
const picker = find("#picker", HTMLDetailsElement);
picker.open = getComputedStyle(picker.children[0]).display === "none";

const showMetrics = checklist("metric"), showTags = checklist("tag");

/** @param {import("./state.js").State} state @param {AbortSignal} signal */
export async function showPicker({ metric, tag, match }, signal) {
    picker.children[0].textContent = visible([...metric, ...tag].join(", ")) || "Pick series";
    showMetrics(metric);
    showTags(tag);
    const metrics = await listMetrics();
    if (!signal.aborted) showMetrics(metric, metrics);
    const tags = metric.length > 0 ? await listNames("series", { metric, match }) : { names: [], isCut: false };
    if (!signal.aborted) showTags(tag, tags);
}
