"""Find the reports of a dataset's schema that differ from the one before.

No index leads to the changes. So reports are compared a page at a time while the shape is changing, and once it has
settled, the database alone looks for the next one that differs, at a small part of the cost.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.facts import DatasetRef
from graphapp.store.runs.jobs import jobs_around
from graphapp.store.security.unfiltered import ruling_out

FIRST_PAGE = 32
_LARGEST_PAGE = 4096


class SchemaReport(NamedTuple):
    time: int
    reporter: str
    tiebreak: bytes | int
    series: int  # what it is compared within: a reader's job, else 0
    schema: int
    shape: int
    run_row: int | None
    version: bytes | None


class ShapeChange(NamedTuple):
    """A report whose column names or types differ from those of the one before."""

    report: SchemaReport
    previous: int | None  # the schema that it differs from


class _Source(NamedTuple):
    """SQL for the reports in a table, `t`."""

    columns: str
    rows: str

    def time(self, test: str, order: str = "t.time", offset: int = 0) -> int | None:
        found = sql.fetch(f"SELECT t.time {self.rows} AND {test} ORDER BY {order} LIMIT 1 OFFSET {offset:d}")
        return next((time for (time,) in found), None)


def _of_run(column: str) -> str:
    return f"(SELECT r.{column} FROM graphapp_run r WHERE r.id = t.run_id)"


_SCHEMA = "t.schema_id, t.schema_shape"
_READ_COLUMNS = f"t.time, 'reader', {_of_run('run_key')}, {_of_run('job_id')}, {_SCHEMA}, t.run_id, NULL"


def steady_sources(dataset_keys: Sequence[int]) -> set[int]:
    """Those that have no written version and no dataset event, and whose readers have all reported one shape."""
    own = "t WHERE t.dataset_id = p.dataset"
    shapes = f"SELECT MIN(t.schema_shape) = MAX(t.schema_shape) FROM graphapp_access {own} AND NOT t.writes"
    stated = " OR ".join(
        f"(SELECT 1 FROM graphapp_{table} {own} {more} LIMIT 1) IS NOT NULL"
        for table, more in (("version", "AND t.time <> 0"), ("observation", ""))
    )
    test = f"CASE WHEN {stated} THEN FALSE ELSE COALESCE(({shapes}), TRUE) END"
    with ruling_out():
        return set(compress(dataset_keys, sql.probe_values("dataset", [(key,) for key in dataset_keys], test)))


class ShapeChanges:
    """Finds where a dataset's schema changed. Each method gives the newest `limit`, oldest first."""

    def __init__(self, dataset: DatasetRef, limit: int) -> None:
        self._key, self._limit = dataset.key, limit
        own = f"t WHERE t.dataset_id = {dataset.key:d} AND t.schema_shape IS NOT NULL"
        self._writes = _Source(
            f"t.time, 'writer', t.tiebreak, 0, {_SCHEMA}, t.run_id, t.uuid",
            f"FROM graphapp_version {own} AND NOT t.merged AND t.run_id + 0 IS NOT NULL",
        )
        self._events = _Source(
            f"t.time, 'event', t.digest, 0, {_SCHEMA}, NULL, NULL", f"FROM graphapp_observation {own}"
        )
        self._reads = _Source(_READ_COLUMNS, f"FROM graphapp_access {own} AND NOT t.writes")

    def stated(self) -> list[ShapeChange]:
        """By writers and dataset events."""
        differences = self._differences([self._writes, self._events], set(), sql.BEFORE_ALL, sql.AFTER_ALL)
        return list(deque(differences, self._limit))

    def read(self) -> list[ShapeChange]:
        """By readers, before the first writer to report a schema and after the last."""
        jobs = jobs_around([self._key], JobEdge.Role.READS)[self._key]
        first = self._writes.time("TRUE")
        differences = deque(
            self._differences([self._reads], jobs, sql.BEFORE_ALL, sql.AFTER_ALL if first is None else first - 1),
            self._limit,
        )
        if first is not None and (last := self._writes.time("TRUE", "t.time DESC")) is not None:
            later = list(self._differences([self._reads], jobs, last, sql.AFTER_ALL))
            newcomers = {difference.report.series for difference in later if difference.previous is None}
            earlier = {read.series: read for read in self._reads_of(newcomers, sql.BEFORE_ALL, last, "DESC")}
            for report, previous in later:
                if previous is not None or not (before := earlier.get(report.series)):
                    differences.append(ShapeChange(report, previous))
                elif before.shape != report.shape:
                    differences.append(ShapeChange(report, before.schema))
        return list(differences)

    def _differences(self, sources: list[_Source], jobs: set[int], after: int, until: int) -> Iterator[ShapeChange]:
        latest: dict[int, SchemaReport] = {}
        for report in self._candidates(sources, jobs, after, until, latest):
            before, latest[report.series] = latest.get(report.series), report
            if before is None or before.shape != report.shape:
                yield ShapeChange(report, before and before.schema)

    def _candidates(
        self, sources: list[_Source], jobs: set[int], after: int, until: int, latest: dict[int, SchemaReport]
    ) -> Iterator[SchemaReport]:
        """In order, every report that may be a change. The caller keeps each series' last one in `latest`."""

        def first_time(test: str, offset: int = 0) -> int:
            times = (
                source.time(f"t.time > {after:d} AND t.time <= {until:d} AND {test}", offset=offset)
                for source in sources
            )
            return min((time for time in times if time is not None), default=until + 1)

        # With a page as long as there are jobs, asking about each job costs no more than the page did.
        size = smallest = max(FIRST_PAGE, len(jobs))
        while after < until:
            end = min(first_time("TRUE", size - 1), until)
            during = f"t.time > {after:d} AND t.time <= {end:d}"
            page = [
                SchemaReport(*row)
                for one in sources
                for row in sql.fetch(f"SELECT {one.columns} {one.rows} AND {during}")
            ]
            yield from sorted(page, key=_order)
            after, size = end, max(smallest, min(2 * size, _LARGEST_PAGE))
            if after < until and len(shapes := {report.shape for report in page}) == 1:
                shape = shapes.pop()
                end = first_time(f"t.schema_shape <> {shape:d}") - 1
                behind = {job for job in jobs if job not in latest or latest[job].shape != shape}
                yield from self._reads_of(behind, after, end, "ASC")
                after, size = end, smallest

    def _reads_of(self, jobs: set[int], after: int, until: int, direction: str) -> list[SchemaReport]:
        """Each job's first report in that time, or its last."""
        rows = sql.probe_values(
            "job, since, till",
            [(job, after, until) for job in jobs],
            "SELECT a.id FROM graphapp_run r CROSS JOIN graphapp_access a WHERE r.job_id = p.job "
            "AND r.started_at > p.since AND r.started_at <= p.till AND a.run_id = r.id AND NOT a.writes "
            f"AND a.dataset_id + 0 = {self._key:d} AND a.schema_id IS NOT NULL "
            f"ORDER BY r.started_at {direction}, r.run_key {direction}, a.schema_id {direction} LIMIT 1",
        )
        select = f"SELECT {_READ_COLUMNS} FROM graphapp_access t WHERE t.id IN ({{keys}})"
        return sorted((SchemaReport(*row) for row in sql.fetch_in(select, filter(None, rows))), key=_order)


def _order(report: SchemaReport) -> tuple[object, ...]:
    return report[:5]
