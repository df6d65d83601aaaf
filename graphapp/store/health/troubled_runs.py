"""Find jobs' runs that were anything but one attempt that completed, and what lies around them."""

from collections.abc import Mapping, Sequence

from graphapp.models.db import sql
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, probe_runs
from graphapp.store.runs.run_identity import names_as_parent
from graphapp.util.ids import run_key

_MOST_CHILDREN = 1000
# A statement's failure is its job's. The job's next run may have no statement of that name to mend it.
_IS_WHOLE_JOB = "(SELECT j.part_of_id FROM graphapp_job j WHERE j.id = t.job_id) IS NULL"


def troubled_runs_from(history: History, since: Mapping[int, int]) -> dict[int, list[RunFact]]:
    """By job, those that had an event from its time on, oldest first."""
    clauses = (
        "WHERE t.job_id = p.job AND t.troubled AND t.last_event_at >= p.since AND NOT t.placeholder "
        f"AND t.started_at >= p.since - (SELECT longest_run FROM graphapp_job WHERE id = p.job) AND {_IS_WHOLE_JOB}"
    )
    found = probe_runs(history, "job, since", list(since.items()), clauses)
    return {job: sorted(runs, key=lambda run: (run.start, run.run_id)) for job, runs in zip(since, found, strict=True)}


def last_successes(runs: Sequence[RunFact]) -> list[int]:
    """For each, when the last completed run of its job before it started, or 0."""
    last = (
        "SELECT t.started_at FROM graphapp_run t WHERE t.job_id = p.job AND t.started_at < p.time AND t.completed "
        "ORDER BY t.started_at DESC LIMIT 1"
    )
    return [time or 0 for time in sql.probe_values("job, time", [(run.job.key, run.start) for run in runs], last)]


def troubled_children(history: History, runs: Sequence[RunFact], states: Sequence[str]) -> list[list[RunFact]]:
    """For each, its first children in these states that no retry under it has made up for."""
    retried = (
        "SELECT 1 FROM graphapp_run n WHERE n.parent_key = p.parent AND n.job_id + 0 = t.job_id "
        "AND n.state = 'COMPLETED' AND n.started_at >= t.started_at "
        "AND COALESCE(n.details_id, 0) = COALESCE(t.details_id, 0)"
    )
    listed = ", ".join(f"'{state}'" for state in states)
    clauses = (
        f"WHERE t.parent_key = p.parent AND t.state || '' IN ({listed}) "
        f"AND t.job_id <> p.job AND {names_as_parent('t', 'p.job')} AND {_IS_WHOLE_JOB} AND NOT EXISTS ({retried}) "
        f"ORDER BY t.started_at, t.job_id, t.run_id LIMIT {_MOST_CHILDREN}"
    )
    return probe_runs(history, "parent, job", [(run_key(run.run_id), run.job.key) for run in runs], clauses)


def datasets_failing_tests(runs: Sequence[RunFact]) -> list[int | None]:
    """For each, a dataset on which it reported a failed test."""
    failing = "SELECT MIN(t.dataset_id + 0) FROM graphapp_access t WHERE t.run_id = p.run AND t.tests_failed"
    return sql.probe_values("run", [(run.row,) for run in runs], failing)


def last_arrival(run_row: int) -> int:
    """When the run's last event reached this store. It is outside the invariant, and only decides about alerts."""
    arrivals = "FROM graphapp_event e JOIN graphapp_block b ON b.id = e.block_id WHERE e.run_id = %s"
    return sql.fetch(f"SELECT MAX(b.received_at) {arrivals}", (run_row,))[0][0] or 0


def recent_sql_shapes(run: RunFact, count: int) -> list[str | None]:
    """Its own, and then those of its job's completed runs before it, newest first."""
    earlier = "t.job_id = %s AND t.started_at <= %s AND (t.completed OR t.id = %s)"
    select = f"SELECT t.sql_shape FROM graphapp_run t WHERE {earlier} {NEWEST_RUN_FIRST} LIMIT {count:d}"
    return [shape for (shape,) in sql.fetch(select, (run.job.key, run.start, run.row))]
