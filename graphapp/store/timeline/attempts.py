"""The failed, aborted and unfinished attempts to write a dataset or to run a job."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.runs.jobs import jobs_around
from graphapp.store.runs.logical_dates import inherited
from graphapp.store.runs.run_identity import unique_run_id

_FIRST_PAGE = 2
_COLUMNS = (
    f"{inherited('nominal_start', 't')}, t.run_id, {unique_run_id('t')}, t.job_id, t.streaming, t.attempts, t.state, "
    "t.started_at, t.ended_at"
)
_decode_attempts = msgspec.json.Decoder(list[tuple[str, int, int | None]]).decode


class Attempt(NamedTuple):
    """These sort by time and then run id."""

    time: int  # its end, or its start while it is open
    run_id: str
    start: int
    state: str
    job_key: int
    logical_date: int  # 0 if it has none
    node_id: str

    @property
    def failed(self) -> bool:
        return self.state in ("FAILED", "ABORTED")


class _Run(NamedTuple):
    logical_date: int | None
    run_id: str
    unique_id: str
    job_key: int
    streaming: bool
    attempts: bytes | None  # if there were several
    state: str
    start: int
    end: int | None


class Attempts:
    """Reads only the index of troubled runs, and only near the times asked for."""

    def __init__(self, history: History, subject: DatasetRef | JobRef) -> None:
        if isinstance(subject, JobRef):
            jobs, aimed = {subject.key}, "TRUE"
        else:
            jobs = jobs_around([subject.key], JobEdge.Role.WRITES)[subject.key]
            # dbt's FAIL lists no output. The OFFSET keeps PostgreSQL from hashing the whole table.
            aimed = (
                "(NOT t.has_outputs OR EXISTS (SELECT 1 FROM graphapp_access a "
                f"WHERE a.run_id = t.id AND a.writes AND a.dataset_id + 0 = {subject.key:d} LIMIT 1 OFFSET 0))"
            )
        # By job, how far an attempt can lie from its run's start.
        self._reach: dict[int, int] = dict(
            sql.fetch_in("SELECT id, longest_run FROM graphapp_job WHERE id IN ({keys})", jobs)
        )
        self._troubled = f"t.troubled AND NOT t.placeholder AND {aimed}"

    def between(self, start: int, end: int) -> list[Attempt]:
        found = self._runs({job: (start - reach, end + reach) for job, reach in self._reach.items()})
        return sorted(attempt for rows in found.values() for attempt in _attempts(rows) if start <= attempt.time <= end)

    def of_run(self, run_rows: list[int]) -> list[Attempt]:
        rows = sql.fetch_in(
            f"SELECT {_COLUMNS} FROM graphapp_run t WHERE t.id IN ({{keys}}) AND {self._troubled}", run_rows
        )
        return sorted(attempt for attempt in _attempts(map(_Run._make, rows)) if attempt.job_key in self._reach)

    def nearest(
        self, time: int, run_id: str | None = None, *, backwards: bool = False, dated: bool = False
    ) -> Attempt | None:
        """The first beyond a time. With a run id, the first of another run beyond that run's place at that time."""
        sign = -1 if backwards else 1

        def is_beyond(attempt: Attempt) -> bool:
            if attempt.run_id == run_id or (dated and not attempt.time):
                return False
            if attempt.time != time or run_id is None:
                return sign * attempt.time > sign * time
            return (attempt.run_id < run_id) == backwards

        # A run's attempts lie on either side of its start, so read runs until the rest are all further than the best.
        starts = {
            job: (sql.BEFORE_ALL, time + reach) if backwards else (time - reach, sql.AFTER_ALL)
            for job, reach in self._reach.items()
        }
        best, limit = None, _FIRST_PAGE
        while starts:
            found = self._runs(starts, f"ORDER BY t.started_at {'DESC' if backwards else 'ASC'} LIMIT {limit:d}")
            beyond = [attempt for rows in found.values() for attempt in _attempts(rows) if is_beyond(attempt)]
            best = (max if backwards else min)(filter(None, [best, *beyond]), default=None)
            for job, rows in found.items():
                if len(rows) < limit or (
                    best and sign * best.time < max(sign * run.start for run in rows) - self._reach[job]
                ):
                    del starts[job]
            limit *= 8
        return best

    def _runs(self, starts: dict[int, tuple[int, int]], order: str = "") -> dict[int, list[_Run]]:
        """By job, those that started between its two times."""
        clauses = f"WHERE t.job_id = p.job AND t.started_at BETWEEN p.since AND p.till AND {self._troubled} {order}"
        probes = [(job, *times) for job, times in starts.items()]
        found = sql.probe_rows("job, since, till", probes, "graphapp_run", _COLUMNS, clauses)
        return {job: list(map(_Run._make, rows)) for job, rows in zip(starts, found, strict=True)}


def _attempts(rows: Iterable[_Run]) -> Iterator[Attempt]:
    for run in rows:
        for state, start, end in _decode_attempts(run.attempts) if run.attempts else [(run.state, run.start, run.end)]:
            # A stream is meant to stay open.
            if state != "COMPLETED" and not (run.streaming and end is None):
                time = start if end is None else end
                yield Attempt(
                    time, run.run_id, start, state, run.job_key, run.logical_date or 0, f"run:{run.unique_id}"
                )
