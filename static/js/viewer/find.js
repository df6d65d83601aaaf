/** Find-in-graph: marks the cards that match, and steps through them. */

import { required } from "../shared/dom.js";
import { number } from "../shared/numbers.js";

/** @typedef {import("./picture.js").Card} Card */

/** Shorter words would match random parts of ids. */
const SHORTEST_LABEL = 3;
const SHORTEST_ID = 8;

/** @typedef {import("./picture.js").Member} Member */
/** A card, or something that is folded away, with the card that holds it if that is known. @typedef {{card?: Card, member?: Member}} Match */
/** How to bring out what is folded away, and how to find it where the picture does not list it. @typedef {{reveal: (member: Member, group?: Card) => void, search?: (text: string, signal: AbortSignal) => Promise<Member[]>}} Folded */

const TYPING_PAUSE_MS = 120;

export class Find {
  #input = required("#find", HTMLInputElement);
  #count = required("#find-count", HTMLElement);
  /** @type {Match[]} */
  #matches = [];
  /** What the server found for the text. @type {Member[]} */
  #found = [];
  #request = new AbortController();
  #index = 0;
  #stage;

  /**
   * @param {{canvas: import("../canvas/canvas.js").Canvas, shown?: {picture: {cards: Card[]}}}} stage @param {() => void} onChange
   * @param {Folded} [folded]
   */
  constructor(stage, onChange, folded) {
    this.#stage = stage;
    const show = () => {
      this.refresh();
      this.#go(0);
      onChange();
    };
    const search = async () => {
      this.#request.abort();
      const { signal } = (this.#request = new AbortController());
      const text = this.#input.value.trim();
      this.#found = [];
      show();
      if (!folded?.search || !text) return;
      if (!this.#matches.length) this.#count.textContent = "…";
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      // After a failure the cards on screen are still found.
      const found = await folded.search(text, signal).catch(() => []);
      if (signal.aborted) return;
      this.#found = found;
      show();
    };
    this.#input.addEventListener("input", search);
    this.#input.addEventListener("keydown", (event) => {
      const { card, member } = this.#matches[this.#index] ?? {};
      if (event.key === "Enter" && member && !event.shiftKey) folded?.reveal(member, card);
      else if (event.key === "Enter") this.#go(this.#index + (event.shiftKey ? -1 : 1));
      if (event.key !== "Escape") return;
      this.#input.value = "";
      void search();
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
    return this.#input.value.trim() ? [...new Set(this.#matches.flatMap(({ card }) => card ?? []))] : undefined;
  }

  refresh() {
    const words = this.#input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const cards = words.length ? (this.#stage.shown?.picture.cards ?? []) : [];
    const current = idOf(this.#matches[this.#index]);
    /** @param {Card | Member} named */
    const fits = (named) => words.every((word) => isMatch(named, word));
    this.#matches = cards.flatMap((card) => [...(fits(card) ? [{ card }] : []), ...(card.members ?? []).filter(fits).map((member) => ({ card, member }))]);
    const known = new Set(this.#matches.map(idOf));
    const others = this.#found.filter(({ id }) => !known.has(id));
    for (const member of others) {
      const card = cards.find(({ id }) => id === member.id);
      this.#matches.push(card ? { card } : { member });
    }
    /** @param {Match} match */
    const rank = ({ card, member }) => 2 * Number(!words.every((word) => (member ?? card)?.name.toLowerCase().includes(word))) + Number(Boolean(member));
    this.#matches.sort((a, b) => rank(a) - rank(b));
    this.#index = Math.max(0, this.#matches.findIndex((match) => idOf(match) === current));
    this.#stage.canvas.mark("match", this.#matches.flatMap(({ card }) => card?.id ?? []));
    this.#showCount();
  }

  /** @param {number} index */
  #go(index) {
    this.#index = this.#matches.length ? (index + this.#matches.length) % this.#matches.length : 0;
    const card = this.#matches[this.#index]?.card;
    if (card) this.#stage.canvas.goTo(card.id);
    this.#showCount();
  }

  #showCount() {
    const total = this.#matches.length;
    const text = total ? `${number(this.#index + 1)} of ${number(total)}` : "No match";
    const folded = this.#matches[this.#index]?.member ? ", Enter opens" : "";
    this.#count.textContent = this.matches ? text + folded : "";
  }
}

/** @param {Match | undefined} match */
function idOf(match) {
  return (match?.member ?? match?.card)?.id;
}

/** @param {{namespace: string, name: string, rows?: Card["rows"]}} card @param {string} word in lower case */
function isMatch(card, word) {
  if (`${card.namespace} ${card.name}`.toLowerCase().includes(word)) return true;
  return (card.rows ?? []).some(
    ({ id, label }) =>
      (word.length >= SHORTEST_LABEL && label?.toLowerCase().startsWith(word.replace(/^@?/, "@"))) ||
      (word.length >= SHORTEST_ID && id?.toLowerCase().includes(word)),
  );
}
