/** The controls that decide what is drawn: the range, its minute, and the filters. */

import { required } from "../shared/dom.js";
import { currentZone, formatTime, wallClock } from "../shared/time.js";
import { BadTime, isoOf, parseTyped } from "../slider/instants.js";
import { onChoice, showChoices, showCounted } from "../viewer/checklist.js";
import { connectToggles, onPress, press, showFilterCount, showToggles } from "../viewer/controls.js";
import { including } from "../viewer/state.js";
import { PRESETS, PROVENANCES, provenancesOf } from "./state.js";

/** @typedef {import("./state.js").State} State */

export class Toolbar {
  #menu = required("#range-menu", HTMLDetailsElement);
  #from = required("[name=from]", HTMLInputElement, this.#menu);
  #to = required("[name=to]", HTMLInputElement, this.#menu);
  #views = required("#views", HTMLElement);
  #presets = required("#presets", HTMLElement);
  #provenances = required("#provenances", HTMLElement);
  #types = required("#types", HTMLElement);
  #relations = required("#relations", HTMLElement);

  /** @param {import("../viewer/store.js").Store<State>} store @param {(wholeRange: boolean) => void} onView */
  constructor(store, onView) {
    /** @param {Partial<State>} range */
    const choose = (range) => {
      this.#menu.open = false;
      this.#menu.querySelector("summary")?.focus();
      store.update({ ...range, at: null });
    };
    onPress(required("#lengths", HTMLElement), (minutes) => choose({ from: null, to: null, minutes: Number(minutes) }));
    required("#range-form", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      const [from, to] = [this.#from, this.#to].map(timeIn);
      if (from && to) choose({ from, to, minutes: 60 });
    });
    onPress(this.#views, (view) => onView(view === "range"));
    onPress(this.#presets, (name) => store.update({ ...PRESETS[name], select: null }));
    onChoice(this.#provenances, (name, wanted) => store.update({ provenance: including(provenancesOf(store.state), name, wanted) }));
    onChoice(this.#types, (name, wanted) => store.update({ type: including(store.state.type, name, wanted) }));
    onChoice(this.#relations, (name, wanted) => store.update({ relation: including(store.state.relation, name, wanted) }));
    connectToggles(store);
  }

  /** @param {State} state */
  show(state) {
    const { type, relation, provenance } = state;
    const preset = Object.keys(PRESETS).find((name) => JSON.stringify(PRESETS[name]) === JSON.stringify({ type, relation, provenance }));
    const filters = preset ? 0 : [type, relation, provenance].filter((values) => values.length).length;
    press(this.#views, state.at ? "minute" : "range");
    press(this.#presets, preset ?? "");
    showFilterCount(filters);
    const chosen = provenancesOf(state);
    showChoices(this.#provenances, PROVENANCES.map((value) => ({ value, label: value, note: "", checked: chosen.includes(value) })));
    // With none ticked, the server would show the usual three.
    for (const box of this.#provenances.querySelectorAll("input")) box.disabled = box.checked && chosen.length === 1;
    showToggles(state);
  }

  /** @param {import("./picture.js").Shown} shown @param {{start: string, end: string}} range */
  showContents({ picture, state }, { start, end }) {
    const sameDay = formatTime(start, "day") === formatTime(end, "day");
    required("#range-name", HTMLElement).textContent = `${formatTime(start, "short")} to ${formatTime(end, sameDay ? "clock" : "short")}`;
    if (!this.#menu.open) [this.#from.value, this.#to.value] = [start, end].map((time) => wallClock(new Date(time)).toISOString().slice(0, 16));
    showCounted(this.#types, picture.types.map(({ name, count }) => [name, count]), state.type);
    showCounted(this.#relations, picture.relations.map(({ name, count }) => [name, count]), state.relation);
  }
}

/** @param {HTMLInputElement} field */
function timeIn(field) {
  try {
    return isoOf(parseTyped(field.value, currentZone()).micros);
  } catch (error) {
    if (!(error instanceof BadTime)) throw error;
    field.setCustomValidity(error.message);
    field.reportValidity();
    field.addEventListener("input", () => field.setCustomValidity(""), { once: true });
    return null;
  }
}
