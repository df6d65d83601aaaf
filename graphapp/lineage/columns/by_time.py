"""Columns as of a time: each dataset has the mapping behind its version then, else the last one reported by then."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphapp.lineage.columns.hops import ColumnWalkState, Hop, Hops
from graphapp.lineage.columns.mappings import Mapping, MappingKey, load_mappings
from graphapp.lineage.graph.model import Side
from graphapp.store.datasets.column_lineage import feeds, last_mapping_runs, last_observed_mappings
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import DatasetRef, Edge, RunFact
from graphapp.store.history import History

REPORTED = Edge("reported", 1)


class _Report(NamedTuple):
    order: tuple[bool, int, str, int]  # the greatest is the one to use
    key: MappingKey
    run: RunFact | None


class ColumnsByTime:
    def __init__(self, history: History, at: int | None) -> None:
        self.history = history
        self.at = at
        self._until = history.as_of(at)
        self._standing: dict[DatasetRef, tuple[Mapping, RunFact | None] | None] = {}

    def hops(self, places: Sequence[ColumnWalkState], side: Side, limit: int) -> list[Hops]:
        datasets = [place.dataset for place in places]
        if side == "upstream":
            self._load(datasets)
            return [Hops(self._into(dataset)) for dataset in datasets]
        fed = feeds(self.history, datasets, "source")
        self._load(feed.target for found in fed.values() for feed in found)
        return [Hops(self._out_of(dataset, {feed.target for feed in fed[dataset.key]})) for dataset in datasets]

    def _into(self, dataset: DatasetRef) -> list[Hop]:
        if not (standing := self._standing[dataset]):
            return []
        return [
            Hop(*standing, {key: [(ColumnWalkState(source), REPORTED)] for key, source in standing[0].datasets.items()})
        ]

    def _out_of(self, source: DatasetRef, targets: set[DatasetRef]) -> list[Hop]:
        return [
            Hop(*standing, {target.key: [(ColumnWalkState(target), REPORTED)]})
            for target in sorted(targets, key=lambda target: (target.id, target.key))
            if (standing := self._standing[target]) and source.key in standing[0].datasets
        ]

    def _load(self, datasets: Iterable[DatasetRef]) -> None:
        missing = set(datasets) - self._standing.keys()
        self._standing.update(dict.fromkeys(missing))
        fed = feeds(self.history, missing, "target")
        mapped = [dataset for dataset in missing if fed[dataset.key]]
        current = current_versions(self.history, mapped, self.at)
        makers = [(version.dataset, version.run_row) for version in current.values() if version.run_row is not None]
        reports = self._written(makers)
        dropped = {version.dataset for version in current.values() if version.dropped}
        rest = [dataset for dataset in mapped if dataset not in reports and dataset not in dropped]
        jobs = [(job, dataset) for dataset in rest for _, job in fed[dataset.key] if job is not None]
        reports |= self._written(last_mapping_runs(self.history, jobs, self._until))
        for dataset, seen in last_observed_mappings(rest, self._until).items():
            report = _Report((True, seen.time, "", 0), (seen.mapping_key, seen.schema_key), None)
            reports[dataset] = max(reports.get(dataset, report), report, key=lambda found: found.order)
        mappings = load_mappings(self.history, (report.key for report in reports.values()))
        self._standing.update((dataset, (mappings[report.key], report.run)) for dataset, report in reports.items())

    def _written(self, writers: list[tuple[DatasetRef, int]]) -> dict[DatasetRef, _Report]:
        """A run that had written nothing by then counts only where none had."""
        runs, wanted = self.history.runs(row for _, row in writers), set(writers)
        reports: dict[DatasetRef, _Report] = {}
        for row, accesses in self.history.accesses(runs).items():
            run = runs[row]
            wrote = run.streaming or (run.completed and run.until <= self._until)
            order = (wrote, run.start if run.streaming or not wrote else run.until, run.run_id, run.job.key)
            for access in accesses:
                if access.writes and access.column_lineage_key is not None and (access.dataset, row) in wanted:
                    report = _Report(order, (access.column_lineage_key, access.schema_key), run)
                    before = reports.get(access.dataset, report)
                    reports[access.dataset] = max(before, report, key=lambda found: found.order)
        return reports
