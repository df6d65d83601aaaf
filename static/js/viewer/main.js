/** The /graph page. State flows one way: the address, then the place that it names, then a picture, then the parts. */

import { required } from "../shared/dom.js";
import { onZoneChange } from "../shared/time.js";
import { createSlider } from "../slider/slider.js";
import { Actions } from "./actions.js";
import { connectCards } from "./card-input.js";
import { ColumnFinder } from "./column-finder.js";
import { baselineOf, comparedWith, comparing } from "./comparing.js";
import { Details } from "./details.js";
import { hideFailure, isPassing, showFailure } from "./failure.js";
import { namesField, tracingField } from "./field-ids.js";
import { Find } from "./find.js";
import { connectLines } from "./line-input.js";
import { Picker } from "./picker.js";
import { focusCard } from "./picture.js";
import { atStop, switchedTo } from "./place.js";
import { connectSharing } from "./sharing.js";
import { loader, places } from "./source.js";
import { Stage } from "./stage.js";
import { formatState, graphQuery, parseState, refocused } from "./state.js";
import { showStatus } from "./status.js";
import { Store } from "./store.js";
import { Table } from "./table.js";
import { Toolbar } from "./toolbar.js";

/** @typedef {import("./state.js").State} State */

const viewer = required("#viewer", HTMLElement);
const store = new Store({ parseState, formatState }, () => void refresh());
const actions = new Actions(store);
const stage = new Stage();
const toolbar = new Toolbar(store, actions, switchView);
const picker = new Picker(stage, actions);
const finder = new ColumnFinder(stage, actions.columns);
const table = new Table(actions, showMore, finder);
const find = new Find(stage, () => stage.shown && table.show(stage.shown, find.matches));
const details = new Details(required("#panel", HTMLElement), {
  onOpen: openNode,
  onTab(name) {
    const tab = name === "details" ? null : name;
    details.keepTab(tab);
    store.update({ tab });
  },
  onTrace: (datasetId, field, wishes) => store.update({ trace: field && datasetId, traceField: field, ...wishes }),
  onHighlight: (cardIds) => stage.canvas.mark("highlighted", cardIds),
});
const slider = createSlider(required("#slider", HTMLElement), { onMove, onNeighbours, onNewEvents });

/** What the newest state names, once that is known. @type {import("./place.js").Place | undefined} */
let place;
/** Counts changes of state, so that work for an old one can tell that it is late. */
let turn = 0;

connectLines(stage, actions.columns, finder);
connectCards(stage, actions, showMore);
connectSharing({ pinned: () => stage.shown && pinnedLink(stage.shown), drawn: () => stage.shown && requestOf(stage.shown) });
onZoneChange(() => stage.shown && paint(stage.shown));
void refresh();

async function refresh() {
  const mine = ++turn;
  const { state } = store;
  const { anchor } = actions;
  actions.anchor = undefined;
  toolbar.show(state, state.view);
  viewer.classList.toggle("without-panel", state.hidePanel);
  viewer.dataset.state = "loading";
  /** @param {unknown} error */
  const failInTurn = (error) => void (mine === turn && fail(error));
  if (namesField(state)) return tracingField(state).then((change) => mine === turn && store.replace(change), failInTurn);
  const found = await places.resolve(state).catch(failInTurn);
  if (!found || mine !== turn) return;

  place = found;
  toolbar.show(state, found.view);
  loader.load({
    query: graphQuery(state, found),
    onFailure: fail,
    onPicture(picture) {
      if (mine === turn) viewer.dataset.state = "ready";
      hideFailure();
      paint({ picture, state, place: found }, anchor);
      if (mine === turn && picture.comparison) showPosition(state, found);
    },
  });
  showPosition(state, found);
}

/** @param {State} state @param {import("./place.js").Place} here */
function showPosition(state, here) {
  const { at, from, to } = state;
  const compare = comparedWith(state, here.view);
  const order = state.order === "logical" ? state.order : null;
  const baseline = compare ? baselineOf(stage.shown, here) : null;
  slider.show({ view: here.view, focus: here.focus, nodeId: here.stop, at, from, to, live: here.live, order, compare, baseline });
}

/** @param {import("./stage.js").Shown} shown @param {string} [anchor] */
function paint(shown, anchor) {
  viewer.classList.remove("empty");
  viewer.classList.toggle("as-table", shown.state.table);
  viewer.dataset.focus = shown.picture.focus;
  document.title = `${focusCard(shown.picture)?.name ?? "Graph"} · Lineage Viewer`;
  stage.show(shown, anchor);
  find.refresh();
  picker.refresh();
  table.show(shown, find.matches);
  finder.refresh();
  toolbar.showContents(shown);
  showStatus(shown, (change) => store.update(change));
  details.show(shown, store.state.tab);
}

/** @param {import("./stage.js").Shown} shown */
function pinnedLink({ picture, state, place: here }) {
  if (here.view !== "version") return undefined;
  return { search: formatState({ ...state, ...atStop(here.focus, picture.focus), at: state.at }), note: "It stays on this version as new ones arrive." };
}

/** @param {import("./stage.js").Shown} shown */
function requestOf({ picture, state, place: here }) {
  return { route: "graph", query: graphQuery(state, here), name: `lineage-${(focusCard(picture)?.name ?? "graph").slice(-80)}` };
}

/** @param {unknown} error */
function fail(error) {
  loader.cancel();
  viewer.dataset.state = "failed";
  details.forget();
  if (!isPassing(error)) stage.clear();
  viewer.classList.toggle("empty", !stage.shown);
  showFailure(error, store.state.nodeId ?? "", () => void refresh());
}

/** @param {import("./state.js").View} view */
function switchView(view) {
  if (!place || view === place.view) return;
  const mine = turn;
  switchedTo(store.state, place, view).then((change) => mine === turn && store.update(change), (error) => mine === turn && fail(error));
}

/** @type {import("./card-input.js").ShowMore} */
function showMore(card, side) {
  if (stage.shown && actions.isFull(stage.shown.picture, card, side)) picker.open(card, side);
  else actions.expand(card, side);
}

/** @param {string} nodeId @param {{tab?: string, compare?: string}} wishes */
function openNode(nodeId, wishes) {
  store.update(refocused(store.state, { nodeId, view: "version", at: null, from: null, to: null, compare: null, compareAt: null, ...wishes }));
}

/** @param {Partial<State>} move @param {{final?: boolean}} [how] */
function onMove(move, { final = true } = {}) {
  const compared = move.compare === undefined ? {} : comparing(store.state, move.compare);
  if (place) store.update({ ...places.moved(place, move), ...compared }, { final });
}

/** @param {Partial<State>[]} moves */
function onNeighbours(moves) {
  const here = place;
  if (!here) return;
  loader.fetchAhead(moves.map((move) => graphQuery({ ...store.state, ...places.moved(here, move) }, { ...here, nodeId: move.nodeId ?? null })));
}

function onNewEvents() {
  loader.forget();
  places.forgetNewest();
  details.forget();
  void refresh();
}
