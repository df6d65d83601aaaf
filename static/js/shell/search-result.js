// One row of the search palette.

import { siteUrl } from "../shared/api.js";
import { element } from "../shared/dom.js";

/**
 * @typedef {object} Hit
 * @property {"dataset" | "job" | "column" | "run" | "version"} kind
 * @property {string} nodeId
 * @property {string} text
 * @property {[number, number][]} highlights ranges of code points
 * @property {string} where
 */

const MAX_SHOWN = 160;
const LEAD_IN = 40;

/**
 * @param {Hit} hit
 * @param {boolean} details its own page rather than its graph
 * @returns {string}
 */
export function hitUrl(hit, details) {
  if (hit.kind === "column" && !details) return siteUrl("graph", { nodeId: hit.nodeId, trace: hit.nodeId, traceField: hit.text });
  return siteUrl(details ? hit.nodeId.slice(0, hit.nodeId.indexOf(":")) : "graph", { nodeId: hit.nodeId });
}

/**
 * @param {Hit} hit
 * @param {number} index
 * @returns {HTMLAnchorElement}
 */
export function drawHit(hit, index) {
  return element(
    "a",
    { id: `palette-result-${index}`, role: "option", href: hitUrl(hit, false), tabindex: -1, "aria-selected": false },
    element("span", { class: "palette-text" }, highlighted(hit), element("small", null, hit.where)),
    element("span", { class: "badge plain" }, hit.kind),
  );
}

/**
 * A very long text is cut around its first match.
 * @param {Hit} hit
 * @returns {(Node | string)[]}
 */
function highlighted({ text, highlights }) {
  const characters = Array.from(text);
  const from = Math.max(0, Math.min((highlights[0]?.[0] ?? 0) - LEAD_IN, characters.length - MAX_SHOWN));
  const to = Math.min(characters.length, from + MAX_SHOWN);
  /** @type {(start: number, end: number) => string} */
  const slice = (start, end) => characters.slice(start, Math.min(end, to)).join("");
  /** @type {(Node | string)[]} */
  const parts = from > 0 ? ["…"] : [];
  let position = from;
  for (const [start, end] of highlights.filter(([start]) => start < to)) {
    parts.push(slice(position, start), element("mark", null, slice(start, end)));
    position = end;
  }
  return [...parts, slice(position, to), to < characters.length ? "…" : ""];
}
