"""Page through the completed runs that have outputs, oldest first, for an export of flat rows."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from graphapp.models.db import sql

# A run with no commit number comes first, as its versions do.
_ORDER = "r.ended_at, r.commit_seq IS NOT NULL, COALESCE(r.commit_seq, 0), r.run_id, COALESCE(r.sent_job_id, r.job_id)"
_ACCESSES = "FROM graphapp_access a WHERE a.run_id = r.id"
_READS_PATHS = (
    f"EXISTS (SELECT 1 {_ACCESSES} AND NOT a.writes AND a.partitions IS NOT NULL "
    "AND EXISTS (SELECT 1 FROM graphapp_dataset d WHERE d.id = a.name_id AND d.base_id IS NOT NULL))"
)


class CompletedRun(NamedTuple):
    ended_at: int
    has_commit: bool
    commit_seq: int
    run_id: str
    job_key: int
    row: int
    details_key: int | None
    inputs: int
    outputs: int
    reads_paths: bool  # some read stands for dated paths that a pattern folds


class NamedAccess(NamedTuple):
    namespace: str
    name: str
    label: str | None
    details_key: int | None
    run_row: int
    writes: bool


def pages_of_runs(
    since: int | None, until: int | None, namespaces: Collection[int], size: int
) -> Iterator[list[CompletedRun]]:
    """With no namespaces, the runs of all."""
    select = (
        f"SELECT {_ORDER}, r.id, r.details_id, (SELECT COUNT(*) {_ACCESSES} AND NOT a.writes), "
        f"(SELECT COUNT(*) {_ACCESSES} AND a.writes), {_READS_PATHS} FROM graphapp_run r "
        f"WHERE r.completed AND r.has_outputs AND r.ended_at >= %s AND r.ended_at <= %s {_in_namespaces(namespaces)}"
    )
    until = sql.AFTER_ALL if until is None else until
    rest = ""
    params: sql.Row = (sql.BEFORE_ALL if since is None else since, until)
    while True:
        runs = list(map(CompletedRun._make, sql.fetch(f"{select} {rest} ORDER BY {_ORDER} LIMIT {size:d}", params)))
        yield runs
        if len(runs) < size:
            return
        last, rest = runs[-1], f"AND ({_ORDER}) > (%s, %s, %s, %s, %s)"
        params = (last.ended_at, until, last.ended_at, last.has_commit, last.commit_seq, last.run_id, last.job_key)


def _in_namespaces(keys: Collection[int]) -> str:
    """As for events: a run counts as a whole, if its job or any name of one of its datasets is there."""
    if not keys:
        return ""
    there = f"n.namespace_key + 0 IN ({', '.join(map('{:d}'.format, keys))})"
    dataset = f"SELECT 1 FROM graphapp_dataset n WHERE n.shown_as_id = a.dataset_id AND {there}"
    return (
        f"AND (EXISTS (SELECT 1 FROM graphapp_job n WHERE n.id IN (r.job_id, r.sent_job_id) AND {there}) "
        f"OR EXISTS (SELECT 1 {_ACCESSES} AND EXISTS ({dataset})))"
    )


def named_accesses(run_rows: Iterable[int]) -> list[NamedAccess]:
    found = sql.fetch_in(
        "SELECT d.namespace, d.name, a.label, a.details_id, a.run_id, a.writes FROM graphapp_access a "
        "JOIN graphapp_dataset d ON d.id = a.name_id WHERE a.run_id IN ({keys})",
        run_rows,
    )
    return list(map(NamedAccess._make, found))
