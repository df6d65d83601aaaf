"""Which columns derive from those that have a tag, and whether a step on the way masks the value."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.labels import labelled
from graphapp.lineage.catalog.summaries import dataset_nodes
from graphapp.lineage.columns.by_time import ColumnsByTime
from graphapp.lineage.columns.graph import ColumnEdge, ColumnGraph, ColumnNode
from graphapp.lineage.columns.hops import ColumnWalkState
from graphapp.lineage.columns.mapping import Link
from graphapp.lineage.columns.schemas import add_derived_columns
from graphapp.lineage.columns.walk import ColumnWalk, Stop
from graphapp.lineage.graph.hidden_marks import has_met_hidden
from graphapp.lineage.graph.model import Question
from graphapp.store.history import History
from graphapp.store.text_matching import fold
from graphapp.util.text import storable

# How much of a tagged value is in a column, the most first:
#   tagged    it has the tag itself
#   plain     some path masks nothing
#   masked    each path that carries the value hashes, counts or masks it
#   indirect  the value only decides a condition or an order
Holds = Literal["tagged", "plain", "masked", "indirect"]


class TaggedColumn(NamedTuple):
    node: ColumnNode
    holds: Holds
    source: ColumnNode  # a tagged one that it comes from
    masked_by: ColumnEdge | None = None
    doubt: str = ""


class TagTrace(NamedTuple):
    columns: list[TaggedColumn]
    graph: ColumnGraph


def follow_tag(history: History, tag: str, max_nodes: int) -> TagTrace:
    """As things are now. A join or a filter on a tagged column puts its value in no column, and is not followed."""
    graph, question = ColumnGraph(versioned=False), Question("downstream", depth=max_nodes, max_nodes=max_nodes)
    walk = ColumnWalk(ColumnsByTime(history, None), graph, question, history, follows=_bears_on_one_column)
    walk.follow(_tagged(history, tag))
    graph.hidden = has_met_hidden(history, question.sides)
    found = {one: TaggedColumn(graph.node(one), "tagged", graph.node(one)) for one in graph.focus_ids}
    passes: dict[Holds, Callable[[Link], bool]] = {
        "plain": _shows_value,
        "masked": lambda link: link.carries_value,
        "indirect": bool,
    }
    # What is certain comes first, but a possible plain copy matters more than a certain masked one.
    for holds, may_pass in passes.items():
        for only_certain in (True, False):
            _spread(graph, found, holds, may_pass, only_certain)
    return TagTrace(sorted(found.values(), key=lambda one: (one.node.dataset.id, one.node.field)), graph)


def _spread(
    graph: ColumnGraph,
    found: dict[str, TaggedColumn],
    holds: Holds,
    may_pass: Callable[[Link], bool],
    only_certain: bool,
) -> None:
    waiting = [node_id for node_id, one in found.items() if not (only_certain and one.doubt)]
    for node_id in waiting:
        near = found[node_id]
        for other in sorted(graph.digraph.successors(node_id)):
            edge: ColumnEdge = graph.digraph.edges[node_id, other]["edge"]
            if other not in found and may_pass(edge.link) and not (only_certain and edge.link.doubt):
                mask = (near.masked_by or edge) if holds == "masked" else None
                found[other] = TaggedColumn(graph.node(other), holds, near.source, mask, near.doubt or edge.link.doubt)
                waiting.append(other)


def _bears_on_one_column(link: Link) -> bool:
    return not link.steps or not all(step.dataset_wide for step in link.steps)


def _shows_value(link: Link) -> bool:
    return not link.steps or any(step.type != "INDIRECT" and not step.masking for step in link.steps)


def _tagged(history: History, tag: str) -> list[Stop]:
    datasets = history.datasets(labelled(history, "dataset", "tag", tag)).values()
    nodes = dataset_nodes(history, sorted(datasets, key=lambda dataset: dataset.id))
    descriptions = describe(history, nodes, as_datasets=True)
    add_derived_columns(history, nodes, descriptions)
    wanted = fold(storable(tag))
    return [
        (ColumnWalkState(node.dataset), column["name"])
        for node, described in zip(nodes, descriptions, strict=True)
        for column in described.fields
        if wanted in map(fold, column.get("tags", ()))
    ]
