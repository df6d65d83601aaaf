/** The /map page. State flows one way: the address, then a picture, then the parts. */

import { ApiError, getJson, siteUrl } from "../shared/api.js";
import { element, required } from "../shared/dom.js";
import { counted, number } from "../shared/numbers.js";
import { formatTime, onZoneChange, zoneLabel } from "../shared/time.js";
import { DAY, isoOf, micros } from "../slider/instants.js";
import { createSlider } from "../slider/slider.js";
import { connectToggles, onPress, press, showStatusLine, showToggles, statusParts } from "../viewer/controls.js";
import { hideFailure, isPassing, showFailure, showNotice } from "../viewer/failure.js";
import { Find } from "../viewer/find.js";
import { Loader } from "../viewer/loader.js";
import { connectSharing } from "../viewer/sharing.js";
import { Store } from "../viewer/store.js";
import { Panel } from "./panel.js";
import { Stage } from "./stage.js";
import { closing, formatState, mapQuery, opening, parseState } from "./state.js";
import { RunEnds } from "./stops.js";
import { showTable } from "./table.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./stage.js").Shown} Shown */

const viewer = required("#viewer", HTMLElement);
const [groupings, colours] = ["#groupings", "#colours"].map((selector) => required(selector, HTMLElement));
const store = new Store({ parseState, formatState }, refresh);
/** @type {Loader<import("./stage.js").Picture>} */
const loader = new Loader("map");
/** The card or frame that the newest change asked for. @type {string | undefined} */
let sought;
/** Counts changes of state, so that work for an old one can tell that it is late. */
let turn = 0;

/** @param {Partial<State>} change @param {string} [key] what must then be in sight */
function update(change, key = change.show ?? undefined) {
  sought = key;
  store.update(change);
}

/** @type {import("./stage.js").Actions} */
const actions = {
  select: (select) => update(select ? { select, hidePanel: false } : { select }),
  open: (group) => update(opening(store.state, group.id), group.id),
  close: (frame) => stage.shown && update(closing(stage.shown, frame), frame.id),
  versionsUrl: ({ id, rows: [row] }) => siteUrl("graph", store.state.at && row.id !== id ? { nodeId: row.id, moment: store.state.at } : { nodeId: id, at: store.state.at }),
};
const stage = new Stage(actions);
const panel = new Panel(update);
const runEnds = new RunEnds();
const find = new Find(stage, () => stage.shown && showTable(stage.shown, find.matches, actions), { reveal: ({ id }) => update({ show: id, select: id }), search: searchDatasets });
const slider = createSlider(
  required("#slider", HTMLElement),
  {
    onMove: ({ at, compare }, how) => store.update(compare === undefined ? { at } : { compareAt: baselineFor(compare), select: null }, how),
    onNeighbours: (moves) => loader.fetchAhead(moves.map(({ at = null }) => mapQuery({ ...store.state, at }))),
    onNewEvents() {
      loader.forget();
      runEnds.forget();
      refresh();
    },
  },
  runEnds.source,
);

onPress(groupings, (group) => update({ group, open: [], close: [] }));
onPress(colours, (colour) => update({ colour, incident: null, compareAt: null }));
required("#close-all", HTMLElement).addEventListener("click", () => update({ open: [], close: [], show: null, select: null }));
connectToggles(store);
connectSharing({
  pinned: () => stage.shown && { search: formatState({ ...stage.shown.state, at: momentOf(stage.shown) }), note: "It stays on this moment as new events arrive." },
  drawn: () => stage.shown && { route: "map", query: mapQuery(stage.shown.state), select: stage.shown.state.select },
});
onZoneChange(() => stage.shown && paint(stage.shown));
refresh();

/** @param {Shown} shown */
function momentOf({ picture, state }) {
  return state.at ?? picture.lastEvent ?? null;
}

/** @param {string | null} compare as the slider spells it */
function baselineFor(compare) {
  if (compare !== "previous") return compare;
  return isoOf(micros((stage.shown && momentOf(stage.shown)) ?? new Date().toISOString()) - DAY);
}

/** @param {string} q @param {AbortSignal} signal */
async function searchDatasets(q, signal) {
  /** @type {{results: import("../shell/search-result.js").Hit[]}} */
  const { results } = await getJson("find", { q }, signal);
  return results.filter(({ kind }) => kind === "dataset").map(({ nodeId, text, where }) => ({ id: nodeId, name: text, namespace: where }));
}

function refresh() {
  const mine = ++turn;
  const { state } = store;
  const key = sought;
  sought = undefined;
  press(groupings, state.group);
  press(colours, state.incident || state.compareAt ? "" : state.colour);
  showToggles(state);
  viewer.classList.toggle("without-panel", state.hidePanel);
  viewer.dataset.state = "loading";
  loader.load({
    query: mapQuery(state),
    onFailure: fail,
    onPicture(picture) {
      if (mine === turn) viewer.dataset.state = "ready";
      hideFailure();
      paint({ picture, state }, key);
    },
  });
  const { at, compareAt } = state;
  slider.show({ view: "time", focus: "map", nodeId: null, at, from: null, to: null, live: !at, compare: compareAt, baseline: compareAt ? { nodeId: compareAt, time: compareAt } : null });
}

/** @param {Shown} shown @param {string} [key] */
function paint(shown, key) {
  viewer.classList.remove("empty");
  viewer.classList.toggle("as-table", shown.state.table);
  stage.show(shown, key);
  find.refresh();
  showTable(shown, find.matches, actions);
  showStatus(shown);
  panel.show(shown);
}

/** @param {Shown} shown */
function showStatus({ picture, state }) {
  const part = statusParts((/** @type {Partial<State>} */ change) => update(change));
  const { counts, comparison, reached } = picture;
  const parts = [
    comparison && part(`Since ${formatTime(comparison.time, "short")}: ${comparison.note}`, "Stop comparing", { compareAt: null }, "finding"),
    reached !== undefined && part(`The incident reached ${counted(reached, "dataset")}.`, "Hide its spread", { incident: null }, "finding"),
    part(counts.datasets ? counted(counts.datasets, "dataset") : "No dataset had been named by then"),
    counts.folded > 0 && part(`${number(counts.folded)} in closed groups: click one, or zoom in on it`),
    picture.truncated && part(`Some groups stay closed, to keep to ${number(state.maxNodes)} cards. Close others first`, "", {}, "cut"),
    picture.hidden && part("Some datasets border on what you may not see", "", {}, "cut"),
    part(`Times in ${zoneLabel()}`),
  ];
  showStatusLine(parts.flatMap((each) => each || []));
}

/** @param {unknown} error */
function fail(error) {
  loader.cancel();
  viewer.dataset.state = "failed";
  viewer.classList.toggle("empty", !stage.shown);
  if (error instanceof ApiError && !isPassing(error)) showNotice("This cannot be drawn", error.message, element("p", null, element("a", { href: siteUrl("map") }, "Open the whole map")));
  else showFailure(error, "", refresh);
}
