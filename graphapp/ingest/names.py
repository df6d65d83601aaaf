"""Record the namespaces, datasets, jobs, links and edges that a batch names. All of these only accumulate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from graphapp.events.event import DELETED, Event, Mention
from graphapp.events.facets.dataset import is_view
from graphapp.events.ids import Name, key_of
from graphapp.events.times import earliest, latest
from graphapp.ingest.contents import insert_missing
from graphapp.models import JobEdge, sql
from graphapp.models.fields import SORT_PREFIX

_READS, _WRITES, _DEFINES_VIEW = (int(role) for role in JobEdge.Role)
_NAME_COLUMNS = ("id", "namespace", "namespace_key", "name", "sort_name", "created_at", "updated_at", "sent")

_cached_key = lru_cache(maxsize=32_768)(key_of)


@dataclass(slots=True)
class _Sighting:
    first: int
    last: int
    sent: bool

    def add(self, first: int, last: int, sent: bool) -> None:
        self.first, self.last, self.sent = earliest(self.first, first), latest(self.last, last), self.sent or sent


def _sight(sightings: dict[Name, _Sighting], name: Name, time: int, sent: bool) -> None:
    if seen := sightings.get(name):
        seen.add(time, time, sent)
    else:
        sightings[name] = _Sighting(time, time, sent)


def _save(
    table: str, sightings: dict[Name, _Sighting], own_column: str, own_value: Callable[[Name], int]
) -> tuple[list[Name], list[int]]:
    """Returns the new names, and those that were known before and are now sent for the first time."""
    select = f"SELECT id, created_at, updated_at, sent FROM {table} WHERE id IN ({{keys}})"
    stored = {key: _Sighting(*values) for key, *values in sql.fetch_in(select, [name.key for name in sightings])}
    new, changed, now_sent = [], [], []
    for name, seen in sightings.items():
        before = stored.get(name.key)
        if before is None:
            place = (name.key, name.namespace, _cached_key(name.namespace), name.name, name.name[:SORT_PREFIX])
            new.append((*place, seen.first, seen.last, seen.sent, own_value(name)))
            continue
        seen.add(before.first, before.last, before.sent)
        if seen != before:
            changed.append((name.key, seen.first, seen.last))
        if seen.sent and not before.sent:
            now_sent.append(name.key)
    sql.insert(table, (*_NAME_COLUMNS, own_column), new)
    sql.update_numbers(table, ("created_at", "updated_at"), changed)
    sql.execute_in(f"UPDATE {table} SET sent = TRUE WHERE id IN ({{keys}})", now_sent)
    return [name for name in sightings if name.key not in stored], now_sent


class Names:
    def __init__(self, events: list[Event]) -> None:
        self._datasets: dict[Name, _Sighting] = {}
        self._jobs: dict[Name, _Sighting] = {}
        self._links: set[tuple[Name, Name, str]] = set()
        self._edges: set[tuple[int, int, int]] = set()
        for event in events:
            self._note(event)

    def _note(self, event: Event) -> None:
        for mention in (*event.inputs, *event.outputs):
            _sight(self._datasets, mention.name, event.time, True)
            if "symlinks" in mention.known:
                self._note_links(mention, event.time)
        if event.job is None:
            return
        _sight(self._jobs, event.job, event.time, True)
        for facet in ("parent", "parentRun"):
            if (parent := event.run_known.get(facet, DELETED)) is not DELETED:
                _sight(self._jobs, parent.job, event.time, False)
        job = event.job.key
        self._edges.update((job, mention.name.key, _READS) for mention in event.inputs)
        for mention in event.outputs:
            self._edges.add((job, mention.name.key, _WRITES))
            if is_view(mention.known):
                self._edges.add((job, mention.name.key, _DEFINES_VIEW))

    def _note_links(self, mention: Mention, time: int) -> None:
        if mention.known["symlinks"] is DELETED:
            return
        for target, link_type in mention.known["symlinks"]:
            self._links.add((mention.name, target, link_type))
            if target.namespace != mention.name.namespace:
                _sight(self._datasets, target, time, False)

    def save_datasets(self) -> tuple[list[Name], set[int]]:
        """Returns the new names, and those whose group, or the name that it is shown under, may have changed."""
        new, now_sent = _save("graphapp_dataset", self._datasets, "shown_as_id", lambda name: name.key)
        return new, {*now_sent, *self._save_links()}

    def dataset_keys(self) -> list[int]:
        return [name.key for name in self._datasets]

    def _save_links(self) -> list[int]:
        rows: dict[int, sql.Row] = {}
        for source, target, link_type in self._links:
            joined = target.key if target.namespace != source.namespace else None
            rows[_cached_key(source.key, target.key, link_type)] = (source.key, joined, target.name, link_type)
        new = insert_missing("graphapp_link", ("source_id", "target_id", "name", "type"), rows)
        return [rows[key][0] for key in new if rows[key][1] is not None]

    def save_jobs(self) -> None:
        _save("graphapp_job", self._jobs, "longest_run", lambda name: 0)
        edges: dict[int, sql.Row] = {_cached_key(*edge): edge for edge in self._edges}
        insert_missing("graphapp_jobedge", ("job_id", "name_id", "role"), edges)

    def save_namespaces(self) -> None:
        sightings: dict[str, _Sighting] = {}
        for name, seen in (*self._datasets.items(), *self._jobs.items()):
            sightings.setdefault(name.namespace, _Sighting(0, 0, True)).add(seen.first, seen.last, True)
        names = {_cached_key(namespace): namespace for namespace in sightings}
        rows = sql.fetch_in("SELECT id, created_at, updated_at FROM graphapp_namespace WHERE id IN ({keys})", names)
        changed = []
        for key, first, last in rows:
            seen = sightings.pop(names.pop(key))
            seen.add(first, last, True)
            if (seen.first, seen.last) != (first, last):
                changed.append((key, seen.first, seen.last))
        sql.update_numbers("graphapp_namespace", ("created_at", "updated_at"), changed)
        new = [
            (key, name, name[:SORT_PREFIX], sightings[name].first, sightings[name].last) for key, name in names.items()
        ]
        sql.insert("graphapp_namespace", ("id", "name", "sort_name", "created_at", "updated_at"), new)
