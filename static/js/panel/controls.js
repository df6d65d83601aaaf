// The controls in the HTML that the server draws: copy buttons, jumps to a heading, and folds that load when opened.

import { copyText } from "../shared/copying.js";
import { element } from "../shared/dom.js";
import { fetchFragment } from "./fragments.js";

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
    } else if (control && control.previousElementSibling) {
      void copyText(control.previousElementSibling, control);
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
