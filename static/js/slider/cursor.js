/** Where the slider stands. It moves at once, and tells the viewer, whose echo then changes nothing. */

import { micros } from "./instants.js";
import { StopIndex } from "./stop-index.js";

/** @typedef {import("./stops.js").Landmark} Landmark */
/** @typedef {"at" | "from" | "to"} End */
/** @typedef {{nodeId?: string, moment?: string, at?: string | null, from?: string | null, to?: string | null, order?: import("./stops.js").Order, compare?: string | null}} Change */

/** As the store takes it. @typedef {{gesture?: string, final: boolean}} How */

/**
 * @typedef {object} Position
 * @property {"version" | "time" | "range"} view
 * @property {string} focus
 * @property {string | null} nodeId
 * @property {string | null} at
 * @property {string | null} from
 * @property {string | null} to
 * @property {boolean} live
 * @property {import("./stops.js").Order} [order]
 * @property {string | null} [compare] "previous", a node id, or in the time view a time
 * @property {Landmark | null} [baseline] what the drawn picture was compared with
 */

/**
 * @typedef {object} Listeners
 * @property {(change: Change, how: How) => void} onMove
 * @property {(changes: Change[]) => void} onNeighbours
 * @property {() => void} onChange
 * @property {(error: unknown) => void} onFailure
 */

/** A drag passes many places, and the server is asked only about those where it rests. */
const REST_MS = 80;

export class Cursor {
  /** @type {Position} */
  position = { view: "version", focus: "", nodeId: null, at: null, from: null, to: null, live: false };
  index;
  /** The stop that it stands on, or that is current at its time. @type {import("./stops.js").Stop | null} */
  stop = null;
  /** The run that it stands on, if that failed to write the dataset. @type {import("./stops.js").Attempt | null} */
  attempt = null;
  /** Where the user sent it in the version view, which is known before `stop` is. @type {Landmark | null} */
  target = null;
  /** `stop` and `attempt` belong to the present position. */
  located = false;
  dragging = false;
  /** Counts changes of position, so that work for an old one can tell that it is late. */
  turn = 0;
  /** @type {End} */
  #rangeEnd = "to";
  #settled = true;
  #listeners;

  /** @param {import("./source.js").Source} source @param {Listeners} listeners */
  constructor(source, listeners) {
    this.source = source;
    this.index = new StopIndex(source, "", null);
    this.#listeners = listeners;
  }

  get order() {
    return this.position.order ?? null;
  }

  /** The time that keys and buttons move. @returns {End} */
  get end() {
    return this.position.view === "range" ? this.#rangeEnd : "at";
  }

  set end(end) {
    if (end !== "at") this.#rangeEnd = end;
  }

  /** New stops are followed. A user who moves to the newest follows them too, but a link to it stays. */
  get live() {
    const { view, live, at, to } = this.position;
    if (view !== "version") return (view === "time" ? at : to) === null;
    return live || (this.target !== null && this.located && !this.attempt && this.stop?.position === this.index.total);
  }

  /** Returns whether this is news, and not an echo. @param {Position} position */
  show(position) {
    const before = this.position;
    this.position = position;
    const isNews = identity(position) !== identity(before);
    if (position.focus !== before.focus || this.order !== this.index.order) {
      this.index = new StopIndex(this.source, position.focus, this.order);
      this.stop = this.attempt = null;
    }
    if (isNews) {
      this.target = null;
      this.#settled = true;
      this.#locate();
    }
    return isNews;
  }

  /** Go to a stop or attempt, or in the other views to its time. @param {Landmark} landmark @param {boolean} final */
  goTo(landmark, final) {
    if (this.position.view !== "version") {
      if (landmark.time) this.setTime(landmark.time, final);
    } else if (landmark.nodeId !== this.position.nodeId || landmark.time !== (this.target ?? this.stop)?.time) {
      this.target = landmark;
      this.#move({ nodeId: landmark.nodeId }, final);
    } else {
      this.target = landmark;
      if (final) this.settle();
      this.#listeners.onChange();
    }
  }

  /** Null leaves that end open. The ends of a range never cross. @param {string | null} time @param {boolean} final */
  setTime(time, final) {
    const { end, position } = this;
    const other = end === "from" ? position.to : position.from;
    const crosses = end !== "at" && time && other && (end === "from" ? micros(time) > micros(other) : micros(time) < micros(other));
    const moved = crosses ? other : time;
    if (moved !== position[end]) this.#move({ ...this.#here, [end]: moved }, final);
    else if (final) this.settle();
  }

