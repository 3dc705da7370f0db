// A titled plot, whose axes dygraphs draws. That library takes labels for markup, so it is never given a stored name.
import { element, visible } from "./dom.js";

/** @typedef {import("./dygraphs.d.ts").Graph} Graph */

const { Dygraph, trustedTypes } = /** @type {import("./dygraphs.d.ts").Globals} */ (globalThis);

// The library sets the numbers on its axes as markup, and this lets that through without any element.
trustedTypes?.createPolicy("default", { createHTML: (text) => text.replaceAll("<", "&lt;") });
if (Dygraph) Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];

/** @type {Graph[]} */
export const graphs = [];

export function destroyGraphs() {
    for (const graph of graphs.splice(0)) graph.destroy();
}

/** The colours that the style sheet lists under a name. @param {string} name */
export function colours(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim().split(/\s+/);
}

/** Enough to tell neighbouring ticks and readings apart, and too few to show a double's rounding. */
export const FINE_DIGITS = 12;

/** @param {number} value */
export function formatValue(value, digits = 6) {
    const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);

    if (size >= 1e15 || (size < 1e-4 && size > 0)) return rounded.toExponential();
    if (size < 1e5) return String(rounded);

    const power = Math.floor(Math.log10(size) / 3);
    return `${Number((rounded / 1000 ** power).toPrecision(digits))}${" kMGTP"[power]}`;
}

/** @param {number} value */
export const formatTick = (value) => formatValue(value, FINE_DIGITS);

// In pixels: the usual room for the numbers beside an axis, and what each of their digits takes.
const AXIS_WIDTH = 52, DIGIT_WIDTH = 7;

/**
 * Adds a figure to `parent`. The reading is the text beside the title.
 * @param {HTMLElement} parent
 * @param {string} title
 */
export function addFigure(parent, title) {
    if (!Dygraph) {
        throw new Error(
            "This server was built without the chart library. Install libjs-dygraphs and build it again. Tables and CSV work without it.",
        );
    }
    const reading = element("small"), canvas = element("div");
    const plot = element("div", { className: "plot", role: "img", ariaLabel: `A chart of ${title}` }, canvas);
    const figure = element("figure", {}, element("figcaption", {}, element("h2", {}, visible(title)), reading), plot);
    parent.append(figure);

    /** Call it once all figures are added, since their number sets their height.
     * @param {unknown[][]} rows @param {object} options @param {object} xAxis */
    const draw = (rows, options, xAxis = {}) => {
        const create = (/** @type {number} */ axisLabelWidth) =>
            new Dygraph(canvas, rows, {
                labels: rows[0].map((_, i) => String(i)),
                interactionModel: {},
                axisLineColor: colours("edge")[0],
                gridLineColor: colours("line")[0],
                gridLineWidth: 1,
                axisLabelFontSize: 11,
                axes: { x: xAxis, y: { axisLabelFormatter: formatTick, axisLabelWidth, pixelsPerLabel: 36 } },
                ...options,
            });
        let graph = create(AXIS_WIDTH);
        const ticks = [...canvas.querySelectorAll(".dygraph-axis-label-y")];
        const width = DIGIT_WIDTH * Math.max(...ticks.map((tick) => tick.textContent.length));

        // Widening the axis of a graph would leave a strip of its first drawing.
        if (width > AXIS_WIDTH) {
            graph.destroy();
            graph = create(width);
        }
        graphs.push(graph);
        return graph;
    };
    return { figure, plot, reading, draw };
}
