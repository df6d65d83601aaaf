/** Which cards are unfolded into their columns, and each one's filter and page. */

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./picture.js").Card} Card */
/** @typedef {{filter: string, offset: number}} ColumnWindow */

export const ALL_CARDS = "all";
/** An address cannot say "all but one", nor hold hundreds of ids. */
const MOST_NAMED = 24;

/** Undefined while the card is folded. @param {State} state @param {string} cardId */
export function windowOf(state, cardId) {
  const windows = windowsOf(state);
  return windows.get(cardId) ?? windows.get(ALL_CARDS);
}

/** Unfolds the card too. @param {State} state @param {string} cardId @param {Partial<ColumnWindow>} change */
export function withWindow(state, cardId, change) {
  return stateOf(windowsOf(state).set(cardId, { filter: "", offset: 0, ...windowOf(state, cardId), ...change }));
}

/** @param {State} state @param {import("./picture.js").Picture} picture @param {Card} card */
export function withoutWindow(state, picture, card) {
  const windows = windowsOf(state);
  const shared = windows.get(ALL_CARDS);
  if (shared) {
    /** @param {Card} other */
    const distance = (other) => Math.hypot(other.x - card.x, other.y - card.y);
    const nearest = picture.cards.filter((other) => other.columns).sort((a, b) => distance(a) - distance(b));
    for (const { id } of nearest.slice(0, MOST_NAMED)) windows.set(id, windows.get(id) ?? shared);
    windows.delete(ALL_CARDS);
  }
  windows.delete(card.id);
  return stateOf(windows);
}

/** Unfolds every card, or else folds them all. @param {State} state @returns {Partial<State>} */
export function togglingAll(state) {
  if (!state.columns.includes(ALL_CARDS)) return withWindow(state, ALL_CARDS, {});
  return stateOf(new Map());
}

/** @param {State} state */
function windowsOf({ columns, columnFilter, columnOffset }) {
  return new Map(columns.map((id, index) => [id, { filter: columnFilter[index] ?? "", offset: Number(columnOffset[index]) || 0 }]));
}

/** @param {Map<string, ColumnWindow>} windows @returns {Partial<State>} */
function stateOf(windows) {
  /** @param {(each: ColumnWindow) => string | number} read */
  const listed = (read) => {
    const values = [...windows.values()].map((each) => String(read(each) || ""));
    return values.slice(0, values.findLastIndex(Boolean) + 1);
  };
  return { columns: [...windows.keys()], columnFilter: listed((each) => each.filter), columnOffset: listed((each) => each.offset) };
}
