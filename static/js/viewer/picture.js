/** The reply of GET /graph, which docs/graph-format.md describes, and small questions about it. */

/** @typedef {import("../canvas/geometry.js").Box} Box */
/** @typedef {"upstream" | "downstream"} Side */

/**
 * @typedef {object} Row
 * @property {string | null} id
 * @property {number} y
 * @property {string | null} time
 * @property {string} [label]
 * @property {string} [note]
 * @property {string} [state]
 * @property {number} [duration] in seconds
 * @property {number} [rowCount]
 * @property {number} [more]
 * @property {string} [logicalDate]
 * @property {string} [operation]
 * @property {string} [commitSeq]
 * @property {string[]} [partitions]
 * @property {string} [fate]
 * @property {string} [tone]
 * @property {string[]} [marks]
 * @property {boolean} [focus]
 */

/**
 * @typedef {object} Line
 * @property {"note" | "loads" | "heading" | "column" | "more"} kind
 * @property {number} y
 * @property {string} text
 * @property {string} [note]
 * @property {string} [field]
 * @property {string} [tone]
 * @property {string[]} [marks]
 */

/** @typedef {{id: string, namespace: string, name: string}} Member */

/** @typedef {{text: string, detail: string, x: number, y: number, width: number, tone?: string, kind?: string}} Tag */

/**
 * @typedef {object} CardFields
 * @property {string} id
 * @property {"dataset" | "job" | "group" | "service" | "exposure" | "entity"} kind
 * @property {string} [entityType]
 * @property {"box" | "pill" | "chamfered"} shape
 * @property {string} namespace
 * @property {string} name
 * @property {string} title
 * @property {string} subtitle
 * @property {Row[]} rows
 * @property {string[]} [marks]
 * @property {string} [group]
 * @property {number} [beyondUpstream]
 * @property {number} [beyondDownstream]
 * @property {Line[]} [lines]
 * @property {{total: number, matching: number, previous?: number, next?: number}} [columns]
 * @property {Tag[]} [badges]
 * @property {{x: number, y: number, width: number, tone: string, count: number}[]} [shares]
 * @property {Member[]} [members]
 * @property {string} [tone]
 * @property {boolean} [focus]
 * @typedef {CardFields & Box} Card
 */

/**
 * @typedef {object} Edge
 * @property {number} origin
 * @property {number} destination
 * @property {number} [originRow]
 * @property {number} [destinationRow]
 * @property {string} path
 * @property {string} [provenance]
 * @property {number} [confidence]
 * @property {string} [reason]
 * @property {number} [count]
 * @property {string[]} [marks]
 */

/**
 * @typedef {object} ColumnEdge
 * @property {number} origin
 * @property {number} destination
 * @property {number} [originLine]
 * @property {number} [destinationLine]
 * @property {string} path
 * @property {string} transformation
 * @property {Tag} [label]
 * @property {string[]} [marks]
 */

/** @typedef {{baseline: string | null, time?: string, reason?: string, changes: {kind: string, summary: string, cards: string[], dataset?: string}[], note?: string}} Comparison */
/** @typedef {{id: string, title: string, within?: string[]} & Box} Frame */
/** @typedef {"datasets" | "jobs" | "versions" | "runs" | "beyond" | "hiddenJobs" | "hiddenByNamespace" | "hiddenByPattern" | "folded"} Counted */

/**
 * @typedef {object} Picture
 * @property {import("./state.js").View} view
 * @property {string} focus
 * @property {string} [lastEvent]
 * @property {string} layoutKey
 * @property {boolean} stable
 * @property {number} width
 * @property {number} height
 * @property {boolean} truncated
 * @property {boolean} [hidden]
 * @property {Record<Counted, number> & {services?: number}} counts
 * @property {Card[]} cards
 * @property {Edge[]} edges
 * @property {Frame[]} frames
 * @property {{id: string, name: string, cards: number}[]} groups
 * @property {{name: string, cards: number}[]} namespaces
 * @property {ColumnEdge[]} [columnEdges]
 * @property {{card: string, field: string, columns: number, note?: string}} [trace]
 * @property {Comparison} [comparison]
 */

/** @type {readonly Side[]} */
export const SIDES = ["upstream", "downstream"];

/** @param {{marks?: string[]}} part @param {string} mark */
export function hasMark(part, mark) {
  return part.marks?.includes(mark) ?? false;
}

/** @param {Card} card @param {Side} side */
export function beyond(card, side) {
  return (side === "upstream" ? card.beyondUpstream : card.beyondDownstream) ?? 0;
}

/** @param {Picture} picture @param {string | null | undefined} id */
export function cardWithId(picture, id) {
  return picture.cards.find((card) => card.id === id);
}

/** @param {Picture} picture */
export function focusCard(picture) {
  return picture.cards.find((card) => card.focus);
}

/** The row that a card stands for: the one asked for, else the focus, else its newest. @param {Card} card @param {string | null} [wanted] */
export function mainRow(card, wanted) {
  const named = card.rows.filter((row) => row.id !== null);
  const written = named.filter((row) => !["unwritten", "baseline", "held"].some((mark) => hasMark(row, mark)));
  return named.find((row) => row.id === wanted) ?? named.find((row) => row.focus) ?? written.at(-1) ?? named.at(-1);
}

/** For each card, the cards that an edge joins it to on each side. @param {Picture} picture */
export function neighboursOf(picture) {
  const found = new Map(picture.cards.map((card) => [card, { upstream: cardSet(), downstream: cardSet() }]));
  for (const edge of picture.edges) {
    const [origin, destination] = endsOf(picture, edge);
    found.get(origin)?.downstream.add(destination);
    found.get(destination)?.upstream.add(origin);
  }
  /** @type {(card: Card, side: Side) => Card[]} */
  return (card, side) => [...(found.get(card)?.[side] ?? [])];
}

/** How many runs or jobs are drawn on one side of a dataset, which is what `fanOut` limits. @param {Picture} picture @param {Card} card @param {Side} side */
export function fanOf(picture, card, side) {
  const edges = picture.edges.filter((edge) => picture.cards[side === "upstream" ? edge.destination : edge.origin] === card);
  return edges.reduce((sum, edge) => sum + (hasMark(edge, "held") || hasMark(edge, "removed") || edge.provenance === "trace" ? 0 : (edge.count ?? 1)), 0);
}

/** @param {Picture} picture @param {Edge | ColumnEdge} edge */
export function endsOf(picture, edge) {
  return /** @type {[Card, Card]} */ ([picture.cards[edge.origin], picture.cards[edge.destination]]);
}

/** A key that an edge keeps from one stop of the slider to the next. @param {Picture} picture @param {Edge} edge */
export function edgeKey(picture, edge) {
  const [origin, destination] = endsOf(picture, edge);
  return JSON.stringify([origin.id, edge.originRow ?? 0, destination.id, edge.destinationRow ?? 0]);
}

/** @returns {Set<Card>} */
function cardSet() {
  return new Set();
}
