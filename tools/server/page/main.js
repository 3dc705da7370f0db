// Shows the state whenever it changes.
import { showControls, showRange } from "./controls.js";
import { find } from "./dom.js";
import { destroyGraphs } from "./figure.js";
import { moveByKey } from "./gestures.js";
import { Inquiry } from "./inquiry.js";
import { firstMetrics } from "./names.js";
import { showPicker } from "./picker.js";
import { showError, showReport } from "./report.js";
import { copyLink, download } from "./sharing.js";
import { readState, update } from "./state.js";
import { storage } from "./storage.js";
import { message, VIEWS } from "./views.js";

const result = find("#result", HTMLElement), downloadButton = find("#download", HTMLButtonElement);
let running = new AbortController();

/** @type {{inquiry?: Inquiry, drawing?: import("./views.js").Drawing}} */
let shown = {};

/** @param {Inquiry} inquiry */
async function inquire(inquiry) {
    const { mode, view, metric, query } = inquiry.state;

    if (mode === "storage") return storage(inquiry);
    if (mode === "promql" ? query.trim() : metric.length > 0) return VIEWS[mode][view](inquiry);
    if (mode === "promql") return message("Type a query, and press Enter. Ctrl+Space lists the metrics.");

    // A first visit shows some data at once.
    const names = await firstMetrics();
    if (names.length > 0 && !location.hash) update({ metric: names }, true);
    return message(
        names.length > 0
            ? "Tick a metric."
            : "This database has no points yet. Import a file or send some, and press Run.",
    );
}

function draw() {
    const { scrollY } = globalThis;
    destroyGraphs();
    result.replaceChildren();
    shown.drawing?.(result);
    scrollTo({ top: scrollY });
}

async function show() {
    running.abort();
    running = new AbortController();
    const { signal } = running, state = readState();

    showControls(state);
    result.ariaBusy = "true";
    // What makes the lists fail makes the view fail too, and that is reported.
    if (state.mode === "series") showPicker(state, signal).catch(() => {});
    try {
        const inquiry = new Inquiry(state, signal), drawing = await inquire(inquiry);
        if (signal.aborted) return;
        shown = { inquiry, drawing };
        showError();
        draw();
    } catch (error) {
        if (signal.aborted) return;
        shown = {};
        draw();
        showError(/** @type {Error} */ (error).message);
    }
    showRange(shown.inquiry);
    showReport(shown.inquiry?.notes ?? [], shown.inquiry?.answers ?? []);
    downloadButton.disabled = !shown.inquiry?.downloads.length;
    result.ariaBusy = "false";
}

/** Goes by the state's own range if it has one, so that quick presses add up. @param {string} key */
function move(key) {
    const { from, to, view } = readState(), fixed = [from, to].map(Date.parse);
    const range = [from, to].every((time) => time.endsWith("Z")) ? fixed : shown.inquiry?.range;
    return view !== "table" && range !== undefined && !range.some(isNaN) && moveByKey(key, [range[0], range[1]]);
}

result.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && move(event.key)) event.preventDefault();
});
for (const button of find("#moves", HTMLElement).querySelectorAll("button")) button.onclick = () => move(button.value);
find("#share", HTMLElement).onclick = () => copyLink(find("#share", HTMLElement));
downloadButton.onclick = async () => {
    if (downloadButton.ariaBusy === "true") return;
    Object.assign(downloadButton, { ariaBusy: "true", textContent: "Downloading…" });
    await Promise.all(shown.inquiry?.downloads.map(download) ?? []).catch((error) => showError(error.message));
    Object.assign(downloadButton, { ariaBusy: "false", textContent: "Download CSV" });
};
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
addEventListener("popstate", show);

// The address bar is a link too, so it must not keep a token that came as ?p=.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
show();
