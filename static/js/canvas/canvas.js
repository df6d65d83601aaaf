/** A drawing of cards and edges that pans and zooms. It knows their boxes, and nothing of what they mean. */

import { element } from "../shared/dom.js";
import { centre, clamp, contains, enclose, grow, HEADING_OF_KEY, nearestToward } from "./geometry.js";
import { attachGestures, pointIn, ZOOM_STEP } from "./gestures.js";
import { Minimap } from "./minimap.js";
import { MountedSvg } from "./mounted-svg.js";
import { Viewport } from "./viewport.js";

/** @typedef {import("./layer.js").Item} Item */
/** @typedef {import("./mounted-svg.js").Scene} Scene */
/** @typedef {import("./geometry.js").Point} Point */

/** Below this scale a card's small print cannot be read. */
const READABLE_SCALE = 0.68;
/** A large graph opens showing about this much of its width, which is five columns of cards. */
const OPENING_WIDTH = 1250;
/** Neighbours that would need less than this are too many, or too far apart, to be worth showing at once. */
const SMALLEST_OPENING_SCALE = 0.15;
const SIDE_MARGIN = 24;
/** Of the buttons that lie over the top and the bottom of the canvas. */
const TOOLS_HEIGHT = 44;
/** How near a pointer must come to a card that is too small to hit. */
const REACH_PIXELS = 3;

