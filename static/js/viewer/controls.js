/** The small controls that the lineage and Services pages share. */

import { element, required } from "../shared/dom.js";

/** @typedef {{table: boolean, hidePanel: boolean}} Toggles */

/** @param {HTMLElement} group @param {(value: string) => void} callback */
export function onPress(group, callback) {
  for (const button of group.querySelectorAll("button")) button.addEventListener("click", () => callback(button.value));
}

/** @param {HTMLElement} group @param {string} value */
export function press(group, value) {
  for (const button of group.querySelectorAll("button")) button.setAttribute("aria-pressed", String(button.value === value));
}

/** @param {{state: Toggles, update: (change: Partial<Toggles>) => void}} store */
export function connectToggles(store) {
  required("#table-toggle", HTMLElement).addEventListener("click", () => store.update({ table: !store.state.table }));
  required("#panel-toggle", HTMLElement).addEventListener("click", () => store.update({ hidePanel: !store.state.hidePanel }));
}

/** @param {Toggles} state */
export function showToggles({ table, hidePanel }) {
  required("#table-toggle", HTMLElement).setAttribute("aria-pressed", String(table));
  required("#panel-toggle", HTMLElement).setAttribute("aria-pressed", String(!hidePanel));
}

/** @param {number} count */
export function showFilterCount(count) {
  Object.assign(required("#filter-count", HTMLElement), { textContent: String(count), hidden: !count });
}

/** The keyboard's focus stays on the button with the same `data-control`. @param {HTMLElement} body @param {HTMLElement[]} rows */
export function replaceRows(body, rows) {
  const focused = document.activeElement?.getAttribute("data-control");
  body.replaceChildren(...rows);
  [...body.querySelectorAll("button")].find((button) => button.dataset.control === focused)?.focus();
}

/**
 * Makes the parts of the status line: a text, and perhaps a remedy that changes the state.
 * @template State
 * @param {(change: Partial<State>) => void} update
 * @returns {(text: string, remedy?: string, change?: Partial<State>, className?: string) => HTMLElement}
 */
export function statusParts(update) {
  return (text, remedy, change = {}, className = undefined) =>
    element("span", { class: className }, text, remedy ? [" ", element("button", { type: "button", class: "link", onclick: () => update(change) }, remedy)] : []);
}

/** @param {HTMLElement[]} parts */
export function showStatusLine(parts) {
  const line = required("#graph-status", HTMLElement);
  // An unchanged line is not read out again, and keeps the keyboard's focus.
  if (line.textContent !== parts.map((each) => each.textContent).join("")) line.replaceChildren(...parts);
}
