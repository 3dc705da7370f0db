// The box in which PromQL is typed, with its list of completions.
import { propose } from "./completion.js";
import { element, find, visible } from "./dom.js";
import { placeAt } from "./promql.js";
import { update } from "./state.js";

export const editor = find("#query", HTMLTextAreaElement);
const list = find("#completions", HTMLElement);

/** Counts the changes to the list, so that names which arrive late are dropped. */
let turn = 0;
let chosen = -1;

/** @param {HTMLElement[]} options */
function show(options) {
    turn++;
    list.replaceChildren(...options);
    list.hidden = options.length === 0;
    editor.ariaExpanded = String(!list.hidden);
    choose(-1);
}

/** @param {number} index */
function choose(index) {
    chosen = index;
    [...list.children].forEach((option, i) => option.ariaSelected = String(i === index));
    list.children[index]?.scrollIntoView({ block: "nearest" });
    editor.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
}

/** Unless it `isAsked` for, a list of everything is not offered. */
async function complete(isAsked = false) {
    const place = placeAt(editor.value, editor.selectionStart), mine = ++turn;
    const isWanted = isAsked || place.kind !== "operand" || place.typed !== "";
    const proposals = isWanted ? await propose(place).catch(() => []) : [];

    if (mine !== turn) return;
    show(proposals.map(({ name, kind, text }, i) => {
        const onclick = () => {
            editor.setSelectionRange(place.start, place.end);
            // Only this way of inserting text can be undone.
            document.execCommand("insertText", false, text);
            show([]);
        };
        const parts = [element("span", {}, visible(name)), element("small", {}, kind)];
        return element("li", { id: `completion-${i}`, role: "option", onclick }, ...parts);
    }));
}

editor.addEventListener("input", () => complete());
editor.addEventListener("blur", () => show([]));
editor.addEventListener("click", () => show([]));
list.addEventListener("mousedown", (event) => event.preventDefault());
editor.addEventListener("keydown", (event) => {
    const { key } = event, count = list.children.length;

    if (event.isComposing || (event.shiftKey && (key === "Enter" || key === "Tab"))) return;
    if (key === " " && event.ctrlKey) {
        complete(true);
    } else if (count > 0 && (key === "ArrowDown" || key === "ArrowUp")) {
        choose(key === "ArrowDown" ? (chosen + 1) % count : (Math.max(chosen, 0) + count - 1) % count);
    } else if ((key === "Tab" && count > 0) || (key === "Enter" && chosen >= 0)) {
        find(`#completion-${Math.max(chosen, 0)}`, HTMLElement).click();
    } else if (key === "Enter") {
        show([]);
        update({ query: editor.value });
    } else {
        if (["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) show([]);
        return;
    }
    event.preventDefault();
});
