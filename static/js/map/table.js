/** The map as a table: a row for each open group and each card. */

import { breakable, element, required } from "../shared/dom.js";
import { counted } from "../shared/numbers.js";
import { replaceRows } from "../viewer/controls.js";
import { endsOf } from "../viewer/picture.js";
import { badgeList } from "../viewer/table-lines.js";
import { describeRow } from "../viewer/words.js";

/** @typedef {import("../viewer/picture.js").Card} Card */

/** @param {import("./stage.js").Shown} shown @param {Card[] | undefined} matches @param {import("./stage.js").Actions} actions */
export function showTable({ picture, state }, matches, actions) {
  const section = required("#graph-table", HTMLElement);
  section.hidden = !state.table;
  const cards = state.table ? (matches ?? picture.cards) : [];
  /** @type {Map<Card, string[][]>} */
  const sides = new Map(cards.map((card) => [card, [[], []]]));
  for (const edge of cards.length ? picture.edges : []) {
    const [origin, destination] = endsOf(picture, edge);
    const notes = [(edge.count ?? 1) > 1 && counted(edge.count ?? 1, "edge"), ...(edge.marks ?? []).filter((mark) => mark === "added" || mark === "removed")].filter(Boolean);
    const note = notes.length ? ` (${notes.join(", ")})` : "";
    sides.get(destination)?.[0].push(origin.title + note);
    sides.get(origin)?.[1].push(destination.title + note);
  }
  /** @type {(id: string, text: string, onclick: () => void, more?: import("../shared/dom.js").Attributes) => HTMLElement} */
  const button = (id, text, onclick, more) => element("button", { type: "button", class: "link", "data-control": id, onclick, ...more }, breakable(text));
  /** @param {Card} card */
  const row = (card) => {
    const isGroup = card.kind === "group";
    const name = isGroup ? button(card.id, card.name, () => actions.open(card), { "aria-expanded": false }) : button(card.id, card.name, () => actions.select(card.id));
    const contents = describeRow(card.rows[0]);
    return element(
      "tr",
      { class: state.select === card.id && "selected" },
      element("th", { scope: "row" }, name, element("small", null, card.subtitle), badgeList(card)),
      element("td", null, isGroup ? contents : element("a", { href: actions.versionsUrl(card) }, contents)),
      (sides.get(card) ?? []).map((names) => element("td", null, names.map((text) => element("div", null, breakable(text))))),
    );
  };
  const framed = picture.frames.flatMap((frame) => {
    const heading = element("th", { scope: "rowgroup", colspan: 4 }, button(frame.id, frame.title, () => actions.close(frame), { "aria-expanded": true }));
    const inside = cards.filter((card) => card.group === frame.id);
    return inside.length ? [element("tr", { class: "group-row" }, heading), ...inside.map(row)] : [];
  });
  replaceRows(required("tbody", HTMLElement, section), [...cards.filter((card) => !card.group).map(row), ...framed]);
}
