"""Find what jobs did in a range of time. A run is in the range if any part of it is. Both ends count."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.models.db import sql

_RUNS = "FROM graphapp_job j CROSS JOIN graphapp_run r"


class EdgeUse(NamedTuple):
    job_key: int
    dataset_key: int
    writes: bool
    sources_key: int | None
    runs: int


def _in_range(start: int, end: int) -> str:
    return (
        f"WHERE j.id IN ({{keys}}) AND r.job_id = j.id AND r.until >= {start:d} "
        f"AND r.started_at BETWEEN {start:d} - j.longest_run AND {end:d}"
    )


def count_runs(job_keys: Iterable[int], start: int, end: int) -> dict[int, int]:
    """By job. One with no run is left out."""
    return dict(sql.fetch_in(f"SELECT r.job_id, COUNT(*) {_RUNS} {_in_range(start, end)} GROUP BY 1", job_keys))


def edges_used(job_keys: Iterable[int], start: int, end: int) -> list[EdgeUse]:
    """The inputs and outputs of the jobs' runs, and how many runs had each."""
    select = (
        f"SELECT r.job_id, a.dataset_id, a.writes, a.sources_id, COUNT(DISTINCT r.id) {_RUNS} "
        f"CROSS JOIN graphapp_access a {_in_range(start, end)} AND a.run_id = r.id GROUP BY 1, 2, 3, 4"
    )
    return list(map(EdgeUse._make, sql.fetch_in(select, job_keys)))
