/** The rows of controls above and below the strip. */

import { element, svgElement } from "../shared/dom.js";
import { counted } from "../shared/numbers.js";
import { formatTime, zoneLabel } from "../shared/time.js";
import { markShape } from "./drawing.js";
import { BadTime, EXAMPLE } from "./instants.js";
import { PRESETS } from "./overview.js";
import { withoutLogicalDate } from "./words.js";

/** @typedef {import("./slider.js").Commands} Commands */
/** @typedef {import("./source.js").Source} Source */

const ICONS = {
  previous: "M1.5 -4L-2.5 0L1.5 4",
  next: "M-1.5 -4L2.5 0L-1.5 4",
  earlier: "M5 0H-5M-1 -4L-5 0L-1 4",
  later: "M-5 0H5M1 -4L5 0L1 4",
  in: "M-4.5 0H4.5M0 -4.5V4.5",
  out: "M-4.5 0H4.5",
};
const ORDER_HINT = "Order by the date that each run was for, so that a backfill stands beside the first run of its date";
const COMPARE_HINT = "Mark what differs upstream. Shift+click a stop, or press b on it, to compare with that one";

export class Controls {
  #readout = element("p", { class: "slider-readout" });
  #bars = element("span");
  #notice = element("p", { class: "slider-notice", id: "slider-notice", role: "status" });
  #preset = element("summary", { title: "The span of time in view" });
  #baseline = element("span");
  #buttons;
  #dates;
  #source;

