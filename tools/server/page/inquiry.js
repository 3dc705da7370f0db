// The queries behind one view of the state: what they select, the times that they cover, and their answers.
import { ask, cell, number } from "./api.js";
import { listMetrics } from "./names.js";
import { tokenize, unquote } from "./promql.js";
import { isoTime, parseSpan, parseTime, roundSpan } from "./times.js";

// So many series of a metric are enough to fit a range of time to.
const SURVEYED_MAX = 2000;

// A PromQL chart has about so many steps, however few points lie in its range.
const STEPS_LEAST = 50;

// Prometheus's default lookback, in which a series must have a point to be seen.
const USUAL_LOOKBACK = parseSpan("5m");

/** @typedef {{tag: string, count: number, first: number, last: number}} Series */

/** In milliseconds, from an answer that was asked for in microseconds.
 * @param {import("./api.js").Row} row @param {string} column */
export function timeOf(row, column) {
    return number(row, column) / 1000;
}

export class Inquiry {
    /** @type {import("./api.js").Answer[]} */
    answers = [];
    /** @type {string[]} */
    notes = [];
    /** What "Download CSV" asks for. @type {import("./api.js").Query[]} */
    downloads = [];
    /** Known once `fit` is called. @type {import("./times.js").Range | undefined} */
    range;

    /** @param {import("./state.js").State} state @param {AbortSignal} signal */
    constructor(state, signal) {
        this.state = state;
        this.signal = signal;
        this.isLocal = state.zone === "local";
        this.tz = this.isLocal ? Intl.DateTimeFormat().resolvedOptions().timeZone : "";

        // A bound that is not given is NaN, but a range that starts some time ago ends now.
        this.from = this.#bound("--from", state.from);
        this.to = this.#bound("--to", state.to || (state.from[0] === "-" ? "now" : ""));
        const [from, to] = [this.from, this.to].map((time) => isNaN(time) ? "" : isoTime(time));
        this.bounds = { from, to };
        this.selection = { metric: state.metric, tag: state.tag, match: state.match, value: state.value, from, to };
    }

    /** @param {string} option @param {string} text */
    #bound(option, text) {
        const time = parseTime(text, this.isLocal);
        if (text && isNaN(time)) {
            throw new Error(`${option} is '${text}'; give a time such as 2024-03-01 12:00, -6h or now`);
        }
        return time;
    }

    /** @param {string} route @param {import("./state.js").Parameters} parameters @param {number} limit */
    async ask(route, parameters, limit = Infinity) {
        const answer = await ask({ route, parameters }, limit, this.signal);
        this.answers.push(answer);
        // A histogram's count of what it left out is worth a note only if there is any.
        this.notes.push(
            ...answer.notes.map((note) => note.replace(/^0 below, 0 above, (0 NaN,? ?)?/, "")).filter(Boolean),
        );
        return answer;
    }

    /** @param {import("./state.js").Parameters} selection @returns {Promise<Series[]>} */
    async survey(selection) {
        const { rows } = await this.ask("series", { ...selection, epoch: "us" }, SURVEYED_MAX);
        return rows.map((row) => (
            {
                tag: cell(row, "tag"),
                count: number(row, "count"),
                first: timeOf(row, "first"),
                last: timeOf(row, "last"),
            }
        ));
    }

    /** Takes the bounds that are not given from the series, or without any from the clock. @param {Series[]} series */
    fit(series) {
        const last = series.reduce((latest, { last }) => Math.max(latest, last), -Infinity);
        const first = series.reduce((earliest, { first }) => Math.min(earliest, first), Infinity);
        // A lone instant gets some time around it.
        const margin = first === last ? parseSpan("1m") : 0;
        const to = !isNaN(this.to) ? this.to : series.length > 0 ? Math.floor(last) + (margin || 1) : Date.now();
        const from = !isNaN(this.from)
            ? this.from
            : series.length > 0
            ? Math.floor(first) - margin
            : to - parseSpan("1h");
        return this.range = [from, to];
    }

    /** Gives the parameters of the PromQL query, fitted to the points of the metrics that it names. @param {number} steps */
    async promql(steps) {
        const { query, step, lookback } = this.state, words = tokenize(query).map(({ text }) => unquote(text));
        const metric = (await listMetrics()).names.filter((name) => words.includes(name));
        const hasSeries = metric.length > 0 || words.includes("{");
        const series = hasSeries ? await this.survey({ metric, ...this.bounds }) : [];
        const [from, to] = this.fit(series);
        const intervals = series.filter(({ count }) => count > 1).map((one) =>
            (one.last - one.first) / (one.count - 1)
        );
        const interval = intervals.length > 0 ? Math.min(...intervals) : 0;
        const longer = !lookback && interval > USUAL_LOOKBACK ? roundSpan(1.5 * interval) : "";

        if (series.length === SURVEYED_MAX && isNaN(this.from + this.to)) {
            this.notes.push(`The range is fitted to the first ${SURVEYED_MAX} series.`);
        }
        if (longer) this.notes.push(`The points are far apart, so --lookback is ${longer}.`);
        return {
            query,
            from: isoTime(from),
            to: isoTime(to),
            // Steps much shorter than the points' interval would only repeat their values.
            step: step || roundSpan(Math.max((to - from) / steps, Math.min(interval / 2, (to - from) / STEPS_LEAST))),
            lookback: lookback || longer,
        };
    }
}
