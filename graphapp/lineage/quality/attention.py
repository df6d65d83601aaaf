"""What needs attention. A healthy pipeline has nothing here."""

import statistics
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from graphapp.lineage.catalog.run_details import ancestors_of
from graphapp.lineage.catalog.summaries import all_datasets, listed_jobs
from graphapp.lineage.quality.recent_schemas import RecentChange, recent_schema_changes
from graphapp.lineage.quality.test_results import CheckResult, check_results
from graphapp.models import Dismissal
from graphapp.store.datasets.versions import current_versions, recent_version_times
from graphapp.store.facts import DatasetRef, JobRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_troubled_runs
from graphapp.store.runs.siblings import not_made_up_for
from graphapp.store.runs.unfinished_runs import parents_ends, silent_runs
from graphapp.store.security.reader_scope import reader_scope
from graphapp.util.times import DAY, HOUR, now_micros

# By a topic's name in the API, the field of Attention.
_FIELDS = {
    "failures": "failures",
    "silent": "silent",
    "failedTests": "failed_tests",
    "overdue": "overdue",
    "schemaChanges": "schema_changes",
}
TOPICS = tuple(_FIELDS)
_ARCHIVE_AFTER = 30 * DAY
RECENT_SCHEMA_CHANGE = 7 * DAY
_TROUBLED_RUNS_PER_JOB = 20
_TROUBLED_RUNS_PER_MAPPED_JOB = 1024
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


class Silent(NamedTuple):
    run: RunFact
    silence: int
    parent_ended: bool


class Trouble(NamedTuple):
    """What identifies a finding, so that it can be dismissed."""

    about: RunFact | VersionFact
    time: int

    @property
    def named(self) -> JobRef | DatasetRef:
        return self.about.job if isinstance(self.about, RunFact) else self.about.dataset

    @property
    def subject(self) -> str:
        return self.about.run_id if isinstance(self.about, RunFact) else self.about.uuid


Finding = RunFact | Silent | FailedTests | Overdue | RecentChange


class Dismissed(NamedTuple):
    topic: str
    finding: Finding
    dismissal: Dismissal


@dataclass
class Attention:
    now: int  # the time that it is judged at
    failures: list[RunFact]
    silent: list[Silent]
    failed_tests: list[FailedTests]
    overdue: list[Overdue]
    schema_changes: list[RecentChange]
    dismissed: list[Dismissed] = field(default_factory=list)  # what would else be in those

    def findings(self, topic: str) -> list[Finding]:
        return getattr(self, _FIELDS[topic])


def trouble_of(finding: Finding) -> Trouble:
    if isinstance(finding, RunFact):
        return Trouble(finding, finding.last_event)
    if isinstance(finding, Silent):
        return Trouble(finding.run, finding.run.last_event)
    if isinstance(finding, FailedTests):
        return Trouble(finding.version, max(result.time for result in finding.results))
    return Trouble(finding.version, (finding.version.time if isinstance(finding, Overdue) else finding.time) or 0)


def needs_attention(history: History, at: int | None = None) -> Attention:
    """Find failures, silent runs, failed tests, overdue datasets and schema changes, each newest first."""
    now, until = now_micros() if at is None else at, history.as_of(at)
    datasets = all_datasets(history)
    versions = [version for version in current_versions(history, datasets, until).values() if not version.dropped]
    failed_tests = _failed_tests(history, versions, until)
    testers = {result.run_row for failed in failed_tests for result in failed.results}
    troubled = _troubled_runs(history, until)
    failed = [run for run in troubled if run.state_at(until) == "FAILED"]
    silent = silent_runs(history, troubled, now)
    unmended = not_made_up_for(history, failed + [run for run in troubled if run.row in silent], until)
    listed = _each_problem_once(history, [run for run in unmended if run.row not in silent])
    quiet = _each_problem_once(history, [run for run in unmended if run.row in silent])
    orphans = parents_ends(history, quiet)
    news_until = _end_of_news(until) if at is None else at
    found = Attention(
        now,
        # A test's run fails with its test.
        [run for run in listed if run.row not in testers or run.has_outputs],
        [Silent(run, now - run.last_event, orphans.get(run.row, now) < now) for run in quiet],
        failed_tests,
        _overdue(versions, now, until),
        recent_schema_changes(history, versions, news_until - RECENT_SCHEMA_CHANGE, news_until),
    )
    _set_aside_dismissed(history, found)
    return found


