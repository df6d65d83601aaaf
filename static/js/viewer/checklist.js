/** A list of checkboxes that can be refreshed under the keyboard's focus. */

import { element } from "../shared/dom.js";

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
    element("span", { title: label }, label),
    element("small"),
  );
}
