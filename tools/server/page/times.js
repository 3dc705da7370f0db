// Reads and prints times and spans. Both are numbers of milliseconds.

/** @typedef {[from: number, to: number]} Range */

/** @type {Record<string, number>} */
const UNITS = { w: 6048e5, d: 864e5, h: 36e5, m: 6e4, s: 1e3, ms: 1 };

// The years that the server can hold whole.
const EARLIEST = Date.UTC(1678, 0), LATEST = Date.UTC(2262, 0);

const STEPS = "1ms 2ms 5ms 10ms 20ms 50ms 100ms 200ms 500ms 1s 2s 5s 10s 15s 30s 1m 2m 5m 10m 15m 30m 1h 2h 3h 6h 12h"
    .split(" ");

/** NaN if it is not a number and a unit, such as 5m. @param {string} text */
export function parseSpan(text) {
    const [, count, unit] = /^(\d+)(ms|[smhdw])$/.exec(text) ?? [];
    return Number(count) * UNITS[unit];
}

/** The least round span that is at least so long. @param {number} least */
export function roundSpan(least) {
    return STEPS.find((step) => parseSpan(step) >= least) ?? `${Math.ceil(least / UNITS.d)}d`;
}

/** Takes now, -6h, or as much of 2024-03-01 12:00:00.5+01:00 as is wanted, and gives NaN for anything else.
 * @param {string} text @param {boolean} isLocal */
export function parseTime(text, isLocal) {
    if (text === "now") return Date.now();
    if (text[0] === "-") return Date.now() - parseSpan(text.slice(1));

    const [, year, month = "01", day = "01", clock = "00:00", zone = isLocal ? "" : "Z"] =
        /^(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?)?)?$/.exec(text) ?? [];
    const date = `${year}-${month}-${day}`;

    // A browser may take February 30 for a day in March.
    return new Date(date).getUTCDate() === Number(day) ? Date.parse(`${date}T${clock}${zone}`) : NaN;
}

/** As the server and a link take it. @param {number} time */
export function isoTime(time) {
    return new Date(Math.min(Math.max(time, EARLIEST), LATEST)).toISOString().replace(".000", "");
}

/** As people read it. @param {number} time @param {boolean} isLocal */
export function formatTime(time, isLocal) {
    const offset = isLocal ? new Date(time).getTimezoneOffset() * UNITS.m : 0;
    return isoTime(time - offset).replace("T", " ").replace(/(:00)?Z/, "");
}

/** Widens a range to round times, by little, and spells it for the state. @param {Range} range */
export function spellRange([from, to]) {
    const grain = parseSpan(roundSpan((to - from) / 1000)), start = Math.floor(from / grain) * grain;
    return { from: isoTime(start), to: isoTime(Math.max(Math.ceil(to / grain) * grain, start + 1)) };
}