def runs_in_trouble(history: History) -> set[str]:
    """The ids of the runs without which a listed failure, silence or failed test would be forgotten."""
    found = needs_attention(history)
    testers = history.runs(result.run_row for failed in found.failed_tests for result in failed.results)
    return {run.run_id for run in (*found.failures, *(one.run for one in found.silent), *testers.values())}


def _end_of_news(present: int) -> int:
    """The present, unless the store is an archive: its news is that of its last days."""
    last_event = reader_scope().last_activity(present)
    return present if present - last_event <= _ARCHIVE_AFTER else last_event


def _troubled_runs(history: History, until: int) -> list[RunFact]:
    # A job fails with its statement, and its next run may not have a statement of that name to mend it.
    jobs = listed_jobs(history).values_list("id", flat=True)
    runs = latest_troubled_runs(history, jobs, until, _TROUBLED_RUNS_PER_JOB)
    counts = Counter(run.job.key for run in runs if run.instance)
    mapped = {job for job, count in counts.items() if count == _TROUBLED_RUNS_PER_JOB}
    others = [run for run in runs if run.job.key not in mapped]
    runs = others + latest_troubled_runs(history, mapped, until, _TROUBLED_RUNS_PER_MAPPED_JOB)
    return [run for run in runs if not run.details.get("skipped")]


def _each_problem_once(history: History, newest_first: list[RunFact]) -> list[RunFact]:
    """A DAG fails or falls silent with its task. That is one problem, as is a job failing again."""
    history.runs_by_id(run.parent_run_id for run in newest_first if run.parent_run_id)  # in one query
    parents = {parent.id for run in newest_first for parent in ancestors_of(history, run)[:1]}
    latest = {(run.job, run.instance): run for run in reversed(newest_first)}.values()
    own = [run for run in latest if run.id not in parents or run.names_data]
    return sorted(own, key=lambda run: (-run.last_event, run.run_id, run.job.id))


def _set_aside_dismissed(history: History, found: Attention) -> None:
    subjects = {trouble_of(finding).subject for topic in TOPICS for finding in found.findings(topic)}
    rows = [row for row in Dismissal.objects.order_by("through", "id") if row.subject in subjects] if subjects else []
    named: dict[str, Mapping[int, JobRef | DatasetRef]] = {
        "job": history.jobs(row.name_key for row in rows if row.kind == "job"),
        "dataset": history.datasets(row.name_key for row in rows if row.kind == "dataset"),
    }
    dismissals = {(row.topic, named[row.kind].get(row.name_key), row.subject): row for row in rows}
    for topic in TOPICS if rows else ():
        kept = []
        for finding in found.findings(topic):
            trouble = trouble_of(finding)
            row = dismissals.get((topic, trouble.named, trouble.subject))
            if row and trouble.time <= row.through:
                found.dismissed.append(Dismissed(topic, finding, row))
            else:
                kept.append(finding)
        found.findings(topic)[:] = kept
    found.dismissed.sort(key=lambda one: (-one.dismissal.dismissed_at, one.dismissal.id))


def _failed_tests(history: History, versions: list[VersionFact], until: int) -> list[FailedTests]:
    found = [
        FailedTests(version, failures)
        for version, results in zip(versions, check_results(history, versions, until), strict=True)
        if (failures := [result for result in results if not result.assertion["success"]])
    ]
    return sorted(found, key=lambda failed: (-trouble_of(failed).time, failed.version.id))


def _overdue(versions: list[VersionFact], now: int, until: int) -> list[Overdue]:
    """Silent for twice its usual interval, and for a quarter longer than ever lately, which allows for weekends."""
    dated = [
        version
        for version in versions
        if version.time and not (version.is_view or (version.is_stream and not version.label))
    ]
    found = recent_version_times([version.dataset.key for version in dated], until, _INTERVALS_SAMPLED + 1)
    overdue = []
    for version, times in zip(dated, map(sorted, found), strict=True):
        intervals = [later - earlier for earlier, later in pairwise(times)]
        if len(intervals) < _FEWEST_INTERVALS:
            continue
        usual, silence = int(statistics.median(intervals)), now - times[-1]
        due = max(2 * usual, max(intervals) * 5 // 4, usual + _LEAST_LATENESS)
        if silence > due:
            overdue.append(Overdue(version, usual, silence))
    return sorted(overdue, key=lambda late: (late.silence, late.version.id))
