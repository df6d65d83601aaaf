"""Record the namespaces, datasets, jobs, links and edges that a batch names. Here they only accumulate."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache

from graphapp.events.event import DELETED, Event, Mention
from graphapp.events.facets.dataset import is_view
from graphapp.ingest.contents import insert_missing
from graphapp.models import JobEdge
from graphapp.models.db import bulk, sql
from graphapp.models.fields import SORT_PREFIX
from graphapp.util.ids import Name, key_of
from graphapp.util.times import UNDATED

_READS, _WRITES, _DEFINES_VIEW = (int(role) for role in JobEdge.Role)
_NAME_COLUMNS = ("id", "namespace", "namespace_key", "name", "sort_name", "created_at", "updated_at", "sent")

_Span = tuple[int, int]  # the first and last time, undated only if all are

_cached_key = lru_cache(maxsize=32_768)(key_of)


class _Sightings:
    """The times at which names were seen."""

    def __init__(self) -> None:
        self.sent: dict[Name, list[int]] = defaultdict(list)
        self.implied: dict[Name, list[int]] = defaultdict(list)  # by a symlink or a parent facet
        self.of_known: dict[int, _Span] = {}  # by key, once `save` has found which were stored before

    @cached_property
    def spans(self) -> dict[Name, _Span]:
        both = self.sent | {name: times + self.sent.get(name, []) for name, times in self.implied.items()}
        return {name: _span(times) for name, times in both.items()}

    def save(self, table: str, own_column: str, own_value: Callable[[Name], int]) -> tuple[list[Name], list[int]]:
        """Returns the new names, and those that were known before and are now sent for the first time."""
        self.of_known = spans = {name.key: span for name, span in self.spans.items()}
        unsent = set(sql.absent(table, "id", spans, only="t.sent"))
        absent = set(sql.absent(table, "id", unsent))
        new = [name for name in self.spans if name.key in absent]
        rows = []
        for name in new:
            place = (name.key, name.namespace, _cached_key(name.namespace), name.name, name.name[:SORT_PREFIX])
            rows.append((*place, *spans.pop(name.key), name in self.sent, own_value(name)))
        bulk.insert(table, (*_NAME_COLUMNS, own_column), rows)
        implied = unsent - absent
        now_sent = [name.key for name in self.sent if name.key in implied]
        sql.execute_in(f"UPDATE {table} SET sent = TRUE WHERE id IN ({{keys}})", now_sent)
        return new, now_sent


def _span(times: list[int]) -> _Span:
    if UNDATED in times:
        times = [time for time in times if time != UNDATED] or times
    return min(times), max(times)


def _widening(table: str, spans: dict[int, _Span]) -> bulk.Update:
    earlier, later = "(created_at = 0 OR p.column2 < created_at)", "(updated_at = 0 OR p.column3 > updated_at)"
    assignments = (
        f"created_at = CASE WHEN {earlier} THEN p.column2 ELSE created_at END, "
        f"updated_at = CASE WHEN {later} THEN p.column3 ELSE updated_at END"
    )
    dated = [(key, first, last) for key, (first, last) in spans.items() if first != UNDATED]
    return bulk.Update(table, assignments, dated, f"({earlier} OR {later})")


class Names:
    def __init__(self, events: list[Event]) -> None:
        self.datasets, self.jobs = _Sightings(), _Sightings()
        self._links: set[tuple[Name, Name, str]] = set()
        self._with_schema: set[int] = set()
        self._of_known_namespaces: dict[int, _Span] = {}
        self.edges: set[tuple[int, int, int]] = set()
        for event in events:
            self._note(event)

    def _note(self, event: Event) -> None:
        time, job = event.time, event.job
        for role, mentions in ((_READS, event.inputs), (_WRITES, event.outputs)):
            for mention in mentions:
                self.datasets.sent[mention.name].append(time)
                if "schema" in mention.known:
                    self._with_schema.add(mention.name.key)
                if "symlinks" in mention.known:
                    self._note_links(mention, time)
                if job is not None:
                    self.edges.add((job.key, mention.name.key, role))
                    if role == _WRITES and is_view(mention.known):
                        self.edges.add((job.key, mention.name.key, _DEFINES_VIEW))
        if job is None:
            return
        self.jobs.sent[job].append(time)
        for facet in ("parent", "parentRun") if event.run_known else ():
            if (parent := event.run_known.get(facet, DELETED)) is not DELETED:
                self.jobs.implied[parent.job].append(time)

    def _note_links(self, mention: Mention, time: int) -> None:
        if mention.known["symlinks"] is DELETED:
            return
        for target, link_type in mention.known["symlinks"]:
            self._links.add((mention.name, target, link_type))
            if target.namespace != mention.name.namespace:
                self.datasets.implied[target].append(time)

    def save_datasets(self) -> tuple[list[Name], set[int]]:
        """Returns the new names, and those whose group, or the name that it is shown under, may have changed."""
        new, now_sent = self.datasets.save("graphapp_dataset", "shown_as_id", lambda name: name.key)
        first_seen = sql.absent("graphapp_dataset", "id", self._with_schema, only="t.schema_seen")
        sql.execute_in("UPDATE graphapp_dataset SET schema_seen = TRUE WHERE id IN ({keys})", first_seen)
        return new, {*now_sent, *self._save_links()}

    def dataset_keys(self) -> list[int]:
        return [name.key for name in self.datasets.spans]

    def _save_links(self) -> list[int]:
        rows: dict[int, sql.Row] = {}
        for source, target, link_type in self._links:
            joined = target.key if target.namespace != source.namespace else None
            rows[_cached_key(source.key, target.key, link_type)] = (source.key, joined, target.name, link_type)
        new = insert_missing("graphapp_link", ("source_id", "target_id", "name", "type"), rows)
        return [rows[key][0] for key in new if rows[key][1] is not None]

    def save_jobs(self) -> None:
        self.jobs.save("graphapp_job", "longest_run", lambda name: 0)
        edges: dict[int, sql.Row] = {_cached_key(*edge): edge for edge in self.edges}
        insert_missing("graphapp_jobedge", ("job_id", "name_id", "role"), edges)

    def save_namespaces(self) -> None:
        times: dict[str, list[int]] = defaultdict(list)
        for name, span in (*self.datasets.spans.items(), *self.jobs.spans.items()):
            times[name.namespace] += span
        names = {_cached_key(namespace): namespace for namespace in times}
        spans = {key: _span(times[namespace]) for key, namespace in names.items()}
        absent = sql.absent("graphapp_namespace", "id", names)
        new = [(key, names[key], names[key][:SORT_PREFIX], *spans.pop(key)) for key in absent]
        bulk.insert("graphapp_namespace", ("id", "name", "sort_name", "created_at", "updated_at"), new)
        self._of_known_namespaces = spans

    def widen_times(self) -> None:
        """Of the names that were stored before. Call it after the rest is saved."""
        bulk.update(
            _widening("graphapp_dataset", self.datasets.of_known),
            _widening("graphapp_job", self.jobs.of_known),
            _widening("graphapp_namespace", self._of_known_namespaces),
        )
