"""Insert and delete the rows of runs, of their inputs and outputs, and of job and dataset events."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypedDict

from msgspec import Struct
from msgspec.structs import astuple

from graphapp.models.db import bulk, sql
from graphapp.store.writes.job_groups import move_new_rows
from graphapp.store.writes.versions import Label
from graphapp.util.ids import Name, run_key


class JobFacts(TypedDict):
    """The columns that RunRow and JobStatementRow share."""

    job_id: int
    job_version: bytes
    sql_id: int | None
    sql_shape: str | None
    code_id: int | None
    details_id: int | None


class RunRow(Struct, gc=False):
    """See graphapp.models.Run. The defaults are those of a parent that has not reported."""

    id: int
    run_key: int
    run_id: str
    job_id: int
    started_at: int
    until: int
    first_event_at: int
    last_event_at: int
    state: str = "NEW"
    placeholder: bool = True
    ended_at: int | None = None
    attempts: bytes | None = None
    completed: bool = False
    troubled: bool = False
    streaming: bool = False
    has_inputs: bool = False
    has_outputs: bool = False
    parent_key: int | None = None
    parent_run_id: str | None = None
    parent_job_id: int | None = None
    nominal_start: int | None = None
    nominal_end: int | None = None
    commit_seq: int | None = None
    error_id: int | None = None
    memo: bytes | None = None
    dependencies_id: int | None = None
    skipped_jobs: bytes | None = None
    context: bytes | None = None
    reused_key: int | None = None
    job_version: bytes | None = None
    sql_id: int | None = None
    sql_shape: str | None = None
    code_id: int | None = None
    details_id: int | None = None


class JobStatementRow(Struct, gc=False):
    event_id: int
    time: int
    digest: bytes
    edges_id: int | None
    job_id: int
    job_version: bytes
    sql_id: int | None
    sql_shape: str | None
    code_id: int | None
    details_id: int | None


class DatasetFacts(Struct, gc=False):
    """What an event's facets say of a dataset: the last columns of its Access or Observation row."""

    schema_id: int | None
    schema_shape: int | None
    row_count: int | None
    column_lineage_id: int | None
    metrics: bytes | None
    tests_id: int | None = None
    tests_failed: bool = False
    details_id: int | None = None


class AccessRow(Struct, gc=False):
    run_id: int
    time: int
    until: int
    streaming: bool
    writes: bool
    dataset_id: int
    name_id: int
    label: str | None
    label_key: int | None
    sources_id: int | None
    partitions: str | None
    facts: DatasetFacts


class ObservationRow(Struct, gc=False):
    event_id: int
    time: int
    digest: bytes
    dataset_id: int
    name_id: int
    label: str | None
    label_key: int | None
    dropped: bool
    facts: DatasetFacts


class StoredRun(NamedTuple):
    row: int
    run_id: str
    job: Name
    placeholder: bool
    streaming: bool
    first_event: int
    last_event: int
    memo: bytes | None
    context: bytes | None
    parent_run_id: str | None


class StoredAccess(NamedTuple):
    row: int
    name_key: int
    dataset: int
    label_key: int | None


def next_run_row() -> int:
    return bulk.next_id("graphapp_run")


def add_runs(rows: Sequence[RunRow]) -> None:
    bulk.insert_structs("graphapp_run", RunRow, rows)
    move_new_rows({row.job_id for row in rows})


def add_job_statements(rows: Sequence[JobStatementRow]) -> None:
    bulk.insert_structs("graphapp_jobstatement", JobStatementRow, rows)
    move_new_rows({row.job_id for row in rows})


def add_accesses(rows: Iterable[AccessRow]) -> None:
    _insert_with_facts("graphapp_access", AccessRow.__struct_fields__, rows)


def add_observations(rows: Sequence[ObservationRow]) -> None:
    _insert_with_facts("graphapp_observation", ObservationRow.__struct_fields__, rows)


def _insert_with_facts(table: str, fields: tuple[str, ...], rows: Iterable[AccessRow | ObservationRow]) -> None:
    flattened = (astuple(row)[:-1] + astuple(row.facts) for row in rows)
    bulk.insert(table, fields[:-1] + DatasetFacts.__struct_fields__, flattened)


def stored_runs(run_ids: Iterable[str]) -> list[StoredRun]:
    """The rows of these run ids, and of any other that shares a key with one."""
    rows = sql.fetch_in(
        "SELECT r.id, r.run_id, j.namespace, j.name, COALESCE(r.sent_job_id, r.job_id), r.placeholder, r.streaming, "
        "r.first_event_at, r.last_event_at, r.memo, r.context, r.parent_run_id FROM graphapp_run r "
        "LEFT JOIN graphapp_job j ON j.id = COALESCE(r.sent_job_id, r.job_id) WHERE r.run_key IN ({keys})",
        set(map(run_key, run_ids)),
    )
    return [
        StoredRun(row, run_id, Name(namespace, name, job), *rest) for row, run_id, namespace, name, job, *rest in rows
    ]


def run_ids_of(run_rows: Iterable[int]) -> set[str]:
    select = "SELECT run_id FROM graphapp_run WHERE id IN ({keys}) AND NOT placeholder"
    return {run_id for (run_id,) in sql.fetch_in(select, run_rows)}


def accesses_of_datasets(run_row: int, datasets: Iterable[int]) -> list[StoredAccess]:
    select = "SELECT id, name_id, dataset_id, label_key FROM graphapp_access"
    found = sql.fetch_in(f"{select} WHERE run_id = {run_row:d} AND dataset_id + 0 IN ({{keys}})", datasets)
    return list(map(StoredAccess._make, found))


def delete_runs(rows: Iterable[int]) -> None:
    sql.execute_in("DELETE FROM graphapp_run WHERE id IN ({keys})", rows)


def delete_accesses(run_rows: Collection[int]) -> set[Label]:
    """Returns the labels that they read."""
    return _delete_labelled("FROM graphapp_access WHERE run_id IN ({keys})", run_rows)


def delete_access_rows(rows: Iterable[int]) -> None:
    sql.execute_in("DELETE FROM graphapp_access WHERE id IN ({keys})", rows)


def delete_versions(run_rows: Collection[int]) -> set[Label]:
    """Returns the labels that they had."""
    return _delete_labelled("FROM graphapp_version WHERE run_id IN ({keys})", run_rows)


def _delete_labelled(rows: str, keys: Collection[int]) -> set[Label]:
    labels = sql.fetch_in(f"SELECT dataset_id, label_key {rows} AND label_key + 0 IS NOT NULL", keys)
    sql.execute_in(f"DELETE {rows}", keys)
    return set(map(Label._make, labels))


def extend_accesses(run_row: int, with_partitions: int, without: int) -> None:
    until = "CASE WHEN partitions IS NULL THEN %s ELSE %s END"
    values = (without, with_partitions)
    sql.execute(
        f"UPDATE graphapp_access SET until = {until} WHERE run_id = %s AND until <> {until}",
        (*values, run_row, *values),
    )


def raise_longest_runs(bounds: Iterable[tuple[int, int]]) -> None:
    """Make Job.longest_run at least these. Each is a job and a length."""
    highest = dict(sorted(bounds))
    bulk.update(bulk.Update("graphapp_job", "longest_run = p.column2", [*highest.items()], "longest_run < p.column2"))
