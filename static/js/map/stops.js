/** The times at which runs ended, as the slider's source. */

import { getJson } from "../shared/api.js";
import { counted, number } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";
import { isoOf, micros } from "../slider/instants.js";
import { ListedStops } from "../slider/listed-stops.js";

/** @typedef {import("../slider/stops.js").Stop} Stop */

export class RunEnds {
  /** @type {{time: string, runs: number, failures: number}[]} */
  #ends = [];
  /** @type {Promise<ListedStops> | undefined} */
  #listed;

  /** @type {import("../slider/source.js").Source} */
  source = {
    ask: async (route, params) => (await (this.#listed ??= this.#load())).answer(route, params),
    noun: () => "step",
    describeCursor: ({ position: { at }, stop, located }) =>
      at ? [`As of ${formatTime(isoOf(micros(at)))}`, ...(located && stop?.time === at ? this.#describe(stop) : [])] : ["Latest", "drag the handle or press Play to replay the runs"],
    describeStop: (stop) => [formatTime(stop.time), ...this.#describe(stop)],
    marks: (stop) => (this.#ends[stop.position - 1]?.failures ? ["failed"] : []),
    legend: { failed: "a run failed" },
    measures: { rowCount: "runs that ended" },
    jumps: { failure: { mark: "failed", label: "Failure", what: "failed run" } },
    sumsBuckets: true,
    usualBaseline: "a day before",
    hasVersions: true,
  };

  forget() {
    this.#listed = undefined;
  }

  async #load() {
    const { stops } = await getJson("map/timeline").catch((error) => {
      this.forget();
      throw error;
    });
    const ends = (this.#ends = /** @type {{time: string, runs: number, failures: number}[]} */ (stops));
    return new ListedStops(ends.map(({ time, runs }) => ({ time, rowCount: runs })), (kind, index) => kind === "failure" && ends[index].failures > 0, this.source);
  }

  /** @param {Stop} stop */
  #describe({ position }) {
    const { runs = 0, failures = 0 } = this.#ends[position - 1] ?? {};
    return [`${counted(runs, "run")} ended`, ...(failures ? [`${number(failures)} failed`] : [])];
  }
}
