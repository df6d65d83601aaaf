/** The whole drawing in a corner. Its cards are drawn once per scene; panning only moves the window over them. */

import { element, svgElement } from "../shared/dom.js";
import { clamp, contains } from "./geometry.js";
import { pointIn } from "./gestures.js";
import { mergedPaths } from "./overview.js";
import { apply, shape } from "./shapes.js";

const LARGEST = { width: 168, height: 104 };
const SMALLEST_SIDE = 36;
/** In a small window the map shrinks, so that it hides little. */
const SHARE_OF_CANVAS = 0.18;

export class Minimap {
  #map = svgElement("svg");
  #window = element("div", { class: "minimap-window" });
  #viewport;
  /** The drawing's origin on the map, and the map's scale. */
  #placement = { x: 0, y: 0, scale: 1 };

  /** @param {import("./viewport.js").Viewport} viewport */
  constructor(viewport) {
    this.#viewport = viewport;
    // The keyboard pans the canvas itself, so this is for pointers alone.
    this.element = element("div", { class: "minimap", "aria-hidden": "true" }, this.#map, this.#window);
    this.element.addEventListener("pointerdown", (event) => {
      this.element.setPointerCapture(event.pointerId);
      this.#goTo(event);
    });
    this.element.addEventListener("pointermove", (event) => {
      if (this.element.hasPointerCapture(event.pointerId)) this.#goTo(event);
    });
  }

  /** @param {import("./layer.js").Item[]} cards */
  draw(cards) {
    const { x, y, width, height } = this.#viewport.extent;
    const shrink = clamp((this.#viewport.width * SHARE_OF_CANVAS) / LARGEST.width, 0.5, 1);
    const scale = shrink * Math.min(LARGEST.width / Math.max(width, 1), LARGEST.height / Math.max(height, 1));
    const size = { width: Math.max(SMALLEST_SIDE, width * scale), height: Math.max(SMALLEST_SIDE, height * scale) };
    const left = (size.width - width * scale) / 2 - x * scale;
    const top = (size.height - height * scale) / 2 - y * scale;
    this.#placement = { x: left, y: top, scale };
    const drawing = shape("g", { transform: `translate(${left} ${top}) scale(${scale})` }, mergedPaths(cards, "block"));
    apply(this.#map, shape("svg", size, [drawing]));
  }

  follow() {
    const { visible, extent } = this.#viewport;
    const { x, y, scale } = this.#placement;
    this.element.classList.toggle("idle", contains(visible, extent));
    const { style } = this.#window;
    style.transform = `translate(${x + visible.x * scale}px, ${y + visible.y * scale}px)`;
    style.width = `${visible.width * scale}px`;
    style.height = `${visible.height * scale}px`;
  }

  /** @param {PointerEvent} event */
  #goTo(event) {
    const point = pointIn(this.element, event);
    const { x, y, scale } = this.#placement;
    const within = { x: clamp(point.x, 0, this.element.clientWidth), y: clamp(point.y, 0, this.element.clientHeight) };
    this.#viewport.centreOn({ x: (within.x - x) / scale, y: (within.y - y) / scale });
  }
}
