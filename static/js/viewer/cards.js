/** Draws one card, by the geometry of docs/graph-format.md. */

import { shape } from "../canvas/shapes.js";
import { number } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";
import { cardLines, columnsHandle, tagShape, toneClass } from "./card-lines.js";
import { beyond, hasMark, SIDES } from "./picture.js";
import { describeCard } from "./words.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Row} Row */
/** @typedef {import("./picture.js").Side} Side */

/**
 * What the user has done to a card.
 * @typedef {{opened: Side[], allRows: boolean, filtered: boolean, selectedRow: string | null}} Handling
 */

/** The mean width of a character in small print, and in a bold title for each pixel of its size. */
const SMALL_CHARACTER = 6;
const TITLE_CHARACTER = 0.6;
const MAX_TITLE_SIZE = 28;
const CHAMFER = 10;

/** @param {Card} card @param {Handling} handling @param {boolean} detailed */
export function drawCard(card, handling, detailed) {
  const { width, height } = card;
  const attributes = {
    class: [...new Set(["card", card.kind, card.shape, cardTone(card), ...(card.marks ?? [])])].join(" "),
    transform: `translate(${card.x} ${card.y})`,
    role: "button",
    "aria-label": describeCard(card),
    [card.kind === "group" ? "data-group" : "data-node"]: card.id,
  };
  const stack = card.kind === "group" ? [shape("rect", { class: "stack", x: 4, y: 4, width, height, rx: 8 })] : [];
  const inside = !detailed ? titleAlone(card) : card.shape === "pill" ? pill(card) : box(card, handling);
  return shape("g", attributes, [...stack, outlineOf(card), ...inside, ...(card.badges ?? []).map(tagShape), ...(detailed ? handles(card, handling) : [])]);
}

/** @param {Card} card */
function outlineOf({ shape: form, width, height }) {
  if (form !== "chamfered") return shape("rect", { class: "outline", width, height, rx: form === "pill" ? height / 2 : 8 });
  const [right, bottom] = [width - CHAMFER, height - CHAMFER];
  return shape("path", { class: "outline", d: `M${CHAMFER} 0H${right}L${width} ${CHAMFER}V${bottom}L${right} ${height}H${CHAMFER}L0 ${bottom}V${CHAMFER}Z` });
}

/** The one thing to show of a card that is too small for more. @param {Card} card */
export function cardTone(card) {
  if (card.focus) return "focus";
  if (card.tone) return toneClass(card.tone);
  if (hasMark(card, "traced")) return "traced";
  return card.rows.some((row) => row.state === "FAILED") ? "failed" : card.kind;
}

/** @param {Card} card */
function titleAlone(card) {
  const state = card.rows.findLast((row) => row.state)?.state;
  const left = state ? 36 : 8;
  const room = card.width - left - 8;
  /** @param {string[]} lines */
  const sizeFor = (lines) => {
    const longest = Math.max(1, ...lines.map((line) => line.length));
    return Math.min(MAX_TITLE_SIZE, room / (longest * TITLE_CHARACTER), (card.height - 6) / lines.length);
  };
  const broken = inTwoLines(card.title);
  const lines = sizeFor(broken) > 1.15 * sizeFor([card.title]) ? broken : [card.title];
  const size = sizeFor(lines);
  const texts = lines.map((line, index) => {
    const y = card.height / 2 + size * (0.33 + index - (lines.length - 1) / 2);
    return shape("text", { class: "large-title", x: left + room / 2, y, "font-size": size }, line);
  });
  return state ? [stateIcon(state, 20, card.height / 2, 12), ...texts] : texts;
}

/** Broken after the separator nearest the middle, if there is one. @param {string} title */
function inTwoLines(title) {
  const breaks = [...title.matchAll(/[._/ …-]/g)].map((match) => match.index + 1);
  const [best] = breaks.sort((a, b) => Math.abs(a - title.length / 2) - Math.abs(b - title.length / 2));
  return best ? [title.slice(0, best), title.slice(best)] : [title];
}

/** @param {Card} card */
function pill(card) {
  return card.rows.map((row) => {
    const line = [card.subtitle, row.time && formatTime(row.time, "clock"), row.note].filter(Boolean).join(" · ");
    return rowGroup(
      row,
      "row",
      stateIcon(row.state ?? "NEW", 19, 20, 8),
      text("title", 34, 17, card.title),
      text("small", 34, 31, line),
    );
  });
}

/** @param {Card} card @param {Handling} handling */
function box(card, handling) {
  const rows = card.rows.map((row) => {
    const time = row.time ? formatTime(row.time, "short") : "";
    const baseline = row.y + 4;
    const isVersion = card.kind === "dataset" && row.label?.startsWith("@");
    const chosen = card.rows.length > 1 && row.id !== null && (row.id === handling.selectedRow || row.focus);
    const classes = ["row", row.more && "more", chosen && "chosen", toneClass(row.tone), ...(row.marks ?? [])];
    return rowGroup(
      row,
      classes.filter(Boolean).join(" "),
      shape("rect", { class: "band", x: 6, y: row.y - 9, width: card.width - 12, height: 18, rx: 4 }),
      ...(row.state
        ? [stateIcon(row.state, 18, row.y, 6), text("small", 30, baseline, time)]
        : [text(isVersion ? "version" : "small label", 12, baseline, row.label ?? "")]),
      text("small end", card.width - 12, baseline, (row.state ? row.note : time || row.note) ?? ""),
    );
  });
  return [text("title", 12, 19, card.title), text("small", 12, 34, card.subtitle), ...rows, ...cardLines(card, handling.filtered)];
}

/** The chips on a card's border, which open and close its sides and rows. @param {Card} card @param {Handling} handling */
function handles(card, handling) {
  const parts = [];
  for (const side of SIDES) {
    const [x, outward] = side === "upstream" ? [0, -1] : [card.width, 1];
    const count = beyond(card, side);
    const label = `+${count < 10_000 ? number(count) : `${Math.floor(count / 1000)}k`}`;
    if (count) parts.push(chip(label, x + 4 * outward, 1, outward, { "data-expand": side }));
    if (handling.opened.includes(side)) parts.push(chip("−", x - 2 * outward, -10, -outward, { "data-collapse": side }));
  }
  if (handling.allRows) parts.push(chip("fewer", card.width - 8, card.height - 7, -1, { "data-fewer": "" }));
  if (card.kind === "dataset") parts.push(columnsHandle(card));
  return parts;
}

/**
 * @param {string} label @param {number} x @param {number} y
 * @param {number} heading 1 to extend to the right of x, -1 to the left @param {Record<string, string>} data
 */
function chip(label, x, y, heading, data) {
  const width = Math.max(18, label.length * SMALL_CHARACTER + 10);
  const left = heading > 0 ? x : x - width;
  const outline = shape("rect", { x: left, y, width, height: 18, rx: 9 });
  return shape("g", { class: "chip", ...data }, [outline, text("", left + width / 2, y + 13, label)]);
}

/** @param {Row} row @param {string} className @param {...import("../canvas/shapes.js").Shape} children */
function rowGroup(row, className, ...children) {
  return shape("g", { class: className, "data-row": row.id, "data-more": row.more }, children);
}

/** The shapes are symbols in the page, which the legend shares. @param {string} state @param {number} x @param {number} y @param {number} radius */
function stateIcon(state, x, y, radius) {
  const place = { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius };
  return shape("use", { href: `#state-${state.toLowerCase()}`, ...place });
}

/** @param {string} className @param {number} x @param {number} y @param {string} content */
function text(className, x, y, content) {
  return shape("text", { class: className, x, y }, content);
}
