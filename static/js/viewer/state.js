/** All that decides what the viewer shows, to and from the page's query string. */

import { changedFrom, list, readable, readState, text } from "../shared/query-state.js";

/** @typedef {"version" | "time" | "range"} View */
/** @typedef {typeof DEFAULTS} State */

/** These go to GET /graph under the same names. */
const DRAWING_OPTIONS = {
  namespace: text(),
  name: text(),
  direction: "both",
  depth: 20,
  maxNodes: 1000,
  fanOut: 12,
  group: "none",
  folded: false,
  hideRuns: false,
  onlyNamespace: list(),
  hide: list(),
  fold: list(),
  unfold: list(),
  expandUpstream: list(),
  expandDownstream: list(),
  reveal: list(),
  allRows: list(),
  loads: list(),
  columns: list(),
  columnFilter: list(),
  columnOffset: list(),
  trace: text(),
  traceField: text(),
  compare: text(),
  compareAt: text(),
  impact: false,
  services: false,
};

/** The nth value of these goes with the nth of `columns`, so an empty one counts. */
const POSITIONAL = ["columnFilter", "columnOffset"];

const DEFAULTS = {
  nodeId: text(),
  view: /** @type {View} */ ("version"),
  at: text(),
  from: text(),
  to: text(),
  /** The dataset whose slider is shown, while that stands on a run which failed to write it. */
  timeline: text(),
  /** The moment as the other views had it, kept until it is moved. See moment.js. */
  moment: text(),
  stop: text(),
  ...DRAWING_OPTIONS,
  /** Of the slider's stops: "logical", or null for the order in which they were written. */
  order: text(),
  tab: text(),
  select: text(),
  row: text(),
  table: false,
  hidePanel: false,
};

/** @param {string} search @returns {State} */
export function parseState(search) {
  const query = new URLSearchParams(search);
  const state = readState(DEFAULTS, query, POSITIONAL);
  if (!["version", "time", "range"].includes(query.get("view") ?? "")) state.view = impliedView(state);
  return state;
}

/** The query string of a state, without what goes without saying. @param {State} state */
export function formatState(state) {
  const query = changedFrom(DEFAULTS, state);
  if (state.view !== impliedView(state)) query.set("view", state.view);
  return readable(query);
}

/** The parameters of GET /graph. @param {State} state @param {import("./place.js").Place} place */
export function graphQuery(state, place) {
  const query = changedFrom(DRAWING_OPTIONS, state);
  query.set("fanOut", String(state.fanOut));
  query.set("nodeId", place.nodeId ?? place.focus);
  if (state.timeline && place.nodeId) query.set("timeline", state.timeline);
  if (marksImpact(state)) query.set("impact", "true");
  if (place.view === "range") {
    query.delete("compare");
    query.delete("compareAt");
    // The API tells a range by its having an end, so one with neither starts at the epoch.
    if (state.from || !state.to) query.set("from", state.from ?? "1970-01-01T00:00:00Z");
    if (state.to) query.set("to", state.to);
  } else if (state.at) {
    query.set("at", state.at);
  }
  query.sort();
  return query;
}

/** @param {State} state */
export function marksImpact(state) {
  return state.impact || state.tab === "impact";
}

/** Another node in focus, with the filters kept and what was opened around the old one dropped. @param {State} state @param {Partial<State>} change @returns {State} */
export function refocused(state, change) {
  const { view, at, from, to, direction, depth, group, folded, hideRuns, onlyNamespace, hide, services, table, hidePanel } = state;
  const kept = { view, at, from, to, direction, depth, group, folded, hideRuns, onlyNamespace, hide, services, table, hidePanel };
  const compare = state.compare === "previous" ? state.compare : null;
  const columns = state.columns.filter((id) => id === "all");
  return { ...DEFAULTS, ...kept, tab: state.tab, compare, compareAt: state.compareAt, columns, ...change };
}

/** @param {string[]} values @param {string} value @param {boolean} wanted */
export function including(values, value, wanted) {
  const others = values.filter((other) => other !== value);
  return wanted ? [...others, value] : others;
}

/** @param {State} state @param {string} groupId */
export function isFolded(state, groupId) {
  return state.folded ? !state.unfold.includes(groupId) : state.fold.includes(groupId);
}

/** @param {State} state @param {string} groupId @param {boolean} folded @returns {Partial<State>} */
export function folding(state, groupId, folded) {
  if (state.folded) return { unfold: including(state.unfold, groupId, !folded) };
  return { fold: including(state.fold, groupId, folded) };
}

/** @param {import("./picture.js").Side} side */
export function expansionOf(side) {
  return side === "upstream" ? "expandUpstream" : "expandDownstream";
}

/** @param {State} state @returns {View} */
function impliedView(state) {
  if (state.from || state.to) return "range";
  return state.at ? "time" : "version";
}
