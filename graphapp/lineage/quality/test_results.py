"""The results of data quality tests, for each version that they were run on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphapp.store.datasets.readers import Interval, WhichReads, lifetimes
from graphapp.store.datasets.reports import by_dataset_events, by_readers, by_writers, datasets_with_tests
from graphapp.store.facts import VersionFact
from graphapp.store.history import History

_MOST_TEST_REPORTS = 200


class CheckResult(NamedTuple):
    assertion: dict[str, Any]  # success, assertion, name, column, severity, expected, actual
    time: int
    run_row: int | None


def check_results(history: History, versions: Sequence[VersionFact], at: int | None = None) -> list[list[CheckResult]]:
    """For each version, the latest result of each test that was run on it by a time, failures first."""
    if not (history.has.tests_by_runs or history.has.dataset_events):
        return [[] for _ in versions]
    tested = datasets_with_tests(version.dataset.key for version in versions)
    results = iter(_latest_results(history, [version for version in versions if version.dataset.key in tested], at))
    return [next(results) if version.dataset.key in tested else [] for version in versions]


def _latest_results(history: History, versions: Sequence[VersionFact], at: int | None) -> list[list[CheckResult]]:
    until = Interval(end=history.as_of(at) + 1)
    lives = zip(versions, lifetimes(history, versions), strict=True)
    spans = [(version.dataset.key, life.within(until)) for version, life in lives]
    parts = (
        by_writers(history, versions),
        by_readers(history, versions, until, WhichReads.WITH_TESTS, _MOST_TEST_REPORTS),
        by_dataset_events(history, spans, _MOST_TEST_REPORTS, with_tests=True),
    )
    reports = [
        sorted(own + read + seen, key=lambda report: report.time) for own, read, seen in zip(*parts, strict=True)
    ]
    contents = history.contents(report.tests_key for some in reports for report in some)
    # Tests with no name are told apart by the job that ran them.
    unnamed = {key for key, assertions in contents.items() if not all(one["name"] for one in assertions)}
    runs = history.runs(report.run_row for some in reports for report in some if report.tests_key in unnamed)
    results = []
    for some in reports:
        by_test: dict[tuple[str, ...], list[CheckResult]] = {}
        for report in some:
            found: dict[tuple[str, ...], list[CheckResult]] = {}
            for assertion in contents.get(report.tests_key, ()):
                test = tuple(assertion[part] or "" for part in ("name", "assertion", "column"))
                tester = None if assertion["name"] or report.run_row is None else runs[report.run_row].job.id
                found.setdefault((*test, tester or ""), []).append(CheckResult(assertion, report.time, report.run_row))
            by_test |= found
        ordered = [result for _, found_results in sorted(by_test.items()) for result in found_results]
        results.append(sorted(ordered, key=lambda result: result.assertion["success"]))
    return results
