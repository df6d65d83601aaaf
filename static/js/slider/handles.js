/** The handles: where they stand, what they tell a screen reader, and their keys. */

import { element } from "../shared/dom.js";
import { formatTime } from "../shared/time.js";
import { INSET } from "./columns.js";
import { isoOfMillis, millis } from "./instants.js";
import { axisTime } from "./stops.js";

/** @typedef {import("./cursor.js").End} End */
/** @typedef {import("./columns.js").Layout} Layout */

const PAGE = 10;

/** @type {Record<string, (commands: import("./slider.js").Commands) => void>} */
const KEYS = {
  ArrowLeft: (commands) => commands.step(-1),
  ArrowDown: (commands) => commands.step(-1),
  ArrowRight: (commands) => commands.step(1),
  ArrowUp: (commands) => commands.step(1),
  PageDown: (commands) => commands.step(-PAGE),
  PageUp: (commands) => commands.step(PAGE),
  Home: (commands) => commands.toFirst(),
  End: (commands) => commands.toLast(),
  " ": (commands) => commands.togglePlay(),
  "[": (commands) => commands.jump("change", "previous"),
  "]": (commands) => commands.jump("change", "next"),
  "{": (commands) => commands.jump("failure", "previous"),
  "}": (commands) => commands.jump("failure", "next"),
  "+": (commands) => commands.zoom(0.5),
  "=": (commands) => commands.zoom(0.5),
  "-": (commands) => commands.zoom(2),
  b: (commands) => commands.compareWithHere(),
  c: (commands) => commands.toggleCompare(),
  0: (commands) => commands.choose(null),
};

export class Handles {
  #cursor;
  #overview;
  /** The start of a range. */
  #first;
  /** The only handle, or the end of a range. */
  #last;
  #band = element("div", { class: "slider-band", hidden: true });
  #xs = { from: 0, to: 0 };

