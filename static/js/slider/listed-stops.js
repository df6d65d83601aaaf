/** Answers the slider's questions from a list of stops that is all at hand, as the API's timeline routes would. */

import { millis } from "./instants.js";

/** @typedef {import("./stops.js").Stop} Stop */
/** @typedef {Record<string, string | number | null | undefined>} Params */

const PLAIN_STOP = { initial: false, label: null, runId: null, state: null, durationMs: null, logicalDate: null, partition: null, partitionCount: 0, schemaChanged: null, sqlChanged: null };

export class ListedStops {
  #times;
  #isMarked;
  #sumsBuckets;

  /**
   * @param {{time: string, rowCount: number | null}[]} listed oldest first
   * @param {(kind: string, index: number) => boolean} isMarked whether a jump to a "change" or a "failure" lands there
   * @param {{sumsBuckets?: boolean}} source
   */
  constructor(listed, isMarked, { sumsBuckets = false } = {}) {
    /** @type {Stop[]} */
    this.all = listed.map((one, index) => ({ ...PLAIN_STOP, ...one, nodeId: one.time, position: index + 1 }));
    this.#times = listed.map(({ time }) => Date.parse(time));
    this.#isMarked = isMarked;
    this.#sumsBuckets = sumsBuckets;
  }

  /** @param {string} route @param {Params} params */
  answer(route, params) {
    return route === "timeline" ? this.#within(params) : route === "timeline/stop" ? this.#around(params) : this.#nearest(params);
  }

  /** The stop current at a time, or the first. @param {Params[string]} time null for the last */
  at(time) {
    return this.all[Math.max(0, this.#countBy(time) - 1)];
  }

  /** @param {Params[string]} time */
  #countBy(time) {
    const wanted = time ? millis(String(time)) : Infinity;
    return this.#times.findLastIndex((each) => each <= wanted) + 1;
  }

  /** @param {Params} params @returns {import("./stops.js").Timeline} */
  #within({ from, to, limit }) {
    const { all } = this;
    const stops = all.slice(from ? Math.max(0, this.#countBy(from) - 1) : 0, Math.max(1, this.#countBy(to)));
    const buckets = stops.length > Number(limit) ? this.#buckets(stops, Number(limit)) : [];
    const ends = { first: all[0]?.time ?? null, last: all.at(-1)?.time ?? null };
    return { total: all.length, count: stops.length, ...ends, hasLogicalDates: false, withoutLogicalDate: null, stops: buckets.length ? [] : stops, attempts: [], buckets };
  }

  /** @param {Stop[]} stops @param {number} limit @returns {import("./stops.js").Bucket[]} */
  #buckets(stops, limit) {
    const timeOf = (/** @type {Stop} */ stop) => this.#times[stop.position - 1];
    const [start, end] = [stops[0], stops[stops.length - 1]].map(timeOf);
    /** @type {Stop[][]} */
    const slots = [];
    for (const stop of stops) (slots[Math.floor(((timeOf(stop) - start) * limit) / (end - start + 1))] ??= []).push(stop);
    return slots.filter(Boolean).map((members) => {
      const [changes, failures] = ["change", "failure"].map((kind) => members.filter((stop) => this.#isMarked(kind, stop.position - 1)));
      const last = members[members.length - 1];
      const rowCount = Math.round(members.reduce((sum, stop) => sum + (stop.rowCount ?? 0), 0) / (this.#sumsBuckets ? 1 : members.length));
      const counts = { count: members.length, rowCount, durationMs: null, schemaChanges: changes.length, sqlChanges: 0, failures: failures.length, unfinished: 0 };
      return { from: members[0].time, to: last.time, ...counts, lastStop: last, lastChange: changes.at(-1) ?? null, lastAttempt: failures.at(-1) ?? null };
    });
  }

  /** @param {Params} params */
  #around({ at, stop: id, position, around }) {
    const { all } = this;
    const stop = all[Number(position) - 1] ?? this.at(id ?? at) ?? null;
    const [index, reach] = [(stop?.position ?? 1) - 1, Number(around ?? 0)];
    return { at: stop?.time ?? null, total: all.length, stop, before: all.slice(Math.max(0, index - reach), index), after: all.slice(index + 1, index + 1 + reach) };
  }

  /** @param {Params} params */
  #nearest({ at, kind, direction }) {
    const marked = this.all.filter((_, index) => this.#isMarked(String(kind), index));
    // From the open end of time, either direction finds one.
    const here = at ? this.at(at)?.position : direction === "next" ? 0 : Infinity;
    return { found: direction === "next" ? marked.find(({ position }) => position > here) : marked.findLast(({ position }) => position < here) };
  }
}
