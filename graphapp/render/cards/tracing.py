"""Follows one column through the versions or datasets that a stop draws."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

import networkx as nx
from cachetools import LRUCache, cached

from graphapp.lineage.columns.build import column_view
from graphapp.lineage.columns.graph import ColumnEdge, ColumnGraph, ColumnNode
from graphapp.lineage.columns.hops import ColumnWalkState, Hops
from graphapp.lineage.columns.walk import ColumnWalk
from graphapp.lineage.errors import LineageError
from graphapp.lineage.graph.held_loads import LoadFinder
from graphapp.lineage.graph.model import Question, Side
from graphapp.lineage.node_ids import resolve
from graphapp.render.cards.columns import column_types
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.notes import ColumnPath, ColumnStep
from graphapp.render.cards.options import Column
from graphapp.store.history import History
from graphapp.util.column_names import Spellings
from graphapp.util.text import plural

MOST_PATH_COLUMNS = 2000
_WHOLE_PATH = Question(depth=MOST_PATH_COLUMNS, max_nodes=MOST_PATH_COLUMNS)


class _DrawnOnly:
    """A view of columns that ends where the picture does, so that a long history beside it is not walked."""

    def __init__(self, history: History, contents: Contents) -> None:
        self.view = column_view(history, contents.view == "version", contents.at)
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


class _WholePath(NamedTuple):
    """A column's path between datasets, whatever a picture has room for."""

    job_ids: frozenset[str]
    columns: Counter[str]  # by dataset id
    truncated: bool


@cached(LRUCache(64), key=lambda history, start, at: (history.cache_key, start, at), lock=Lock())
def _whole_path(history: History, start: Column, at: int | None) -> _WholePath:
    graph = ColumnGraph(versioned=False)
    with suppress(LineageError):
        if dataset := resolve(history, start.card).dataset:
            walk = ColumnWalk(column_view(history, False, at), graph, _WHOLE_PATH, history)
            walk.follow([(ColumnWalkState(dataset), start.field)])
    jobs = {edge.job for _, _, edge in graph.edges()}
    columns = Counter(node.dataset.id for node in graph.nodes())
    return _WholePath(frozenset(job.id for job in jobs if job), columns, graph.truncated)


def jobs_on_path(history: History, start: Column) -> frozenset[str]:
    """As it is now, so that the stops of one slider draw the same jobs."""
    return _whole_path(history, start, None).job_ids


def trace_column(history: History, contents: Contents, start: Column) -> ColumnPath:
    dataset = contents.datasets.get(start.card)
    versioned = contents.view == "version"
    version = contents.main_entry(start.card).version if dataset and versioned else None
    if dataset is None or (versioned and version is None):
        return ColumnPath(start, note=f"No version of the dataset of {start.field} is in this picture.")
    graph = ColumnGraph(versioned)
    unfolded = {
        card: len(entries) for card, entries in contents.entries.items() if any(one.held for one in entries.values())
    }
    loads = LoadFinder(history, frozenset(unfolded), max(unfolded.values(), default=0))
    ColumnWalk(_DrawnOnly(history, contents), graph, _WHOLE_PATH, history, loads).follow(
        [(ColumnWalkState(dataset, version), start.field)]
    )

    schemas = column_types(history, contents, sorted({_column(node).card for node in graph.nodes()}))
    spellings = {card: Spellings(schema) for card, schema in schemas.items()}
    graph.respell({node.id: spellings[_column(node).card].of(node.field) for node in graph.nodes()})
    start = Column(start.card, spellings[start.card].of(start.field))
    columns = [_column(node) for node in graph.nodes()]
    steps = _steps(graph)
    is_sure = any("possible" not in step.marks for step in steps)
    if not is_sure and schemas[start.card] and start.field not in schemas[start.card]:
        when = "in this version" if versioned else "at this time"
        return ColumnPath(start, note=f"{dataset.name} has no column {start.field} {when}.")
    columns.sort(key=_nearness(start, steps))
    path = ColumnPath(start, {column: schemas[column.card].get(column.field, "") for column in columns}, steps)
    path.note = " ".join(_shortfalls(graph, _whole_path(history, start, contents.at), contents, start.field))
    if not (steps or path.note):
        path.note = f"No run in this picture shows where {start.field} comes from or goes."
    return path


def _shortfalls(drawn: ColumnGraph, whole: _WholePath, contents: Contents, field: str) -> Iterator[str]:
    beyond = [count for card, count in whole.columns.items() if card not in contents.datasets]
    if drawn.truncated or whole.truncated:
        yield f"The path of {field} is too long to show whole."
    elif beyond:
        datasets = plural(len(beyond), "dataset")
        yield f"The path of {field} goes on beyond this picture, to {plural(sum(beyond), 'more column')} in {datasets}."
    ends = drawn.dead_ends_in_order()
    yield from (end.sentence for end in ends[:1])
    if len(ends) > 1:
        yield f"The same holds in {plural(len(ends) - 1, 'more place')}."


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
    if edge.link.doubt:
        words = f"possibly {words}".strip()
    return words, ("indirect",) * indirect + ("masking",) * edge.masking + ("possible",) * bool(edge.link.doubt)
