// Draws series as lines over time, with a legend that reads their values and hides them.
import { element, visible } from "./dom.js";
import { addFigure, colours, FINE_DIGITS, formatValue } from "./figure.js";
import { addGestures } from "./gestures.js";
import { formatTime } from "./times.js";

/** A step's least, mean and greatest value, or a point's value three times.
 * @typedef {{time: number, values: number[]}} Point */

/** @typedef {{name: string, points: Point[]}} Line */

/** The step is NaN for stored points.
 * @typedef {{title: string, remark: string, step: number, lines: Line[]}} Panel */

// A line breaks at a pause of more than so many of its median intervals.
const GAP_INTERVALS = 8;

// With more points than this, their dots would run together.
const DOTS_MAX = 60;

const hasDots = (/** @type {Line[]} */ lines) => lines.every(({ points }) => points.length <= DOTS_MAX);

// Once the colours run out, they come again with these strokes. Each is a style of border and the lengths of its dashes.
const STROKES = /** @type {const} */ ([["solid", null], ["dashed", [7, 3]], ["dotted", [2, 2]]]);

/** @param {Line} line @param {number} step */
function intervalOf({ points }, step) {
    const intervals = points.slice(1).map(({ time }, i) => time - points[i].time).sort((one, other) => one - other);
    return Math.max(intervals[(intervals.length - 1) >> 1] ?? 0, step || 0);
}

/** Joins the lines by time. The library draws on through null, and breaks a line at NaN.
 * @param {Line[]} lines @param {number[]} pauses For each line, the longest that does not break it. */
function join(lines, pauses) {
    /** @type {Map<number, unknown[]>} */
    const rows = new Map();

    lines.forEach(({ points }, line) => {
        /** @param {number} time @param {number[]} values */
        const put = (time, values) => {
            const row = rows.get(time) ?? [new Date(time), ...lines.map(() => null)];
            row[line + 1] = values;
            rows.set(time, row);
        };
        points.forEach(({ time, values }, i) => {
            put(time, values);
            if (points[i + 1]?.time - time > pauses[line]) put((time + points[i + 1].time) / 2, [NaN, NaN, NaN]);
        });
    });
    return [...rows].sort(([one], [other]) => one - other).map(([, row]) => row);
}

/** The chart cuts times to milliseconds, so a point may lie up to one away.
 * @param {Line} line @param {number} time @param {number} reach */
function valueNear({ points }, time, reach) {
    const distance = (/** @type {Point} */ point) => Math.abs(point.time - time);
    const nearest = points.reduce((best, point) => distance(point) < distance(best) ? point : best);
    const [least, mean, greatest] = nearest.values;
    const isNear = distance(nearest) <= Math.max(reach / 2, 1);
    return isNear ? formatValue(mean, least === greatest ? FINE_DIGITS : undefined) : "";
}

/** @param {HTMLElement} parent @param {Panel[]} panels @param {import("./times.js").Range} range @param {boolean} isLocal */
export function drawLines(parent, panels, range, isLocal) {
    // A name has one colour in all panels.
    const names = [...new Set(panels.flatMap(({ lines }) => lines.map(({ name }) => name)))],
        palette = colours("series");
    const colourOf = (/** @type {Line} */ { name }) => palette[names.indexOf(name) % palette.length];
    const strokeOf = (/** @type {Line} */ { name }) =>
        STROKES[Math.floor(names.indexOf(name) / palette.length) % STROKES.length];

    // The first step may begin before the range.
    const start = Math.min(range[0], ...panels.flatMap(({ lines }) => lines.map(({ points }) => points[0].time)));
    // A dot on the very edge would be cut in half.
    const margin = panels.some(({ lines }) => hasDots(lines)) ? Math.max((range[1] - start) / 100, 1) : 0;

    panels.map(({ title }) => addFigure(parent, title)).forEach(({ figure, plot, reading, draw }, panel) => {
        const { lines, step, remark } = panels[panel];
        const intervals = lines.map((line) => intervalOf(line, step)), values = lines.map(() => element("b"));
        const read = (/** @type {unknown} */ _, time = NaN) => {
            reading.textContent = isNaN(time) ? remark : formatTime(time, isLocal);
            lines.forEach((line, i) => values[i].textContent = valueNear(line, time, intervals[i]));
        };
        const graph = draw(join(lines, intervals.map((one) => one * (one === step ? 1.5 : GAP_INTERVALS))), {
            dateWindow: [start - margin, range[1] + margin],
            labelsUTC: !isLocal,
            colors: lines.map(colourOf),
            series: Object.fromEntries(lines.map((line, i) => [i + 1, { strokePattern: strokeOf(line)[1] }])),
            customBars: true,
            fillAlpha: 0.3,
            strokeWidth: 1.5,
            connectSeparatedPoints: true,
            drawPoints: hasDots(lines),
            pointSize: 2,
            yRangePad: 6,
            highlightCallback: read,
            unhighlightCallback: () => read(null),
        });
        const legend = element(
            "div",
            { className: "legend" },
            ...lines.map((line, i) => {
                const swatch = element("i"), name = visible(line.name);
                const button = element(
                    "button",
                    { ariaPressed: "true", title: name },
                    swatch,
                    element("span", {}, name),
                    values[i],
                );
                Object.assign(swatch.style, { color: colourOf(line), borderTopStyle: strokeOf(line)[0] });
                button.onclick = () => {
                    button.ariaPressed = String(button.ariaPressed !== "true");
                    graph.setVisibility(i, button.ariaPressed === "true");
                };
                return button;
            }),
        );

        legend.style.setProperty("--entry", `${Math.max(...lines.map(({ name }) => name.length)) * 0.9 + 12}ch`);
        figure.append(legend);
        read(null);
        addGestures(plot, graph);
    });
}
