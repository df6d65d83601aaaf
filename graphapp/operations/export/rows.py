"""The flat rows of completed runs, oldest first. They come from the facts, and hardly ever from an event."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from graphapp.events.facets.skade import System
from graphapp.events.flat.rows import End, FlatRow, RunSummary, ends_of
from graphapp.events.merging import merge_meanings
from graphapp.models.db import sql
from graphapp.operations.export.log_export import LogSelection
from graphapp.store.history import History
from graphapp.store.log import read_run_events

_MOST_RUNS = 2000
# A run with no commit number comes first, as its versions do.
_ORDER = "r.ended_at, r.commit_seq IS NOT NULL, COALESCE(r.commit_seq, 0), r.run_id, r.job_id"
_ACCESSES = "FROM graphapp_access a WHERE a.run_id = r.id"
_READS_PATHS = (
    f"EXISTS (SELECT 1 {_ACCESSES} AND NOT a.writes AND a.partitions IS NOT NULL "
    "AND EXISTS (SELECT 1 FROM graphapp_dataset d WHERE d.id = a.name_id AND d.base_id IS NOT NULL))"
)


class _Run(NamedTuple):
    """The first five fields are its place in the order."""

    ended_at: int
    has_commit: bool
    commit_seq: int
    run_id: str
    job_key: int
    row: int
    details_key: int | None
    inputs: int
    outputs: int
    reads_paths: bool
    paths: list[End] | None = None  # its inputs, if it `reads_paths`

    @property
    def row_count(self) -> int:
        return max(len(self.paths) if self.paths else self.inputs, 1) * self.outputs


def selected_rows(selection: LogSelection, offset: int = 0, limit: int | None = None) -> Iterator[FlatRow]:
    """Read it inside open_history(). The runs before `offset` are only counted."""
    wanted = _MOST_RUNS if limit is None else offset + limit
    return islice(_rows_from(selection, offset, min(wanted, _MOST_RUNS), limit), limit)


def _rows_from(selection: LogSelection, offset: int, runs_at_once: int, limit: int | None) -> Iterator[FlatRow]:
    for runs in _pages(selection, runs_at_once):
        needed: list[_Run] = []
        rows = 0
        for run in runs:
            if not needed and run.row_count <= offset:
                offset -= run.row_count
            elif limit is None or rows < offset + limit:
                needed.append(run)
                rows += run.row_count
        if needed:
            yield from islice((row for summary in _summaries(needed) for row in summary.rows()), offset, None)
            offset = 0


def _pages(selection: LogSelection, size: int) -> Iterator[list[_Run]]:
    select = (
        f"SELECT {_ORDER}, r.id, r.details_id, (SELECT COUNT(*) {_ACCESSES} AND NOT a.writes), "
        f"(SELECT COUNT(*) {_ACCESSES} AND a.writes), {_READS_PATHS} FROM graphapp_run r "
        f"WHERE r.completed AND r.has_outputs AND r.ended_at >= %s AND r.ended_at <= %s {_in_namespaces(selection)}"
    )
    since = sql.BEFORE_ALL if selection.since is None else selection.since
    until = sql.AFTER_ALL if selection.until is None else selection.until
    rest, place = "", ()
    while True:
        found = sql.fetch(f"{select} {rest} ORDER BY {_ORDER} LIMIT {size:d}", (since, until, *place))
        yield _with_paths([_Run(*row) for row in found])
        if len(found) < size:
            return
        since, rest, place = found[-1][0], f"AND ({_ORDER}) > (%s, %s, %s, %s, %s)", found[-1][:5]


def _with_paths(runs: list[_Run]) -> list[_Run]:
    """One stored read stands for all the dated paths that a pattern folds, so only the events have their names."""
    events = read_run_events({run.row: None for run in runs if run.reads_paths})
    return [
        run._replace(paths=sorted(ends_of(merge_meanings(events[run.row]).inputs))) if run.reads_paths else run
        for run in runs
    ]


def _in_namespaces(selection: LogSelection) -> str:
    """As for events: a run counts as a whole, if its job or any name of one of its datasets is there."""
    if not selection.namespaces:
        return ""
    there = f"n.namespace_key + 0 IN ({', '.join(map('{:d}'.format, selection.namespace_keys))})"
    dataset = f"SELECT 1 FROM graphapp_dataset n WHERE n.shown_as_id = a.dataset_id AND {there}"
    return (
        f"AND (EXISTS (SELECT 1 FROM graphapp_job n WHERE n.id = r.job_id AND {there}) "
        f"OR EXISTS (SELECT 1 {_ACCESSES} AND EXISTS ({dataset})))"
    )


def _summaries(runs: list[_Run]) -> Iterator[RunSummary]:
    history = History()  # One for each page, since it keeps all that it loads.
    accesses = sql.fetch_in(
        "SELECT d.namespace, d.name, a.label, a.details_id, a.run_id, a.writes FROM graphapp_access a "
        "JOIN graphapp_dataset d ON d.id = a.name_id WHERE a.run_id IN ({keys})",
        [run.row for run in runs],
    )
    jobs = history.jobs(run.job_key for run in runs)
    details = history.contents([*(run.details_key for run in runs), *(access[3] for access in accesses)])
    ends: dict[tuple[int, bool], list[End]] = defaultdict(list)
    for namespace, name, label, details_key, run_row, writes in sorted(
        accesses, key=lambda row: (*row[:2], row[2] or "")
    ):
        kept = details.get(details_key, {}).get("skadeSystem")
        ends[run_row, bool(writes)].append(End(namespace, name, label, kept and System(**kept)))
    for run in runs:
        yield RunSummary(
            run_id=run.run_id,
            job_namespace=jobs[run.job_key].namespace,
            job_name=jobs[run.job_key].name,
            description=details.get(run.details_key, {}).get("description"),
            time=run.ended_at,
            commit_seq=run.commit_seq if run.has_commit else None,
            inputs=run.paths or ends[run.row, False],
            outputs=ends[run.row, True],
        )
