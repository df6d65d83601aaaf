/** Clicks and keys that work on a card's columns and earlier loads. */

import { required } from "../shared/dom.js";
import { cardWithId } from "./picture.js";

/** @typedef {import("./picture.js").Card} Card */

/** @type {Record<string, string | undefined>} */
const CONTROL_HINTS = {
  toggle: "Click to show or hide its columns (c)",
  filter: "Click to filter its columns (t)",
  previous: "Click for the previous columns",
  next: "Click for the next columns",
};

/**
 * Call this before the cards are connected: what is handled here selects nothing.
 * @param {import("./stage.js").Stage} stage @param {import("./column-actions.js").ColumnActions} actions @param {import("./column-finder.js").ColumnFinder} finder
 */
export function connectLines(stage, actions, finder) {
  const { canvas } = stage;
  required("#columns-toggle", HTMLElement).addEventListener("click", () => actions.toggleAll());

  let handledFirst = false;
  canvas.surface.addEventListener("click", (event) => {
    const picture = stage.shown?.picture;
    const card = picture && cardWithId(picture, canvas.cardAt(event));
    const { control, line } = card ? partAt(card, event) : {};
    const turnsPage = control === "previous" || control === "next";
    // Only paging is worth doing twice; any other double click would undo itself.
    if (event.detail > 1 && !turnsPage) return void (handledFirst && event.stopImmediatePropagation());
    handledFirst = false;
    if (!picture || !card) return;
    if (turnsPage) actions.turn(card, control);
    else if (control === "toggle") actions.toggle(picture, card);
    else if (control === "filter") finder.open(card);
    else if (!line || !actions.press(card, line)) return;
    handledFirst = true;
    canvas.setCursor(card.id);
    event.stopImmediatePropagation();
  });

  canvas.surface.addEventListener("keydown", (event) => {
    if (!stage.shown || event.ctrlKey || event.metaKey || event.altKey) return;
    const { picture, state } = stage.shown;
    const card = cardWithId(picture, canvas.cursor);
    if (event.key === "C") actions.toggleAll();
    else if (event.key === "Escape" && !state.select) actions.endTrace();
    else if (!card) return;
    else if (event.key === "c") actions.toggle(picture, card);
    else if (event.key === "t") finder.open(card);
    else if (event.key === "l") actions.toggleLoads(card);
    else if (event.key === "PageDown" || event.key === "PageUp") actions.turn(card, event.key === "PageDown" ? "next" : "previous");
    else return;
    event.preventDefault();
  });
}

/** What the tooltip says about the line or control under the pointer. @param {Card} card @param {MouseEvent} event */
export function hintAt(card, event) {
  const { control, line } = partAt(card, event);
  if (control) return CONTROL_HINTS[control] ?? "";
  if (line?.field === undefined) return line?.kind === "loads" ? "Click to show or hide the earlier loads (l)" : "";
  return `${line.field}: click to ${line.marks?.includes("start") ? "end the trace" : "trace it"}`;
}

/** @param {Card} card @param {MouseEvent} event */
function partAt(card, event) {
  const target = /** @type {Element} */ (event.target);
  const index = target.closest("[data-line]")?.getAttribute("data-line");
  return { control: target.closest("[data-columns]")?.getAttribute("data-columns"), line: index ? card.lines?.[Number(index)] : undefined };
}
