/**
 * The SVG element and what is mounted in it. It is a little larger than the screen, and a gesture only slides and
 * stretches it, which costs no painting. It is drawn again when it runs out or the gesture rests.
 */

import { svgElement } from "../shared/dom.js";
import { contains, grow, intersects } from "./geometry.js";
import { Layer } from "./layer.js";
import { mergedPaths } from "./overview.js";
import { apply, shape } from "./shapes.js";

/** @typedef {import("./layer.js").Item} Item */
/** @typedef {{extent: import("./geometry.js").Box, frames: Item[], edges: Item[], cards: Item[], labels?: Item[], detailScale?: number}} Scene */

const OVERHANG_PIXELS = 260;
const REST_MS = 120;
const MAX_STRETCH = 1.8;
/** Up to this many cards are all mounted, on screen or not, so that the browser's own find sees them. */
const SMALL_SCENE = 250;
/** With more cards than this on the sheet, they are merged into plain blocks. */
const MAX_MOUNTED = 320;
const DETAIL_SCALE = 0.5;

export class MountedSvg {
  #frames = new Layer("frames");
  #edges = new Layer("edges");
  #cards = new Layer("cards");
  #labels = new Layer("labels");
  #overview = svgElement("g", { class: "overview" });
  #drawing = svgElement("g", {}, this.#frames.element, this.#overview, this.#edges.element, this.#cards.element, this.#labels.element);
  element = svgElement("svg", { class: "sheet", role: "presentation" }, this.#drawing);
  #viewport;
  #drawn = { x: 0, y: 0, scale: 1, area: { x: 0, y: 0, width: 0, height: 0 }, merged: false };
  /** @type {Scene | undefined} */
  #scene;
  /** @type {Map<string, ReadonlySet<string>>} */
  #marks = new Map();
  #timer = 0;

  /** @param {import("./viewport.js").Viewport} viewport */
  constructor(viewport) {
    this.#viewport = viewport;
  }

  /** @param {Scene | undefined} scene */
  draw(scene = this.#scene) {
    clearTimeout(this.#timer);
    if (!scene) return;
    this.#scene = scene;
    const { x, y, scale, width, height, visible } = this.#viewport;
    const area = grow(visible, OVERHANG_PIXELS / scale);
    /** @type {(items: Item[]) => Item[]} */
    const onSheet = (items) =>
      scene.cards.length <= SMALL_SCENE ? items : items.filter((item) => intersects(area, item.box));
    const [cards, edges] = [onSheet(scene.cards), onSheet(scene.edges)];
    const merged = cards.length > MAX_MOUNTED;
    const detailed = scale >= (scene.detailScale ?? DETAIL_SCALE);
    this.#drawn = { x, y, scale, area, merged };

    const { style } = this.element;
    style.left = style.top = `${-OVERHANG_PIXELS}px`;
    style.width = `${width + 2 * OVERHANG_PIXELS}px`;
    style.height = `${height + 2 * OVERHANG_PIXELS}px`;
    style.transformOrigin = `${OVERHANG_PIXELS}px ${OVERHANG_PIXELS}px`;
    style.transform = "";
    setIfChanged(this.element, "data-detail", merged ? "blocks" : detailed ? "full" : "titles");
    setIfChanged(this.#drawing, "transform", `translate(${x + OVERHANG_PIXELS} ${y + OVERHANG_PIXELS}) scale(${scale})`);

    this.#frames.show(onSheet(scene.frames), detailed);
    this.#edges.show(merged ? [] : edges, detailed);
    this.#cards.show(merged ? [] : cards, detailed);
    this.#labels.show(merged || !detailed ? [] : onSheet(scene.labels ?? []), detailed);
    const blocks = merged ? [...mergedPaths(edges, "thread", this.#marks), ...mergedPaths(cards, "block", this.#marks)] : [];
    apply(this.#overview, shape("g", {}, blocks));
    for (const [className, keys] of this.#marks) this.#markMounted(className, keys);
  }

  /** Keep up with the viewport. */
  follow() {
    const { x, y, scale, visible, extent } = this.#viewport;
    const drawn = this.#drawn;
    const stretch = scale / drawn.scale;
    this.element.style.transform = `translate(${x - drawn.x * stretch}px, ${y - drawn.y * stretch}px) scale(${stretch})`;
    const suffices = stretch < MAX_STRETCH && (contains(drawn.area, visible) || contains(drawn.area, extent));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.draw(), suffices ? REST_MS : 0);
  }

  /** Give a class to exactly the cards and edges with these keys. @param {string} className @param {ReadonlySet<string>} keys */
  mark(className, keys) {
    const before = this.#marks.get(className) ?? new Set();
    if (before.size === keys.size && [...keys].every((key) => before.has(key))) return;
    this.#marks.set(className, keys);
    if (this.#drawn.merged) this.draw();
    else this.#markMounted(className, keys);
  }

  /** @param {string} key */
  cardElement(key) {
    return this.#cards.elementOf(key);
  }

  /** @param {string} className @param {ReadonlySet<string>} keys */
  #markMounted(className, keys) {
    this.#edges.mark(className, keys);
    this.#cards.mark(className, keys);
  }
}

/** Setting even the same value makes the browser lay out all that is inside. @param {Element} element @param {string} name @param {string} value */
function setIfChanged(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}
