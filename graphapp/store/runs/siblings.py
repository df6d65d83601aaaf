"""Find other runs of a run's job: those before it, its other tries, and those that made up for it."""

from collections.abc import Sequence

from graphapp.models.db import sql
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, probe_runs
from graphapp.util.ids import run_key

MOST_INSTANCES = 4096  # runs of a mapped task under one parent, with their retries


def completed_before(history: History, runs: Sequence[RunFact], most: int) -> dict[int, list[RunFact]]:
    """By run row, its job's last completed runs before it, oldest first."""
    clauses = f"WHERE t.job_id = p.job AND t.started_at < p.time AND t.completed {NEWEST_RUN_FIRST} LIMIT {most:d}"
    found = probe_runs(history, "job, time", [(run.job.key, run.start) for run in runs], clauses)
    return {
        run.row: sorted(earlier, key=lambda other: (other.start, other.run_id))
        for run, earlier in zip(runs, found, strict=True)
    }


def with_same_parent(history: History, run: RunFact, limit: int) -> dict[int, RunFact]:
    """By row, the others among the newest runs of its job under its parent."""
    rows = sql.fetch(
        f"SELECT t.id FROM graphapp_run t WHERE t.parent_key = %s AND t.job_id + 0 = %s {NEWEST_RUN_FIRST} LIMIT %s",
        (None if run.parent_run_id is None else run_key(run.parent_run_id), run.job.key, limit),
    )
    return history.runs(row for (row,) in rows if row != run.row)


def made_up_for_at(history: History, troubled: Sequence[RunFact]) -> list[int]:
    """For each, when a later run had made up for it, or never.

    A backfill of an earlier logical date does not, nor does another instance of a mapped task under the same parent.
    """
    names = "job, own, since, nominal, parent"
    probes = [
        (run.job.key, run.row, run.start, run.nominal_start or sql.BEFORE_ALL, run_key(run.parent_run_id or ""))
        for run in troubled
    ]
    later = (
        "WHERE t.job_id = p.job AND t.started_at >= p.since "
        "AND t.id <> p.own AND COALESCE(t.nominal_start, p.nominal) >= p.nominal "
        "AND ((t.state = 'COMPLETED' AND t.completed) OR (t.streaming AND t.started_at > p.since))"
    )
    when = "CASE WHEN t.streaming THEN t.started_at ELSE t.until END"
    first = f"SELECT {when} FROM graphapp_run t {later} {{}} ORDER BY t.started_at, t.until LIMIT 1".format
    times = list(map(sql.or_after_all, sql.probe_values(names, probes, first(""))))
    mapped = {index: probes[index] for index, run in enumerate(troubled) if run.instance}
    elsewhere = sql.probe_values(names, list(mapped.values()), first("AND t.parent_key + 0 <> p.parent"))
    clauses = (
        f"{later} AND COALESCE(t.parent_key + 0, p.parent) = p.parent ORDER BY t.started_at LIMIT {MOST_INSTANCES}"
    )
    beside = sql.probe_rows(names, list(mapped.values()), "graphapp_run", f"t.details_id, {when}", clauses)
    details = history.contents(key for rows in beside for key, _ in rows)
    for index, time, rows in zip(mapped, elsewhere, beside, strict=True):
        own = (troubled[index].instance, None)
        retries = (end for key, end in rows if details.get(key, {}).get("instance") in own)
        times[index] = min([sql.or_after_all(time), *retries])
    return times
