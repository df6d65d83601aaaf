/** A picture as the items that the canvas draws. */

import { clamp, enclose, grow } from "../canvas/geometry.js";
import { shape } from "../canvas/shapes.js";
import { tagShape } from "./card-lines.js";
import { blockOutline, cardTone, drawCard } from "./cards.js";
import { windowOf } from "./columns.js";
import { edgeKey, fanOf, neighboursOf, SIDES } from "./picture.js";
import { expansionOf } from "./state.js";

/** @typedef {import("../canvas/layer.js").Item} Item */
/** @typedef {import("./picture.js").Picture} Picture */

const TITLE_SIZE = 12;
const LARGEST_TITLE = 26;
/** The mean width of a bold character, for each pixel of its size. */
const TITLE_CHARACTER = 0.54;
const ARROW = { length: 7, halfWidth: 3.5 };

/** @param {Picture} picture @param {import("./state.js").State} state @returns {import("../canvas/mounted-svg.js").Scene} */
export function sceneOf(picture, state) {
  const neighbours = state.reveal.length ? neighboursOf(picture) : () => [];
  /** Some of a dataset's jobs are drawn only because the user picked them. @type {(card: import("./picture.js").Card, side: import("./picture.js").Side) => boolean} */
  const hasPicked = (card, side) =>
    card.kind === "dataset" &&
    neighbours(card, side).some((job) => state.reveal.includes(job.id)) &&
    fanOf(picture, card, side) > state.fanOut;
  /** @type {Item[]} */
  const cards = picture.cards.map((card) => {
    const handling = {
      opened: SIDES.filter((side) => state[expansionOf(side)].includes(card.id) || hasPicked(card, side)),
      allRows: state.allRows.includes(card.id),
      filtered: Boolean(card.columns && windowOf(state, card.id)?.filter),
      selectedRow: state.select === card.id ? state.row : null,
    };
    return { key: card.id, box: card, tone: cardTone(card), path: blockOutline(card), draw: (detailed) => drawCard(card, handling, detailed) };
  });
  const columnEdges = picture.columnEdges ?? [];
  return {
    extent: { x: 0, y: 0, width: picture.width, height: picture.height },
    frames: picture.frames.map(frameItem),
    edges: [
      ...picture.edges.filter((edge) => edge.path).map((edge) => edgeItem(edgeKey(picture, edge), "edge", edge)),
      ...columnEdges.map((edge, index) => ({ ...edgeItem(`column ${index}`, "column-edge", edge), tone: "lit" })),
    ],
    cards,
    labels: columnEdges.flatMap(({ label }, index) => (label ? [labelItem(`label ${index}`, label)] : [])),
  };
}

/** @param {string} key @param {import("./picture.js").Tag} label @returns {Item} */
function labelItem(key, label) {
  return { key, box: { ...label, height: 0 }, draw: () => shape("g", {}, [shape("title", {}, label.detail), tagShape(label)]) };
}

/** @param {string} key @param {string} kind @param {{path: string, marks?: string[]}} edge @returns {Item} */
export function edgeItem(key, kind, edge) {
  const points = pointsOf(edge.path);
  return {
    key,
    box: grow(enclose(points), ARROW.halfWidth),
    path: edge.path,
    draw() {
      const tip = points.at(-1) ?? { x: 0, y: 0 };
      const before = points.findLast((point) => point.x !== tip.x) ?? tip;
      const back = before.x > tip.x ? ARROW.length : -ARROW.length;
      const head = `M${tip.x} ${tip.y}l${back} ${-ARROW.halfWidth}v${2 * ARROW.halfWidth}z`;
      const parts = [shape("path", { class: "line", d: edge.path }), shape("path", { class: "head", d: head })];
      return shape("g", { class: [kind, ...(edge.marks ?? [])].join(" ") }, parts);
    },
  };
}

/** The ends and control points of a path, which lies within their box. @param {string} path */
function pointsOf(path) {
  const numbers = path.match(/-?[\d.]+/g) ?? [];
  const points = [];
  for (let index = 0; index < numbers.length; index += 2) {
    points.push({ x: Number(numbers[index]), y: Number(numbers[index + 1]) });
  }
  return points;
}

/** @param {import("./picture.js").Frame} frame @returns {Item} */
export function frameItem(frame) {
  return {
    key: frame.id,
    box: frame,
    draw(detailed) {
      const { width, height } = frame;
      const size = detailed ? TITLE_SIZE : clamp((width - 20) / ((frame.title.length + 2) * TITLE_CHARACTER), TITLE_SIZE, LARGEST_TITLE);
      const heading = [shape("rect", { width, height: 28, rx: 12 }), shape("text", { x: 14, y: 15 + size / 3, "font-size": size }, `${frame.title} ▾`)];
      return shape("g", { class: "frame", transform: `translate(${frame.x} ${frame.y})` }, [
        shape("rect", { class: "outline", width, height, rx: 12 }),
        shape("g", { class: "heading", "data-fold": frame.id }, heading),
      ]);
    },
  };
}
