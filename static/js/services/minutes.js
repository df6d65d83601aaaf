/** The minutes of a range as the slider's source. */

import { counted, number } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";
import { ListedStops } from "../slider/listed-stops.js";

/** @typedef {{time: string, requests: number, errors: number, unanswered: number, silent: string[], stopped: string[]}} Minute */
/** @typedef {{start: string, end: string, minutes: Minute[]}} Timeline */
/** @typedef {import("../slider/stops.js").Stop} Stop */

const NAMED = 3;

export class Minutes {
  /** @type {Timeline} */
  timeline = { start: "", end: "", minutes: [] };
  /** Changes only when the minutes do, since the slider then starts afresh. */
  edition = 0;
  #stops = new ListedStops([], () => false);

  /** @type {import("../slider/source.js").Source} */
  source = {
    // A range has at most a day of minutes, and each is drawn.
    ask: async (route, params) => this.#stops.answer(route, { ...params, limit: Infinity }),
    noun: () => "minute",
    describeCursor: ({ position }) => (position.at ? describe(this.#minuteOf(this.#stops.at(position.at))) : ["Whole range", "drag the handle to see one minute"]),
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
    const { minutes } = timeline;
    this.#stops = new ListedStops(
      minutes.map(({ time, requests }) => ({ time, rowCount: requests || null })),
      (kind, index) => (kind === "change" ? minutes[index].stopped.length > 0 : minutes[index].silent.some((name) => !minutes[index - 1]?.silent.includes(name))),
    );
  }

  /** The start of the minute that holds a time, or of the nearest. @param {string | null} at null for the last */
  startOf(at) {
    return this.#stops.at(at).time;
  }

  /** @param {Stop} stop */
  #minuteOf({ position }) {
    return this.timeline.minutes[Math.min(position, this.#stops.all.length) - 1];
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
