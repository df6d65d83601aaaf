/** The map as the items that the canvas draws. */

import { shape } from "../canvas/shapes.js";
import { number } from "../shared/numbers.js";
import { cardTone, drawCard } from "../viewer/cards.js";
import { endsOf, hasMark } from "../viewer/picture.js";
import { edgeItem, frameItem } from "../viewer/scene.js";

/** @typedef {import("../canvas/layer.js").Item} Item */
/** @typedef {import("../viewer/picture.js").Edge} Edge */
/** @typedef {import("./stage.js").Picture} Picture */

const PLAIN = { opened: [], allRows: false, filtered: false, selectedRow: null, plain: true };
/** Further out, a card shows only its name, which is what a map is read for. */
const DETAIL_SCALE = 0.66;
const THICKEST = 4;
const REACH = 60;
const COUNT_PLACE = { x: -10, y: -7 };

/** @param {Picture} picture @returns {import("../canvas/mounted-svg.js").Scene} */
export function sceneOf(picture) {
  /** The edges that leave a large group share one path, which is drawn once. @type {Map<string, {path: string, count: number, marks: string[]}>} */
  const paths = new Map();
  for (const { path, count = 1, marks = [] } of picture.edges) {
    const known = paths.get(path);
    paths.set(path, { path, count: count + (known?.count ?? 0), marks: [...new Set([...marks, ...(known?.marks ?? [])])] });
  }
  return {
    extent: { x: 0, y: 0, width: picture.width, height: picture.height },
    detailScale: DETAIL_SCALE,
    frames: picture.frames.map(frameItem),
    edges: [...paths.values()].map(bundleItem),
    cards: picture.cards.map((card) => ({ key: card.id, box: card, tone: cardTone(card), draw: (detailed) => drawCard(card, PLAIN, detailed) })),
  };
}

/** The more edges it stands for, the thicker it is. Their number shows while it is lit. @param {{path: string, count: number, marks: string[]}} bundle @returns {Item} */
function bundleItem({ path, count, marks }) {
  const weight = Math.min(THICKEST, Math.ceil(Math.log(count) / Math.log(8)));
  const item = edgeItem(path, "edge", { path, marks: [...marks, `weight-${weight}`] });
  const [x, y] = path.slice(path.lastIndexOf("L") + 1).split(" ").map(Number);
  const label = shape("text", { class: "count", x: x + COUNT_PLACE.x, y: y + COUNT_PLACE.y }, number(count));
  /** @type {Item["draw"]} */
  const draw = (detailed) => {
    const { tag, attributes, content } = item.draw(detailed);
    return shape(tag, attributes, [.../** @type {import("../canvas/shapes.js").Shape[]} */ (content), label]);
  };
  return count > 1 ? { ...item, draw } : item;
}

/** One card's own edges, straight from card to card, where the map has only the path that they share. @param {Picture} picture @param {Edge[]} edges */
export function directEdges(picture, edges) {
  return edges
    .filter((edge) => hasMark(edge, "shared"))
    .map((edge) => {
      const [from, to] = endsOf(picture, edge);
      const [x, y, toX, toY] = [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
      const reach = Math.max(REACH, Math.abs(toX - x) / 2);
      const path = `M${x} ${y}C${x + reach} ${y} ${toX - reach} ${toY} ${toX - 7} ${toY}L${toX} ${toY}`;
      return edgeItem(path, "edge direct", { path });
    });
}
