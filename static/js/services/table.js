/** The entity graph as a table: a row for each edge, and for each entity that has none. */

import { breakable, element, required } from "../shared/dom.js";
import { replaceRows } from "../viewer/controls.js";
import { endsOf } from "../viewer/picture.js";
import { figuresOf } from "./picture.js";

/** @param {import("./picture.js").Shown} shown @param {import("../viewer/picture.js").Card[] | undefined} matches @param {import("./status.js").Update} update */
export function showTable({ picture, state }, matches, update) {
  const section = required("#graph-table", HTMLElement);
  section.hidden = !state.table;
  const cards = new Set(state.table ? (matches ?? picture.cards) : []);
  const edges = picture.edges.filter((edge) => endsOf(picture, edge).some((card) => cards.has(card)));
  const joined = new Set(edges.flatMap((edge) => endsOf(picture, edge)));
  /** @type {(id: string, text: string, note: string, row: string) => HTMLElement} */
  const cell = (id, text, note, row) =>
    element("td", null, element("button", { type: "button", class: "link", "data-control": `${row} ${id}`, onclick: () => update({ select: id, hidePanel: false }) }, breakable(text)), element("small", null, note));
  const rows = edges.map((edge) => {
    const [from, to] = endsOf(picture, edge).map((card) => cell(card.id, card.name, card.subtitle, edge.id));
    const relation = cell(edge.id, edge.relation, `${edge.provenance}, confidence ${edge.confidence}`, edge.id);
    return element("tr", { class: state.select === edge.id && "selected" }, from, relation, to, element("td", null, figuresOf(edge)));
  });
  const lone = [...cards].filter((card) => !joined.has(card));
  const loneRows = lone.map((card) => element("tr", null, cell(card.id, card.name, card.subtitle, ""), element("td", { colspan: 3, class: "muted" }, "No edge")));
  replaceRows(required("tbody", HTMLElement, section), [...rows, ...loneRows]);
}
