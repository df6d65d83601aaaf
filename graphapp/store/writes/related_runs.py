"""Find the parents, children and earlier uses of the runs that a batch has written."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.store.runs.run_identity import names_as_parent
from graphapp.util.ids import run_key

MOST_GENERATIONS = 8  # over which a run bears on its relatives

_COLUMNS = (
    "t.id, t.run_id, COALESCE(t.sent_job_id, t.job_id), t.first_event_at, t.completed, t.streaming, t.has_outputs, "
    "t.parent_run_id, t.skipped_jobs, t.context"
)
_PARENT = f"p.run_key = t.parent_key AND p.run_id = t.parent_run_id AND {names_as_parent('t', 'p.job_id')}"


class Relative(NamedTuple):
    row: int
    run_id: str
    job: int  # as it was sent
    first_event: int
    completed: bool
    streaming: bool
    has_outputs: bool
    parent_run_id: str | None
    skipped_jobs: bytes | None
    context: bytes | None


class Write(NamedTuple):
    run_row: int
    dataset: int
    mode: int
    label: str | None
    has_sql: bool
    has_column_lineage: bool


def reported_runs(run_ids: set[str]) -> list[Relative]:
    select = f"SELECT {_COLUMNS} FROM graphapp_run t WHERE t.run_key IN ({{keys}}) AND NOT t.placeholder"
    return [
        run for run in map(Relative._make, sql.fetch_in(select, set(map(run_key, run_ids)))) if run.run_id in run_ids
    ]


def with_reused_keys(run_ids: Iterable[str]) -> list[Relative]:
    """The earlier uses of these ids, and of any other that shares a key with one."""
    select = f"SELECT {_COLUMNS} FROM graphapp_run t WHERE t.reused_key IN ({{keys}})"
    return list(map(Relative._make, sql.fetch_in(select, set(map(run_key, run_ids)))))


def all_earlier_uses() -> list[Relative]:
    """Each id's oldest first."""
    select = f"SELECT {_COLUMNS} FROM graphapp_run t WHERE t.reused_key IS NOT NULL ORDER BY t.reused_key, t.started_at"
    return list(map(Relative._make, sql.fetch(select)))


def keys_with_children(run_keys: Iterable[int]) -> set[int]:
    return sql.keys_with_rows("parent", run_keys, "graphapp_run t WHERE t.parent_key = p.parent")


def children_of(run_rows: Iterable[int]) -> list[tuple[int, Relative]]:
    """Each with its parent's row."""
    select = (
        f"SELECT p.id, {_COLUMNS} FROM graphapp_run p CROSS JOIN graphapp_run t WHERE p.id IN ({{keys}}) AND {_PARENT}"
    )
    return [(parent, Relative._make(child)) for parent, *child in sql.fetch_in(select, run_rows)]


def datasets_used(run_rows: Iterable[int]) -> defaultdict[int, set[int]]:
    """By run row."""
    used = defaultdict(set)
    for row, dataset in sql.fetch_in(
        "SELECT run_id, dataset_id FROM graphapp_access WHERE run_id IN ({keys})", run_rows
    ):
        used[row].add(dataset)
    return used


def writes_of(run_rows: Iterable[int]) -> list[Write]:
    select = (
        "SELECT t.run_id, t.dataset_id, t.mode, t.label, "
        "(SELECT r.sql_id IS NOT NULL FROM graphapp_run r WHERE r.id = t.run_id), "
        "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = t.run_id AND a.name_id + 0 = t.name_id "
        "AND a.writes AND a.column_lineage_id IS NOT NULL) "
        f"FROM graphapp_version t WHERE t.run_id IN ({{keys}}) AND NOT t.merged {sql.OF_KNOWN_RUNS}"
    )
    return list(map(Write._make, sql.fetch_in(select, run_rows)))


def run_ids_by_event(run_rows: Iterable[int]) -> dict[int, str]:
    """The rows of these runs' events. An earlier use of a reused id has another id than its events name."""
    select = "SELECT e.id, r.run_id FROM graphapp_run r JOIN graphapp_event e ON e.run_id = r.id WHERE r.id IN ({keys})"
    return dict(sql.fetch_in(select, run_rows))


def contexts_if_used(name_keys: Iterable[int]) -> list[tuple[int, bytes]]:
    """Every stored context with its run's row, or none if no job has used any of these dataset names."""
    if not sql.keys_with_rows("name", name_keys, "graphapp_jobedge t WHERE t.name_id = p.name"):
        return []
    return sql.fetch("SELECT id, context FROM graphapp_run WHERE context IS NOT NULL ORDER BY job_id")
