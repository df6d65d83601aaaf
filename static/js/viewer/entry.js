/** Draws the first picture with as little code as that takes, and only then loads the rest of the viewer. */

import { ApiError } from "../shared/api.js";
import { required } from "../shared/dom.js";
import { namesField } from "./field-ids.js";
import { loader, places, stage } from "./source.js";
import { graphQuery, parseState } from "./state.js";
import { showStatus } from "./status.js";

/** A picture that takes longer does not hold up the toolbar and the slider. */
const PATIENCE_MS = 1500;

const viewer = required("#viewer", HTMLElement);
const state = parseState(location.search);
viewer.classList.toggle("without-panel", state.hidePanel);
viewer.classList.toggle("as-table", state.table);
try {
  if (!namesField(state)) await drawFirst(await places.resolve(state));
} catch (error) {
  // The main module asks again, and shows the failure.
  if (!(error instanceof ApiError)) throw error;
}
await import("./main.js");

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
