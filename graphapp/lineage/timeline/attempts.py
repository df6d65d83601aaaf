"""The failed, aborted and unfinished attempts to write a dataset or to run a job."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from graphapp.lineage.facts import DatasetRef, JobRef
from graphapp.lineage.history import History
from graphapp.lineage.jobs import jobs_around
from graphapp.lineage.timeline.track import LOGICAL_DATE
from graphapp.models import JobEdge, sql

_FIRST_PAGE = 16
_decode_attempts = msgspec.json.Decoder(list[tuple[str, int, int | None]]).decode


class Attempt(NamedTuple):
    """These sort by time and then run id."""

    time: int  # its end, or its start while it is open
    run_id: str
    start: int
    state: str
    job_key: int
    logical_date: int  # 0 if it has none

    @property
    def node_id(self) -> str:
        return f"run:{self.run_id}"

    @property
    def failed(self) -> bool:
        return self.state in ("FAILED", "ABORTED")


class Attempts:
    """Reads only the index of troubled runs, so the runs that went well cost nothing."""

    def __init__(self, history: History, subject: DatasetRef | JobRef) -> None:
        if isinstance(subject, JobRef):
            jobs, aimed = {subject.key}, "TRUE"
        else:
            jobs = jobs_around([subject.key], JobEdge.Role.WRITES)[subject.key]
            # dbt's FAIL lists no output.
            aimed = (
                "(NOT r.has_outputs OR EXISTS (SELECT 1 FROM graphapp_access a "
                f"WHERE a.run_id = r.id AND a.writes AND a.dataset_id + 0 = {subject.key:d}))"
            )
        keys = ",".join(f"{job:d}" for job in jobs) or "NULL"
        self._source = f"FROM graphapp_run r WHERE r.job_id IN ({keys}) AND r.troubled AND NOT r.placeholder"
        self._aimed = aimed

    def between(self, start: int, end: int) -> list[Attempt]:
        rows = self._runs(f"r.last_event_at >= {start:d} AND r.first_event_at <= {end:d}")
        return sorted(attempt for attempt in _attempts(rows) if start <= attempt.time <= end)

    def of_run(self, run_rows: list[int]) -> list[Attempt]:
        return sorted(_attempts(self._runs(f"r.id IN ({','.join(f'{row:d}' for row in run_rows)})")))

    def nearest(
        self, time: int, run_id: str | None = None, *, backwards: bool = False, dated: bool = False
    ) -> Attempt | None:
        """The first beyond a time. With a run id, the first of another run beyond that run's place at that time."""
        sign = -1 if backwards else 1
        near, far = ("last_event_at", "first_event_at")[::-sign]

        def is_beyond(attempt: Attempt) -> bool:
            if attempt.run_id == run_id or (dated and not attempt.time):
                return False
            if attempt.time != time or run_id is None:
                return sign * attempt.time > sign * time
            return (attempt.run_id < run_id) == backwards

        # A run's attempts lie anywhere among its events, so read runs until the rest are all further than the best.
        limit = _FIRST_PAGE
        while True:
            order = f"ORDER BY {sign} * r.{near} LIMIT {limit}"
            rows = self._runs(f"{sign} * r.{far} >= {sign * time:d}", order)
            best = (max if backwards else min)(filter(is_beyond, _attempts(rows)), default=None)
            if len(rows) < limit or (best and sign * best.time < sign * rows[-1][1 if backwards else 0]):
                return best
            limit *= 8

    def _runs(self, test: str, order: str = "") -> list[sql.Row]:
        times = "r.first_event_at, r.last_event_at"
        columns = (
            f"{times}, {LOGICAL_DATE}, r.run_id, r.job_id, r.streaming, r.attempts, r.state, r.started_at, r.ended_at"
        )
        return sql.fetch(f"SELECT {columns} {self._source} AND {test} AND {self._aimed} {order}")


def _attempts(rows: list[sql.Row]) -> Iterator[Attempt]:
    for _, _, logical_date, run_id, job_key, streaming, several, *only in rows:
        for state, start, end in _decode_attempts(several) if several else [only]:
            # A stream is meant to stay open.
            if state != "COMPLETED" and not (streaming and end is None):
                yield Attempt(start if end is None else end, run_id, start, state, job_key, logical_date or 0)
