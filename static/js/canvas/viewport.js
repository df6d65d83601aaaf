/** Which part of the drawing is on screen: screen = drawing * scale + (x, y). */

import { centre, clamp, contains, grow } from "./geometry.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./geometry.js").Point} Point */

const MAX_SCALE = 2.5;
const MAX_FIT_SCALE = 1.1;
const FIT_PADDING = 12;
/** So much of the drawing always stays on screen, so that it cannot be lost. */
const KEPT_PIXELS = 60;

export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  width = 0;
  height = 0;
  /** All that is drawn. @type {Box} */
  extent = { x: 0, y: 0, width: 0, height: 0 };
  /** Told of each zoom by the user, with the point that stayed still and whether it can go no further out. @type {((factor: number, point: Point, isFurthest: boolean) => void) | undefined} */
  onZoom;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** @returns {Box} the screen, in the drawing's coordinates */
  get visible() {
    return { ...this.toDrawing({ x: 0, y: 0 }), width: this.width / this.scale, height: this.height / this.scale };
  }

  get fitScale() {
    const across = (this.width - 2 * FIT_PADDING) / Math.max(this.extent.width, 1);
    const down = (this.height - 2 * FIT_PADDING) / Math.max(this.extent.height, 1);
    return clamp(Math.min(across, down), 1e-4, MAX_FIT_SCALE);
  }

  /** @param {Point} point @returns {Point} */
  toDrawing(point) {
    return { x: (point.x - this.x) / this.scale, y: (point.y - this.y) / this.scale };
  }

  /** @param {Point} point @returns {Point} */
  toScreen(point) {
    return { x: point.x * this.scale + this.x, y: point.y * this.scale + this.y };
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    [this.width, this.height] = [width, height];
    this.#onChange();
  }

  /** Put a point of the drawing at a point of the screen. @param {Point} point @param {Point} onScreen */
  pin(point, onScreen, scale = this.scale) {
    this.scale = scale;
    this.x = onScreen.x - point.x * scale;
    this.y = onScreen.y - point.y * scale;
    this.#onChange();
  }

  /** @param {number} dx @param {number} dy */
  panBy(dx, dy) {
    const { x, y, width, height } = this.extent;
    const corner = this.toScreen({ x, y });
    this.pin(
      { x, y },
      {
        x: keepInSight(corner.x, dx, width * this.scale, this.width),
        y: keepInSight(corner.y, dy, height * this.scale, this.height),
      },
    );
  }

  /** @param {number} factor @param {Point} around a point of the screen that stays still */
  zoomBy(factor, around = this.#middle) {
    const smallest = Math.min(this.fitScale * 0.7, 0.25, this.scale);
    this.pin(this.toDrawing(around), around, clamp(this.scale * factor, smallest, MAX_SCALE));
    this.onZoom?.(factor, this.toDrawing(around), this.scale <= smallest);
  }

  /** @param {Point} point */
  centreOn(point, scale = this.scale) {
    this.pin(point, this.#middle, scale);
  }

  fit() {
    this.centreOn(centre(this.extent), this.fitScale);
  }

  /** Centre on a point, but waste no screen on the emptiness past the drawing's sides. @param {Point} point @param {number} scale @param {number} padding in pixels, above and below */
  frame(point, scale, padding) {
    const { x, width } = grow(this.extent, FIT_PADDING / scale);
    const { y, height } = grow(this.extent, padding / scale);
    /** @type {(wanted: number, start: number, length: number, screen: number) => number} */
    const place = (wanted, start, length, screen) => {
      const half = screen / scale / 2;
      return length <= 2 * half ? start + length / 2 : clamp(wanted, start + half, start + length - half);
    };
    this.centreOn({ x: place(point.x, x, width, this.width), y: place(point.y, y, height, this.height) }, scale);
  }

  /** Pan no further than it takes to bring a box on screen. @param {Box} box */
  bringIntoSight(box) {
    const visible = this.visible;
    if (contains(visible, box)) return;
    const wanted = grow(box, KEPT_PIXELS / this.scale);
    const x = Math.min(Math.max(visible.x, wanted.x + wanted.width - visible.width), wanted.x);
    const y = Math.min(Math.max(visible.y, wanted.y + wanted.height - visible.height), wanted.y);
    this.pin({ x, y }, { x: 0, y: 0 });
  }

  get #middle() {
    return { x: this.width / 2, y: this.height / 2 };
  }
}

/** Where a side of the drawing lands after a pan. @param {number} start @param {number} shift @param {number} length @param {number} screen */
function keepInSight(start, shift, length, screen) {
  return clamp(start + shift, Math.min(KEPT_PIXELS - length, start), Math.max(screen - KEPT_PIXELS, start));
}
