/** The stops of one history that have been seen, so that most steps need no request. New events need a new index. */

import { micros } from "./instants.js";
import { axisTime } from "./stops.js";

/** @typedef {import("./stops.js").Stop} Stop */
/** @typedef {{stop: Stop | null, attempt?: import("./stops.js").Attempt | null}} Found */

const AROUND = 30;
/** More are fetched when fewer than this are known on one side. */
const RESERVE = 12;
const MAX_STOPS = 5000;

export class StopIndex {
  /** Unknown until the first reply. @type {number | undefined} */
  total;
  /** @type {Map<number, Stop>} */
  #byPosition = new Map();
  /** @type {Map<string, Stop>} */
  #byId = new Map();
  /** @type {Map<string, Promise<Found>>} */
  #requests = new Map();
  #filling = false;
  #source;

  /** @param {import("./source.js").Source} source @param {string} focus @param {import("./stops.js").Order} order */
  constructor(source, focus, order) {
    this.#source = source;
    this.focus = focus;
    this.order = order;
  }

  /** @param {Stop[]} stops @param {number} total */
  learn(stops, total) {
    // Positions from before and after an event do not mix.
    if (total !== this.total || this.#byId.size > MAX_STOPS) {
      this.#byPosition.clear();
      this.#byId.clear();
    }
    this.total = total;
    for (const stop of stops) {
      this.#byPosition.set(stop.position, stop);
      this.#byId.set(stop.nodeId, stop);
    }
  }

  /** @param {number} position */
  knownAt(position) {
    return this.#byPosition.get(position);
  }

  /** @param {string} nodeId */
  knownAs(nodeId) {
    return this.#byId.get(nodeId);
  }

  /** The stop current at a time, if it and the one after it are known. @param {string | null} at */
  knownBy(at) {
    if (at === null) return this.knownAt(this.total ?? NaN);
    const time = micros(at);
    if (!time) return undefined;
    const isLater = (/** @type {Stop} */ stop) => micros(axisTime(stop, this.order) ?? null) > time;
    for (const stop of this.#byPosition.values()) {
      if (isLater(stop)) {
        if (stop.position === 1) return stop;
        continue;
      }
      const next = this.knownAt(stop.position + 1);
      if (next ? isLater(next) : stop.position === this.total) return stop;
    }
    return undefined;
  }

  /** @param {string} nodeId @param {string | null} [at] chooses among a run's attempts @returns {Promise<Found>} */
  async ofId(nodeId, at) {
    const stop = this.knownAs(nodeId);
    return stop ? { stop } : this.#fetch({ stop: nodeId, at });
  }

  /** @param {string | null} at */
  async ofTime(at) {
    return this.knownBy(at) ?? (await this.#fetch({ at })).stop;
  }

  /** The nearest that there is. @param {number} wanted */
  async ofPosition(wanted) {
    const position = Math.max(1, Math.min(wanted, this.total ?? wanted));
    return this.knownAt(position) ?? (await this.#fetch({ position })).stop;
  }

  /** Fetch the stops that the next few steps will need. @param {Stop} stop */
  async fillAround({ position }) {
    const missing = [position - 1, position + 1, position - RESERVE, position + RESERVE]
      .map((near) => Math.max(1, Math.min(near, this.total ?? 1)))
      .find((near) => !this.knownAt(near));
    if (missing === undefined || !this.total || this.#filling) return;
    this.#filling = true;
    await this.#fetch({ position: missing }).finally(() => (this.#filling = false));
  }

  /** @param {Record<string, string | number | null | undefined>} params @returns {Promise<Found>} */
  #fetch(params) {
    const key = JSON.stringify(params);
    let request = this.#requests.get(key);
    if (request) return request;
    request = this.#source
      .ask("timeline/stop", { nodeId: this.focus, order: this.order, ...params, around: AROUND })
      .then((/** @type {import("./stops.js").Surroundings} */ found) => {
        this.learn([...found.before, ...(found.stop ? [found.stop] : []), ...found.after], found.total);
        return found;
      })
      .finally(() => this.#requests.delete(key));
    this.#requests.set(key, request);
    return request;
  }
}
