"""Add namespaces, dataset and job names, and the links, edges and contents that refer to them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from graphapp.models.db import bulk, sql
from graphapp.models.fields import SORT_PREFIX
from graphapp.store.search.texts import add_name_texts
from graphapp.store.writes.shared_ids import mark_shared_ids
from graphapp.util.ids import Name, key_of
from graphapp.util.places import standard_name
from graphapp.util.times import UNDATED

Kind = Literal["dataset", "job"]


# The times of the first and last event that name something. They are undated only if all events are.
Seen = tuple[int, int]
NEVER_SEEN: Seen = (UNDATED, UNDATED)


class LinkRow(NamedTuple):
    source_id: int
    target_id: int | None
    name: str
    type: str


class EdgeRow(NamedTuple):
    job_id: int
    name_id: int
    role: int


class FeedRow(NamedTuple):
    source_id: int
    target_id: int
    job_id: int | None


class SourceRow(NamedTuple):
    name_id: int
    source: str
    uri: str


def unsent(kind: Kind, keys: Collection[int]) -> set[int]:
    """The names that no event has sent: they are missing, or only implied."""
    return set(sql.absent(f"graphapp_{kind}", "id", keys, only="t.sent"))


def missing(kind: Kind | Literal["namespace"], keys: Collection[int]) -> set[int]:
    return set(sql.absent(f"graphapp_{kind}", "id", keys))


def add_names(kind: Kind, names: Mapping[Name, Seen], sent: Collection[Name] = ()) -> None:
    """Insert missing names. A dataset starts in a group of its own."""
    rows = [
        {
            **_name_values(name.key, name.name, seen),
            "namespace": name.namespace,
            "namespace_key": key_of(name.namespace),
            "sent": name in sent,
            **({"shown_as_id": name.key, "place_key": _place_key(name)} if kind == "dataset" else {"longest_run": 0}),
        }
        for name, seen in names.items()
    ]
    bulk.insert_dicts(f"graphapp_{kind}", rows)
    mark_shared_ids(kind, names)
    add_name_texts(kind, names)


def _place_key(name: Name) -> int | None:
    place = standard_name(name).key
    return None if place == name.key else place


def add_namespaces(namespaces: Mapping[str, Seen]) -> None:
    rows = [_name_values(key_of(name), name, seen) for name, seen in namespaces.items()]
    bulk.insert_dicts("graphapp_namespace", rows)


def _name_values(key: int, name: str, seen: Seen) -> dict[str, object]:
    return {"id": key, "name": name, "sort_name": name[:SORT_PREFIX], "created_at": seen[0], "updated_at": seen[1]}


def mark_sent(kind: Kind, keys: Iterable[int], *, sent: bool = True) -> None:
    sql.execute_in(f"UPDATE graphapp_{kind} SET sent = {sent} WHERE id IN ({{keys}})", keys)


def mark_schema_seen(keys: Collection[int]) -> None:
    first_seen = sql.absent("graphapp_dataset", "id", keys, only="t.schema_seen")
    sql.execute_in("UPDATE graphapp_dataset SET schema_seen = TRUE WHERE id IN ({keys})", first_seen)


def mark_named_only(keys: Collection[int]) -> list[int]:
    """Returns those that were not marked before."""
    first_seen = sql.absent("graphapp_dataset", "id", keys, only="t.named_only")
    sql.execute_in("UPDATE graphapp_dataset SET named_only = TRUE WHERE id IN ({keys})", first_seen)
    return first_seen


def widen_times(datasets: Mapping[int, Seen], jobs: Mapping[int, Seen], namespaces: Mapping[int, Seen]) -> None:
    """Move the stored first and last times outwards to include these."""
    earlier, later = "(created_at = 0 OR p.column2 < created_at)", "(updated_at = 0 OR p.column3 > updated_at)"
    assignments = (
        f"created_at = CASE WHEN {earlier} THEN p.column2 ELSE created_at END, "
        f"updated_at = CASE WHEN {later} THEN p.column3 ELSE updated_at END"
    )
    updates = []
    for kind, times in (("dataset", datasets), ("job", jobs), ("namespace", namespaces)):
        dated = [(key, first, last) for key, (first, last) in times.items() if first != UNDATED]
        updates.append(bulk.Update(f"graphapp_{kind}", assignments, dated, f"({earlier} OR {later})"))
    bulk.update(*updates)


def set_times(kind: Kind | Literal["namespace"], times: Mapping[int, Seen]) -> None:
    bulk.update_numbers(f"graphapp_{kind}", ("created_at", "updated_at"), [(key, *seen) for key, seen in times.items()])


def add_links(links: Mapping[int, LinkRow]) -> list[LinkRow]:
    """Returns those that were new."""
    return [links[key] for key in bulk.insert_missing("graphapp_link", LinkRow._fields, links)]


def add_edges(edges: Mapping[int, EdgeRow]) -> None:
    bulk.insert_missing("graphapp_jobedge", EdgeRow._fields, edges)


def add_column_feeds(feeds: Mapping[int, FeedRow]) -> None:
    bulk.insert_missing("graphapp_columnfeed", FeedRow._fields, feeds)


def add_source_uses(uses: Mapping[int, SourceRow]) -> None:
    bulk.insert_missing("graphapp_sourceuse", SourceRow._fields, uses)


def add_contents(bodies: Mapping[int, bytes]) -> None:
    bulk.insert_missing("graphapp_content", ("body",), {key: (body,) for key, body in bodies.items()})
