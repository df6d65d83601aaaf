"""Find other runs of a run's job: those before it, its other tries, and those that made up for it."""

from collections.abc import Sequence

from graphapp.models.db import sql
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, probe_runs
from graphapp.util.ids import run_key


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


def not_made_up_for(failed: Sequence[RunFact], at: int) -> list[RunFact]:
    """Those that no later run had made up for by a time. A backfill of an earlier logical date does not."""
    recovered = sql.probe_values(
        "job, own, since, till, nominal",
        [(run.job.key, run.row, run.start, at, run.nominal_start or sql.BEFORE_ALL) for run in failed],
        "SELECT 1 FROM graphapp_run t WHERE t.job_id = p.job AND t.started_at BETWEEN p.since AND p.till "
        "AND t.id <> p.own AND COALESCE(t.nominal_start, p.nominal) >= p.nominal "
        "AND ((t.state = 'COMPLETED' AND t.until <= p.till) OR (t.streaming AND t.started_at > p.since)) LIMIT 1",
    )
    return [run for run, found in zip(failed, recovered, strict=True) if not found]
