/** The line under the graph: what it holds, what it leaves out, and how to get that back. */

import { counted, number } from "../shared/numbers.js";
import { zoneLabel } from "../shared/time.js";
import { showStatusLine, statusParts } from "./controls.js";
import { findingsOf } from "./findings.js";
import { hasMark } from "./picture.js";

/** @typedef {import("./state.js").State} State */

const LARGER_GRAPHS = [5000, 10_000];

/** @param {import("./stage.js").Shown} shown @param {(change: Partial<State>) => void} update */
export function showStatus(shown, update) {
  const { picture, state, place } = shown;
  const { counts } = picture;
  const part = statusParts(update);

  const parts = [...findingsOf(shown).map((finding) => part(...finding, "finding")), part(summary(picture))];
  if (state.services) parts.push(part(counts.services ? counted(counts.services, "service") : "No span shows a service using this data then"));
  const larger = LARGER_GRAPHS.find((size) => size > state.maxNodes);
  if (picture.truncated && larger) {
    parts.push(part(`Cut short at ${number(state.maxNodes)} nodes.`, `Show up to ${number(larger)}`, { maxNodes: larger }, "cut"));
  } else if (picture.truncated) {
    parts.push(part(`Cut short at ${number(state.maxNodes)} nodes: lower the depth, or pick one direction`, "", {}, "cut"));
  }
  if (picture.hidden) parts.push(part("Some paths lead to datasets or jobs that you may not see", "", {}, "cut"));
  if (counts.beyond) parts.push(part(`${number(counts.beyond)} more behind the + chips`));
  if (counts.hiddenJobs) parts.push(part(`${counted(counts.hiddenJobs, "job")} hidden.`, "Show runs", { hideRuns: false }));
  if (counts.hiddenByNamespace) {
    parts.push(part(`${number(counts.hiddenByNamespace)} in other namespaces.`, "Show all namespaces", { onlyNamespace: [] }));
  }
  if (counts.hiddenByPattern) parts.push(part(`${number(counts.hiddenByPattern)} hidden by pattern.`, "Show them", { hide: [] }));
  if (counts.folded) parts.push(part(`${number(counts.folded)} folded away.`, "Unfold all", { folded: false, fold: [], unfold: [] }));
  if (state.view !== place.view) parts.push(part(`No version or run is recorded${state.at ? " by then" : ""}, so this is the view as of a time`));
  if (counts.datasets + counts.jobs === 1 && state.depth > 0 && !picture.truncated && !picture.hidden) parts.push(lonely(state, part));
  if (picture.edges.some((edge) => hasMark(edge, "uncertain"))) parts.push(part("Dashed: it is not certain which version was read"));
  showStatusLine([...parts, part(`Times in ${zoneLabel()}`)]);
}

/** @param {import("./picture.js").Picture} picture */
function summary({ view, counts }) {
  const datasets = counted(counts.datasets, "dataset");
  if (view !== "version") return `${datasets}, ${counted(counts.jobs, "job")}`;
  const versions = counts.versions > counts.datasets ? `${counted(counts.versions, "version")} of ` : "";
  return `${versions}${datasets}, ${counted(counts.runs, "run")}`;
}

/** @param {State} state @param {(text: string, remedy?: string, change?: Partial<State>) => HTMLElement} part */
function lonely(state, part) {
  if (state.direction !== "both") return part(`Nothing lies ${state.direction}.`, "Look both ways", { direction: "both" });
  return part("Nothing is joined to it at this moment: try the slider, or All in a range");
}
