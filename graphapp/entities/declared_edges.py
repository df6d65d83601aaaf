"""Edges that a person or an agent asserts, with their validity and revisions."""

import re
from typing import Any, Literal

import msgspec
from django.utils.functional import cached_property
from msgspec import Struct

from graphapp.access import audit
from graphapp.access.caller import Caller, Role, current_caller
from graphapp.entities.ids import EntityRef, check_word, join_id, split_id
from graphapp.entities.named import Named
from graphapp.entities.rows import ANY_EDGE, EdgeFilter, Relationship, TimeRange
from graphapp.entities.service_names import ServiceNames, apparent_name
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.models import DeclaredEdge
from graphapp.store.history import History
from graphapp.store.security.unfiltered import all_rows, checking_a_change
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import Name, key_of, name_of
from graphapp.util.secrets.masking import mask_facet
from graphapp.util.text import quoted, storable, storable_document
from graphapp.util.times import now_micros

DEFAULT_CONFIDENCE = {"declared": 1.0, "agent": 0.5}
LARGEST_ATTRIBUTES = 65_536
_OF_SERVICES = ("service", "service.instance")
_EDGE_ID = re.compile(r"[0-9a-f]{16}")


class Revision(Struct):
    id: str  # the edge's, which its revisions share
    revision: int
    src: EntityRef
    dst: EntityRef
    rel_type: str
    provenance: Literal["declared", "agent"]
    confidence: float
    valid_from: int
    valid_until: int | None
    attributes: dict[str, Any] | None
    asserted_at: int
    asserted_by: str


def assert_edge(
    src: EntityRef,
    dst: EntityRef,
    rel_type: str,
    *,
    provenance: str = "declared",
    confidence: float | None = None,
    valid_from: int | None = None,
    valid_until: int | None = None,
    attributes: dict[str, Any] | None = None,
) -> Revision:
    """Add an edge, or a revision of one with the same ends, rel_type and provenance."""
    src, dst, rel_type = EntityRef(*map(storable, src)), EntityRef(*map(storable, dst)), storable(rel_type)
    src, dst = without_credentials_in(src), without_credentials_in(dst)
    encoded = msgspec.json.encode(storable_document(attributes), order="sorted").decode() if attributes else None
    _check(src, dst, rel_type, provenance, confidence, encoded)
    _Rights(current_caller()).require_write(src, dst)
    key, now = key_of(src, dst, rel_type, provenance), now_micros()
    with write_transaction():
        before = DeclaredEdge.objects.filter(edge_key=key).order_by("-revision").first()
        if before and valid_from is None and valid_until is not None:
            # Ending an edge must not change what it said while it held.
            valid_from = before.valid_from if valid_until <= now else now
            confidence = before.confidence if confidence is None else confidence
            encoded = before.attributes if attributes is None else encoded
        valid_from = now if valid_from is None else valid_from
        if valid_until is not None and valid_until <= valid_from:
            raise BadQuestion("valid_until: It must be later than valid_from, which is now unless it is given.")
        src_name, dst_name = _apparent_name(src), _apparent_name(dst)
        row = DeclaredEdge.objects.create(
            edge_key=key,
            revision=before.revision + 1 if before else 1,
            src_type=src.type,
            src_id=src.id,
            src_key=src_name.key if src_name else None,
            dst_type=dst.type,
            dst_id=dst.id,
            dst_key=dst_name.key if dst_name else None,
            rel_type=rel_type,
            provenance=provenance,
            confidence=DEFAULT_CONFIDENCE[provenance] if confidence is None else confidence,
            valid_from=valid_from,
            valid_until=valid_until,
            attributes=encoded,
            asserted_at=now,
            asserted_by=current_caller().name,
        )
        audit.record("assert edge", _subject(row))
    return _revision(row)


def remove_edge(id: str) -> None:
    """Forget an edge with all its revisions, as if it had never been asserted."""
    key = int.from_bytes(bytes.fromhex(id), signed=True) if _EDGE_ID.fullmatch(id) else None
    rights = _Rights(current_caller())
    with write_transaction():
        rows = DeclaredEdge.objects.none() if key is None else DeclaredEdge.objects.filter(edge_key=key)
        row = rows.first()
        if row is None or not rights.may_read(edge := _revision(row)):
            raise NotFound(f"No declared edge has the id {quoted(storable(id))}.")
        rights.require_write(edge.src, edge.dst)
        rows.delete()
        audit.record("remove edge", _subject(row))


def revisions(history: History, caller: Caller, only: EdgeFilter = ANY_EDGE) -> list[Revision]:
    """As they were asserted, newest first."""
    rows = map(_revision, all_rows(DeclaredEdge.objects.order_by("-asserted_at", "edge_key", "-revision")))
    rights = _Rights(caller)
    return [row for row in rows if rights.may_read(row) and only.passes(row.src, row.dst, row.rel_type, row.provenance)]


