// Pieces of HTML that the server draws.

import { request } from "../shared/api.js";
import { element } from "../shared/dom.js";
import { localizeTimes } from "../shared/time.js";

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
