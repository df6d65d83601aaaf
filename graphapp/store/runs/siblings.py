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


def not_made_up_for(history: History, troubled: Sequence[RunFact], at: int) -> list[RunFact]:
    """Those that no later run had made up for by a time.

    A backfill of an earlier logical date does not, nor does another instance of a mapped task under the same parent.
    """
    names = "job, own, since, till, nominal, parent"
    probes = [
        (run.job.key, run.row, run.start, at, run.nominal_start or sql.BEFORE_ALL, run_key(run.parent_run_id or ""))
        for run in troubled
    ]
    later = (
        "WHERE t.job_id = p.job AND t.started_at BETWEEN p.since AND p.till "
        "AND t.id <> p.own AND COALESCE(t.nominal_start, p.nominal) >= p.nominal "
        "AND ((t.state = 'COMPLETED' AND t.completed AND t.until <= p.till) "
        "OR (t.streaming AND t.started_at > p.since))"
    )
    exists = f"SELECT 1 FROM graphapp_run t {later} {{}} LIMIT 1".format
    found = sql.probe_values(names, probes, exists(""))
    mended = {run.row for run, any_later in zip(troubled, found, strict=True) if any_later}
    mapped = {run.row: probe for run, probe in zip(troubled, probes, strict=True) if run.row in mended and run.instance}
    found = sql.probe_values(names, list(mapped.values()), exists("AND t.parent_key + 0 <> p.parent"))
    doubtful = {row: probe for (row, probe), elsewhere in zip(mapped.items(), found, strict=True) if not elsewhere}
    beside = sql.probe_rows(
        names, list(doubtful.values()), "graphapp_run", "t.details_id", f"{later} LIMIT {MOST_INSTANCES}"
    )
    details = history.contents(key for rows in beside for (key,) in rows)
    for run, rows in zip(history.runs(doubtful).values(), beside, strict=True):
        if all(details.get(key, {}).get("instance") not in (run.instance, None) for (key,) in rows):
            mended.remove(run.row)
    return [run for run in troubled if run.row not in mended]
