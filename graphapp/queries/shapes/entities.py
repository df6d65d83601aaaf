"""The entity graph. Its columns are in snake case, as a table's are."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, astuple

from graphapp.entities import conventions, declared_edges, rows
from graphapp.queries.shapes.common import Shape, Time
from graphapp.util.times import format_time

NextOffset = Annotated[int, Meta(description="The `offset` of the next page. Absent on the last")] | UnsetType
Confidence = Annotated[float, Meta(ge=0, le=1)]
Word = Annotated[str, Meta(min_length=1, max_length=100)]


@lru_cache(maxsize=256)
def _formatted(times: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(map(format_time, times))


class _Observed(Shape, rename=None):
    observed_at: Time
    window_start: Time
    window_end: Time
    fresh_until: Time

    @classmethod
    def of(cls, row: rows.Observed) -> Any:
        """The row has the same fields, in the same order."""
        values = astuple(row)
        return cls(*_formatted(values[:4]), *values[4 : len(cls.__struct_fields__)])


class EntityRow(_Observed):
    entity_type: str
    entity_id: str
    entity_id_attrs: dict[str, str]
    scope: str
    descriptive: dict[str, Any] | None
    source_tables: list[str]


class RelationshipRow(_Observed):
    src_type: str
    src_id: str
    dst_type: str
    dst_id: str
    rel_type: str
    provenance: rows.Provenance
    confidence: Confidence
    request_count: int | None
    unmatched_count: int | None
    error_count: int | None
    duration_sum: float | None
    duration_count: int | None
    duration_max: float | None
    attributes: dict[str, Any] | None


class Entities(Shape, rename=None):
    entities: list[EntityRow]
    next_offset: NextOffset = UNSET


class Relationships(Shape, rename=None):
    relationships: list[RelationshipRow]
    next_offset: NextOffset = UNSET


class _Ends(Shape, rename=None):
    src_type: Word
    src_id: Annotated[str, Meta(min_length=1)]
    dst_type: Word
    dst_id: Annotated[str, Meta(min_length=1)]
    rel_type: Word


class EdgeAssertion(_Ends, forbid_unknown_fields=True):
    provenance: Literal["declared", "agent"] = "declared"
    confidence: Annotated[Confidence | None, Meta(description="By default 1, or 0.5 for an agent")] = None
    valid_from: Annotated[Time | None, Meta(description="By default now")] = None
    valid_until: Time | None = None
    attributes: dict[str, Any] | None = None


class EdgeRevision(_Ends):
    id: Annotated[str, Meta(description="The edge's, which its revisions share")]
    revision: int
    provenance: Literal["declared", "agent"]
    confidence: Confidence
    valid_from: Time
    valid_until: Time | None
    attributes: dict[str, Any] | None
    asserted_at: Time
    asserted_by: str

    @classmethod
    def of(cls, edge: declared_edges.Revision) -> "EdgeRevision":
        fields = asdict(edge)
        for end in ("src", "dst"):
            fields[f"{end}_type"], fields[f"{end}_id"] = fields.pop(end)
        for name in ("valid_from", "valid_until", "asserted_at"):
            fields[name] = None if fields[name] is None else format_time(fields[name])
        return cls(**fields)


class EdgeRevisions(Shape, rename=None):
    relationships: list[EdgeRevision]
    next_offset: NextOffset = UNSET


class NewDeclaration(Shape, rename=None, forbid_unknown_fields=True):
    entity_type: Word
    id_columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    source: Annotated[str | None, Meta(description="`spans`, `runs`, either with `:{namespace}`, or null for all")] = (
        None
    )
    id_qualifier: str | None = None
    superseded_by_columns: tuple[str, ...] = ()
    descriptive_columns: tuple[str, ...] = ()
    scope_columns: tuple[str, ...] = ()


class DeclarationRow(Shape, rename=None):
    applies_to: Annotated[str | None, Meta(description="The source whose merged set holds it")]
    source: Annotated[str | None, Meta(description="The source that it was declared for, or null for all")]
    entity_type: str
    origin: Literal["convention", "declared"]
    id_columns: list[str]
    id_qualifier: str | None
    superseded_by_columns: list[str]
    descriptive_columns: list[str]
    scope_columns: list[str]

    @classmethod
    def of(cls, declaration: conventions.Declaration, applies_to: str) -> "DeclarationRow":
        fields = asdict(declaration)
        fields.update(source=declaration.source or None, applies_to=applies_to or None)
        return cls(**fields)


class DeclarationRows(Shape, rename=None):
    declarations: list[DeclarationRow]
