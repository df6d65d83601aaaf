/** Which edges join a card to the focus. Paths run from row to row, so one version's path does not light another's. */

import { edgeKey, endsOf } from "./picture.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./picture.js").Edge} Edge */
/** A row of a card, as one number. @typedef {number} Port */
/** @typedef {Map<Port, {edge: Edge, to: Port}[]>} Steps */

const PORTS_PER_CARD = 1024;

export class Paths {
  /** @type {Steps} */
  #down = new Map();
  /** @type {Steps} */
  #up = new Map();
  #picture;
  #focus;

  /** @param {Picture} picture */
  constructor(picture) {
    this.#picture = picture;
    for (const edge of picture.edges) {
      const origin = edge.origin * PORTS_PER_CARD + (edge.originRow ?? 0);
      const destination = edge.destination * PORTS_PER_CARD + (edge.destinationRow ?? 0);
      addStep(this.#down, origin, edge, destination);
      addStep(this.#up, destination, edge, origin);
    }
    const index = picture.cards.findIndex((card) => card.focus);
    this.#focus = this.#ports(index, picture.cards[index]?.rows.find((row) => row.focus)?.id);
  }

  /**
   * The keys of the cards and edges on every path between a card and the focus. A card beside the flow, such as
   * another input of a reader, gets the shortest way there; the focus itself gets its own edges.
   * @param {string} cardId @param {string | null} [rowId]
   * @returns {string[]}
   */
  through(cardId, rowId) {
    const picture = this.#picture;
    const ports = this.#ports(
      picture.cards.findIndex((card) => card.id === cardId),
      rowId,
    );
    let edges = [...this.#between(ports, this.#focus), ...this.#between(this.#focus, ports)];
    if (!edges.length) edges = this.#shortestWay(ports);
    if (!edges.length) edges = ports.flatMap((port) => this.#around(port)).map((step) => step.edge);
    return [cardId, ...edges.flatMap((edge) => [edgeKey(picture, edge), ...endsOf(picture, edge).map((card) => card.id)])];
  }

  /** One row of a card if it has that row, else all. @param {number} index @param {string | null} [rowId] */
  #ports(index, rowId) {
    const rows = this.#picture.cards[index]?.rows ?? [];
    const wanted = rowId ? rows.findIndex((row) => row.id === rowId) : -1;
    return (wanted < 0 ? [...rows.keys()] : [wanted]).map((row) => index * PORTS_PER_CARD + row);
  }

  /** @param {Port[]} sources @param {Port[]} targets */
  #between(sources, targets) {
    const leadsThere = reach(targets, this.#up);
    const steps = [...reach(sources, this.#down)].flatMap((port) => this.#down.get(port) ?? []);
    return steps.filter((step) => leadsThere.has(step.to)).map((step) => step.edge);
  }

  /** Along edges in either direction. @param {Port[]} ports */
  #shortestWay(ports) {
    /** @type {Map<Port, {edge: Edge, to: Port} | null>} */
    const wayBack = new Map(ports.map((port) => [port, null]));
    for (const port of wayBack.keys()) {
      if (this.#focus.includes(port)) {
        const edges = [];
        for (let step = wayBack.get(port); step; step = wayBack.get(step.to)) edges.push(step.edge);
        return edges;
      }
      for (const { edge, to } of this.#around(port)) if (!wayBack.has(to)) wayBack.set(to, { edge, to: port });
    }
    return [];
  }

  /** @param {Port} port */
  #around(port) {
    return [...(this.#up.get(port) ?? []), ...(this.#down.get(port) ?? [])];
  }
}

/** @param {Steps} steps @param {Port} from @param {Edge} edge @param {Port} to */
function addStep(steps, from, edge, to) {
  const known = steps.get(from);
  if (known) known.push({ edge, to });
  else steps.set(from, [{ edge, to }]);
}

/** @param {Port[]} starts @param {Steps} steps */
function reach(starts, steps) {
  const seen = new Set(starts);
  for (const port of seen) for (const { to } of steps.get(port) ?? []) seen.add(to);
  return seen;
}
