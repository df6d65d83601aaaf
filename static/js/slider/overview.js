/** The span of time in view, and what the server says lies in it. Times here are milliseconds. */

import { measureOf } from "./columns.js";
import { isoOfMillis, millis } from "./instants.js";

/** @typedef {{from: number, to: number}} Span */

const HOUR = 3_600_000;
/** @type {[name: string, length: number | null][]} */
export const PRESETS = [
  ["All history", null],
  ["Last year", 365 * 24 * HOUR],
  ["Last 30 days", 30 * 24 * HOUR],
  ["Last 7 days", 7 * 24 * HOUR],
  ["Last day", 24 * HOUR],
  ["Last hour", HOUR],
];

const SHORTEST = 10;
const MARGIN = 0.02;
const REST_MS = 120;
const MOST_STOPS = 500;
/** A longer history opens on its end, since the server would only sample all of it. */
const STOPS_ON_OPENING = 5000;
/** The server's limits, which are the years 1 and 9999. */
const CALENDAR = { from: millis("0001-01-03"), to: millis("9999-12-30") };

export class Overview {
  /** @type {import("./stops.js").Timeline | undefined} */
  timeline;
  /** They come after the timeline, since they take longer to find. @type {import("./stops.js").Marks | undefined} */
  marks;
  /** How many stops there is room for. */
  room = MOST_STOPS;
  /** @type {import("./stops.js").Order} */
  order = null;
  #focus = "";
  /** A span, or a length that ends with the history and moves as that grows, or null for all of it. @type {Span | number | null} */
  #chosen = null;
  #request = new AbortController();
  #timer = 0;
  #source;
  #listeners;

  /** @param {import("./source.js").Source} source @param {{onChange: () => void, onLoad: (timeline: import("./stops.js").Timeline, narrowed: boolean) => void, onFailure: (error: unknown) => void}} listeners */
  constructor(source, listeners) {
    this.#source = source;
    this.#listeners = listeners;
  }

  /** The whole dated history, if there is one. @returns {Span | null} */
  get extent() {
    const { first, last } = this.timeline ?? {};
    return first && last ? { from: millis(first), to: millis(last) } : null;
  }

  /** @returns {Span | null} */
  get span() {
    const { extent } = this;
    const chosen = this.#chosen;
    if (!extent) return null;
    if (typeof chosen === "number") return padded({ from: extent.to - chosen, to: extent.to });
    return chosen ?? padded(extent);
  }

