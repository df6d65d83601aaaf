"""Choose the earlier version or run that one is compared with by default."""

from typing import Literal, NamedTuple

from graphapp.models.db import sql
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.runs.jobs import tie_of, tie_sql
from graphapp.store.runs.logical_dates import inherited
from graphapp.util.times import DAY

Choice = Literal["previous", "same_logical_date", "earlier_logical_date"]

# The search for a logical date covers what was made since the day before it, and at least this many.
_FEWEST_SEARCHED = 100
# Spark's CREATE around an insert: the version is the empty table, and the insert's is the one to compare with.
_IS_WRAPPER = (
    "(t.run_id IS NOT NULL AND NOT t.is_stream AND t.time < r.until AND EXISTS (SELECT 1 FROM graphapp_version v "
    "WHERE v.dataset_id = t.dataset_id AND NOT v.merged AND v.time BETWEEN t.time AND r.until AND v.id <> t.id))"
)


class _Earlier(NamedTuple):
    """SQL for the versions or runs, `t`, that came before one."""

    source: str
    params: list[object]
    time: str
    tiebreak: str
    logical: str

    def choose(self, logical: int | None) -> tuple[int, Choice] | None:
        """The row of the one for the same logical date, else for the nearest earlier one, else of the newest."""
        newest = f"{self.time} DESC, {self.tiebreak} DESC"
        select = f"SELECT t.id, {self.logical}, {self.time} {self.source}"
        most = 1 if logical is None else _FEWEST_SEARCHED
        recent = sql.fetch(f"{select} ORDER BY {newest} LIMIT {most:d}", self.params)
        if not recent:
            return None
        (previous, previous_logical, _), (*_, oldest_time) = recent[0], recent[-1]
        if logical is None:
            return previous, "previous"
        nearest = sql.fetch(
            f"{select} AND {self.time} >= %s AND {self.logical} <= %s ORDER BY 2 DESC, {newest} LIMIT 1",
            [*self.params, min(logical - DAY, oldest_time), logical],
        )
        is_backfill = any(other is not None and other > logical for _, other, _ in recent)
        for row, date, _ in nearest:
            if date == logical:
                return row, "same_logical_date"
            if row != previous and (is_backfill or previous_logical is not None):
                return row, "earlier_logical_date"
        return previous, "previous"


def earlier_version_row(version: VersionFact, logical_date: int | None) -> tuple[int, Choice] | None:
    return _Earlier(
        "FROM graphapp_version t LEFT JOIN graphapp_run r ON r.id = t.run_id WHERE t.dataset_id = %s "
        "AND NOT t.merged AND NOT t.dropped AND t.time <= %s AND (t.time < %s OR t.tiebreak < %s) "
        f"AND NOT {_IS_WRAPPER}",
        [version.dataset.key, version.time, version.time, version.tiebreak],
        "t.time",
        "t.tiebreak",
        inherited("nominal_start", "r"),
    ).choose(logical_date)


def earlier_run_row(run: RunFact, logical_date: int | None) -> tuple[int, Choice] | None:
    """Among the completed runs and streams of its job."""
    return _Earlier(
        "FROM graphapp_run t WHERE t.job_id = %s AND (t.completed OR t.streaming) "
        f"AND t.started_at <= %s AND (t.started_at < %s OR {tie_sql('t')} < %s)",
        [run.job.key, run.start, run.start, tie_of(run)],
        "t.started_at",
        tie_sql("t"),
        inherited("nominal_start", "t"),
    ).choose(logical_date)
