"""Find a job's runs, versions and neighbours."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import repeat
from typing import Any, NamedTuple

from graphapp.models import Job, JobEdge
from graphapp.models.db import sql
from graphapp.models.names import NOT_FOLDED
from graphapp.store.facts import JobRef, RunFact
from graphapp.store.history import RUN_COLUMNS, History
from graphapp.store.runs.run_identity import names_as_parent
from graphapp.store.text_matching import Query
from graphapp.util.ids import key_of, run_key, uuid_bytes, uuid_text
from graphapp.util.text import storable

NEWEST_RUN_FIRST = "ORDER BY t.started_at DESC, t.commit_seq DESC NULLS LAST, t.run_id DESC"
_SQL_ONLY = "t.sql_id IS NOT NULL AND NOT t.has_inputs AND NOT t.has_outputs"


class WhichRuns(StrEnum):
    """The runs that a search considers. Each value is an SQL condition on the run, `t`."""

    ALL = "TRUE"
    REPORTED = "NOT t.placeholder"
    NAMING_DATA = "(t.has_inputs OR t.has_outputs)"
    PASSED_DATA = "(t.has_inputs OR t.has_outputs) AND (t.completed OR t.streaming)"
    WROTE_DATA = "t.has_outputs AND (t.completed OR t.streaming)"


class JobEvent(NamedTuple):
    """A job event."""

    time: int
    event_row: int
    job_version: str
    details: dict[str, Any]
    edges: dict[str, Any] | None  # see graphapp.models.JobStatement
    sql_key: int | None


def tie_of(run: RunFact) -> str:
    """Text that orders a job's runs of one instant as their versions are ordered: by commit number, then run id."""
    number = run.commit_seq
    return ("0" if number is None else f"1{number + 2**63:019d}" if number < 0 else f"2{number:019d}") + run.run_id


def tie_sql(run: str) -> str:
    """`tie_of`, for the run with this alias."""

    def padded(number: str) -> str:
        return f"substr('{'0' * 19}' || CAST({number} AS TEXT), length(CAST({number} AS TEXT)) + 1)"

    number = f"{run}.commit_seq"
    return (
        f"(CASE WHEN {number} IS NULL THEN '0' WHEN {number} < 0 THEN '1' || {padded(f'{number} + {2**63 - 1} + 1')} "
        f"ELSE '2' || {padded(number)} END || {run}.run_id)"
    )


def _probes(history: History, job_keys: Iterable[int], at: int | None) -> list[tuple[int, int]]:
    return list(zip(job_keys, repeat(history.as_of(at))))


def probe_runs(
    history: History, names: str, probes: Sequence[Sequence[int | bytes]], clauses: str
) -> list[list[RunFact]]:
    """For each probe, the runs that `clauses` picks, in no particular order. See sql.probe_rows."""
    found = sql.probe_rows(names, probes, "graphapp_run", RUN_COLUMNS, clauses)
    runs = iter(history.keep_runs([row for rows in found for row in rows]))
    return [[next(runs) for _ in rows] for rows in found]


def latest_runs(
    history: History, job_keys: Iterable[int], at: int | None = None, *, count: int = 1, only: WhichRuns = WhichRuns.ALL
) -> dict[int, list[RunFact]]:
    """By job, its newest runs that had started by a time."""
    return _newest_runs(history, list(job_keys), at, count, only)


def _newest_runs(history: History, keys: list[int], at: int | None, count: int, only: str) -> dict[int, list[RunFact]]:
    found = probe_runs(history, "job, time", _probes(history, keys, at), _newest(only, count))
    for runs in found if count > 1 else ():
        runs.sort(key=lambda run: (run.start, tie_of(run)), reverse=True)
    return dict(zip(keys, found, strict=True))


def _newest(only: str, count: int) -> str:
    return f"WHERE t.job_id = p.job AND t.started_at <= p.time AND {only} {NEWEST_RUN_FIRST} LIMIT {count:d}"


def latest_run(
    history: History, job_keys: Iterable[int], at: int | None = None, only: WhichRuns = WhichRuns.ALL
) -> dict[int, RunFact]:
    """As latest_runs, but one run each, and a job with none is left out."""
    keys, known = list(job_keys), history.memo("latest run", at, only)
    if missing := [key for key in keys if key not in known]:
        known |= latest_runs(history, missing, at, only=only)
    return {key: runs[0] for key in keys if (runs := known[key])}


