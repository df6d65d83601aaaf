/** The whole drawing in a corner. Its cards are drawn once per scene; panning only moves the window over them. */

import { element, svgElement } from "../shared/dom.js";
import { clamp, contains } from "./geometry.js";
import { pointIn } from "./gestures.js";
import { mergedPaths } from "./overview.js";

const LARGEST = { width: 168, height: 104 };
const SMALLEST_SIDE = 36;
/** In a small window the map shrinks, so that it hides little. */
const SHARE_OF_CANVAS = 0.18;

export class Minimap {
  #cards = svgElement("g", {});
  #map = svgElement("svg", {}, this.#cards);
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
    /** @type {(side: string, start: number, length: number) => number} */
    const centred = (side, start, length) => {
      const pixels = Math.max(SMALLEST_SIDE, Math.round(length * scale));
      this.#map.setAttribute(side, String(pixels));
      return (pixels - length * scale) / 2 - start * scale;
    };
    const [left, top] = [centred("width", x, width), centred("height", y, height)];
    this.#placement = { x: left, y: top, scale };
    this.#cards.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
    this.#cards.replaceChildren(...mergedPaths(cards, "block"));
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
