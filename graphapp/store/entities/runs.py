"""What the events in each window say of jobs and datasets. A run counts in each window in which it has an event.

These read past a limited reader's row rules, so keep a row only if the reader can look up the names behind its keys.
"""

from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.store.entities.windows import Figures, Windows
from graphapp.store.security.unfiltered import fetch_keys

_ACCESS_OF_RUN = "r.id = e.run_id AND a.run_id = r.id"


class RunSeen(NamedTuple):
    run_row: int
    job_key: int
    seen: tuple[int, int]  # the first and the last event


class JobSeen(NamedTuple):
    job_key: int
    parent_job_key: int | None
    details_key: int | None
    dependencies_key: int | None
    seen: tuple[int, int]


class AccessSeen(NamedTuple):
    job_key: int
    dataset_key: int
    writes: bool
    seen: tuple[int, int]
    figures: Figures


class DatasetSeen(NamedTuple):
    job_key: int | None  # None for dataset events
    dataset_key: int
    details_key: int | None
    seen: tuple[int, int]


class JobEventSeen(NamedTuple):
    job_key: int
    details_key: int | None
    edges_key: int | None
    seen: tuple[int, int]


def runs_seen(windows: Windows) -> list[RunSeen]:
    rows = fetch_keys(f"SELECT r.id, r.job_id, e.first_at, e.last_at FROM {_runs(windows)} WHERE r.id = e.run_id")
    return [RunSeen(run, job, (first, last)) for run, job, first, last in rows]


def jobs_seen(windows: Windows) -> list[JobSeen]:
    rows = fetch_keys(
        "SELECT r.job_id, r.parent_job_id, r.details_id, r.dependencies_id, MIN(e.first_at), MAX(e.last_at) "
        f"FROM {_runs(windows)} WHERE r.id = e.run_id GROUP BY 1, 2, 3, 4, e.bucket"
    )
    return [JobSeen(job, parent, details, needs, (first, last)) for job, parent, details, needs, first, last in rows]


def accesses_seen(windows: Windows) -> list[AccessSeen]:
    # A run whose one event is its end has no known duration. DISTINCT, as it may use two names of one dataset.
    ended = "r.ended_at BETWEEN e.first_at AND e.last_at"
    rows = fetch_keys(
        "SELECT job_id, dataset_id, writes, MIN(first_at), MAX(last_at), COUNT(ended), COUNT(failed), "
        "COUNT(duration), COALESCE(SUM(duration + 0.0), 0), COALESCE(MAX(duration), 0), COUNT(unmatched) FROM ("
        "SELECT DISTINCT r.id, r.job_id, a.dataset_id, a.writes, e.bucket, e.first_at, e.last_at, "
        f"CASE WHEN {ended} THEN 1 END AS ended, CASE WHEN {ended} AND NOT r.completed THEN 1 END AS failed, "
        f"CASE WHEN {ended} AND r.started_at <> 0 AND (r.started_at < r.ended_at OR e.events > 1) "
        "THEN r.ended_at - r.started_at END AS duration, "
        "CASE WHEN r.ended_at IS NULL AND r.started_at BETWEEN e.first_at AND e.last_at THEN 1 END AS unmatched "
        f"FROM {_accesses(windows)} WHERE {_ACCESS_OF_RUN}) t GROUP BY 1, 2, 3, bucket"
    )
    return [
        AccessSeen(
            job, dataset, writes, (first, last), Figures(runs, failed, timed, int(total) * 1000, most * 1000, rest)
        )
        for job, dataset, writes, first, last, runs, failed, timed, total, most, rest in rows
    ]


def datasets_described_by_runs(windows: Windows) -> list[DatasetSeen]:
    rows = fetch_keys(
        "SELECT r.job_id, a.dataset_id, a.details_id, MIN(e.first_at), MAX(e.last_at) "
        f"FROM {_accesses(windows)} WHERE {_ACCESS_OF_RUN} AND a.details_id IS NOT NULL GROUP BY 1, 2, 3, e.bucket"
    )
    return [DatasetSeen(job, dataset, details, (first, last)) for job, dataset, details, first, last in rows]


def job_events_seen(windows: Windows) -> list[JobEventSeen]:
    rows = _of_events_with_no_run(windows, "graphapp_jobstatement", "t.job_id, t.details_id, t.edges_id")
    return [JobEventSeen(job, details, edges, (first, last)) for job, details, edges, first, last in rows]


def dataset_events_seen(windows: Windows) -> list[DatasetSeen]:
    rows = _of_events_with_no_run(windows, "graphapp_observation", "t.dataset_id, t.details_id")
    return [DatasetSeen(None, dataset, details, (first, last)) for dataset, details, first, last in rows]


def next_span_or_event(since: int) -> int | None:
    """The time of the first from then on, whoever may see it."""
    (firsts,) = fetch_keys(
        "SELECT (SELECT MIN(started_at) FROM graphapp_span WHERE started_at >= %s), "
        "(SELECT MIN(time) FROM graphapp_event WHERE time >= %s)",
        (since, since),
    )
    return min((time for time in firsts if time is not None), default=None)


def _dated(windows: Windows) -> str:
    return f"{windows.holds('time')} AND time <> 0"


def _runs(windows: Windows) -> str:
    return (
        f"(SELECT run_id, {windows.number_of('time')} AS bucket, MIN(time) AS first_at, MAX(time) AS last_at, "
        f"COUNT(*) AS events FROM graphapp_event WHERE {_dated(windows)} AND run_id + 0 IS NOT NULL GROUP BY 1, 2) e "
        f"CROSS JOIN {_seek('graphapp_run', 'r', 'id = e.run_id')}"
    )


def _accesses(windows: Windows) -> str:
    return f"{_runs(windows)} CROSS JOIN {_seek('graphapp_access', 'a', 'run_id = r.id')}"


def _of_events_with_no_run(windows: Windows, table: str, columns: str) -> list[sql.Row]:
    return fetch_keys(
        f"SELECT {columns}, MIN(e.time), MAX(e.time) "
        f"FROM (SELECT id, time FROM graphapp_event WHERE {_dated(windows)} AND run_id + 0 IS NULL) e "
        f"CROSS JOIN {_seek(table, 't', 'event_id = e.id')} WHERE t.event_id = e.id "
        f"GROUP BY {columns}, {windows.number_of('e.time')}"
    )


def _seek(table: str, alias: str, condition: str) -> str:
    """A table to join by an index. SQLite keeps the order of a CROSS JOIN; PostgreSQL might scan all of history."""
    if sql.is_postgres():
        return f"LATERAL (SELECT * FROM {table} WHERE {condition} OFFSET 0) {alias}"
    return f"{table} {alias}"
