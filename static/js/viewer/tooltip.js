/** A card's whole name, and the whole of the row under the pointer. */

import { clamp } from "../canvas/geometry.js";
import { breakable, element, required } from "../shared/dom.js";
import { mainRow } from "./picture.js";
import { badgeList } from "./table-lines.js";
import { describeRow } from "./words.js";

const GAP = 12;

export class Tooltip {
  #element = required("#tooltip", HTMLElement);
  #canvas;

  /** @param {import("../canvas/canvas.js").Canvas} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** @param {import("./picture.js").Card} card @param {string | null} rowId @param {string} hint */
  show(card, rowId, hint) {
    const row = mainRow(card, rowId);
    const lines = [card.namespace, row && describeRow(row), card.kind === "group" ? "Click to unfold" : hint];
    this.#element.replaceChildren(
      element("strong", null, breakable(card.name)),
      ...lines.filter(Boolean).map((line) => element("div", null, line)),
      ...badgeList(card),
    );
    this.#element.hidden = false;
    placeNear(this.#element, card, this.#canvas.viewport);
  }

  hide() {
    this.#element.hidden = true;
  }
}

/**
 * Below a card if there is room, else above it, and always within the canvas.
 * @param {HTMLElement} popup @param {import("../canvas/geometry.js").Box} card @param {import("../canvas/viewport.js").Viewport} viewport
 */
export function placeNear(popup, card, viewport) {
  const { style } = popup;
  style.left = style.top = "0";
  const { offsetWidth: width, offsetHeight: height } = popup;
  const corner = viewport.toScreen(card);
  const below = corner.y + card.height * viewport.scale + GAP;
  const top = below + height <= viewport.height ? below : corner.y - GAP - height;
  style.left = `${clamp(corner.x, GAP, Math.max(GAP, viewport.width - width - GAP))}px`;
  style.top = `${Math.max(top, GAP)}px`;
}
