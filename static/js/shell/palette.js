// The search palette, which "/" opens on every page.

import { ApiError, getJson } from "../shared/api.js";
import { required } from "../shared/dom.js";
import { formatTime } from "../shared/time.js";
import { drawHit, hitUrl, labelHit } from "./search-result.js";

/** @typedef {import("./search-result.js").Hit} Hit */
/** @typedef {{results: Hit[], truncated: boolean, horizon: string | null, labels: {kind: "tag" | "owner", name: string}[], readAs: string | null}} Found */

const TYPING_PAUSE_MS = 90;
const TEXT_FIELDS = "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio], [type=range], [type=file])";
const HINT = "Type any part of a name, table.column, a tag, an owner or words of SQL, or paste an id or a path.";

const dialog = required("#palette", HTMLDialogElement);
const input = required("input", HTMLInputElement, dialog);
const list = required("[role=listbox]", HTMLElement, dialog);
const status = required("[role=status]", HTMLElement, dialog);

/** @type {Hit[]} */
let hits = [];
let chosen = 0;
let request = new AbortController();
/** Settles once the results for the latest text are shown. */
let searching = Promise.resolve();

export function connectPalette() {
  for (const button of document.querySelectorAll("[data-opens-search]")) button.addEventListener("click", open);
  document.addEventListener("keydown", openOnSlash);
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  // The page's own shortcuts must not act behind the palette.
  dialog.addEventListener("keydown", (event) => dialog.open && event.stopPropagation());
  input.addEventListener("input", () => (searching = search()));
  input.addEventListener("keydown", onKey);
  list.addEventListener("pointermove", (event) => {
    const index = [...list.children].findIndex((row) => row.contains(/** @type {Node} */ (event.target)));
    if (index >= 0 && index !== chosen) choose(index);
  });
  addEventListener("pagehide", () => dialog.close());
}

/** @param {KeyboardEvent} event */
function openOnSlash(event) {
  // The palette's own field keeps the focus for a moment after it closes.
  const typing = event.target !== input && event.target instanceof Element && event.target.matches(TEXT_FIELDS);
  if (event.key !== "/" || event.ctrlKey || event.metaKey || typing) return;
  event.preventDefault();
  open();
}

function open() {
  if (!dialog.open) dialog.showModal();
  input.select();
  searching = search();
}

async function search() {
  request.abort();
  request = new AbortController();
  const { signal } = request;
  const text = input.value.trim();
  if (!text) return show([], HINT);
  if (!hits.length) status.textContent = "Searching…";
  await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
  try {
    /** @type {Found} */
    const found = await getJson("find", { q: text }, signal);
    const limit = found.horizon ? ` Runs and versions from before ${formatTime(found.horizon)} need their whole id or label.` : "";
    const guess = found.readAs ? `Read as “${found.readAs}”. ` : "";
    // A tag or owner stands just before the first thing that it found.
    const place = found.results.findIndex(({ matched }) => matched === "tag" || matched === "owner");
    show(found.results.toSpliced(place < 0 ? Infinity : place, 0, ...found.labels.map(labelHit)), guess + summarize(found, text) + limit);
  } catch (error) {
    if (error instanceof ApiError) show([], `The search failed. ${error.message} Press Enter to try again.`);
    else if (!signal.aborted) throw error;
  }
}

/**
 * @param {Found} found
 * @param {string} text
 */
function summarize({ results, truncated }, text) {
  if (!results.length) return `Nothing matches “${text}”. Try a shorter part of the name.`;
  if (truncated) return `The best ${results.length} matches. Type more to narrow them.`;
  return results.length === 1 ? "1 match." : `${results.length} matches.`;
}

/**
 * @param {Hit[]} results
 * @param {string} message
 */
function show(results, message) {
  hits = results;
  list.replaceChildren(...hits.map(drawHit));
  list.hidden = !hits.length;
  input.setAttribute("aria-expanded", String(hits.length > 0));
  input.removeAttribute("aria-activedescendant");
  status.textContent = message;
  choose(0);
}

/** @param {number} index */
function choose(index) {
  list.children[chosen]?.setAttribute("aria-selected", "false");
  chosen = index;
  const row = list.children[index];
  if (!row) return;
  row.setAttribute("aria-selected", "true");
  row.scrollIntoView({ block: "nearest" });
  input.setAttribute("aria-activedescendant", row.id);
}

/** @param {KeyboardEvent} event */
async function onKey(event) {
  if (event.isComposing) return;
  if ((event.key === "ArrowDown" || event.key === "ArrowUp") && hits.length) {
    event.preventDefault();
    choose((chosen + (event.key === "ArrowDown" ? 1 : hits.length - 1)) % hits.length);
  } else if (event.key === "Enter") {
    // A quick typist presses Enter before the results come, and must not get those of an earlier text.
    const text = input.value;
    await searching;
    if (!dialog.open || input.value !== text) return;
    const hit = hits[chosen];
    if (hit) location.assign(hitUrl(hit, event.shiftKey));
    else searching = search();
  }
}
