"""Namespaces, whether events have named them or someone has made them."""

from itertools import starmap
from typing import NamedTuple

from graphapp.lineage.errors import NotFound
from graphapp.models import Namespace, NamespaceNote
from graphapp.store.history import History
from graphapp.util.ids import key_of
from graphapp.util.text import quoted, storable
from graphapp.util.times import earliest, latest


class NamespaceFact(NamedTuple):
    name: str
    key: int
    created_at: int
    updated_at: int
    owner: str | None = None
    description: str | None = None
    hidden: bool = False


def all_namespaces(history: History) -> list[NamespaceFact]:
    """By name, the hidden ones too."""
    return sorted(_facts({}).values())


def find_namespace(history: History, name: str) -> NamespaceFact:
    key = key_of(storable(name))
    found = _facts({"id": key}).get(key)
    if found is None:
        raise NotFound(f"No namespace is named {quoted(storable(name))}.")
    return found


def _facts(only: dict[str, int]) -> dict[int, NamespaceFact]:
    rows = Namespace.objects.filter(**only).values_list("name", "id", "created_at", "updated_at")
    found = {fact.key: fact for fact in starmap(NamespaceFact, rows)}
    for note in NamespaceNote.objects.filter(**only):
        seen = found.get(note.id) or NamespaceFact(note.name, note.id, 0, 0)
        found[note.id] = seen._replace(
            created_at=earliest(seen.created_at, note.created_at),
            updated_at=latest(seen.updated_at, note.updated_at),
            owner=note.owner,
            description=note.description,
            hidden=note.hidden_through is not None and seen.updated_at <= note.hidden_through,
        )
    return found
