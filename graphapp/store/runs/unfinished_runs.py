"""Find runs that fell silent and writers that never completed. They may have changed data without saying so."""

from collections.abc import Sequence

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.datasets.readers import Interval
from graphapp.store.facts import DatasetRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, jobs_around, names_around, probe_runs
from graphapp.util.times import HOUR

# Most producers say nothing between START and COMPLETE, so the wait has to outlast an ordinary night's batch.
SILENCE = 6 * HOUR
_USUAL_RUNS = 20


def silent_runs(history: History, runs: Sequence[RunFact], now: int) -> set[int]:
    """The rows of the open runs quiet for SILENCE, and for twice as long as any recent run of their job took."""
    quiet = [run for run in runs if run.state in ("NEW", "RUNNING") and not run.placeholder]
    quiet = [run for run in quiet if run.last_event and now - run.last_event > SILENCE]
    recent = (
        "SELECT MAX(took) FROM (SELECT t.until - t.started_at AS took FROM graphapp_run t WHERE t.job_id = p.job "
        f"AND t.completed AND NOT t.streaming AND t.started_at <> 0 {NEWEST_RUN_FIRST} LIMIT {_USUAL_RUNS}) recent"
    )
    jobs = list({run.job.key for run in quiet})
    longest = dict(zip(jobs, sql.probe_values("job", [(job,) for job in jobs], recent), strict=True))
    return {run.row for run in quiet if now - run.last_event > 2 * (longest[run.job.key] or 0)}


def unfinished_writers(history: History, dataset: DatasetRef, span: Interval, now: int, limit: int) -> list[RunFact]:
    """Failed, aborted and silent batch runs that may have written to a dataset during a span, newest first.

    A run that was killed before it could name any output counts for all that its job has been seen to write.
    """
    jobs = jobs_around([dataset.key], JobEdge.Role.WRITES)[dataset.key]
    names_it = "SELECT 1 FROM graphapp_access a WHERE a.run_id = t.id AND a.writes AND a.dataset_id = p.dataset"
    clauses = (
        "WHERE t.job_id = p.job AND t.troubled AND t.state <> 'COMPLETED' AND NOT t.streaming "
        "AND t.started_at >= p.since - (SELECT longest_run FROM graphapp_job WHERE id = p.job) "
        "AND t.started_at < p.till AND t.last_event_at >= p.since "
        f"AND (t.state IN ('FAILED', 'ABORTED') OR t.last_event_at < {now - SILENCE:d}) "
        f"AND (NOT t.has_outputs OR EXISTS ({names_it})) {NEWEST_RUN_FIRST} LIMIT {limit:d}"
    )
    probes = [(job, dataset.key, *span) for job in jobs]
    runs = [run for found in probe_runs(history, "job, dataset, since, till", probes, clauses) for run in found]
    silent = silent_runs(history, runs, now)
    unfinished = [run for run in runs if run.state in ("FAILED", "ABORTED") or run.row in silent]
    return sorted(unfinished, key=lambda run: (run.start, run.run_id, run.job.key), reverse=True)[:limit]


def possible_outputs(history: History, run: RunFact) -> list[DatasetRef]:
    """The outputs that a run named, else those that its job has been seen to write."""
    if run.has_outputs:
        datasets = {access.dataset for access in history.accesses([run.row])[run.row] if access.writes}
    else:
        datasets = set(history.datasets(names_around([run.job.key], JobEdge.Role.WRITES)[run.job.key]).values())
    return sorted(datasets, key=lambda dataset: dataset.id)