def declared_in(named: Named, caller: Caller, during: TimeRange, only: EdgeFilter) -> list[Relationship]:
    """One row for each edge that holds in the range, by its latest revision that had begun by the end."""
    if not (only.admits("declared", *only.rel_types) or only.admits("agent", *only.rel_types)):
        return []
    begun = all_rows(DeclaredEdge.objects.filter(valid_from__lte=during.end).order_by("revision"))
    latest = {row.edge_key: row for row in begun}
    # Newest last, for where two edges turn out to be one because their datasets are linked.
    holding = sorted(latest.values(), key=lambda row: (row.asserted_at, row.edge_key))
    holding = [row for row in holding if row.valid_until is None or row.valid_until > during.start]
    ends = [end for row in holding for end in ((row.src_type, row.src_key), (row.dst_type, row.dst_key))]
    datasets = named.datasets(key for entity_type, key in ends if entity_type == "dataset" and key is not None)

    def shown(ref: EntityRef, key: int | None) -> EntityRef:
        return datasets[key].ref if ref.type == "dataset" and key is not None and key in datasets else ref

    found, rights = {}, _Rights(caller)
    for row in holding:
        edge = _revision(row)
        src, dst = shown(edge.src, row.src_key), shown(edge.dst, row.dst_key)
        if rights.may_read(edge) and only.passes(src, dst, edge.rel_type, edge.provenance):
            start = max(edge.valid_from, during.start)
            fresh_until = during.end if edge.valid_until is None else edge.valid_until
            times = (start, start, min(fresh_until, during.end), fresh_until)
            found[src, dst, edge.rel_type, edge.provenance] = Relationship(
                *times, *src, *dst, edge.rel_type, edge.provenance, edge.confidence, attributes=edge.attributes
            )
    return list(found.values())


def _revision(row: DeclaredEdge) -> Revision:
    return Revision(
        id=row.edge_key.to_bytes(8, signed=True).hex(),
        revision=row.revision,
        src=EntityRef(row.src_type, row.src_id),
        dst=EntityRef(row.dst_type, row.dst_id),
        rel_type=row.rel_type,
        provenance="agent" if row.provenance == "agent" else "declared",
        confidence=row.confidence,
        valid_from=row.valid_from,
        valid_until=row.valid_until,
        attributes=mask_facet("", msgspec.json.decode(row.attributes)) if row.attributes else None,
        asserted_at=row.asserted_at,
        asserted_by=row.asserted_by,
    )


def _subject(row: DeclaredEdge) -> str:
    return f"{row.src_type} {row.src_id} {row.rel_type} {row.dst_type} {row.dst_id} ({row.provenance})"


def without_credentials_in(ref: EntityRef) -> EntityRef:
    name = _apparent_name(ref) if ref.type in ("job", "dataset") else None
    return EntityRef(ref.type, join_id(*name[:2])) if name and name.namespace != split_id(ref.id)[0] else ref


def _apparent_name(ref: EntityRef) -> Name | None:
    """The name that an id spells. Owners, hosts and the like have none."""
    values = split_id(ref.id)
    if ref.type in ("job", "dataset") and len(values) == 2:
        return name_of(*values)
    return apparent_name(values[0]) if ref.type in _OF_SERVICES else None


class _Rights:
    """An edge needs a right at each end that has a name, or with no such end everywhere."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def may_read(self, edge: Revision) -> bool:
        caller = self._caller
        return not caller.is_limited or all(caller.may(Role.READ, *at) for at in self._places(edge.src, edge.dst))

    def require_write(self, src: EntityRef, dst: EntityRef) -> None:
        for place in self._places(src, dst):
            self._caller.require(Role.WRITE, *place)

    @cached_property
    def _services(self) -> ServiceNames:
        # A service that the caller may not see must guard its edges too.
        with checking_a_change():
            return ServiceNames()

    def _places(self, *ends: EntityRef) -> list[tuple[str | None, str]]:
        names = (self._services.guarded(end.id) if end.type in _OF_SERVICES else [_apparent_name(end)] for end in ends)
        return [(name.namespace, name.name) for some in names for name in some if name] or [(None, "")]


def _check(
    src: EntityRef, dst: EntityRef, rel_type: str, provenance: str, confidence: float | None, attributes: str | None
) -> None:
    for side, ref in (("src", src), ("dst", dst)):
        check_word(f"{side}_type", ref.type)
        if not ref.id:
            raise BadQuestion(f"{side}_id: It must not be empty.")
        if ref.type in ("job", "dataset") and _apparent_name(ref) is None:
            raise BadQuestion(f"{side}_id: A {ref.type}'s id is namespace,name, with \\ before a comma within either.")
    check_word("rel_type", rel_type)
    if provenance not in DEFAULT_CONFIDENCE:
        raise BadQuestion(f"provenance: {quoted(provenance)} is neither declared nor agent.")
    if confidence is not None and not 0 <= confidence <= 1:
        raise BadQuestion("confidence: It must be from 0 to 1.")
    if attributes and len(attributes) > LARGEST_ATTRIBUTES:
        raise BadQuestion(f"attributes: They are over the limit of {LARGEST_ATTRIBUTES:,} characters of JSON.")
