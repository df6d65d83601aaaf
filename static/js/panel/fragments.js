// Pieces of HTML that the server draws, and the controls in them: copy buttons, and facets that load when opened.

import { element } from "../shared/dom.js";
import { localizeTimes } from "../shared/time.js";

const CONFIRMATION_MS = 1500;

/**
 * The server explains an unknown id in a fragment too. Any other failure comes back as a notice that can retry.
 * @param {string} url
 * @param {() => void} retry
 * @param {AbortSignal} [signal]
 * @returns {Promise<Element>}
 */
export async function fetchFragment(url, retry, signal) {
  const response = await fetch(url, { signal }).catch(() => null);
  const holder = element("template");
  holder.innerHTML = (await response?.text().catch(() => "")) ?? "";
  const fragment = holder.content.querySelector("[data-fragment]");
  if (fragment) {
    localizeTimes(fragment);
    return fragment;
  }
  const cause = response ? `The server answered with status ${response.status}.` : "The server could not be reached.";
  const button = element("button", { class: "button", type: "button", onclick: retry }, "Try again");
  return element("p", { class: "notice bad fragment-failure", role: "alert" }, `This could not be loaded. ${cause} `, button);
}

/** Serves whatever is under `root` now or later. @param {HTMLElement} root */
export function connectControls(root) {
  root.addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest("button.copy");
    if (button) void copy(button);
  });
  // `toggle` does not bubble.
  root.addEventListener("toggle", ({ target }) => target instanceof HTMLDetailsElement && void loadFacet(target), true);
}

/** @param {HTMLDetailsElement} facet */
async function loadFacet(facet) {
  const [url, body] = [facet.dataset.facetUrl, facet.lastElementChild];
  if (!facet.open || !url || !body || body.querySelector("pre")) return;
  body.replaceChildren(element("p", { class: "muted", role: "status" }, "Loading the facet…"));
  body.replaceChildren(await fetchFragment(url, () => void loadFacet(facet)));
}

/** Copies the element before the button. @param {Element} button */
async function copy(button) {
  const source = button.previousElementSibling;
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // There is no clipboard over plain HTTP.
    getSelection()?.selectAllChildren(source);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), CONFIRMATION_MS);
}
