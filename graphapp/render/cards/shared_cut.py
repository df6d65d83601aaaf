"""Cut every stop of a slider at the same place, so that graphs past the node cap still share one layout."""

from collections.abc import Set

from graphapp.lineage.graph.model import DatasetNode, LineageGraph, Node, RunNode

_LEAST_KEPT = 0.25  # of its nodes. An outline that holds fewer is mostly of other times, and the stop is drawn alone


def cut_as(graph: LineageGraph, outline_cards: Set[str]) -> None:
    """Leave out what the cap has left out of the outline. It counts among its neighbours' `beyond`."""
    outside = {node.id for node in graph.by_id.values() if not outline_cards >= _cards_of(node)} - {graph.focus_id}
    if len(outside) > len(graph.by_id) * (1 - _LEAST_KEPT):
        return
    for origin, destination in [ends for ends in graph.by_ends if not outside.isdisjoint(ends)]:
        del graph.by_ends[origin, destination]
        graph.by_id[origin].beyond_downstream += 1
        graph.by_id[destination].beyond_upstream += 1
    for node_id in outside:
        del graph.by_id[node_id]
        graph.hidden.pop(node_id, None)
        graph.downstream.discard(node_id)


def _cards_of(node: Node) -> set[str]:
    if isinstance(node, RunNode):
        return {*(run.job.id for run in node.runs), *(dataset.id for dataset in node.unwritten)}
    return {node.dataset.id if isinstance(node, DatasetNode) else node.job.id}
