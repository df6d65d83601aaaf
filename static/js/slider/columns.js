/** A timeline as the columns of the strip: one for each stop, attempt or bucket. */

import { millis } from "./instants.js";
import { Scale } from "./scale.js";
import { troubleOf } from "./source.js";
import { axisTime, lead } from "./stops.js";
import { describeAttempt, describeBucket, describeExpected } from "./words.js";

/** @typedef {import("./stops.js").Landmark} Landmark */
/** @typedef {import("./stops.js").Timeline} Timeline */
/** @typedef {import("./stops.js").Order} Order */
/** @typedef {import("./source.js").Source} Source */
/** @typedef {"schema" | "sql" | "upstream" | "signal" | "failed" | "unfinished"} MarkKind */

/**
 * @typedef {object} Column
 * @property {string | null} time on the axis
 * @property {number} x
 * @property {Landmark | null} stop where the handle snaps to
 * @property {number | null} value its bar
 * @property {{low: number, high: number}} [expected] the range that its bar was expected in
 * @property {{kind: MarkKind, target: Landmark}[]} marks
 * @property {() => string[]} describe
 */

/**
 * @typedef {object} Layout
 * @property {Column[]} columns left to right
 * @property {Scale | null} scale none if nothing is dated
 * @property {number} start where the dated part begins
 * @property {number} width
 * @property {"rowCount" | "durationMs" | null} measure what the bars show
 * @property {{from: number, to: number}[]} incidents the stretches in which it was in one, in pixels
 * @property {boolean} bucketed
 * @property {Order} order
 */

/** Room at each side for a handle at an open end of time. */
export const INSET = 30;
const UNDATED_GAP = 16;
const UNDATED_WIDTH = 44;
const MOST_LINES = 6;

/** What the bars show. @param {Timeline} timeline */
export function measureOf({ stops, buckets }) {
  return /** @type {const} */ (["rowCount", "durationMs"]).find((name) => [...stops, ...buckets].some((item) => item[name])) ?? null;
}

/** @param {Source} source @param {Timeline} timeline @param {import("./overview.js").Overview} overview @param {number} width @param {string} noun @returns {Layout} */
export function layOut(source, timeline, { span, order, marks }, width, noun) {
  const bucketed = timeline.buckets.length > 0;
  const measure = measureOf(timeline);
  const all = bucketed ? timeline.buckets.map((bucket) => bucketColumn(source, bucket, measure, noun, order)) : singleColumns(source, timeline, measure, noun, order);

  if (marks) addMarks(all, marks, bucketed ? timeline.buckets : [], measure);
  const undated = all.filter((column) => !column.time);
  const dated = all.filter(({ time }) => time && span && millis(time) >= span.from && millis(time) <= span.to);
  const room = Math.min(Math.max(UNDATED_WIDTH, undated.length * UNDATED_GAP), span ? width / 5 : width - 2 * INSET);
  for (const [index, column] of undated.entries()) column.x = INSET / 2 + (room * (index + 0.5)) / undated.length;

  const start = undated.length ? INSET / 2 + room : 0;
  const times = dated.map((column) => millis(column.time));
  const scale = span && new Scale(span, start + INSET, width - INSET, bucketed ? [] : times);
  for (const [index, column] of dated.entries()) column.x = scale?.places[index] ?? scale?.x(times[index]) ?? 0;
  const spans = scale && !order ? (marks?.incidents ?? []) : [];
  const incidents = spans.map(({ from, to }) => ({ from: scale?.x(millis(from)) ?? 0, to: scale?.x(to ? millis(to) : Infinity) ?? 0 }));
  return { columns: [...undated, ...dated], scale, start, width, measure, incidents, bucketed, order };
}

