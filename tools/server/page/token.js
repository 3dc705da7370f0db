// Asks for the server's token, and keeps it for as long as the tab is open.
import { find } from "./dom.js";

// A proxy may serve several servers from one origin.
const KEY = `token of ${location.pathname}`;

const dialog = find("#login", HTMLDialogElement);
const input = find("input", HTMLInputElement, dialog);

/** A browser that blocks cookies refuses its storage too, and the token then lasts until a reload. */
function storage() {
    try {
        return globalThis.sessionStorage;
    } catch {
        return undefined;
    }
}

export let token = storage()?.getItem(KEY) ?? "";

dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    token = input.value.trim();
    storage()?.setItem(KEY, token);
    input.value = "";
    dialog.close();
});

/** Returns whether there is now another token to try. Requests that fail together share one dialog.
 * @param {string} refused */
export async function replaceToken(refused) {
    if (token === refused) {
        find(".problem", HTMLElement, dialog).hidden = refused === "";
        if (!dialog.open) dialog.showModal();
        await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
    }
    return token !== refused;
}
