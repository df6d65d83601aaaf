"""The list of all runs, newest start first. A page's cost follows the number of jobs, not of runs."""

from dataclasses import dataclass
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.keyset import Cursor, Slice, cut
from graphapp.store.runs.jobs import matching_job_keys
from graphapp.store.security.reader_scope import reader_scope
from graphapp.store.security.unfiltered import fetch_keys
from graphapp.util.ids import normal_run_id, run_key

# A run's start, the hash of its id and the hash of its job: an order that no order of arrival can change.
RUN_POSITION = "-?[0-9]{1,19}(_-?[0-9]{1,19}){2}"

_RUNS_PASSED = 150
_COLUMNS = "t.started_at, t.run_key, t.job_id, t.id"
# The first test of each pair is the condition of a small index, which SQLite must find word for word.
_IN_STATE = {
    "": "TRUE",
    "COMPLETED": "t.state = 'COMPLETED'",
    **{
        state: f"NOT (t.state = 'COMPLETED') AND t.state = '{state}'"
        for state in ("NEW", "RUNNING", "FAILED", "ABORTED")
    },
}


@dataclass(frozen=True)
class RunFilter:
    text: str = ""  # a whole run id, else part of a job's name
    namespace: str = ""
    state: str = ""
    since: int | None = None
    until: int | None = None


class _Position(NamedTuple):
    start: int
    run_key: int
    job_key: int
    row: int


class RunRow(NamedTuple):
    run: RunFact
    error: str  # the first line of its message


def list_runs(history: History, wanted: RunFilter, cursor: Cursor, size: int) -> Slice[RunRow]:
    found = _find(history, wanted, cursor, size + 1)
    runs = history.runs(position.row for position in found)
    errors = history.contents(run.error_key for run in runs.values() if run.state != "COMPLETED")
    entries = []
    for *position, row in found:
        message = errors.get(runs[row].error_key, {}).get("message") or ""
        entries.append(("_".join(map(str, position)), RunRow(runs[row], message.strip().partition("\n")[0])))
    return cut(entries, cursor, size)


def _find(history: History, wanted: RunFilter, cursor: Cursor, limit: int) -> list[_Position]:
    conditions = " AND ".join(_conditions(wanted, cursor))
    direction = "ASC" if cursor.newer else "DESC"
    order = f"ORDER BY t.started_at {direction}, t.run_key {direction}, t.job_id {direction}"
    select = f"SELECT {_COLUMNS} FROM graphapp_run t WHERE {conditions}"
    if not (wanted.text or wanted.namespace or wanted.state):
        # Without a bound, SQLite 3.54 sorts the whole table rather than use an index for part of the order.
        bound = "" if wanted.since or wanted.until or cursor.position else f"AND t.started_at > {sql.BEFORE_ALL}"
        edge = _start_of_far_run(f"{conditions} {bound}", direction) if reader_scope().is_partial else None
        if edge is not None:  # it comes first, since SQLite seeks by the first bound on each side
            near = f"t.started_at {'<=' if cursor.newer else '>='} {edge:d}"
            select = f"SELECT {_COLUMNS} FROM graphapp_run t WHERE {near} AND {conditions}"
        found = list(map(_Position._make, sql.fetch(f"{select} {bound} {order} LIMIT {limit:d}")))
        if edge is None or len(found) == limit:
            return found

    run_id = normal_run_id(wanted.text)
    if run_id and history.runs_by_id([run_id]):
        allowed = set(matching_job_keys(wanted.namespace, ""))
        parts = sql.fetch(f"{select} AND t.run_key = %s AND t.run_id = %s {order}", (run_key(run_id), run_id))
        return [part for part in map(_Position._make, parts) if part.job_key in allowed][:limit]

    def nearest(jobs: list[int], each: int, conditions: str) -> list[_Position]:
        clauses = f"WHERE t.job_id = p.job AND {conditions} {order} LIMIT {each:d}"
        found = sql.probe_rows("job", [(job,) for job in jobs], "graphapp_run", _COLUMNS, clauses)
        return sorted((_Position(*row) for rows in found for row in rows), reverse=not cursor.newer)[:limit]

    # Only a job whose nearest run is among the nearest can have a run on the page.
    heads = nearest(matching_job_keys(wanted.namespace, wanted.text), 1, conditions)
    if len(heads) == limit:  # they fill a page, so no run beyond them is on it
        conditions += f" AND t.started_at {'<=' if cursor.newer else '>='} {heads[-1].start:d}"
    return nearest([head.job_key for head in heads], limit, conditions)


def _start_of_far_run(conditions: str, direction: str) -> int | None:
    """How far a limited reader looks among everyone's runs, before it starts from its own jobs."""
    select = f"SELECT t.started_at FROM graphapp_run t WHERE {conditions} ORDER BY t.started_at {direction}"
    return next((start for (start,) in fetch_keys(f"{select} LIMIT 1 OFFSET {_RUNS_PASSED:d}")), None)


def _conditions(wanted: RunFilter, cursor: Cursor) -> list[str]:
    conditions = [_IN_STATE[wanted.state]]
    if wanted.since is not None:
        conditions.append(f"t.started_at >= {wanted.since:d}")
    if wanted.until is not None:
        conditions.append(f"t.started_at <= {wanted.until:d}")
    if cursor.position:
        start, key, job = map(int, cursor.position.split("_"))
        beyond = ">" if cursor.newer else "<"
        conditions.append(f"t.started_at {beyond}= {start}")
        conditions.append(f"(t.started_at {beyond} {start} OR (t.run_key, t.job_id) {beyond} ({key}, {job}))")
    return conditions
