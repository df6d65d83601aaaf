/** What a state's node id stands for. */

import { describeStop, stopAt } from "../slider/stops.js";
import { movedTo, stopBy } from "./moment.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./state.js").View} View */

/**
 * @typedef {object} Place
 * @property {View} view the state's, unless the focus has no version or run to show
 * @property {string} focus the plain id of the dataset or job whose history the slider shows
 * @property {string | null} nodeId the version or run to draw, in the version view
 * @property {string | null} stop the slider's id for it
 * @property {boolean} live no particular moment was asked for, so the newest is shown
 */

const MAX_KNOWN_IDS = 2000;

export class Places {
  /** @type {Map<string, {focus: string, stop: string | null}>} */
  #known = new Map();
  /** @type {{focus: string, stop: string | null} | undefined} */
  #newest;

  /** @param {{node_id: string, focus: string, stop: string, is_newest: boolean} | null} first what the server found the page's address to mean */
  constructor(first) {
    if (first) this.#known.set(first.node_id, { focus: first.focus, stop: first.is_newest ? null : first.stop });
    if (first?.is_newest) this.#newest = first;
  }

  /** @param {State} state @returns {Promise<Place>} */
  async resolve(state) {
    const { timeline, nodeId } = state;
    const identity = timeline ? { focus: timeline, stop: nodeId } : await this.#identify(nodeId ?? "");
    const { focus } = identity;
    if (state.view !== "version") {
      return { view: state.view, focus, nodeId: null, stop: null, live: !(state.view === "time" ? state.at : state.to) };
    }
    if (identity.stop) return { view: "version", focus, nodeId, stop: identity.stop, live: false };
    const stop = state.at ? await stopBy(focus, state.at) : await this.#newestOf(focus);
    return { view: stop ? "version" : "time", focus, nodeId: stop, stop, live: !state.at };
  }

  /** The change of state for a move of the slider. @param {Place} place @param {Partial<State>} move @returns {Partial<State>} */
  moved(place, move) {
    if (this.#known.size >= MAX_KNOWN_IDS) this.#known.clear();
    const change = movedTo(place, move);
    // The slider's word saves asking the server at each step.
    if (move.nodeId && !change.timeline) this.#known.set(move.nodeId, { focus: place.focus, stop: move.nodeId });
    return change;
  }

  forgetNewest() {
    this.#newest = undefined;
  }

  /** @param {string} focus */
  async #newestOf(focus) {
    if (this.#newest?.focus === focus) return this.#newest.stop;
    const stop = (await stopAt(focus, null)).stop?.nodeId ?? null;
    this.#newest = { focus, stop };
    return stop;
  }

  /** Names may hold "@" and "#", so only the server can tell whether such an id has a version. @param {string} nodeId */
  async #identify(nodeId) {
    let identity = this.#known.get(nodeId);
    if (!identity && /^(dataset|job):[^@#]*$/.test(nodeId)) return { focus: nodeId, stop: null };
    if (!identity) {
      const found = await describeStop(nodeId);
      identity = { focus: found.focus, stop: found.nodeId === found.focus ? null : found.nodeId };
      this.#known.set(nodeId, identity);
    }
    return identity;
  }
}
