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

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });

/** Short enough for an axis. @param {number} value */
export function formatValue(value) {
    const size = Math.abs(value);
    if (size >= 1e15 || (size < 1e-4 && size > 0)) return value.toExponential(3).replace(/\.?0+e/, "e");
    return size >= 1e5 ? compact.format(value) : String(Number(value.toPrecision(6)));
}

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
        const graph = new Dygraph(canvas, rows, {
            labels: rows[0].map((_, i) => String(i)),
            interactionModel: {},
            axisLineColor: colours("edge")[0],
            gridLineColor: colours("line")[0],
            gridLineWidth: 1,
            axisLabelFontSize: 11,
            axes: {
                x: xAxis,
                y: { axisLabelFormatter: formatValue, axisLabelWidth: 52, pixelsPerLabel: 36 },
            },
            ...options,
        });
        graphs.push(graph);
        return graph;
    };
    return { figure, plot, reading, draw };
}
