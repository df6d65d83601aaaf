/** Draws the strip: flags for changes on top, then bars, the track with its stops and failures, and the axis. */

import { svgElement } from "../shared/dom.js";
import { zoneLabel } from "../shared/time.js";
import { INSET } from "./columns.js";
import { zoneOf } from "./instants.js";
import { ticksOf } from "./ticks.js";

/** @typedef {import("./columns.js").Column} Column */
/** @typedef {import("./columns.js").Layout} Layout */
/** @typedef {import("./columns.js").MarkKind} MarkKind */

/** slider.css puts the handles' rings at this height too. */
const TRACK_Y = 58;
export const AXIS_TOP = 68;
const LABEL_Y = 82;
const FLAG_Y = 8;
const FLAG_SHIFT = 5.5;
const BAR_FOOT = 50;
const BAR_HEIGHT = 32;
const LETTER_WIDTH = 6.4;
const TICK_ROOM = 120;

/** @type {Record<MarkKind, string>} */
const SHAPES = {
  schema: "M0 -5.5L5.5 0L0 5.5L-5.5 0Z",
  sql: "M0 -5L5.5 4.5H-5.5Z",
  upstream: "M-4.5 -4.5L-0.5 0L-4.5 4.5M0.5 -4.5L4.5 0L0.5 4.5",
  signal: "M-5.5 -5H5.5L0 5.5Z",
  failed: "M-4 -4L4 4M4 -4L-4 4",
  unfinished: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
};

/** @param {MarkKind} kind @param {Record<string, string>} [attributes] */
export function markShape(kind, attributes) {
  return svgElement("path", { class: `slider-mark ${kind}`, d: SHAPES[kind], ...attributes });
}

/** @param {Column} column @param {MarkKind} kind */
export function markPoint({ x, marks }, kind) {
  if (!isChange({ kind })) return { x, y: TRACK_Y };
  const flags = marks.filter(isChange);
  return { x: x + FLAG_SHIFT * (2 * flags.findIndex((mark) => mark.kind === kind) - flags.length + 1), y: FLAG_Y };
}

/** @param {{kind: MarkKind}} mark */
function isChange({ kind }) {
  return kind !== "failed" && kind !== "unfinished";
}

/** @param {Layout} layout @returns {SVGElement[]} */
export function drawStrip(layout) {
  const { columns, width, start, order } = layout;
  const highest = Math.max(...columns.map((column) => Math.max(column.value ?? 0, Math.min(column.expected?.high ?? 0, 2 * (column.value ?? 0)))));
  const gaps = columns.slice(1).map((column, index) => column.x - columns[index].x).sort((first, second) => first - second);
  // The last bucket can be narrower than the rest.
  const gap = gaps[layout.bucketed ? Math.floor(gaps.length / 4) : 0] ?? Infinity;
  const barWidth = Math.max(1.5, Math.min(10, gap * 0.72));
  const line = (/** @type {string} */ name, /** @type {number} */ x1, /** @type {number} */ x2) =>
    svgElement("line", { class: name, x1, x2, y1: TRACK_Y, y2: TRACK_Y });
  return [
    ...layout.incidents.map(({ from, to }) => svgElement("rect", { class: "slider-incident", x: from - barWidth, y: 1, width: to - from + 2 * barWidth, height: AXIS_TOP - 4, rx: 3 })),
    ...(start ? [line("slider-rail undated", INSET / 2, start), undatedLabel(start, order)] : []),
    ...(layout.scale ? [line("slider-rail", start + INSET / 2, width - INSET / 2), ...drawAxis(layout.scale, width, order)] : []),
    ...columns.map((column) => drawColumn(column, highest, barWidth)),
    // Last, so that in a dense strip no neighbour covers them.
    ...columns.flatMap((column) =>
      column.marks.map(({ kind, target }) => {
        const { x, y } = markPoint(column, kind);
        return markShape(kind, { transform: `translate(${x} ${y})`, "data-target": target.nodeId });
      }),
    ),
  ];
}

/** @param {Column} column @param {number} highest @param {number} barWidth */
function drawColumn({ x, stop, value, expected, marks }, highest, barWidth) {
  const height = value === null || !highest ? 0 : Math.max(1.5, (value / highest) * BAR_HEIGHT);
  const [low, high] = [expected?.low ?? 0, expected?.high ?? 0].map((end) => Math.max(0, Math.min(1, end / highest)) * BAR_HEIGHT);
  const flagged = marks.some(isChange);
  const crossed = !marks.every(isChange);
  return svgElement(
    "g",
    { "data-stop": stop?.nodeId },
    flagged && svgElement("line", { class: "slider-pole", x1: x, x2: x, y1: 12, y2: TRACK_Y }),
    height > 0 && svgElement("rect", { class: "slider-bar", x: x - barWidth / 2, y: BAR_FOOT - height, width: barWidth, height, rx: Math.min(2, barWidth / 4) }),
    expected && highest > 0 && svgElement("rect", { class: "slider-expected", x: x - barWidth / 2 - 1.5, y: BAR_FOOT - high, width: barWidth + 3, height: Math.max(1, high - low) }),
    stop && !crossed && svgElement("circle", { class: "slider-dot", cx: x, cy: TRACK_Y, r: Math.max(1.2, Math.min(3.5, barWidth / 2)) }),
  );
}

/** @param {number} start @param {Layout["order"]} order */
function undatedLabel(start, order) {
  return svgElement("text", { class: "slider-undated", x: (INSET / 2 + start) / 2, y: LABEL_Y }, order ? "no date" : "undated");
}

/** @param {import("./scale.js").Scale} scale @param {number} width @param {Layout["order"]} order */
function drawAxis(scale, width, order) {
  const zone = order ? "UTC" : zoneLabel(new Date(scale.span.to));
  const drawn = [svgElement("text", { class: "slider-zone", x: width - INSET / 2, y: LABEL_Y }, zone)];
  const end = width - INSET / 2 - zone.length * LETTER_WIDTH - 10;
  /** @type {SVGElement[]} */
  const marks = [];
  let free = scale.left - INSET + 4;
  for (const { time, label } of ticksOf(scale.span, Math.max(2, (scale.right - scale.left) / TICK_ROOM), zoneOf(order))) {
    const x = scale.x(time);
    const half = (label.length * LETTER_WIDTH) / 2;
    const middle = drawn.length === 1 ? Math.max(x, free + half) : x;
    marks.push(svgElement("line", { class: "slider-rail", x1: x, x2: x, y1: AXIS_TOP - 2, y2: AXIS_TOP + 2 }));
    if (middle - half < free || middle + half > end) continue;
    drawn.push(svgElement("text", { class: "slider-tick", x: middle, y: LABEL_Y }, label));
    free = middle + half + 8;
  }
  return [...marks, ...drawn];
}
