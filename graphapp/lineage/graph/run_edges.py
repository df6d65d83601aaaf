"""Cross runs: bind their inputs, find their output versions, and say where the walk may go on."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from graphapp.lineage.graph.carried_partitions import bind_carried, partitions_passed
from graphapp.lineage.graph.model import DatasetNode, RunNode, Side
from graphapp.lineage.graph.walk import Connection, Crossing, WalkState
from graphapp.models.db import sql
from graphapp.store.datasets.binding import CARRIED, Binding, Read, bind_runs
from graphapp.store.datasets.readers import Interval
from graphapp.store.datasets.versions import stream_versions, versions_made
from graphapp.store.facts import AccessFact, DatasetRef, Edge, RunFact, VersionFact, add_sources
from graphapp.store.history import History

WRITE = _UNEXPLAINED = Edge()


class Window(NamedTuple):
    """Carried upstream across views and streams: when the reader below started and ended."""

    start: int
    end: int


class RunPath(Struct, frozen=True, gc=False):
    """One way through a run."""

    run_row: int
    via: VersionFact | None = None  # where the walk came in; None for the focus
    window: Window | None = None  # a view's or stream's inputs bind then, and not when it ran
    reach: Interval | None = None  # carried downstream: only readers that began then got `via` through this run
    by_label: bool = False  # a stream at its latest event, whose input labels therefore hold
    partitions: frozenset[int] = frozenset()  # those of `via` that the walk follows, if not all


class _Visit(Struct, gc=False):
    """The paths that bind a run's inputs alike, so that a run with 2,000 inputs is worked out once."""

    run: RunFact
    accesses: list[AccessFact]
    window: Window | None
    by_label: bool
    carried: frozenset[int]  # upstream across a view or stream: the partitions that the reader below named
    run_paths: list[RunPath] = []  # none if the walk only passes by
    inputs: list[Binding] = []
    outputs: dict[VersionFact, None] = {}

    def reads_in(self, window: Window) -> list[Read]:
        return [
            Read(one.dataset, one.run_row, *window, one.label if self.by_label else None, True, one.partitions)
            for one in self.accesses
            if not one.writes
        ]

    def carried_up(self, version: VersionFact) -> Window | None:
        return self.window or Window(self.run.start, self.run.until) if version.passes_data_on else None

    def sources(self) -> dict[DatasetRef, frozenset[int] | None]:
        """By output, the keys of the inputs that feed it. None means all."""
        sources: dict[DatasetRef, frozenset[int] | None] = {}
        for access in self.accesses:
            if access.writes:
                add_sources(sources, access.dataset, access.sources)
        return sources


def version_node(version: VersionFact) -> DatasetNode:
    return DatasetNode(version.id, version.dataset, version)


def cross_runs(
    history: History,
    run_paths: Sequence[RunPath],
    beside: Sequence[RunPath],
    side: Side | None,
    most_versions: int,
    path_only: bool = False,
) -> list[Crossing]:
    """Load runs with their input and output versions. The walk does not go on through those of `beside`."""
    runs = history.runs([run_path.run_row for run_path in (*run_paths, *beside)])
    needs_inputs = not (path_only and side == "downstream")
    accesses = history.accesses(runs) if needs_inputs else history.outputs(runs)
    visits: dict[tuple[int, Window | None, bool, frozenset[int]], _Visit] = {}
    for position, run_path in enumerate((*run_paths, *beside)):
        row, window, by_label = run_path.run_row, run_path.window, run_path.by_label
        key = row, window, by_label, run_path.partitions if window and side == "upstream" else frozenset()
        visit = visits.get(key) or visits.setdefault(key, _Visit(runs[row], accesses[row], *key[1:]))
        if position < len(run_paths):
            visit.run_paths.append(run_path)
    if needs_inputs:
        _bind_inputs(history, list(visits.values()), side)
    else:
        for visit in visits.values():
            visit.inputs = [Binding(run_path.via, _UNEXPLAINED) for run_path in visit.run_paths if run_path.via]
    _find_outputs(history, list(visits.values()), side, most_versions)
    return [
        Crossing(
            _run_node(history.parts_of(visit.run), accesses),
            visit.run.row,
            {"upstream": _input_connections(visit, side), "downstream": _output_connections(history, visit, side)},
        )
        for visit in visits.values()
    ]


def _run_node(parts: list[RunFact], accesses: dict[int, list[AccessFact]]) -> RunNode:
    unfinished = [part for part in parts if not (part.completed or part.streaming)]
    unwritten = {access.dataset: None for part in unfinished for access in accesses[part.row] if access.writes}
    return RunNode(parts[0].id, parts, list(unwritten))


