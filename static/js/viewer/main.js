/** The /graph page. State flows one way: the address, then the place that it names, then a picture, then the parts. */

import { siteUrl } from "../shared/api.js";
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
import { pinned, switchedTo, timeShown } from "./moment.js";
import { Picker } from "./picker.js";
import { focusCard } from "./picture.js";
import { connectSharing } from "./sharing.js";
import { loader, places, stage } from "./source.js";
import { formatState, graphQuery, parseState, refocused } from "./state.js";
import { showStatus } from "./status.js";
import { Store } from "./store.js";
import { Table } from "./table.js";
import { Toolbar } from "./toolbar.js";

/** @typedef {import("./state.js").State} State */

const viewer = required("#viewer", HTMLElement);
viewer.inert = false;
export const store = new Store({ parseState, formatState }, () => void refresh());
const actions = new Actions(store);
const toolbar = new Toolbar(store, actions, switchView);
const picker = new Picker(stage, actions);
const finder = new ColumnFinder(stage, actions.columns);
const table = new Table(actions, showMore, finder);
const find = new Find(stage, () => stage.shown && table.show(stage.shown, find.matches), { reveal: ({ id }, group) => group && actions.unfoldTo(group, id) });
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
  const { anchor, sought } = actions;
  actions.anchor = actions.sought = undefined;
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
      if (sought) stage.seek(sought, anchor);
      if (mine === turn && picture.comparison) showPosition(state, found);
    },
  });
  showPosition(state, found);
}

/** @param {State} state @param {import("./place.js").Place} here */
function showPosition(state, here) {
  const { at, to } = state;
  const from = here.view === "range" ? state.from : null;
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
  required("#to-map", HTMLAnchorElement).href = mapLink(shown);
  showStatus(shown, (change) => store.update(change));
  details.show(shown, store.state.tab);
}

/** @param {import("./stage.js").Shown} shown */
function pinnedLink(shown) {
  return { search: formatState(pinned(shown)), note: `It stays on this ${shown.place.view === "version" ? "version" : "moment"} as new ones arrive.` };
}

/** @param {import("./stage.js").Shown} shown */
function mapLink(shown) {
  const { picture, state, place: here } = shown;
  const datasets = picture.cards.filter((card) => card.kind === "dataset");
  const select = (datasets.find((card) => card.id === state.select) ?? datasets.find((card) => card.focus) ?? datasets.at(-1))?.id;
  return siteUrl("map", { show: select, select, at: here.live ? null : timeShown(shown) });
}

/** @param {import("./stage.js").Shown} shown */
function requestOf({ state, place: here }) {
  return { route: "graph", query: graphQuery(state, here), select: state.select, row: state.row };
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
async function switchView(view) {
  if (!place || view === place.view) return;
  const mine = turn;
  viewer.dataset.state = "loading";
  const change = await switchedTo(store.state, place, view).catch((error) => void (mine === turn && fail(error)));
  if (!change || mine !== turn) return;
  store.update(change);
  // The address may have asked for this view already, of a focus that has no version to show.
  if (mine === turn) void refresh();
}

/** @type {import("./card-input.js").ShowMore} */
function showMore(card, side) {
  if (stage.shown && actions.isFull(stage.shown.picture, card, side)) picker.open(card, side);
  else actions.expand(card, side);
}

/** @param {string} nodeId @param {{tab?: string, compare?: string}} wishes */
function openNode(nodeId, wishes) {
  // A link to a dataset or job names no version, and must not lead past the moment.
  const at = stage.shown && /^(dataset|job):[^@]*$/.test(nodeId) ? timeShown(stage.shown) : null;
  store.update(refocused(store.state, { nodeId, view: at ? "time" : "version", at, from: null, to: null, compare: null, compareAt: null, ...wishes }));
}

/** @param {Partial<State>} move @param {import("../slider/cursor.js").How} how */
function onMove(move, how) {
  const compared = move.compare === undefined ? {} : comparing(store.state, move.compare);
  if (place) store.update({ ...places.moved(place, move), ...compared }, how);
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