def latest_statements(
    history: History, job_keys: Iterable[int], at: int | None = None, *, with_edges: bool = False
) -> dict[int, JobEvent]:
    """By job, its newest job event by a time."""
    if not history.has.job_events:
        return {}
    only = "t.edges_id IS NOT NULL" if with_edges else "TRUE"
    clauses = f"WHERE t.job_id = p.job AND t.time <= p.time AND {only} ORDER BY t.time DESC, t.digest DESC LIMIT 1"
    columns = "t.job_id, t.time, t.event_id, t.job_version, t.details_id, t.edges_id, t.sql_id"
    found = sql.probe_rows("job, time", _probes(history, job_keys, at), "graphapp_jobstatement", columns, clauses)
    rows = [rows[0] for rows in found if rows]
    contents = history.contents(key for *_, details, edges, _ in rows for key in (details, edges))
    return {
        job: JobEvent(time, event, uuid_text(version), contents.get(details, {}), contents.get(edges), sql_key)
        for job, time, event, version, details, edges, sql_key in rows
    }


def _passed_data(run: RunFact) -> bool:
    """WhichRuns.PASSED_DATA, for a run that is loaded."""
    return run.names_data and (run.completed or run.streaming)


def edge_sources(history: History, job_keys: Iterable[int], at: int | None = None) -> dict[int, RunFact | JobEvent]:
    """What gives each job its edges at a time. A job that had named no dataset is left out."""
    keys = list(job_keys)
    runs = {key: run for key, run in latest_run(history, keys, at).items() if _passed_data(run)}
    # A job that has never named a dataset, such as a DAG, would have all its runs searched in vain.
    others = sql.keys_with_rows("job", set(keys) - runs.keys(), "graphapp_jobedge t WHERE t.job_id = p.job")
    runs |= latest_run(history, others, at, WhichRuns.PASSED_DATA)
    runs |= latest_run(history, [key for key in others if key not in runs], at, WhichRuns.NAMING_DATA)
    statements = latest_statements(history, keys, at, with_edges=True)
    later = {key: found for key, found in statements.items() if key not in runs or found.time > runs[key].start}
    return {**runs, **later}


def usual_neighbours(history: History, job_keys: Iterable[int], at: int | None, writes: bool) -> dict[int, set[int]]:
    """By job, the keys of datasets that surely are its inputs at a time, or its outputs. No run is loaded for it."""
    keys = list(job_keys)
    stated = latest_statements(history, keys, at, with_edges=True)
    keys = [key for key in keys if key not in stated]
    run = f"(SELECT t.id FROM graphapp_run t {_newest(WhichRuns.PASSED_DATA, 1)})"
    clauses = f"WHERE t.run_id = {run} AND {'' if writes else 'NOT '}t.writes"
    found = sql.probe_rows("job, time", _probes(history, keys, at), "graphapp_access", "t.dataset_id", clauses)
    return {key: {dataset for (dataset,) in rows} for key, rows in zip(keys, found, strict=True)}


def current_job_versions(history: History, job_keys: Iterable[int], at: int | None = None) -> dict[int, str]:
    """The version of each job's latest run, or of a later job event."""
    keys = list(job_keys)
    latest = latest_run(history, keys, at)
    runs = {key: run for key, run in latest.items() if not run.placeholder}
    runs |= latest_run(history, latest.keys() - runs.keys(), at, WhichRuns.REPORTED)
    versions = {key: run.job_version for key, run in runs.items() if run.job_version}
    for key, statement in latest_statements(history, keys, at).items():
        if key not in runs or statement.time > runs[key].start:
            versions[key] = statement.job_version
    return versions


def page_of_runs(
    history: History, job: JobRef, limit: int, offset: int = 0, *, version: str | None = None, at: int | None = None
) -> tuple[list[RunFact], int]:
    """A job's or job version's runs, newest first, and how many there are in all."""
    source, params = (
        "FROM graphapp_run t WHERE t.job_id = %s AND t.started_at <= %s",
        list[Any]([job.key, sql.or_after_all(at)]),
    )
    if version:
        source += " AND t.job_version = %s"
        params.append(uuid_bytes(version))
    rows = sql.fetch(f"SELECT t.id {source} {NEWEST_RUN_FIRST} LIMIT %s OFFSET %s", [*params, limit, offset])
    total = sql.count(source, params)
    return list(history.runs(row for (row,) in rows).values()), total


