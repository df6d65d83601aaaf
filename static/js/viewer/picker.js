/** The searchable rest of a dataset's readers or writers, when there are too many to draw. */

import { ApiError, getJson } from "../shared/api.js";
import { required } from "../shared/dom.js";
import { counted, number } from "../shared/numbers.js";
import { onChoice, showChoices } from "./checklist.js";
import { cardWithId } from "./picture.js";
import { placeNear } from "./tooltip.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Side} Side */
/** @typedef {{nodeId: string, namespace: string, name: string}} Neighbour */

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 120;

export class Picker {
  #popup = required("#picker", HTMLDialogElement);
  #input = required("input", HTMLInputElement, this.#popup);
  #list = required(".choices", HTMLElement, this.#popup);
  #status = required("[role=status]", HTMLElement, this.#popup);
  #more = required("[name=more]", HTMLButtonElement, this.#popup);
  /** @type {{card: Card, side: Side} | undefined} */
  #subject;
  /** @type {Neighbour[]} */
  #found = [];
  #request = new AbortController();
  #stage;

  /** @param {import("./stage.js").Stage} stage @param {import("./actions.js").Actions} actions */
  constructor(stage, actions) {
    this.#stage = stage;
    this.#input.addEventListener("input", () => this.#search([], TYPING_PAUSE_MS));
    this.#more.addEventListener("click", () => this.#search(this.#found, 0));
    onChoice(this.#list, (jobId, checked) => this.#subject && actions.reveal(this.#subject.card, jobId, checked));
    required("[name=close]", HTMLElement, this.#popup).addEventListener("click", () => this.#popup.close());
    this.#popup.addEventListener("keydown", (event) => event.key === "Escape" && this.#popup.close());
    stage.canvas.surface.addEventListener("pointerdown", () => this.#popup.close());
  }

  /** @param {Card} card @param {Side} side */
  open(card, side) {
    this.#subject = { card, side };
    required("h2", HTMLElement, this.#popup).textContent = `Jobs that ${side === "upstream" ? "write" : "read"} ${card.title}`;
    this.#input.value = "";
    this.#found = [];
    this.#list.replaceChildren();
    this.#status.textContent = "Loading…";
    this.#popup.show();
    placeNear(this.#popup, card, this.#stage.canvas.viewport);
    this.#input.focus();
    void this.#search([], 0);
  }

  /** Tick the jobs that were picked. */
  refresh() {
    if (!this.#popup.open || !this.#stage.shown) return;
    const { picture, state } = this.#stage.shown;
    if (!cardWithId(picture, this.#subject?.card.id)) return this.#popup.close();
    const choices = this.#found.map(({ nodeId, name, namespace }) => {
      const picked = state.reveal.includes(nodeId);
      const drawn = Boolean(cardWithId(picture, nodeId));
      const note = picked === drawn ? namespace : picked ? "not in this view" : "drawn";
      return { value: nodeId, label: name, note, checked: picked };
    });
    showChoices(this.#list, choices);
  }

  /** @param {Neighbour[]} kept those already listed @param {number} pause */
  async #search(kept, pause) {
    if (!this.#subject) return;
    this.#request.abort();
    const { signal } = (this.#request = new AbortController());
    const { card, side } = this.#subject;
    const q = this.#input.value.trim();
    // More would else add the next page of this search to the results of the one before.
    if (!kept.length) this.#more.hidden = true;
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      const query = { nodeId: card.id, namespace: card.namespace, name: card.name, side, q, limit: PAGE_SIZE, offset: kept.length };
      const { neighbours, totalCount } = await getJson("neighbours", query, signal);
      this.#found = [...kept, ...neighbours];
      this.#more.hidden = this.#found.length >= totalCount;
      this.#status.textContent = totalCount
        ? `${number(this.#found.length)} of ${counted(totalCount, "job")}. Tick one to draw it, or more of its runs.`
        : `No job matches “${q}”. Try a shorter part of its name.`;
      this.refresh();
    } catch (error) {
      if (error instanceof ApiError) this.#status.textContent = `${error.message} Type to try again.`;
      else if (!signal.aborted) throw error;
    }
  }
}
