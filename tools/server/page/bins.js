// Draws histograms and heat maps, both of which are rectangles on a pair of axes.
import { element, visible } from "./dom.js";
import { addFigure, colours, formatTick, formatValue } from "./figure.js";

/** @typedef {{x: number[], y: number[], colour: string, reading: string}} Box */

const span = (/** @type {number[]} */ edges) => edges.map((edge) => formatValue(edge)).join(" to ");

/** @param {ReturnType<typeof addFigure>} figure @param {Box[]} boxes @param {boolean} areBars */
function drawBoxes({ plot, reading, draw }, boxes, areBars) {
    const [x, y] = /** @type {const} */ (["x", "y"]).map((axis) => [
        boxes.reduce((least, box) => Math.min(least, box[axis][0]), Infinity),
        boxes.reduce((greatest, box) => Math.max(greatest, box[axis][1]), -Infinity),
    ]);
    const remark = reading.textContent;

    /** @param {CanvasRenderingContext2D} context @param {unknown} _ @param {import("./figure.js").Graph} graph */
    function underlayCallback(context, _, graph) {
        for (const box of boxes) {
            const [left, top] = graph.toDomCoords(box.x[0], box.y[1]).map(Math.round);
            const [right, bottom] = graph.toDomCoords(box.x[1], box.y[0]).map(Math.round);
            const least = box.y[1] > box.y[0] ? 1 : 0;
            context.fillStyle = box.colour;
            context.fillRect(left, bottom, Math.max(right - left - Number(areBars), 1), -Math.max(bottom - top, least));
        }
    }
    const options = { valueRange: [y[0], areBars ? y[1] * 1.05 || 1 : y[1]], drawGrid: false, underlayCallback };
    const graph = draw(x.map((edge) => [edge, null]), options, { axisLabelFormatter: formatTick });

    plot.onpointerdown = plot.onpointermove = ({ clientX, clientY }) => {
        const { left, top } = plot.getBoundingClientRect();
        const holds = (/** @type {number[]} */ [low, high], /** @type {number} */ value) =>
            low <= value && value < high;
        const across = graph.toDataXCoord(clientX - left), up = graph.toDataYCoord(clientY - top);
        reading.textContent = boxes.find((box) => holds(box.x, across) && (areBars || holds(box.y, up)))?.reading ??
            remark;
    };
}

/** A bin is its two edges and its count.
 * @param {HTMLElement} parent @param {{metric: string, remark: string, bins: number[][]}[]} histograms */
export function drawHistograms(parent, histograms) {
    histograms.map(({ metric }) => addFigure(parent, metric)).forEach((figure, i) => {
        const [colour] = colours("series");
        const boxes = histograms[i].bins.map(([low, high, count]) => (
            { x: [low, high], y: [0, count], colour, reading: `${span([low, high])}: ${count.toLocaleString()}` }
        ));
        figure.reading.textContent = histograms[i].remark;
        drawBoxes(figure, boxes, true);
    });
}

/** @param {string[]} stops Each is #rrggbb. @param {number} share */
function blend(stops, share) {
    const place = share * (stops.length - 1), low = Math.min(Math.floor(place), stops.length - 2);
    const channel = (/** @type {number} */ at) => {
        const [from, to] = stops.slice(low).map((stop) => parseInt(stop.slice(at, at + 2), 16));
        return from + (to - from) * (place - low);
    };
    return `rgb(${[1, 3, 5].map(channel).join(" ")})`;
}

/** A cell is its edges across, its edges upwards and its count.
 * @param {HTMLElement} parent @param {string[]} metrics @param {string} remark @param {number[][]} cells */
export function drawHeatMap(parent, [across, upwards], remark, cells) {
    const figure = addFigure(parent, `${upwards} against ${across}`), stops = colours("heat");
    const most = cells.reduce((most, cell) => Math.max(most, cell[4]), 2),
        scale = element("span", { className: "scale" });
    const boxes = cells.map(([left, right, bottom, top, count]) => ({
        x: [left, right],
        y: [bottom, top],
        colour: blend(stops, Math.log(count) / Math.log(most)),
        reading: `${span([left, right])}, ${span([bottom, top])}: ${count.toLocaleString()}`,
    }));

    scale.style.background = `linear-gradient(to right, ${stops.join()})`;
    figure.reading.textContent = remark;
    figure.figure.append(
        element("div", { className: "axis" }, visible(across)),
        element("small", {}, "1", scale, `${most.toLocaleString()} in a cell, on a log scale`),
    );
    drawBoxes(figure, boxes, false);
}
