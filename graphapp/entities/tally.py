"""Merge what the sources say into one row for each entity or edge, and window. The order of merging never matters."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphapp.entities.conventions import Identified
from graphapp.entities.ids import EntityRef
from graphapp.entities.rows import WINDOW, EdgeFilter, Entity, EntityFilter, Provenance, Relationship, TimeRange
from graphapp.events.otlp.span import text_of
from graphapp.store.entities.windows import Figures, Windows
from graphapp.store.security.event_filter import current_filter

_NANOSECONDS = 1e9


class Edge(NamedTuple):
    src: EntityRef
    dst: EntityRef
    rel_type: str
    provenance: Provenance


@dataclass(slots=True)
class _Seen:
    first: int
    last: int
    notes: dict[str, Any] = field(default_factory=dict)

    def add(self, seen: tuple[int, int], notes: dict[str, Any] | None) -> None:
        self.first, self.last = min(self.first, *seen), max(self.last, *seen)
        for name, value in notes.items() if notes else ():
            if self.notes.setdefault(name, value) is not value:
                self.notes[name] = min(self.notes[name], value, key=_rank)

    def times(self) -> tuple[int, int, int, int]:
        start, end = self.first - self.first % WINDOW, self.last - self.last % WINDOW + WINDOW
        return start, start, end, end

    def sorted_notes(self) -> dict[str, Any] | None:
        return dict(sorted(self.notes.items())) if self.notes else None


def _rank(value: Any) -> tuple[str, bool]:
    return text_of(value), isinstance(value, str)


@dataclass(slots=True)
class _SeenEntity(_Seen):
    id_attrs: tuple[tuple[str, str], ...] = ()
    scope: str = ""
    sources: set[str] = field(default_factory=set)


@dataclass(slots=True)
class _SeenEdge(_Seen):
    confidence: float = 0.0
    figures: Figures | None = None


class Tally:
    """The rows of a range: by window, or `merged` into one each. A filter of None asks for no such rows."""

    def __init__(
        self, during: TimeRange, entities: EntityFilter | None, edges: EdgeFilter | None, *, merged: bool = False
    ) -> None:
        self.during = during.whole_windows
        self.width = max(self.during.end - self.during.start + 1, WINDOW) if merged else WINDOW
        self.windows = Windows(*self.during, self.width)
        self._entity_filter, self._edge_filter = entities, edges
        self._entities: dict[tuple[int, EntityRef], _SeenEntity] = {}
        self._edges: dict[tuple[int, Edge], _SeenEdge] = {}

    @property
    def wants_entities(self) -> bool:
        return self._entity_filter is not None

    def wants_edges(self, provenance: Provenance, *rel_types: str) -> bool:
        return self._edge_filter is not None and self._edge_filter.admits(provenance, *rel_types)

    def add_entity(self, seen: tuple[int, int], entity: Identified, source: str) -> None:
        if self._entity_filter is None or not self._entity_filter.passes(entity.ref):
            return
        key, id_attrs = ((min(seen) - self.during.start) // self.width, entity.ref), tuple(entity.id_attrs.items())
        row = self._entities.get(key) or self._entities.setdefault(key, _SeenEntity(*seen, id_attrs=id_attrs))
        row.add(seen, entity.descriptive)
        row.id_attrs = min(row.id_attrs, id_attrs)
        row.scope = min(row.scope or entity.scope, entity.scope or row.scope)
        row.sources.add(source)

    def add_edge(
        self,
        seen: tuple[int, int],
        edge: Edge,
        figures: Figures | None = None,
        confidence: float = 1.0,
        attributes: dict[str, Any] | None = None,
    ) -> None:
        key = ((min(seen) - self.during.start) // self.width, edge)
        row = self._edges.get(key)
        if row is None:
            if self._edge_filter is None or not self._edge_filter.passes(*edge):
                return
            self._edges[key] = _SeenEdge(*seen, dict(attributes or ()), confidence, figures)
            return
        row.add(seen, attributes)
        row.confidence = max(row.confidence, confidence)
        if figures is not None:
            row.figures = figures if row.figures is None else row.figures.plus(figures)

    def entities(self) -> list[Entity]:
        found = [
            Entity(*row.times(), *ref, dict(row.id_attrs), row.scope, row.sorted_notes(), sorted(row.sources))
            for (_, ref), row in sorted(self._entities.items())
        ]
        # A declaration can describe an entity by any attribute, such as a statement or a connection string.
        event_filter = current_filter()
        for entity in found:
            if entity.descriptive:
                entity.descriptive = event_filter.facets(entity.descriptive) or None
        return found

    def relationships(self) -> list[Relationship]:
        # Edges are few beside rows, and slow to compare.
        ranks = {edge: rank for rank, edge in enumerate(sorted({edge for _, edge in self._edges}))}
        rows = sorted(self._edges.items(), key=lambda item: item[0][0] * len(ranks) + ranks[item[0][1]])
        return [_relationship(edge, row, row.figures) for (_, edge), row in rows]


def _relationship(edge: Edge, seen: _SeenEdge, figures: Figures | None) -> Relationship:
    row = Relationship(*seen.times(), *edge.src, *edge.dst, edge.rel_type, edge.provenance, seen.confidence)
    row.attributes = seen.sorted_notes()
    if figures is not None:
        if figures.unanswered:
            row.all_calls = _relationship(edge, seen, figures._replace(unanswered=None).plus(figures.unanswered))
        row.request_count, row.unmatched_count, row.error_count = figures.requests, figures.unmatched, figures.errors
        row.duration_sum, row.duration_count = figures.duration_ns / _NANOSECONDS, figures.timed
        row.duration_max = figures.longest_ns / _NANOSECONDS if figures.timed else None
    return row
