/** Asks for the first picture before it loads the rest of the viewer, so that the server draws meanwhile. */

import { ApiError } from "../shared/api.js";
import { loader, places } from "./source.js";
import { graphQuery, parseState } from "./state.js";

const state = parseState(location.search);
try {
  loader.fetchAhead([graphQuery(state, await places.resolve(state))]);
} catch (error) {
  // The main module asks again, and shows the failure.
  if (!(error instanceof ApiError)) throw error;
}
await import("./main.js");
