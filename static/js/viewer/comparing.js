/** Compare, as the address, the slider and the panel each spell it. */

/** @typedef {import("./state.js").State} State */

/** What the focus is compared with: "previous", a node id, a time, or null. @param {State} state @param {import("./state.js").View} view */
export function comparedWith(state, view) {
  if (view === "range") return null;
  return state.compare && state.compare !== "previous" ? state.compare : (state.compareAt ?? state.compare);
}

/** Comparing puts the focus's changes beside the graph. @param {State} state @param {string | null} other as `comparedWith` gives it @returns {Partial<State>} */
export function comparing(state, other) {
  if (!other) return { compare: null, compareAt: null, tab: state.tab === "changes" ? null : state.tab };
  const baseline = /^\d{4}-/.test(other) ? { compare: null, compareAt: other } : { compare: other, compareAt: null };
  if (state.compare || state.compareAt) return baseline;
  return { ...baseline, tab: "changes", select: null, row: null, hidePanel: false };
}

/** The version or run that the drawn picture was compared with. @param {import("./stage.js").Shown | undefined} shown @param {import("./place.js").Place} place */
export function baselineOf(shown, place) {
  const comparison = shown?.place.focus === place.focus ? shown.picture.comparison : undefined;
  return comparison?.baseline ? { nodeId: comparison.baseline, time: comparison.time ?? null } : null;
}
