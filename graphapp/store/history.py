"""One consistent view of the facts. Every read goes through it, and it loads each thing once."""

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
from django.db import Error, connection
from django.utils.functional import cached_property  # Python 3.11's has one lock for all instances

from graphapp.events.write_modes import unpack_partitions
from graphapp.models.db import sql
from graphapp.models.db.prepared_statements import preparing
from graphapp.store.access_until import until_of
from graphapp.store.facts import AccessFact, DatasetRef, JobRef, RunFact, RunState
from graphapp.store.security.event_filter import current_filter
from graphapp.store.security.row_security import reader, row_filter
from graphapp.store.security.unfiltered import revision_and_last_event
from graphapp.store.security.visible_rows import WITHHELD_ERROR
from graphapp.store.store_features import StoreFeatures, find_features
from graphapp.util.ids import Name, run_key, uuid_text
from graphapp.util.times import CLOCK_SKEW, earliest, end_of_present, latest

_ACCESS_COLUMNS = (
    f"t.dataset_id, t.run_id, t.writes, t.name_id, t.time, {until_of('t')}, t.label, "
    "t.schema_id, t.tests_id, t.details_id, t.row_count, t.column_lineage_id, t.sources_id, t.partitions"
)
RUN_COLUMNS = (
    "t.id, t.run_id, t.job_id, t.parent_job_id, t.details_id, t.error_id, "
    "(SELECT 1 FROM graphapp_run o WHERE o.run_key = t.run_key AND o.id <> t.id LIMIT 1), t.state, t.started_at, "
    "t.ended_at, t.until, t.first_event_at, t.last_event_at, t.completed, t.streaming, t.placeholder, t.has_inputs, "
    "t.has_outputs, t.attempts, t.parent_run_id, t.nominal_start, t.nominal_end, t.job_version, t.sql_id, t.commit_seq"
)


class _RunRow(msgspec.Struct, gc=False):
    """RUN_COLUMNS, split into those that lead to other rows, and the rest."""

    row: int
    run_id: str
    job: int
    parent_job: int | None
    details: int | None
    error: int | None
    shares_key: int | None  # true if other rows have its run key
    rest: sql.Row


def _run_rows(rows: list[sql.Row]) -> list[_RunRow]:
    return [_RunRow(*row[:7], row[7:]) for row in rows]  # type: ignore[call-arg]


class DatasetName(msgspec.Struct, frozen=True, gc=False):
    """One of the names of a dataset."""

    name: Name
    sent: bool
    created_at: int
    updated_at: int


_SELECT_DATASETS = (
    "SELECT n.id, d.id, d.namespace, d.name, d.shares_id FROM graphapp_dataset n "
    "JOIN graphapp_dataset d ON d.id = n.shown_as_id WHERE n.id IN ({keys})"
)
_OTHER_JOB_NAMES = "FROM graphapp_job o WHERE o.joined_to_id = j.id AND o.same_as_id IS NULL"
_SELECT_JOBS = (
    "SELECT n.id, j.id, j.namespace, j.name, j.shares_id, j.created_at, j.updated_at, "
    f"(SELECT MIN(NULLIF(o.created_at, 0)) {_OTHER_JOB_NAMES}), (SELECT MAX(o.updated_at) {_OTHER_JOB_NAMES}) "
    "FROM graphapp_job n JOIN graphapp_job j ON j.id = COALESCE(n.joined_to_id, n.id) WHERE n.id IN ({keys})"
)
_SELECT_RUNS = f"SELECT {RUN_COLUMNS} FROM graphapp_run t WHERE"
_SELECT_ACCESSES = f"SELECT {_ACCESS_COLUMNS} FROM graphapp_access t WHERE run_id IN ({{keys}})"
# By default PostgreSQL prices a seek as on a spinning disk. It would then scan tables that are in memory, compile a
# statement of many seeks, which takes far longer than running it, and plan a prepared statement anew each time.
_PLANNING = ("jit = off", "random_page_cost = 1.1", "plan_cache_mode = force_generic_plan")
_BEGIN_ON_POSTGRES = "; SET LOCAL ".join((sql.BEGIN_POSTGRES_SNAPSHOT, *_PLANNING))
_decode_attempts = msgspec.json.Decoder(tuple[tuple[RunState, int, int | None], ...]).decode
_access_order = attrgetter("writes", "dataset.namespace", "dataset.name", "name_key")


def _missing(keys: Iterable[int | None], known: dict[int, Any]) -> set[int]:
    missing: set[Any] = set(keys).difference(known)
    missing.discard(None)
    return missing


