"""Follow bad data downstream, from a version or a run, as far as it surely went, one version at a time."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from graphapp.lineage.columns.by_version import ColumnsByVersion
from graphapp.lineage.columns.hops import ColumnWalkState
from graphapp.lineage.graph.carried_partitions import NAMED_READS_ONLY
from graphapp.lineage.graph.run_edges import RunPath, version_node
from graphapp.lineage.graph.version_view import VersionTopology
from graphapp.lineage.graph.walk import Crossing, WalkState
from graphapp.lineage.impact.fields import fields_reached, load_mappings_ahead, reached_by_mappings_alone
from graphapp.lineage.impact.findings import (
    UNMAPPED_CONFIDENCE,
    Affected,
    Doubt,
    Fate,
    Fields,
    Impact,
    Reached,
    Reader,
    covers,
    union,
    worst,
)
from graphapp.lineage.impact.retained_bad_data import WHOLE_TABLE_ONLY, LaterWrites
from graphapp.store.datasets.readers import Interval, lifetimes
from graphapp.store.facts import Edge, JobRef, RunFact, VersionFact
from graphapp.store.history import History


class Taint(NamedTuple):
    state: WalkState
    fields: Fields
    confidence: float
    job: JobRef | None  # the last job that it passed through

    @property
    def version(self) -> VersionFact:
        assert self.state.node.version is not None
        return self.state.node.version


class BadDataWalk:
    def __init__(self, history: History, impact: Impact, max_depth: int, max_nodes: int, most_each: int) -> None:
        """It follows `max_nodes` versions in all, and `most_each` readers and later writes of each."""
        self.history = history
        self.impact = impact
        self.max_depth = max_depth
        self.max_nodes = max_nodes
        self.most_each = most_each
        self.topology = VersionTopology(history, None, most_each)
        self.later_writes = LaterWrites(history, most_each)
        self.job_links: set[tuple[JobRef, JobRef]] = set()
        self.starts: list[Reached] = []
        self.dead_ends: list[Reached] = []  # what lies beyond these is only possible
        self._focus: VersionFact | None = None
        self._affected: dict[VersionFact, Affected] = {}
        self._fates: dict[VersionFact, set[Fate]] = defaultdict(set)
        self._readers: dict[int, RunFact] = {}
        self._seen: dict[tuple[object, ...], Fields] = {}

    def from_version(self, version: VersionFact, fields: Fields) -> None:
        self._focus = version
        self.starts = [Reached(Affected(version.dataset, version, 0, None, None, None, True, 1, fields))]
        self._run([Taint(WalkState(version_node(version)), fields, 1, None)])
        self.impact.fate = worst(self._fates[version])

    def from_runs(self, runs: list[RunFact]) -> None:
        taints = []
        for crossing in self.topology.cross_run_paths(self.topology.as_focus(runs), None):
            run = self._run_of(crossing)
            for connection in crossing.connections["downstream"]:
                taints.append(taint := Taint(connection.state, None, 1, run.job))
                found = Affected(taint.version.dataset, taint.version, 0, None, run.job, run, True, 1)
                self._note(found)
                self.starts.append(Reached(replace(found)))
        self._run(taints)

    def one_run_on(self, reached: list[Reached], depth: int) -> list[Reached]:
        """What was built from the first and the last of each series, or from the writes just after them."""
        frontier = [
            Taint(state, one.found.fields, one.found.confidence, one.found.job)
            for one in reached
            for end in dict.fromkeys(one.ends)
            for state in [WalkState(version_node(end), one.passing if end.passes_data_on else None, one.partitions)]
        ]
        frontier += self._follow_later_writes(frontier, depth)
        taints = self._cross(frontier, depth + 1) + self._cross_unlisted(frontier, depth + 1)
        self.impact.readers = [Reader(run.job, run) for run in self._readers.values()]
        return [
            Reached(
                replace(self._affected[taint.version], depth=depth + 1, fields=taint.fields),
                taint.state.partitions - WHOLE_TABLE_ONLY - NAMED_READS_ONLY,
                taint.state.readers_began,
            )
            for taint in self._unseen(taints)
        ]

    def _run(self, frontier: list[Taint]) -> None:
        depth = 0
        while frontier := self._unseen(frontier):
            frontier += self._unseen(self._follow_later_writes(frontier, depth))
            depth += 1
            if self.impact.cut:
                break
            frontier = self._cross(frontier, depth) + self._cross_unlisted(frontier, depth)
        for version, affected in self._affected.items():
            affected.fate = worst(self._fates[version])
        self.impact.affected = list(self._affected.values())
        self.impact.readers = [Reader(run.job, run) for run in self._readers.values()]

    def _unseen(self, taints: list[Taint]) -> list[Taint]:
        fresh = []
        for taint in taints:
            key = (taint.version, taint.state.carried, taint.state.partitions, taint.job)
            if key not in self._seen or not covers(self._seen[key], taint.fields):
                self._seen[key] = union(self._seen.get(key, frozenset()), taint.fields)
                fresh.append(taint)
        return fresh

    def _note(self, found: Affected) -> bool:
        assert found.version is not None
        known = self._affected.get(found.version)
        if known is None and found.version != self._focus:
            if len(self._affected) >= self.max_nodes:
                self.impact.cut = True
                return False
            self._affected[found.version] = found
        elif known is not None:
            found.fields = known.fields = union(known.fields, found.fields)
            # A version that read the bad data itself needs its run repeated; one that only holds it does not.
            if (found.run is not None, found.confidence) > (known.run is not None, known.confidence):
                found.depth = known.depth
                self._affected[found.version] = found
        return True

    def _follow_later_writes(self, frontier: list[Taint], depth: int) -> list[Taint]:
        """Settle what became of these versions, and return the later ones that still have their bad data."""
        views = [taint for taint in frontier if taint.version.is_view]
        for taint, life in zip(views, lifetimes(self.history, [taint.version for taint in views]), strict=True):
            # A view holds nothing. It is clean again as soon as what it reads is.
            passing = taint.state.readers_began
            self._fates[taint.version].add("current" if life.within(passing).end == Interval().end else "replaced")
        tables = [taint for taint in frontier if not taint.version.is_view]
        carriers: dict[tuple[object, ...], Taint] = {}
        self.later_writes.load([taint.version for taint in tables])
        for taint in sorted(tables, key=lambda taint: taint.version.position):
            # Following an earlier load of the same table has told all that there is to tell of this one.
            if (
                taint.version,
                taint.state.partitions,
                taint.fields,
                taint.job,
            ) in carriers and not taint.version.partitions:
                continue
            after = self.later_writes.follow(taint.version, taint.state.partitions)
            self._fates[taint.version].add(after.fate)
            self.impact.cut |= after.cut
            self._note_dead_ends(taint, depth, after.meets_unknown)
            for later in after.holders:
                is_newest = after.fate == "held" and later == after.holders[-1] and not after.cut
                self._fates[later].add("current" if is_newest else after.fate)
                if later not in self._affected or taint.fields is not None:
                    source, confidence = taint.version.id, taint.confidence
                    self._note(
                        Affected(later.dataset, later, depth, source, None, None, True, confidence, taint.fields)
                    )
            for later, partitions in after.carriers:
                if (key := (later, partitions, taint.fields, taint.job)) not in carriers:
                    carriers[key] = taint._replace(state=WalkState(version_node(later), None, partitions))
        return list(carriers.values())

    def _note_dead_ends(self, taint: Taint, depth: int, meets_unknown: bool) -> None:
        version, passing = taint.version, taint.state.readers_began
        origin = Affected(version.dataset, version, depth, None, None, None, True, taint.confidence, taint.fields)
        partitions = taint.state.partitions - WHOLE_TABLE_ONLY - NAMED_READS_ONLY
        if meets_unknown:
            self.dead_ends.append(Reached(origin, partitions))
        if version.is_stream and passing.end < Interval().end:
            # What a stream wrote stays in its output, for any later reader that starts from the beginning.
            self.dead_ends.append(Reached(replace(origin, doubt=Doubt(version)), partitions, Interval(passing.end)))

    def _cross(self, frontier: list[Taint], depth: int) -> list[Taint]:
        known = self.history.datasets(taint.version.dataset.key for taint in frontier)
        frontier = [taint for taint in frontier if taint.version.dataset.key in known]
        # A write of some partitions spoils no other, though a reader of those may name it by its label.
        states = [
            WalkState(taint.state.node, taint.state.carried, taint.state.partitions or taint.version.partitions)
            for taint in frontier
        ]
        neighbours = self.topology.neighbours(states, "downstream", self.most_each + 1)
        if depth > self.max_depth:
            self.impact.gaps.update(["depth"] if any(neighbours) else [])
            return []
        self.impact.cut |= any(len(found) > self.most_each for found in neighbours)
        entering: dict[int, list[Taint]] = defaultdict(list)
        run_paths: dict[RunPath, None] = {}
        for taint, found in zip(frontier, neighbours, strict=True):
            for neighbour in found:
                entering[neighbour.way_through.run_row].append(taint)
                run_paths[neighbour.way_through] = None
        load_mappings_ahead(self.history, [row for row, taints in entering.items() if all(t.fields for t in taints)])
        crossings = self.topology.cross_run_paths(list(run_paths), "downstream")
        return [
            taint
            for crossing in crossings
            if crossing.key in entering
            for taint in self._through(crossing, entering[self._run_of(crossing).row], depth)
        ]

    def _cross_unlisted(self, frontier: list[Taint], depth: int) -> list[Taint]:
        tainted = [
            (ColumnWalkState(one.version.dataset, one.version, one.state.carried, one.state.partitions), one.fields)
            for one in frontier
        ]
        view, taints = ColumnsByVersion(self.history, None, with_sql=False), []
        hops = view.hops([place for place, _ in tainted], "downstream", self.most_each)
        self.impact.cut |= not all(some.complete for some in hops)
        for position, run, output, edge, fields in reached_by_mappings_alone(self.history, tainted, hops):
            source, version = frontier[position], output.version
            confidence = min(source.confidence, edge.confidence or 1)
            found = Affected(output.dataset, version, depth, source.version.id, run.job, run, False, confidence, fields)
            self.impact.gaps.update(["depth"] if depth > self.max_depth else [])
            if version and depth <= self.max_depth and self._note(found):
                self.job_links.update([(source.job, run.job)] if source.job else [])
                taints.append(Taint(WalkState(version_node(version), *output[2:]), fields, confidence, run.job))
        return taints

    def _run_of(self, crossing: Crossing) -> RunFact:
        assert isinstance(crossing.key, int)
        return self.history.runs([crossing.key])[crossing.key]

    def _through(self, crossing: Crossing, entering: list[Taint], depth: int) -> list[Taint]:
        run = self._run_of(crossing)
        edges: dict[str, Edge] = {
            connection.state.node.id: connection.edge for connection in crossing.connections["upstream"]
        }
        entering = [taint for taint in entering if taint.version.id in edges]
        writes = {access.dataset: access for access in self.history.accesses([run.row])[run.row] if access.writes}
        if not crossing.connections["downstream"] and len(self._readers) < self.max_nodes:
            self._readers[run.row] = run
        taints = []
        for connection in crossing.connections["downstream"]:
            output, version = writes[connection.state.node.dataset], connection.state.node.version
            feeding = [
                taint for taint in entering if output.sources is None or taint.version.dataset.key in output.sources
            ]
            tainted = [(taint.version.dataset.key, taint.fields) for taint in feeding]
            fields, mapped, reported = fields_reached(self.history, output, tainted)
            if not (connection.onward and feeding) or fields == frozenset():
                continue
            confidence, source = max(
                ((min(taint.confidence, edges[taint.version.id].confidence or 1), taint) for taint in feeding),
                key=lambda pair: pair[0],
            )
            reported = reported and edges[source.version.id].provenance == "reported"
            confidence = confidence if mapped else min(confidence, UNMAPPED_CONFIDENCE)
            found = Affected(
                output.dataset, version, depth, source.version.id, run.job, run, reported, confidence, fields
            )
            if self._note(found):
                self.job_links.update((taint.job, run.job) for taint in feeding if taint.job)
                taints.append(Taint(connection.state, fields, confidence, run.job))
        return taints
