/** A timeline as the columns of the strip: one for each stop, attempt or bucket. */

import { millis } from "./instants.js";
import { Scale } from "./scale.js";
import { troubleOf } from "./source.js";
import { axisTime, lead } from "./stops.js";
import { describeAttempt, describeBucket } from "./words.js";

/** @typedef {import("./stops.js").Landmark} Landmark */
/** @typedef {import("./stops.js").Timeline} Timeline */
/** @typedef {import("./stops.js").Order} Order */
/** @typedef {import("./source.js").Source} Source */
/** @typedef {"schema" | "sql" | "failed" | "unfinished"} MarkKind */

/**
 * @typedef {object} Column
 * @property {string | null} time on the axis
 * @property {number} x
 * @property {Landmark | null} stop where the handle snaps to
 * @property {number | null} value its bar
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
 * @property {boolean} bucketed
 * @property {Order} order
 */

/** Room at each side for a handle at an open end of time. */
export const INSET = 30;
const UNDATED_GAP = 16;
const UNDATED_WIDTH = 44;

/** @param {Source} source @param {Timeline} timeline @param {import("./overview.js").Span | null} span @param {number} width @param {string} noun @param {Order} order @returns {Layout} */
export function layOut(source, timeline, span, width, noun, order) {
  const bucketed = timeline.buckets.length > 0;
  const measured = [...timeline.stops, ...timeline.buckets];
  const measure = /** @type {const} */ (["rowCount", "durationMs"]).find((name) => measured.some((item) => item[name])) ?? null;
  const all = bucketed ? timeline.buckets.map((bucket) => bucketColumn(bucket, measure, noun, order)) : singleColumns(source, timeline, measure, noun, order);

  const undated = all.filter((column) => !column.time);
  const dated = all.filter(({ time }) => time && span && millis(time) >= span.from && millis(time) <= span.to);
  const room = Math.min(Math.max(UNDATED_WIDTH, undated.length * UNDATED_GAP), span ? width / 5 : width - 2 * INSET);
  for (const [index, column] of undated.entries()) column.x = INSET / 2 + (room * (index + 0.5)) / undated.length;

  const start = undated.length ? INSET / 2 + room : 0;
  const times = dated.map((column) => millis(column.time));
  const scale = span && new Scale(span, start + INSET, width - INSET, bucketed ? [] : times);
  for (const [index, column] of dated.entries()) column.x = scale?.places[index] ?? scale?.x(times[index]) ?? 0;
  return { columns: [...undated, ...dated], scale, start, width, measure, bucketed, order };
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

/** @param {import("./stops.js").Bucket} bucket @param {Layout["measure"]} measure @param {string} noun @param {Order} order @returns {Column} */
function bucketColumn(bucket, measure, noun, order) {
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
    describe: () => describeBucket(bucket, noun, order),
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
