"""Find the events that may mention some names."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from graphapp.events.event import Kind
from graphapp.models.db import sql
from graphapp.store.log_mark import LogMark, is_in_log
from graphapp.store.writes.runs import StoredRun, stored_runs
from graphapp.util.ids import run_key
from graphapp.util.times import UNDATED

_EVENTS_OF_RUNS = "SELECT e.time, e.id FROM graphapp_run r CROSS JOIN graphapp_event e WHERE e.run_id = r.id"


class EventAt(NamedTuple):
    time: int
    row: int


def events_after(mark: LogMark) -> list[int] | None:
    """The rows of those that arrived later. None if the log has been renumbered."""
    if not is_in_log(mark):
        return None
    return [row for (row,) in sql.fetch("SELECT id FROM graphapp_event WHERE id > %s", (mark.row,))]


def undated_events() -> list[int]:
    return [row for (row,) in sql.fetch(f"SELECT id FROM graphapp_event WHERE time = {UNDATED:d}")]


def events_in_order(after: EventAt, about: int) -> list[EventAt]:
    """The next ones in time. A page ends with all the events of its last microsecond."""
    select = "SELECT time, id FROM graphapp_event WHERE time"
    page = sql.fetch(f"{select} > %s ORDER BY time LIMIT %s", (after.time, about))
    return sorted(map(EventAt._make, {*page, *sql.fetch(f"{select} = %s", page[-1][:1])})) if page else []


def jobs_naming(datasets: Collection[int]) -> set[int]:
    """As inputs or outputs, as sources of columns, or in the symlinks of other names."""
    linked = sql.fetch_in("SELECT source_id FROM graphapp_link WHERE target_id IN ({keys})", datasets)
    names = {*datasets, *(key for (key,) in linked)}
    found = sql.fetch_in("SELECT job_id FROM graphapp_jobedge WHERE name_id IN ({keys})", names)
    found += sql.fetch_in("SELECT job_id FROM graphapp_columnfeed WHERE source_id IN ({keys})", datasets)
    return {job for (job,) in found if job is not None}


def events_of_jobs(jobs: Iterable[int], parent_jobs: Iterable[int]) -> set[EventAt]:
    """Those of these jobs, those of the children of `parent_jobs`, and all that belong to no run."""
    joined = sql.fetch_in("SELECT COALESCE(joined_to_id, id) FROM graphapp_job WHERE id IN ({keys})", jobs)
    found = sql.fetch_in(f"{_EVENTS_OF_RUNS} AND r.job_id IN ({{keys}})", {job for (job,) in joined})
    found += sql.fetch_in(f"{_EVENTS_OF_RUNS} AND r.parent_job_id IN ({{keys}})", parent_jobs)
    for kind in (Kind.JOB, Kind.DATASET):
        found += sql.fetch(f"SELECT time, id FROM graphapp_event WHERE kind = {kind:d}")
    return set(map(EventAt._make, found))


def placeholders(parents: Collection[tuple[str, int]]) -> list[StoredRun]:
    """The rows of those of these run ids and jobs that have not reported."""
    found = stored_runs({run_id for run_id, _ in parents})
    return [run for run in found if run.placeholder and (run.run_id, run.job.key) in parents]


def events_of_children(parents: Iterable[StoredRun]) -> list[int]:
    keys = {run_key(parent.run_id) for parent in parents}
    return [row for _, row in sql.fetch_in(f"{_EVENTS_OF_RUNS} AND r.parent_key IN ({{keys}})", keys)]
