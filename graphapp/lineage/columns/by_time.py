"""Columns as of a time: each dataset has the mapping behind its version then, else the last one reported by then.

A table that its last write only added to also has the mappings that its other writers' SQL gives.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphapp.events.write_modes import Mode
from graphapp.lineage.columns.hops import ColumnWalkState, Hop, Hops
from graphapp.lineage.columns.mapping import Mapping
from graphapp.lineage.columns.mappings import mappings_of
from graphapp.lineage.columns.reported import MappingKey, load_mappings
from graphapp.lineage.graph.model import Side
from graphapp.models import JobEdge
from graphapp.store.datasets.column_lineage import feeds, last_mapping_runs, last_observed_mappings
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import AccessFact, DatasetRef, Edge, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import WhichRuns, jobs_around, latest_run, names_around

REPORTED = Edge("reported", 1)


class _Report(NamedTuple):
    order: tuple[bool, int, str, int]  # the greatest is the one to use
    key: MappingKey
    write: AccessFact | None  # None for a dataset event


class _Standing(NamedTuple):
    mapping: Mapping | None
    run: RunFact | None


class ColumnsByTime:
    def __init__(self, history: History, at: int | None, *, with_sql: bool = True) -> None:
        """Without `with_sql`, only reported mappings are followed."""
        self.history = history
        self.at = at
        self.with_sql = with_sql
        self._until = history.as_of(at)
        self._standing: dict[DatasetRef, list[_Standing]] = history.memo("standing mappings", at, with_sql)

    def hops(self, places: Sequence[ColumnWalkState], side: Side, limit: int) -> list[Hops]:
        datasets = [place.dataset for place in places]
        if side == "upstream":
            self._load(datasets)
            return [self._into(dataset) for dataset in datasets]
        targets = self._possible_targets(datasets)
        self._load(target for some in targets.values() for target in some)
        return [self._out_of(dataset, targets[dataset]) for dataset in datasets]

    def _possible_targets(self, datasets: list[DatasetRef]) -> dict[DatasetRef, set[DatasetRef]]:
        fed = feeds(self.history, datasets, "source")
        readers = jobs_around({dataset.key for dataset in datasets} if self.with_sql else (), JobEdge.Role.READS)
        written = names_around({job for jobs in readers.values() for job in jobs}, JobEdge.Role.WRITES)
        outputs = self.history.datasets(name for names in written.values() for name in names)
        return {
            dataset: {feed.target for feed in fed[dataset.key]}
            | {outputs[name] for job in readers[dataset.key] for name in written[job] if name in outputs}
            for dataset in datasets
        }

    def _into(self, dataset: DatasetRef) -> Hops:
        standing = self._standing[dataset]
        found = [
            Hop(mapping, run, {key: [(ColumnWalkState(source), REPORTED)] for key, source in mapping.datasets.items()})
            for mapping, run in standing
            if mapping
        ]
        return Hops(found, unmapped=[run for mapping, run in standing if not mapping and run and run.has_inputs])

    def _out_of(self, source: DatasetRef, targets: set[DatasetRef]) -> Hops:
        found, unmapped = [], []
        for target in sorted(targets, key=lambda target: (target.id, target.key)):
            for mapping, run in self._standing[target]:
                if mapping and source.key in mapping.datasets:
                    found.append(Hop(mapping, run, {target.key: [(ColumnWalkState(target), REPORTED)]}))
                elif run and not mapping:
                    reads = self.history.accesses([run.row])[run.row]
                    unmapped += [run for read in reads if read.dataset == source and not read.writes]
        return Hops(found, unmapped=unmapped)

    def _load(self, datasets: Iterable[DatasetRef]) -> None:
        missing = set(datasets) - self._standing.keys()
        self._standing.update((dataset, []) for dataset in missing)
        fed = feeds(self.history, missing, "target")
        asked = [dataset for dataset in missing if self.with_sql or fed[dataset.key]]
        current = current_versions(self.history, asked, self.at)
        made = self._writes([(one.dataset, one.run_row) for one in current.values() if one.run_row is not None])
        mappings = mappings_of(self.history, made, with_sql=self.with_sql)
        reports = self._newest_reports(made)
        settled = {write.dataset for write in mappings} | {one.dataset for one in current.values() if one.dropped}
        rest = [dataset for dataset in asked if fed[dataset.key] and dataset not in settled]
        jobs = [(job, dataset) for dataset in rest for _, job in fed[dataset.key] if job is not None]
        reports |= self._newest_reports(self._writes(last_mapping_runs(self.history, jobs, self._until)))
        for dataset, seen in last_observed_mappings(rest, self._until).items():
            report = _Report((True, seen.time, "", 0), (seen.mapping_key, seen.schema_key), None)
            reports[dataset] = max(reports.get(dataset, report), report, key=lambda found: found.order)
        observed = {dataset: report.key for dataset, report in reports.items() if not report.write}
        by_key = load_mappings(self.history, observed.values())
        for dataset, key in observed.items():
            self._standing[dataset].append(_Standing(by_key[key], None))
        writes = [report.write for report in reports.values() if report.write]
        if self.with_sql:
            live = [write for write in made if not current[write.dataset.key].dropped]
            writes += [write for write in live if write.dataset not in reports]
            writes += self._other_writes([one for one in current.values() if one.dataset in settled], made)
        mappings = mappings_of(self.history, writes, with_sql=self.with_sql)
        runs = self.history.runs(write.run_row for write in writes)
        for write in writes:
            self._standing[write.dataset].append(_Standing(mappings.get(write), runs[write.run_row]))

    def _other_writes(self, versions: list[VersionFact], made: list[AccessFact]) -> list[AccessFact]:
        """The last write of each other job, to the tables whose version may hold it."""
        added_to = [one for one in versions if one.mode != Mode.REPLACES and not (one.dropped or one.is_view)]
        writers = jobs_around({version.dataset.key for version in added_to}, JobEdge.Role.WRITES)
        makers = self.history.runs(write.run_row for write in made)
        # Where the last write reported its columns, that is the whole of what is known of the table's.
        own = {write.dataset: makers[write.run_row].job.key for write in made if write.column_lineage_key is None}
        pairs = [
            (version.dataset, job)
            for version in added_to
            for job in sorted(writers[version.dataset.key])
            if job != own.get(version.dataset, job)
        ]
        latest = latest_run(self.history, {job for _, job in pairs}, self.at, WhichRuns.WROTE_DATA)
        return self._writes([(dataset, latest[job].row) for dataset, job in pairs if job in latest])

    def _writes(self, writers: list[tuple[DatasetRef, int]]) -> list[AccessFact]:
        accesses = self.history.accesses(row for _, row in writers)
        return [one for dataset, row in writers for one in accesses[row] if one.writes and one.dataset == dataset]

    def _newest_reports(self, writes: list[AccessFact]) -> dict[DatasetRef, _Report]:
        """A run that had written nothing by then counts only where none had."""
        runs = self.history.runs(write.run_row for write in writes)
        reports: dict[DatasetRef, _Report] = {}
        for write in writes:
            run = runs[write.run_row]
            wrote = run.streaming or (run.completed and run.until <= self._until)
            order = (wrote, run.start if run.streaming or not wrote else run.until, run.run_id, run.job.key)
            if write.column_lineage_key is not None:
                report = _Report(order, (write.column_lineage_key, write.schema_key), write)
                reports[write.dataset] = max(reports.get(write.dataset, report), report, key=lambda found: found.order)
        return reports
