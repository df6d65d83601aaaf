/** Draws one card, with the handles that only the page has. */

import { shape } from "../canvas/shapes.js";
import { number } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";
import { cardLines, columnsHandle, tagShape, toneClass } from "./card-lines.js";
import { drawPart, stateIcon } from "./card-parts.js";
import { beyond, hasMark, SIDES } from "./picture.js";
import { describeCard } from "./words.js";

/** @typedef {import("./picture.js").Card} Card */
/** @typedef {import("./picture.js").Row} Row */
/** @typedef {import("./picture.js").Side} Side */

/**
 * What the user has done to a card.
 * @typedef {{opened: Side[], allRows: boolean, filtered: boolean, selectedRow: string | null, plain?: boolean}} Handling
 */

/** The mean width of a character in small print, and in a bold title for each pixel of its size. */
const SMALL_CHARACTER = 6;
const TITLE_CHARACTER = 0.6;
const MAX_TITLE_SIZE = 28;
const LARGE_CHIP_SCALE = 1.8;
const STUB = 36;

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
  const stack = card.kind === "group" ? drawPart("stack", { width, height }) : [];
  const inside = !detailed ? titleAlone(card) : card.shape === "pill" ? pill(card) : box(card, handling);
  return shape("g", attributes, [...stack, ...drawPart(card.shape, { width, height }), ...inside, ...(card.shares ?? []).map(drawShare), ...(card.badges ?? []).map(tagShape), ...(detailed ? handles(card, handling) : largeChips(card, handling))]);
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
    return Math.min(MAX_TITLE_SIZE, room / (longest * TITLE_CHARACTER), (card.height - (card.shares ? 20 : 6)) / lines.length);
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
  const breaks = [...title.matchAll(/[._/: …-]/g)].map((match) => match.index + 1);
  const [best] = breaks.sort((a, b) => Math.abs(a - title.length / 2) - Math.abs(b - title.length / 2));
  return best ? [title.slice(0, best), title.slice(best)] : [title];
}

/** @param {Card} card */
function pill({ rows, width, title, subtitle }) {
  return rows.map((row) => {
    const values = { title, subtitle, state: row.state, note: row.note, time: row.time && formatTime(row.time, "clock") };
    return rowGroup(row, "row", drawPart("pill_content", { width }, values));
  });
}

/** @param {Card} card @param {Handling} handling */
function box(card, handling) {
  const { width, title, subtitle } = card;
  const rows = card.rows.map((row) => {
    const part = row.state ? "run_row" : card.kind === "dataset" && row.label?.startsWith("@") ? "version_row" : "other_row";
    const values = { state: row.state, label: row.label, note: row.note, time: row.time && formatTime(row.time, "short") };
    const chosen = card.rows.length > 1 && row.id !== null && (row.id === handling.selectedRow || row.focus);
    const classes = ["row", row.more && "more", chosen && "chosen", toneClass(row.tone), ...(row.marks ?? [])];
    return rowGroup(row, classes.filter(Boolean).join(" "), drawPart(part, { y: row.y, width }, values));
  });
  return [...drawPart("header", { width }, { title, subtitle }), ...rows, ...cardLines(card, handling.filtered)];
}

/** The chips on a card's border, which open and close its sides and rows. @param {Card} card @param {Handling} handling */
function handles(card, handling) {
  const parts = [];
  for (const side of SIDES) {
    const [x, outward] = side === "upstream" ? [0, -1] : [card.width, 1];
    const count = beyond(card, side);
    if (count) parts.push(chip(moreLabel(count), x + 4 * outward, 1, outward, { "data-expand": side }));
    if (handling.opened.includes(side)) parts.push(chip("−", x - 2 * outward, -10, -outward, { "data-collapse": side }));
  }
  if (handling.allRows) parts.push(chip("fewer", card.width - 8, card.height - 7, -1, { "data-fewer": "" }));
  if (card.kind === "dataset" && !handling.plain) parts.push(columnsHandle(card));
  return parts;
}

/** Zoomed out, a cut edge must still not look like a source. @param {Card} card @param {Handling} handling */
function largeChips(card, handling) {
  return SIDES.flatMap((side) => {
    const [x, outward] = side === "upstream" ? [0, -1] : [card.width, 1];
    const more = beyond(card, side) ? [chip(moreLabel(beyond(card, side)), -6 * outward, -9, outward, { "data-expand": side })] : [];
    const fewer = handling.opened.includes(side) ? [chip("−", -8 * outward, -14, -outward, { "data-collapse": side })] : [];
    return more.length + fewer.length ? [shape("g", { transform: `translate(${x} 4) scale(${LARGE_CHIP_SCALE})` }, [...more, ...fewer])] : [];
  });
}

/** The card as a plain block, with a stub on each side that has more. @param {Card} card */
export function blockOutline(card) {
  const { x, y, width, height } = card;
  const stubs = SIDES.filter((side) => beyond(card, side)).map((side) => `M${side === "upstream" ? x - STUB : x + width} ${y + height / 3}h${STUB}v${height / 3}h${-STUB}z`);
  return stubs.length ? `M${x} ${y}h${width}v${height}h${-width}z${stubs.join("")}` : undefined;
}

/** @param {number} count */
function moreLabel(count) {
  return `+${count < 10_000 ? number(count) : `${Math.floor(count / 1000)}k`}`;
}

/** @param {NonNullable<Card["shares"]>[number]} share */
function drawShare({ x, y, width, tone }) {
  return shape("g", { class: `shares ${toneClass(tone)}` }, drawPart("share", { x, y, width }));
}

/**
 * @param {string} label @param {number} x @param {number} y
 * @param {number} heading 1 to extend to the right of x, -1 to the left @param {Record<string, string>} data
 */
function chip(label, x, y, heading, data) {
  const width = Math.max(18, label.length * SMALL_CHARACTER + 10);
  const left = heading > 0 ? x : x - width;
  const outline = shape("rect", { x: left, y, width, height: 18, rx: 9 });
  return shape("g", { class: "chip", ...data }, [outline, shape("text", { x: left + width / 2, y: y + 13 }, label)]);
}

/** @param {Row} row @param {string} className @param {import("../canvas/shapes.js").Shape[]} children */
function rowGroup(row, className, children) {
  return shape("g", { class: className, "data-row": row.id, "data-more": row.more }, children);
}
