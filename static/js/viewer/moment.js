/**
 * The moment that the page shows, and every change to it.
 *
 * Each view spells the moment in its own way: the version view as a stop in `nodeId`, the time view as `at`, and the
 * range view as `to`. No spelling gives the others exactly, since many times share a version and many stops a time.
 * So switching views keeps the spelling that it leaves, in `stop` or `moment`, and keeps `from` as it is. Moving
 * the slider drops what was kept. All of it is in the address, so that reload, back and a link agree.
 */

import { isoOf, micros } from "../slider/instants.js";
import { stopAt, timeOfStop } from "../slider/stops.js";
import { endsOf, focusCard, hasMark, mainRow } from "./picture.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./place.js").Place} Place */
/** @typedef {import("./stage.js").Shown} Shown */

/** @param {string} focus @param {string} stop @returns {Partial<State>} */
export function atStop(focus, stop) {
  const failedToWrite = stop.startsWith("run:") && focus.startsWith("dataset:");
  return { nodeId: stop, at: null, to: null, timeline: failedToWrite ? focus : null, moment: null, stop: null };
}

/** The change of state for a move of the slider. @param {Place} place @param {Partial<State>} move @returns {Partial<State>} */
export function movedTo(place, move) {
  if (move.nodeId) return { ...atStop(place.focus, move.nodeId), moment: move.moment ?? null };
  return "at" in move || "to" in move ? { view: place.view, stop: null, ...move } : move;
}

/** The stop current at a time, if any is that early. @param {string} focus @param {string} at */
export async function stopBy(focus, at) {
  const { stop, at: time } = await stopAt(focus, at);
  return stop && micros(stop.time) <= micros(time) ? stop.nodeId : null;
}

/** The change of state that shows the same focus and moment in another view. @param {State} state @param {Place} place @param {import("./state.js").View} view @returns {Promise<Partial<State>>} */
export async function switchedTo(state, place, view) {
  const pinned = place.live ? null : place.stop;
  const stop = pinned ?? state.stop;
  const time = (place.view === "range" ? state.to : state.at) ?? state.moment ?? (pinned && (await timeOfStop(place.focus, pinned)));
  const from = state.from && time && micros(state.from) > micros(time) ? null : state.from;
  const plain = { view, nodeId: place.focus, timeline: null, at: null, from, to: null, moment: null, stop, row: null };
  if (view !== "version") return { ...plain, [view === "time" ? "at" : "to"]: time };
  const found = stop ?? (time && (await stopBy(place.focus, time)));
  return found ? { ...plain, ...atStop(place.focus, found), moment: time } : { ...plain, at: time };
}

/** The state with its moment written out, where it would else follow what is newest. @param {Shown} shown @returns {State} */
export function pinned({ picture, state, place }) {
  if (place.view === "version") return { ...state, ...atStop(place.focus, picture.focus), at: state.at, moment: state.moment };
  const end = place.view === "range" ? "to" : "at";
  const time = state[end] ?? picture.lastEvent ?? null;
  return { ...state, [end]: time && state.from && end === "to" && micros(time) < micros(state.from) ? state.from : time };
}

/** When to describe a dataset or job that has no version or run of its own in the picture. Null is the present. @param {Shown} shown */
export function timeShown({ picture, state, place }) {
  if (place.view !== "version") return place.view === "range" ? state.to : state.at;
  const card = focusCard(picture);
  const row = card && mainRow(card);
  return state.at ?? state.moment ?? (row && (row.state || !place.live) ? endOf(row) : null);
}

/** The run that did not write this card, if the row stands for that. @param {import("./picture.js").Picture} picture @param {import("./picture.js").Card} card @param {import("./picture.js").Row | undefined} row */
export function failedWriter(picture, card, row) {
  if (!row || !hasMark(row, "unwritten")) return undefined;
  const writers = picture.edges.filter((edge) => hasMark(edge, "unwritten") && endsOf(picture, edge)[1] === card);
  const runs = writers.map((edge) => endsOf(picture, edge)[0].rows[edge.originRow ?? 0]).filter((run) => run.state);
  return runs.find((run) => run.focus) ?? runs.at(-1);
}

/** A version's time, or the end of a run. @param {import("./picture.js").Row} row */
export function endOf({ time, duration = 0 }) {
  return time && isoOf(micros(time) + BigInt(Math.round(duration * 1e6)));
}
