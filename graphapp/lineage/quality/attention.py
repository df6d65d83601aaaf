"""What needs attention. A healthy pipeline has nothing here."""

import statistics
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from graphapp.lineage.catalog.run_details import ancestors_of
from graphapp.lineage.catalog.summaries import all_datasets, listed_jobs
from graphapp.lineage.quality.recent_schemas import RecentChange, recent_schema_changes
from graphapp.lineage.quality.test_results import CheckResult, check_results
from graphapp.store.datasets.versions import current_versions, recent_version_times
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_troubled_runs
from graphapp.store.runs.siblings import not_made_up_for
from graphapp.store.security.reader_scope import reader_scope
from graphapp.util.times import DAY, HOUR, now_micros

# Trouble older than this is no longer news, and a dataset this long overdue has been retired.
MEMORY = 30 * DAY
RECENT_SCHEMA_CHANGE = 7 * DAY
_TROUBLED_RUNS_PER_JOB = 20
_INTERVALS_SAMPLED = 14
_FEWEST_INTERVALS = 3
_LEAST_LATENESS = HOUR // 4


class FailedTests(NamedTuple):
    version: VersionFact
    results: list[CheckResult]


class Overdue(NamedTuple):
    version: VersionFact  # the last one
    usual_interval: int
    silence: int


@dataclass
class Attention:
    now: int  # the time that it is judged at
    failures: list[RunFact]
    failed_tests: list[FailedTests]
    overdue: list[Overdue]
    schema_changes: list[RecentChange]


def needs_attention(history: History, at: int | None = None) -> Attention:
    """Find failures, failed tests, overdue datasets and schema changes, each newest first."""
    now = _present(history) if at is None else at
    datasets = all_datasets(history)
    versions = [version for version in current_versions(history, datasets, now).values() if not version.dropped]
    failed_tests = _failed_tests(history, versions, now)
    testers = {result.run_row for failed in failed_tests for result in failed.results}
    return Attention(
        now,
        _failures(history, now, testers),
        failed_tests,
        _overdue(versions, now),
        recent_schema_changes(history, versions, now - RECENT_SCHEMA_CHANGE, now),
    )


def _present(history: History) -> int:
    """The clock's time, unless the store is an archive: that is judged as of its last event."""
    clock = now_micros()
    # One event from a machine whose clock is years out must not move the present.
    last_event = reader_scope().last_activity(clock + DAY) or reader_scope().last_activity()
    return clock if 0 <= clock - last_event <= MEMORY else last_event


def _failures(history: History, now: int, testers: set[int | None]) -> list[RunFact]:
    jobs = listed_jobs(history).values_list("id", flat=True)
    troubled = latest_troubled_runs(history, jobs, now - MEMORY, now, _TROUBLED_RUNS_PER_JOB)
    newest_first = not_made_up_for([run for run in troubled if run.state_at(now) == "FAILED"], now)
    # A DAG fails with its task, and a test's run with its test. Each is one problem, as is a job failing again.
    history.runs_by_id(run.parent_run_id for run in newest_first if run.parent_run_id)  # in one query
    parents = {parent.id for run in newest_first for parent in ancestors_of(history, run)[:1]}
    own = [
        run
        for run in {run.job: run for run in reversed(newest_first)}.values()
        if (run.id not in parents or run.names_data) and (run.row not in testers or run.has_outputs)
    ]
    return sorted(own, key=lambda run: (-run.last_event, run.run_id, run.job.id))


def _failed_tests(history: History, versions: list[VersionFact], now: int) -> list[FailedTests]:
    found = [
        FailedTests(version, failures)
        for version, results in zip(versions, check_results(history, versions, now), strict=True)
        if (
            failures := [
                result for result in results if not result.assertion["success"] and result.time >= now - MEMORY
            ]
        )
    ]
    return sorted(found, key=lambda failed: (-max(result.time for result in failed.results), failed.version.id))


def _overdue(versions: list[VersionFact], now: int) -> list[Overdue]:
    """Silent for twice its usual interval, and for a quarter longer than ever lately, which allows for weekends."""
    dated = [
        version
        for version in versions
        if version.time and not (version.is_view or (version.is_stream and not version.label))
    ]
    found = recent_version_times([version.dataset.key for version in dated], now, _INTERVALS_SAMPLED + 1)
    overdue = []
    for version, times in zip(dated, map(sorted, found), strict=True):
        intervals = [later - earlier for earlier, later in pairwise(times)]
        if len(intervals) < _FEWEST_INTERVALS:
            continue
        usual, silence = int(statistics.median(intervals)), now - times[-1]
        due = max(2 * usual, max(intervals) * 5 // 4, usual + _LEAST_LATENESS)
        if due < silence <= due + MEMORY:
            overdue.append(Overdue(version, usual, silence))
    return sorted(overdue, key=lambda late: (late.silence, late.version.id))
