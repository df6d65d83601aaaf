/** Draws the first picture with as little code as that takes, and only then loads the rest of the viewer. */

import { ApiError } from "../shared/api.js";
import { element, required } from "../shared/dom.js";
import { namesField } from "./field-ids.js";
import { loader, places, stage } from "./source.js";
import { graphQuery, parseState } from "./state.js";
import { showStatus } from "./status.js";

/** A picture that takes longer does not hold up the toolbar and the slider. */
const PATIENCE_MS = 1500;

const viewer = required("#viewer", HTMLElement);
const state = parseState(location.search);
// Until the main module answers them, clicks and keys would be lost.
viewer.inert = true;
viewer.classList.toggle("without-panel", state.hidePanel);
viewer.classList.toggle("as-table", state.table);
try {
  if (!namesField(state)) await drawFirst(await places.resolve(state));
} catch (error) {
  // The main module asks again, and shows the failure.
  if (!(error instanceof ApiError)) throw error;
}
// Unlike import(), a script element tells a failed fetch from a fault in the code.
document.head.append(element("script", { type: "module", src: new URL("main.js", import.meta.url).href, onerror: offerReload }));

function offerReload() {
  viewer.inert = false;
  required("#graph-status", HTMLElement).replaceChildren("Part of this page did not load. ", element("a", { href: location.href }, "Reload it"));
}

/** @param {import("./place.js").Place} place */
async function drawFirst(place) {
  /** @type {import("./picture.js").Picture | undefined} */
  const picture = await new Promise((resolve, reject) => {
    loader.load({ query: graphQuery(state, place), onPicture: resolve, onFailure: reject });
    setTimeout(resolve, PATIENCE_MS);
  });
  if (!picture) return;
  showStatus({ picture, state, place }, (change) => void import("./main.js").then(({ store }) => store.update(change)));
  stage.show({ picture, state, place }, undefined);
  viewer.dataset.focus = picture.focus;
  // A frame is painted before the next task. A hidden tab paints none.
  await new Promise((resolve) => (document.hidden ? resolve(undefined) : requestAnimationFrame(() => setTimeout(resolve))));
}
