// Shows an event's JSON under its row in the event log, when asked.

import { request } from "../shared/api.js";
import { element } from "../shared/dom.js";
import { indentJson } from "./indent-json.js";

// Laying out more text than this stalls the page.
const PREVIEW_CHARACTERS = 200_000;

/**
 * Stops reading once it has enough.
 * @param {string} url
 * @returns {Promise<{text: string, whole: boolean}>}
 */
async function readStart(url) {
  const response = await request(url);
  if (!response.ok || !response.body) throw new Error(`The server answered with status ${response.status}.`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (text.length <= PREVIEW_CHARACTERS) {
    const { done, value } = await reader.read();
    if (done) return { text, whole: true };
    text += value;
  }
  await reader.cancel();
  return { text: text.slice(0, PREVIEW_CHARACTERS), whole: false };
}

/**
 * @param {HTMLElement} cell
 * @param {string} url
 */
async function showEvent(cell, url) {
  cell.replaceChildren(element("p", { class: "muted", role: "status" }, "Loading the event…"));
  try {
    const { text, whole } = await readStart(url);
    const note = whole ? "Indented for reading." : "This event is large, so only its start is shown.";
    cell.replaceChildren(
      element("pre", { tabindex: 0, role: "group", "aria-label": "The event's JSON" }, indentJson(text)),
      element("p", { class: "muted" }, `${note} `, element("a", { href: url, download: true }, "Download it exactly as it was sent")),
    );
  } catch (error) {
    const cause = error instanceof TypeError ? "The server could not be reached." : /** @type {Error} */ (error).message;
    const retry = element("button", { class: "button", type: "button", onclick: () => showEvent(cell, url) }, "Try again");
    cell.replaceChildren(element("p", { class: "notice bad", role: "alert" }, `The event could not be loaded. ${cause} `, retry));
  }
}

for (const button of document.querySelectorAll("button[data-raw-event]")) {
  const cell = element("td", { colspan: button.closest("tr")?.cells.length });
  const row = element("tr", { class: "event-extra" }, cell);
  button.addEventListener("click", () => {
    button.setAttribute("aria-expanded", String(!row.isConnected));
    if (row.isConnected) return row.remove();
    button.closest("tbody")?.append(row);
    if (!cell.querySelector("pre")) showEvent(cell, button.getAttribute("data-raw-event") ?? "");
  });
}
