"""Record the namespaces, datasets, jobs, links and edges that a batch names. Here they only accumulate."""

from collections import defaultdict
from functools import cached_property, lru_cache

from graphapp.events.event import DELETED, Event, Mention
from graphapp.events.facets.columns import mapped_sources
from graphapp.events.facets.dataset import is_view
from graphapp.events.stubs import lasting_job
from graphapp.ingest.aliases.job_grouping import regroup_jobs
from graphapp.ingest.aliases.rules import current_rules
from graphapp.models import JobEdge
from graphapp.store.search.texts import add_name_texts
from graphapp.store.writes import job_groups
from graphapp.store.writes import names as stored
from graphapp.store.writes.names import EdgeRow, LinkRow, Seen
from graphapp.store.writes.saved_before import SavedBefore
from graphapp.util.ids import Name, key_of
from graphapp.util.times import UNDATED

_READS, _WRITES, _DEFINES_VIEW = (int(role) for role in JobEdge.Role)


_cached_key = lru_cache(maxsize=32_768)(key_of)


class _NameTimes:
    """The times of the events that name each dataset, or each job."""

    def __init__(self, kind: stored.Kind) -> None:
        self.kind: stored.Kind = kind
        self.sent: dict[Name, list[int]] = defaultdict(list)
        # By a symlink, a parent facet, or an output in name only.
        self.implied: dict[Name, list[int]] = defaultdict(list)
        self.of_known: dict[int, Seen] = {}  # by key, once `save` has found which were stored before

    @cached_property
    def seen(self) -> dict[Name, Seen]:
        both = self.sent | {name: times + self.sent.get(name, []) for name, times in self.implied.items()}
        return {name: _span(times) for name, times in both.items()}

    def save(self, saved: SavedBefore) -> tuple[list[Name], list[int]]:
        """Insert the new names. Returns them, and those that were only implied before and are now sent."""
        self.of_known = {name.key: seen for name, seen in self.seen.items()}
        sent = {name.key for name in self.sent}
        doubtful = saved.new_among(f"sent {self.kind}", sent) | saved.new_among(self.kind, self.of_known.keys() - sent)
        unsent = stored.unsent(self.kind, doubtful)
        missing = stored.missing(self.kind, unsent)
        new = {name: self.of_known.pop(name.key) for name in self.seen if name.key in missing} if missing else {}
        stored.add_names(self.kind, new, self.sent)
        now_sent = list((unsent - missing) & sent)
        stored.mark_sent(self.kind, now_sent)
        return list(new), now_sent


def _span(times: list[int]) -> Seen:
    if UNDATED in times:
        times = [time for time in times if time != UNDATED] or times
    return min(times), max(times)


def edge_rows(edges: set[tuple[int, int, int]]) -> dict[int, EdgeRow]:
    return {key_of(*edge): EdgeRow._make(edge) for edge in edges}


