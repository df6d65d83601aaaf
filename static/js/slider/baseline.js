/** The dashed marker at what the picture was compared with. */

import { element } from "../shared/dom.js";
import { landmarkPlace } from "./handles.js";
import { axisTime } from "./stops.js";

const LABEL_ROOM = 110;

export class BaselineMarker {
  #label = element("span");
  #marker = element("div", { class: "slider-baseline", hidden: true }, this.#label);
  #cursor;
  #onFound;
  /** The last baseline that was looked up, and its stop once that is known. @type {{nodeId: string, index: object, stop?: import("./stops.js").Landmark | null} | undefined} */
  #sought;

  /** @param {HTMLElement} track @param {import("./cursor.js").Cursor} cursor @param {() => void} onFound */
  constructor(track, cursor, onFound) {
    this.#cursor = cursor;
    this.#onFound = onFound;
    track.append(this.#marker);
  }

  /** @param {import("./columns.js").Layout | undefined} layout @param {number} handleX */
  show(layout, handleX) {
    const { view, compare, baseline } = this.#cursor.position;
    const stop = compare && baseline && view !== "range" ? this.#stopOf(baseline) : null;
    this.#marker.hidden = !layout || !stop;
    if (!layout || !stop) return;
    const { x, away } = landmarkPlace(layout, stop);
    // On the side away from the handle, if there is room.
    const labelOnRight = x < LABEL_ROOM || (x > handleX && x < layout.width - LABEL_ROOM);
    this.#marker.style.left = `${x}px`;
    this.#marker.classList.toggle("away", away);
    this.#marker.classList.toggle("label-on-right", labelOnRight);
    this.#label.textContent = away ? (labelOnRight ? "← compared with" : "compared with →") : "compared with";
  }

  /** The viewer knows no logical date, and may name a version by the run that wrote it. @param {import("./stops.js").Landmark} baseline */
  #stopOf(baseline) {
    const { index, order } = this.#cursor;
    const { nodeId } = baseline;
    const known = index.knownAs(nodeId);
    if (known) return known;
    if (this.#sought?.nodeId !== nodeId || this.#sought.index !== index) {
      const sought = (this.#sought = { nodeId, index });
      index.ofId(nodeId).then(
        ({ stop, attempt }) => {
          Object.assign(sought, { stop: attempt ?? stop });
          this.#onFound();
        },
        // A baseline from another history has only its time to go by.
        () => undefined,
      );
    }
    return this.#sought.stop ?? (axisTime(baseline, order) ? baseline : null);
  }
}