def page_of_started_first(history: History, job: JobRef, limit: int, offset: int) -> tuple[list[RunFact], int]:
    """As page_of_runs, but the runs that have not started come last. Two reads along the index spare a sort."""
    runs = "FROM graphapp_run t WHERE t.job_id = %s"
    started, paging = f"{runs} AND t.state <> 'NEW'", f"{NEWEST_RUN_FIRST} LIMIT %s OFFSET %s"
    total = sql.count(runs, [job.key])
    rows = sql.fetch(f"SELECT t.id {started} {paging}", [job.key, limit, offset])
    if len(rows) < min(limit, total - offset):
        skipped = 0 if rows else offset - sql.count(started, [job.key])
        rows += sql.fetch(f"SELECT t.id {runs} AND t.state = 'NEW' {paging}", [job.key, limit - len(rows), skipped])
    return list(history.runs(row for (row,) in rows).values()), total


def jobs_around(dataset_keys: Iterable[int], role: JobEdge.Role) -> dict[int, set[int]]:
    """By dataset, the jobs that have ever had this role towards it."""
    jobs: dict[int, set[int]] = defaultdict(set)
    for dataset, job in sql.fetch_in(
        "SELECT d.shown_as_id, e.job_id FROM graphapp_dataset d CROSS JOIN graphapp_jobedge e "
        f"WHERE d.shown_as_id IN ({{keys}}) AND d.base_id IS NULL AND e.name_id = d.id AND e.role = {role:d}",
        dataset_keys,
    ):
        jobs[dataset].add(job)
    return jobs


def names_around(job_keys: Iterable[int], role: JobEdge.Role) -> dict[int, set[int]]:
    """By job, the dataset names that it has ever had this role towards."""
    names: dict[int, set[int]] = defaultdict(set)
    select = f"SELECT job_id, name_id FROM graphapp_jobedge WHERE job_id IN ({{keys}}) AND role = {role:d}"
    for job, name in sql.fetch_in(f"{select} AND {NOT_FOLDED}", job_keys):
        names[job].add(name)
    return names


def children_of(
    history: History, runs: Iterable[RunFact], limit: int, *, sql_only: bool = False
) -> dict[str, list[RunFact]]:
    """By a run's node id, its first children in the order that they started.

    With `sql_only`, just those that have SQL and name no dataset.
    """
    only = _SQL_ONLY if sql_only else "TRUE"
    parents = list({run.id: run for run in runs}.values())
    where = f"t.parent_key = p.parent AND {only} AND {names_as_parent('t', 'p.job')}"
    clauses = f"WHERE {where} ORDER BY t.started_at, t.run_id, t.job_id LIMIT {limit:d}"
    probes = [(run_key(parent.run_id), parent.job.key) for parent in parents]
    return {
        parent.id: sorted(
            (child for child in children if child.parent_run_id == parent.run_id),
            key=lambda run: (run.start, run.run_id, run.job.key),
        )
        for parent, children in zip(parents, probe_runs(history, "parent, job", probes, clauses), strict=True)
    }


def family_of(history: History, run: RunFact, limit: int) -> list[RunFact]:
    """A run's children, and those of its further descendants that name a dataset."""
    family: list[RunFact] = []
    seen, generation = {run.id}, [run]
    while generation and len(family) < limit:
        born = [child for children in children_of(history, generation, limit).values() for child in children]
        generation = [child for child in born if child.id not in seen]
        family += [child for child in generation if child.names_data or child.parent_run_id == run.run_id]
        seen.update(child.id for child in generation)
    return family[:limit]


def matching_job_keys(namespace: str, text: str) -> list[int]:
    """The jobs that match, even hidden ones, whose runs and events still show. An empty namespace or text is any."""
    query = Query(text)
    jobs = Job.objects.filter(query.may_occur_in("namespace", "name"))
    jobs = jobs.filter(namespace_key=key_of(storable(namespace))) if namespace else jobs
    rows = jobs.values_list("id", "joined_to", "namespace", "name")
    return list({key if shown is None else shown for key, shown, *name in rows if query.occurs_in(*name)})


def stated_names(stated: dict[str, Any]) -> list[int]:
    """The keys of the dataset names in a job event's edges."""
    return [*stated["inputs"], *(name for name, _ in stated["outputs"])]
