/** The line under the graph, and the graph as a table. */

import { element, required } from "../shared/dom.js";
import { counted, number } from "../shared/numbers.js";
import { zoneLabel } from "../shared/time.js";
import { showStatusLine, statusParts } from "../viewer/controls.js";
import { cardWithId, endsOf, hasMark } from "../viewer/picture.js";
import { figuresOf } from "./picture.js";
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

/** @param {import("./picture.js").Shown} shown @param {import("../viewer/picture.js").Card[] | undefined} matches @param {Update} update */
export function showTable({ picture, state }, matches, update) {
  const section = required("#graph-table", HTMLElement);
  section.hidden = !state.table;
  const cards = new Set(state.table ? (matches ?? picture.cards) : []);
  const edges = picture.edges.filter((edge) => endsOf(picture, edge).some((card) => cards.has(card)));
  const joined = new Set(edges.flatMap((edge) => endsOf(picture, edge)));
  /** @type {(id: string, text: string, note: string, row: string) => HTMLElement} */
  const cell = (id, text, note, row) =>
    element("td", null, element("button", { type: "button", class: "link", "data-control": `${row} ${id}`, onclick: () => update({ select: id, hidePanel: false }) }, text), element("small", null, note));
  const rows = edges.map((edge) => {
    const [from, to] = endsOf(picture, edge).map((card) => cell(card.id, card.name, card.subtitle, edge.id));
    const relation = cell(edge.id, edge.relation, `${edge.provenance}, confidence ${edge.confidence}`, edge.id);
    return element("tr", { class: state.select === edge.id && "selected" }, from, relation, to, element("td", null, figuresOf(edge)));
  });
  const lone = [...cards].filter((card) => !joined.has(card));
  const focused = document.activeElement?.getAttribute("data-control");
  const body = required("tbody", HTMLElement, section);
  body.replaceChildren(...rows, ...lone.map((card) => element("tr", null, cell(card.id, card.name, card.subtitle, ""), element("td", { colspan: 3, class: "muted" }, "No edge"))));
  [...body.querySelectorAll("button")].find((button) => button.dataset.control === focused)?.focus();
}
