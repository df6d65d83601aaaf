"""One consistent view of the facts. Every read goes through it, and it loads each thing once."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from django.db import Error, connection

from graphapp.access.screening import read_contents, screen
from graphapp.access.veil import reader, veil
from graphapp.events.ids import Name, run_key, uuid_text
from graphapp.events.loads import unpack_partitions
from graphapp.events.times import earliest, latest
from graphapp.lineage.facts import AccessFact, DatasetRef, JobRef, RunFact
from graphapp.models import sql

ACCESS_COLUMNS = (
    "t.run_id, t.writes, t.dataset_id, t.name_id, t.time, t.until, t.label, "
    "t.schema_id, t.tests_id, t.details_id, t.row_count, t.column_lineage_id, t.sources_id, t.partitions"
)


class _RunRow(NamedTuple):
    id: int
    run_id: str
    job_id: int
    state: str
    started_at: int
    ended_at: int | None
    until: int
    first_event_at: int
    last_event_at: int
    completed: bool
    streaming: bool
    placeholder: bool
    has_inputs: bool
    has_outputs: bool
    attempts: bytes | None
    parent_run_id: str | None
    parent_job_id: int | None
    nominal_start: int | None
    nominal_end: int | None
    job_version: bytes | None
    sql_id: int | None
    error_id: int | None
    commit_seq: int | None
    details_id: int | None


class DatasetName(NamedTuple):
    """One of the names of a dataset."""

    name: Name
    sent: bool
    created_at: int
    updated_at: int


_SELECT_RUNS = f"SELECT {', '.join(_RunRow._fields)} FROM graphapp_run WHERE run_key IN ({{keys}})"
# Many index seeks in one statement look costly enough to compile, which takes far longer than running them.
_BEGIN_ON_POSTGRES = f"{sql.BEGIN_POSTGRES_SNAPSHOT}; SET LOCAL jit = off"
_decode_attempts = msgspec.json.Decoder(tuple[tuple[str, int, int | None], ...]).decode


def _missing(keys: Iterable[int | None], known: dict[int, Any]) -> set[int]:
    return {key for key in keys if key is not None and key not in known}


class History:
    """Each method takes many keys and asks the database at most once or twice. Do not change what it returns."""

    def __init__(self) -> None:
        self.screen = screen()
        self._datasets: dict[int, DatasetRef] = {}
        self._names: dict[int, list[DatasetName]] = {}
        self._jobs: dict[int, JobRef] = {}
        self._contents: dict[int, Any] = {}
        self._runs: dict[int, RunFact] = {}
        self._parts: dict[str, list[RunFact]] = {}
        self._accesses: dict[int, list[AccessFact]] = {}

    @cached_property
    def revision(self) -> int:
        """Grows with each commit. It is for caches, and is outside the invariant."""
        return next((revision for (revision,) in sql.fetch("SELECT revision FROM graphapp_store")), 0)

    @property
    def cache_key(self) -> Hashable:
        """Answers may be shared between histories that agree in this: the same facts, seen with the same rights."""
        return self.revision, reader().grants

    def loaded_keys(self) -> tuple[set[int], set[int]]:
        """Of the datasets and the jobs that were asked for so far."""
        return {dataset.key for dataset in self._datasets.values()}, set(self._jobs)

    def last_event_time(self, by: int = sql.AFTER_ALL) -> int:
        """0 if there is none by then."""
        return sql.fetch("SELECT MAX(time) FROM graphapp_event WHERE time <= %s", (by,))[0][0] or 0

    def datasets(self, name_keys: Iterable[int]) -> dict[int, DatasetRef]:
        """The dataset behind each name. Unknown names are left out."""
        keys = list(name_keys)
        select = (
            "SELECT n.id, d.id, d.namespace, d.name FROM graphapp_dataset n "
            "JOIN graphapp_dataset d ON d.id = n.shown_as_id WHERE n.id IN ({keys})"
        )
        for key, *shown in sql.fetch_in(select, _missing(keys, self._datasets)):
            self._datasets[key] = DatasetRef(*shown)
        return {key: self._datasets[key] for key in keys if key in self._datasets}

    def names(self, dataset_keys: Iterable[int]) -> dict[int, list[DatasetName]]:
        """Every name of each dataset, in sort order. Dated paths are left out, and their base has their times."""
        keys = list(dataset_keys)
        rows = sql.fetch_in(
            "SELECT d.namespace, d.name, d.id, d.sent, d.created_at, d.updated_at, d.shown_as_id, "
            "(SELECT MIN(f.created_at) FROM graphapp_dataset f WHERE f.base_id = d.id AND f.created_at > 0), "
            "(SELECT MAX(f.updated_at) FROM graphapp_dataset f WHERE f.base_id = d.id) "
            "FROM graphapp_dataset d WHERE d.shown_as_id IN ({keys}) AND d.base_id IS NULL",
            _missing(keys, self._names),
        )
        for row in sorted(rows):
            times = earliest(row[4], row[7] or 0), latest(row[5], row[8] or 0)
            self._names.setdefault(row[6], []).append(DatasetName(Name(*row[:3]), row[3], *times))
        return {key: self._names[key] for key in keys}

    def jobs(self, job_keys: Iterable[int | None]) -> dict[int, JobRef]:
        keys = list(job_keys)
        select = "SELECT id, namespace, name FROM graphapp_job WHERE id IN ({keys})"
        self._jobs.update((row[0], JobRef(*row)) for row in sql.fetch_in(select, _missing(keys, self._jobs)))
        return {key: self._jobs[key] for key in keys if key is not None and key in self._jobs}

    def contents(self, content_keys: Iterable[int | None]) -> dict[int | None, Any]:
        """Decoded schemas, SQL, details and so on. None is no key, so `.get(key)` gives None for it."""
        keys = list(content_keys)
        if missing := _missing(keys, self._contents):
            self._contents |= read_contents(missing, self.screen)
        return {key: self._contents[key] for key in keys if key is not None}

    def runs(self, run_rows: Iterable[int | None]) -> dict[int, RunFact]:
        rows = list(run_rows)
        # By way of the key, so that a run id's other jobs come too. As one query, PostgreSQL can plan it badly.
        keys = sql.fetch_in("SELECT run_key FROM graphapp_run WHERE id IN ({keys})", _missing(rows, self._runs))
        self._keep_runs(sql.fetch_in(_SELECT_RUNS, {key for (key,) in keys}))
        return {row: self._runs[row] for row in rows if row is not None}

    def runs_by_id(self, run_ids: Iterable[str]) -> dict[str, list[RunFact]]:
        """Each job's part in these run ids, in the jobs' sort order. Unknown ids are left out."""
        ids = list(run_ids)
        keys = {run_key(run_id) for run_id in ids if run_id not in self._parts}
        self._keep_runs(sql.fetch_in(_SELECT_RUNS, keys))
        return {run_id: self._parts[run_id] for run_id in ids if run_id in self._parts}

    def _keep_runs(self, fetched: list[sql.Row]) -> None:
        rows = {row[0]: _RunRow(*row) for row in fetched if row[0] not in self._runs}.values()
        jobs = self.jobs(key for row in rows for key in (row.job_id, row.parent_job_id))
        details = self.contents(row.details_id for row in rows)
        for row in sorted(rows, key=lambda row: (jobs[row.job_id].namespace, jobs[row.job_id].name)):
            attempts = _decode_attempts(row.attempts) if row.attempts else ((row.state, row.started_at, row.ended_at),)
            self._runs[row.id] = run = RunFact(
                row=row.id,
                run_id=row.run_id,
                job=jobs[row.job_id],
                state=row.state,
                start=row.started_at,
                end=row.ended_at,
                until=row.until,
                first_event=row.first_event_at,
                last_event=row.last_event_at,
                completed=row.completed,
                streaming=row.streaming,
                placeholder=row.placeholder,
                has_inputs=row.has_inputs,
                has_outputs=row.has_outputs,
                attempts=attempts,
                parent_run_id=row.parent_run_id,
                parent_job=None if row.parent_job_id is None else jobs[row.parent_job_id],
                nominal_start=row.nominal_start,
                nominal_end=row.nominal_end,
                job_version=uuid_text(row.job_version) if row.job_version else None,
                sql_key=row.sql_id,
                error_key=row.error_id,
                commit_seq=row.commit_seq,
                details=details.get(row.details_id, {}),
            )
            self._parts.setdefault(row.run_id, []).append(run)

    def accesses(self, run_rows: Iterable[int]) -> dict[int, list[AccessFact]]:
        """Each run's inputs and then its outputs, in sort order."""
        rows = list(run_rows)
        missing = _missing(rows, self._accesses)
        fetched = sql.fetch_in(f"SELECT {ACCESS_COLUMNS} FROM graphapp_access t WHERE run_id IN ({{keys}})", missing)
        self._accesses.update((row, []) for row in missing)
        for access in sorted(self.access_facts(fetched), key=_access_order):
            self._accesses[access.run_row].append(access)
        return {row: self._accesses[row] for row in rows}

    def access_facts(self, rows: list[sql.Row]) -> list[AccessFact]:
        """`rows` hold ACCESS_COLUMNS."""
        datasets = self.datasets(row[2] for row in rows)
        sources = self.sources(row[12] for row in rows)
        return [
            AccessFact(
                run, writes, datasets[dataset], *plain, sources=sources.get(exact), partitions=unpack_partitions(packed)
            )  # type: ignore[misc]
            for run, writes, dataset, *plain, exact, packed in rows
        ]

    def sources(self, content_keys: Iterable[int | None]) -> dict[int | None, frozenset[int]]:
        """Stored lists of name keys, as the keys of their datasets."""
        lists = self.contents(content_keys)
        datasets = self.datasets(key for names in lists.values() for key in names)
        return {key: frozenset(datasets[name].key for name in names) for key, names in lists.items()}


def _access_order(access: AccessFact) -> tuple[bool, str, str, int]:
    return access.writes, access.dataset.namespace, access.dataset.name, access.name_key


@contextmanager
def open_history() -> Iterator[History]:
    """A read-only snapshot: an answer never mixes the facts from before a commit with those after it."""
    with veil(lifted=False), _snapshot():
        yield History()


@contextmanager
def _snapshot() -> Iterator[None]:
    connection.ensure_connection()
    if connection.in_atomic_block or getattr(connection, "holds_snapshot", False):
        yield
        return
    connection.holds_snapshot = True  # type: ignore[attr-defined]
    try:
        # transaction.atomic() would take SQLite's write lock.
        sql.execute(_BEGIN_ON_POSTGRES if sql.is_postgres() else "BEGIN DEFERRED")
        yield
    finally:
        connection.holds_snapshot = False  # type: ignore[attr-defined]
        with suppress(Error):
            sql.execute("ROLLBACK")
