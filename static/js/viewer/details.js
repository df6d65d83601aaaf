/** Keeps the side panel on the selection. */

import { createPanel } from "../panel/panel.js";
import { endOf, failedWriter, timeShown } from "./moment.js";
import { endsOf, focusCard, hasMark, mainRow } from "./picture.js";

/** The panel is drawn by the server, which a fast drag through cached pictures would flood. */
const INTERVAL_MS = 200;

export class Details {
  #panel;
  /** @type {import("../panel/panel.js").Subject | undefined} */
  #wanted;
  /** @type {import("../panel/panel.js").Subject | undefined} */
  #asked;
  #resting = false;

  /** @param {HTMLElement} container @param {import("../panel/panel.js").Callbacks} callbacks */
  constructor(container, callbacks) {
    this.#panel = createPanel(container, callbacks);
  }

  /** @param {import("./stage.js").Shown} shown @param {string | null} tab the newest choice, which a late picture must not undo */
  show(shown, tab) {
    this.#wanted = shown.state.hidePanel ? undefined : { ...subjectOf(shown), tab };
    this.#ask();
  }

  /** The panel has loaded a tab that the user chose, which a later `show` must neither undo nor repeat. @param {string | null} tab */
  keepTab(tab) {
    this.#wanted &&= { ...this.#wanted, tab };
    this.#asked &&= { ...this.#asked, tab };
  }

  /** What the panel holds may be out of date, so the next `show` fetches it again. */
  forget() {
    this.#asked = undefined;
    this.#wanted = undefined;
  }

  #ask() {
    if (this.#resting || !this.#wanted || JSON.stringify(this.#wanted) === JSON.stringify(this.#asked)) return;
    this.#asked = this.#wanted;
    this.#resting = true;
    this.#panel.show(this.#wanted);
    setTimeout(() => {
      this.#resting = false;
      this.#ask();
    }, INTERVAL_MS);
  }
}

/** The selected card at this moment, or the focus when nothing is selected. @param {import("./stage.js").Shown} shown */
function subjectOf(shown) {
  const { picture, state, place } = shown;
  const at = picture.view === "range" ? state.to : state.at;
  const selected = picture.cards.find((card) => card.id === state.select && card.kind !== "group");
  const card = selected ?? focusCard(picture);
  const baseline = picture.comparison && { compare: state.compare, compareAt: state.compareAt };
  if (!card) return { nodeId: place.nodeId ?? place.focus, at, edges: [], ...baseline };
  const row = mainRow(card, selected && state.row);
  if (card.kind === "service") return { nodeId: card.id, at: row?.time };
  if (card.kind === "exposure") {
    // It has no details of its own, and the Impact tab of what it reads lists it.
    const read = picture.edges.map((edge) => endsOf(picture, edge)).find(([, reader]) => reader === card)?.[0];
    const version = picture.view === "version" && read && mainRow(read)?.id;
    return { nodeId: version || (read?.id ?? place.nodeId ?? place.focus), at, edges: [] };
  }
  const versionId = selected ? row?.id : picture.focus;
  const edges = picture.edges.flatMap((edge) => {
    const [dataset, job] = endsOf(picture, edge);
    const ownRow = dataset === card ? edge.originRow : edge.destinationRow;
    const touches = (dataset === card || job === card) && card.rows[ownRow ?? 0] === row;
    if (!touches || !hasMark(edge, "uncertain")) return [];
    return [{ dataset: dataset.title, job: job.title, reason: edge.reason ?? "" }];
  });
  const nodeId = picture.view === "version" ? (versionId ?? card.id) : card.id;
  const field = state.trace === card.id ? state.traceField : null;
  // A version named as the baseline is the focus's alone, while a time holds for every card.
  const isFocus = picture.view === "version" ? nodeId === picture.focus : card.focus;
  const compared = isFocus ? baseline : baseline && { compareAt: baseline.compareAt };
  const writer = failedWriter(picture, card, row);
  // A plain id with no time would be described as it is today.
  const then = nodeId === card.id ? (at ?? (writer && endOf(writer)) ?? timeShown(shown)) : at;
  return { nodeId, namespace: card.namespace, name: card.name, at: then, edges, field, ...compared };
}
