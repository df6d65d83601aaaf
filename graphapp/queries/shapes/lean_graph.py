"""The reply of GET /lineage with `detail=lean`: ids, names, states, versions and edges."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from graphapp.lineage.graph.model import DatasetNode, JobNode, LineageGraph, Node
from graphapp.queries.shapes.common import Hidden, RunState, Shape, Uuid
from graphapp.store.facts import STATES_BY_CONCERN


class LeanNode(Shape, omit_defaults=True):
    id: str
    type: Literal["DATASET", "JOB", "RUN"]
    namespace: Annotated[str, Meta(description="For a run, its job's")]
    name: str
    version: Annotated[Uuid | None, Meta(description="Of a dataset, or of a job version in focus")] = None
    label: str | None = None
    state: Annotated[RunState | None, Meta(description="Of a run, or of a job's last")] = None


class LeanLineage(Shape):
    nodes: list[LeanNode]
    edges: Annotated[list[tuple[int, int]], Meta(description="Each is its origin's and destination's place in `nodes`")]
    truncated: bool
    hidden: Hidden | UnsetType = UNSET


def lean_shape(graph: LineageGraph) -> LeanLineage:
    place = {node_id: number for number, node_id in enumerate(sorted(graph.by_id))}
    nodes = [_lean(graph.by_id[node_id]) for node_id in place]
    edges = sorted([(place[origin], place[destination]) for origin, destination in graph.by_ends])
    return LeanLineage(nodes, edges, graph.truncated, bool(graph.hidden) or UNSET)


def _lean(node: Node) -> LeanNode:
    if isinstance(node, DatasetNode):
        dataset, version = node.dataset, node.version
        if version is None:
            return LeanNode(node.id, "DATASET", dataset.namespace, dataset.name)
        return LeanNode(node.id, "DATASET", dataset.namespace, dataset.name, version.uuid, version.label)
    if isinstance(node, JobNode):
        return LeanNode(node.id, "JOB", node.job.namespace, node.job.name, node.version, None, node.state)
    run = min(node.runs, key=lambda run: STATES_BY_CONCERN.index(run.state)) if len(node.runs) > 1 else node.runs[0]
    return LeanNode(node.id, "RUN", run.job.namespace, run.job.name, None, None, run.state)
