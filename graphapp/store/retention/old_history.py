"""Find what is older than a prune's cut, and which datasets are still in use. `before` is always that cut."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.util.ids import Name

# A stream that never ended stands until its job's next run starts.
_STANDS = (
    "r.streaming AND r.ended_at IS NULL AND NOT EXISTS (SELECT 1 FROM graphapp_run n WHERE n.job_id = r.job_id "
    "AND n.streaming AND n.started_at > r.started_at AND n.started_at < :before)"
)
_IS_OLD = f"r.last_event_at < :before AND r.last_event_at <> 0 AND NOT ({_STANDS})"
_USED_BY_RUNS = "SELECT DISTINCT a.dataset_id FROM graphapp_run r CROSS JOIN graphapp_access a WHERE a.run_id = r.id"
_EDGES = "FROM graphapp_dataset d JOIN graphapp_jobedge e ON e.name_id = d.id"


class OldRun(NamedTuple):
    run_id: str
    until: int
    details_key: int | None


class LinkedName(NamedTuple):
    name: Name
    created_at: int
    dataset: int


class DatasetUse(NamedTuple):
    dataset: int
    run_id: str


class ViewInput(NamedTuple):
    view: int
    input: int


def _fetch(select: str, before: int) -> list[sql.Row]:
    return sql.fetch(select.replace(":before", f"{before:d}"))


def old_runs(before: int) -> list[OldRun]:
    """One for each job's part."""
    old = f"r.started_at < :before AND NOT r.placeholder AND {_IS_OLD}"
    return list(
        map(OldRun._make, _fetch(f"SELECT r.run_id, r.until, r.details_id FROM graphapp_run r WHERE {old}", before))
    )


def runs_reaching_back(before: int) -> set[str]:
    """The runs that are not old, and may need more than what stood at the cut."""
    early = "graphapp_run o CROSS JOIN graphapp_run r WHERE o.started_at < :before AND o.id <> r.id"
    sources = (
        "graphapp_run r WHERE r.started_at < :before",
        f"{early} AND r.run_key = o.run_key",
        f"{early} AND r.parent_key = o.run_key",
        "graphapp_access a CROSS JOIN graphapp_run r WHERE a.label_key IS NOT NULL AND r.id = a.run_id",
    )
    selects = (f"SELECT r.run_id FROM {source} AND NOT r.placeholder AND NOT ({_IS_OLD})" for source in sources)
    return {run_id for (run_id,) in _fetch(" UNION ".join(selects), before)}


def datasets_of_old_runs(before: int) -> set[int]:
    return {key for (key,) in _fetch(f"{_USED_BY_RUNS} AND r.started_at < :before AND {_IS_OLD}", before)}


def datasets_used_since(before: int, among: Collection[int]) -> set[int]:
    """At least those of these that a run uses which is not old. Only the jobs that have named them are looked at."""
    jobs = sql.fetch_in(f"SELECT DISTINCT e.job_id {_EDGES} WHERE d.shown_as_id IN ({{keys}})", among)
    select = f"{_USED_BY_RUNS} AND r.job_id IN ({{keys}}) AND NOT ({_IS_OLD})".replace(":before", f"{before:d}")
    return {key for (key,) in sql.fetch_in(select, [job for (job,) in jobs])}


def datasets_used_by(run_rows: Iterable[int]) -> set[int]:
    select = "SELECT DISTINCT dataset_id FROM graphapp_access WHERE run_id IN ({keys})"
    return {key for (key,) in sql.fetch_in(select, run_rows)}


def last_outputs_of_each_job() -> set[int]:
    wrote = "FROM graphapp_run n WHERE n.job_id = j.id AND n.completed AND n.has_outputs"
    found = sql.fetch(
        "SELECT DISTINCT a.dataset_id FROM graphapp_job j CROSS JOIN graphapp_run r CROSS JOIN graphapp_access a "
        f"WHERE r.job_id = j.id AND r.started_at = (SELECT n.started_at {wrote} ORDER BY n.started_at DESC LIMIT 1) "
        "AND a.run_id = r.id AND a.writes"
    )
    return {key for (key,) in found}


def view_inputs(before: int) -> list[ViewInput]:
    """What each view reads, by its definition at the cut and any later one."""
    views = f"SELECT d.shown_as_id {_EDGES} WHERE e.role = {JobEdge.Role.DEFINES_VIEW:d}"
    found = _fetch(
        "SELECT DISTINCT v.dataset_id, a.dataset_id FROM graphapp_version v CROSS JOIN graphapp_access a "
        f"WHERE v.dataset_id IN ({views}) AND v.is_view AND a.run_id = v.run_id AND NOT a.writes "
        "AND NOT EXISTS (SELECT 1 FROM graphapp_version n "
        "WHERE n.dataset_id = v.dataset_id AND NOT n.merged AND n.time > v.time AND n.time < :before)",
        before,
    )
    return list(map(ViewInput._make, found))


def linked_names(before: int) -> list[LinkedName]:
    """The names sent before the cut that have a symlink, or share their dataset with another name."""
    found = _fetch(
        "SELECT d.namespace, d.name, d.id, d.created_at, d.shown_as_id FROM graphapp_dataset d WHERE d.sent "
        "AND d.created_at < :before AND (EXISTS (SELECT 1 FROM graphapp_link l WHERE l.source_id = d.id) "
        "OR (d.base_id IS NULL AND EXISTS (SELECT 1 FROM graphapp_dataset o WHERE o.shown_as_id = d.shown_as_id "
        "AND o.base_id IS NULL AND o.id <> d.id)))",
        before,
    )
    return [LinkedName(Name(namespace, name, key), time, dataset) for namespace, name, key, time, dataset in found]


def with_versions(datasets: set[int]) -> set[int]:
    return datasets.difference(sql.absent("graphapp_version", "dataset_id", datasets))


def with_dataset_events(datasets: Iterable[int], apart_from: set[bytes]) -> set[int]:
    """`apart_from` holds the digests of events that do not count."""
    observed = "SELECT dataset_id, digest FROM graphapp_observation WHERE dataset_id IN ({keys})"
    return {key for key, digest in sql.fetch_in(observed, datasets) if digest not in apart_from}


def with_job_events(datasets: Iterable[int]) -> set[int]:
    """Those that have an edge to a job with a job event."""
    stated = f"SELECT DISTINCT d.shown_as_id {_EDGES} JOIN graphapp_jobstatement s ON s.job_id = e.job_id"
    return {key for (key,) in sql.fetch_in(f"{stated} WHERE d.shown_as_id IN ({{keys}})", datasets)}


def uses_of(datasets: Iterable[int]) -> list[DatasetUse]:
    found = sql.fetch_in(
        f"SELECT d.shown_as_id, r.run_id {_EDGES} JOIN graphapp_run r ON r.job_id = e.job_id "
        "JOIN graphapp_access a ON a.run_id = r.id AND a.dataset_id + 0 = d.shown_as_id "
        "WHERE d.shown_as_id IN ({keys})",
        datasets,
    )
    return list(map(DatasetUse._make, found))
