/** Puts the map on the canvas. A click, a key or zooming in opens a group, and zooming out closes it. */

import { Canvas } from "../canvas/canvas.js";
import { contains } from "../canvas/geometry.js";
import { required } from "../shared/dom.js";
import { cardWithId, endsOf, hasMark } from "../viewer/picture.js";
import { Tooltip } from "../viewer/tooltip.js";
import { directEdges, sceneOf } from "./scene.js";

/** @typedef {import("../viewer/picture.js").Card} Card */
/** @typedef {import("../viewer/picture.js").Frame} Frame */
/** @typedef {import("../viewer/picture.js").Picture & {legend: {standing: string, text: string, tone: string, count: number}[], reached?: number}} Picture */
/** @typedef {{picture: Picture, state: import("./state.js").State}} Shown */
/**
 * @typedef {object} Actions
 * @property {(cardId: string | null) => void} select
 * @property {(group: Card) => void} open
 * @property {(frame: Frame) => void} close
 * @property {(dataset: Card) => string} versionsUrl
 */

/** Zoomed in further than this on a group, it opens. */
const OPENING_SCALE = 1.5;
/** Zoomed out further than this, with the last group opened taking less than this share of the screen, it closes. */
const CLOSING_SCALE = 0.3;
const CLOSING_SHARE = 0.45;
/** The map opens whole down to this scale, which on a phone still shows its shape and its colours. */
const WHOLE_SCALE = 0.12;

export class Stage {
  canvas = new Canvas(required("#canvas", HTMLElement), required("#canvas-corner", HTMLElement));
  /** @type {Shown | undefined} */
  shown;
  /** @type {import("../canvas/mounted-svg.js").Scene | undefined} */
  #scene;
  /** @type {string | undefined} */
  #pointed;
  #hasDirectEdges = false;
  /** A zoom has opened or closed a group, whose picture has yet to come. */
  #waiting = false;
  #tooltip = new Tooltip(this.canvas);
  #actions;

