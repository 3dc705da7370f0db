// Each view asks the server for what it shows, and gives the function that draws it.
import { cell, number } from "./api.js";
import { drawHeatMap, drawHistograms } from "./bins.js";
import { element, visible } from "./dom.js";
import { timeOf } from "./inquiry.js";
import { drawLines } from "./lines.js";
import { table } from "./table.js";
import { parseSpan, roundSpan } from "./times.js";

/** @typedef {import("./inquiry.js").Inquiry} Inquiry */
/** @typedef {(parent: HTMLElement) => void} Drawing */

// More than these would be unreadable, and slow to draw. A download has no limit.
const LINES_MAX = 50, CHART_ROWS_MAX = 200000, TABLE_ROWS_MAX = 500, TABLE_COLUMNS_MAX = 60;

const TOO_MANY_STEPS = "--step gives too many points to draw; choose a longer one";

const USUAL_BINS = "50";
const AGGREGATES = "count,min,mean,max";

/** @param {string} text @returns {Drawing} */
export const message = (text) => (parent) => parent.append(element("p", {}, text));
const NOTHING = message("No point is selected in this range of time.");

/** One for each few pixels, in a window as wide as this one. */
const stepCount = () => Math.max(Math.min(innerWidth / 2, 1000), 250);

/** @param {import("./api.js").Row[]} rows @param {string[]} columns @param {(row: import("./api.js").Row) => string} nameOf */
function linesOf(rows, columns, nameOf) {
    /** @type {Map<string, import("./lines.js").Line>} */
    const lines = new Map();
    for (const row of rows) {
        const name = nameOf(row), line = lines.get(name) ?? { name, points: [] };
        line.points.push({ time: timeOf(row, "time"), values: columns.map((column) => number(row, column)) });
        lines.set(name, line);
    }
    return [...lines.values()];
}

/** @param {Inquiry} inquiry @param {string} route @param {import("./state.js").Parameters} parameters */
async function askForLines(inquiry, route, parameters) {
    const answer = await inquiry.ask(route, { ...parameters, epoch: "us" }, CHART_ROWS_MAX);
    const isInfinite = (/** @type {import("./api.js").Row} */ row) =>
        ["value", "min", "max"].some((column) => cell(row, column).endsWith("inf"));

    if (answer.rows.some(isInfinite)) inquiry.notes.push("Infinite values are not drawn. The table has them.");
    return answer;
}

/** The stored points, or with a step their aggregates. @param {Inquiry} inquiry */
function pointsQuery({ selection, tz, state: { step } }) {
    return { route: "query", parameters: { ...selection, tz, every: step, agg: step && AGGREGATES } };
}

/** @param {Inquiry} inquiry @param {string} metric @param {import("./inquiry.js").Series[]} series @param {number} span */
async function metricPanel(inquiry, metric, series, span) {
    const shown = series.slice(0, LINES_MAX), isDense = shown.some(({ count }) => count > 2 * stepCount());
    const every = inquiry.state.step || (isDense ? roundSpan(span / stepCount()) : "");
    const tag = shown.length < series.length ? shown.map(({ tag }) => tag) : inquiry.state.tag;
    const parameters = { ...inquiry.selection, metric, tag, every, agg: every && "min,mean,max", tz: inquiry.tz };
    const { rows, isCut } = await askForLines(inquiry, "query", parameters);

    if (isCut) throw new Error(TOO_MANY_STEPS);
    if (shown.length < series.length) {
        inquiry.notes.push(`Only the first ${LINES_MAX} series of ${visible(metric)} are drawn.`);
    }
    return {
        title: metric,
        remark: every ? `mean and range of each ${every}` : "every point",
        step: parseSpan(every),
        lines: linesOf(rows, every ? ["min", "mean", "max"] : ["value", "value", "value"], (row) => cell(row, "tag")),
    };
}

/** @param {Inquiry} inquiry @returns {Promise<Drawing>} */
async function seriesChart(inquiry) {
    const metrics = inquiry.state.metric;
    const surveys = await Promise.all(metrics.map((metric) => inquiry.survey({ ...inquiry.selection, metric })));
    const range = inquiry.fit(surveys.flat());
    const asked = await Promise.all(
        metrics.map((metric, i) => metricPanel(inquiry, metric, surveys[i], range[1] - range[0])),
    );
    const panels = asked.filter(({ lines }) => lines.length > 0);

    inquiry.downloads = [pointsQuery(inquiry)];
    if (panels.length === 0) return NOTHING;
    for (const { title, lines } of asked) {
        if (lines.length === 0) inquiry.notes.push(`No point of ${visible(title)} is selected.`);
    }
    return (parent) => drawLines(parent, panels, range, inquiry.isLocal);
}

