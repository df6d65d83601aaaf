/** The timeline routes of the API. Times are the server's own strings, or null for what is undated. */

import { getJson } from "../shared/api.js";
import { micros } from "./instants.js";

/** @typedef {"logical" | null} Order */
/** Not every reply gives the logical date. @typedef {{nodeId: string, time: string | null, logicalDate?: string | null}} Landmark */

/**
 * @typedef {object} Stop
 * @property {string} nodeId
 * @property {string | null} time
 * @property {number} position
 * @property {boolean} initial
 * @property {string | null} label
 * @property {string | null} runId
 * @property {string | null} state
 * @property {number | null} rowCount
 * @property {number | null} durationMs
 * @property {string | null} [endedAt]
 * @property {string | null} logicalDate
 * @property {string | null} partition
 * @property {number} partitionCount
 * @property {string | null} [operation]
 * @property {string | null} [commitSeq]
 * @property {boolean | null} schemaChanged
 * @property {boolean | null} sqlChanged
 */

/** @typedef {Landmark & {runId: string, state: string, startedAt: string | null, logicalDate: string | null}} Attempt */

/**
 * @typedef {object} Bucket
 * @property {string | null} from
 * @property {string | null} to
 * @property {number} count
 * @property {number | null} rowCount
 * @property {number | null} durationMs
 * @property {number} schemaChanges
 * @property {number} sqlChanges
 * @property {number} failures
 * @property {number} unfinished
 * @property {Landmark | null} lastStop
 * @property {Landmark | null} lastChange
 * @property {Landmark | null} lastAttempt
 */

/** @typedef {{total: number, count: number, first: string | null, last: string | null, hasLogicalDates: boolean, withoutLogicalDate: number | null, stops: Stop[], attempts: Attempt[], buckets: Bucket[], sampled?: boolean}} Timeline */
/** @typedef {Landmark & {summary: string}} Mark */
/** @typedef {{upstream: Mark[], truncated: boolean, signals: Mark[], incidents: {id: string, from: string | null, to: string | null}[], expected: {nodeId: string, low: number, high: number}[]}} Marks */
/** @typedef {{nodeId: string, focus: string, total: number, stop: Stop | null, before: Stop[], after: Stop[], attempt: Attempt | null}} Surroundings */

/** @param {string} route @param {Record<string, string | number | null | undefined>} params @param {AbortSignal} [signal] */
export function ask(route, params, signal) {
  // Where an id can be read in two ways, the page's address says which is meant.
  const address = new URLSearchParams(location.search);
  return getJson(route, { ...params, namespace: address.get("namespace"), name: address.get("name") }, signal);
}

/** Where it lies on the axis: null if it is undated, and undefined if that is not known yet. @param {Landmark} landmark @param {Order} order */
export function axisTime(landmark, order) {
  return order ? landmark.logicalDate : landmark.time;
}

/** Above 0 if the first comes after the second. @param {Landmark} first @param {Landmark} second @param {Order} order */
export function lead(first, second, order) {
  const [one, other] = [first, second].map((landmark) => micros(axisTime(landmark, order) ?? null));
  return Number(one - other || micros(first.time) - micros(second.time));
}

/** The stop current at a time: the newest for null, and the first if none is that early. @param {string} plainId @param {string | null} at @returns {Promise<{stop: Landmark | null, at: string | null}>} */
export function stopAt(plainId, at) {
  return ask("timeline/stop", { nodeId: plainId, at });
}

/** Of a version or run. @param {string} nodeId @returns {Promise<{focus: string, nodeId: string}>} */
export async function describeStop(nodeId) {
  return ask("timeline/stop", { nodeId });
}

/** The first time at which a stop shows as it does in the version view: that of a version, or of a run's end. @param {string} plainId @param {string} stopId */
export async function timeOfStop(plainId, stopId) {
  /** @type {Surroundings} */
  const { stop, attempt } = await ask("timeline/stop", { nodeId: plainId, stop: stopId });
  if (attempt || !stop?.time || !plainId.startsWith("job:")) return (attempt ?? stop)?.time ?? null;
  return stop.endedAt ?? stop.time;
}