class History:
    """Each method takes many keys and asks the database at most once or twice. Do not change what it returns."""

    def __init__(self) -> None:
        self.opened = time.monotonic()
        self.event_filter = current_filter()
        self._present = end_of_present()
        self._datasets: dict[int, DatasetRef] = {}
        self._names: dict[int, list[DatasetName]] = {}
        self._jobs: dict[int, JobRef] = {}
        self._job_times: dict[int, tuple[int, int]] = {}
        self._contents: dict[int, Any] = {}
        self._runs: dict[int, RunFact] = {}
        self._parts: dict[str, list[RunFact]] = {}
        self._accesses: dict[int, list[AccessFact]] = {}
        self._outputs: dict[int, list[AccessFact]] = {}
        self._memos: dict[Hashable, dict[Any, Any]] = {}

    def memo(self, *question: Hashable) -> dict[Any, Any]:
        """Where a function keeps its answers to one question, so that a walk and its reply both pay once."""
        return self._memos.setdefault(question, {})

    @cached_property
    def has(self) -> StoreFeatures:
        return find_features()

    @cached_property
    def revision(self) -> int:
        """Grows with each commit, and when a future event's time comes. It is for caches, and outside the invariant."""
        committed, last_event = revision_and_last_event(self._present)
        return max(committed, last_event - CLOCK_SKEW)

    def as_of(self, at: int | None) -> int:
        """The time that a question is about: the one asked for, else the present."""
        return self._present if at is None else at

    @property
    def cache_key(self) -> Hashable:
        """Answers may be shared between histories that agree in this: the same facts, seen with the same rights."""
        return self.revision, reader().grants

    def loaded_keys(self) -> tuple[set[int], set[int]]:
        """Of the datasets and the jobs that were asked for so far."""
        return {dataset.key for dataset in self._datasets.values()}, {job.key for job in self._jobs.values()}

    def datasets(self, name_keys: Iterable[int]) -> dict[int, DatasetRef]:
        """The dataset behind each name. Unknown names are left out."""
        keys = list(name_keys)
        known = self.known_datasets(keys)
        return {key: known[key] for key in keys if key in known}

    def known_datasets(self, name_keys: Iterable[int]) -> dict[int, DatasetRef]:
        """As `datasets`, among all the others that were loaded before. It spares a copy."""
        known = self._datasets
        if missing := _missing(name_keys, known):
            for key, shown_as, namespace, name, shared in sql.fetch_in(_SELECT_DATASETS, missing):
                known[key] = DatasetRef(shown_as, namespace, name, bool(shared))
        return known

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
        for namespace, name, key, sent, first, last, shown_as, first_path, last_path in sorted(rows):
            if last_path is not None:
                first, last = earliest(first, first_path or 0), latest(last, last_path)
            self._names.setdefault(shown_as, []).append(DatasetName(Name(namespace, name, key), sent, first, last))
        return {key: self._names[key] for key in keys}

    def jobs(self, job_keys: Iterable[int | None]) -> dict[int, JobRef]:
        """The job behind each name. Unknown names are left out."""
        keys = list(job_keys)
        known = self._known_jobs(keys)
        return {key: known[key] for key in keys if key in known}

    def job_times(self, job_keys: Iterable[int]) -> dict[int, tuple[int, int]]:
        """When each job was first and last named."""
        return {key: self._job_times[key] for key in self.jobs(job_keys)}

    def _known_jobs(self, job_keys: Iterable[int | None]) -> dict[int, JobRef]:
        if missing := _missing(job_keys, self._jobs):
            rows = sql.fetch_in(_SELECT_JOBS, missing)
            for key, shown_as, namespace, name, shared, first, last, others_first, others_last in rows:
                self._jobs[key] = JobRef(shown_as, namespace, name, bool(shared))
                self._job_times[key] = earliest(first, others_first or 0), latest(last, others_last or 0)
        return self._jobs

    def contents(self, content_keys: Iterable[int | None]) -> dict[int | None, Any]:
        """Decoded schemas, SQL, details and so on. None is no key, so `.get(key)` gives None for it."""
        keys = list(content_keys)
        if missing := _missing(keys, self._contents):
            self._contents |= self.event_filter.contents(missing)
        return {key: self._contents[key] for key in keys if key is not None}

    def runs(self, run_rows: Iterable[int | None]) -> dict[int, RunFact]:
        rows = list(run_rows)
        known = self._known_runs(rows)
        return {row: known[row] for row in rows if row is not None}

    def visible_runs(self, run_rows: Iterable[int | None]) -> dict[int, RunFact]:
        """As `runs`, for rows that did not come from this history. Those that it cannot see are left out."""
        rows = list(run_rows)
        known = self._known_runs(rows)
        return {row: known[row] for row in rows if row in known}

    def _known_runs(self, rows: list[int | None]) -> dict[int, RunFact]:
        if missing := _missing(rows, self._runs):
            self.keep_runs(sql.fetch_in(f"{_SELECT_RUNS} t.id IN ({{keys}})", missing))
        return self._runs

    def runs_by_id(self, run_ids: Iterable[str]) -> dict[str, list[RunFact]]:
        """Each job's part in these run ids, in the jobs' sort order. Unknown ids are left out."""
        ids, known = list(run_ids), self._parts
        if missing := set(ids).difference(known):
            self._keep_whole_runs(self._fetch_runs(set(map(run_key, missing))))
        return {run_id: known[run_id] for run_id in ids if run_id in known}

    def parts_of(self, run: RunFact) -> list[RunFact]:
        """For a run that this history gave: the parts of the jobs in its namespace, which are shown as one run."""
        parts = self._parts[run.run_id]
        return [part for part in parts if part.job.namespace == run.job.namespace] if run.shares_id else parts

    def keep_runs(self, fetched: list[sql.Row]) -> list[RunFact]:
        """Turn rows of RUN_COLUMNS into facts, and remember them. Each run id's other jobs are loaded too."""
        rows = _run_rows(fetched)
        shared = {run_key(one.run_id) for one in rows if one.shares_key and one.row not in self._runs}
        self._keep_whole_runs(rows + self._fetch_runs(shared) if shared else rows)
        return [self._runs[one.row] for one in rows]

    def _fetch_runs(self, keys: set[int]) -> list[_RunRow]:
        return _run_rows(sql.fetch_in(f"{_SELECT_RUNS} t.run_key IN ({{keys}})", keys))

    def _keep_whole_runs(self, fetched: list[_RunRow]) -> None:
        rows = {one.row: one for one in fetched if one.row not in self._runs}.values()
        if not rows:
            return
        jobs = self._known_jobs([one.job for one in rows] + [one.parent_job for one in rows])
        details = self.contents({one.details for one in rows})
        hidden_errors = self.event_filter.runs_with_hidden_errors([one.row for one in rows if one.error is not None])
        shared = {(one.run_id, jobs[one.job].namespace) for one in rows if one.shares_key}
        namespaces = Counter(run_id for run_id, _ in shared)
        for one in rows:
            state, start, end, *as_stored, attempts, parent, nominal_start, nominal_end, version, query, seq = one.rest
            self._runs[one.row] = run = RunFact(
                one.row,
                one.run_id,
                jobs[one.job],
                state,
                start,
                end,
                *as_stored,
                _decode_attempts(attempts) if attempts else ((state, start, end),),
                parent,
                None if one.parent_job is None else jobs[one.parent_job],
                nominal_start,
                nominal_end,
                uuid_text(version) if version else None,
                query,
                WITHHELD_ERROR if one.row in hidden_errors else one.error,
                details.get(one.details, {}),
                seq,
                bool(one.shares_key) and namespaces[one.run_id] > 1,
            )  # type: ignore[call-arg]
            self._parts.setdefault(run.run_id, []).append(run)
        for run_id in namespaces:
            self._parts[run_id].sort(key=lambda part: (part.job.namespace, part.job.name))

    def accesses(self, run_rows: Iterable[int]) -> dict[int, list[AccessFact]]:
        """Each run's inputs and then its outputs, in sort order."""
        return self._keep_accesses(list(run_rows), self._accesses, _SELECT_ACCESSES)

    def outputs(self, run_rows: Iterable[int]) -> dict[int, list[AccessFact]]:
        """As `accesses`, without the inputs, which are most of them."""
        rows, known = list(run_rows), self._outputs
        for row, accesses in self.loaded_accesses(_missing(rows, known)).items():
            known[row] = [access for access in accesses if access.writes]
        return self._keep_accesses(rows, known, f"{_SELECT_ACCESSES} AND writes")

    def _keep_accesses(
        self, rows: list[int], known: dict[int, list[AccessFact]], select: str
    ) -> dict[int, list[AccessFact]]:
        if missing := _missing(rows, known):
            fetched = self._access_facts(sql.fetch_in(select, missing))
            known |= {row: [] for row in missing}
            for access in fetched:
                known[access.run_row].append(access)
            for row in missing:
                known[row].sort(key=_access_order)
        return {row: known[row] for row in rows}

    def writes(self, run_rows: Iterable[int]) -> dict[tuple[int, int], AccessFact]:
        """The runs' outputs, by run row and name key."""
        outputs = chain.from_iterable(self.outputs(run_rows).values())
        return {(access.run_row, access.name_key): access for access in outputs}

    def loaded_accesses(self, run_rows: Iterable[int]) -> dict[int, list[AccessFact]]:
        """As `accesses`, leaving out the runs that would need a query."""
        return {row: self._accesses[row] for row in run_rows if row in self._accesses}

    def _access_facts(self, rows: list[sql.Row]) -> list[AccessFact]:
        """`rows` hold _ACCESS_COLUMNS: a dataset's key, fields as they are stored, the sources and the partitions."""
        datasets = self.known_datasets([row[0] for row in rows])
        sources = self.sources({row[-2] for row in rows})
        return [
            AccessFact(datasets[row[0]], *row[1:-2], sources.get(row[-2]), unpack_partitions(row[-1]))  # type: ignore[call-arg]
            for row in rows
        ]

    def sources(self, content_keys: Iterable[int | None]) -> dict[int | None, frozenset[int]]:
        """Stored lists of name keys, as the keys of their datasets."""
        lists = self.contents(content_keys)
        datasets = self.datasets(key for names in lists.values() for key in names)
        return {key: frozenset(datasets[name].key for name in names) for key, names in lists.items()}


@contextmanager
def open_history() -> Iterator[History]:
    """A read-only snapshot: an answer never mixes the facts from before a commit with those after it."""
    with row_filter(lifted=False), _snapshot(), preparing() if sql.is_postgres() else nullcontext():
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
