/** The strip under the graph: a dataset's versions or a job's runs along a time axis, and the means to move through them. */

import { ApiError } from "../shared/api.js";
import { element, svgElement } from "../shared/dom.js";
import { onZoneChange } from "../shared/time.js";
import { BaselineMarker } from "./baseline.js";
import { layOut } from "./columns.js";
import { Controls } from "./controls.js";
import { Cursor } from "./cursor.js";
import { drawStrip } from "./drawing.js";
import { Handles } from "./handles.js";
import { millis } from "./instants.js";
import { Overview } from "./overview.js";
import { Player } from "./player.js";
import { connectPointer } from "./pointer.js";
import { Poller } from "./polling.js";
import { LINEAGE } from "./source.js";
import { axisTime } from "./stops.js";
import { Navigation } from "./navigation.js";
import { WrittenTimes } from "./written-times.js";

/** @typedef {import("./cursor.js").Change} Change */

/**
 * What keys and buttons can do.
 * @typedef {object} Commands
 * @property {(count: number) => void} step
 * @property {() => void} toFirst
 * @property {() => void} toLast
 * @property {(kind: "change" | "failure", direction: "previous" | "next") => void} jump
 * @property {(text: string, end: "from" | "to") => void} toTyped throws BadTime
 * @property {() => void} togglePlay
 * @property {() => void} toggleLive
 * @property {() => void} toggleOrder
 * @property {() => void} toggleCompare
 * @property {() => void} compareWithHere
 * @property {(factor: number) => void} zoom
 * @property {(share: number) => void} pan
 * @property {(length: number | null) => void} choose
 */

const PIXELS_PER_STOP = 5;
const OFFLINE = "The server cannot be reached. Trying again…";

/**
 * @param {HTMLElement} container
 * @param {{onMove: (change: Change, how: import("./cursor.js").How) => void, onNeighbours: (changes: Change[]) => void, onNewEvents: () => void}} viewer
 * @param {import("./source.js").Source} [source]
 * @returns {{show: (position: import("./cursor.js").Position) => void}}
 */
