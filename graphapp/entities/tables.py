"""The two tables, and a snapshot of both. Each is derived anew for its caller, within its range and the deadline."""

import heapq
from collections.abc import Iterator
from itertools import islice

import networkx as nx

from graphapp.access.caller import Caller
from graphapp.entities.calls import add_calls
from graphapp.entities.declarations import Declarations
from graphapp.entities.declared_edges import declared_in
from graphapp.entities.from_runs import RunEvidence
from graphapp.entities.from_spans import add_data_edges, add_described
from graphapp.entities.known_data import KnownData
from graphapp.entities.named import Named
from graphapp.entities.rows import (
    ANY_EDGE,
    ANY_ENTITY,
    WINDOW,
    EdgeFilter,
    Entity,
    EntityFilter,
    Relationship,
    TimeRange,
)
from graphapp.entities.span_sources import SpanSources
from graphapp.entities.tally import Tally
from graphapp.store.entities.runs import next_span_or_event
from graphapp.store.history import History
from graphapp.util.times import EARLIEST, LATEST

# An hour with both of its ends, so that the default range takes one slice.
_FIRST_SLICE = 61 * WINDOW


class _Derivation:
    def __init__(self, history: History, caller: Caller) -> None:
        self.named = Named(history, caller)
        self._sources = SpanSources(caller, Declarations())
        self._known = KnownData(history, self._sources)

    def fill(self, tally: Tally) -> Tally:
        add_described(self._sources, tally)
        add_data_edges(self._sources, self._known, self.named, tally)
        add_calls(self._sources, tally)
        RunEvidence(self.named, self._sources.declarations, tally).add_all()
        return tally


def _slices(during: TimeRange) -> Iterator[TimeRange]:
    """Ever wider parts of a range, from one piece of evidence on, so that a page of a long range costs little."""
    (start, end), width = _possible(during).whole_windows, _FIRST_SLICE
    while start <= end:
        first = next_span_or_event(start)
        if first is None or first > end:
            return
        start = first - first % WINDOW
        yield TimeRange(start, min(start + width - 1, end))
        start, width = start + width, 2 * width


def _possible(during: TimeRange) -> TimeRange:
    return TimeRange(max(during.start, EARLIEST), min(during.end, LATEST))


def entities(
    history: History,
    caller: Caller,
    during: TimeRange,
    only: EntityFilter = ANY_ENTITY,
    limit: int | None = None,
    offset: int = 0,
) -> list[Entity]:
    """By time, type and id."""
    derivation = _Derivation(history, caller)
    only = derivation.named.following_links(only)
    rows = (row for part in _slices(during) for row in derivation.fill(Tally(part, only, None)).entities())
    return list(islice(rows, offset, None if limit is None else offset + limit))


def _order(row: Relationship) -> tuple[int, str, str, str, str, str, str]:
    return row.observed_at, row.src_type, row.src_id, row.dst_type, row.dst_id, row.rel_type, row.provenance


def relationships(
    history: History,
    caller: Caller,
    during: TimeRange,
    only: EdgeFilter = ANY_EDGE,
    limit: int | None = None,
    offset: int = 0,
) -> list[Relationship]:
    """By time, and then by the columns that identify an edge."""
    derivation = _Derivation(history, caller)
    only = derivation.named.following_links_at_ends(only)
    derived = (row for part in _slices(during) for row in derivation.fill(Tally(part, None, only)).relationships())
    declared = sorted(declared_in(derivation.named, caller, _possible(during), only), key=_order)
    rows = heapq.merge(derived, declared, key=_order)
    return list(islice(rows, offset, None if limit is None else offset + limit))


def snapshot(history: History, caller: Caller, during: TimeRange, only: EdgeFilter = ANY_EDGE) -> nx.MultiDiGraph:
    """A range's windows merged. Nodes are EntityRefs, and an edge's key is its (rel_type, provenance).

    A node has `entity`, which is None if only an edge names it, and an edge has `relationship`. Their times run from
    the first window to the end of the last.
    """
    graph: nx.MultiDiGraph = nx.MultiDiGraph()
    derivation = _Derivation(history, caller)
    only = derivation.named.following_links_at_ends(only)
    tally = derivation.fill(Tally(_possible(during), ANY_ENTITY, only, merged=True))
    declared = sorted(declared_in(derivation.named, caller, _possible(during), only), key=_order)
    for entity in tally.entities():
        graph.add_node(entity.ref, entity=entity)
    for edge in (*tally.relationships(), *declared):
        graph.add_nodes_from([end for end in (edge.src, edge.dst) if end not in graph], entity=None)
        graph.add_edge(edge.src, edge.dst, key=(edge.rel_type, edge.provenance), relationship=edge)
    return graph


def span_extent(history: History, caller: Caller) -> TimeRange | None:
    """From the first start of a span that the caller may read to the last."""
    starts = SpanSources(caller, Declarations()).first_and_last_start()
    return TimeRange(*starts) if starts else None
