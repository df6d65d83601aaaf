/** What a user can do to the lines of a card: unfold columns and loads, turn pages, and trace a column. */

import { togglingAll, windowOf, withoutWindow, withWindow } from "./columns.js";
import { including } from "./state.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Picture} Picture */

export class ColumnActions {
  #store;
  #around;

  /** @param {import("./store.js").Store} store @param {(key: string, change: Partial<import("./state.js").State>, final?: boolean) => void} around changes the state and holds a card still */
  constructor(store, around) {
    this.#store = store;
    this.#around = around;
  }

  toggleAll() {
    this.#store.update(togglingAll(this.#store.state));
  }

  /** @param {Picture} picture @param {Card} card */
  toggle(picture, card) {
    const { state } = this.#store;
    if (windowOf(state, card.id)) this.#around(card.id, withoutWindow(state, picture, card));
    else this.unfold(card);
  }

  /** @param {Card} card */
  unfold(card) {
    const { state } = this.#store;
    if (card.kind === "dataset" && !windowOf(state, card.id)) this.#around(card.id, withWindow(state, card.id, {}));
  }

  /** @param {Card} card @param {"previous" | "next"} way @returns {boolean} whether there is such a page */
  turn(card, way) {
    const offset = card.columns?.[way];
    if (offset !== undefined) this.#around(card.id, withWindow(this.#store.state, card.id, { offset }));
    return offset !== undefined;
  }

  /** All the letters of one word make one step of the browser's history. @param {Card} card @param {string} filter */
  filter(card, filter) {
    this.#around(card.id, withWindow(this.#store.state, card.id, { filter, offset: 0 }), false);
  }

  endTyping() {
    this.#store.update({}, { gesture: "typing" });
  }

  /** Tracing the traced column ends the trace. @param {Card} card @param {string} field */
  trace(card, field) {
    const { trace, traceField } = this.#store.state;
    const again = trace === card.id && traceField === field;
    this.#around(card.id, again ? { trace: null, traceField: null } : { trace: card.id, traceField: field });
  }

  endTrace() {
    this.#store.update({ trace: null, traceField: null });
  }

  /** @param {Card} card */
  toggleLoads(card) {
    const { loads } = this.#store.state;
    if (!card.lines?.some((line) => line.kind === "loads")) return;
    this.#around(card.id, { loads: including(loads, card.id, !loads.includes(card.id)) });
  }

  /** @param {Card} card @param {import("./picture.js").Line} line @returns {boolean} whether that line does anything */
  press(card, line) {
    if (line.field !== undefined) this.trace(card, line.field);
    else if (line.kind === "loads") this.toggleLoads(card);
    else if (line.kind === "more") this.unfold(card);
    else return false;
    return true;
  }
}