  /** A drag or Play has ended. */
  settle() {
    if (!this.#settled) this.#move(this.#here, true);
  }

  /** The stop was reached by this time, which the other views then show. It ends the move. @param {string} moment */
  keepMoment(moment) {
    this.#move({ ...this.#here, moment }, true);
  }

  /** Stay at what is shown now. */
  stopFollowing() {
    this.target = null;
    this.end = "to";
    if (this.position.view === "version") this.#move(this.#here, true);
    else this.setTime(new Date().toISOString(), true);
  }

  /** The store has changed. */
  async reload() {
    // The viewer itself moves a position that names no version.
    const follows = this.live && !this.position.live && this.position.view === "version" && !this.dragging;
    const index = new StopIndex(this.source, this.position.focus, this.order);
    const { turn } = this;
    const newest = await index.ofTime(null);
    if (index.focus !== this.position.focus || index.order !== this.order) return;
    this.index = index;
    if (!follows || !newest || turn !== this.turn || newest.nodeId === this.position.nodeId) return this.#locate(this.turn);
    this.target = newest;
    this.position = { ...this.position, nodeId: newest.nodeId };
    // A busy stream makes one entry in the browser's history, and not one for each version.
    this.#listeners.onMove({ nodeId: newest.nodeId }, { gesture: "following", final: false });
    this.#locate();
  }

  /** @returns {Promise<import("./stop-index.js").Found>} */
  async find() {
    const { view, nodeId } = this.position;
    if (view === "version" && nodeId) return this.index.ofId(nodeId, this.target?.time);
    return { stop: await this.index.ofTime(this.#moment) };
  }

  get #moment() {
    return this.position.view === "range" ? this.position.to : this.position.at;
  }

  /** @returns {Change} */
  get #here() {
    const { view, nodeId, at, from, to } = this.position;
    if (view === "version") return { nodeId: nodeId ?? undefined };
    return view === "time" ? { at } : { from, to };
  }

  /** @param {Change} change @param {boolean} final */
  #move(change, final) {
    this.position = { ...this.position, ...change, live: false };
    this.#settled = final;
    this.#listeners.onMove(change, { gesture: "slider", final });
    this.#locate();
  }

  /** @param {number} [turn] the present one, to look again at a position that has not changed */
  #locate(turn = ++this.turn) {
    const { view, nodeId } = this.position;
    const { index } = this;
    const isCurrent = () => turn === this.turn && index === this.index;
    const known = view === "version" ? index.knownAs(nodeId ?? "") : index.knownBy(this.#moment);
    this.located = Boolean(known);
    if (known) Object.assign(this, { stop: known, attempt: null });
    this.#listeners.onChange();

    const look = async () => {
      if (!isCurrent()) return;
      const { stop, attempt = null } = await this.find();
      if (!isCurrent()) return;
      Object.assign(this, { stop, attempt, located: true });
      this.#listeners.onChange();
      if (!stop || this.dragging) return;
      await index.fillAround(stop);
      if (isCurrent()) this.#reportNeighbours(stop);
    };
    setTimeout(() => look().catch((error) => isCurrent() && this.#listeners.onFailure(error)), this.dragging ? REST_MS : 0);
  }

  /** @param {import("./stops.js").Stop} stop */
  #reportNeighbours(stop) {
    const { end, position } = this;
    const here = end === "from" ? this.index.knownBy(position.from) : stop;
    const near = here ? [0, -1, 1, -2, 2].flatMap((offset) => this.index.knownAt(here.position + offset) ?? []) : [];
    const changes =
      position.view === "version"
        ? near.filter(({ nodeId }) => nodeId !== position.nodeId).map(({ nodeId }) => ({ nodeId }))
        : near.filter(({ time }) => time && time !== position[end]).map(({ time }) => ({ ...this.#here, [end]: time }));
    const isRange = (/** @type {Change} */ { from, to }) => !from || !to || micros(from) <= micros(to);
    this.#listeners.onNeighbours(changes.filter(isRange));
  }
}

/** @param {Position} position */
function identity({ view, focus, order, nodeId, at, from, to }) {
  return JSON.stringify([view, focus, order, { version: nodeId, time: at, range: [from, to] }[view]]);
}