  /** @param {HTMLElement} track @param {import("./cursor.js").Cursor} cursor @param {import("./overview.js").Overview} overview @param {import("./slider.js").Commands} commands */
  constructor(track, cursor, overview, commands) {
    this.#cursor = cursor;
    this.#overview = overview;
    const handle = (/** @type {End} */ end) =>
      element("div", {
        class: "slider-handle",
        role: "slider",
        tabindex: 0,
        hidden: true,
        onfocus: () => (cursor.end = end),
        onkeydown(/** @type {KeyboardEvent} */ event) {
          // Many keyboards need AltGr for brackets, which Windows reports as Ctrl and Alt.
          const isShortcut = event.metaKey || (event.ctrlKey !== event.altKey && !(event.altKey && event.key.length === 1));
          if (isShortcut || !Object.hasOwn(KEYS, event.key)) return;
          event.preventDefault();
          event.stopPropagation();
          cursor.end = end;
          KEYS[event.key](commands);
        },
      });
    this.#first = handle("from");
    this.#last = handle("to");
    track.append(this.#band, this.#last);
  }

  /** Of the only handle, or the end of a range. */
  get x() {
    return parseFloat(this.#last.style.left);
  }

  /** Gives the keyboard to the handle that a press here should move. @param {number} x */
  grab(x) {
    const { from, to } = this.#xs;
    const isFirst = this.#cursor.position.view === "range" && x < (from + to) / 2;
    this.#cursor.end = isFirst ? "from" : "to";
    (isFirst ? this.#first : this.#last).focus({ preventScroll: true });
  }

  /** @param {Layout | undefined} layout */
  show(layout) {
    const cursor = this.#cursor;
    const { view, focus } = cursor.position;
    this.#band.hidden = view !== "range" || !layout;
    if (view !== "range") this.#first.remove();
    else if (!this.#first.isConnected) this.#last.before(this.#first);

    if (view === "version") {
      const label = cursor.source.noun(focus) === "run" ? "Run" : "Version";
      const now = cursor.stop?.position ?? 0;
      describe(this.#last, label, [Math.min(1, now), now, cursor.index.total ?? now], cursor.source.describeCursor(cursor).join(", "));
      place(this.#last, layout, layout && this.#stopPlace(layout));
      // A keyboard can step before the strip has loaded.
      this.#last.hidden = !cursor.stop && !cursor.attempt;
    } else if (view === "time") {
      this.#showTime(this.#last, "at", "Time", layout);
    } else {
      this.#xs = { from: this.#showTime(this.#first, "from", "Start of the range", layout), to: this.#showTime(this.#last, "to", "End of the range", layout) };
      this.#band.style.left = `${this.#xs.from}px`;
      this.#band.style.width = `${Math.max(0, this.#xs.to - this.#xs.from)}px`;
    }
  }

  /** @param {HTMLElement} handle @param {End} end @param {string} label @param {Layout | undefined} layout */
  #showTime(handle, end, label, layout) {
    const cursor = this.#cursor;
    const time = cursor.position[end];
    const extent = this.#overview.extent ?? { from: 0, to: 0 };
    const side = end === "from" ? "from" : "to";
    const now = time ? millis(time) : extent[side];
    const open = end === "from" ? "The beginning" : "The latest";
    const text = end === "at" ? cursor.source.describeCursor(cursor).join(", ") : time ? formatTime(isoOfMillis(Math.floor(now))) : open;
    describe(handle, label, [Math.min(extent.from, now), now, Math.max(extent.to, now)].map(Math.floor), text);
    handle.hidden = false;
    const spot = layout && (time ? timePlace(layout, now) : { x: edge(layout, side), away: !this.#overview.reaches(side) });
    place(handle, layout, spot);
    return spot?.x ?? 0;
  }

  /** @param {Layout} layout */
  #stopPlace(layout) {
    const { located, attempt, stop, target } = this.#cursor;
    const here = (located ? [attempt, stop] : [target, attempt, stop]).find((landmark) => landmark && axisTime(landmark, layout.order) !== undefined);
    return here ? landmarkPlace(layout, here) : undefined;
  }
}

/** @param {Layout} layout @param {import("./stops.js").Landmark} here */
export function landmarkPlace(layout, here) {
  const isHere = (/** @type {import("./stops.js").Landmark | null} */ landmark) => landmark?.nodeId === here.nodeId && landmark.time === here.time;
  const column = layout.bucketed ? undefined : layout.columns.find(({ stop, marks }) => isHere(stop) || marks.some((mark) => isHere(mark.target)));
  if (column) return { x: column.x, away: false };
  const time = axisTime(here, layout.order);
  if (time) return timePlace(layout, millis(time));
  return layout.bucketed && layout.start ? { x: layout.columns[0].x, away: false } : { x: INSET / 2, away: true };
}

/** @param {Layout} layout @param {"from" | "to"} side */
function edge(layout, side) {
  return side === "from" ? layout.start + INSET / 2 : layout.width - INSET / 2;
}

/** `away` is for a time that lies outside the view. @param {Layout} layout @param {number} time */
function timePlace(layout, time) {
  const { scale } = layout;
  if (scale && time >= scale.span.from && time <= scale.span.to) return { x: scale.x(time), away: false };
  return { x: edge(layout, scale && time < scale.span.from ? "from" : "to"), away: true };
}

/** @param {HTMLElement} handle @param {Layout | undefined} layout @param {{x: number, away: boolean} | undefined} spot */
function place(handle, layout, spot) {
  handle.style.left = spot ? `${spot.x}px` : `calc(100% - ${INSET / 2}px)`;
  handle.classList.toggle("away", !layout || Boolean(spot?.away));
}

/** @param {HTMLElement} handle @param {string} label @param {number[]} values the least, the present and the greatest @param {string} text */
function describe(handle, label, [min, now, max], text) {
  for (const [name, value] of Object.entries({ label, valuemin: min, valuenow: now, valuemax: max, valuetext: text })) {
    handle.setAttribute(`aria-${name}`, String(value));
  }
}