  /** @param {Source} source @param {Commands} commands */
  constructor(source, commands) {
    this.#source = source;
    const buttons = (this.#buttons = {
      previous: iconButton("previous", "", () => commands.step(-1), "button icon"),
      play: element("button", { type: "button", class: "button slider-play", onclick: commands.togglePlay }, "Play"),
      next: iconButton("next", "", () => commands.step(1), "button icon"),
      live: element("button", { type: "button", class: "button slider-live", onclick: commands.toggleLive }, "Live"),
      compare: element("button", { type: "button", class: "button slider-compare", onclick: commands.toggleCompare }, element("span", null, "Compare", this.#baseline)),
      order: element("button", { type: "button", class: "button", hidden: true, title: ORDER_HINT, onclick: commands.toggleOrder }, "By logical date"),
      earlier: iconButton("earlier", "Show earlier times", () => commands.pan(-0.5)),
      out: iconButton("out", "Show more time", () => commands.zoom(2)),
      in: iconButton("in", "Show less time", () => commands.zoom(0.5)),
      later: iconButton("later", "Show later times", () => commands.pan(0.5)),
    });
    this.#dates = { from: this.#dateField("from", commands), to: this.#dateField("to", commands) };
    this.top = element(
      "div",
      { class: "slider-row" },
      [buttons.previous, buttons.play, buttons.next, this.#readout],
      jumpButtons("change", source, commands),
      jumpButtons("failure", source, commands),
      [this.#dates.from, this.#dates.to],
      source.hasVersions ? [buttons.live, buttons.compare] : [],
    );

    const menu = element("details", { class: "menu up end" }, this.#preset);
    const choices = PRESETS.map(([name, length]) => {
      const onclick = () => {
        menu.open = false;
        this.#preset.focus();
        commands.choose(length);
      };
      return element("button", { type: "button", onclick }, name);
    });
    menu.append(element("div", null, choices));
    const entries = Object.entries(source.legend).map(([kind, meaning]) => legendEntry(/** @type {import("./columns.js").MarkKind} */ (kind), meaning));
    const legend = element("p", { class: "slider-legend" }, this.#bars, entries);
    const zoom = element("div", { class: "segmented" }, buttons.earlier, buttons.out, buttons.in, buttons.later);
    this.bottom = element("div", { class: "slider-row foot" }, this.#notice, legend, buttons.order, zoom, source.hasVersions && menu);
  }

  /** @param {string} text none to clear it */
  notify(text, { bad = false } = {}) {
    if (text !== this.#notice.textContent) this.#notice.textContent = text;
    this.#notice.classList.toggle("bad", bad);
  }

  /** @param {import("./cursor.js").Cursor} cursor @param {boolean} playing */
  showCursor(cursor, playing) {
    const { view, focus } = cursor.position;
    const { previous, play, next, live } = this.#buttons;
    const [heading, ...details] = this.#source.describeCursor(cursor);
    this.#readout.replaceChildren(element("strong", null, heading), details.map((detail) => ` · ${detail}`).join(""));
    this.#readout.title = this.#readout.textContent ?? "";

    const total = cursor.index.total ?? Infinity;
    const here = view === "version" && cursor.located && !cursor.attempt ? cursor.stop?.position : undefined;
    name(previous, `Previous ${this.#source.noun(focus)}`);
    name(next, `Next ${this.#source.noun(focus)}`);
    enable(previous, total > 0 && (here ?? Infinity) > 1);
    enable(next, total > 0 && (here ?? -1) < total);
    enable(play, playing || total > 1);
    play.textContent = playing ? "Pause" : "Play";
    live.setAttribute("aria-pressed", String(cursor.live));
    live.title = cursor.live ? "New events are followed. Press to stay here." : "Go to the newest, and follow new events";

    const { from, to } = this.#dates;
    from.hidden = view !== "range";
    describeField(from, `From (${zoneLabel()})`);
    describeField(to, cursor.order ? "Go to logical date" : `${view === "range" ? "To" : "Go to date"} (${zoneLabel()})`);
    this.#showCompare(cursor.position);
  }

  /** @param {boolean} offered @param {import("./stops.js").Order} order */
  showOrder(offered, order) {
    this.#buttons.order.hidden = !offered;
    this.#buttons.order.setAttribute("aria-pressed", String(order !== null));
  }

  /** @param {import("./cursor.js").Position} position */
  #showCompare({ view, compare, baseline }) {
    const button = this.#buttons.compare;
    const chosen = baseline?.time ? formatTime(baseline.time, "short") : "the chosen stop";
    this.#baseline.textContent = ` with ${!compare || compare === "previous" ? this.#source.usualBaseline : chosen}`;
    button.hidden = view === "range";
    button.title = COMPARE_HINT;
    button.setAttribute("aria-label", button.textContent ?? "");
    button.setAttribute("aria-pressed", String(Boolean(compare)));
  }

  /** @param {import("./overview.js").Overview} overview @param {import("./columns.js").Layout | undefined} layout @param {string} noun */
  showOverview(overview, layout, noun) {
    const buttons = this.#buttons;
    this.#preset.textContent = overview.name;
    enable(buttons.earlier, !overview.reaches("from"));
    enable(buttons.later, !overview.reaches("to"));
    enable(buttons.out, !overview.reaches("from") || !overview.reaches("to"));
    enable(buttons.in, overview.span !== null);
    const grouped = layout?.bucketed ? `${counted(overview.timeline?.count ?? 0, noun)}, grouped${overview.timeline?.sampled ? " and sampled: zoom in to see every change" : ""}` : "";
    const bars = layout?.measure ? `bars: ${layout.bucketed && !this.#source.sumsBuckets ? "average " : ""}${this.#source.measures[layout.measure]}${layout.columns.some((column) => column.expected) ? ", with the expected range" : ""}` : "";
    const undated = overview.timeline?.withoutLogicalDate;
    this.#bars.textContent = [undated && withoutLogicalDate(undated, noun), grouped, bars, layout?.incidents.length && "shaded: in an incident", overview.marks?.truncated && "only the nearest and newest is searched upstream"].filter(Boolean).join(" · ");
  }

  /** @param {"from" | "to"} end @param {Commands} commands */
  #dateField(end, commands) {
    const field = element("input", { type: "text", class: "slider-date", autocomplete: "off", spellcheck: "false", "aria-describedby": this.#notice.id });
    field.addEventListener("input", () => {
      if (field.hasAttribute("aria-invalid")) this.notify("");
      field.removeAttribute("aria-invalid");
    });
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !field.value.trim()) return;
      try {
        commands.toTyped(field.value, end);
        field.value = "";
      } catch (error) {
        if (!(error instanceof BadTime)) throw error;
        field.setAttribute("aria-invalid", "true");
        this.notify(error.message, { bad: true });
      }
    });
    return field;
  }
}

/** @param {HTMLInputElement} field @param {string} label */
function describeField(field, label) {
  field.placeholder = label;
  field.setAttribute("aria-label", field.placeholder);
  field.title = `Type a date, such as ${EXAMPLE}, and press Enter`;
}

/** @param {SVGElement} shape */
function icon(shape) {
  return svgElement("svg", { class: "slider-icon", viewBox: "-7 -7 14 14", "aria-hidden": true }, shape);
}

/** @param {keyof ICONS} shape @param {string} label @param {() => void} onclick @param {string} [className] */
function iconButton(shape, label, onclick, className) {
  const button = element("button", { type: "button", class: className, onclick }, icon(svgElement("path", { class: "slider-stroke", d: ICONS[shape] })));
  name(button, label);
  return button;
}

/** @param {"change" | "failure"} kind @param {Source} source @param {Commands} commands */
function jumpButtons(kind, source, commands) {
  const jump = source.jumps[kind];
  if (!jump) return null;
  const { mark, label } = jump;
  return element(
    "div",
    { class: "segmented slider-jump" },
    iconButton("previous", `Previous ${label.toLowerCase()}`, () => commands.jump(kind, "previous")),
    element("span", { "aria-hidden": true }, icon(markShape(mark)), element("span", null, label)),
    iconButton("next", `Next ${label.toLowerCase()}`, () => commands.jump(kind, "next")),
  );
}

/** @param {import("./columns.js").MarkKind} kind @param {string} meaning */
function legendEntry(kind, meaning) {
  return element("span", null, icon(markShape(kind)), meaning);
}

/** @param {HTMLElement} button @param {string} label */
function name(button, label) {
  button.setAttribute("aria-label", label);
  button.title = label;
}

/** Not `disabled`, which would drop the keyboard's focus at the last step. @param {HTMLElement} button @param {boolean} enabled */
function enable(button, enabled) {
  button.setAttribute("aria-disabled", String(!enabled));
}
