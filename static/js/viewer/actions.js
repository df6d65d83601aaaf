/** What a user can do to a card, from the canvas, the keyboard or the table. */

import { siteUrl } from "../shared/api.js";
import { ColumnActions } from "./column-actions.js";
import { atStop, failedWriter } from "./moment.js";
import { fanOf, hasMark, mainRow, neighboursOf } from "./picture.js";
import { expansionOf, folding, including, refocused } from "./state.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./picture.js").Side} Side */

export class Actions {
  /** The card or frame that the last action was on, which must stay where it is on screen. @type {string | undefined} */
  anchor;
  /** The card that the last action asked for, which must come into sight. @type {string | undefined} */
  sought;
  #store;

  /** @param {import("./store.js").Store} store */
  constructor(store) {
    this.#store = store;
    this.columns = new ColumnActions(store, (key, change, final) => this.#around(key, change, final));
  }

  /** @param {Card} card @param {string | null} rowId */
  select(card, rowId = null) {
    if (card.kind === "group") this.setFolded(card.id, false);
    else this.#store.update({ select: card.id, row: card.rows.length > 1 ? rowId : null, hidePanel: false });
  }

  deselect() {
    this.#store.update({ select: null, row: null });
  }

  /** @param {Picture} picture @param {Card} card @param {string | null} rowId */
  refocus(picture, card, rowId = null) {
    if (card.kind === "group" || card.kind === "exposure") return;
    if (card.kind === "service") return location.assign(siteUrl("services", { around: card.id, select: card.id, to: card.rows[0]?.time }));
    const row = picture.view === "version" ? mainRow(card, rowId) : undefined;
    const nodeId = row && !hasMark(row, "unwritten") ? row.id : card.id;
    const { trace, traceField } = this.#store.state;
    const writer = failedWriter(picture, card, row)?.id;
    const change = { nodeId, ...(writer && atStop(card.id, writer)), ...(hasMark(card, "traced") && { trace, traceField }) };
    this.#store.update(refocused(this.#store.state, change));
  }

  /** @param {string} groupId @param {boolean} folded */
  setFolded(groupId, folded) {
    this.#around(groupId, folding(this.#store.state, groupId, folded));
  }

  /** @param {Card} group @param {string} cardId one that is folded into it */
  unfoldTo(group, cardId) {
    this.sought = cardId;
    this.setFolded(group.id, false);
  }

  /** @param {Card} card @param {boolean} wanted */
  showAllRows(card, wanted) {
    this.#around(card.id, { allRows: including(this.#store.state.allRows, card.id, wanted) });
  }

  /** Whether a side already has its few jobs, so that the rest must be picked by name. @param {Picture} picture @param {Card} card @param {Side} side */
  isFull(picture, card, side) {
    const { state } = this.#store;
    if (card.kind !== "dataset") return false;
    return state[expansionOf(side)].includes(card.id) || fanOf(picture, card, side) >= state.fanOut;
  }

  /** @param {Card} card @param {Side} side */
  expand(card, side) {
    // A group's chip counts the neighbours of the cards in it.
    if (card.kind === "group") return this.setFolded(card.id, false);
    const name = expansionOf(side);
    if (!this.#store.state[name].includes(card.id)) this.#around(card.id, { [name]: [...this.#store.state[name], card.id] });
  }

  /** @param {Picture} picture @param {Card} card @param {Side} side */
  collapse(picture, card, side) {
    const { state } = this.#store;
    const name = expansionOf(side);
    const drawn = new Set(neighboursOf(picture)(card, side).map((neighbour) => neighbour.id));
    this.#around(card.id, {
      [name]: including(state[name], card.id, false),
      reveal: state.reveal.filter((id) => !drawn.has(id)),
    });
  }

  /** @param {Card} card @param {string} jobId @param {boolean} wanted */
  reveal(card, jobId, wanted) {
    if (wanted) this.sought = jobId;
    this.#around(card.id, { reveal: including(this.#store.state.reveal, jobId, wanted) });
  }

  /** @param {string} key @param {Partial<import("./state.js").State>} change */
  #around(key, change, final = true) {
    this.anchor = key;
    this.#store.update(change, final ? {} : { gesture: "typing", final });
  }
}
