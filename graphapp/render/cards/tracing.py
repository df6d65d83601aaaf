"""Follows one column through the versions or datasets that a stop draws."""

from collections.abc import Callable, Sequence

import networkx as nx

from graphapp.lineage.columns.by_time import ColumnsByTime
from graphapp.lineage.columns.by_version import ColumnsByVersion
from graphapp.lineage.columns.graph import ColumnEdge, ColumnGraph, ColumnNode
from graphapp.lineage.columns.hops import ColumnWalkState, Hops
from graphapp.lineage.columns.walk import ColumnWalk
from graphapp.lineage.graph.held_loads import LoadFinder
from graphapp.lineage.graph.model import Question, Side
from graphapp.render.cards.columns import column_types
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.notes import ColumnPath, ColumnStep
from graphapp.render.cards.options import Column
from graphapp.store.history import History
from graphapp.util.column_names import Spellings

MOST_PATH_COLUMNS = 2000


class _DrawnOnly:
    """A view of columns that ends where the picture does, so that a long history beside it is not walked."""

    def __init__(self, history: History, contents: Contents) -> None:
        self.view = (ColumnsByVersion if contents.view == "version" else ColumnsByTime)(history, contents.at)
        self.entries = contents.entries

    def _is_drawn(self, place: ColumnWalkState) -> bool:
        entries = self.entries.get(place.dataset.id, {})
        return place.version.id in entries if place.version else bool(entries)

    def hops(self, places: Sequence[ColumnWalkState], side: Side, limit: int) -> list[Hops]:
        return [
            hops._replace(
                found=[
                    hop._replace(
                        ends={key: [end for end in ends if self._is_drawn(end[0])] for key, ends in hop.ends.items()}
                    )
                    for hop in hops.found
                ]
            )
            for hops in self.view.hops(places, side, limit)
        ]


def trace_column(history: History, contents: Contents, start: Column) -> ColumnPath:
    dataset = contents.datasets.get(start.card)
    versioned = contents.view == "version"
    version = contents.main_entry(start.card).version if dataset and versioned else None
    if dataset is None or (versioned and version is None):
        return ColumnPath(start, note=f"No version of the dataset of {start.field} is in this picture.")
    graph = ColumnGraph(versioned)
    question = Question(depth=MOST_PATH_COLUMNS, max_nodes=MOST_PATH_COLUMNS)
    unfolded = {
        card: len(entries) for card, entries in contents.entries.items() if any(one.held for one in entries.values())
    }
    loads = LoadFinder(history, frozenset(unfolded), max(unfolded.values(), default=0))
    ColumnWalk(_DrawnOnly(history, contents), graph, question, history, loads).follow(
        [(ColumnWalkState(dataset, version), start.field)]
    )

    schemas = column_types(history, contents, sorted({_column(node).card for node in graph.nodes()}))
    spellings = {card: Spellings(schema) for card, schema in schemas.items()}
    graph.respell({node.id: spellings[_column(node).card].of(node.field) for node in graph.nodes()})
    start = Column(start.card, spellings[start.card].of(start.field))
    columns = [_column(node) for node in graph.nodes()]
    steps = _steps(graph)
    if not steps and schemas[start.card] and start.field not in schemas[start.card]:
        when = "in this version" if versioned else "at this time"
        return ColumnPath(start, note=f"{dataset.name} has no column {start.field} {when}.")
    columns.sort(key=_nearness(start, steps))
    path = ColumnPath(start, {column: schemas[column.card].get(column.field, "") for column in columns}, steps)
    if graph.truncated:
        path.note = f"The path of {start.field} is too long to show whole."
    elif not steps:
        path.note = f"No run in this picture reported where {start.field} comes from or goes."
    return path


def _nearness(start: Column, steps: list[ColumnStep]) -> Callable[[Column], tuple[bool, bool, str]]:
    """The order for a card with too little room: the start, those that share values with it, then the rest."""
    direct: nx.DiGraph[Column] = nx.DiGraph(step[:2] for step in steps if "indirect" not in step.marks)
    direct.add_node(start)
    near = nx.ancestors(direct, start) | nx.descendants(direct, start)
    return lambda column: (column != start, column not in near, column.field)


def _column(node: ColumnNode) -> Column:
    return Column(node.dataset.id, node.field)


def _steps(graph: ColumnGraph) -> list[ColumnStep]:
    """A struct and its member, or a version and its earlier load, share a card and need no edge between them."""
    return [
        ColumnStep(
            _column(graph.node(origin)),
            _column(graph.node(destination)),
            edge.job.id if edge.job else None,
            *_words(edge),
        )
        for origin, destination, edge in graph.edges()
        if not edge.nested and edge.binding.reason != "held"
    ]


def _words(edge: ColumnEdge) -> tuple[str, tuple[str, ...]]:
    """How it feeds the column, if it does; else how it bears on it."""
    direct = [step for step in edge.transformations if (step.type or "").upper() != "INDIRECT"]
    indirect = bool(edge.transformations) and not direct
    subtypes = sorted(
        {step.subtype.lower().replace("_", " ") for step in direct or edge.transformations if step.subtype}
    )
    words = ", ".join(subtypes)
    if indirect:
        words = f"indirect: {words}" if words else "indirect"
    elif direct:
        words = words or "direct"
    if edge.masking and "masked" not in subtypes:
        words += ", masked"
    return words, ("indirect",) * indirect + ("masking",) * edge.masking
