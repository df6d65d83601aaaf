/** Drag, wheel, pinch and keys, turned into moves of a viewport. */

import { clamp, HEADING_OF_KEY, UNIT } from "./geometry.js";

/** @typedef {import("./geometry.js").Point} Point */
/** @typedef {import("./viewport.js").Viewport} Viewport */

export const ZOOM_STEP = 1.3;
const KEY_PAN_PIXELS = 80;
/** A hand that moves less than this is clicking, not dragging. */
const DRAG_PIXELS = 4;
const PIXELS_PER_WHEEL_LINE = 30;

/** @param {Element} surface @param {MouseEvent} event @returns {Point} */
export function pointIn(surface, event) {
  const { left, top } = surface.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** @param {HTMLElement} surface @param {Viewport} viewport */
export function attachGestures(surface, viewport) {
  attachPointers(surface, viewport);
  surface.addEventListener("wheel", (event) => turnWheel(surface, viewport, event), { passive: false });
  surface.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const heading = HEADING_OF_KEY[event.key];
    if (heading) viewport.panBy(-UNIT[heading].x * KEY_PAN_PIXELS, -UNIT[heading].y * KEY_PAN_PIXELS);
    else if (event.key === "+" || event.key === "=") viewport.zoomBy(ZOOM_STEP);
    else if (event.key === "-") viewport.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") viewport.fit();
    else return;
    event.preventDefault();
  });
}

/** @param {HTMLElement} surface @param {Viewport} viewport @param {WheelEvent} event */
function turnWheel(surface, viewport, event) {
  event.preventDefault();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
    viewport.panBy(-(dx || dy), 0);
    return;
  }
  // A pinch on a trackpad arrives as a wheel with Ctrl held, in much smaller steps.
  const exponent = clamp(-dy * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4);
  viewport.zoomBy(Math.exp(exponent), pointIn(surface, event));
}

/** @param {HTMLElement} surface @param {Viewport} viewport */
function attachPointers(surface, viewport) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let dragged = false;

  surface.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    if (event.isPrimary) {
      pointers.clear();
      dragged = false;
    }
    pointers.set(event.pointerId, pointIn(surface, event));
  });

  surface.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const now = pointIn(surface, event);
    if (!dragged && distance(before, now) < DRAG_PIXELS) return;
    dragged = true;
    // Capturing only now leaves a plain click aimed at the card under it.
    surface.setPointerCapture(event.pointerId);
    surface.classList.add("dragging");
    pointers.set(event.pointerId, now);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) viewport.zoomBy(distance(now, other) / Math.max(distance(before, other), 1), other);
    else viewport.panBy(now.x - before.x, now.y - before.y);
  });

  /** @param {PointerEvent} event */
  const release = (event) => {
    pointers.delete(event.pointerId);
    if (!pointers.size) surface.classList.remove("dragging");
  };
  window.addEventListener("pointerup", release);
  window.addEventListener("pointercancel", release);

  // The click that ends a drag selects nothing.
  surface.addEventListener("click", (event) => dragged && event.detail > 0 && event.stopImmediatePropagation(), true);
}

/** @param {Point} a @param {Point} b */
function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
