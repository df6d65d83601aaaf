"""Walk upstream on both sides at once, a hop at a time, and stop wherever the sides meet or part."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import networkx as nx

from graphapp.lineage.diff.baseline import Point
from graphapp.lineage.diff.dates import same_but_for_run_dates, without_dates
from graphapp.lineage.diff.pairs import Input, Pair, Step, paired_states
from graphapp.lineage.diff.roots import run_pairs
from graphapp.lineage.graph.run_edges import version_node
from graphapp.lineage.graph.version_view import VersionTopology
from graphapp.lineage.graph.walk import WalkState
from graphapp.store.datasets.binding import bind_runs
from graphapp.store.datasets.versions import next_versions, versions_made
from graphapp.store.facts import AccessFact, DatasetRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.logical_dates import RunExtras


class _Arrival(NamedTuple):
    state: WalkState
    time: int | None
    read: AccessFact | None = None


def walk_together(history: History, pairings: Sequence["Pairing"], depth: int) -> None:
    """Fill in their pairs. A hop costs as many queries for all of them as for one."""
    walks, extras = [pairing.walk(depth) for pairing in pairings], _extras_of(history)
    while steps := [step for walk in walks for pair in next(walk, ()) for step in (pair.before, pair.after)]:
        extras.load(step.run for step in steps if step.run)
        rows = [step.run_path.run_row for step in steps if step.run_path and not step.run_path.window]
        versions_made(history, rows)
        makers = {bound.version.run_row for reads in bind_runs(history, rows).values() for _, bound in reads}
        history.accesses(history.runs(makers))


def _extras_of(history: History) -> RunExtras:
    known: dict[None, RunExtras] = history.memo("run extras")
    return known.setdefault(None, RunExtras())


class Pairing:
    """It is empty until `walk_together`."""

    def __init__(self, history: History, points: tuple[Point, Point], max_nodes: int) -> None:
        self.history = history
        self.points = points
        self.max_nodes = max_nodes
        self.extras = _extras_of(history)
        self.pairs: list[Pair] = []
        self.truncated = False
        self.beyond_depth = False
        self._nodes: tuple[set[str], set[str]] = (set(), set())
        self._crossed: dict[Hashable, Pair] = {}
        self._ways: dict[Pair, dict[Pair, int]] = {}  # from each pair to those above it, in hops

    def subject_keys(self) -> set[int]:
        """Of the datasets and jobs that it came by."""
        runs = [step.run for pair in self.pairs for step in (pair.before, pair.after) if step.run]
        accesses = self.history.accesses({run.row for run in runs})
        return {
            *(point.focus.subject.key for point in self.points),
            *(job.key for run in runs for job in (run.job, run.parent_job) if job),
            *(access.dataset.key for some in accesses.values() for access in some),
        }

    def walk(self, depth: int) -> Iterator[list[Pair]]:
        """Yields the pairs of each hop before it crosses their runs."""
        versions = [point.focus.version for point in self.points]
        if versions[0] and versions[1]:
            old, new = (
                _Arrival(WalkState(version_node(version)), point.at)
                for version, point in zip((versions[0], versions[1]), self.points, strict=True)
            )
            frontier = self._arrive([(old, new, None)])
        else:
            frontier, self.truncated = run_pairs(self.history, self.points, self.max_nodes)
            depth += 1  # a run in focus is at depth 0
        for hops in range(depth + 1):
            frontier = self._admit(frontier)
            due = [pair for pair in frontier if self._is_due(pair)]
            if hops == depth or not due:
                self.beyond_depth = bool(due)
                return
            yield due
            self._cross(due)
            frontier = self._arrive([arrival for pair in due for arrival in _arrivals(pair)])

    def _arrive(self, arrivals: Sequence[tuple[_Arrival, _Arrival, Pair | None]]) -> list[Pair]:
        olds = self._steps([arrival[0] for arrival in arrivals], self.points[0].at)
        news = self._steps([arrival[1] for arrival in arrivals], self.points[1].at)
        pairs = (Pair(old, new, below) for old, new, (_, _, below) in zip(olds, news, arrivals, strict=True))
        return [pair for pair in pairs if not _is_back_at_same_dataset(pair)]

    def _steps(self, arrivals: list[_Arrival], at: int | None) -> list[Step]:
        topology = VersionTopology(self.history, at, self.max_nodes)
        neighbours = topology.neighbours([arrival.state for arrival in arrivals], "upstream", 1)
        runs = self.history.runs(neighbour.way_through.run_row for found in neighbours for neighbour in found)
        writes = self.history.writes(runs)
        steps = []
        for (state, time, read), found in zip(arrivals, neighbours, strict=True):
            step = Step(state.node.id, [state.node.dataset], time, state.node.version, read=read)
            if found and step.version:
                step.run_path = run_path = found[0].way_through
                step.run, step.write = runs[run_path.run_row], writes.get((run_path.run_row, step.version.name_key))
            steps.append(step)
        return steps

    def _admit(self, pairs: list[Pair]) -> list[Pair]:
        """Each side has room for as many versions and runs as a graph has."""
        admitted = []
        for pair in pairs:
            fresh = [
                {step.node_id, step.run.id if step.run else step.node_id} - known
                for step, known in zip((pair.before, pair.after), self._nodes, strict=True)
            ]
            if any(len(known) + len(more) > self.max_nodes for known, more in zip(self._nodes, fresh, strict=True)):
                self.truncated = True
                continue
            for known, more in zip(self._nodes, fresh, strict=True):
                known |= more
            admitted.append(pair)
            self._ways[pair] = {}
            if pair.below:
                self._ways[pair.below][pair] = 1
        self.pairs += admitted
        return admitted

    def _is_due(self, pair: Pair) -> bool:
        """Whether the runs behind a pair can differ, and have not been crossed by another way."""
        run_paths = pair.before.run_path, pair.after.run_path
        if None in run_paths or run_paths[0] == run_paths[1]:
            return False
        first = self._crossed.setdefault(run_paths, pair)
        if first is not pair:
            self._ways[pair][first] = 0
        return first is pair

    def _cross(self, pairs: list[Pair]) -> None:
        steps = [step for pair in pairs for step in (pair.before, pair.after)]
        run_paths = [step.run_path for step in steps if step.run_path]
        # Paths that bind a run's inputs alike share a crossing. Those of other jobs in its run id come last.
        visits = dict.fromkeys((run_path.run_row, run_path.window, run_path.by_label) for run_path in run_paths)
        crossed = VersionTopology(self.history, None, 1).cross_run_paths(run_paths, "upstream")
        crossings = dict(zip(visits, crossed, strict=False))
        accesses = self.history.accesses(run_path.run_row for run_path in run_paths)
        for step, run_path in zip(steps, run_paths, strict=True):
            exact = step.write.sources if step.write else None
            reads = (access for access in reversed(accesses[run_path.run_row]) if not access.writes)
            inputs = {read.dataset: Input(read, []) for read in reads if exact is None or read.dataset.key in exact}
            for connection in crossings[run_path.run_row, run_path.window, run_path.by_label].connections["upstream"]:
                if (connection.onward or run_path.via is None) and connection.state.node.dataset in inputs:
                    inputs[connection.state.node.dataset].states.append(connection.state)
            step.inputs = dict(reversed(inputs.items()))
        for pair in pairs:
            self._match_inputs(pair)
            if pair.added and pair.removed:
                self._match_temporary_tables(pair)

    def _match_inputs(self, pair: Pair) -> None:
        before, after = pair.before.inputs or {}, pair.after.inputs or {}
        pair.same_inputs = [(before[dataset], after[dataset]) for dataset in after if dataset in before]
        if not pair.runs or not all(map(_lists_inputs, pair.runs)):
            return
        was, now = (self.extras.dates[run.row] for run in pair.runs)
        gone: dict[str, list[DatasetRef]] = {}
        for dataset in before:
            if dataset not in after:
                gone.setdefault(without_dates(dataset.id), []).append(dataset)
        for dataset in after:
            if dataset in before:
                continue
            # Each day's file has a name of its own, yet is the same input.
            alike = gone.get(without_dates(dataset.id), [])
            if twin := next((old for old in alike if same_but_for_run_dates(old.id, dataset.id, was, now)), None):
                alike.remove(twin)
                pair.same_inputs.append((before[twin], after[dataset]))
            else:
                pair.added.append(dataset)
        pair.removed = [dataset for alike in gone.values() for dataset in alike]

    def _match_temporary_tables(self, pair: Pair) -> None:
        """A table that a job makes under a new name each time, and that is dropped afterwards, is one input."""
        before, after = pair.before.inputs or {}, pair.after.inputs or {}
        gone, come = self._by_maker(before, pair.removed), self._by_maker(after, pair.added)
        for job in gone.keys() & come.keys():
            for old, new in zip(gone[job], come[job], strict=False):
                if any(version and version.dropped for version in next_versions(self.history, [old, new])):
                    pair.removed.remove(old.dataset)
                    pair.added.remove(new.dataset)
                    pair.same_inputs.append((before[old.dataset], after[new.dataset]))

    def _by_maker(self, inputs: dict[DatasetRef, Input], datasets: list[DatasetRef]) -> dict[int, list[VersionFact]]:
        """By job, the versions that were read of these datasets, in the order of their making."""
        versions = [version for dataset in datasets for version in inputs[dataset].versions[-1:]]
        runs = self.history.runs(version.run_row for version in versions)
        by_job: dict[int, list[VersionFact]] = {}
        for version in sorted(versions, key=lambda version: version.position):
            if version.run_row is not None:
                by_job.setdefault(runs[version.run_row].job.key, []).append(version)
        return by_job

    def measure(self) -> None:
        """Give each pair its distance, by the longest way, so that a cause is always further than its effects."""
        ways: nx.DiGraph[Pair] = nx.DiGraph()
        ways.add_nodes_from(self._ways)
        ways.add_edges_from((pair, above) for pair, some in self._ways.items() for above in some)
        groups = nx.condensation(ways)
        group_of = groups.graph["mapping"]
        distances = dict.fromkeys(groups, 0)
        for group in nx.topological_sort(groups):
            for pair in groups.nodes[group]["members"]:
                pair.distance = distances[group]
                for above, hops in self._ways[pair].items():
                    if group_of[above] != group:
                        distances[group_of[above]] = max(distances[group_of[above]], pair.distance + hops)


def _lists_inputs(run: RunFact) -> bool:
    """A run that did not complete may have stopped before it could say, and a stub has forgotten."""
    return not run.pruned and (run.has_inputs or (run.completed and run.has_outputs))


def _arrivals(pair: Pair) -> Iterator[tuple[_Arrival, _Arrival, Pair]]:
    was, now = _reading_time(pair.before), _reading_time(pair.after)
    for before, after in pair.same_inputs:
        if before.states and after.states:
            for old, new in paired_states(before, after):
                yield _Arrival(old, was, before.access), _Arrival(new, now, after.access), pair


def _reading_time(step: Step) -> int | None:
    if step.run_path and step.run_path.window:
        return step.run_path.window.end
    return step.run.until if step.run else None


def _is_back_at_same_dataset(pair: Pair) -> bool:
    """Whether the walk is back at a dataset that it came through, only to compare older loads by the same jobs."""
    below = pair.below
    while below:
        if pair.after.datasets[0] in (*below.before.datasets, *below.after.datasets):
            same_jobs = all(
                not step.run or (other.run and step.run.job == other.run.job)
                for step, other in ((pair.before, below.before), (pair.after, below.after))
            )
            if same_jobs or _same_run(pair.after, below.before) or _same_run(pair.before, below.after):
                return bool(pair.before.run or pair.after.run)
        below = below.below
    return False


def _same_run(first: Step, second: Step) -> bool:
    return bool(first.run and second.run and first.run.row == second.run.row)
