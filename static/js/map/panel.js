/** The side panel: the selected dataset's details, or else the map's legend, incidents and changes. */

import { createPanel } from "../panel/panel.js";
import { ApiError, getJson, siteUrl } from "../shared/api.js";
import { breakable, element, required } from "../shared/dom.js";
import { counted, number } from "../shared/numbers.js";
import { formatTime } from "../shared/time.js";
import { toneClass } from "../viewer/card-lines.js";
import { cardWithId } from "../viewer/picture.js";

/** @typedef {import("./stage.js").Shown} Shown */
/** @typedef {import("./state.js").State} State */
/** @typedef {{id: string, state: string, cause: {summary: string}}} Incident */

/** A fast drag through cached pictures would flood the server. */
const REST_MS = 150;
const MOST_INCIDENTS = 8;
/** @type {Record<string, string | undefined>} */
const TITLES = { health: "Health", freshness: "Freshness", activity: "Activity" };

export class Panel {
  #container = required("#panel", HTMLElement);
  #details = element("div", { class: "map-details" });
  #summary = element("div");
  #incidents = element("div");
  #overview = element("div", { class: "panel details" }, this.#summary, this.#incidents);
  #timer = 0;
  #request = new AbortController();
  #panel;
  #update;

  /** @param {(change: Partial<State>) => void} update */
  constructor(update) {
    this.#update = update;
    this.#container.append(this.#overview, this.#details);
    this.#panel = createPanel(this.#details, { onTab: (name) => update({ tab: name === "details" ? null : name }) });
  }

  /** @param {Shown} shown */
  show(shown) {
    const { picture, state } = shown;
    const card = cardWithId(picture, state.select);
    [this.#overview.hidden, this.#details.hidden] = [Boolean(card), !card];
    clearTimeout(this.#timer);
    if (state.hidePanel) return;
    if (!card) this.#summary.replaceChildren(...(picture.comparison ? this.#changes(picture.comparison) : legend(shown)));
    this.#timer = setTimeout(() => {
      if (card) this.#panel.show({ nodeId: card.id, namespace: card.namespace, name: card.name, at: state.at, tab: state.tab, compareAt: state.compareAt });
      else void this.#loadIncidents(state);
    }, REST_MS);
  }

  /** @param {import("../viewer/picture.js").Comparison} comparison */
  #changes({ time, changes, note }) {
    const items = changes.map(({ summary, dataset = null }) =>
      element("li", null, element("button", { type: "button", class: "link", onclick: () => this.#update({ show: dataset, select: dataset }) }, breakable(summary))),
    );
    return [element("h2", null, `Since ${formatTime(time, "short")}`), element("p", { class: "subject-line" }, note), element("ul", { class: "items" }, items)];
  }

  /** @param {State} state */
  async #loadIncidents({ at, incident: lit }) {
    this.#request.abort();
    const { signal } = (this.#request = new AbortController());
    try {
      /** @type {{incidents: Incident[]}} */
      const { incidents } = await getJson("incidents", { at, state: "unresolved", limit: MOST_INCIDENTS }, signal);
      const items = incidents.map(({ id, cause }) =>
        element(
          "li",
          { "aria-current": id === lit ? "true" : null },
          element("a", { href: siteUrl("incident", { id, at }) }, breakable(cause.summary)),
          element("small", null, element("button", { type: "button", class: "link", onclick: () => this.#update({ incident: id === lit ? null : id }) }, id === lit ? "Hide its spread" : "Show its spread")),
        ),
      );
      const more = incidents.length === MOST_INCIDENTS && element("p", null, element("a", { href: siteUrl("incidents", { at }) }, "All incidents"));
      this.#incidents.replaceChildren(element("div", null, items.length > 0 && [element("h3", { class: "spaced" }, "Open incidents"), element("ul", { class: "items incidents" }, items), more]));
    } catch (error) {
      if (error instanceof ApiError) this.#incidents.replaceChildren(element("p", { class: "muted" }, `The incidents could not be loaded. ${error.message}`));
      else if (!signal.aborted) throw error;
    }
  }
}

/** @param {Shown} shown */
function legend({ picture, state }) {
  const when = state.at ? `as of ${formatTime(state.at, "short")}` : "now";
  const window = state.colour === "activity" ? (state.at ? ", over the 15 minutes before" : ", over the last day") : "";
  const items = picture.legend.map(({ text, tone, count }) =>
    element("li", { class: count ? null : "muted" }, element("span", { class: `swatch ${toneClass(tone)}` }), text, element("strong", null, number(count))),
  );
  return [
    element("h2", null, TITLES[state.colour]),
    element("p", { class: "subject-line" }, `${counted(picture.counts.datasets, "dataset")}, ${when}${window}`),
    element("ul", { class: "map-legend" }, items),
  ];
}
