"""Find runs that fell silent and writers that never completed. They may have changed data without saying so."""

from collections.abc import Sequence

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.datasets.readers import Interval
from graphapp.store.facts import DatasetRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, jobs_around, names_around, probe_runs
from graphapp.util.times import CLOCK_SKEW, HOUR

# Most producers say nothing between START and COMPLETE, so the wait has to outlast an ordinary night's batch.
SILENCE = 6 * HOUR
_USUAL_RUNS = 20
_FEWEST_REPORTS = 4
_MISSED_REPORTS = 4
_LEAST_SILENCE = HOUR // 4


def silent_runs(history: History, runs: Sequence[RunFact], now: int) -> set[int]:
    """The rows of the open runs that have been quiet for too long."""
    quiet = [run for run in runs if now - run.last_event > CLOCK_SKEW]
    return {row for row, time in silence_deadlines(history, quiet).items() if now > time}


def silence_deadlines(history: History, runs: Sequence[RunFact]) -> dict[int, int]:
    """By row, the time after which each open run is silent, unless it is heard from."""
    unended = [run for run in runs if run.state in ("NEW", "RUNNING") and run.last_event and not run.placeholder]
    recent = (
        "SELECT MAX(took) FROM (SELECT t.until - t.started_at AS took FROM graphapp_run t WHERE t.job_id = p.job "
        "AND t.started_at <= p.time AND t.completed AND NOT t.streaming AND t.started_at <> 0 "
        f"{NEWEST_RUN_FIRST} LIMIT {_USUAL_RUNS}) recent"
    )
    longest = sql.probe_values("job, time", [(run.job.key, run.start) for run in unended], recent)
    patience, ends = _patience_with_streams([run for run in unended if run.streaming]), parents_ends(history, unended)
    return {
        run.row: max(
            run.last_event + max(CLOCK_SKEW, 2 * (took or 0)),
            min(run.last_event + patience.get(run.row, SILENCE), ends.get(run.row, sql.AFTER_ALL) + CLOCK_SKEW),
        )
        for run, took in zip(unended, longest, strict=True)
    }


def parents_ends(history: History, runs: Sequence[RunFact]) -> dict[int, int]:
    """By row, when its parent ended, for each batch run that has not been heard from since."""
    batch = [run for run in runs if not run.streaming]
    found = history.runs_by_id(run.parent_run_id for run in batch if run.parent_run_id)
    ends = {}
    for run in batch:
        parents = [
            parent
            for parent in found.get(run.parent_run_id or "", ())
            if parent.job == run.parent_job or not parent.shares_id
        ]
        if parents and all(parent.state not in ("NEW", "RUNNING") for parent in parents):
            end = max(parent.last_event for parent in parents)
            if run.last_event <= end + CLOCK_SKEW:
                ends[run.row] = end
    return ends


def _patience_with_streams(streams: Sequence[RunFact]) -> dict[int, int]:
    """By row, how long a stream that reports regularly may be quiet."""
    counted = "SELECT COUNT(*) FROM graphapp_event t WHERE t.run_id = p.run"
    counts = sql.probe_values("run", [(run.row,) for run in streams], counted)
    return {
        run.row: max(_MISSED_REPORTS * (run.last_event - run.first_event) // (count - 1), _LEAST_SILENCE)
        for run, count in zip(streams, counts, strict=True)
        if count >= _FEWEST_REPORTS
    }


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
    runs = [run for run in runs if "skipped" not in run.details]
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
