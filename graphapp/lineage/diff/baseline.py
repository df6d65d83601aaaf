"""The two ends of a diff, and what to compare with when only one is given."""

from typing import Literal, NamedTuple

from graphapp.lineage.errors import NotFound
from graphapp.lineage.node_ids import Focus, find_run
from graphapp.store.datasets.earlier_loads import load_versions
from graphapp.store.datasets.versions import current_versions, initial_versions
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import WhichRuns, latest_run, page_of_runs
from graphapp.store.runs.logical_dates import RunExtras
from graphapp.store.timeline.baselines import earlier_run_row, earlier_version_row
from graphapp.util.text import quoted
from graphapp.util.times import format_time

Reason = Literal["given", "previous", "same_logical_date", "earlier_logical_date", "last_completed", "last_good"]

_NAME_IN_MESSAGE = 300


class NoBaseline(NotFound):
    """Nothing came before the version or run."""


class Point(NamedTuple):
    """One end of a diff. `at` chooses a plain id's version or run, and is when a view or stream is looked through."""

    focus: Focus
    at: int | None = None


class Baseline(NamedTuple):
    focus: Focus
    reason: Reason


def pinned(history: History, point: Point) -> Point:
    """The version or run that a point stands for."""
    focus, at = point
    if focus.version or focus.runs:
        return point
    if focus.dataset:
        versions = current_versions(history, [focus.dataset], at)
        if not versions and not current_versions(history, [focus.dataset]):
            versions = initial_versions(history, [focus.dataset])
        if versions:
            return Point(Focus(dataset=focus.dataset, version=versions[focus.dataset.key]), at)
    elif focus.job:
        if focus.job_version:
            runs = page_of_runs(history, focus.job, 1, version=focus.job_version, at=at)[0]
        else:
            runs = list(latest_run(history, [focus.job.key], at, WhichRuns.REPORTED).values())
        if runs:
            return Point(Focus(job=focus.job, runs=(runs[0],)), at)
    when = "" if at is None else f" by {format_time(at)}"
    raise NotFound(f"{quoted(focus.id, _NAME_IN_MESSAGE)} has no {'version' if focus.dataset else 'run'}{when}.")


def default_baseline(history: History, focus: Focus, at: int | None = None) -> Baseline | None:
    """What a version or run is compared with by default, if anything. A plain id stands for its latest by `at`."""
    focus = pinned(history, Point(focus, at)).focus
    return _of_version(history, focus.version) if focus.version else _of_run(history, focus.runs[0])


def required_baseline(history: History, point: Point) -> Baseline:
    if baseline := default_baseline(history, *point):
        return baseline
    missing = "version" if point.focus.dataset else "completed run"
    name = quoted(point.focus.subject.name, _NAME_IN_MESSAGE)
    raise NoBaseline(f"There is nothing to compare with: {name} has no {missing} before this one.")


def _logical_date(run: RunFact | None) -> int | None:
    return RunExtras().load([run]).dates[run.row].logical if run else None


def _of_version(history: History, version: VersionFact) -> Baseline | None:
    if version.time is None:
        return None
    chosen = earlier_version_row(version, _logical_date(history.runs([version.run_row]).get(version.run_row or 0)))
    if chosen is None:
        return None
    return Baseline(Focus(dataset=version.dataset, version=load_versions(history, chosen[:1])[0]), chosen[1])


def _of_run(history: History, run: RunFact) -> Baseline | None:
    failed = run.state in ("FAILED", "ABORTED")
    chosen = earlier_run_row(run, None if failed else _logical_date(run))
    if chosen is None:
        return None
    row, reason = chosen
    run = history.runs([row])[row]
    return Baseline(find_run(history, run.run_id, run.job.namespace), "last_completed" if failed else reason)
