/** A group of SVG elements kept in step with a list of items, touching only those that changed. */

import { svgElement } from "../shared/dom.js";
import { apply } from "./shapes.js";

/**
 * @typedef {object} Item
 * @property {string} key the same from one scene to the next
 * @property {import("./geometry.js").Box} box
 * @property {(detailed: boolean) => import("./shapes.js").Shape} draw a `g`; called only when the item is on the sheet
 * @property {string} [tone] a class for the plain shape that stands for it in the overview and the minimap
 * @property {string} [path] an edge's path data, or a card's outline if that is more than its box
 */

let elementCount = 0;

export class Layer {
  /** @type {Map<string, {element: SVGElement, item: Item, detailed: boolean}>} */
  #mounted = new Map();

  /** @param {string} className */
  constructor(className) {
    this.element = svgElement("g", { class: className });
  }

  /** @param {Item[]} items @param {boolean} detailed */
  show(items, detailed) {
    const stale = this.#mounted;
    this.#mounted = new Map();
    for (const item of items) {
      const old = stale.get(item.key);
      stale.delete(item.key);
      const element = old?.element ?? this.#mount(item.key);
      if (old?.item !== item || old.detailed !== detailed) apply(element, item.draw(detailed));
      this.#mounted.set(item.key, { element, item, detailed });
    }
    for (const { element } of stale.values()) element.remove();
  }

  /** @param {string} key */
  elementOf(key) {
    return this.#mounted.get(key)?.element;
  }

  /** Give a class to exactly the items with these keys. @param {string} className @param {ReadonlySet<string>} keys */
  mark(className, keys) {
    for (const [key, { element }] of this.#mounted) element.classList.toggle(className, keys.has(key));
  }

  /** @param {string} key */
  #mount(key) {
    return this.element.appendChild(svgElement("g", { id: `drawn-${++elementCount}`, "data-key": key }));
  }
}
