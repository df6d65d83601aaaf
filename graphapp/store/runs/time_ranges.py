"""Find what jobs did in a range of time. A run is in the range if any part of it is. Both ends count."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.models.db import sql


class EdgeUse(NamedTuple):
    job_key: int
    dataset_key: int
    writes: bool
    sources_key: int | None
    runs: int


def _in_range(start: int, end: int, joined: str = "") -> str:
    """FROM and WHERE, for the jobs' runs `r`."""
    own = f"r.job_id = j.id AND r.until >= {start:d} AND r.started_at BETWEEN {start:d} - j.longest_run AND {end:d}"
    if not sql.is_postgres():
        return f"FROM graphapp_job j CROSS JOIN graphapp_run r {joined} WHERE j.id IN ({{keys}}) AND {own}"
    # OFFSET 0 keeps the planner from reading every run in place of a seek for each job.
    runs = f"LATERAL (SELECT r.id, r.job_id FROM graphapp_run r WHERE {own} OFFSET 0) r"
    return f"FROM graphapp_job j CROSS JOIN {runs} {joined} WHERE j.id IN ({{keys}})"


def count_runs(job_keys: Iterable[int], start: int, end: int) -> dict[int, int]:
    """By job. One with no run is left out."""
    return dict(sql.fetch_in(f"SELECT r.job_id, COUNT(*) {_in_range(start, end)} GROUP BY 1", job_keys))


def edges_used(job_keys: Iterable[int], start: int, end: int) -> list[EdgeUse]:
    """The inputs and outputs of the jobs' runs, and how many runs had each."""
    select = (
        "SELECT r.job_id, a.dataset_id, a.writes, a.sources_id, COUNT(DISTINCT r.id) "
        f"{_in_range(start, end, 'CROSS JOIN graphapp_access a')} AND a.run_id = r.id GROUP BY 1, 2, 3, 4"
    )
    return list(map(EdgeUse._make, sql.fetch_in(select, job_keys)))
