"""Columns by version: the mappings that those very runs reported, and the versions that they read."""

from collections.abc import Iterable, Sequence
from typing import cast

from graphapp.lineage.columns.hops import Hop, Hops, Place
from graphapp.lineage.columns.mappings import Mapping, mappings_of
from graphapp.lineage.columns.reading import bind_sources
from graphapp.lineage.columns.unlisted import standing_mappers, unlisted_readings
from graphapp.lineage.graph.model import Side
from graphapp.lineage.graph.run_edges import Passage, Window, version_node
from graphapp.lineage.graph.version_view import VersionTopology, consumers
from graphapp.lineage.graph.walk import Spot
from graphapp.store.binding import CARRIED, Binding
from graphapp.store.datasets.column_lineage import feeds
from graphapp.store.facts import DatasetRef, Edge, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.readers import Readers, Span, WhichReads
from graphapp.store.versions import stream_versions, versions_made


class ColumnsByVersion:
    def __init__(self, history: History, at: int | None) -> None:
        self.history = history
        self.at = at

    def hops(self, places: Sequence[Place], side: Side, limit: int) -> list[Hops]:
        versions = [cast(VersionFact, place.version) for place in places]
        spots = [Spot(version_node(version), *place[2:]) for version, place in zip(versions, places, strict=True)]
        return self._upstream(versions, spots) if side == "upstream" else self._downstream(versions, spots, limit)

    def _mappings(self, run_rows: Iterable[int]) -> dict[int, dict[DatasetRef, Mapping]]:
        """By run and output. Of a dataset written under several linked names, the first with a mapping counts."""
        accesses = self.history.accesses(set(run_rows))
        found: dict[int, dict[DatasetRef, Mapping]] = {row: {} for row in accesses}
        for access, mapping in mappings_of(self.history, (one for some in accesses.values() for one in some)).items():
            found[access.run_row].setdefault(access.dataset, mapping)
        return found

    def _upstream(self, versions: list[VersionFact], spots: list[Spot]) -> list[Hops]:
        leads = VersionTopology(self.history, self.at, 1).leads(spots, "upstream", 1)
        passages: list[tuple[int, Passage]] = [(index, lead.token) for index, some in enumerate(leads) for lead in some]
        runs = self.history.runs(passage.run_row for _, passage in passages)
        mappings = self._mappings(runs)
        mapped = [
            (index, passage, mapping)
            for index, passage in passages
            if (mapping := mappings[passage.run_row].get(versions[index].dataset))
        ]
        asked = [(passage, source) for _, passage, mapping in mapped for source in mapping.datasets.values()]
        bound = iter(bind_sources(self.history, asked))
        hops = [Hops([]) for _ in spots]
        for index, passage, mapping in mapped:
            run = runs[passage.run_row]
            ends = {source: _input_ends(run, passage, next(bound)) for source in mapping.datasets}
            hops[index].found.append(Hop(mapping, run, ends))
        return hops

    def _downstream(self, versions: list[VersionFact], spots: list[Spot], limit: int) -> list[Hops]:
        fed = feeds(self.history, (version.dataset for version in versions), "source")
        used = [index for index, version in enumerate(versions) if fed[version.dataset.key]]
        hops = [Hops([]) for _ in spots]
        versions, spots = [versions[index] for index in used], [spots[index] for index in used]
        began = [spot.carried if isinstance(spot.carried, Span) else Span() for spot in spots]
        readers = Readers(self.history, versions, began, WhichReads.BATCH_WITH_COLUMN_LINEAGE)
        spans = [life.within(span) for life, span in zip(readers.lifetimes, began, strict=True)]
        standing = standing_mappers(self.history, versions, fed, spans)
        newest = readers.newest(limit)
        # A source's one version has the readers of all history, and none older than a full list can get onto it.
        recent = [
            span.within(Span(listed[-1].time)) if len(listed) == limit else span
            for span, listed in zip(began, newest, strict=True)
        ]
        unlisted = unlisted_readings(self.history, versions, fed, readers.lifetimes, recent, limit)
        passages: list[tuple[int, Passage]] = []
        for position, listed in enumerate(newest):
            readings = sorted(listed + unlisted[position], key=lambda read: read[:4], reverse=True)
            hops[used[position]] = Hops([], len(readings) < limit)
            leads = consumers(
                versions[position], spans[position], standing[position], readings[:limit], spots[position]
            )
            passages += [(used[position], lead.token) for lead in leads]
        for (index, _), found in zip(passages, self._cross([passage for _, passage in passages], limit), strict=True):
            hops[index].found.extend(found)
        return hops

    def _cross(self, passages: list[Passage], limit: int) -> list[list[Hop]]:
        runs = self.history.runs(passage.run_row for passage in passages)
        mappings = self._mappings(runs)
        came_by = [cast(VersionFact, passage.via) for passage in passages]
        asked = [(passage, via.dataset) for passage, via in zip(passages, came_by, strict=True)]
        crossed = []
        for passage, via, bindings, outputs in zip(
            passages, came_by, bind_sources(self.history, asked), self._outputs(passages, runs, limit), strict=True
        ):
            # Several versions can share an instant, and the walk came by this one.
            edge = next((binding.edge for binding in bindings if binding.version.uuid == via.uuid), CARRIED)
            crossed.append(
                [
                    Hop(mapping, runs[passage.run_row], {version.dataset.key: [(place, edge)]})
                    for version in outputs
                    if (mapping := mappings[passage.run_row].get(version.dataset))
                    and via.dataset.key in mapping.datasets
                    and (place := _output_place(passage, version))
                ]
            )
        return crossed

    def _outputs(self, passages: list[Passage], runs: dict[int, RunFact], limit: int) -> list[list[VersionFact]]:
        made = versions_made(self.history, [row for row, run in runs.items() if not run.streaming])
        outputs = [list(made.get(passage.run_row, ())) for passage in passages]
        accesses = self.history.accesses(runs)
        asked = [
            (index, (passage.run_row, access.name_key, passage.window.start, passage.reach.end - 1))
            for index, passage in enumerate(passages)
            if runs[passage.run_row].streaming and passage.window and passage.reach
            for access in accesses[passage.run_row]
            if access.writes
        ]
        found = stream_versions(self.history, [probe for _, probe in asked], limit)
        for (index, _), versions in zip(asked, found, strict=True):
            outputs[index] += versions
        return outputs


def _input_ends(run: RunFact, passage: Passage, bindings: list[Binding]) -> list[tuple[Place, Edge]]:
    window = passage.window or Window(run.start, run.until)
    # A run that names the same partitions on both sides is taken to map each to itself.
    followed = passage.partitions & frozenset().union(*(binding.partitions for binding in bindings))
    return [
        (Place(version.dataset, version, window if version.is_view or version.is_stream else None, through), edge)
        for version, edge, partitions in bindings
        if (through := partitions & followed if followed else partitions) or not followed
    ]


def _output_place(passage: Passage, version: VersionFact) -> Place | None:
    if version.is_view or version.is_stream:
        return Place(version.dataset, version, passage.reach)
    # A table that a view's run also wrote holds what that run read, and no later version.
    return None if passage.window else Place(version.dataset, version, None, passage.partitions & version.partitions)
