"""The two ends of a diff, and what to compare with when only one is given."""

from typing import Literal, NamedTuple

from graphapp.lineage.errors import NotFound
from graphapp.lineage.node_ids import Focus, find_run
from graphapp.models.db import sql
from graphapp.store.earlier_loads import load_versions
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.jobs import latest_run, page_of_runs, tie_of, tie_sql
from graphapp.store.logical_dates import RunExtras, inherited
from graphapp.store.versions import current_versions, initial_versions
from graphapp.util.text import quoted
from graphapp.util.times import DAY, format_time

Reason = Literal["given", "previous", "same_logical_date", "earlier_logical_date", "last_completed"]

_NAME_IN_MESSAGE = 300
# The search for a logical date covers what was made since the day before it, and at least this many.
_FEWEST_SEARCHED = 100
# Spark's CREATE around an insert: the version is the empty table, and the insert's is the one to compare with.
_IS_WRAPPER = (
    "(t.run_id IS NOT NULL AND NOT t.is_stream AND t.time < r.until AND EXISTS (SELECT 1 FROM graphapp_version v "
    "WHERE v.dataset_id = t.dataset_id AND NOT v.merged AND v.time BETWEEN t.time AND r.until AND v.id <> t.id))"
)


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
            runs = list(latest_run(history, [focus.job.key], at, "NOT t.placeholder").values())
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


class _Earlier(NamedTuple):
    """SQL for the versions or runs, `t`, that came before one."""

    source: str
    params: list[object]
    time: str
    tiebreak: str
    logical: str

    def choose(self, logical: int | None) -> tuple[int, Reason] | None:
        newest = f"{self.time} DESC, {self.tiebreak} DESC"
        select = f"SELECT t.id, {self.logical}, {self.time} {self.source}"
        most = 1 if logical is None else _FEWEST_SEARCHED
        recent = sql.fetch(f"{select} ORDER BY {newest} LIMIT {most:d}", self.params)
        if not recent:
            return None
        previous, previous_logical, _ = recent[0]
        if logical is None:
            return previous, "previous"
        nearest = sql.fetch(
            f"{select} AND {self.time} >= %s AND {self.logical} <= %s ORDER BY 2 DESC, {newest} LIMIT 1",
            [*self.params, min(logical - DAY, recent[-1][2]), logical],
        )
        if nearest and nearest[0][1] == logical:
            return nearest[0][0], "same_logical_date"
        is_backfill = any(other is not None and other > logical for _, other, _ in recent)
        if nearest and nearest[0][0] != previous and (is_backfill or previous_logical is not None):
            return nearest[0][0], "earlier_logical_date"
        return previous, "previous"


def _logical_date(run: RunFact | None) -> int | None:
    return RunExtras().load([run]).dates[run.row].logical if run else None


def _of_version(history: History, version: VersionFact) -> Baseline | None:
    if version.time is None:
        return None
    earlier = _Earlier(
        "FROM graphapp_version t LEFT JOIN graphapp_run r ON r.id = t.run_id WHERE t.dataset_id = %s "
        "AND NOT t.merged AND NOT t.dropped AND t.time <= %s AND (t.time < %s OR t.tiebreak < %s) "
        f"AND NOT {_IS_WRAPPER}",
        [version.dataset.key, version.time, version.time, version.tiebreak],
        "t.time",
        "t.tiebreak",
        inherited("nominal_start", "r"),
    )
    chosen = earlier.choose(_logical_date(history.runs([version.run_row]).get(version.run_row or 0)))
    if chosen is None:
        return None
    return Baseline(Focus(dataset=version.dataset, version=load_versions(history, chosen[:1])[0]), chosen[1])


def _of_run(history: History, run: RunFact) -> Baseline | None:
    earlier = _Earlier(
        "FROM graphapp_run t WHERE t.job_id = %s AND (t.completed OR t.streaming) "
        f"AND t.started_at <= %s AND (t.started_at < %s OR {tie_sql('t')} < %s)",
        [run.job.key, run.start, run.start, tie_of(run)],
        "t.started_at",
        tie_sql("t"),
        inherited("nominal_start", "t"),
    )
    failed = run.state in ("FAILED", "ABORTED")
    chosen = earlier.choose(None if failed else _logical_date(run))
    if chosen is None:
        return None
    row, reason = chosen
    run = history.runs([row])[row]
    return Baseline(find_run(history, run.run_id, run.job.namespace), "last_completed" if failed else reason)
