"""A dataset's versions, or a job's runs, as one ordered list in the database."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, NamedTuple

from graphapp.events.sql.fingerprint import HOUSEKEEPING_MARK
from graphapp.models.db import sql
from graphapp.store.datasets.versions import read_initial_versions
from graphapp.store.facts import DatasetRef, JobRef, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import tie_sql
from graphapp.store.runs.logical_dates import inherited
from graphapp.store.runs.run_identity import names_as_parent, unique_run_id
from graphapp.util.ids import uuid_text


class StopKey(NamedTuple):
    """A place in a track's order. With no `tie`, it is just after every stop of that time."""

    time: int
    tie: bytes | str | None = None


START = StopKey(sql.BEFORE_ALL)
END = StopKey(sql.AFTER_ALL)
Aspect = Literal["schema", "sql"]  # what a stop can change
# The test for a parent stands outside `inherited`, where it would nest deeper than SQLite's parser allows.
_LOGICAL_DATE = f"CASE WHEN r.parent_key IS NULL THEN r.nominal_start ELSE {inherited('nominal_start', 'r')} END"


class Condition(NamedTuple):
    """An SQL condition on a stop. A track's methods make these."""

    text: str
    params: tuple[Any, ...] = ()


class StopSummary(NamedTuple):
    place: int  # its time or its logical date, or 0
    time: int
    row: int
    stored_id: bytes | str
    row_count: float | None
    duration: int | None
    schema_shape: int | None
    sql_shape: str | None
    run_row: int
    run_start: int


class StopDetails(NamedTuple):
    label: str | None
    run_id: str | None
    state: str | None
    logical_date: int | None
    commit_seq: int | None
    job_details_key: int | None
    write_details_key: int | None  # only if the write named partitions


class ShapeReport(NamedTuple):
    """The shape of the schema or SQL that a stop reported, and the run that did."""

    shape: Any
    run_row: int
    run_start: int


class Columns(NamedTuple):
    """SQL expressions for what a stop has. Its run is `r`. A shape is null where none was reported."""

    time: str
    tie: str
    id: str
    label: str
    row_count: str
    duration: str
    schema_shape: str
    sql_shape: str
    row: str
    partitions: str  # the key of the details that name them


