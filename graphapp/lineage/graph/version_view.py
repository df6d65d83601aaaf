"""The graph of one version: dataset versions, and the runs between them."""

from collections.abc import Sequence
from operator import add

from msgspec.structs import replace

from graphapp.lineage.graph.carried_partitions import NAMED_READS_ONLY
from graphapp.lineage.graph.model import DatasetNode, JobNode, Side
from graphapp.lineage.graph.run_edges import RunPath, Window, cross_runs
from graphapp.lineage.graph.walk import Crossing, Neighbour, WalkState
from graphapp.models.db import sql
from graphapp.store.datasets.binding import bind_runs
from graphapp.store.datasets.partitions import sources_until
from graphapp.store.datasets.readers import Interval, Readers, Reading
from graphapp.store.datasets.versions import next_versions, versions_made
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.prefetch import runs_ahead
from graphapp.store.runs.streams_and_views import standing_runs


class VersionTopology:
    def __init__(self, history: History, at: int | None, max_nodes: int, *, path_only: bool = False) -> None:
        self.history = history
        self.at = at
        self.max_nodes = max_nodes
        self.path_only = path_only
        self.job_version_nodes: dict[
            str, JobNode
        ] = {}  # by node id: a job version in focus takes its newest run's place
        self._prefetched: set[int] = set()

    def as_focus(self, runs: Sequence[RunFact]) -> list[RunPath]:
        """How to cross runs that no reader below gives a time to."""
        made = {} if self.at is None else versions_made(self.history, [run.row for run in runs if not run.streaming])
        return [self._alone(run, None, any(version.is_view for version in made.get(run.row, ()))) for run in runs]

    def _alone(self, run: RunFact, via: VersionFact | None, defines_view: bool) -> RunPath:
        if self.at is not None and (run.streaming or defines_view):
            return RunPath(run.row, via, _while_standing(run, Window(self.at, self.at)))
        if not run.streaming:
            return RunPath(run.row, via)
        # A snapshot that its own stream has since replaced holds nothing newer than itself.
        following = next_versions(self.history, [via])[0] if via else None
        if via and via.time is not None and following and following.run_row == run.row:
            return RunPath(run.row, via, Window(via.time, via.time))
        return RunPath(run.row, via, Window(run.until, run.until), by_label=True)

    def prefetch(self, states: Sequence[WalkState], side: Side, hops: int) -> None:
        makers = {version.run_row for version in _versions([state.node for state in states]) if version.run_row}
        if side == "upstream" and not makers <= self._prefetched:
            runs = self.history.runs(runs_ahead(makers - self._prefetched, hops))
            self._prefetched.update(runs)
            bind_runs(self.history, [row for row, run in runs.items() if not run.streaming])

    def neighbours(self, states: Sequence[WalkState], side: Side, limit: int) -> list[list[Neighbour]]:
        versions = _versions([state.node for state in states])
        if side == "upstream":
            writers = self._writers(versions)
            return [
                [self._producer(run, version, state) for run in runs[:limit]]
                for runs, version, state in zip(writers, versions, states, strict=True)
            ]
        began = [state.readers_began for state in states]
        readers = Readers(self.history, versions, began)
        spans = [life.within(span) for life, span in zip(readers.lifetimes, began, strict=True)]
        standing = standing_runs(self.history, versions, spans)
        current = map(consumers, versions, spans, standing, readers.newest(limit), states)
        return list(map(add, current, later_partition_consumers(self.history, states, readers.lifetimes)))

    def _writers(self, versions: list[VersionFact]) -> list[list[RunFact]]:
        """The run that made each, and then any other job's part in that run id that wrote the same dataset."""
        runs = self.history.runs(version.run_row for version in versions)
        parts = self.history.runs_by_id(run.run_id for run in runs.values())
        shared = [part.row for some in parts.values() if len(some) > 1 for part in some if not part.streaming]
        made = versions_made(self.history, shared)
        return [
            [run, *(part for part in parts[run.run_id] if part.row != run.row and version in made.get(part.row, ()))]
            if (run := runs.get(version.run_row or 0))
            else []
            for version in versions
        ]

    def _producer(self, run: RunFact, version: VersionFact, state: WalkState) -> Neighbour:
        if isinstance(state.carried, Window):
            window = _while_standing(run, state.carried)
            return Neighbour(run.job.key, RunPath(run.row, version, window, partitions=state.partitions))
        run_path = self._alone(run, version, version.is_view)
        partitions = state.partitions & version.partitions
        return Neighbour(run.job.key, replace(run_path, partitions=partitions) if partitions else run_path)

    def cross(self, neighbours: Sequence[Neighbour], side: Side) -> list[Crossing]:
        return self.cross_run_paths([neighbour.way_through for neighbour in neighbours], side)

    def cross_run_paths(self, run_paths: Sequence[RunPath], side: Side | None) -> list[Crossing]:
        """With no side, the runs are the focus, and the walk goes on from all their datasets."""
        entered = self.history.runs(run_path.run_row for run_path in run_paths)
        parts = {run.id: self.history.parts_of(run) for run in entered.values()}
        # Jobs that share a run id share a node, but data passes only through the one that the walk came to.
        beside = self.as_focus([part for found in parts.values() for part in found if part.row not in entered])
        crossings = cross_runs(self.history, run_paths, beside, side, self.max_nodes, self.path_only)
        for crossing in crossings if self.job_version_nodes else ():
            crossing.node = self.job_version_nodes.get(crossing.node.id, crossing.node)
        return crossings

    def degrees(self, nodes: Sequence[DatasetNode], side: Side) -> list[int]:
        versions = _versions(nodes)
        if side == "upstream":
            return [int(version.run_row is not None) for version in versions]
        readers = Readers(self.history, versions)
        standing = standing_runs(self.history, versions, readers.lifetimes)
        # A view that was defined while the version was current is among its readers already.
        return [
            count + sum(run.streaming or not life.start <= run.start < life.end for run in runs) if runs else count
            for count, runs, life in zip(readers.run_counts(), standing, readers.lifetimes, strict=True)
        ]


