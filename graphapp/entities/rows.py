"""The rows of the two tables, and what can be asked of them. Times are microseconds since the epoch."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from graphapp.entities.ids import EntityRef
from graphapp.store.entities.windows import WINDOW

Provenance = Literal["trace", "attribute", "declared", "agent"]


class TimeRange(NamedTuple):
    """Both ends count. A derived row is in the range if its window starts in it, and always covers the whole window."""

    start: int
    end: int

    @property
    def whole_windows(self) -> "TimeRange":
        """The instants of the windows that start in the range."""
        return TimeRange(self.start + -self.start % WINDOW, self.end - self.end % WINDOW + WINDOW - 1)


class Observed(Struct):
    observed_at: int
    window_start: int
    window_end: int
    fresh_until: int


class Entity(Observed):
    entity_type: str
    entity_id: str
    entity_id_attrs: dict[str, str]
    scope: str
    descriptive: dict[str, Any] | None
    source_tables: list[str]

    @property
    def ref(self) -> EntityRef:
        return EntityRef(self.entity_type, self.entity_id)


class Relationship(Observed):
    src_type: str
    src_id: str
    dst_type: str
    dst_id: str
    rel_type: str
    provenance: Provenance
    confidence: float
    request_count: int | None = None
    unmatched_count: int | None = None
    error_count: int | None = None
    duration_sum: float | None = None  # seconds
    duration_count: int | None = None
    duration_max: float | None = None
    attributes: dict[str, Any] | None = None
    all_calls: "Relationship | None" = None  # with the unanswered calls in every figure, if it has any

    @property
    def src(self) -> EntityRef:
        return EntityRef(self.src_type, self.src_id)

    @property
    def dst(self) -> EntityRef:
        return EntityRef(self.dst_type, self.dst_id)


class EntityFilter(NamedTuple):
    """An empty collection lets everything through."""

    types: Collection[str] = ()
    ids: Collection[str] = ()

    def passes(self, entity: EntityRef) -> bool:
        return (not self.types or entity.type in self.types) and (not self.ids or entity.id in self.ids)


ANY_ENTITY = EntityFilter()


class EdgeFilter(NamedTuple):
    src: EntityFilter = ANY_ENTITY
    dst: EntityFilter = ANY_ENTITY
    either_end: EntityFilter = ANY_ENTITY
    rel_types: Collection[str] = ()
    provenances: Collection[str] = ()

    def admits(self, provenance: str, *rel_types: str) -> bool:
        """Whether any such edge could pass, and so is worth deriving."""
        return (not self.provenances or provenance in self.provenances) and (
            not self.rel_types or any(rel_type in self.rel_types for rel_type in rel_types)
        )

    def passes(self, src: EntityRef, dst: EntityRef, rel_type: str, provenance: str) -> bool:
        return (
            self.admits(provenance, rel_type)
            and self.src.passes(src)
            and self.dst.passes(dst)
            and (self.either_end.passes(src) or self.either_end.passes(dst))
        )


ANY_EDGE = EdgeFilter()


class DataUse(NamedTuple):
    """A service's reads or writes of a dataset in one window, counting only the spans that start in the range."""

    service_id: str
    dataset_key: int  # of the linked dataset, as DatasetRef.key
    range: TimeRange  # the one that was asked for
    writes: bool
    window_start: int
    first_at: int  # the start of the first span
    last_at: int
    request_count: int
    error_count: int
