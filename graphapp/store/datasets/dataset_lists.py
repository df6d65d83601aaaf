"""One dataset's versions and test results."""

from typing import Any, NamedTuple

from graphapp.models.db import sql
from graphapp.store.datasets.binding import Read, bind
from graphapp.store.datasets.earlier_loads import load_versions
from graphapp.store.datasets.versions import VERSION_COLUMNS, page_of_versions, read_initial_versions, version_facts
from graphapp.store.facts import DatasetRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.list_filter import ListFilter
from graphapp.util.ids import key_of, normal_run_id

_VERSIONS = "FROM graphapp_version t WHERE t.dataset_id = %s AND NOT t.merged"


class VersionNumber(NamedTuple):
    number: int  # 0 for an initial version that no run read, which no list holds
    total: int


class CheckReport(NamedTuple):
    time: int
    run: RunFact | None  # None for a dataset event
    version: VersionFact
    assertions: list[dict[str, Any]]


def place_of(history: History, version: VersionFact) -> VersionNumber:
    """Counted from the oldest, as the slider's stops are."""
    time = sql.or_before_all(version.time)
    up_to = "COUNT(*) FILTER (WHERE t.time < %s OR (t.time = %s AND t.tiebreak <= %s))"
    number, total = sql.fetch(
        f"SELECT {up_to}, COUNT(*) {_VERSIONS}", (time, time, version.tiebreak, version.dataset.key)
    )[0]
    initial = len(read_initial_versions(history, [version.dataset]))
    return VersionNumber(number + initial, total + initial)


def list_versions(history: History, dataset: DatasetRef, wanted: ListFilter) -> tuple[list[VersionFact], int]:
    """Newest first. The text is a label, the start of a version's id, or the id of the run that made it."""
    if not wanted.text and wanted.since is None and wanted.until is None:
        return page_of_versions(history, dataset, wanted.limit, wanted.offset)
    source, params = f"{_VERSIONS} AND {wanted.during('t.time')}", list[Any]([dataset.key])
    if wanted.text:
        by_id, bounds = wanted.id_starts("t.uuid")
        parts = history.runs_by_id([normal_run_id(wanted.text)]).values()
        runs = ", ".join(f"{run.row:d}" for found in parts for run in found) or "NULL"
        source += f" AND (t.label_key IN (%s, %s) OR {by_id} OR t.run_id IN ({runs}))"
        params += [key_of(wanted.text), key_of(wanted.text.removeprefix("@")), *bounds]
    rows = sql.fetch(f"SELECT {VERSION_COLUMNS} {source} ORDER BY t.time DESC, t.tiebreak DESC {wanted.paging}", params)
    return version_facts(history, rows), sql.count(source, params)


def list_test_reports(history: History, dataset: DatasetRef, wanted: ListFilter) -> tuple[list[CheckReport], int]:
    """Each time that a reader, a writer or a dataset event gave test results, newest first."""
    outcome = {"": "TRUE", "failed": "a.tests_failed", "passed": "NOT a.tests_failed"}[wanted.choice]
    tested, key = f"a.tests_id IS NOT NULL AND {outcome}", f"{dataset.key:d}"
    source = (
        "FROM (SELECT a.time, a.tests_id, a.run_id, a.label, CAST(NULL AS BIGINT) AS version_row "
        f"FROM graphapp_access a WHERE a.dataset_id = {key} AND NOT a.writes AND {tested} "
        "UNION ALL SELECT v.time, a.tests_id, a.run_id, NULL, v.id "
        f"FROM graphapp_access a CROSS JOIN graphapp_version v WHERE a.dataset_id = {key} AND a.writes AND {tested} "
        f"AND v.run_id = a.run_id AND v.name_id = a.name_id AND NOT v.merged {sql.OF_KNOWN_RUNS} "
        "UNION ALL SELECT a.time, a.tests_id, NULL, a.label, NULL "
        f"FROM graphapp_observation a WHERE a.dataset_id = {key} AND {tested}"
        f") t WHERE {wanted.during('t.time')}"
    )
    # No join: for a limited reader, SQLite 3.34 would first copy every run.
    of_run = "COALESCE((SELECT r.{} FROM graphapp_run r WHERE r.id = t.run_id), 0)".format
    order = f"ORDER BY t.time DESC, t.tests_id, {of_run('run_key')}, {of_run('job_id')}, t.version_row IS NULL"
    rows = sql.fetch(f"SELECT t.* {source} {order} {wanted.paging}")
    runs = history.runs(run for _, _, run, _, _ in rows)
    contents = history.contents(tests for _, tests, *_ in rows)
    written = {made.row: made for made in load_versions(history, [row for *_, row in rows if row is not None])}
    # A reader's report is bound as its read is, partitions and all.
    accesses = history.accesses(runs)
    own = {
        row: Read.of(use) for row, uses in accesses.items() for use in uses if use.dataset == dataset and not use.writes
    }
    reads = [own.get(run) or Read(dataset, 0, time, time, label) for time, _, run, label, _ in rows]
    reports = [
        CheckReport(time, runs.get(run), written.get(version_row, bindings[-1].version), contents[tests])
        for (time, tests, run, _, version_row), bindings in zip(rows, bind(history, reads), strict=True)
    ]
    return reports, sql.count(source)