def _versions(nodes: Sequence[DatasetNode]) -> list[VersionFact]:
    return [node.version for node in nodes if node.version is not None]


def _stands_until(run: RunFact) -> int:
    return run.end if run.streaming and run.end is not None else sql.AFTER_ALL


def _while_standing(run: RunFact, window: Window) -> Window:
    """Narrow a window to the time from a run's start, and for a stream, up to its end."""
    return Window(*(min(max(time, run.start), _stands_until(run)) for time in window))


def _is_followed(read: Reading, followed: frozenset[int]) -> bool:
    return not followed or bool(followed & read.partitions) if read.partitions else not followed >= NAMED_READS_ONLY


def later_partition_consumers(
    history: History, states: Sequence[WalkState], lives: Sequence[Interval]
) -> list[list[Neighbour]]:
    """The views and streams that pass on a version's partitions after other partitions have been written."""
    found: list[list[Neighbour]] = [[] for _ in states]
    if not (history.has.partition_reads and (history.has.views or history.has.streams)):
        return found
    asked = [
        (index, version, partition)
        for index, (state, life) in enumerate(zip(states, lives, strict=True))
        if (version := state.node.version) and life.end < sql.AFTER_ALL
        for partition in sorted(version.partitions & (state.partitions or version.partitions))
    ]
    ends = sources_until([(version, partition) for _, version, partition in asked])
    spans = [Interval(lives[index].end, end) for (index, _, _), end in zip(asked, ends, strict=True)]
    standing = standing_runs(history, [version for _, version, _ in asked], spans)
    for (index, version, partition), span, runs in zip(asked, spans, standing, strict=True):
        state = replace(states[index], partitions=NAMED_READS_ONLY | {partition})
        found[index] += consumers(version, span, runs, [], state)
    return found


def consumers(
    version: VersionFact, span: Interval, standing: list[RunFact], readings: list[Reading], state: WalkState
) -> list[Neighbour]:
    followed = state.partitions
    readings = [read for read in readings if _is_followed(read, followed)]
    readers = {read.run_row for read in readings}
    neighbours = []
    for run in standing:
        # The reverse of _while_standing: readers from before or after the run get what it had at that end.
        reach = Interval(
            sql.BEFORE_ALL if span.start <= run.start else span.start,
            sql.AFTER_ALL if _stands_until(run) < span.end else span.end,
        )
        instant = max(span.start, run.start)
        window = None if run.row in readers else Window(instant, instant)
        neighbours.append(
            Neighbour(run.job.key, RunPath(run.row, version, window, reach, partitions=followed or version.partitions))
        )
    passing = {run.row for run in standing}
    reach = Interval(sql.BEFORE_ALL, span.end)
    return neighbours + [
        Neighbour(
            read.job_key,
            RunPath(read.run_row, version, None, reach, partitions=followed & read.partitions or read.partitions),
        )
        for read in readings
        if read.run_row not in passing
    ]
