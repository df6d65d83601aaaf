// One row of the search palette.

import { siteUrl } from "../shared/api.js";
import { element } from "../shared/dom.js";

/**
 * @typedef {object} Hit
 * @property {"dataset" | "job" | "column" | "run" | "version" | "tag" | "owner"} kind
 * @property {string} nodeId
 * @property {string} text
 * @property {[number, number][]} highlights ranges of code points
 * @property {string} where
 * @property {string} [matched]
 * @property {string | null} [excerpt]
 */

const MAX_SHOWN = 160;
const LEAD_IN = 40;
/** @type {Record<string, string | undefined>} */
const MATCHED = { tag: "Tagged", owner: "Owned by", description: "Described as", sql: "SQL" };

/** A tag or owner, as a row that leads to all that has it. @param {{kind: "tag" | "owner", name: string}} label @returns {Hit} */
export function labelHit({ kind, name }) {
  return { kind, nodeId: "", text: name, highlights: [], where: kind === "tag" ? "All that has this tag" : "All that this owner has, and its health" };
}

/**
 * @param {Hit} hit
 * @param {boolean} details its own page rather than its graph
 * @returns {string}
 */
export function hitUrl(hit, details) {
  if (hit.kind === "tag" || hit.kind === "owner") return siteUrl("datasets", { [hit.kind]: hit.text });
  // With no view named, the viewer would open the newest version, and miss what depends on the column but has yet to read that.
  if (hit.kind === "column" && !details) return siteUrl("graph", { nodeId: hit.nodeId, view: "time", trace: hit.nodeId, traceField: hit.text });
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
    element("span", { class: "palette-text" }, highlighted(hit), element("small", null, hit.where), hit.excerpt && element("small", null, `${MATCHED[hit.matched ?? ""]}: ${hit.excerpt}`)),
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
