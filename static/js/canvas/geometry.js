/** Boxes and points. */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/** @typedef {"left" | "right" | "up" | "down"} Heading */

/** @type {Readonly<Record<string, Heading | undefined>>} */
export const HEADING_OF_KEY = { ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };

/** @type {Readonly<Record<Heading, Point>>} */
export const UNIT = { left: { x: -1, y: 0 }, right: { x: 1, y: 0 }, up: { x: 0, y: -1 }, down: { x: 0, y: 1 } };

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** @param {Box} box @returns {Point} */
export function centre(box) {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** @param {Box} a @param {Box} b */
export function intersects(a, b) {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}

/** @param {Box} outer @param {Box} inner */
export function contains(outer, inner) {
  return (
    inner.x >= outer.x &&
    inner.y >= outer.y &&
    inner.x + inner.width <= outer.x + outer.width &&
    inner.y + inner.height <= outer.y + outer.height
  );
}

/** @param {Box} box @param {number} margin @returns {Box} */
export function grow(box, margin) {
  return { x: box.x - margin, y: box.y - margin, width: box.width + 2 * margin, height: box.height + 2 * margin };
}

/** The smallest box that holds all of these boxes or points. @param {Iterable<Point | Box>} shapes @returns {Box} */
export function enclose(shapes) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const shape of shapes) {
    left = Math.min(left, shape.x);
    top = Math.min(top, shape.y);
    right = Math.max(right, shape.x + ("width" in shape ? shape.width : 0));
    bottom = Math.max(bottom, shape.y + ("height" in shape ? shape.height : 0));
  }
  if (left > right) return { x: 0, y: 0, width: 0, height: 0 };
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/**
 * The item that a person would call the next one in that direction.
 * @template {{box: Box}} T
 * @param {Box} from @param {Heading} heading @param {Iterable<T>} items
 * @returns {T | undefined}
 */
export function nearestToward(from, heading, items) {
  const start = centre(from);
  const unit = UNIT[heading];
  let best;
  let bestCost = Infinity;
  for (const item of items) {
    const end = centre(item.box);
    const along = (end.x - start.x) * unit.x + (end.y - start.y) * unit.y;
    const across = Math.abs((end.x - start.x) * unit.y + (end.y - start.y) * unit.x);
    const clearance = unit.x ? from.width / 2 : 0; // a narrower card in the same column is not "to the left"
    const cost = along + 3 * across;
    if (along > clearance && cost < bestCost) [best, bestCost] = [item, cost];
  }
  return best;
}
