"""Descriptions and owners."""

from collections.abc import Sequence

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target, changing
from graphapp.curation.tags import require_column
from graphapp.events.ids import key_of
from graphapp.events.text import storable
from graphapp.events.times import now_micros
from graphapp.ingest.lock import write_transaction
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.matching import among
from graphapp.models import NamespaceNote, Note, Source


def set_note(target: Target, description: str | None, owners: Sequence[str] = ()) -> None:
    """Where either is empty, what events report shows again."""
    lines = dict.fromkeys(line.strip() for owner in owners for line in storable(owner).splitlines() if line.strip())
    with changing(target, "set description and owners") as found:
        Note.objects.filter(kind=target.kind, name_key__in=among(found.name_keys), field=found.field).delete()
        if description or lines:
            require_column(found.subject, found.field)
            place = {"kind": target.kind, "name_key": found.name_key, "field": found.field}
            own = {"description": _text(description), "owners": "\n".join(lines) or None}
            Note.objects.create(id=key_of(*place.values()), updated_at=now_micros(), **place, **own)


def save_namespace(name: str, owner: str | None, description: str | None) -> None:
    """Makes the namespace if need be, and leaves it hidden if it is."""
    name = _name(name, "namespace")
    current_caller().require(Role.WRITE, name)
    given = {"name": name, "owner": _text(owner), "description": _text(description), "updated_at": now_micros()}
    with write_transaction():
        NamespaceNote.objects.update_or_create(given, given | {"created_at": given["updated_at"]}, id=key_of(name))
        audit.record("set description and owner", f"namespace:{name}")


def save_source(name: str, source_type: str, connection_url: str, description: str | None) -> None:
    current_caller().require(Role.WRITE)
    name = _name(name, "source")
    given = {
        "name": name,
        "type": storable(source_type),
        "connection_url": storable(connection_url),
        "description": _text(description),
        "updated_at": now_micros(),
    }
    with write_transaction():
        Source.objects.update_or_create(given, given | {"created_at": given["updated_at"]}, id=key_of(name))
        audit.record("save source", name)


def _text(text: str | None) -> str | None:
    return storable(text) if text else None


def _name(name: str, noun: str) -> str:
    if not name.strip():
        raise BadQuestion(f"A {noun}'s name must not be blank.")
    return storable(name)
