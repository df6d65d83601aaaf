"""The entity graph of a range, minute by minute."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from django.utils.functional import cached_property
from msgspec.structs import replace

from graphapp.access.caller import current_caller
from graphapp.entities import tables
from graphapp.entities.ids import EntityRef
from graphapp.entities.rows import WINDOW, EdgeFilter, Entity, EntityFilter, Relationship, TimeRange
from graphapp.entities.service_names import ServiceNames
from graphapp.entities.tables import span_extent
from graphapp.lineage.errors import BadQuestion
from graphapp.render.picture import Figures
from graphapp.render.services.identity import EntityName, card_id, name_of
from graphapp.render.services.unanswered_calls import is_unanswered, stoppages
from graphapp.store.history import History
from graphapp.util.times import now_micros

MOST_ROWS = 300_000
ASSERTED = ("declared", "agent")


class Minutes(NamedTuple):
    """Whole minutes, from `start` up to but not including `end`."""

    start: int
    end: int

    @property
    def each(self) -> range:
        return range(self.start, self.end, WINDOW)


class EdgeKey(NamedTuple):
    src: EntityRef
    dst: EntityRef
    relation: str
    provenance: str

    @property
    def id(self) -> str:
        return f"{card_id(self.src)} {self.relation} {card_id(self.dst)} ({self.provenance})"


@dataclass
class Series:
    """One edge's rows, oldest first. Their figures take in the calls that got no answer."""

    key: EdgeKey
    whole: Minutes
    rows: list[Relationship] = field(default_factory=list)

    @cached_property
    def has_figures(self) -> bool:
        return any(row.request_count is not None for row in self.rows)

    @cached_property
    def confidence(self) -> float:
        return min(row.confidence for row in self.rows)

    @cached_property
    def unanswered_minutes(self) -> list[int]:
        return [row.window_start for row in self.rows if is_unanswered(row)]

    @cached_property
    def stoppages(self) -> list[range]:
        return stoppages(self.rows, self.whole.end) if self.key.provenance == "trace" else []

    @cached_property
    def total(self) -> Figures:
        return figures_of(self.rows, self.whole)

    def during(self, shown: Minutes) -> list[Relationship]:
        """An asserted edge has one row, for as long as it is valid."""
        return [row for row in self.rows if row.observed_at < shown.end and row.fresh_until > shown.start]


class Traffic(NamedTuple):
    whole: Minutes
    edges: dict[EdgeKey, Series]
    entities: dict[EntityRef, list[Entity]]  # those that were observed, and not only named by an edge
    services: ServiceNames

    def name_of(self, entity: EntityRef) -> EntityName:
        return name_of(entity, self.services, self.entities.get(entity, ()))

    @property
    def all_entities(self) -> set[EntityRef]:
        return {*self.entities, *(end for key in self.edges for end in key[:2])}


def figures_of(rows: Iterable[Relationship], shown: Minutes) -> Figures:
    requests = unmatched = errors = timed = 0
    took = longest = 0.0
    for row in rows:
        requests += row.request_count or 0
        unmatched += row.unmatched_count or 0
        errors += row.error_count or 0
        timed += row.duration_count or 0
        took += row.duration_sum or 0
        longest = max(longest, row.duration_max or 0)
    return Figures(
        requests=requests,
        unmatched=unmatched,
        errors=errors,
        per_minute=requests / len(shown.each),
        error_share=errors / requests if requests else None,
        mean_duration=took / timed if timed else None,
        max_duration=longest if timed else None,
    )


def load_traffic(history: History, whole: Minutes, provenances: frozenset[str], reading: str = "") -> Traffic:
    """New spans do not move the store's revision. So rows are kept only for a caller that names its `reading`."""
    return _kept(history, whole, provenances, reading) if reading else _derive(history, whole, provenances)


@cached(LRUCache(4), key=lambda history, *rest: (current_caller(), history.revision, *rest), lock=Lock())
def _kept(history: History, whole: Minutes, provenances: frozenset[str], reading: str) -> Traffic:
    return _derive(history, whole, provenances)


def _derive(history: History, whole: Minutes, provenances: frozenset[str]) -> Traffic:
    caller, during = current_caller(), TimeRange(whole.start, whole.end - 1)
    rows = tables.relationships(history, caller, during, EdgeFilter(provenances=provenances), MOST_ROWS + 1)
    types = EntityFilter(() if "attribute" in provenances else ("service",))
    observed = tables.entities(history, caller, during, types, MOST_ROWS + 1)
    if max(len(rows), len(observed)) > MOST_ROWS:
        raise BadQuestion(f"This range holds more than {MOST_ROWS:,} rows, one an edge and minute. Pick a shorter one.")
    traffic = Traffic(whole, {}, {}, ServiceNames())
    for row in rows:
        key = EdgeKey(row.src, row.dst, row.rel_type, row.provenance)
        traffic.edges.setdefault(key, Series(key, whole)).rows.append(row.all_calls or row)
    for row in _declared_since(history, whole, provenances):
        key = EdgeKey(row.src, row.dst, row.rel_type, row.provenance)
        traffic.edges.setdefault(key, Series(key, whole, [row]))
    for entity in observed:
        traffic.entities.setdefault(entity.ref, []).append(entity)
    return traffic


def _declared_since(history: History, whole: Minutes, provenances: frozenset[str]) -> list[Relationship]:
    """A range that holds the newest span stands for the present, so the edges that are declared now belong in it."""
    caller, now = current_caller(), now_micros()
    asserted = provenances.intersection(ASSERTED)
    rows = (
        tables.relationships(history, caller, TimeRange(now, now), EdgeFilter(provenances=asserted), MOST_ROWS)
        if asserted and whole.end <= now
        else []
    )
    extent = span_extent(history, caller) if rows else None
    if extent is None or not whole.start <= extent.end < whole.end:
        return []
    times = {"window_start": whole.start, "observed_at": whole.start, "window_end": whole.end, "fresh_until": whole.end}
    return [replace(row, **times) for row in rows]
