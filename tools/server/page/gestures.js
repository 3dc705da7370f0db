// Zooms and pans a chart. A mouse drags over the times to zoom to, or pans with Shift; fingers pan and pinch.
import { element } from "./dom.js";
import { graphs } from "./figure.js";
import { update } from "./state.js";
import { spellRange } from "./times.js";

// A shorter drag is a click.
const DRAG_PIXELS = 6;

/** @param {HTMLElement} plot @param {import("./figure.js").Graph} graph */
export function addGestures(plot, graph) {
    /** For each pointer that is down, where it began, the time that was there, and where it is.
     * @type {Map<number, {start: number, time: number, x: number}>} */
    const pointers = new Map();
    const band = element("div", { className: "band", hidden: true });
    const xOf = (/** @type {PointerEvent} */ event) => event.clientX - plot.getBoundingClientRect().left;
    let selects = false, hasMoved = false;

    /** Keeps each pointer over its time. */
    function follow() {
        const [one, other] = pointers.values(), now = graph.toDataXCoord(one.x);
        const scale = other ? (other.time - one.time) / (graph.toDataXCoord(other.x) - now) : 1;
        const dateWindow = graph.xAxisRange().map((edge) => one.time + (edge - now) * scale);
        if (scale > 0 && isFinite(scale)) graphs.forEach((each) => each.updateOptions({ dateWindow }));
    }

    /** @param {PointerEvent} event */
    function end(event) {
        const pointer = pointers.get(event.pointerId);
        if (!pointer || !pointers.delete(event.pointerId) || pointers.size > 0) return;

        const times = [pointer.time, graph.toDataXCoord(pointer.x)];
        band.hidden = true;
        if (hasMoved) update(spellRange(selects ? [Math.min(...times), Math.max(...times)] : graph.xAxisRange()));
        hasMoved = false;
    }

    plot.append(band);
    plot.onpointerdown = (event) => {
        if (event.button !== 0) return;
        const x = xOf(event);
        pointers.set(event.pointerId, { start: x, time: graph.toDataXCoord(x), x });
        selects = event.pointerType === "mouse" && !event.shiftKey;
        plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = (event) => {
        const pointer = pointers.get(event.pointerId);
        if (!pointer) return;
        pointer.x = xOf(event);

        const distance = Math.abs(pointer.x - pointer.start);
        hasMoved = distance >= DRAG_PIXELS || (hasMoved && !selects);
        band.hidden = !(hasMoved && selects);
        Object.assign(band.style, { left: `${Math.min(pointer.x, pointer.start)}px`, width: `${distance}px` });
        if (hasMoved && !selects) follow();
    };
    plot.onpointerup = plot.onpointercancel = end;
    plot.ondblclick = () => update({ from: "", to: "" });
}

/** Moves a range as a key asks, and returns whether the key is one that does.
 * @param {string} key @param {import("./times.js").Range} range */
export function moveByKey(key, [from, to]) {
    const edges = { ArrowLeft: [-0.5, 0.5], ArrowRight: [0.5, 1.5], "+": [0.25, 0.75], "-": [-0.5, 1.5] }[key];

    if (edges) update(spellRange([from + edges[0] * (to - from), from + edges[1] * (to - from)]));
    else if (key === "0") update({ from: "", to: "" });
    return edges !== undefined || key === "0";
}
