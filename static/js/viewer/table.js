/** The graph as a table: for screen readers, and for anyone who would rather read than pan. */

import { breakable, element, required } from "../shared/dom.js";
import { counted, number } from "../shared/numbers.js";
import { replaceRows } from "./controls.js";
import { beyond, endsOf, hasMark, SIDES } from "./picture.js";
import { expansionOf } from "./state.js";
import { badgeList, lineList } from "./table-lines.js";
import { cardTraits, describeRow } from "./words.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./picture.js").Side} Side */

const PAGE_SIZE = 200;
/** @type {Record<string, string | undefined>} */
const EDGE_WORDS = {
  uncertain: "uncertain read",
  unwritten: "not written",
  earlier: "from an earlier run",
  indirect: "through hidden cards",
  added: "added",
  removed: "removed",
  held: "earlier load",
};

export class Table {
  #section = required("#graph-table", HTMLElement);
  #body = required("tbody", HTMLElement, this.#section);
  #caption = required("caption", HTMLElement, this.#section);
  #more = required("[name=more]", HTMLButtonElement, this.#section);
  #limit = PAGE_SIZE;
  #actions;
  #showMore;
  #finder;

  /** @param {import("./actions.js").Actions} actions @param {import("./card-input.js").ShowMore} showMore @param {import("./column-finder.js").ColumnFinder} finder */
  constructor(actions, showMore, finder) {
    this.#finder = finder;
    this.#actions = actions;
    this.#showMore = showMore;
  }

  /** @param {import("./stage.js").Shown} shown @param {Card[] | undefined} matches the cards that find-in-graph kept */
  show(shown, matches) {
    const { picture, state } = shown;
    this.#section.hidden = !state.table;
    const cards = state.table ? (matches ?? picture.cards) : [];
    const page = cards.slice(0, this.#limit);
    const links = state.table ? linksByRow(picture) : new Map();
    replaceRows(this.#body, page.flatMap((card) => this.#rows(shown, card, links)));
    this.#caption.textContent = `${number(page.length)} of ${counted(picture.cards.length, "card")}, from upstream to downstream`;
    this.#more.hidden = page.length === cards.length;
    this.#more.onclick = () => {
      this.#limit += PAGE_SIZE;
      this.show(shown, matches);
    };
  }

  /** @param {import("./stage.js").Shown} shown @param {Card} card @param {ReturnType<typeof linksByRow>} links */
  #rows({ picture, state }, card, links) {
    const actions = this.#actions;
    return card.rows.map((row, index) => {
      /** @type {(name: string, text: string, onclick: () => void, label?: string) => HTMLElement} */
      const button = (name, text, onclick, label) =>
        element("button", { type: "button", class: "link", "data-control": `${name} ${index} ${card.id}`, "aria-label": label, onclick }, breakable(text));
      /** @param {Side} side */
      const sideCell = (side) => {
        const count = index ? 0 : beyond(card, side);
        const expanded = !index && state[expansionOf(side)].includes(card.id);
        return element(
          "td",
          null,
          (links.get(row)?.[side] ?? []).map((text) => element("div", null, breakable(text))),
          count > 0 && button(side, `${number(count)} more ${side}`, () => this.#showMore(card, side)),
          expanded && button(`collapse ${side}`, "Collapse", () => actions.collapse(picture, card, side)),
        );
      };
      const about = [card.kind, card.namespace, ...cardTraits(card)].filter(Boolean).join(" · ");
      const isFocus = card.focus && (row.focus || card.rows.length === 1);
      const canFocus = card.kind !== "group" && card.kind !== "exposure" && !row.more && !isFocus;
      return element(
        "tr",
        { class: state.select === card.id && "selected" },
        element("th", { scope: "row" }, button("select", card.name, () => actions.select(card, row.id)), element("small", null, breakable(about)), index ? [] : badgeList(card)),
        element("td", null, row.more ? button("rows", describeRow(row), () => actions.showAllRows(card, true)) : describeRow(row)),
        SIDES.map(sideCell),
        !index && element("td", { rowspan: card.rows.length }, lineList(picture, card, actions.columns, this.#finder)),
        element(
          "td",
          null,
          isFocus && element("span", { class: "badge" }, "In focus"),
          canFocus && button("focus", "Focus", () => actions.refocus(picture, card, row.id), `Focus on ${card.name}`),
        ),
      );
    });
  }
}

/** For each row, what its edges lead to on each side, in words. @param {Picture} picture */
function linksByRow(picture) {
  /** @type {Map<import("./picture.js").Row | undefined, Record<Side, string[]>>} */
  const links = new Map(picture.cards.flatMap((card) => card.rows.map((row) => [row, { upstream: [], downstream: [] }])));
  for (const edge of picture.edges) {
    const [origin, destination] = endsOf(picture, edge);
    const [from, to] = [origin.rows[edge.originRow ?? 0], destination.rows[edge.destinationRow ?? 0]];
    const notes = Object.entries(EDGE_WORDS).flatMap(([mark, words]) => (hasMark(edge, mark) ? [`(${words})`] : []));
    /** @type {(card: Card, label?: string) => string} */
    const name = (card, label) => [card.title, label?.startsWith("@") && label, ...notes].filter(Boolean).join(" ");
    links.get(from)?.downstream.push(name(destination, to?.label));
    links.get(to)?.upstream.push(name(origin, from?.label));
  }
  return links;
}
