/** The box that filters one card's columns. Its arrow keys pick a column, so it is also the keyboard's way to trace one. */

import { clamp } from "../canvas/geometry.js";
import { element, required } from "../shared/dom.js";
import { windowOf } from "./columns.js";
import { cardWithId } from "./picture.js";
import { describeLine } from "./words.js";

/** @typedef {import("./picture.js").Card} Card */

const GAP = 6;
/** Room for the badges on a card's top border. */
const BADGE_HEIGHT = 12;

export class ColumnFinder {
  #popup = required("#column-finder", HTMLDialogElement);
  #input = required("input", HTMLInputElement, this.#popup);
  #list = required("[role=listbox]", HTMLElement, this.#popup);
  #status = required("[role=status]", HTMLElement, this.#popup);
  #cardId = "";
  #index = 0;
  /** Enter was pressed before the reply to the last letter came. */
  #tracesNext = false;
  #stage;
  #actions;

  /** @param {import("./stage.js").Stage} stage @param {import("./column-actions.js").ColumnActions} actions */
  constructor(stage, actions) {
    this.#stage = stage;
    this.#actions = actions;
    this.#input.addEventListener("input", () => {
      this.#index = 0;
      this.#tracesNext = false;
      if (this.#card) actions.filter(this.#card, this.#input.value.trim());
    });
    this.#input.addEventListener("keydown", (event) => this.#press(event));
    this.#input.addEventListener("blur", () => this.#close());
    stage.canvas.surface.addEventListener("wheel", () => this.#close(), { passive: true });
  }

  /** @param {Card} card */
  open(card) {
    const state = this.#stage.shown?.state;
    if (!state || card.kind !== "dataset") return;
    this.#cardId = card.id;
    this.#index = 0;
    this.#tracesNext = false;
    this.#input.value = windowOf(state, card.id)?.filter ?? "";
    this.#input.ariaLabel = `Filter the columns of ${card.name}`;
    this.#popup.show();
    this.#input.select();
    this.#actions.unfold(card);
    this.refresh();
  }

  refresh() {
    if (!this.#popup.open) return;
    const card = this.#card;
    if (!card) return this.#close();
    const columns = this.#columns;
    this.#index = clamp(this.#index, 0, Math.max(columns.length - 1, 0));
    this.#list.replaceChildren(
      ...columns.map((line, index) =>
        element("div", { id: `column-${index}`, role: "option", "aria-selected": index === this.#index }, describeLine(line)),
      ),
    );
    this.#input.setAttribute("aria-activedescendant", columns.length ? `column-${this.#index}` : "");
    this.#status.textContent = card.lines?.find((line) => line.kind === "heading")?.text ?? "";
    this.#point(columns[this.#index]?.field);
    this.#place();
    if (this.#tracesNext) this.#trace();
  }

  get #card() {
    return this.#stage.shown && cardWithId(this.#stage.shown.picture, this.#cardId);
  }

  /** None if the filter matches none, though the card still lists those on the path. */
  get #columns() {
    const card = this.#card;
    return card?.columns?.matching ? (card.lines ?? []).filter((line) => line.kind === "column") : [];
  }

  /** The card's element, on the canvas or in the table. */
  get #holder() {
    const selector = this.#stage.shown?.state.table ? "#graph-table [data-lines]" : "#canvas [data-node]";
    return [...document.querySelectorAll(selector)].find((each) => this.#cardId === (each.getAttribute("data-lines") ?? each.getAttribute("data-node")));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const card = this.#card;
    if (!card || event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") this.#step(card, event.key === "ArrowDown" ? 1 : -1);
    else if (event.key === "PageDown" || event.key === "PageUp") this.#actions.turn(card, event.key === "PageDown" ? "next" : "previous");
    else if (event.key === "Enter") this.#trace();
    else if (event.key === "Escape") this.#close(true);
    else return;
    event.preventDefault();
  }

  /** @param {Card} card @param {number} step */
  #step(card, step) {
    const index = this.#index + step;
    if (this.#columns[index]) {
      this.#index = index;
      this.refresh();
    } else if (card.columns?.[step > 0 ? "next" : "previous"] !== undefined) {
      this.#index = step > 0 ? 0 : Infinity;
      this.#actions.turn(card, step > 0 ? "next" : "previous");
    }
  }

  #trace() {
    const [card, state] = [this.#card, this.#stage.shown?.state];
    if (!card || !state) return;
    this.#tracesNext = windowOf(state, card.id)?.filter !== this.#input.value.trim();
    const field = this.#columns[this.#index]?.field;
    if (this.#tracesNext || field === undefined) return;
    this.#close(true);
    this.#actions.trace(card, field);
  }

  /** @param {string | undefined} field */
  #point(field) {
    for (const line of this.#holder?.querySelectorAll("[data-field]") ?? []) {
      line.classList.toggle("pointed", line.getAttribute("data-field") === field);
    }
  }

  /** Above the card, which leaves its columns in sight. */
  #place() {
    const [holder, stage] = [this.#holder?.getBoundingClientRect(), this.#popup.parentElement?.getBoundingClientRect()];
    if (!holder || !stage) return;
    const { style, offsetWidth, offsetHeight } = this.#popup;
    style.left = `${clamp(holder.left - stage.left, GAP, stage.width - offsetWidth - GAP)}px`;
    style.top = `${clamp(holder.top - stage.top - offsetHeight - BADGE_HEIGHT, GAP, stage.height - offsetHeight - GAP)}px`;
  }

  #close(givesFocusBack = false) {
    if (!this.#popup.open) return;
    this.#point(undefined);
    this.#popup.close();
    this.#actions.endTyping();
    if (!givesFocusBack) return;
    const button = this.#holder?.querySelector("[data-control^=filter]");
    (button instanceof HTMLElement ? button : this.#stage.canvas.surface).focus();
  }
}
