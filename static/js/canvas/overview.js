/** Thousands of cards and edges as a handful of paths, for when each is a few pixels wide. */

import { shape } from "./shapes.js";

/** @typedef {import("./layer.js").Item} Item */

/**
 * @param {Item[]} items
 * @param {string} className
 * @param {ReadonlyMap<string, ReadonlySet<string>>} marks classes, each with the keys that carry it
 * @returns {import("./shapes.js").Shape[]} one path for each combination of tone and marks, the marked ones on top
 */
export function mergedPaths(items, className, marks = new Map()) {
  /** @type {Map<string, string>} */
  const paths = new Map();
  for (const { key, box, path, tone } of items) {
    let classes = tone ? `${className} ${tone}` : className;
    for (const [mark, keys] of marks) if (keys.has(key)) classes += ` ${mark}`;
    const outline = path ?? `M${box.x} ${box.y}h${box.width}v${box.height}h${-box.width}z`;
    paths.set(classes, (paths.get(classes) ?? "") + outline);
  }
  return [...paths]
    .sort(([a], [b]) => a.split(" ").length - b.split(" ").length)
    .map(([classes, d]) => shape("path", { class: classes, d }));
}
