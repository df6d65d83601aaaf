/** All that decides what the map shows, to and from its query string. */

import { changedFrom, list, readable, readState, text } from "../shared/query-state.js";
import { including } from "../viewer/state.js";

/** @typedef {typeof DEFAULTS} State */

/** These go to GET /map under the same names. */
const DRAWING_OPTIONS = { at: text(), group: "system", colour: "health", open: list(), close: list(), show: text(), incident: text(), compareAt: text(), maxNodes: 1000 };
const DEFAULTS = { ...DRAWING_OPTIONS, select: text(), tab: text(), table: false, hidePanel: false };

/** @param {string} search @returns {State} */
export function parseState(search) {
  return readState(DEFAULTS, new URLSearchParams(search));
}

/** @param {State} state */
export function formatState(state) {
  return readable(changedFrom(DEFAULTS, state));
}

/** @param {State} state */
export function mapQuery(state) {
  return changedFrom(DRAWING_OPTIONS, state);
}

/** @param {State} state @param {string} groupId @returns {Partial<State>} */
export function opening(state, groupId) {
  return { open: including(state.open, groupId, true), close: including(state.close, groupId, false) };
}

/** The groups around it stay open, whatever had opened them. @param {import("./stage.js").Shown} shown @param {import("../viewer/picture.js").Frame} frame @returns {Partial<State>} */
export function closing({ picture, state }, frame) {
  const inner = picture.frames.filter((other) => other === frame || other.within?.includes(frame.id));
  const gone = new Set(inner.flatMap(({ id, within = [] }) => [id, ...within.slice(frame.within?.length ?? 0)]));
  const isInside = (/** @type {string | null} */ id) => gone.has(picture.cards.find((card) => card.id === id)?.group ?? "");
  const open = [...new Set([...(frame.within ?? []).slice(-1), ...state.open])].filter((id) => !gone.has(id));
  return { open, close: including(state.close, frame.id, true), ...(isInside(state.show) && { show: null }), ...(isInside(state.select) && { select: null }) };
}
