/** A list of checkboxes that can be refreshed under the keyboard's focus. */

import { breakable, element } from "../shared/dom.js";
import { number } from "../shared/numbers.js";

/** @typedef {{value: string, label: string, note: string, checked: boolean}} Choice */

/** @param {HTMLElement} container @param {Choice[]} choices */
export function showChoices(container, choices) {
  const boxes = [...container.querySelectorAll("input")];
  const focused = boxes.find((box) => box === document.activeElement)?.value;
  const same = boxes.length === choices.length && choices.every(({ value }, index) => boxes[index]?.value === value);
  if (!same) container.replaceChildren(...choices.map(drawChoice));
  container.querySelectorAll("input").forEach((box, index) => {
    const { checked = false, note = "" } = choices[index] ?? {};
    box.checked = checked;
    box.parentElement?.querySelector("small")?.replaceChildren(note);
    if (!same && box.value === focused) box.focus();
  });
}

/**
 * Names with their counts. What is chosen stays listed when it leaves the graph, so that it can be unticked.
 * @param {HTMLElement} container @param {[name: string, count: number][]} present @param {string[]} chosen
 */
export function showCounted(container, present, chosen) {
  const counts = new Map(present);
  const names = [...new Set([...chosen, ...counts.keys()])].sort();
  showChoices(container, names.map((value) => ({ value, label: value, note: number(counts.get(value) ?? 0), checked: chosen.includes(value) })));
}

/** @param {HTMLElement} container @param {(value: string, checked: boolean) => void} callback */
export function onChoice(container, callback) {
  container.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement) callback(target.value, target.checked);
  });
}

/** @param {Choice} choice */
function drawChoice({ value, label }) {
  return element(
    "label",
    { class: "choice" },
    element("input", { type: "checkbox", value }),
    element("span", { title: label }, breakable(label)),
    element("small"),
  );
}