export function createSlider(container, { onMove, onNeighbours, onNewEvents }, source = LINEAGE) {
  /** @type {import("./columns.js").Layout | undefined} */
  let layout;
  /** The cursor's last turn that has been brought into view. Until it moves again, the user may pan away from it. */
  let revealed = 0;
  let reachable = true;
  /** The notice tells of a failure that a reload may mend. */
  let failed = false;
  /** The order that the viewer asked for, which only some views and histories can have. @type {import("./stops.js").Order} */
  let wantedOrder = null;
  /** Of the focus. Unknown until its history has loaded. @type {boolean | undefined} */
  let hasLogicalDates;

  const cursor = new Cursor(source, { onMove, onNeighbours, onChange: showCursor, onFailure });
  const travel = new Navigation(cursor, { onNotice: (text) => controls.notify(text), onFailure });
  const player = new Player(cursor, travel, showCursor);
  const overview = new Overview(source, { onChange: draw, onLoad, onFailure });
  const poller = new Poller({ onChanged, onReachable });
  const written = new WrittenTimes(source, showAgain);

  /** @template {unknown[]} Values @param {(...values: Values) => unknown} move @returns {(...values: Values) => void} */
  const byUser = (move) => (...values) => {
    takeOver();
    move(...values);
  };
  /** @type {Commands} */
  const commands = {
    step: byUser((count) => travel.step(count)),
    toFirst: byUser(() => travel.toFirst()),
    toLast: byUser(() => travel.toLast()),
    jump: byUser((kind, direction) => travel.jump(kind, direction)),
    toTyped: byUser((text, end) => travel.toTyped(text, cursor.position.view === "range" ? end : "at")),
    togglePlay: () => player.toggle(),
    toggleLive: byUser(() => (cursor.live ? cursor.stopFollowing() : goLive())),
    toggleOrder: byUser(() => onMove({ order: cursor.order ? null : "logical" }, { final: true })),
    toggleCompare: byUser(() => compareWith(cursor.position.compare ? null : "previous")),
    compareWithHere: byUser(compareWithHere),
    zoom: (factor) => overview.zoom(factor, cursorTime()),
    pan: (share) => overview.pan(share),
    choose: (length) => overview.choose(length),
  };

  const controls = new Controls(source, commands);
  const strip = svgElement("svg", { "aria-hidden": true });
  const empty = element("p", { class: "slider-empty" });
  const track = element("div", { class: "slider-track" }, strip, empty);
  const marker = new BaselineMarker(track, cursor, showCursor);
  const handles = new Handles(track, cursor, overview, commands);
  container.replaceChildren(controls.top, track, controls.bottom);
  connectPointer(track, { cursor, overview, handles, layout: () => layout, onPress: takeOver, onRelease: draw, onBaseline: byUser(chooseBaseline) });
  new ResizeObserver(draw).observe(track);
  onZoneChange(draw);

  function takeOver() {
    player.pause();
    controls.notify(reachable ? "" : OFFLINE, { bad: !reachable });
  }

  function goLive() {
    cursor.end = "to";
    void travel.toLast();
  }

  /** @param {string | null} compare */
  function compareWith(compare) {
    if (source.hasVersions && cursor.position.view !== "range") onMove({ compare }, { final: true });
  }

  /** @param {import("./stops.js").Landmark} landmark */
  function chooseBaseline({ nodeId, time }) {
    const compare = cursor.position.view === "version" ? nodeId : time;
    if (compare) compareWith(compare);
    else controls.notify("That stop is undated. Compare with it in This version.");
  }

  function compareWithHere() {
    const { view, nodeId, at } = cursor.position;
    const here = view === "version" ? nodeId : (at ?? cursor.stop?.time);
    if (!here || view === "range" || !source.hasVersions) return;
    compareWith(here);
    controls.notify("This is now the baseline. Move to another stop to compare the two.");
  }

  /** In milliseconds. An open end is infinite, and what is undated comes before all. */
  function cursorTime() {
    const { position, end, located, attempt, stop, target } = cursor;
    if (position.view !== "version") return position[end] ? millis(position[end]) : end === "from" ? -Infinity : Infinity;
    const here = located ? (attempt ?? stop) : target;
    const time = here ? axisTime(here, cursor.order) : undefined;
    return time === undefined ? undefined : time ? millis(time) : -Infinity;
  }

  function showCursor() {
    const time = cursorTime();
    if (revealed !== cursor.turn && time !== undefined) {
      revealed = cursor.turn;
      if (!cursor.dragging) overview.reveal(time);
    }
    handles.show(layout);
    marker.show(layout, handles.x);
    controls.showCursor(cursor, player.playing);
    controls.showOrder(cursor.position.view === "version" && Boolean(hasLogicalDates), cursor.order);
    const { position, located, attempt, stop } = cursor;
    const reached = position.view === "version" ? !attempt : position.view === "time" && millis(stop?.time ?? null) <= (time ?? 0);
    const current = located && reached && (source.hasVersions || position.at) && stop?.nodeId;
    strip.querySelector(".current")?.classList.remove("current");
    if (current) strip.querySelector(`[data-stop="${CSS.escape(current)}"]`)?.classList.add("current");
  }

  function draw() {
    const { timeline } = overview;
    const noun = source.noun(cursor.position.focus);
    // Nothing moves under a handle that is being dragged.
    if (cursor.dragging) return;
    // The viewer hides the slider while it has no graph.
    if (track.clientWidth) overview.room = Math.floor(track.clientWidth / PIXELS_PER_STOP);
    layout = timeline && track.clientWidth ? layOut(source, timeline, overview, track.clientWidth, noun) : undefined;
    strip.replaceChildren(...(layout ? drawStrip(layout) : []));
    container.dataset.state = timeline ? "ready" : "loading";
    empty.textContent = layout?.columns.length ? "" : emptyText(timeline, noun);
    controls.showOverview(overview, layout, noun);
    showCursor();
  }

  /** @param {import("./stops.js").Timeline} timeline @param {boolean} narrowed to its end, where the cursor may not be */
  function onLoad(timeline, narrowed) {
    if (narrowed) revealed = -1;
    if (timeline.total === (cursor.index.total ?? timeline.total)) cursor.index.learn(timeline.stops, timeline.total);
    hasLogicalDates = timeline.hasLogicalDates;
    showAgain();
    draw();
  }

  /** @param {unknown} error */
  function onFailure(error) {
    if (!(error instanceof ApiError)) throw error;
    const passing = error.status === 0 || error.status >= 500;
    if (passing) poller.retry();
    failed = true;
    controls.notify(`The history could not be loaded. ${error.message}${passing ? " Trying again…" : ""}`, { bad: true });
  }

  async function onChanged() {
    onNewEvents();
    if (!cursor.position.focus) return;
    if (failed) controls.notify("");
    failed = false;
    const showedEnd = overview.reaches("to");
    await Promise.all([cursor.reload().catch(onFailure), overview.load()]);
    if (showedEnd && cursor.live) overview.reveal(Infinity);
  }

  /** @param {boolean} now */
  function onReachable(now) {
    if (now !== reachable) controls.notify(now ? "" : OFFLINE, { bad: !now });
    reachable = now;
  }

  /** @param {import("./cursor.js").Position} given */
  function show(given) {
    const { view, focus } = given;
    const refocused = focus !== cursor.position.focus;
    if (refocused) hasLogicalDates = undefined;
    wantedOrder = given.order ?? null;
    const order = view === "version" && hasLogicalDates !== false ? wantedOrder : null;
    const [at, from, to] = [given.at, given.from, given.to].map((time) => written.iso(time, focus));
    if (cursor.show({ ...given, order, at, from, to })) player.pause();
    if (refocused || order !== overview.order) {
      takeOver();
      overview.open(focus, order);
    }
    showCursor();
  }

  function showAgain() {
    show({ ...cursor.position, order: wantedOrder });
  }

  return { show };
}

/** @param {import("./stops.js").Timeline | undefined} timeline @param {string} noun */
function emptyText(timeline, noun) {
  if (!timeline) return "Loading the history…";
  if (timeline.total) return `No ${noun} lies in this span of time. Zoom out, or step to the next.`;
  return `No ${noun} has been reported yet. The first will appear here.`;
}
