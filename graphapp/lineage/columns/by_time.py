"""Columns as of a time: each dataset has the mapping behind its version then, else the last one reported by then."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphapp.lineage.columns.feeds import feeds
from graphapp.lineage.columns.hops import Hop, Hops, Place
from graphapp.lineage.columns.mappings import Mapping, MappingKey, load_mappings
from graphapp.lineage.graph.model import Side
from graphapp.models.db import sql
from graphapp.store.facts import DatasetRef, Edge, RunFact
from graphapp.store.history import History
from graphapp.store.jobs import NEWEST_RUN_FIRST
from graphapp.store.versions import current_versions

REPORTED = Edge("reported", 1)

_MAPS_DATASET = (
    "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = t.id AND a.writes "
    "AND a.dataset_id + 0 = p.dataset AND a.column_lineage_id IS NOT NULL)"
)


class _Report(NamedTuple):
    order: tuple[bool, int, str, int]  # the greatest is the one to use
    key: MappingKey
    run: RunFact | None


class ColumnsByTime:
    def __init__(self, history: History, at: int | None) -> None:
        self.history = history
        self.at = at
        self._until = sql.AFTER_ALL if at is None else at
        self._standing: dict[DatasetRef, tuple[Mapping, RunFact | None] | None] = {}

    def hops(self, places: Sequence[Place], side: Side, limit: int) -> list[Hops]:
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
        return [Hop(*standing, {key: [(Place(source), REPORTED)] for key, source in standing[0].datasets.items()})]

    def _out_of(self, source: DatasetRef, targets: set[DatasetRef]) -> list[Hop]:
        return [
            Hop(*standing, {target.key: [(Place(target), REPORTED)]})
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
        reports |= self._written(self._last_mapping_runs(jobs))
        for dataset, report in self._observed(rest).items():
            reports[dataset] = max(reports.get(dataset, report), report, key=lambda found: found.order)
        mappings = load_mappings(self.history, (report.key for report in reports.values()))
        self._standing.update((dataset, (mappings[report.key], report.run)) for dataset, report in reports.items())

    def _last_mapping_runs(self, jobs: list[tuple[int, DatasetRef]]) -> list[tuple[DatasetRef, int]]:
        probes = [(job, dataset.key, self._until) for job, dataset in jobs]
        reported = f"WHERE t.job_id = p.job AND t.started_at <= p.time AND {_MAPS_DATASET}"
        wrote = "(t.streaming OR (t.completed AND t.until <= p.time))"
        return [
            (dataset, row)
            for clauses in (
                f"{reported} AND {wrote} {NEWEST_RUN_FIRST} LIMIT 1",
                f"{reported} {NEWEST_RUN_FIRST} LIMIT 1",
            )
            for (_, dataset), rows in zip(
                jobs, sql.probe_rows("job, dataset, time", probes, "graphapp_run", "t.id", clauses), strict=True
            )
            for (row,) in rows
        ]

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

    def _observed(self, datasets: list[DatasetRef]) -> dict[DatasetRef, _Report]:
        found = sql.probe_rows(
            "dataset, time",
            [(dataset.key, self._until) for dataset in datasets],
            "graphapp_observation",
            "t.time, t.column_lineage_id, t.schema_id",
            "WHERE t.dataset_id = p.dataset AND t.time <= p.time AND t.column_lineage_id IS NOT NULL "
            "ORDER BY t.time DESC, t.digest DESC LIMIT 1",
        )
        return {
            dataset: _Report((True, time, "", 0), (mapping, schema), None)
            for dataset, rows in zip(datasets, found, strict=True)
            for time, mapping, schema in rows
        }
