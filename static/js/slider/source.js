/** Where a slider gets its stops, and the words and marks that it has for them. Here are those of lineage. */

import { ask } from "./stops.js";
import { describeCursor, describeStopInFull, nounOf } from "./words.js";

/** @typedef {import("./columns.js").MarkKind} MarkKind */
/** @typedef {import("./stops.js").Stop} Stop */

/** @typedef {{mark: MarkKind, label: string, what: string}} Jump */

/**
 * @typedef {object} Source
 * @property {typeof ask} ask answers as the API's timeline routes do
 * @property {(focus: string) => string} noun what a stop is
 * @property {(cursor: import("./cursor.js").Cursor) => string[]} describeCursor a heading, and then details
 * @property {typeof describeStopInFull} describeStop
 * @property {(stop: Stop, noun: string) => MarkKind[]} marks
 * @property {Partial<Record<MarkKind, string>>} legend
 * @property {Partial<Record<"rowCount" | "durationMs", string>>} measures what the bars show
 * @property {Partial<Record<"change" | "failure", Jump>>} jumps
 * @property {string} [usualBaseline] what Compare compares with, until a stop is chosen
 * @property {boolean} [sumsBuckets] a bucket's bar is the sum of its stops', not their mean
 * @property {boolean} [hasMarks] it answers `timeline/marks` too
 * @property {boolean} hasVersions stops can be compared, and the newest followed
 */

/** @type {Source} */
export const LINEAGE = {
  ask,
  noun: nounOf,
  describeCursor,
  describeStop: describeStopInFull,
  marks(stop, noun) {
    /** @type {(MarkKind | false | null)[]} */
    const kinds = [stop.schemaChanged && "schema", stop.sqlChanged && "sql", noun === "run" && stop.state !== "COMPLETED" && troubleOf(stop.state)];
    return kinds.flatMap((kind) => kind || []);
  },
  legend: { schema: "schema changed", sql: "SQL changed", upstream: "changed upstream", signal: "signal", failed: "failed", unfinished: "unfinished" },
  measures: { rowCount: "rows written", durationMs: "duration" },
  jumps: {
    change: { mark: "schema", label: "Change", what: "change of schema or SQL" },
    failure: { mark: "failed", label: "Failure", what: "failed or unfinished run" },
  },
  usualBaseline: "previous",
  hasMarks: true,
  hasVersions: true,
};

/** @param {string | null} state @returns {MarkKind} */
export function troubleOf(state) {
  return state === "FAILED" || state === "ABORTED" ? "failed" : "unfinished";
}