  get name() {
    return PRESETS.find(([, length]) => length === this.#chosen)?.[0] ?? (typeof this.#chosen === "number" ? "Recent history" : "Zoomed in");
  }

  /** Whether the view reaches that end of the history. @param {keyof Span} end */
  reaches(end) {
    const { span, extent } = this;
    return !span || !extent || (end === "from" ? span.from <= extent.from : span.to >= extent.to);
  }

  /** @param {string} focus @param {import("./stops.js").Order} order */
  open(focus, order) {
    this.order = order;
    this.#focus = focus;
    this.#chosen = null;
    this.timeline = this.marks = undefined;
    this.#listeners.onChange();
    void this.load();
  }

  /** @param {Span | number | null} chosen */
  choose(chosen) {
    this.#chosen = chosen;
    this.#listeners.onChange();
    this.loadSoon();
  }

  /** @param {number} factor below 1 to zoom in @param {number} [fixed] the time that stays where it is */
  zoom(factor, fixed) {
    const { span, extent } = this;
    if (!span || !extent) return;
    const length = Math.max(SHORTEST, lengthOf(span) * factor);
    if (factor > 1 && length >= lengthOf(padded(extent))) return this.choose(null);
    const pivot = fixed !== undefined && fixed >= span.from && fixed <= span.to ? fixed : (span.from + span.to) / 2;
    this.#place(pivot - ((pivot - span.from) * length) / lengthOf(span), length);
  }

  /** @param {number} share of the view, negative for earlier */
  pan(share) {
    const { span } = this;
    if (span && !this.reaches(share < 0 ? "from" : "to")) this.#place(span.from + lengthOf(span) * share, lengthOf(span));
  }

  /** Bring a time into view, or the nearer end of the history. @param {number} time */
  reveal(time) {
    const { span } = this;
    if (!span || (time >= span.from && time <= span.to) || this.reaches(time < span.from ? "from" : "to")) return;
    this.#place(time - lengthOf(span) / 2, lengthOf(span));
  }

  loadSoon() {
    this.#request.abort();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.load(), REST_MS);
  }

  async load() {
    this.#request.abort();
    clearTimeout(this.#timer);
    const { signal } = (this.#request = new AbortController());
    const { span } = this;
    // An open start takes in what is undated, and an open end what has arrived since.
    const from = span && !this.reaches("from") ? isoOfMillis(Math.floor(span.from)) : null;
    const to = span && !this.reaches("to") ? isoOfMillis(Math.ceil(span.to)) : null;
    const limit = Math.max(20, Math.min(MOST_STOPS, this.room));
    const newest = this.timeline ? null : STOPS_ON_OPENING;
    /** @type {import("./stops.js").Timeline | undefined} */
    const timeline = await this.#source.ask("timeline", { nodeId: this.#focus, order: this.order, from, to, limit, newest }, signal).catch((error) => {
      if (!signal.aborted) this.#listeners.onFailure(error);
    });
    if (!timeline || signal.aborted) return;
    this.timeline = timeline;
    const start = newest && timeline.count < timeline.total && timeline.buckets[0]?.from;
    if (start && timeline.last) this.#chosen ??= millis(timeline.last) - millis(start);
    this.#listeners.onLoad(timeline, Boolean(start));
    if (this.#source.hasMarks) await this.#loadMarks(timeline, signal);
  }

  /** @param {import("./stops.js").Timeline} timeline @param {AbortSignal} signal */
  async #loadMarks(timeline, signal) {
    const { stops, attempts, buckets } = timeline;
    const times = [...[...stops, ...attempts].map(({ time }) => time), ...buckets.flatMap(({ from, to }) => [from, to])].filter(Boolean);
    // The ends of a bucket of logical dates say nothing of when its stops were written.
    if (!times.length || (this.order && buckets.length)) return;
    times.sort((first, second) => millis(first) - millis(second));
    const range = { from: times[0], to: this.reaches("to") ? null : times.at(-1), expected: buckets.length ? null : measureOf(timeline) };
    const marks = await this.#source.ask("timeline/marks", { nodeId: this.#focus, ...range }, signal).catch((error) => {
      if (!signal.aborted) this.#listeners.onFailure(error);
    });
    if (!marks || signal.aborted) return;
    this.marks = marks;
    this.#listeners.onChange();
  }

  /** @param {number} wanted its start @param {number} length */
  #place(wanted, length) {
    const { extent } = this;
    if (!extent) return;
    const margin = length * MARGIN;
    const bounds = [extent.from - margin, extent.to + margin - length];
    const from = Math.max(Math.min(...bounds), Math.min(Math.max(...bounds), wanted));
    this.choose(onCalendar({ from, to: from + length }));
  }
}

/** @param {Span} span */
function lengthOf({ from, to }) {
  return to - from;
}

/** @param {Span} span */
function padded(span) {
  const margin = lengthOf(span) ? Math.max(lengthOf(span) * MARGIN, SHORTEST / 2) : HOUR;
  return onCalendar({ from: span.from - margin, to: span.to + margin });
}

/** @param {Span} span */
function onCalendar({ from, to }) {
  return { from: Math.min(Math.max(from, CALENDAR.from), CALENDAR.to - SHORTEST), to: Math.max(Math.min(to, CALENDAR.to), CALENDAR.from + SHORTEST) };
}
