/** The line under the graph. */

import { counted, number } from "../shared/numbers.js";
import { zoneLabel } from "../shared/time.js";
import { showStatusLine, statusParts } from "../viewer/controls.js";
import { cardWithId, hasMark } from "../viewer/picture.js";
import { PRESETS } from "./state.js";

/** @typedef {(change: Partial<import("./state.js").State>) => void} Update */

const LARGEST_GRAPH = 1000;

/** @param {import("./picture.js").Shown} shown @param {Update} update */
export function showStatus({ picture, state }, update) {
  const part = statusParts(update);
  const sizes = (/** @type {number} */ entities, /** @type {number} */ edges) => `${counted(entities, "entity", "entities")}, ${counted(edges, "edge")}`;
  const parts = [part(sizes(picture.cards.length, picture.edges.length))];
  if (picture.truncated) {
    const cut = `Cut short: these are the troubled and the busiest of ${sizes(picture.matchingEntities, picture.matchingEdges)}.`;
    const canGrow = state.maxNodes < LARGEST_GRAPH;
    parts.push(part(canGrow ? cut : `${cut} Filter to see the rest`, canGrow ? `Show up to ${number(LARGEST_GRAPH)}` : "", { maxNodes: LARGEST_GRAPH }, "cut"));
  }
  if (state.around) parts.push(part(`Only what is joined to ${cardWithId(picture, state.around)?.name ?? state.around}.`, "Show all", { around: null }));
  else if (!picture.cards.length) parts.push(part("Nothing matches.", "Show everything", PRESETS.everything));
  if (picture.edges.some((edge) => hasMark(edge, "uncertain"))) parts.push(part("Dashed: low confidence"));
  showStatusLine([...parts, part(`Times in ${zoneLabel()}`)]);
}
