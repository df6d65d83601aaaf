/** Draws what a card says besides its rows: partitions, earlier loads, columns and badges. */

import { shape } from "../canvas/shapes.js";
import { drawPart } from "./card-parts.js";
import { hasMark } from "./picture.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Line} Line */

const CONTROL_WIDTH = 19;
const SIGNS = {
  filter: "M-4.5-3.5h9M-2.8 0h5.6M-1 3.5h2",
  previous: "M1.8-3.6-1.8 0l3.6 3.6",
  next: "M-1.8-3.6 1.8 0l-3.6 3.6",
  down: "M-3-1.5 0 1.5l3-3",
  up: "M-3 1.5 0-1.5l3 3",
};

/** @param {Card} card @param {boolean} filtered */
export function cardLines(card, filtered) {
  return (card.lines ?? []).map((line, index) => {
    const { kind, y } = line;
    const classes = ["card-line", `${kind}-line`, toneClass(line.tone), ...(line.marks ?? [])];
    return shape("g", { class: classes.filter(Boolean).join(" "), "data-line": index, "data-field": line.field }, [
      ...drawPart(kind === "heading" ? "heading_line" : "line", { y, width: card.width }, { text: line.text, note: line.note }),
      ...(kind === "loads" ? [sign(hasMark(line, "open") ? "up" : "down", card.width - 9, y)] : []),
      ...(kind === "heading" ? pageControls(card, y + 1, filtered) : []),
    ]);
  });
}

/** @param {Card} card @param {number} y @param {boolean} filtered */
function pageControls({ width, columns }, y, filtered) {
  if (!columns?.total) return [];
  const paged = columns.previous !== undefined || columns.next !== undefined;
  /** @type {("filter" | "previous" | "next")[]} */
  const names = paged ? ["filter", "next", "previous"] : ["filter"];
  return names.map((name, index) => {
    const x = width - 5 - (index + 0.5) * CONTROL_WIDTH;
    const look = name === "filter" ? filtered && "on" : columns[name] === undefined && "idle";
    return shape("g", { class: `control ${look || ""}`, "data-columns": name }, [
      shape("rect", { x: x - 9, y: y - 8, width: 18, height: 16, rx: 4 }),
      sign(name, x, y),
    ]);
  });
}

/** The tab on a dataset's lower border that unfolds and folds its columns. @param {Card} card */
export function columnsHandle(card) {
  const y = card.height + 2;
  return shape("g", { class: "columns-handle", "data-columns": "toggle" }, [
    shape("rect", { x: 8, y: y - 7, width: 62, height: 14, rx: 7 }),
    shape("text", { x: 34, y: y + 3 }, "columns"),
    sign(card.columns ? "up" : "down", 60, y),
  ]);
}

/** A badge, or the label of a column's edge. @param {import("./picture.js").Tag} tag */
export function tagShape({ text, x, y, width, tone, kind }) {
  return shape("g", { class: `tag ${toneClass(tone)}`, "data-badge": kind }, drawPart("tag", { x, y, width }, { text }));
}

/** @param {string | undefined} tone */
export function toneClass(tone) {
  return tone ? `tone-${tone}` : "";
}

/** @param {keyof SIGNS} name @param {number} x @param {number} y */
function sign(name, x, y) {
  return shape("path", { class: "arrow", d: SIGNS[name], transform: `translate(${x} ${y})` });
}
