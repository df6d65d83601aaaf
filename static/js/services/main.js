/** The /services page. State flows one way: the address, then the range's minutes, then a picture, then the parts. */

import { ApiError, getJson, siteUrl } from "../shared/api.js";
import { element, required } from "../shared/dom.js";
import { onZoneChange } from "../shared/time.js";
import { micros } from "../slider/instants.js";
import { createSlider } from "../slider/slider.js";
import { hideFailure, isPassing, showFailure, showNotice } from "../viewer/failure.js";
import { Find } from "../viewer/find.js";
import { Loader } from "../viewer/loader.js";
import { connectSharing } from "../viewer/sharing.js";
import { Store } from "../viewer/store.js";
import { Minutes } from "./minutes.js";
import { Panel } from "./panel.js";
import { Stage } from "./stage.js";
import { formatState, minuteQuery, parseState, rangeQuery } from "./state.js";
import { showStatus } from "./status.js";
import { showTable } from "./table.js";
import { Toolbar } from "./toolbar.js";

/** @typedef {import("./state.js").State} State */

const RENEW_MS = 15_000;

const viewer = required("#viewer", HTMLElement);
const store = new Store({ parseState, formatState }, () => void refresh());
const update = (/** @type {Partial<State>} */ change) => store.update(change);
/** @type {Loader<import("./picture.js").Picture>} */
const loader = new Loader("services/graph");
const minutes = new Minutes();
const stage = new Stage({ onSelect: (select) => update(select ? { select, hidePanel: false } : { select }), onFocus: (around) => update({ around }) });
const toolbar = new Toolbar(store, switchView);
const panel = new Panel(({ at, ...wishes }) => update({ ...wishes, ...(at && moved(at)) }));
const find = new Find(stage, () => stage.shown && showTable(stage.shown, find.matches, update));
const slider = createSlider(
  required("#slider", HTMLElement),
  {
    onMove: ({ at = null }, how) => store.update(moved(at), how),
    onNeighbours: (moves) => loader.fetchAhead(moves.map(({ at = null }) => minuteQuery({ ...store.state, ...moved(at) }, reading))),
    onNewEvents: () => (outdated = true),
  },
  minutes.source,
);

/** Names the rows that the server derived, so that a step of the slider need not derive them again. */
let reading = newReading();
let outdated = false;
/** @type {{key: string, reply: Promise<import("./minutes.js").Timeline>} | undefined} */
let asked;
/** Counts changes of state, so that work for an old one can tell that it is late. */
let turn = 0;

connectSharing({
  pinned: () => stage.shown && { search: formatState(stage.shown.state), note: "It stays on this range as new spans arrive." },
  drawn: () => stage.shown && { route: "services/graph", query: stage.shown.query, select: stage.shown.state.select },
});
onZoneChange(() => stage.shown && paint(stage.shown));
setInterval(() => {
  const { from, to, at } = store.state;
  // Nothing may move under someone who is looking at one minute.
  if (!document.hidden && !at && viewer.dataset.state === "ready" && (outdated || !(from || to))) renew();
}, RENEW_MS);
void refresh();

function newReading() {
  return crypto.getRandomValues(new Uint32Array(2)).join("");
}

function renew() {
  [reading, outdated] = [newReading(), false];
  loader.forget();
  void refresh();
}

/** Until a range has loaded, there is no minute to go to. @param {boolean} wholeRange */
function switchView(wholeRange) {
  if (wholeRange) update(moved(null));
  else if (minutes.timeline.minutes.length) update(moved(store.state.at ?? minutes.startOf(null)));
}

/** Going to a minute also fixes the range, which would else slide on as spans arrive. @param {string | null} at @returns {Partial<State>} */
function moved(at) {
  return at ? { at: minutes.startOf(at), from: minutes.timeline.start, to: minutes.timeline.end } : { at };
}

async function refresh() {
  const mine = ++turn;
  toolbar.show(store.state);
  viewer.classList.toggle("without-panel", store.state.hidePanel);
  viewer.dataset.state = "loading";
  const range = rangeQuery(store.state, reading);
  if (asked?.key !== range.toString()) asked = { key: range.toString(), reply: getJson("services/timeline", range) };
  const timeline = await asked.reply.catch((error) => void (mine === turn && fail(error)));
  if (!timeline || mine !== turn) return;

  minutes.take(timeline);
  const state = { ...store.state, from: timeline.start, to: timeline.end };
  const query = minuteQuery(state, reading);
  /** @param {string | null} at */
  const showSlider = (at) => slider.show({ view: "time", focus: String(minutes.edition), nodeId: null, at: at && minutes.startOf(at), from: null, to: null, live: false });
  // Only the server can read a time that is not ISO 8601.
  const isReadable = !state.at || micros(state.at);
  if (isReadable) showSlider(state.at);
  loader.load({
    query,
    onFailure: fail,
    onPicture(picture) {
      if (mine === turn) viewer.dataset.state = "ready";
      if (picture.cards.length) hideFailure();
      else showNotice("Nothing to draw", "No span, run or declared edge in this range passes the filters.", afresh());
      paint({ picture, state, query });
      if (mine === turn && !isReadable) showSlider(picture.start);
    },
  });
}

/** @param {import("./picture.js").Shown} shown */
function paint(shown) {
  viewer.classList.remove("empty");
  viewer.classList.toggle("as-table", shown.state.table);
  stage.show(shown);
  find.refresh();
  showTable(shown, find.matches, update);
  toolbar.showContents(shown, minutes.timeline);
  showStatus(shown, update);
  panel.show(shown);
}

/** @param {unknown} error */
function fail(error) {
  loader.cancel();
  asked = undefined;
  viewer.dataset.state = "failed";
  viewer.classList.toggle("empty", !stage.shown);
  if (error instanceof ApiError && !isPassing(error)) showNotice("This cannot be drawn", error.message, afresh());
  else showFailure(error, "", renew);
}

function afresh() {
  return element("p", null, element("a", { href: siteUrl("services") }, "Open the newest hour of traces"));
}
