/** The reply of GET /services/graph, which docs/services.md describes. */

/** @typedef {import("../viewer/picture.js").Tag} Tag */
/** @typedef {import("../canvas/geometry.js").Box & {lines: string[], badge?: Tag}} Plate */
/** @typedef {import("../viewer/picture.js").Edge & {id: string, relation: string, provenance: string, plate: Plate}} Edge */
/** @typedef {{name: string, count: number}} Choice */

/**
 * @typedef {object} OwnFields
 * @property {Edge[]} edges
 * @property {string} start of the minutes whose figures it shows
 * @property {string} end
 * @property {number} matchingEntities
 * @property {number} matchingEdges
 * @property {Choice[]} types
 * @property {Choice[]} relations
 * @typedef {Omit<import("../viewer/picture.js").Picture, "edges"> & OwnFields} Picture
 */

/** @typedef {{picture: Picture, state: import("./state.js").State, query: URLSearchParams}} Shown */

/** What an edge's plate says after its relation. @param {Edge} edge */
export function figuresOf({ plate }) {
  return [...plate.lines.slice(1), plate.badge?.text].filter(Boolean).join(" · ");
}
