"""One job's runs, versions and relatives, and one run's children."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphapp.models.db import sql
from graphapp.store.facts import DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.store.list_filter import ListFilter
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, matching_job_keys, stated_names
from graphapp.store.runs.run_identity import names_as_parent
from graphapp.util.ids import normal_run_id, run_key, uuid_bytes, uuid_text

RUNS_FOR_RELATIVES = 200


@dataclass(frozen=True)
class Definition:
    """What a job version stands for."""

    version: str
    run: RunFact | None  # its newest; None if only job events have declared it
    inputs: list[DatasetRef]
    outputs: list[DatasetRef]
    sql: str | None
    code: str | None
    details: dict[str, Any]


class _Source(NamedTuple):
    """The content keys of the run or job event that a definition is taken from."""

    sql: int | None
    code: int | None
    details: int | None
    edges: int | None
    run_row: int = 0


class JobVersionRow(NamedTuple):
    version: str
    previous: str | None  # the version that first appeared before it
    number: int
    first: int
    last: int
    runs: int


def list_job_runs(history: History, job: JobRef, version: str | None, wanted: ListFilter) -> tuple[list[RunFact], int]:
    """Newest first. The text is the start of a run's id or of its job version's."""
    where, params = "t.job_id = %s", list[Any]([job.key])
    if version:
        where += " AND t.job_version = %s"
        params.append(uuid_bytes(version))
    if wanted.text:
        by_version, bounds = wanted.id_starts("t.job_version")
        where += f" AND (SUBSTR(t.run_id, 1, %s) IN (%s, %s) OR {by_version})"
        params += [len(wanted.text), wanted.text, wanted.text.lower(), *bounds]
    return _runs(history, where, params, NEWEST_RUN_FIRST, wanted)


def list_children(history: History, run: RunFact, wanted: ListFilter) -> tuple[list[RunFact], int]:
    """In the order that they started. The text is part of a job's name, or a whole run id."""
    where = f"t.parent_key = %s AND t.run_id <> %s AND {names_as_parent('t', f'{run.job.key:d}')}"
    params: list[Any] = [run_key(run.run_id), run.run_id]
    if wanted.text:
        jobs = ", ".join(map("{:d}".format, matching_job_keys("", wanted.text))) or "NULL"
        where += f" AND (t.job_id + 0 IN ({jobs}) OR t.run_id = %s)"
        params.append(normal_run_id(wanted.text))
    return _runs(history, where, params, "ORDER BY t.started_at, t.run_id, t.job_id", wanted)


def _runs(history: History, where: str, params: list[Any], order: str, wanted: ListFilter) -> tuple[list[RunFact], int]:
    source = f"FROM graphapp_run t WHERE {where} AND {wanted.during('t.started_at')}"
    if wanted.choice:
        source, params = f"{source} AND t.state = %s", [*params, wanted.choice]
    rows = sql.fetch(f"SELECT t.id {source} {order} {wanted.paging}", params)
    return list(history.runs(row for (row,) in rows).values()), sql.count(source, params)


def child_states(history: History, runs: Sequence[RunFact]) -> dict[int, dict[str, int]]:
    """By run row, how many of its children are in each state."""
    states: dict[int, dict[str, int]] = {run.row: {} for run in runs}
    select = (
        "SELECT r.id, c.state, COUNT(*) FROM graphapp_run r CROSS JOIN graphapp_run c WHERE r.id IN ({keys}) "
        f"AND c.parent_key = r.run_key AND c.run_key <> c.parent_key AND {names_as_parent('c', 'r.job_id')} "
        "GROUP BY r.id, c.state"
    )
    for row, state, count in sorted(sql.fetch_in(select, states)):
        states[row][state] = count
    return states


def related_jobs(history: History, job: JobRef) -> dict[str, set[JobRef]]:
    """The jobs of the parents and of the children of a job's newest runs."""
    newest = f"FROM graphapp_run t WHERE t.job_id = %s {NEWEST_RUN_FIRST} LIMIT {RUNS_FOR_RELATIVES}"
    selects = {
        "parent": f"SELECT t.parent_job_id {newest}",
        "child": f"SELECT DISTINCT c.job_id FROM graphapp_run c WHERE c.parent_key IN (SELECT t.run_key {newest}) "
        f"AND {names_as_parent('c', f'{job.key:d}')}",
    }
    return {
        role: set(history.jobs(key for (key,) in sql.fetch(select, (job.key,))).values())
        for role, select in selects.items()
    }


