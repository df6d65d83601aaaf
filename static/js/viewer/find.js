/** Find-in-graph: marks the cards that match, and steps through them. */

import { required } from "../shared/dom.js";
import { number } from "../shared/numbers.js";

/** @typedef {import("./picture.js").Card} Card */

/** Shorter words would match random parts of ids. */
const SHORTEST_LABEL = 3;
const SHORTEST_ID = 8;

export class Find {
  #input = required("#find", HTMLInputElement);
  #count = required("#find-count", HTMLElement);
  /** @type {Card[]} */
  #matches = [];
  #index = 0;
  #stage;

  /** @param {{canvas: import("../canvas/canvas.js").Canvas, shown?: {picture: {cards: Card[]}}}} stage @param {() => void} onChange */
  constructor(stage, onChange) {
    this.#stage = stage;
    const search = () => {
      this.refresh();
      this.#go(0);
      onChange();
    };
    this.#input.addEventListener("input", search);
    this.#input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#go(this.#index + (event.shiftKey ? -1 : 1));
      if (event.key !== "Escape") return;
      this.#input.value = "";
      search();
      stage.canvas.surface.focus();
    });
    document.addEventListener("keydown", (event) => {
      const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
      if (event.key !== "f" || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#input.select();
      this.#input.focus();
    });
  }

  /** The cards that match, or undefined when nothing is being looked for. */
  get matches() {
    return this.#input.value.trim() ? this.#matches : undefined;
  }

  refresh() {
    const words = this.#input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const cards = words.length ? (this.#stage.shown?.picture.cards ?? []) : [];
    this.#matches = cards.filter((card) => words.every((word) => isMatch(card, word)));
    /** @param {Card} card */
    const rank = (card) => Number(!words.every((word) => card.name.toLowerCase().includes(word)));
    this.#matches.sort((a, b) => rank(a) - rank(b));
    this.#index = Math.min(this.#index, Math.max(this.#matches.length - 1, 0));
    this.#stage.canvas.mark("match", this.#matches.map((card) => card.id));
    this.#showCount();
  }

  /** @param {number} index */
  #go(index) {
    this.#index = this.#matches.length ? (index + this.#matches.length) % this.#matches.length : 0;
    const card = this.#matches[this.#index];
    if (card) this.#stage.canvas.goTo(card.id);
    this.#showCount();
  }

  #showCount() {
    const total = this.#matches.length;
    const text = total ? `${number(this.#index + 1)} of ${number(total)}` : "No match";
    this.#count.textContent = this.matches ? text : "";
  }
}

/** @param {Card} card @param {string} word in lower case */
function isMatch(card, word) {
  if (`${card.namespace} ${card.name}`.toLowerCase().includes(word)) return true;
  return card.rows.some(
    ({ id, label }) =>
      (word.length >= SHORTEST_LABEL && label?.toLowerCase().startsWith(word.replace(/^@?/, "@"))) ||
      (word.length >= SHORTEST_ID && id?.toLowerCase().includes(word)),
  );
}
