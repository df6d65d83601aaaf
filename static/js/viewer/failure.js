/** Says why there is no graph, and what to do next. */

import { ApiError, siteUrl } from "../shared/api.js";
import { element, required } from "../shared/dom.js";

/** @typedef {{nodeId: string, namespace: string, name: string}} Candidate */

const box = required("#graph-failure", HTMLElement);

export function hideFailure() {
  box.hidden = true;
}

/** Whether asking again could help, so that the last picture is worth keeping. @param {unknown} error */
export function isPassing(error) {
  return !(error instanceof ApiError) || error.status === 0 || error.status >= 500;
}

/** @param {unknown} error @param {string} nodeId @param {() => void} retry */
export function showFailure(error, nodeId, retry) {
  if (!(error instanceof ApiError)) throw error;
  /** @type {string[]} */
  const suggestions = error.body?.suggestions ?? [];
  /** @type {Candidate[]} */
  const candidates = error.body?.candidates ?? [];
  const browse = element("p", null, "Press ", element("kbd", null, "/"), " to search, or ", link("browse the datasets", "datasets"), ".");

  if (isPassing(error)) {
    const advice = error.status ? "" : " Check that it is still running.";
    showNotice("The graph could not be loaded", error.message + advice, element("button", { type: "button", class: "button primary", onclick: retry }, "Try again"));
  } else if (candidates.length) {
    const items = candidates.map((candidate) => [link(candidate.name, "graph", candidate), element("small", null, ` in ${candidate.namespace}`)]);
    showNotice("Which one do you mean?", error.message, list(items));
  } else if (error.status === 404) {
    const items = suggestions.map((id) => [link(id, "graph", { nodeId: id })]);
    showNotice("Nothing has this id", error.message, ...(items.length ? [element("p", null, "Did you mean:"), list(items)] : []), browse);
  } else {
    const hasOptions = [...new URLSearchParams(location.search).keys()].some((name) => name !== "nodeId");
    showNotice("This link is not valid", error.message, hasOptions ? element("p", null, link("Open it without its options", "graph", { nodeId })) : browse);
  }
}

/** @param {string} title @param {string} message @param {...HTMLElement} rest */
export function showNotice(title, message, ...rest) {
  box.replaceChildren(element("h2", null, title), element("p", null, message), ...rest);
  box.hidden = false;
}

/** @param {string} text @param {string} path @param {Record<string, string>} [params] */
function link(text, path, params) {
  return element("a", { href: siteUrl(path, params) }, text);
}

/** @param {HTMLElement[][]} items */
function list(items) {
  return element("ul", null, items.map((item) => element("li", null, item)));
}
