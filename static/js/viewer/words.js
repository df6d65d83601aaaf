/** Cards and rows in words, for tooltips, screen readers and the table. */

import { formatTime } from "../shared/time.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Row} Row */

const NUMBERS = new Intl.NumberFormat("en");

/** @type {Record<string, string | undefined>} */
const CARD_MARKS = {
  view: "view",
  stream: "stream",
  dropped: "dropped",
  placeholder: "never reported",
};

/** @param {number} count */
export function number(count) {
  return NUMBERS.format(count);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/** What sets a card apart from a plain table or job. @param {Card} card */
export function cardTraits(card) {
  return (card.marks ?? []).flatMap((mark) => CARD_MARKS[mark] ?? []);
}

/** @param {Row} row */
export function describeRow(row) {
  const state = row.state?.toLowerCase();
  const rows = row.rowCount === undefined ? "" : counted(row.rowCount, "row");
  const parts = [row.label, state, row.time && formatTime(row.time), row.note !== state && row.note, rows];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Card} card */
export function describeCard(card) {
  const what = [card.kind, card.name, card.namespace && `in ${card.namespace}`].filter(Boolean).join(" ");
  return [what, ...cardTraits(card), card.focus && "in focus", ...card.rows.map(describeRow)].filter(Boolean).join(", ");
}