/** @param {Column[]} columns @param {import("./stops.js").Marks} marks @param {import("./stops.js").Bucket[]} buckets one for each column, if there are any @param {Layout["measure"]} measure */
function addMarks(columns, { upstream, signals, expected }, buckets, measure) {
  const byId = new Map(columns.map((column) => [column.stop?.nodeId, column]));
  /** @param {Landmark} landmark */
  const columnOf = ({ nodeId, time }) => (buckets.length ? columns[buckets.findIndex(({ from, to }) => millis(from) <= millis(time) && millis(time) <= millis(to))] : byId.get(nodeId));
  /** @type {Map<Column, string[]>} */
  const lines = new Map();
  for (const { nodeId, low, high } of buckets.length ? [] : expected) {
    const column = byId.get(nodeId);
    if (!column) continue;
    column.expected = { low, high };
    lines.set(column, [describeExpected(low, high, measure)]);
  }
  for (const [kind, found] of /** @type {const} */ ([["signal", signals], ["upstream", upstream]])) {
    for (const { nodeId, time, summary } of found) {
      const column = columnOf({ nodeId, time });
      if (!column) continue;
      column.marks = [...column.marks.filter((mark) => mark.kind !== kind), { kind, target: buckets.length ? { nodeId, time } : (column.stop ?? { nodeId, time }) }];
      lines.set(column, [...(lines.get(column) ?? []), summary].slice(-MOST_LINES));
    }
  }
  for (const [column, more] of lines) {
    const { describe } = column;
    column.describe = () => [...describe(), ...more];
  }
}

/** @param {Source} source @param {Timeline} timeline @param {Layout["measure"]} measure @param {string} noun @param {Order} order @returns {Column[]} */
function singleColumns(source, { stops, attempts, total }, measure, noun, order) {
  // A job's failed run is a stop already.
  const beside = attempts.filter((attempt) => !stops.some((stop) => stop.nodeId === attempt.nodeId && stop.time === attempt.startedAt));
  const columns = [
    ...beside.map((attempt) => ({
      shows: attempt,
      x: 0,
      stop: null,
      value: null,
      marks: marksOf({ [troubleOf(attempt.state)]: attempt }),
      describe: () => describeAttempt(attempt),
    })),
    ...stops.map((stop) => ({
      shows: stop,
      x: 0,
      stop,
      value: measure && stop[measure],
      marks: source.marks(stop, noun).map((kind) => ({ kind, target: stop })),
      describe: () => source.describeStop(stop, total, noun, order),
    })),
  ];
  // The sort is stable, so stops that tie keep the server's order.
  columns.sort((first, second) => lead(first.shows, second.shows, order));
  return columns.map(({ shows, ...column }) => ({ ...column, time: axisTime(shows, order) ?? null }));
}

/** @param {import("./source.js").Source} source @param {import("./stops.js").Bucket} bucket @param {Layout["measure"]} measure @param {string} noun @param {Order} order @returns {Column} */
function bucketColumn(source, bucket, measure, noun, order) {
  // Near enough to place the handle by, until the stop itself has been fetched.
  const dated = (/** @type {Landmark | null} */ landmark) => (order && landmark ? { ...landmark, logicalDate: bucket.to } : landmark);
  const [lastStop, lastChange, lastAttempt] = [bucket.lastStop, bucket.lastChange, bucket.lastAttempt].map(dated);
  return {
    time: bucket.to,
    x: 0,
    stop: lastStop,
    value: measure && bucket[measure],
    marks: marksOf({
      schema: bucket.schemaChanges > 0 && lastChange,
      sql: bucket.sqlChanges > 0 && lastChange,
      [bucket.failures ? "failed" : "unfinished"]: lastAttempt,
    }),
    describe: () => describeBucket(source, bucket, noun, order),
  };
}

/** @param {Partial<Record<MarkKind, Landmark | false | null>>} targets */
function marksOf(targets) {
  return Object.entries(targets).flatMap(([kind, target]) => (target ? [{ kind: /** @type {MarkKind} */ (kind), target }] : []));
}

/** @param {Column[]} columns @param {number} x */
export function nearest(columns, x) {
  /** @type {Column | undefined} */
  let best;
  for (const column of columns) if (!best || Math.abs(column.x - x) <= Math.abs(best.x - x)) best = column;
  return best;
}
