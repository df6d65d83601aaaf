/** Cards and rows in words, for tooltips, screen readers and the table. */

import { counted } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Row} Row */

/** @type {Record<string, string | undefined>} */
const CARD_MARKS = {
  view: "view",
  stream: "stream",
  dropped: "dropped",
  placeholder: "never reported",
  added: "added since the baseline",
  removed: "removed since the baseline",
  virtual: "sent no spans",
  traced: "on the column's path",
};

/** @type {Record<string, string | undefined>} */
const ROW_MARKS = { baseline: "the baseline", held: "an earlier load", possible: "not certain", "failed-test": "failed a test" };

/** @type {Record<string, string | undefined>} */
const FATES = {
  current: "affected, and still current",
  held: "affected, and still held",
  unknown: "affected, and perhaps still held",
  replaced: "affected, since replaced",
};

/** What sets a card apart from a plain table or job. @param {Card} card */
export function cardTraits(card) {
  return (card.marks ?? []).flatMap((mark) => CARD_MARKS[mark] ?? []);
}

/** @param {Row} row */
export function describeRow(row) {
  const state = row.state?.toLowerCase();
  const rows = row.rowCount === undefined ? "" : counted(row.rowCount, "row");
  const parts = [row.label, state, row.time && formatTime(row.time), row.note !== state && row.note, rows];
  const period = [row.partitions?.join(", "), row.logicalDate && `logical date ${formatTime(row.logicalDate)}`];
  const commit = [row.operation, row.commitSeq && `commit ${row.commitSeq}`];
  const marks = (row.marks ?? []).map((mark) => ROW_MARKS[mark]);
  return [...new Set([...parts, ...period, ...commit, ...marks, FATES[row.fate ?? ""]])].filter(Boolean).join(" · ");
}

/** @param {import("./picture.js").Line} line */
export function describeLine(line) {
  return [line.field ?? line.text, line.note, line.marks?.includes("traced") && "on the path"].filter(Boolean).join(" ");
}

/** @param {Card} card */
export function describeCard(card) {
  const what = [card.entityType ?? card.kind, card.name, card.namespace && `in ${card.namespace}`].filter(Boolean).join(" ");
  const badges = (card.badges ?? []).map((badge) => `${badge.text}: ${badge.detail}`);
  const contents = [...card.rows.map(describeRow), ...(card.lines ?? []).filter((line) => line.kind !== "note").map(describeLine)];
  return [what, ...cardTraits(card), card.focus && "in focus", ...badges, ...contents].filter(Boolean).join(", ");
}
