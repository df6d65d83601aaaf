"""What is known of datasets and versions: schema, description, tests. None of it loads a facet."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from graphapp.access.veil import reader
from graphapp.events.times import earliest, latest
from graphapp.lineage.facts import AccessFact, VersionFact
from graphapp.lineage.graph import DatasetNode
from graphapp.lineage.history import History
from graphapp.lineage.notes import NO_NOTES, Notes, dataset_notes
from graphapp.lineage.readers import Readers, Span, lifetimes
from graphapp.lineage.versions import NEWEST, OF_DATASET, probe_version
from graphapp.models import sql

_RECENT_REPORTS = 5
_MOST_TEST_REPORTS = 200
_TESTED = "t.tests_id IS NOT NULL"


class Report(Struct, frozen=True, gc=False):
    """What a run or a dataset event said about a dataset at some time."""

    time: int
    schema_key: int | None
    details_key: int | None
    tests_key: int | None
    column_lineage_key: int | None
    run_row: int | None = None
    name_key: int | None = None
    writes: bool = False
    event_row: int | None = None

    @classmethod
    def of(cls, access: AccessFact, time: int, schema_key: int | None = None) -> "Report":
        return cls(
            time,
            schema_key or access.schema_key,
            access.details_key,
            access.tests_key,
            access.column_lineage_key,
            access.run_row,
            access.name_key,
            access.writes,
        )


class Description(Struct, gc=False):
    created_at: int
    updated_at: int
    reports: list[Report]  # those behind the rest, the most telling last
    notes: Notes  # by hand. They are in `fields` and `details` too
    schema_key: int | None = None
    fields: list[dict[str, Any]] = []  # name, type, description
    # description, owners, sourceName, sourceUri, lifecycle, materialized, partitions, registration
    details: dict[str, Any] = {}

    @property
    def column_lineage_key(self) -> int | None:
        return next((report.column_lineage_key for report in reversed(self.reports) if report.column_lineage_key), None)


def _written(history: History, versions: Sequence[VersionFact]) -> list[list[Report]]:
    accesses = history.accesses([version.run_row for version in versions if version.run_row is not None])
    writes = {(row, access.name_key): access for row, found in accesses.items() for access in found if access.writes}
    return [
        [Report.of(access, version.time or 0, version.schema_key)]
        if (access := writes.get((version.run_row or 0, version.name_key)))
        else _of_hidden_writer(version)
        for version in versions
    ]


def _of_hidden_writer(version: VersionFact) -> list[Report]:
    """A version's columns are the dataset's, even for a reader who may not see the job that reported them."""
    is_known = version.schema_key is not None and reader().is_limited
    return [Report(version.time or 0, version.schema_key, None, None, None)] if is_known else []


def _read(history: History, versions: Sequence[VersionFact], began: Span, only: str, limit: int) -> list[list[Report]]:
    if not versions:
        return []
    readings = Readers(history, versions, [began] * len(versions), only).newest(limit)
    accesses = history.accesses({reading.run_row for found in readings for reading in found})
    reads = {(row, access.name_key): access for row, found in accesses.items() for access in found if not access.writes}
    return [
        [Report.of(reads[read.run_row, read.name_key], read.time) for read in reversed(found)] for found in readings
    ]


def _observed(history: History, spans: Sequence[tuple[int, Span]], only: str, limit: int) -> list[list[Report]]:
    if not history.has.dataset_events:
        return [[] for _ in spans]
    found = sql.probe_rows(
        "dataset, since, till",
        [(dataset, *span) for dataset, span in spans],
        "graphapp_observation",
        "t.time, t.digest, t.schema_id, t.details_id, t.tests_id, t.column_lineage_id, t.event_id",
        f"WHERE t.dataset_id = p.dataset AND t.time >= p.since AND t.time < p.till AND {only} "
        f"ORDER BY t.time DESC, t.digest DESC LIMIT {limit:d}",
    )
    return [
        [
            Report(time, schema, details, tests, mapping, event_row=event)
            for time, _, schema, details, tests, mapping, event in sorted(rows, key=lambda row: row[:2])
        ]
        for rows in found
    ]


def describe(
    history: History, nodes: Sequence[DatasetNode], *, as_datasets: bool, at: int | None = None
) -> list[Description]:
    """Describe versions as they were written, or with `as_datasets`, datasets as they stood at a time.

    A reader may report just the columns that it used, so its word counts only where the writer gave no schema.
    A dataset event amends a dataset, but never the version that a run wrote.
    """
    names = history.names({node.dataset.key for node in nodes})
    notes = dataset_notes(history, names)
    descriptions = []
    for node, reports in zip(nodes, _reports(history, nodes, as_datasets, at), strict=True):
        first, *others = names[node.dataset.key]
        description = Description(first.created_at, first.updated_at, reports, notes[node.dataset.key])
        for name in others:
            description.created_at = earliest(description.created_at, name.created_at)
            description.updated_at = latest(description.updated_at, name.updated_at)
        for report in reports:
            description.schema_key = report.schema_key or description.schema_key
        descriptions.append(description)
    if as_datasets:
        _keep_earlier_schemas(history, nodes, descriptions)
    _fill(history, descriptions)
    return descriptions


def _reports(history: History, nodes: Sequence[DatasetNode], as_datasets: bool, at: int | None) -> list[list[Report]]:
    until = Span(end=sql.AFTER_ALL if at is None else at + 1)
    versions = list({node.version: None for node in nodes if node.version})
    written = dict(zip(versions, _written(history, versions), strict=True))
    unschemed = [version for version, own in written.items() if not (own and own[0].schema_key)]
    described = "(t.schema_id IS NOT NULL OR t.details_id IS NOT NULL)"
    read = dict(zip(unschemed, _read(history, unschemed, until, described, _RECENT_REPORTS), strict=True))
    observed_apart = [] if as_datasets or not history.has.dataset_events else versions
    lives = dict(zip(observed_apart, lifetimes(history, observed_apart), strict=True))
    spans = [(node.dataset.key, lives.get(node.version, until) if node.version else until) for node in nodes]
    reports = []
    for node, observed in zip(nodes, _observed(history, spans, "TRUE", _RECENT_REPORTS), strict=True):
        own, readers = (written[node.version], read.get(node.version, [])) if node.version else ([], [])
        if not (observed or readers):
            reports.append(own)
        elif as_datasets:
            reports.append(sorted(own + observed + readers, key=lambda report: report.time))
        else:
            reports.append(sorted(observed + readers, key=lambda report: report.time) + own)
    return reports


def _keep_earlier_schemas(history: History, nodes: Sequence[DatasetNode], descriptions: list[Description]) -> None:
    """A table keeps its columns through writes that do not report them."""
    unknown = [
        (description, (node.dataset.key, node.version.time))
        for node, description in zip(nodes, descriptions, strict=True)
        if description.schema_key is None and node.version and node.version.time is not None
    ]
    seen = "SELECT DISTINCT shown_as_id FROM graphapp_dataset WHERE shown_as_id IN ({keys}) AND schema_seen"
    worth_seeking = {key for (key,) in sql.fetch_in(seen, {key for _, (key, _) in unknown})}
    unknown = [(description, probe) for description, probe in unknown if probe[0] in worth_seeking]
    with_schema = f"{OF_DATASET} AND t.time <= p.time AND t.schema_id IS NOT NULL {NEWEST}"
    earlier = probe_version(history, "dataset, time", [probe for _, probe in unknown], with_schema)
    for (description, _), version in zip(unknown, earlier, strict=True):
        description.schema_key = version.schema_key if version else None


def _fill(history: History, descriptions: list[Description]) -> None:
    detail_keys = {report.details_key for description in descriptions for report in description.reports}
    contents = history.contents({description.schema_key for description in descriptions} | detail_keys)
    for description in descriptions:
        description.fields = contents.get(description.schema_key, description.fields)
        for report in description.reports:
            if details := contents.get(report.details_key):
                # These describe one write, not the dataset.
                of_write = () if report.writes else ("lifecycle", "partitions")
                description.details |= {name: value for name, value in details.items() if name not in of_write}
        if description.notes is not NO_NOTES:
            description.fields = description.notes.over_columns(description.fields)
            description.details = description.notes.over(description.details)


class CheckResult(NamedTuple):
    assertion: dict[str, Any]  # success, assertion, name, column, severity, expected, actual
    time: int
    run_row: int | None


def check_results(history: History, versions: Sequence[VersionFact], at: int | None = None) -> list[list[CheckResult]]:
    """For each version, the latest result of each test that was run on it by a time, failures first."""
    if not (history.has.tests_by_runs or history.has.dataset_events):
        return [[] for _ in versions]
    datasets = list({version.dataset.key for version in versions})
    any_test = " OR ".join(
        f"EXISTS (SELECT 1 FROM {table} t WHERE t.dataset_id = p.dataset AND {_TESTED})"
        for table in ("graphapp_access", "graphapp_observation")
    )
    found = dict(zip(datasets, sql.probe_values("dataset", [(key,) for key in datasets], any_test), strict=True))
    results = iter(_latest_results(history, [version for version in versions if found[version.dataset.key]], at))
    return [next(results) if found[version.dataset.key] else [] for version in versions]


def _latest_results(history: History, versions: Sequence[VersionFact], at: int | None) -> list[list[CheckResult]]:
    until = Span(end=sql.AFTER_ALL if at is None else at + 1)
    lives = zip(versions, lifetimes(history, versions), strict=True)
    spans = [(version.dataset.key, life.within(until)) for version, life in lives]
    parts = (
        _written(history, versions),
        _read(history, versions, until, _TESTED, _MOST_TEST_REPORTS),
        _observed(history, spans, _TESTED, _MOST_TEST_REPORTS),
    )
    reports = [
        sorted(own + read + seen, key=lambda report: report.time) for own, read, seen in zip(*parts, strict=True)
    ]
    contents = history.contents(report.tests_key for some in reports for report in some)
    results = []
    for some in reports:
        by_test: dict[tuple[str, ...], list[CheckResult]] = {}
        for report in some:
            found: dict[tuple[str, ...], list[CheckResult]] = {}
            for assertion in contents.get(report.tests_key, ()):
                test = tuple(assertion[part] or "" for part in ("name", "assertion", "column"))
                found.setdefault(test, []).append(CheckResult(assertion, report.time, report.run_row))
            by_test |= found
        ordered = [result for _, found_results in sorted(by_test.items()) for result in found_results]
        results.append(sorted(ordered, key=lambda result: result.assertion["success"]))
    return results
