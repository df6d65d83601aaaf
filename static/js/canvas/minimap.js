/** The whole drawing in a corner. Its cards are drawn once per scene; panning only moves the window over them. */

import { element, svgElement } from "../shared/dom.js";
import { clamp, contains } from "./geometry.js";
import { pointIn } from "./gestures.js";
import { mergedPaths } from "./overview.js";

const WIDTH = 168;
const HEIGHT = 104;

export class Minimap {
  #cards = svgElement("g", {});
  #window = element("div", { class: "minimap-window" });
  #viewport;
  /** The drawing's origin on the map, and the map's scale. */
  #placement = { x: 0, y: 0, scale: 1 };

  /** @param {import("./viewport.js").Viewport} viewport */
  constructor(viewport) {
    this.#viewport = viewport;
    const map = svgElement("svg", { width: WIDTH, height: HEIGHT }, this.#cards);
    // The keyboard pans the canvas itself, so this is for pointers alone.
    this.element = element("div", { class: "minimap", "aria-hidden": "true" }, map, this.#window);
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
    const scale = Math.min(WIDTH / Math.max(width, 1), HEIGHT / Math.max(height, 1));
    const left = (WIDTH - width * scale) / 2 - x * scale;
    const top = (HEIGHT - height * scale) / 2 - y * scale;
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
    const within = { x: clamp(point.x, 0, WIDTH), y: clamp(point.y, 0, HEIGHT) };
    this.#viewport.centreOn({ x: (within.x - x) / scale, y: (within.y - y) / scale });
  }
}
