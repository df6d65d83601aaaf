/** All that decides what the Services page shows, to and from its query string. */

import { changedFrom, list, readable, readState, text } from "../shared/query-state.js";

/** @typedef {typeof DEFAULTS} State */

/** These go to the API under the same names, and decide the layout. */
const RANGE_OPTIONS = { from: text(), to: text(), minutes: 60, type: list(), relation: list(), provenance: list(), around: text(), maxNodes: 150 };
const DEFAULTS = { ...RANGE_OPTIONS, at: text(), select: text(), table: false, hidePanel: false };

export const PROVENANCES = ["trace", "attribute", "declared", "agent"];
/** What the server takes an empty list for. */
const USUAL_PROVENANCES = ["trace", "declared", "agent"];

/** @type {Record<string, Pick<State, "type" | "relation" | "provenance">>} */
export const PRESETS = {
  traffic: { type: [], relation: [], provenance: [] },
  placement: { type: ["service", "service.instance", "process", "container", "k8s.container", "k8s.pod", "k8s.node", "host"], relation: [], provenance: ["attribute"] },
  everything: { type: [], relation: [], provenance: PROVENANCES },
};

/** @param {string} search @returns {State} */
export function parseState(search) {
  return readState(DEFAULTS, new URLSearchParams(search));
}

/** @param {State} state */
export function formatState(state) {
  return readable(changedFrom(DEFAULTS, state));
}

/** @param {State} state @param {string} reading */
export function rangeQuery(state, reading) {
  const query = changedFrom(RANGE_OPTIONS, state);
  query.set("reading", reading);
  return query;
}

/** @param {State} state @param {string} reading */
export function minuteQuery(state, reading) {
  const query = rangeQuery(state, reading);
  if (state.at) query.set("at", state.at);
  return query;
}

/** @param {State} state */
export function provenancesOf(state) {
  return state.provenance.length ? state.provenance : USUAL_PROVENANCES;
}