@dataclass(frozen=True)
class Track:
    subject: DatasetRef | JobRef
    columns: Columns
    table: str
    own: str  # picks the subject's rows
    run_join: str = ""
    initial: VersionFact | None = None  # the first stop, which has no row

    def node_id(self, stored_id: bytes | str) -> str:
        return f"run:{stored_id}" if isinstance(stored_id, str) else f"{self.subject.id}@{uuid_text(stored_id)}"

    def after(self, key: StopKey) -> Condition:
        time, tie = self.columns[:2]
        if key.tie is None:
            return Condition(f"{time} > %s", (key.time,))
        return Condition(f"{time} >= %s AND ({time} > %s OR {tie} > %s)", (key.time, *key))

    def before(self, key: StopKey, *, inclusive: bool = False) -> Condition:
        time, tie = self.columns[:2]
        if key.tie is None:
            return Condition(f"{time} <= %s", (key.time,))
        return Condition(f"{time} <= %s AND ({time} < %s OR {tie} {'<=' if inclusive else '<'} %s)", (key.time, *key))

    def dated(self, is_dated: bool = True) -> Condition:
        return Condition(f"{self.columns.time} {'<>' if is_dated else '='} 0")

    def differs(self, aspect: Aspect, shape: Any) -> Condition:
        return Condition(f"({self._shape(aspect)}) <> %s", (shape,))

    def _shape(self, aspect: Aspect) -> str:
        return self.columns.schema_shape if aspect == "schema" else self.columns.sql_shape

    def keys(self, *conditions: Condition, backwards: bool = False, limit: int, offset: int = 0) -> list[StopKey]:
        rows = self._select(self.columns[:2], *conditions, backwards=backwards, limit=limit, offset=offset)
        return list(map(StopKey._make, rows))

    def nearest(self, *conditions: Condition, backwards: bool = False, offset: int = 0) -> StopKey | None:
        return next(iter(self.keys(*conditions, backwards=backwards, limit=1, offset=offset)), None)

    def summaries(
        self, *conditions: Condition, by_logical_date: bool = False, backwards: bool = False, limit: int | None = None
    ) -> list[StopSummary]:
        """In the order of time, whichever of the two gives their `place`."""
        rows = self._select(self._summary_columns(by_logical_date), *conditions, backwards=backwards, limit=limit)
        return list(map(StopSummary._make, rows))

    def _summary_columns(self, by_logical_date: bool = False) -> tuple[str, ...]:
        own = self.columns
        place = f"COALESCE({_LOGICAL_DATE}, 0)" if by_logical_date else own.time
        facts = (own.time, own.row, own.id, own.row_count, own.duration, own.schema_shape, own.sql_shape)
        return (place, *facts, "r.id", "r.started_at")

    def samples(self, spans: Sequence[tuple[int, int]]) -> tuple[list[int], list[StopSummary]]:
        """How many stops each span of time has, and the first and last of each, in order."""
        own = self.columns
        within = f"FROM {self.table} WHERE {self.own} AND {own.time} BETWEEN p.since AND p.till"
        counts = sql.probe_values("since, till", spans, f"SELECT COUNT(*) {within}")
        firsts, lasts = (
            sql.probe_values(
                "since, till", spans, f"SELECT {own.row} {within} ORDER BY {own.time} {way}, {own.tie} {way} LIMIT 1"
            )
            for way in ("ASC", "DESC")
        )
        rows = dict.fromkeys(row for ends in zip(firsts, lasts, strict=True) for row in ends if row is not None)
        columns = ", ".join(self._summary_columns())
        select = f"SELECT {columns} FROM {self.table} {self.run_join} WHERE {own.row} IN ({{keys}})"
        found = {stop.row: stop for stop in map(StopSummary._make, sql.fetch_in(select, rows))}
        return counts, [found[row] for row in rows]

    def reports(
        self, aspect: Aspect, side: Condition, *, backwards: bool = False, limit: int = 1
    ) -> dict[StopKey, ShapeReport]:
        """The nearest stops that reported a shape, oldest first."""
        columns = (*self.columns[:2], shape := self._shape(aspect), "r.id", "r.started_at")
        rows = self._select(columns, side, Condition(f"({shape}) IS NOT NULL"), backwards=backwards, limit=limit)
        in_order = reversed(rows) if backwards else rows
        return {StopKey(time, tie): ShapeReport(shape, run, start) for time, tie, shape, run, start in in_order}

    def has_logical_dates(self, among_newest: int) -> bool:
        return any(date for (date,) in self._select([_LOGICAL_DATE], backwards=True, limit=among_newest))

    def details(self, rows: Sequence[int]) -> list[StopDetails]:
        """In the order given."""
        own = self.columns
        columns = f"{own.label}, r.run_id, r.state, {_LOGICAL_DATE}, r.commit_seq, r.details_id, {own.partitions}"
        select = f"SELECT {own.row}, {columns} FROM {self.table} {self.run_join} WHERE {own.row} IN ({{keys}})"
        found = {row: StopDetails(*values) for row, *values in sql.fetch_in(select, rows)}
        return [found[row] for row in rows]

    def _select(
        self,
        columns: Sequence[str],
        *conditions: Condition,
        backwards: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[sql.Row]:
        """The database walks its index from the nearer end of the conditions, and stops at the limit."""
        where, params = self._where(conditions)
        order = ", ".join(f"{column} DESC" if backwards else column for column in self.columns[:2])
        page = "" if limit is None else f"LIMIT {limit:d} OFFSET {offset:d}"
        source = f"{self.table} {self.run_join}"
        return sql.fetch(f"SELECT {', '.join(columns)} FROM {source} WHERE {where} ORDER BY {order} {page}", params)

    def time_of(self, place: int, *conditions: Condition, backwards: bool = False) -> int | None:
        """That of the stop at this place, from 1. The index alone gives it."""
        (where, params), time = self._where(conditions), self.columns.time
        order = f"ORDER BY {time} {'DESC' if backwards else 'ASC'} LIMIT 1 OFFSET {place - 1:d}"
        return next(
            (found for (found,) in sql.fetch(f"SELECT {time} FROM {self.table} WHERE {where} {order}", params)), None
        )

    def count(self, *conditions: Condition) -> int:
        """Of the stops that have a row."""
        where, params = self._where(conditions)
        return sql.count(f"FROM {self.table} WHERE {where}", params)

    def _where(self, conditions: Sequence[Condition]) -> tuple[str, list[Any]]:
        return " AND ".join([self.own, *(condition.text for condition in conditions)]), [
            p for condition in conditions for p in condition.params
        ]


def track_of(history: History, subject: DatasetRef | JobRef) -> Track:
    if isinstance(subject, JobRef):
        return Track(subject, _run_columns(), "graphapp_run r", f"r.job_id = {subject.key:d}")
    return Track(
        subject,
        _version_columns(),
        "graphapp_version v",
        f"v.dataset_id = {subject.key:d} AND NOT v.merged",
        run_join="LEFT JOIN graphapp_run r ON r.id = v.run_id",
        initial=read_initial_versions(history, [subject]).get(subject.key),
    )


def steady_datasets(dataset_keys: Sequence[int], start: int, until: int, most: int) -> set[int]:
    """Those whose versions between two times, if no more than `most`, all have the shapes of the one before them."""
    own, columns = "v.dataset_id = p.dataset AND NOT v.merged", _version_columns()
    before = f"SELECT v.time FROM graphapp_version v WHERE {own} AND v.time <= p.since ORDER BY v.time DESC LIMIT 1"
    shapes = (
        f"SELECT {columns.schema_shape} AS of_schema, {columns.sql_shape} AS of_sql "
        f"FROM graphapp_version v LEFT JOIN graphapp_run r ON r.id = v.run_id WHERE {own} "
        f"AND v.time BETWEEN COALESCE(({before}), p.since) AND p.till LIMIT {most + 1:d}"
    )
    alike = (
        f"(COUNT({shape}) = 0 OR (COUNT({shape}) = COUNT(*) AND MIN({shape}) = MAX({shape})))"
        for shape in ("of_schema", "of_sql")
    )
    test = f"SELECT COUNT(*) BETWEEN 1 AND {most:d} AND {' AND '.join(alike)} FROM ({shapes}) shapes"
    probes = [(key, start, until) for key in dataset_keys]
    return set(compress(dataset_keys, sql.probe_values("dataset, since, till", probes, test)))


def _version_columns() -> Columns:
    duration = "CASE WHEN NOT v.is_stream THEN r.ended_at - r.started_at END"
    write = "FROM graphapp_access a WHERE a.run_id = v.run_id AND a.writes AND a.name_id = v.name_id"
    partitions = f"CASE WHEN v.partitions IS NOT NULL THEN (SELECT MAX(a.details_id) {write}) END"
    shapes = "v.schema_shape", _sql_shape()
    return Columns("v.time", "v.tiebreak", "v.uuid", "v.label", "v.row_count", duration, *shapes, "v.id", partitions)


def _run_columns() -> Columns:
    outputs = "FROM graphapp_access a WHERE a.run_id = r.id AND a.writes"
    # A total in floating point, because the sum of 64-bit counts can overflow.
    rows = f"(SELECT SUM(CAST(a.row_count AS DOUBLE PRECISION)) {outputs})"
    # A sum of hashes, shortened so as not to overflow, needs no sorting. With one schema missing, all are unknown.
    schemas = f"(SELECT CASE WHEN COUNT(*) = COUNT(a.schema_shape) THEN SUM(a.schema_shape / 1048576) END {outputs})"
    wrote = "CASE WHEN r.has_outputs AND (r.completed OR r.streaming) THEN {} END".format
    duration = "r.ended_at - r.started_at"
    shapes = wrote(schemas), _sql_shape()
    return Columns(
        "r.started_at", tie_sql("r"), unique_run_id("r"), "NULL", wrote(rows), duration, *shapes, "r.id", "NULL"
    )


def _sql_shape() -> str:
    """A run's own, else those of its children that name no dataset. A run that stopped early ran only some of those."""
    children = (
        "FROM graphapp_run c WHERE c.parent_key = r.run_key AND c.parent_run_id = r.run_id "
        f"AND substr(c.sql_shape, 1, 1) <> '{HOUSEKEEPING_MARK}' AND NOT c.has_inputs AND NOT c.has_outputs "
        f"AND {names_as_parent('c', 'r.job_id')}"
    )
    in_order = f"SELECT c.sql_shape AS shape {children} ORDER BY c.started_at, c.run_id, c.job_id"
    joined = "string_agg(shape, ',')" if sql.is_postgres() else "group_concat(shape)"
    # Most runs have no such child, and asking that first saves setting up a sort for each.
    # The OFFSET keeps PostgreSQL from answering it with a hash of the whole table.
    return (
        "CASE WHEN r.sql_shape IS NOT NULL THEN r.sql_shape "
        f"WHEN r.completed AND EXISTS (SELECT 1 {children} LIMIT 1 OFFSET 0) "
        f"THEN (SELECT {joined} FROM ({in_order}) shapes) END"
    )
