/** An address that names a column opens its dataset with that column traced. */

import { getJson } from "../shared/api.js";

/** @typedef {import("./state.js").State} State */

/** @param {State} state */
export function namesField(state) {
  return state.nodeId?.startsWith("datasetField:") ?? false;
}

/** Names may hold colons, so only the server can split the id. @param {State} state @returns {Promise<Partial<State>>} */
export async function tracingField({ nodeId, namespace, name, at }) {
  const { graph } = await getJson("column-lineage", { nodeId, namespace, name, at, direction: "upstream", depth: 0, maxNodes: 1 });
  const { id, data } = graph[0];
  const column = data.datasetVersion ? `:${data.field}@${data.datasetVersion}` : `:${data.field}`;
  const trace = `dataset:${id.slice("datasetField:".length, -column.length)}`;
  // With no version named, the column's dependents are those of now, as on the dataset's page.
  const where = data.datasetVersion ? { nodeId: `${trace}@${data.datasetVersion}` } : { nodeId: trace, view: /** @type {const} */ ("time") };
  return { ...where, trace, traceField: data.field };
}
