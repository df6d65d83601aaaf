/** What a state's node id stands for, and how to change view without losing the focus or the moment. */

import { describeStop, stopAt } from "../slider/stops.js";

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

  /** @param {State} state @returns {Promise<Place>} */
  async resolve(state) {
    const { timeline, nodeId } = state;
    const identity = timeline ? { focus: timeline, stop: nodeId } : await this.#identify(nodeId ?? "");
    const { focus } = identity;
    if (state.view !== "version") {
      return { view: state.view, focus, nodeId: null, stop: null, live: !(state.view === "time" ? state.at : state.to) };
    }
    if (identity.stop) return { view: "version", focus, nodeId, stop: identity.stop, live: false };
    const stop = state.at ? ((await stopAt(focus, state.at))?.nodeId ?? null) : await this.#newestOf(focus);
    return { view: stop ? "version" : "time", focus, nodeId: stop, stop, live: !state.at };
  }

  /** The change of state for a move of the slider. @param {Place} place @param {Partial<State>} move @returns {Partial<State>} */
  moved(place, move) {
    if (!move.nodeId) return { view: place.view, ...move };
    if (this.#known.size >= MAX_KNOWN_IDS) this.#known.clear();
    const change = atStop(place.focus, move.nodeId);
    // The slider's word saves asking the server at each step.
    if (!change.timeline) this.#known.set(move.nodeId, { focus: place.focus, stop: move.nodeId });
    return change;
  }

  forgetNewest() {
    this.#newest = undefined;
  }

  /** @param {string} focus */
  async #newestOf(focus) {
    if (this.#newest?.focus === focus) return this.#newest.stop;
    const stop = (await stopAt(focus, null))?.nodeId ?? null;
    this.#newest = { focus, stop };
    return stop;
  }

  /** Names may hold "@" and "#", so only the server can tell whether such an id has a version. @param {string} nodeId */
  async #identify(nodeId) {
    if (/^(dataset|job):[^@#]*$/.test(nodeId)) return { focus: nodeId, stop: null };
    let identity = this.#known.get(nodeId);
    if (!identity) {
      const found = await describeStop(nodeId);
      identity = { focus: found.focus, stop: found.nodeId === found.focus ? null : found.nodeId };
      this.#known.set(nodeId, identity);
    }
    return identity;
  }
}

/** The change of state that shows the same focus and moment in another view. @param {State} state @param {Place} place @param {View} view @returns {Promise<Partial<State>>} */
export async function switchedTo(state, place, view) {
  let moment = place.view === "range" ? state.to : state.at;
  if (place.stop && !place.live) moment ??= (await describeStop(place.stop)).time;
  const plain = { view, nodeId: place.focus, timeline: null, at: null, from: null, to: null, row: null };
  if (view === "time") return { ...plain, at: moment };
  if (view === "range") return { ...plain, to: moment };
  const stop = moment ? await stopAt(place.focus, moment) : null;
  return stop ? { ...plain, ...atStop(place.focus, stop.nodeId) } : plain;
}

/** @param {string} focus @param {string} stop @returns {Partial<State>} */
export function atStop(focus, stop) {
  const failedToWrite = stop.startsWith("run:") && focus.startsWith("dataset:");
  return { nodeId: stop, at: null, timeline: failedToWrite ? focus : null };
}
