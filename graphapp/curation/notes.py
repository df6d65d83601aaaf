"""Descriptions and owners."""

from collections.abc import Sequence
from typing import Literal

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target, find_writable, with_old_text
from graphapp.curation.tags import require_column
from graphapp.lineage.errors import BadQuestion
from graphapp.models import NamespaceNote, Note, Source
from graphapp.store.text_matching import among
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import key_of
from graphapp.util.text import storable
from graphapp.util.times import now_micros


def set_description(target: Target, description: str) -> None:
    """If it is empty, what events report shows again."""
    _set_text(target, "description", storable(description))


def set_owners(target: Target, owners: Sequence[str]) -> None:
    """If there are none, those that events report show again."""
    _set_text(target, "owners", storable("\n".join(owners)))


def _set_text(target: Target, part: Literal["description", "owners"], text: str) -> None:
    """It changes the note of the name that was asked for, so that joined names have theirs when they are parted."""
    with write_transaction():
        found = find_writable(target)
        if text:
            require_column(found.subject, found.field)
        notes = Note.objects.filter(kind=target.kind, name_key__in=among(found.name_keys), field=found.field)
        written = list(notes.exclude(**{part: None}))
        own = notes.filter(name_key=found.name_key)
        own.update(**{part: None})
        own.filter(description=None, owners=None).delete()
        if text or any(note.name_key != found.name_key for note in written):
            place = {"kind": target.kind, "name_key": found.name_key, "field": found.field}
            # Later than the others even if another server's clock is ahead.
            time = max([now_micros(), *(note.updated_at + 1 for note in written)])
            Note.objects.create(id=key_of(*place.values(), part), updated_at=time, **place, **{part: text})
        replaced = [getattr(note, part) for note in written if note.name_key == found.name_key]
        audit.record(f"set {part}", with_old_text(str(target), *((part, old) for old in replaced)))


def save_namespace(name: str, owner: str | None, description: str | None) -> None:
    """Makes the namespace if need be, and leaves it hidden if it is."""
    name = _name(name, "namespace")
    current_caller().require(Role.WRITE, name)
    texts = {"description": _text(description), "owner": _text(owner)}
    given = {"name": name, "updated_at": now_micros(), **texts}
    with write_transaction():
        before = NamespaceNote.objects.filter(id=key_of(name)).values(*texts).first() or {}
        NamespaceNote.objects.update_or_create(given, given | {"created_at": given["updated_at"]}, id=key_of(name))
        replaced = [(part, old) for part, old in before.items() if old != texts[part]]
        audit.record("set description and owner", with_old_text(f"namespace:{name}", *replaced))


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
        old = Source.objects.filter(id=key_of(name)).exclude(description=given["description"]).first()
        Source.objects.update_or_create(given, given | {"created_at": given["updated_at"]}, id=key_of(name))
        audit.record("save source", with_old_text(name, ("description", old.description if old else None)))


def _text(text: str | None) -> str | None:
    return storable(text) if text else None


def _name(name: str, noun: str) -> str:
    if not name.strip():
        raise BadQuestion(f"A {noun}'s name must not be blank.")
    return storable(name)
