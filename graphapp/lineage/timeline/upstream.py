"""Which stops were the first to be built on a change of schema or SQL further upstream."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from graphapp.lineage.catalog.schema_history import schema_changes
from graphapp.lineage.graph.build import build_outline
from graphapp.lineage.graph.model import DatasetNode, LineageGraph, Question
from graphapp.lineage.node_ids import Focus
from graphapp.lineage.timeline.buckets import Landmark
from graphapp.lineage.timeline.stops import entries_between
from graphapp.store.datasets.schema_changes import steady_sources
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.timeline.arrivals import first_runs_after, first_writes_after
from graphapp.store.timeline.track import START, StopKey, steady_datasets, track_of

MOST_NODES = 160  # the nearest datasets and jobs
MOST_VERSIONS = 1000  # the newest of each
MOST_CHANGES = 300  # the newest


class Change(NamedTuple):
    time: int
    name: str
    aspect: str  # "schema" or "SQL"
    dataset_key: int


class UpstreamChanges(NamedTuple):
    by_stop: dict[Landmark, list[Change]]
    truncated: bool


def upstream_changes(history: History, focus: Focus, since: int, until: int) -> UpstreamChanges:
    subject, track = focus.subject, track_of(history, focus.subject)
    graph = build_outline(history, focus, Question(direction="upstream", max_nodes=MOST_NODES))
    # A change may lie upstream for a while: what the first stop in the range brings can be from before the last one.
    start = track.time_of(3, track.before(StopKey(since)), backwards=True) or START.time
    readers = _readers(graph, subject)
    changes, truncated = [], graph.truncated
    # Most have not changed, and two queries tell which.
    steady = steady_datasets(list(readers), start, until, MOST_VERSIONS) | steady_sources(list(readers))
    for dataset in history.datasets(key for key in readers if key not in steady).values():
        own, is_cut = _changes_of(history, dataset, start, until)
        changes += own
        truncated |= is_cut
    by_time: dict[int, list[Change]] = defaultdict(list)
    for change, time in sorted(_arrivals(sorted(changes)[-MOST_CHANGES:], readers, subject, until).items()):
        if time >= since:
            by_time[time].append(change)
    by_stop = {
        Landmark(track.node_id(stop.stored_id), stop.time): found
        for time, found in sorted(by_time.items())
        for stop in track.summaries(track.after(StopKey(time - 1)), limit=1)
    }
    return UpstreamChanges(by_stop, truncated or len(changes) > MOST_CHANGES)


def _readers(graph: LineageGraph, subject: DatasetRef | JobRef) -> dict[int, set[DatasetRef | JobRef]]:
    """By the key of each dataset upstream, the datasets that are built from it, or the job in focus."""
    edges, readers = graph.digraph, defaultdict(set)
    waiting = [subject]
    for target in waiting:
        for job in edges.predecessors(target.id) if isinstance(target, DatasetRef) else [target.id]:
            for source in map(graph.node, edges.predecessors(job) if job in edges else ()):
                if isinstance(source, DatasetNode) and source.dataset not in (subject, target):
                    waiting += [source.dataset] * (source.dataset.key not in readers)
                    readers[source.dataset.key].add(target)
    return readers


def _changes_of(history: History, dataset: DatasetRef, start: int, until: int) -> tuple[list[Change], bool]:
    track, end = track_of(history, dataset), StopKey(until)
    if not track.nearest():
        reported, is_cut = schema_changes(history, dataset)
        later = [change.time for change in reported if not change.is_first]
        return [Change(time, dataset.name, "schema", dataset.key) for time in later if start < time <= until], is_cut
    oldest = track.time_of(MOST_VERSIONS + 1, track.after(StopKey(start)), track.before(end), backwards=True)

    def found() -> Iterator[Change]:
        for entry in entries_between(track, StopKey(start if oldest is None else oldest), end):
            aspects = {"schema": entry.schema_changed, "SQL": entry.sql_changed}
            yield from (Change(entry.time, dataset.name, aspect, dataset.key) for aspect in aspects if aspects[aspect])

    return list(found()), oldest is not None


def _arrivals(
    changes: list[Change], readers: dict[int, set[DatasetRef | JobRef]], subject: DatasetRef | JobRef, until: int
) -> dict[Change, int]:
    """When each change first reached the subject, by the quickest of its ways there."""
    earliest: dict[tuple[Change, DatasetRef | JobRef], int] = {}
    frontier = {(change, change.dataset_key): change.time for change in changes}
    while frontier:
        steps = [
            (change, target, (target.key, key, time))
            for (change, key), time in frontier.items()
            for target in readers[key]
        ]
        reached: dict[tuple[int, int, int], int | None] = {}
        for kind, first_after in ((DatasetRef, first_writes_after), (JobRef, first_runs_after)):
            probes = list({probe for _, target, probe in steps if isinstance(target, kind)})
            reached.update(zip(probes, first_after(probes, until), strict=True))
        frontier = {}
        for change, target, probe in steps:
            if (time := reached[probe]) is not None and time < earliest.get((change, target), until + 1):
                earliest[change, target] = time
                if target != subject:
                    frontier[change, target.key] = time
    return {change: time for (change, target), time in earliest.items() if target == subject}
