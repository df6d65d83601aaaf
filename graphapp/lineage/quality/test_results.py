"""The results of data quality tests, for each version that they were run on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphapp.models.db import sql
from graphapp.store.dataset_reports import by_dataset_events, by_readers, by_writers
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.readers import Span, lifetimes

_MOST_TEST_REPORTS = 200
_TESTED = "t.tests_id IS NOT NULL"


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
        by_writers(history, versions),
        by_readers(history, versions, until, _TESTED, _MOST_TEST_REPORTS),
        by_dataset_events(history, spans, _TESTED, _MOST_TEST_REPORTS),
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