/** @param {Inquiry} inquiry @returns {Promise<Drawing>} */
async function promqlChart(inquiry) {
    const parameters = await inquiry.promql(stepCount()), range = inquiry.range ?? inquiry.fit([]);
    const { rows, isCut } = await askForLines(inquiry, "promql", parameters);
    const all = linesOf(
        rows,
        ["value", "value", "value"],
        (row) => `${cell(row, "metric")} ${cell(row, "tag")}`.trim(),
    );
    const lines = all.slice(0, Math.min(LINES_MAX, all.length - Number(isCut)));
    const panel = {
        title: parameters.query.replace(/\s+/g, " "),
        remark: `at each ${parameters.step}`,
        step: parseSpan(parameters.step),
        lines,
    };

    inquiry.downloads = [{ route: "promql", parameters: { ...parameters, tz: inquiry.tz } }];
    if (isCut && lines.length === 0) throw new Error(TOO_MANY_STEPS);
    if (lines.length < all.length) inquiry.notes.push(`Only the first ${lines.length} series are drawn.`);
    return lines.length === 0
        ? message("The result is empty.")
        : (parent) => drawLines(parent, [panel], range, inquiry.isLocal);
}

/** @param {Inquiry} inquiry @returns {Promise<import("./api.js").Query>} */
async function tableQuery(inquiry) {
    const { tz, selection, state: { mode, rows } } = inquiry;

    if (mode === "promql") {
        const { query, lookback, ...times } = await inquiry.promql(stepCount());
        return {
            route: "promql",
            parameters: { query, lookback, tz, ...rows === "latest" ? { at: times.to } : times },
        };
    }
    const { route, parameters } = pointsQuery(inquiry);
    return {
        route,
        parameters: { ...rows === "latest" ? { ...selection, tz } : parameters, ...rows && { [rows]: "true" } },
    };
}

/** @param {Inquiry} inquiry @returns {Promise<Drawing>} */
async function rowTable(inquiry) {
    const query = await tableQuery(inquiry);
    const { rows, isCut } = await inquiry.ask(
        query.route,
        { ...query.parameters, limit: String(TABLE_ROWS_MAX + 1) },
        TABLE_ROWS_MAX,
    );

    inquiry.downloads = [query];
    if (rows.length === 0) return NOTHING;

    const columns = [...rows[0].keys()].slice(0, TABLE_COLUMNS_MAX);
    const cells = rows.map((row) => columns.map((column) => visible(cell(row, column))));
    if (isCut) inquiry.notes.push(`These are the first ${TABLE_ROWS_MAX} rows. The CSV has them all.`);
    if (columns.length < rows[0].size) {
        inquiry.notes.push(`These are the first ${columns.length} columns. The CSV has them all.`);
    }
    return (parent) => parent.append(table(columns.map(visible), cells, columns.indexOf("time") + 1));
}

/** Counts the values of one metric, or of a pair. @param {Inquiry} inquiry @param {string[]} metric */
async function count(inquiry, metric) {
    const { selection, tz, state: { step, bins } } = inquiry;
    const parameters = { ...selection, metric, tz, every: step, bins: bins || USUAL_BINS };

    inquiry.downloads.push({ route: "hist", parameters });
    const { rows, isCut } = await inquiry.ask("hist", parameters, CHART_ROWS_MAX);
    const total = rows.reduce((sum, row) => sum + number(row, "count"), 0).toLocaleString();
    if (isCut) throw new Error("--bins gives too many to draw; choose fewer");
    return {
        metric: metric[0],
        remark: `${metric.length > 1 ? "pairs of " : ""}${step ? `means of ${step}` : "points"}: ${total}`,
        bins: rows.map((row) => [...row.values()].map(Number)),
    };
}

/** @param {Inquiry} inquiry @returns {Promise<Drawing>} */
async function histograms(inquiry) {
    inquiry.fit(await inquiry.survey(inquiry.selection));
    const counted = await Promise.all(inquiry.state.metric.map((metric) => count(inquiry, [metric])));
    const found = counted.filter(({ bins }) => bins.length > 0);
    return found.length === 0 ? NOTHING : (parent) => drawHistograms(parent, found);
}

/** @param {Inquiry} inquiry @returns {Promise<Drawing>} */
async function heatMap(inquiry) {
    const metric = inquiry.state.metric.slice(0, 2);

    if (metric.length < 2) {
        return message("Tick a second metric. A heat map counts the times at which both have a point.");
    }
    if (inquiry.state.metric.length > 2) inquiry.notes.push("A heat map takes the two metrics that were ticked first.");
    inquiry.fit(await inquiry.survey({ ...inquiry.selection, metric }));
    const { remark, bins } = await count(inquiry, metric);
    return bins.length === 0 ? NOTHING : (parent) => drawHeatMap(parent, metric, remark, bins);
}

/** @type {Record<string, Record<string, (inquiry: Inquiry) => Promise<Drawing>>>} */
export const VIEWS = {
    series: { chart: seriesChart, table: rowTable, histogram: histograms, heat: heatMap },
    promql: { chart: promqlChart, table: rowTable },
};
