"""Guess where a narrow walk is going, so that several hops are loaded by the queries of one.

Without it a chain a thousand runs deep takes twice as long, and a small graph on PostgreSQL half as long again.
A guess decides nothing: the walk finds what it needs loaded, or loads it.
"""

from collections.abc import Iterable

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.models.db.prepared_statements import REPEATED
from graphapp.models.names import NOT_FOLDED

# It bounds the waste of a wrong guess. A wider hop fills its own queries.
MOST_AHEAD = 64

_JOBS_OF_DATASET = "graphapp_dataset d CROSS JOIN graphapp_jobedge e"
_IS_BESIDE = "d.base_id IS NULL AND e.name_id = d.id AND e.role = {role:d}"
_MAKER_OF_READ = (
    "SELECT v.run_id FROM graphapp_version v WHERE v.dataset_id = t.dataset_id AND NOT v.merged "
    "AND v.time <= t.time ORDER BY v.time DESC LIMIT 1"
)


def _reach(first: str, step: str, params: list[object]) -> set[int]:
    select = f"WITH RECURSIVE ahead(id, hops) AS ({first} UNION {step} AND a.hops < %s) SELECT id FROM ahead"
    return {key for (key,) in sql.fetch(f"{select} LIMIT {MOST_AHEAD:d}{REPEATED}", params) if key is not None}


def jobs_ahead(dataset_keys: Iterable[int], role: JobEdge.Role, hops: int) -> set[int]:
    """Jobs that have ever had this role towards the datasets, and so on from their other side."""
    keys, listed = sql.numbers(dataset_keys)
    other = JobEdge.Role.READS if role == JobEdge.Role.WRITES else JobEdge.Role.WRITES
    is_beside = _IS_BESIDE.format(role=role)
    return _reach(
        f"SELECT e.job_id, 1 FROM {keys} CROSS JOIN {_JOBS_OF_DATASET} WHERE d.shown_as_id = k.value AND {is_beside}",
        "SELECT e.job_id, a.hops + 1 FROM ahead a CROSS JOIN graphapp_jobedge f CROSS JOIN graphapp_dataset n "
        f"CROSS JOIN {_JOBS_OF_DATASET} WHERE f.job_id = a.id AND f.role = {other:d} AND f.{NOT_FOLDED} "
        f"AND n.id = f.name_id AND d.shown_as_id = n.shown_as_id AND {is_beside}",
        [listed, hops],
    )


def runs_ahead(run_rows: Iterable[int], hops: int) -> set[int]:
    """These runs, those that made what they probably read, and so on."""
    keys, listed = sql.numbers(run_rows)
    return _reach(
        f"SELECT k.value, 1 FROM {keys}",
        f"SELECT ({_MAKER_OF_READ}), a.hops + 1 FROM ahead a CROSS JOIN graphapp_access t "
        "WHERE t.run_id = a.id AND NOT t.writes",
        [listed, hops],
    )
