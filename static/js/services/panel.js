/** The side panel, which the server draws. Its links within this page change the state in place. */

import { fetchFragment } from "../panel/fragments.js";
import { siteUrl } from "../shared/api.js";
import { required } from "../shared/dom.js";

/** A fast drag through cached pictures would flood the server. */
const REST_MS = 120;

export class Panel {
  #container = required("#panel", HTMLElement);
  #url = "";
  #loading = new AbortController();

  /** @param {(wishes: {select?: string, at?: string, around?: string}) => void} onLink */
  constructor(onLink) {
    this.#container.addEventListener("click", (event) => {
      const link = event.target instanceof Element ? event.target.closest("a") : null;
      if (link?.pathname !== siteUrl("services") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      onLink(Object.fromEntries([...new URLSearchParams(link.search)].filter(([name]) => name !== "from" && name !== "to")));
    });
  }

  /** @param {import("./picture.js").Shown} shown */
  show({ state, query }) {
    const url = siteUrl("services/panel", new URLSearchParams([...query, ["select", state.select ?? ""]]));
    if (state.hidePanel || url === this.#url) return;
    const delay = this.#url ? REST_MS : 0;
    this.#url = url;
    this.#container.setAttribute("aria-busy", "true");
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    setTimeout(() => void this.#load(url, signal), delay);
  }

  /** @param {string} url @param {AbortSignal} signal */
  async #load(url, signal) {
    const fragment = await fetchFragment(url, () => void this.#load(url, signal), signal);
    if (signal.aborted) return;
    const container = this.#container;
    const same = container.firstElementChild?.getAttribute("data-fragment") === fragment.getAttribute("data-fragment");
    const { scrollTop } = container;
    const focused = [...container.querySelectorAll("a")].findIndex((link) => link === document.activeElement);
    container.replaceChildren(fragment);
    container.scrollTop = same ? scrollTop : 0;
    if (focused >= 0) container.querySelectorAll("a")[same ? focused : 0]?.focus({ preventScroll: true });
    container.removeAttribute("aria-busy");
  }
}