export class Canvas {
  viewport = new Viewport(() => this.#follow());
  #sheet = new MountedSvg(this.viewport);
  #minimap = new Minimap(this.viewport);
  /** @type {Map<string, Item>} */
  #cards = new Map();
  /** @type {Map<string, Item>} */
  #frames = new Map();
  /** The card that the arrow keys move from. @type {string | undefined} */
  cursor;

  /** @param {HTMLElement} surface the focusable element to fill @param {HTMLElement} corner where the zoom buttons and the minimap go */
  constructor(surface, corner) {
    this.surface = surface;
    surface.append(this.#sheet.element);
    corner.append(this.#minimap.element, this.#zoomButtons());
    surface.addEventListener("keydown", (event) => this.#moveCursor(event));
    attachGestures(surface, this.viewport);
    new ResizeObserver(() => this.#measure()).observe(surface);
  }

  /**
   * Replace the scene. Pan and zoom stay as they are, unless `place` moves them.
   * @param {Scene} scene @param {() => void} [place] runs once the new cards are known, and before they are drawn
   */
  show(scene, place) {
    this.#cards = new Map(scene.cards.map((card) => [card.key, card]));
    this.#frames = new Map(scene.frames.map((frame) => [frame.key, frame]));
    this.viewport.extent = scene.extent;
    place?.();
    this.#sheet.draw(scene);
    this.#minimap.draw(scene.cards);
    this.#minimap.follow();
    this.setCursor(this.cursor);
  }

  /**
   * Fit the whole drawing if it can be read so, else start from one card. Its `direct` neighbours are then whole on
   * screen, even if only their titles can be read, and as many `further` ones as that leaves room for.
   * @param {string | undefined} key @param {{direct: string[], further: string[]}} [around]
   */
  open(key, { direct, further } = { direct: [], further: [] }) {
    this.#measure(); // the observer reports only with the next frame
    const { viewport } = this;
    const card = this.#cards.get(key ?? "") ?? this.#frames.get(key ?? "") ?? this.#cards.values().next().value;
    if (!card || viewport.fitScale >= READABLE_SCALE) return viewport.fit();
    /** @param {import("./geometry.js").Box} box */
    const scaleFor = (box) => Math.min((viewport.width - 2 * SIDE_MARGIN) / box.width, (viewport.height - 2 * TOOLS_HEIGHT) / box.height);
    /** @type {(keys: string[], start: import("./geometry.js").Box, least: number) => import("./geometry.js").Box} */
    const widened = (keys, start, least) =>
      keys.flatMap((each) => this.#cards.get(each)?.box ?? []).reduce((kept, box) => (scaleFor(enclose([kept, box])) >= least ? enclose([kept, box]) : kept), start);
    const near = widened(direct, card.box, SMALLEST_OPENING_SCALE);
    const area = widened(further, near, Math.min(scaleFor(near), READABLE_SCALE));
    viewport.frame(centre(area), Math.min(scaleFor(area), this.#openingScale), TOOLS_HEIGHT);
  }

  /** As `open`, but keeps in sight as many of these cards as can be read, the first of them for certain. @param {string[]} keys */
  openOnAll(keys) {
    const [first, ...further] = keys.filter((key) => this.#cards.has(key));
    this.open(first, { direct: [], further });
  }

  /** Where the corner of a card or frame is on screen. @param {string} key @returns {Point | undefined} */
  positionOf(key) {
    const item = this.#cards.get(key) ?? this.#frames.get(key);
    return item && this.viewport.toScreen(item.box);
  }

  /** Pan so that a card or frame is at that position. False if there is no such thing. @param {string} key @param {Point} position */
  hold(key, position) {
    const item = this.#cards.get(key) ?? this.#frames.get(key);
    if (item) this.viewport.pin(item.box, position);
    return Boolean(item);
  }

  /** Centre on a card, close enough to read it. @param {string} key */
  goTo(key) {
    const card = this.#cards.get(key);
    if (!card) return;
    const { scale } = this.viewport;
    this.viewport.centreOn(centre(card.box), scale < READABLE_SCALE ? this.#openingScale : scale);
    this.#sheet.draw();
    this.setCursor(key);
  }

  /** The key of the card under a pointer, also where cards are merged into blocks. @param {MouseEvent} event */
  cardAt(event) {
    const hit = event.target instanceof Element ? event.target.closest(".cards > g") : null;
    if (hit) return hit.getAttribute("data-key") ?? undefined;
    const point = this.viewport.toDrawing(pointIn(this.surface, event));
    const reach = REACH_PIXELS / this.viewport.scale;
    for (const { key, box } of this.#cards.values()) {
      if (contains(grow(box, reach), { ...point, width: 0, height: 0 })) return key;
    }
    return undefined;
  }

  /** Give a class to exactly the cards and edges with these keys. @param {string} className @param {Iterable<string>} keys */
  mark(className, keys) {
    this.#sheet.mark(className, new Set(keys));
  }

  /** @param {string | undefined} key */
  setCursor(key) {
    this.cursor = key !== undefined && this.#cards.has(key) ? key : undefined;
    this.mark("cursor", this.cursor ? [this.cursor] : []);
    const card = this.#sheet.cardElement(this.cursor ?? "");
    if (card) this.surface.setAttribute("aria-activedescendant", card.id);
    else this.surface.removeAttribute("aria-activedescendant");
  }

  /** Arrows go from card to card, and with Shift are left to pan. @param {KeyboardEvent} event */
  #moveCursor(event) {
    const heading = HEADING_OF_KEY[event.key];
    const from = this.#cards.get(this.cursor ?? "");
    if (!heading || !from || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const next = nearestToward(from.box, heading, this.#cards.values()) ?? from;
    this.viewport.bringIntoSight(next.box);
    this.#sheet.draw();
    this.setCursor(next.key);
    this.surface.dispatchEvent(new Event("cursormove"));
  }

  get #openingScale() {
    return clamp(this.viewport.width / OPENING_WIDTH, READABLE_SCALE, 1);
  }

  #measure() {
    const { clientWidth, clientHeight } = this.surface;
    if (clientWidth) this.viewport.resize(clientWidth, clientHeight);
  }

  #follow() {
    this.#sheet.follow();
    this.#minimap.follow();
  }

  #zoomButtons() {
    /** @type {(text: string, label: string, key: string, action: () => void) => HTMLElement} */
    const button = (text, label, key, action) => {
      const control = element("button", { type: "button", "aria-label": label, title: `${label} (${key})` }, text);
      control.addEventListener("click", action);
      return control;
    };
    return element(
      "div",
      { class: "segmented", role: "group", "aria-label": "Zoom" },
      button("−", "Zoom out", "-", () => this.viewport.zoomBy(1 / ZOOM_STEP)),
      button("+", "Zoom in", "+", () => this.viewport.zoomBy(ZOOM_STEP)),
      button("Fit", "Fit to the window", "0", () => this.viewport.fit()),
    );
  }
}