def list_job_versions(history: History, job: JobRef, wanted: ListFilter) -> tuple[list[JobVersionRow], int]:
    """The last to appear first. The text is the start of a version's id; times select those in use then."""
    uses = (
        "SELECT job_version, MIN(started_at) AS since, MAX(started_at) AS till, COUNT(*) AS runs FROM graphapp_run "
        "WHERE job_id = %s AND job_version IS NOT NULL GROUP BY job_version "
        "UNION ALL SELECT job_version, time, time, 0 FROM graphapp_jobstatement WHERE job_id = %s"
    )
    in_order = "OVER (ORDER BY MIN(since), job_version)"
    versions = (
        f"SELECT job_version, LAG(job_version) {in_order} AS previous, ROW_NUMBER() {in_order} AS number, "
        "MIN(since) AS first_time, MAX(till) AS last_time, CAST(SUM(runs) AS BIGINT) AS runs "
        f"FROM ({uses}) uses GROUP BY job_version"
    )
    by_id, bounds = wanted.id_starts("job_version") if wanted.text else ("TRUE", [])
    rows = sql.fetch(
        f"SELECT t.*, COUNT(*) OVER () FROM ({versions}) t WHERE last_time >= %s AND first_time <= %s AND {by_id} "
        f"ORDER BY number DESC {wanted.paging}",
        (job.key, job.key, *wanted.bounds, *bounds),
    )
    found = [
        JobVersionRow(uuid_text(version), uuid_text(previous) if previous else None, number, first, last, runs)
        for version, previous, number, first, last, runs, _ in rows
    ]
    return found, next((total for *_, total in rows), 0)


def definitions(history: History, job: JobRef, versions: Sequence[str], at: int | None = None) -> dict[str, Definition]:
    """Each from its newest run, which is one that had started by `at` if there is any, else from a job event."""
    probes = [(job.key, uuid_bytes(version)) for version in versions]
    own, columns = "WHERE t.job_id = p.job AND t.job_version = p.version", "t.sql_id, t.code_id, t.details_id"
    by_then = "" if at is None else f"AND t.started_at <= {at:d}"
    ran: dict[str, _Source] = {}
    for clauses in (f"{own} ORDER BY t.started_at, t.run_id LIMIT 1", f"{own} {by_then} {NEWEST_RUN_FIRST} LIMIT 1"):
        found = sql.probe_rows("job, version", probes, "graphapp_run", f"{columns}, NULL, t.id", clauses)
        ran |= {version: _Source(*row) for version, rows in zip(versions, found, strict=True) for row in rows}
    unrun = {version: probe for version, probe in zip(versions, probes, strict=True) if version not in ran}
    newest = f"{own} ORDER BY t.time DESC, t.digest DESC LIMIT 1"
    found = sql.probe_rows("job, version", [*unrun.values()], "graphapp_jobstatement", f"{columns}, t.edges_id", newest)
    sources = ran | {version: _Source(*row) for version, (row,) in zip(unrun, found, strict=True)}

    contents = history.contents(key for one in sources.values() for key in (one.sql, one.code, one.details, one.edges))
    runs = history.runs(one.run_row for one in ran.values())
    accesses = history.accesses(runs)
    datasets = history.known_datasets(
        name for one in sources.values() if one.edges is not None for name in stated_names(contents[one.edges])
    )
    defined = {}
    for version, one in sources.items():
        uses = [(access.dataset, access.writes) for access in accesses.get(one.run_row, ())]
        if edges := contents.get(one.edges):
            uses += [(datasets[name], False) for name in edges["inputs"]]
            uses += [(datasets[name], True) for name, _ in edges["outputs"]]
        inputs, outputs = (
            sorted({dataset for dataset, writes in uses if writes == side}, key=lambda dataset: dataset.id)
            for side in (False, True)
        )
        query, code, details = contents.get(one.sql), contents.get(one.code), contents.get(one.details, {})
        defined[version] = Definition(version, runs.get(one.run_row), inputs, outputs, query, code, details)
    return defined
