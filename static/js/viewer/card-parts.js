/** Draws the parts of a card from the table in graphapp/render/card_parts.py, which exports draw from too. */

import { shape } from "../canvas/shapes.js";
import { required } from "../shared/dom.js";

/** @typedef {{type: "Text", style: string, values: string[], x: number, y: number, align: "start" | "middle" | "end", separator: string}} Text */
/** @typedef {{type: "Box", style: string, radius: number, x: number, y: number, inset: number, height: number | null, is_chamfered: boolean}} Box */
/** @typedef {{type: "Rule", y: number, inset: number}} Rule */
/** @typedef {{type: "StateIcon", x: number, y: number, radius: number}} StateIcon */
/** @typedef {{x?: number, y?: number, width: number, height?: number}} Area */
/** @typedef {Record<string, string | null | undefined>} Values */

/** @type {Record<string, (Text | Box | Rule | StateIcon)[]>} */
const PARTS = JSON.parse(required("#card-parts", HTMLScriptElement).text);

/** @param {string} name @param {Area} area @param {Values} values */
export function drawPart(name, { x = 0, y = 0, width, height = 0 }, values = {}) {
  return PARTS[name].map((element) => {
    const top = y + element.y;
    switch (element.type) {
      case "Text": {
        const given = element.values.map((value) => values[value]).filter(Boolean);
        const left = x + { start: element.x, middle: width / 2, end: width - element.x }[element.align];
        return shape("text", { class: element.style || null, x: left, y: top }, element.separator ? given.join(element.separator) : (given[0] ?? ""));
      }
      case "Box":
        return box(element, x + element.x + element.inset, top, width - 2 * element.inset, element.height ?? height);
      case "Rule":
        return shape("path", { class: "rule", d: `M${x + element.inset} ${top}H${x + width - element.inset}` });
      default:
        return stateIcon(values.state ?? "NEW", x + element.x, top, element.radius);
    }
  });
}

/** @param {Box} element @param {number} x @param {number} y @param {number} width @param {number} height */
function box({ style, radius, is_chamfered: isChamfered }, x, y, width, height) {
  if (!isChamfered) return shape("rect", { class: style || null, x, y, width, height, rx: radius });
  const [across, down] = [width - 2 * radius, height - 2 * radius];
  return shape("path", { class: style, d: `M${x + radius} ${y}h${across}l${radius} ${radius}v${down}l-${radius} ${radius}h-${across}l-${radius} -${radius}v-${down}Z` });
}

/** The shapes are symbols in the page, which the legend shares. @param {string} state @param {number} x @param {number} y @param {number} radius */
export function stateIcon(state, x, y, radius) {
  const place = { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius };
  return shape("use", { href: `#state-${state.toLowerCase()}`, ...place });
}