class Names:
    def __init__(self, events: list[Event]) -> None:
        self.datasets, self.jobs = _NameTimes("dataset"), _NameTimes("job")
        self._links: set[tuple[Name, Name, str]] = set()
        self._with_schema: set[int] = set()
        self.named_only: set[int] = set()
        self.same_jobs: set[tuple[int, int]] = set()
        self.parts: set[tuple[int, int]] = set()
        self._of_known_namespaces: dict[int, Seen] = {}
        self.edges: set[tuple[int, int, int]] = set()
        for event in events:
            self._note(event)

    def _note(self, event: Event) -> None:
        time, job = event.time, event.job
        # A job that is named afresh for each execution must not add edges each time.
        lasting = lasting_job(event)
        unwritten = event.job_known.get("namedOnly", ())
        sent, edges = self.datasets.sent, self.edges
        for role, mentions in ((_READS, event.inputs), (_WRITES, event.outputs)):
            for mention in mentions:
                name, known = mention.name, mention.known
                if "guessed" in known or (unwritten and role == _WRITES and name in unwritten):
                    self.datasets.implied[name].append(time)
                    self.named_only.add(name.key)
                else:
                    sent[name].append(time)
                if "schema" in known:
                    self._with_schema.add(name.key)
                if role == _WRITES and "columnLineage" in known:
                    self._note_mapped_sources(mention, time)
                if "symlinks" in known:
                    self._note_links(mention, time)
                if lasting is not None:
                    edges.add((lasting.key, name.key, role))
                    if role == _WRITES and is_view(known):
                        edges.add((lasting.key, name.key, _DEFINES_VIEW))
        if job is None or lasting is None:
            return
        self.jobs.sent[job].append(time)
        if lasting != job:
            self.jobs.sent[lasting].append(time)
            self.same_jobs.add((job.key, lasting.key))
        if (whole := event.job_known.get("partOf", job)) != job:
            self.parts.add((job.key, whole.key))
        for facet in ("parent", "parentRun") if event.run_known else ():
            if (parent := event.run_known.get(facet, DELETED)) is not DELETED:
                self.jobs.implied[parent.job].append(time)

    def _note_mapped_sources(self, output: Mention, time: int) -> None:
        """A run need not list them as inputs."""
        if (mapping := output.known["columnLineage"]) is not DELETED:
            for source in mapped_sources(mapping):
                self.datasets.sent[source].append(time)

    def _note_links(self, mention: Mention, time: int) -> None:
        if mention.known["symlinks"] is DELETED:
            return
        for target, link_type in mention.known["symlinks"]:
            self._links.add((mention.name, target, link_type))
            if target.namespace != mention.name.namespace:
                self.datasets.implied[target].append(time)

    def save_datasets(self, saved: SavedBefore) -> tuple[list[Name], set[int]]:
        """Returns the new names, and those whose group, or the name that it is shown under, may have changed."""
        new, now_sent = self.datasets.save(saved)
        stored.mark_schema_seen(saved.new_among("with a schema", self._with_schema))
        named_only = stored.mark_named_only(saved.new_among("named only", self.named_only))
        return new, {*now_sent, *self._save_links(), *named_only}

    def dataset_keys(self) -> list[int]:
        return [name.key for name in self.datasets.seen]

    def link_rows(self) -> dict[int, LinkRow]:
        rows = {}
        for source, target, link_type in self._links:
            joined = target.key if target.namespace != source.namespace else None
            rows[_cached_key(source.key, target.key, link_type)] = LinkRow(source.key, joined, target.name, link_type)
        return rows

    def _save_links(self) -> list[int]:
        new = stored.add_links(self.link_rows())
        if within := {(link.source_id, link.name) for link in new if link.target_id is None}:
            sources = {source.key: source for source, _, _ in self._links}
            add_name_texts("dataset", (sources[key]._replace(name=name) for key, name in within))
        return [link.source_id for link in new if link.target_id is not None]

    def save_jobs(self, saved: SavedBefore) -> None:
        new, _ = self.jobs.save(saved)
        if new:
            rules = current_rules()
            regroup_jobs(rules, [name.key for name in new if len(rules.job_names(name.key)) > 1])
        job_groups.add_executions(dict(sorted(saved.new_among("executions", self.same_jobs), reverse=True)))
        job_groups.add_parts(dict(sorted(saved.new_among("parts", self.parts), reverse=True)))
        stored.add_edges(edge_rows(saved.new_among("edges", self.edges)))

    def save_namespaces(self, saved: SavedBefore) -> None:
        times: dict[str, list[int]] = defaultdict(list)
        for name, seen in (*self.datasets.seen.items(), *self.jobs.seen.items()):
            times[name.namespace] += seen
        names = {_cached_key(namespace): namespace for namespace in times}
        known = {key: _span(times[namespace]) for key, namespace in names.items()}
        missing = stored.missing("namespace", saved.new_among("namespaces", names.keys()))
        stored.add_namespaces({names[key]: known.pop(key) for key in missing})
        self._of_known_namespaces = known

    def widen_times(self) -> None:
        """Update the first and last times of the names that were stored before. Call it after the rest is saved."""
        stored.widen_times(self.datasets.of_known, self.jobs.of_known, self._of_known_namespaces)
