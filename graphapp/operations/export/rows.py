"""The flat rows of completed runs, oldest first. They come from the facts, and hardly ever from an event."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, starmap

from graphapp.events.facets.skade import System
from graphapp.events.flat.rows import End, FlatRow, RunSummary, ends_of
from graphapp.events.merging import merge_meanings
from graphapp.models import Job
from graphapp.operations.export.log_export import LogSelection
from graphapp.store.facts import REF_COLUMNS, JobRef
from graphapp.store.history import History
from graphapp.store.log import read_run_events
from graphapp.store.runs.completed import CompletedRun, named_accesses, pages_of_runs
from graphapp.store.text_matching import among

_MOST_RUNS = 2000


def selected_rows(selection: LogSelection, offset: int = 0, limit: int | None = None) -> Iterator[FlatRow]:
    """Read it inside open_history(). The runs before `offset` are only counted."""
    wanted = _MOST_RUNS if limit is None else offset + limit
    return islice(_rows_from(selection, offset, min(wanted, _MOST_RUNS), limit), limit)


def _rows_from(selection: LogSelection, offset: int, runs_at_once: int, limit: int | None) -> Iterator[FlatRow]:
    for runs in pages_of_runs(selection.since, selection.until, selection.namespace_keys, runs_at_once):
        paths = _paths_read(runs)
        needed: list[CompletedRun] = []
        rows = 0
        for run in runs:
            count = max(len(paths.get(run.row, ())) or run.inputs, 1) * run.outputs
            if not needed and count <= offset:
                offset -= count
            elif limit is None or rows < offset + limit:
                needed.append(run)
                rows += count
        if needed:
            yield from islice((row for summary in _summaries(needed, paths) for row in summary.rows()), offset, None)
            offset = 0


def _paths_read(runs: list[CompletedRun]) -> dict[int, list[End]]:
    """By row, the inputs of the runs that read dated paths. Only their events have each path's name."""
    events = read_run_events({run.row: None for run in runs if run.reads_paths})
    return {row: sorted(ends_of(merge_meanings(some).inputs)) for row, some in events.items()}


def _summaries(runs: list[CompletedRun], paths: dict[int, list[End]]) -> Iterator[RunSummary]:
    history = History()  # One for each page, since it keeps all that it loads.
    accesses = named_accesses(run.row for run in runs)
    sent = Job.objects.filter(id__in=among({run.job_key for run in runs}))
    jobs = {job.key: job for job in starmap(JobRef, sent.values_list(*REF_COLUMNS))}
    # A limited reader may see only the name that a job is shown under, and not the one that was sent.
    renamed = {run.row: run.job_key for run in runs if run.job_key not in jobs}
    jobs |= {renamed[row]: run.job for row, run in history.runs(renamed).items()}
    details = history.contents([*(run.details_key for run in runs), *(access.details_key for access in accesses)])
    ends: dict[tuple[int, bool], list[End]] = defaultdict(list)
    for one in sorted(accesses, key=lambda one: (one.namespace, one.name, one.label or "")):
        kept = details.get(one.details_key, {}).get("skadeSystem")
        ends[one.run_row, bool(one.writes)].append(End(one.namespace, one.name, one.label, kept and System(**kept)))
    for run in runs:
        yield RunSummary(
            run_id=run.run_id,
            job_namespace=jobs[run.job_key].namespace,
            job_name=jobs[run.job_key].name,
            description=details.get(run.details_key, {}).get("description"),
            time=run.ended_at,
            commit_seq=run.commit_seq if run.has_commit else None,
            inputs=paths.get(run.row) or ends[run.row, False],
            outputs=ends[run.row, True],
        )
