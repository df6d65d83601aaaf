"""Columns by version: the mappings of those very runs, and the versions that they read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

from graphapp.lineage.columns.hops import ColumnWalkState, Hop, Hops
from graphapp.lineage.columns.mapping import Mapping
from graphapp.lineage.columns.mappings import mappings_of
from graphapp.lineage.columns.reading import bind_sources
from graphapp.lineage.columns.unlisted import standing_mappers, unlisted_readings
from graphapp.lineage.graph.carried_partitions import partitions_passed
from graphapp.lineage.graph.model import Side
from graphapp.lineage.graph.run_edges import RunPath, Window, version_node
from graphapp.lineage.graph.version_view import VersionTopology, consumers, later_partition_consumers
from graphapp.lineage.graph.walk import WalkState
from graphapp.store.datasets.binding import CARRIED, Binding
from graphapp.store.datasets.column_lineage import feeds
from graphapp.store.datasets.readers import Interval, Readers, WhichReads
from graphapp.store.datasets.versions import stream_versions, versions_made
from graphapp.store.facts import DatasetRef, Edge, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.streams_and_views import standing_runs


class ColumnsByVersion:
    def __init__(self, history: History, at: int | None, *, with_sql: bool = True) -> None:
        """Without `with_sql`, only reported mappings are followed."""
        self.history = history
        self.at = at
        self.with_sql = with_sql

    def hops(self, places: Sequence[ColumnWalkState], side: Side, limit: int) -> list[Hops]:
        versions = [cast(VersionFact, place.version) for place in places]
        states = [WalkState(version_node(version), *place[2:]) for version, place in zip(versions, places, strict=True)]
        return self._upstream(versions, states) if side == "upstream" else self._downstream(versions, states, limit)

    def _mappings(self, run_rows: Iterable[int]) -> dict[int, dict[DatasetRef, Mapping]]:
        """By run and output. Of a dataset written under several linked names, the first with a mapping counts."""
        accesses = self.history.accesses(set(run_rows))
        found: dict[int, dict[DatasetRef, Mapping]] = {row: {} for row in accesses}
        every = (access for some in accesses.values() for access in some)
        for access, mapping in mappings_of(self.history, every, with_sql=self.with_sql).items():
            found[access.run_row].setdefault(access.dataset, mapping)
        return found

    def _upstream(self, versions: list[VersionFact], states: list[WalkState]) -> list[Hops]:
        neighbours = VersionTopology(self.history, self.at, 1).neighbours(states, "upstream", 1)
        run_paths: list[tuple[int, RunPath]] = [
            (index, neighbour.way_through) for index, some in enumerate(neighbours) for neighbour in some
        ]
        runs = self.history.runs(run_path.run_row for _, run_path in run_paths)
        mappings = self._mappings(runs)
        mapped = [
            (index, run_path, mapping)
            for index, run_path in run_paths
            if (mapping := mappings[run_path.run_row].get(versions[index].dataset))
        ]
        asked = [(run_path, source) for _, run_path, mapping in mapped for source in mapping.datasets.values()]
        bound = iter(bind_sources(self.history, asked))
        hops = [Hops([]) for _ in states]
        for index, run_path in run_paths:
            if (run := runs[run_path.run_row]).has_inputs and versions[index].dataset not in mappings[run.row]:
                hops[index] = Hops([], unmapped=[run])
        for index, run_path, mapping in mapped:
            run = runs[run_path.run_row]
            ends = {source: _input_ends(run, run_path, next(bound)) for source in mapping.datasets}
            hops[index].found.append(Hop(mapping, run, ends))
        return hops

    def _downstream(self, versions: list[VersionFact], states: list[WalkState], limit: int) -> list[Hops]:
        fed = feeds(self.history, (version.dataset for version in versions), "source")
        used = [index for index, version in enumerate(versions) if self.with_sql or fed[version.dataset.key]]
        hops = [Hops([]) for _ in states]
        versions, states = [versions[index] for index in used], [states[index] for index in used]
        began = [state.readers_began for state in states]
        only = WhichReads.BATCH if self.with_sql else WhichReads.BATCH_WITH_COLUMN_LINEAGE
        readers = Readers(self.history, versions, began, only)
        spans = [life.within(span) for life, span in zip(readers.lifetimes, began, strict=True)]
        standing = standing_mappers(self.history, versions, fed, spans)
        for mappers, listing in zip(standing, standing_runs(self.history, versions, spans), strict=True):
            mappers += [run for run in listing if run not in mappers]
        newest = readers.newest(limit)
        # A source's one version has the readers of all history, and none older than a full list can get onto it.
        recent = [
            span.within(Interval(listed[-1].time)) if len(listed) == limit else span
            for span, listed in zip(began, newest, strict=True)
        ]
        unlisted = unlisted_readings(self.history, versions, fed, readers.lifetimes, recent, limit)
        later = later_partition_consumers(self.history, states, readers.lifetimes)
        run_paths: list[tuple[int, RunPath]] = []
        for position, listed in enumerate(newest):
            readings = sorted(listed + unlisted[position], key=lambda read: read[:4], reverse=True)
            hops[used[position]] = Hops([], len(readings) < limit)
            neighbours = consumers(
                versions[position], spans[position], standing[position], readings[:limit], states[position]
            )
            run_paths += [(used[position], neighbour.way_through) for neighbour in neighbours + later[position]]
        for (index, _), found in zip(
            run_paths, self._cross([run_path for _, run_path in run_paths], limit), strict=True
        ):
            hops[index].found.extend(found)
        runs = self.history.runs(run_path.run_row for _, run_path in run_paths)
        mappings = self._mappings(runs)
        unmapped: dict[int, list[RunFact]] = defaultdict(list)
        for index, run_path in run_paths:
            if (run := runs[run_path.run_row]).has_outputs and not mappings[run.row]:
                unmapped[index].append(run)
        return [found._replace(unmapped=unmapped[index]) for index, found in enumerate(hops)]

    def _cross(self, run_paths: list[RunPath], limit: int) -> list[list[Hop]]:
        runs = self.history.runs(run_path.run_row for run_path in run_paths)
        mappings = self._mappings(runs)
        came_by = [cast(VersionFact, run_path.via) for run_path in run_paths]
        asked = [(run_path, via.dataset) for run_path, via in zip(run_paths, came_by, strict=True)]
        crossed = []
        for run_path, via, bindings, outputs in zip(
            run_paths, came_by, bind_sources(self.history, asked), self._outputs(run_paths, runs, limit), strict=True
        ):
            # Several versions can share an instant, and the walk came by this one.
            edge = next((binding.edge for binding in bindings if binding.version.uuid == via.uuid), CARRIED)
            crossed.append(
                [
                    Hop(mapping, runs[run_path.run_row], {version.dataset.key: [(place, edge)]})
                    for version in outputs
                    if (mapping := mappings[run_path.run_row].get(version.dataset))
                    and via.dataset.key in mapping.datasets
                    and (place := _output_place(self.history, run_path, via, version))
                ]
            )
        return crossed

    def _outputs(self, run_paths: list[RunPath], runs: dict[int, RunFact], limit: int) -> list[list[VersionFact]]:
        made = versions_made(self.history, [row for row, run in runs.items() if not run.streaming])
        outputs = [list(made.get(run_path.run_row, ())) for run_path in run_paths]
        accesses = self.history.accesses(runs)
        asked = [
            (index, (run_path.run_row, access.name_key, run_path.window.start, run_path.reach.end - 1))
            for index, run_path in enumerate(run_paths)
            if runs[run_path.run_row].streaming and run_path.window and run_path.reach
            for access in accesses[run_path.run_row]
            if access.writes
        ]
        found = stream_versions(self.history, [probe for _, probe in asked], limit)
        for (index, _), versions in zip(asked, found, strict=True):
            outputs[index] += versions
        return outputs


def _input_ends(run: RunFact, run_path: RunPath, bindings: list[Binding]) -> list[tuple[ColumnWalkState, Edge]]:
    window = run_path.window or Window(run.start, run.until)
    # A run that names the same partitions on both sides is taken to map each to itself.
    followed = run_path.partitions & frozenset().union(*(binding.partitions for binding in bindings))
    return [
        (ColumnWalkState(version.dataset, version, window if version.passes_data_on else None, through), edge)
        for version, edge, partitions in bindings
        if (through := partitions & followed if followed else partitions) or not followed
    ]


def _output_place(
    history: History, run_path: RunPath, via: VersionFact, version: VersionFact
) -> ColumnWalkState | None:
    if version.passes_data_on:
        passed = partitions_passed(history, via, version.dataset, run_path.partitions)
        return None if passed is None else ColumnWalkState(version.dataset, version, run_path.reach, passed)
    # A table that a view's run also wrote holds what that run read, and no later version.
    return (
        None
        if run_path.window
        else ColumnWalkState(version.dataset, version, None, run_path.partitions & version.partitions)
    )
