// What takes a walk of the graph to know: the counts of changes and of impact, and staleness. It is fetched after the rest.

import { fetchFragment } from "./fragments.js";

/**
 * After a failure the places stay empty: each tab still tells its own result when it is opened.
 * @param {Element} root
 * @param {AbortSignal} [signal]
 */
export async function loadFindings(root, signal) {
  const url = root.getAttribute("data-findings-url");
  if (!url || signal?.aborted) return;
  copyFindings(await fetchFragment(url, () => undefined, signal), root);
}

/** So that the counts do not blink when only the tab changes. @param {Element | null} old @param {Element} next */
export function keepFindings(old, next) {
  if (old && old.getAttribute("data-findings-url") === next.getAttribute("data-findings-url")) copyFindings(old, next);
}

/** @param {Element} source @param {Element} target */
function copyFindings(source, target) {
  for (const place of target.querySelectorAll("[data-finding]")) {
    const found = source.querySelector(`[data-finding="${place.getAttribute("data-finding")}"]`);
    if (found && !found.isEqualNode(place)) place.replaceChildren(...found.cloneNode(true).childNodes);
  }
}
