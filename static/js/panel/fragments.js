// Pieces of HTML that the server draws, and the controls in them: copy buttons, and folds that load when opened.

import { request } from "../shared/api.js";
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
  const response = await request(url, { signal }).catch(() => null);
  const holder = element("template");
  if (response?.headers.get("Content-Type")?.startsWith("text/html")) {
    // eslint-disable-next-line no-restricted-properties -- our own templates drew this, and escaped users' text
    holder.innerHTML = await response.text().catch(() => "");
  }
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
  root.addEventListener("click", (event) => {
    const control = event.target instanceof Element && event.target.closest("button.copy, [data-jump], [data-fold-url] .pager a");
    if (control instanceof HTMLAnchorElement) {
      event.preventDefault();
      void turnPage(control);
    } else if (control instanceof HTMLElement && control.dataset.jump) {
      // A link to an anchor would add a step to the viewer's history.
      const heading = root.querySelector(control.dataset.jump);
      heading?.scrollIntoView();
      if (heading instanceof HTMLElement) heading.focus();
    } else if (control) {
      void copy(control);
    }
  });
  // `toggle` does not bubble.
  root.addEventListener("toggle", ({ target }) => target instanceof HTMLDetailsElement && void loadFold(target), true);
}

/** @param {HTMLDetailsElement} fold */
async function loadFold(fold) {
  const [url, body] = [fold.dataset.foldUrl, fold.lastElementChild];
  if (!fold.open || !url || !body || body.querySelector("[data-fragment]")) return;
  body.replaceChildren(element("p", { class: "muted", role: "status" }, "Loading…"));
  await fill(body, url);
}

/** @param {HTMLAnchorElement} link */
async function turnPage(link) {
  const body = link.closest("details")?.lastElementChild;
  if (!body) return;
  await fill(body, link.href);
  const links = [...body.querySelectorAll("a")];
  (links.find(({ rel }) => rel && rel === link.rel) ?? links.at(-1))?.focus();
}

/** @param {Element} body @param {string} url */
async function fill(body, url) {
  body.replaceChildren(await fetchFragment(url, () => void fill(body, url)));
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
