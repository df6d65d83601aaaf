/** Puts pictures on the canvas, and decides where the viewport goes when one replaces another. */

import { Canvas } from "../canvas/canvas.js";
import { contains, grow } from "../canvas/geometry.js";
import { required } from "../shared/dom.js";
import { cardsOfFindings, servicesToShow } from "./findings.js";
import { Paths } from "./paths.js";
import { cardWithId, focusCard, neighboursOf, SIDES } from "./picture.js";
import { sceneOf } from "./scene.js";
import { marksImpact } from "./state.js";

/**
 * @typedef {object} Shown
 * @property {import("./picture.js").Picture} picture
 * @property {import("./state.js").State} state
 * @property {import("./place.js").Place} place
 */

/** A card this far from the canvas's sides is clear of the minimap. */
const CORNER_PIXELS = 90;

export class Stage {
  canvas = new Canvas(required("#canvas", HTMLElement), required("#canvas-corner", HTMLElement));
  /** @type {Shown | undefined} */
  shown;
  /** @type {Paths | undefined} */
  #paths;
  /** @type {{cardId: string, rowId: string | null} | undefined} */
  #pointed;

  /** @param {Shown} shown @param {string | undefined} anchor the card or frame to hold still */
  show(shown, anchor) {
    const before = this.shown;
    const { picture, state } = shown;
    const { canvas } = this;
    this.shown = shown;
    if (picture !== before?.picture) this.#paths = undefined;
    const home = (cardWithId(picture, shown.place.focus) ?? focusCard(picture))?.id;
    const sawAll = contains(canvas.viewport.visible, canvas.viewport.extent);
    const held = [anchor, home, state.select].flatMap((key) => {
      const position = key && canvas.positionOf(key);
      return key && position ? [{ key, position }] : [];
    });

    /** @param {string | undefined} key */
    const openAround = (key) => canvas.open(key, ringsAround(picture, key));
    const open = () => {
      const selected = cardWithId(picture, state.select)?.id;
      const found = cardsOfFindings(picture, home);
      if (!found.length) return openAround(selected ?? home);
      if (picture.comparison) return canvas.openOnAll(selected ? [selected, ...found] : found);
      // A path leads both ways, so its nearest cards on either side come first.
      const { direct, further } = ringsAround(picture, selected ?? found[0]);
      canvas.openOnAll([selected ?? found[0], ...further.filter((id) => found.includes(id)), ...direct, ...found]);
    };

    canvas.show(sceneOf(picture, state), () => {
      if (!before || subjectOf(before) !== subjectOf(shown)) return open();
      if (picture.view !== before.picture.view && sawAll) return openAround(home);
      if (picture.layoutKey !== before.picture.layoutKey) {
        if (!anchor && sawAll && overlaysOf(before) !== overlaysOf(shown)) return open();
        if (!held.some(({ key, position }) => canvas.hold(key, position))) return open();
      }
      if (state.services && !before.state.services) return this.#reveal(servicesToShow(picture));
      if (anchor || !asksMore(before, shown)) return;
      const found = new Set(cardsOfFindings(picture, home));
      if (picture.cards.some((card) => found.has(card.id) && !contains(canvas.viewport.visible, card))) open();
    });
    if (!canvas.cursor) canvas.setCursor(cardWithId(picture, state.select)?.id ?? home ?? picture.cards[0]?.id);
    canvas.surface.classList.toggle("column-path", Boolean(picture.columnEdges?.length));
    canvas.mark("selected", state.select ? [state.select] : []);
    this.#light();
  }

  /** Bring a card into sight, if it is drawn, with the one that it was asked for from. @param {string} cardId @param {string} [besideId] */
  seek(cardId, besideId) {
    const card = this.shown && cardWithId(this.shown.picture, cardId);
    if (!card) return;
    const before = this.shown && cardWithId(this.shown.picture, besideId);
    if (!contains(this.canvas.viewport.visible, card)) this.canvas.open(cardId, { direct: before ? [before.id] : [], further: [] });
    this.canvas.setCursor(cardId);
  }

  clear() {
    this.shown = undefined;
    this.canvas.show({ extent: this.canvas.viewport.extent, frames: [], edges: [], cards: [] });
  }

  /** Light the paths of the card that the user points at, and of the selection when there is none. @param {string} [cardId] @param {string | null} [rowId] */
  point(cardId, rowId = null) {
    this.#pointed = cardId ? { cardId, rowId } : undefined;
    this.#light();
  }

  /** Pan to these cards, unless one is in sight already. @param {import("./picture.js").Card[]} cards */
  #reveal(cards) {
    const { viewport } = this.canvas;
    if (cards.length && !cards.some((card) => contains(viewport.visible, card))) viewport.bringIntoSight(grow(cards[0], CORNER_PIXELS / viewport.scale));
  }

  #light() {
    if (!this.shown) return;
    const { picture, state } = this.shown;
    const { cardId, rowId } = this.#pointed ?? { cardId: state.select, rowId: state.row };
    const card = cardWithId(picture, cardId);
    this.canvas.mark("lit", card ? (this.#paths ??= new Paths(picture)).through(card.id, rowId) : []);
    this.canvas.surface.classList.toggle("tracing", Boolean(card && !card.focus));
  }
}

/** A comparison, an impact or a trace has just been asked for, and its answer may lie off screen. @param {Shown} before @param {Shown} after */
function asksMore(before, { picture, state }) {
  const traces = state.trace && (state.trace !== before.state.trace || state.traceField !== before.state.traceField);
  return traces || (picture.comparison && !before.picture.comparison) || (marksImpact(state) && !marksImpact(before.state));
}

/** Turning one of these on or off changes the size of the whole drawing. @param {Shown} shown */
function overlaysOf({ state, picture }) {
  return JSON.stringify([state.columns, Boolean(picture.trace), Boolean(picture.comparison)]);
}

/** While this stays the same, the user is looking at the same drawing and keeps their place in it. @param {Shown} shown */
function subjectOf({ state, place }) {
  const { direction, depth, maxNodes, group, folded, hideRuns, onlyNamespace, hide } = state;
  return JSON.stringify([place.focus, direction, depth, maxNodes, group, folded, hideRuns, onlyNamespace, hide]);
}

/** The ids of a card's direct neighbours, and then of the cards one step further the same way. @param {import("./picture.js").Picture} picture @param {string | undefined} cardId */
function ringsAround(picture, cardId) {
  const card = cardWithId(picture, cardId);
  const neighbours = neighboursOf(picture);
  const direct = card ? SIDES.map((side) => neighbours(card, side)) : [];
  const further = direct.flatMap((cards, index) => cards.flatMap((each) => neighbours(each, SIDES[index])));
  return { direct: direct.flat().map(({ id }) => id), further: further.map(({ id }) => id) };
}