def _bind_inputs(history: History, visits: list[_Visit], side: Side | None) -> None:
    bound = bind_runs(history, [visit.run.row for visit in visits if visit.window is None])
    reads = [[(read, visit.carried) for read in visit.reads_in(visit.window)] for visit in visits if visit.window]
    counts, bindings = map(len, reads), iter(bind_carried(history, [read for some in reads for read in some]))
    for visit in visits:
        if visit.window is None:
            visit.inputs = [binding for _, binding in bound[visit.run.row]]
            continue
        visit.inputs = [binding for _ in range(next(counts)) for binding in next(bindings)]
        if side == "downstream":
            # Several versions can share the instant, and the walk came by this one.
            came_by = {run_path.via: None for run_path in visit.run_paths if run_path.via}
            datasets = {version.dataset for version in came_by}
            others = [binding for binding in visit.inputs if binding.version.dataset not in datasets]
            visit.inputs = [*(Binding(version, CARRIED) for version in came_by), *others]


def _find_outputs(history: History, visits: list[_Visit], side: Side | None, most_versions: int) -> None:
    made = versions_made(history, {visit.run.row for visit in visits if not visit.run.streaming})
    asked = []
    for visit in visits:
        came_by = [run_path.via for run_path in visit.run_paths if run_path.via and side == "upstream"]
        visit.outputs = dict.fromkeys([*came_by, *made.get(visit.run.row, ())])
        if visit.run.streaming and visit.window:
            settled = {version.dataset for version in came_by}
            names = [access.name_key for access in visit.accesses if access.writes and access.dataset not in settled]
            asked += [(visit, (visit.run.row, name, *_period(visit, visit.window, side))) for name in names]
    found = stream_versions(history, [probe for _, probe in asked], most_versions)
    for (visit, _), versions in zip(asked, found, strict=True):
        visit.outputs |= dict.fromkeys(reversed(versions))


def _period(visit: _Visit, window: Window, side: Side | None) -> tuple[int, int]:
    """The time whose versions of a stream's output matter. Its focus shows all that it had made."""
    if side is None:
        return sql.BEFORE_ALL, window.end
    reaches = [run_path.reach.end - 1 for run_path in visit.run_paths if run_path.reach]
    return window.start, max(reaches, default=window.start)


def _input_connections(visit: _Visit, side: Side | None) -> list[Connection]:
    """Connect a run's inputs. Partitions that it names on both sides map to themselves; otherwise all feed all."""
    if side == "downstream":
        return [
            Connection(WalkState(version_node(version), visit.carried_up(version), named), edge, False)
            for version, edge, named in visit.inputs
        ]
    sources = visit.sources()
    entries = {
        (sources[run_path.via.dataset] if run_path.via else None, run_path.partitions) for run_path in visit.run_paths
    }
    named: dict[int, frozenset[int]] = {}
    for version, _, partitions in visit.inputs:
        named[version.dataset.key] = named.get(version.dataset.key, frozenset()) | partitions
    connections = []
    for version, edge, partitions in visit.inputs:
        dataset = version.dataset.key
        wanted = [followed & named[dataset] for exact, followed in entries if exact is None or dataset in exact]
        through = frozenset().union(*(partitions & some if some else partitions for some in wanted))
        onward = bool(through) or not all(wanted)
        state = WalkState(version_node(version), visit.carried_up(version), through or partitions)
        connections.append(Connection(state, edge, onward))
    return connections


def _output_connections(history: History, visit: _Visit, side: Side | None) -> list[Connection]:
    sources = visit.sources()
    entries = {
        (run_path.via, run_path.reach, run_path.partitions) for run_path in visit.run_paths if side != "upstream"
    }
    connections = []
    for version in visit.outputs:
        exact, node = sources[version.dataset], version_node(version)
        ways = [
            (via, reach, followed)
            for via, reach, followed in entries
            if via is None or exact is None or via.dataset.key in exact
        ]
        if version.passes_data_on:
            passed = {
                (reach, partitions)
                for via, reach, followed in ways
                if (partitions := partitions_passed(history, via, version.dataset, followed) if via else followed)
                is not None
            }
            states = [
                WalkState(node, *way) for way in sorted(passed, key=lambda way: (way[0] or Interval(), sorted(way[1])))
            ]
        elif ways and (visit.window is None or side is None):
            wanted = [followed & version.partitions for _, _, followed in ways]
            states = [WalkState(node, None, frozenset().union(*wanted) if all(wanted) else frozenset())]
        else:
            # Among them, a table that a view's run also wrote: it holds what that run read, and no later version.
            states = []
        connections += [Connection(state, WRITE, True) for state in states] or [
            Connection(WalkState(node), WRITE, False)
        ]
    return connections
