/** The minutes of a range as the slider's source. All are at hand, so it answers the slider's questions itself. */

import { counted, number } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";
import { millis } from "../slider/instants.js";

/** @typedef {{time: string, requests: number, errors: number, unanswered: number, silent: string[], stopped: string[]}} Minute */
/** @typedef {{start: string, end: string, minutes: Minute[]}} Timeline */
/** @typedef {import("../slider/stops.js").Stop} Stop */
/** @typedef {Record<string, string | number | null | undefined>} Params */

const MINUTE = 60_000;
const NAMED = 3;
const PLAIN_STOP = { initial: false, label: null, runId: null, state: null, durationMs: null, logicalDate: null, partition: null, partitionCount: 0, schemaChanged: null, sqlChanged: null };

export class Minutes {
  /** @type {Timeline} */
  timeline = { start: "", end: "", minutes: [] };
  /** Changes only when the minutes do, since the slider then starts afresh. */
  edition = 0;
  /** @type {Stop[]} */
  #stops = [];

  /** @type {import("../slider/source.js").Source} */
  source = {
    ask: async (route, params) => (route === "timeline" ? this.#within(params) : route === "timeline/stop" ? this.#around(params) : this.#nearest(params)),
    noun: () => "minute",
    describeCursor: ({ position }) => (position.at ? describe(this.#minuteOf(this.#stopAt(position.at))) : ["Whole range", "drag the handle to see one minute"]),
    describeStop: (stop) => describe(this.#minuteOf(stop)),
    marks: (stop) => {
      const { silent, stopped } = this.#minuteOf(stop);
      return [...(silent.length ? /** @type {const} */ (["failed"]) : []), ...(stopped.length ? /** @type {const} */ (["schema"]) : [])];
    },
    legend: { failed: "a callee does not answer", schema: "traffic stopped" },
    measures: { rowCount: "requests" },
    jumps: {
      change: { mark: "schema", label: "Stoppage", what: "minute in which traffic stopped" },
      failure: { mark: "failed", label: "Outage", what: "minute in which a callee stopped answering" },
    },
    hasVersions: false,
  };

  /** @param {Timeline} timeline */
  take(timeline) {
    if (timeline === this.timeline) return;
    if (JSON.stringify(timeline) !== JSON.stringify(this.timeline)) this.edition++;
    this.timeline = timeline;
    this.#stops = timeline.minutes.map(({ time, requests }, index) => ({ ...PLAIN_STOP, nodeId: time, time, position: index + 1, rowCount: requests || null }));
  }

  /** The start of the minute that holds a time, or of the nearest. @param {string | null} at null for the last */
  startOf(at) {
    return this.#stopAt(at).time;
  }

  /** @param {Stop} stop */
  #minuteOf({ position }) {
    return this.timeline.minutes[Math.min(position, this.#stops.length) - 1];
  }

  /** @param {Params[string]} at */
  #stopAt(at) {
    const index = at ? Math.floor((millis(String(at)) - millis(this.timeline.start)) / MINUTE) : Infinity;
    return this.#stops[Math.max(0, Math.min(index, this.#stops.length - 1))];
  }

  /** @param {Params} params @returns {import("../slider/stops.js").Timeline} */
  #within({ from, to }) {
    const all = this.#stops;
    const stops = all.slice(from ? this.#stopAt(from).position - 1 : 0, this.#stopAt(to).position);
    const ends = { first: all[0].time, last: this.#stopAt(null).time };
    return { total: all.length, count: stops.length, ...ends, hasLogicalDates: false, withoutLogicalDate: null, stops, attempts: [], buckets: [] };
  }

  /** @param {Params} params */
  #around({ at, position }) {
    const stop = this.#stops[Number(position) - 1] ?? this.#stopAt(at);
    return { at: stop.time, total: this.#stops.length, stop, before: this.#stops.slice(0, stop.position - 1), after: this.#stops.slice(stop.position) };
  }

  /** @param {Params} params */
  #nearest({ at, kind, direction }) {
    const { minutes } = this.timeline;
    const starts = this.#stops.filter((_, index) =>
      kind === "change" ? minutes[index].stopped.length : minutes[index].silent.some((name) => !minutes[index - 1]?.silent.includes(name)),
    );
    // From the whole range, either direction finds one.
    const here = at ? this.#stopAt(at).position : direction === "next" ? 0 : Infinity;
    return { found: direction === "next" ? starts.find(({ position }) => position > here) : starts.findLast(({ position }) => position < here) };
  }
}

/** A heading, and then details. @param {Minute} minute */
function describe({ time, requests, errors, unanswered, silent, stopped }) {
  const counts = [counted(requests, "request"), errors && counted(errors, "error"), unanswered && `${number(unanswered)} unanswered`];
  const trouble = [silent.length && `no answer from ${some(silent)}`, stopped.length && `traffic from ${some(stopped)} stopped`];
  return [formatTime(time, "short"), ...[...counts, ...trouble].flatMap((part) => part || [])];
}

/** @param {string[]} names */
function some(names) {
  return names.slice(0, NAMED).join(", ") + (names.length > NAMED ? ` and ${names.length - NAMED} more` : "");
}
