/** Clicks, hovering and keys on the canvas's cards. */

import { hintAt } from "./line-input.js";
import { beyond, cardWithId } from "./picture.js";
import { Tooltip } from "./tooltip.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Side} Side */
/** @typedef {import("./stage.js").Stage} Stage */
/** @typedef {import("./actions.js").Actions} Actions */
/** @typedef {(card: Card, side: Side) => void} ShowMore */

/** A pointer that only passes over a card lights nothing. */
const HOVER_MS = 70;
/** @type {Record<string, Side | undefined>} */
const SIDE_OF_KEY = { "[": "upstream", "]": "downstream", "{": "upstream", "}": "downstream" };

/** @param {Stage} stage @param {Actions} actions @param {ShowMore} showMore */
export function connectCards(stage, actions, showMore) {
  connectClicks(stage, actions, showMore);
  connectKeys(stage, actions, showMore);
  connectHover(stage);
}

/** @param {Stage} stage @param {MouseEvent} event */
function aimOf(stage, event) {
  const target = /** @type {Element} */ (event.target);
  /** @param {string} name */
  const text = (name) => target.closest(`[${name}]`)?.getAttribute(name) ?? null;
  const picture = stage.shown?.picture;
  return {
    picture,
    card: picture && cardWithId(picture, stage.canvas.cardAt(event)),
    rowId: text("data-row"),
    fold: text("data-fold"),
    expand: /** @type {Side | null} */ (text("data-expand")),
    collapse: /** @type {Side | null} */ (text("data-collapse")),
    more: text("data-more") !== null,
    fewer: text("data-fewer") !== null,
  };
}

/** @param {Stage} stage @param {Actions} actions @param {ShowMore} showMore */
function connectClicks(stage, actions, showMore) {
  const { canvas } = stage;
  /** Set by the first click of a double click, because the panel may open and cover the card. @type {(() => void) | undefined} */
  let refocus;

  canvas.surface.addEventListener("click", (event) => {
    if (event.detail > 1) return refocus?.();
    const { picture, card, rowId, fold, expand, collapse, more, fewer } = aimOf(stage, event);
    refocus = undefined;
    if (fold) return actions.setFolded(fold, true);
    if (!picture || !card) return actions.deselect();
    canvas.setCursor(card.id);
    if (expand) return showMore(card, expand);
    if (collapse) return actions.collapse(picture, card, collapse);
    if (more || fewer) return actions.showAllRows(card, more);
    refocus = () => actions.refocus(picture, card, rowId);
    actions.select(card, rowId);
  });
}

/** @param {Stage} stage @param {Actions} actions @param {ShowMore} showMore */
function connectKeys(stage, actions, showMore) {
  stage.canvas.surface.addEventListener("keydown", (event) => {
    if (!stage.shown || event.metaKey) return;
    const { picture, state } = stage.shown;
    const card = cardWithId(picture, stage.canvas.cursor);
    if (!card) return;
    const selectedRow = state.select === card.id ? state.row : null;
    const side = SIDE_OF_KEY[event.key];
    if (event.key === "Enter" && event.shiftKey) actions.refocus(picture, card, selectedRow);
    else if (event.key === "Enter" || event.key === " ") selectNextRow(actions, card, state.select === card.id, selectedRow);
    else if (event.key === "Escape") actions.deselect();
    else if (side && "{}".includes(event.key)) actions.collapse(picture, card, side);
    else if (side && beyond(card, side)) showMore(card, side);
    else return;
    event.preventDefault();
  });
}

/** The first press selects the card, and each further one its next row. @param {Actions} actions @param {Card} card @param {boolean} selected @param {string | null} rowId */
function selectNextRow(actions, card, selected, rowId) {
  if (!selected) return actions.select(card);
  const next = card.rows[rowId ? card.rows.findIndex((row) => row.id === rowId) + 1 : 0];
  if (next?.more) actions.showAllRows(card, true);
  else actions.select(card, next?.id);
}

/** @param {Stage} stage */
function connectHover(stage) {
  const { canvas } = stage;
  const { surface } = canvas;
  const tooltip = new Tooltip(canvas);
  let timer = 0;
  let hovered = "";

  /** @param {Card} [card] @param {string | null} [rowId] @param {string} [hint] */
  const point = (card, rowId = null, hint = "") => {
    const key = card ? JSON.stringify([card.id, rowId, hint]) : "";
    if (key === hovered) return;
    hovered = key;
    tooltip.hide();
    clearTimeout(timer);
    timer = setTimeout(() => {
      stage.point(card?.id, rowId);
      if (card) tooltip.show(card, rowId, hint);
    }, HOVER_MS);
  };

  surface.addEventListener("pointermove", (event) => {
    if (event.buttons) return tooltip.hide();
    const { card, rowId, expand, collapse } = aimOf(stage, event);
    if (card && expand) point(card, null, `Click for ${beyond(card, expand)} more ${expand}`);
    else point(card, rowId, collapse ? `Click to collapse what was expanded ${collapse}` : card && hintAt(card, event));
  });
  surface.addEventListener("cursormove", () => point(stage.shown && cardWithId(stage.shown.picture, canvas.cursor)));
  for (const type of ["pointerleave", "blur", "wheel", "click"]) surface.addEventListener(type, () => point(), { passive: true });
}
