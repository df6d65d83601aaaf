/** What the slider says about stops, attempts and buckets. */

import { counted, number } from "../shared/numbers.js";
import { formatDuration, formatTime } from "../shared/time.js";
import { dayOfWall, isoOf, micros } from "./instants.js";

/** @typedef {import("./stops.js").Stop} Stop */
/** @typedef {import("./stops.js").Order} Order */

/** @type {Record<string, string>} */
const STATES = { FAILED: "Failed", ABORTED: "Aborted", RUNNING: "Unfinished", NEW: "Not started" };

/** @param {string} focus */
export function nounOf(focus) {
  return focus.startsWith("job:") ? "run" : "version";
}

/** @param {Stop} stop */
function stopTime(stop) {
  return stop.initial ? "Initial version" : timeOrUndated(stop.time);
}

/** @param {string | null} time */
function timeOrUndated(time) {
  return time ? formatTime(time) : "Undated";
}

/** "14 Mar 2026", with the UTC clock unless that is midnight. @param {string} date */
function logicalName(date) {
  const clock = date.slice(11, 16);
  return dayOfWall(new Date(date)) + (clock === "00:00" ? "" : ` ${clock} UTC`);
}

/** The data that it was run for. @param {{logicalDate: string | null, partition?: string | null, partitionCount?: number}} stop @param {Order} order */
function period({ logicalDate, partition, partitionCount = 0 }, order) {
  return present(
    logicalDate ? `for ${logicalName(logicalDate)}` : order && "no logical date",
    partition && (partitionCount > 1 ? `${partition} +${number(partitionCount - 1)}` : partition),
  );
}

/** "version 20 of 28". @param {Stop} stop @param {number} total @param {string} noun @param {Order} [order] */
function ordinal(stop, total, noun, order) {
  if (!stop.position) return "no run has read it";
  const place = `${number(stop.position)} of ${number(total)}`;
  return order ? `${place} by logical date` : `${noun} ${place}`;
}

/** @param {number} count @param {string} noun */
export function withoutLogicalDate(count, noun) {
  return `${counted(count, noun)} with no logical date ${count === 1 ? "comes" : "come"} first`;
}

/** @param {Stop} stop @param {string} noun */
function stopFacts(stop, noun) {
  return present(
    stop.initial && "from before any reported write",
    noun === "run" && STATES[stop.state ?? ""]?.toLowerCase(),
    stop.operation,
    stop.commitSeq && `commit ${stop.commitSeq}`,
    stop.label !== null && `@${stop.label}`,
    stop.rowCount !== null && counted(stop.rowCount, "row"),
    stop.schemaChanged && "schema changed",
    stop.sqlChanged && "SQL changed",
  );
}

/** The lines of a tooltip. @param {Stop} stop @param {number} total @param {string} noun @param {Order} order */
export function describeStopInFull(stop, total, noun, order) {
  return present(
    stopTime(stop),
    period(stop, order).join(" · "),
    [ordinal(stop, total, noun, order), ...stopFacts(stop, noun)].join(" · "),
    stop.durationMs ? `Took ${formatDuration(stop.durationMs)}` : null,
    stop.runId && `Run ${stop.runId}`,
  );
}

/** @param {number} low @param {number} high @param {string | null} measure */
export function describeExpected(low, high, measure) {
  const [least, most] = [Math.max(0, Math.floor(low)), Math.ceil(high)];
  return measure === "rowCount" ? `Expected ${number(least)} to ${counted(most, "row")}` : `Expected to take ${formatDuration(least)} to ${formatDuration(most)}`;
}

/** @param {import("./stops.js").Attempt} attempt */
export function describeAttempt(attempt) {
  return [timeOrUndated(attempt.time), ...period(attempt, null), attemptName(attempt), `Run ${attempt.runId}`];
}

/** @param {import("./stops.js").Attempt} attempt */
function attemptName(attempt) {
  return `${STATES[attempt.state]} attempt`;
}

/** @param {import("./source.js").Source} source @param {import("./stops.js").Bucket} bucket @param {string} noun @param {Order} order */
export function describeBucket(source, bucket, noun, order) {
  const { from, to, count, rowCount, durationMs, schemaChanges, sqlChanges, failures, unfinished } = bucket;
  const dates = from && to ? `For ${[...new Set([from, to].map(logicalName))].join(" to ")}` : "No logical date";
  return present(
    order ? dates : from ? rangeName(from, to) : "Undated",
    count > 0 && counted(count, noun),
    rowCount !== null && `${number(rowCount)} ${source.measures.rowCount}${source.sumsBuckets ? "" : " on average"}`,
    durationMs ? `Took ${formatDuration(durationMs)} on average` : null,
    schemaChanges > 0 && counted(schemaChanges, "schema change"),
    sqlChanges > 0 && counted(sqlChanges, "SQL change"),
    failures > 0 && counted(failures, "failed attempt"),
    unfinished > 0 && counted(unfinished, "unfinished attempt"),
  );
}

/** Where the cursor stands: a heading, and then details. @param {import("./cursor.js").Cursor} cursor @returns {string[]} */
export function describeCursor({ position, stop, attempt, target, located, index, order }) {
  const noun = nounOf(position.focus);
  const { view } = position;
  // The server takes an address's time with no zone for UTC, where Date would take it for local.
  const [at, from, to] = [position.at, position.from, position.to].map((time) => time && isoOf(micros(time)));
  if (view === "range") return [rangeName(from, to)];
  const total = index.total ?? 0;
  if (view === "time") return present(at ? `As of ${formatTime(at)}` : "Latest", located && currentAt(stop, at, total, noun));
  if (!located) return [target ? timeOrUndated(target.time) : "Loading…"];
  if (attempt) return [timeOrUndated(attempt.time), attemptName(attempt).toLowerCase(), ...period(attempt, order), "no version written"];
  return stop ? [stopTime(stop), ...period(stop, order), ordinal(stop, total, noun, order), ...stopFacts(stop, noun)] : [`No ${noun} yet`];
}

/** @param {string | null} from @param {string | null} to */
function rangeName(from, to) {
  const start = from ? formatTime(from, from.slice(0, 4) === to?.slice(0, 4) ? "short" : "full") : "The beginning";
  return `${start} to ${to ? formatTime(to) : "the latest"}`;
}

/** @param {Stop | null} stop @param {string | null} at @param {number} total @param {string} noun */
function currentAt(stop, at, total, noun) {
  if (!stop) return `no ${noun} yet`;
  return at && stop.time && micros(stop.time) > micros(at) ? `before the first ${noun}` : ordinal(stop, total, noun);
}

/** @param {...(string | false | null | undefined)} parts */
function present(...parts) {
  return parts.flatMap((part) => part || []);
}
