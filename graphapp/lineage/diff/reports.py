"""What was last said about a dataset by some time. A source has one version for ever, and this is all its history."""

from collections.abc import Sequence
from typing import Literal

from graphapp.lineage.diff.pairs import Step
from graphapp.models.db import sql
from graphapp.util.times import DAY

Teller = Literal["reader", "dataset event"]

# Most reads report no tests, so a search through them needs an end.
_LOOK_BACK = 35 * DAY


def recent_reports(steps: Sequence[Step], teller: Teller, column: str, most: int) -> list[list[tuple[int, int]]]:
    """For each step, the times and content keys of the latest reports that have `column`, oldest first."""
    probes = []
    for step in steps:
        until = sql.AFTER_ALL if step.time is None else step.time
        since = until - _LOOK_BACK if teller == "reader" and step.time is not None else sql.BEFORE_ALL
        probes.append((step.datasets[0].key, since, until))
    table, only = ("graphapp_access", "AND NOT t.writes") if teller == "reader" else ("graphapp_observation", "")
    clauses = (
        f"WHERE t.dataset_id = p.dataset {only} AND t.time >= p.since AND t.time <= p.till "
        f"AND t.{column} IS NOT NULL ORDER BY t.time DESC, t.{column} DESC LIMIT {most:d}"
    )
    found = sql.probe_rows("dataset, since, till", probes, table, f"t.time, t.{column}", clauses)
    return [sorted((time, key) for time, key in rows) for rows in found]
