/** What the side panel is about. */

import { cardWithId, endsOf, focusCard, hasMark, mainRow } from "./picture.js";

/** The selected card at this moment, or the focus when nothing is selected. @param {import("./stage.js").Shown} shown */
export function panelSubject({ picture, state, place }) {
  const at = picture.view === "range" ? state.to : state.at;
  const selected = cardWithId(picture, state.select);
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
  return { nodeId: picture.view === "version" ? (versionId ?? card.id) : card.id, at, edges };
}
