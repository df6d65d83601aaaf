// Shows an event's JSON under its row in the event log, when asked.

import { apiUrl, request } from "../shared/api.js";
import { element } from "../shared/dom.js";
import { indentJson } from "./indent-json.js";

// Laying out more text than this stalls the page.
const PREVIEW_CHARACTERS = 200_000;

/**
 * Stops reading once it has enough.
 * @param {string} url
 * @param {string} method
 * @returns {Promise<{text: string, whole: boolean}>}
 */
async function readStart(url, method) {
  const response = await request(url, { method });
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
 * @param {DOMStringMap} event `rawEvent` is its URL, and `reveal` its id if the user may see its secrets
 * @param {boolean} [revealed]
 */
async function showEvent(cell, event, revealed = false) {
  const url = event.rawEvent ?? "";
  /** @type {(label: string, reveal: boolean) => HTMLElement} */
  const button = (label, reveal) => {
    const onclick = () => showEvent(cell, event, reveal).then(() => cell.querySelector("button")?.focus());
    return element("button", { class: "button", type: "button", onclick }, label);
  };
  cell.replaceChildren(element("p", { class: "muted", role: "status" }, "Loading the event…"));
  try {
    const { text, whole } = await (revealed ? readStart(apiUrl(`events/${event.reveal}/reveal`), "POST") : readStart(url, "GET"));
    const note = whole ? "Indented for reading." : "This event is large, so only its start is shown.";
    cell.replaceChildren(
      element("pre", { tabindex: 0, role: "group", "aria-label": "The event's JSON" }, indentJson(text)),
      element("p", { class: "muted" }, `${note} `, element("a", { href: url, download: true }, "Download it, with any secrets masked")),
    );
    if (revealed) {
      cell.append(element("p", { class: "muted" }, button("Mask secrets", false), " Shown as it was sent. The audit log has recorded that."));
    } else if (event.reveal) {
      cell.append(element("p", { class: "muted" }, button("Reveal secrets", true), " The audit log records who does."));
    }
  } catch (error) {
    const cause = error instanceof TypeError ? "The server could not be reached." : /** @type {Error} */ (error).message;
    cell.replaceChildren(element("p", { class: "notice bad", role: "alert" }, `The event could not be loaded. ${cause} `, button("Try again", revealed)));
  }
}

for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("button[data-raw-event]"))) {
  const cell = element("td", { colspan: button.closest("tr")?.cells.length });
  const row = element("tr", { class: "event-extra" }, cell);
  button.addEventListener("click", () => {
    button.setAttribute("aria-expanded", String(!row.isConnected));
    if (row.isConnected) return row.remove();
    button.closest("tbody")?.append(row);
    if (!cell.querySelector("pre")) showEvent(cell, button.dataset);
  });
}
