// All that the page shows follows from the part of its address after the #, which is therefore the link to share.

/** @typedef {Record<string, string | string[] | undefined>} Parameters */

/** Leaves out what is empty. @param {Parameters} parameters */
export function encode(parameters) {
    const pairs = Object.entries(parameters).flatMap(([key, value]) => [value ?? []].flat().map((one) => [key, one]));
    return new URLSearchParams(pairs.filter(([, value]) => value !== ""));
}

export function readState() {
    const given = new URLSearchParams(location.hash.slice(1));
    const text = (/** @type {string} */ key) => given.get(key) ?? "";
    const names = (/** @type {string} */ key) => [...new Set(given.getAll(key))].filter(Boolean);
    const choice = (/** @type {string} */ key, /** @type {string[]} */ allowed) =>
        allowed.includes(text(key)) ? text(key) : allowed[0];
    const mode = choice("mode", ["series", "promql", "storage"]);

    return {
        mode,
        view: choice("view", ["chart", "table", ...mode === "promql" ? [] : ["histogram", "heat"]]),
        rows: choice("rows", ["", "latest", ...mode === "promql" ? [] : ["wide"]]),
        zone: choice("zone", ["", "local"]),
        metric: names("metric"),
        tag: names("tag"),
        match: text("match"),
        value: text("value"),
        query: text("query"),
        from: text("from"),
        to: text("to"),
        step: text("step"),
        lookback: text("lookback"),
        bins: text("bins"),
    };
}

/** @typedef {ReturnType<typeof readState>} State */

/** It has neither the address's password nor its query, since either may be a token. @param {Parameters} state */
export function linkTo(state) {
    return `${location.origin}${location.pathname}#${encode(state)}`;
}

/** Changes the state and shows it. The browser's Back undoes that, unless it `replaces` the last change.
 * @param {Parameters} changes */
export function update(changes, replaces = false) {
    const link = linkTo({ ...readState(), ...changes });
    if (replaces || link === location.href) history.replaceState(null, "", link);
    else history.pushState(null, "", link);
    dispatchEvent(new PopStateEvent("popstate"));
}
