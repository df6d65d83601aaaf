/** The mouse, pen and finger on the strip: drag and click to move, drag the axis or use the wheel to pan and zoom. */

import { element } from "../shared/dom.js";
import { nearest } from "./columns.js";
import { AXIS_TOP, markPoint } from "./drawing.js";
import { isoOfMillis } from "./instants.js";
import { rounded } from "./ticks.js";

/** @typedef {import("./columns.js").Layout} Layout */

const MARK_REACH = 7;
const SNAP_REACH = 5;
const TOOLTIP_REACH = 16;
/** A press that wanders less than this is a click. */
const SLIP = 3;
const ZOOM_PER_PIXEL = 0.003;
const WHEEL_LINE = 30;

/**
 * @param {HTMLElement} track
 * @param {{cursor: import("./cursor.js").Cursor, overview: import("./overview.js").Overview, handles: import("./handles.js").Handles, layout: () => Layout | undefined, onPress: () => void, onRelease: () => void, onBaseline: (landmark: import("./stops.js").Landmark) => void}} parts
 */
export function connectPointer(track, { cursor, overview, handles, layout, onPress, onRelease, onBaseline }) {
  const tooltip = track.appendChild(element("div", { class: "slider-tooltip", "aria-hidden": true, hidden: true }));
  /** @type {{x: number, pans: boolean, moved: boolean} | null} */
  let press = null;

  /** @param {MouseEvent} event */
  function pointOf(event) {
    const box = track.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  /** @param {Layout} shown @param {number} x */
  function moveTo(shown, x) {
    const { scale } = shown;
    const timed = cursor.position.view !== "version";
    const column = nearest(shown.columns.filter(({ stop, time }) => stop && (time || !timed)), x);
    const side = cursor.end === "from" ? "from" : "to";
    if (column?.stop && (!timed || (!shown.bucketed && Math.abs(column.x - x) <= SNAP_REACH))) {
      cursor.goTo(column.stop, false);
    } else if (timed && scale) {
      const beyond = (side === "from" ? x < scale.left : x > scale.right) && overview.reaches(side);
      const time = rounded(scale.time(x), Math.abs(scale.time(x + 0.5) - scale.time(x - 0.5)));
      cursor.setTime(beyond ? null : isoOfMillis(time), false);
    }
  }

  /** @param {Layout} shown @param {{x: number, y: number}} point */
  function showTooltip(shown, point) {
    const mark = markAt(shown, point);
    const column = mark?.column ?? nearest(shown.columns, point.x);
    track.dataset.over = mark ? "mark" : point.y > AXIS_TOP ? "axis" : "";
    tooltip.hidden = !column || point.y > AXIS_TOP || Math.abs(column.x - point.x) > TOOLTIP_REACH;
    if (!column || tooltip.hidden) return;
    const [heading, ...lines] = column.describe();
    tooltip.replaceChildren(element("strong", null, heading), ...lines.map((line) => element("div", null, line)));
    tooltip.style.left = `${Math.max(8, Math.min(shown.width - tooltip.offsetWidth - 8, column.x - tooltip.offsetWidth / 2))}px`;
  }

  function release() {
    if (!press) return;
    press = null;
    cursor.dragging = false;
    cursor.settle();
    onRelease();
  }

  track.addEventListener("pointerdown", (event) => {
    const shown = layout();
    if (event.button !== 0 || !shown) return;
    const point = pointOf(event);
    if (event.shiftKey && cursor.position.view !== "range") {
      const chosen = markAt(shown, point)?.target ?? nearest(shown.columns.filter(({ stop }) => stop), point.x)?.stop;
      if (chosen) onBaseline(chosen);
      return;
    }
    const onHandle = event.target instanceof Element && event.target.matches("[role=slider]");
    track.setPointerCapture(event.pointerId);
    tooltip.hidden = true;
    press = { x: point.x, pans: !onHandle && point.y > AXIS_TOP, moved: false };
    if (press.pans) return;
    onPress();
    cursor.dragging = true;
    handles.grab(point.x);
    const mark = markAt(shown, point);
    if (onHandle) return;
    if (mark) cursor.goTo(mark.target, false);
    else moveTo(shown, point.x);
  });
  // Else the browser would take the focus from the handle.
  track.addEventListener("mousedown", (event) => event.preventDefault());

  track.addEventListener("pointermove", (event) => {
    const shown = layout();
    const point = pointOf(event);
    if (!shown) return;
    if (!press) return showTooltip(shown, point);
    press.moved ||= Math.abs(point.x - press.x) >= SLIP;
    if (!press.moved) return;
    if (press.pans) overview.pan((press.x - point.x) / shown.width);
    else moveTo(shown, point.x);
    press.x = point.x;
  });
  track.addEventListener("pointerup", release);
  track.addEventListener("lostpointercapture", release);
  track.addEventListener("pointerleave", () => (tooltip.hidden = true));
  track.addEventListener("keydown", () => (tooltip.hidden = true), true);

  track.addEventListener(
    "wheel",
    (event) => {
      const shown = layout();
      if (!shown?.scale) return;
      event.preventDefault();
      tooltip.hidden = true;
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE;
      const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (sideways) overview.pan(((event.deltaX || event.deltaY) * unit) / shown.width);
      else overview.zoom(Math.exp(event.deltaY * unit * ZOOM_PER_PIXEL), shown.scale.time(pointOf(event).x));
    },
    { passive: false },
  );
}

/** @param {Layout} layout @param {{x: number, y: number}} point */
function markAt({ columns }, { x, y }) {
  const marks = columns.flatMap((column) =>
    column.marks.map(({ kind, target }) => {
      const point = markPoint(column, kind);
      return { column, target, distance: Math.hypot(point.x - x, point.y - y) };
    }),
  );
  return marks.filter(({ distance }) => distance <= MARK_REACH).sort((first, second) => first.distance - second.distance)[0];
}
