/** Keeps the side panel on the selection. */

import { createPanel } from "../panel/panel.js";
import { endsOf, focusCard, hasMark, mainRow } from "./picture.js";

/** The panel is drawn by the server, which a fast drag through cached pictures would flood. */
const INTERVAL_MS = 200;

export class Details {
  #panel;
  /** @type {import("../panel/panel.js").Subject | undefined} */
  #wanted;
  #asked = "";
  #resting = false;

  /** @param {HTMLElement} container @param {(nodeId: string) => void} onOpen */
  constructor(container, onOpen) {
    this.#panel = createPanel(container, { onOpen });
  }

  /** @param {import("./stage.js").Shown} shown */
  show(shown) {
    this.#wanted = shown.state.hidePanel ? undefined : subjectOf(shown);
    this.#ask();
  }

  /** What the panel holds may be out of date, so the next `show` fetches it again. */
  forget() {
    this.#asked = "";
    this.#wanted = undefined;
  }

  #ask() {
    const key = JSON.stringify(this.#wanted);
    if (this.#resting || !this.#wanted || key === this.#asked) return;
    this.#asked = key;
    this.#resting = true;
    this.#panel.show(this.#wanted);
    setTimeout(() => {
      this.#resting = false;
      this.#ask();
    }, INTERVAL_MS);
  }
}

/** The selected card at this moment, or the focus when nothing is selected. @param {import("./stage.js").Shown} shown */
function subjectOf({ picture, state, place }) {
  const at = picture.view === "range" ? state.to : state.at;
  const selected = picture.cards.find((card) => card.id === state.select && card.kind !== "group");
  const card = selected ?? focusCard(picture);
  if (!card) return { nodeId: place.nodeId ?? place.focus, at, edges: [] };
  const row = mainRow(card, selected && state.row);
  const versionId = selected ? row?.id : picture.focus;
  const edges = picture.edges.flatMap((edge) => {
    const [dataset, job] = endsOf(picture, edge);
    const ownRow = dataset === card ? edge.originRow : edge.destinationRow;
    const touches = (dataset === card || job === card) && card.rows[ownRow ?? 0] === row;
    if (!touches || !hasMark(edge, "uncertain")) return [];
    return [{ dataset: dataset.title, job: job.title, reason: edge.reason ?? "", confidence: edge.confidence ?? 0 }];
  });
  const nodeId = picture.view === "version" ? (versionId ?? card.id) : card.id;
  return { nodeId, namespace: card.namespace, name: card.name, at, edges };
}
