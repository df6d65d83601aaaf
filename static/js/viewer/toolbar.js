/** The controls that decide what is drawn: view, direction, depth, groups and filters. */

import { element, required } from "../shared/dom.js";
import { number } from "../shared/numbers.js";
import { onChoice, showChoices, showCounted } from "./checklist.js";
import { ALL_CARDS } from "./columns.js";
import { connectToggles, onPress, press, showFilterCount, showToggles } from "./controls.js";
import { including, isFolded } from "./state.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./state.js").View} View */

export class Toolbar {
  #views = required("#views", HTMLElement);
  #directions = required("#directions", HTMLElement);
  #depth = required("#depth", HTMLSelectElement);
  #grouping = required("#grouping", HTMLElement);
  #groups = required("#groups", HTMLElement);
  #hideRuns = required("#hide-runs", HTMLInputElement);
  #patterns = required("#patterns", HTMLElement);
  #namespaces = required("#namespaces", HTMLElement);
  #services = required("#services-toggle", HTMLElement);

  /** @param {import("./store.js").Store} store @param {import("./actions.js").Actions} actions @param {(view: View) => void} switchView */
  constructor(store, actions, switchView) {
    onPress(this.#views, (view) => switchView(/** @type {View} */ (view)));
    onPress(this.#directions, (direction) => store.update({ direction }));
    this.#depth.addEventListener("change", () => store.update({ depth: Number(this.#depth.value) }));

    onChoice(this.#grouping, (group) => store.update({ group, fold: [], unfold: [] }));
    onChoice(this.#groups, (id, unfolded) => actions.setFolded(id, !unfolded));
    onPress(required("#fold-all", HTMLElement), (value) => store.update({ folded: value === "fold", fold: [], unfold: [] }));

    this.#hideRuns.addEventListener("change", () => store.update({ hideRuns: this.#hideRuns.checked }));
    onChoice(this.#namespaces, (name, only) => store.update({ onlyNamespace: including(store.state.onlyNamespace, name, only) }));
    const pattern = required("#pattern", HTMLInputElement);
    onChoice(this.#patterns, (value) => {
      pattern.focus();
      store.update({ hide: including(store.state.hide, value, false) });
    });
    pattern.form?.addEventListener("submit", (event) => {
      event.preventDefault();
      if (pattern.value.trim()) store.update({ hide: including(store.state.hide, pattern.value.trim(), true) });
      pattern.value = "";
    });

    this.#services.addEventListener("click", () => store.update({ services: !store.state.services }));
    connectToggles(store);
  }

  /** @param {State} state @param {View} view */
  show(state, view) {
    press(this.#views, view);
    press(this.#directions, state.direction);
    const depth = String(state.depth);
    if (![...this.#depth.options].some((option) => option.value === depth)) {
      this.#depth.append(element("option", { value: depth }, `Depth ${depth}`));
    }
    this.#depth.value = depth;

    for (const radio of this.#grouping.querySelectorAll("input")) radio.checked = radio.value === state.group;
    required("#group-name", HTMLElement).textContent = state.group;
    this.#hideRuns.checked = state.hideRuns;
    showChoices(this.#patterns, state.hide.map((value) => ({ value, label: value, note: "", checked: true })));
    const filters = Number(state.hideRuns) + state.hide.length + Math.min(state.onlyNamespace.length, 1);
    showFilterCount(filters);

    required("#columns-toggle", HTMLElement).setAttribute("aria-pressed", String(state.columns.includes(ALL_CARDS)));
    this.#services.setAttribute("aria-pressed", String(state.services));
    showToggles(state);
  }

  /** The lists that depend on what is in the graph. @param {import("./stage.js").Shown} shown */
  showContents({ picture, state }) {
    required("#group-list", HTMLElement).hidden = !picture.groups.length;
    showChoices(
      this.#groups,
      picture.groups.map(({ id, name, cards }) => ({ value: id, label: name, note: number(cards), checked: !isFolded(state, id) })),
    );
    showCounted(this.#namespaces, picture.namespaces.map(({ name, cards }) => [name, cards]), state.onlyNamespace);
  }
}