  /** @param {Actions} actions */
  constructor(actions) {
    const { canvas } = this;
    const { surface } = canvas;
    this.#actions = actions;
    surface.addEventListener("click", (event) => this.#click(event));
    surface.addEventListener("keydown", (event) => this.#press(event));
    surface.addEventListener("pointermove", (event) => this.#point(event.buttons ? undefined : canvas.cardAt(event)));
    surface.addEventListener("cursormove", () => this.#point(canvas.cursor));
    for (const type of ["pointerleave", "blur", "wheel"]) surface.addEventListener(type, () => this.#point(undefined), { passive: true });
    canvas.viewport.onZoom = (...zoom) => this.#zoomed(...zoom);
  }

  /** @param {Shown} shown @param {string | undefined} sought the card or frame that was just asked for */
  show(shown, sought) {
    const { canvas } = this;
    const { picture, state } = shown;
    const before = this.shown;
    [this.shown, this.#waiting, this.#hasDirectEdges] = [shown, false, false];
    this.#scene = sceneOf(picture);
    canvas.show(this.#scene, () => {
      const asksMore = state.incident !== before?.state.incident || Boolean(state.compareAt) !== Boolean(before?.state.compareAt);
      if (!sought && picture.layoutKey === before?.picture.layoutKey && !asksMore) return;
      const marked = [...picture.cards.filter((card) => hasMark(card, "reached")).map(({ id }) => id), ...(picture.comparison?.changes.flatMap((change) => change.cards) ?? [])];
      const home = sought ?? (before ? undefined : cardWithId(picture, state.select ?? state.show)?.id);
      if (home) canvas.open(home, { direct: [], further: this.#edgesOf(home).flatMap((edge) => endsOf(picture, edge).map(({ id }) => id)) });
      else if (canvas.viewport.fitScale >= WHOLE_SCALE && !marked.length) canvas.viewport.fit();
      else canvas.open(marked[0], { direct: marked, further: [] });
    });
    this.#tooltip.hide();
    if (sought || !canvas.cursor) canvas.setCursor((cardWithId(picture, sought ?? state.select) ?? picture.cards.find((card) => card.group === sought) ?? picture.cards[0])?.id);
    canvas.surface.classList.toggle("spread", picture.reached !== undefined);
    canvas.mark("selected", state.select ? [state.select] : []);
    this.#light();
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const picture = this.shown?.picture;
    // By the second click the first has opened a group, and another card may lie under the pointer.
    if (!picture || event.detail > 1) return;
    const target = /** @type {Element} */ (event.target);
    const frame = picture.frames.find(({ id }) => id === target.closest("[data-fold]")?.getAttribute("data-fold"));
    const card = cardWithId(picture, this.canvas.cardAt(event));
    if (frame) return this.#actions.close(frame);
    this.canvas.setCursor(card?.id);
    this.#choose(card, Boolean(target.closest("[data-row]")));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const picture = this.shown?.picture;
    const card = picture && cardWithId(picture, this.canvas.cursor);
    const frame = picture?.frames.find(({ id }) => id === card?.group);
    if (event.key === "Enter" || event.key === " ") this.#choose(card, event.shiftKey);
    else if (event.key === "Escape") this.#actions.select(null);
    else if (event.key === "Backspace" && frame) this.#actions.close(frame);
    else return;
    event.preventDefault();
  }

  /** @param {Card | undefined} card @param {boolean} wantsVersions */
  #choose(card, wantsVersions) {
    if (card?.kind === "group") this.#actions.open(card);
    else if (card && wantsVersions) location.assign(this.#actions.versionsUrl(card));
    else this.#actions.select(card?.id ?? null);
  }

  /** @param {number} factor @param {import("../canvas/geometry.js").Point} point of the drawing, that stayed still @param {boolean} isFurthest */
  #zoomed(factor, point, isFurthest) {
    if (!this.shown || this.#waiting) return;
    const { picture, state } = this.shown;
    const { scale, visible } = this.canvas.viewport;
    if (factor > 1 && scale >= OPENING_SCALE) {
      /** @param {Card} card */
      const distance = (card) => (contains(card, { ...point, width: 0, height: 0 }) ? 0 : Math.hypot(card.x + card.width / 2 - point.x, card.y + card.height / 2 - point.y));
      const nearest = picture.cards.reduce((best, card) => (distance(card) < distance(best) ? card : best), picture.cards[0]);
      this.#waiting = nearest?.kind === "group";
      if (this.#waiting) this.#actions.open(nearest);
    } else if (factor < 1 && scale <= CLOSING_SCALE) {
      const frame = state.open.flatMap((id) => picture.frames.find((each) => each.id === id) ?? []).at(-1);
      this.#waiting = Boolean(frame && (isFurthest || Math.max(frame.width / visible.width, frame.height / visible.height) < CLOSING_SHARE));
      if (frame && this.#waiting) this.#actions.close(frame);
    }
  }

  /** @param {string | undefined} key */
  #point(key) {
    if (key === this.#pointed) return;
    this.#pointed = key;
    const card = this.shown && cardWithId(this.shown.picture, key);
    if (card) this.#tooltip.show(card, null, "Click its version to open its lineage");
    else this.#tooltip.hide();
    this.#light();
  }

  /** @param {string | null | undefined} cardId */
  #edgesOf(cardId) {
    const picture = this.shown?.picture;
    return picture?.edges.filter((edge) => endsOf(picture, edge).some((card) => card.id === cardId)) ?? [];
  }

  #light() {
    if (!this.shown || !this.#scene) return;
    const { picture, state } = this.shown;
    const key = cardWithId(picture, this.#pointed ?? state.select)?.id;
    const edges = this.#edgesOf(key);
    const direct = directEdges(picture, edges);
    if (direct.length || this.#hasDirectEdges) this.canvas.show({ ...this.#scene, edges: [...this.#scene.edges, ...direct] });
    this.#hasDirectEdges = direct.length > 0;
    const ends = edges.flatMap((edge) => endsOf(picture, edge).map((card) => card.id));
    this.canvas.mark("lit", [key ?? "", ...ends, ...edges.filter((edge) => !hasMark(edge, "shared")).map((edge) => edge.path), ...direct.map((item) => item.key)]);
    this.canvas.surface.classList.toggle("tracing", Boolean(key));
  }
}
