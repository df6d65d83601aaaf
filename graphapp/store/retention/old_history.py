"""Find what is older than a prune's cut, and which datasets are still in use. `before` is always that cut."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.util.ids import Name

# A stream that never ended stands until its job's next run starts.
_STANDS = (
    "r.streaming AND r.ended_at IS NULL AND NOT EXISTS (SELECT 1 FROM graphapp_run n WHERE n.job_id = r.job_id "
    "AND n.streaming AND n.started_at > r.started_at AND n.started_at < :before)"
)
_IS_OLD = f"r.last_event_at < :before AND r.last_event_at <> 0 AND NOT ({_STANDS})"
_USED_BY_RUNS = "SELECT DISTINCT a.dataset_id FROM graphapp_access a JOIN graphapp_run r ON r.id = a.run_id"
_EDGES = "FROM graphapp_dataset d JOIN graphapp_jobedge e ON e.name_id = d.id"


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


def old_runs(before: int) -> dict[str, int]:
    """Their ids, each with the time that its last part ended."""
    old = f"r.started_at < :before AND NOT r.placeholder AND {_IS_OLD}"
    return dict(_fetch(f"SELECT r.run_id, MAX(r.until) FROM graphapp_run r WHERE {old} GROUP BY r.run_id", before))


def runs_reaching_back(before: int) -> set[str]:
    """The runs that are not old, and may need more than what stood at the cut."""
    labelled = "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = r.id AND a.label_key + 0 IS NOT NULL)"
    related = "EXISTS (SELECT 1 FROM graphapp_run o WHERE o.run_key = {} AND o.id <> r.id AND o.started_at < :before)"
    found = _fetch(
        f"SELECT r.run_id FROM graphapp_run r WHERE NOT r.placeholder AND NOT ({_IS_OLD}) AND (r.started_at < :before "
        f"OR {labelled} OR {related.format('r.run_key')} OR {related.format('r.parent_key')})",
        before,
    )
    return {run_id for (run_id,) in found}


def datasets_ever_used() -> set[int]:
    return {key for (key,) in sql.fetch(_USED_BY_RUNS)}


def datasets_used_since(before: int) -> set[int]:
    """Those of the runs that are not old."""
    return {key for (key,) in _fetch(f"{_USED_BY_RUNS} WHERE NOT ({_IS_OLD})", before)}


def datasets_used_by(run_rows: Iterable[int]) -> set[int]:
    select = "SELECT DISTINCT dataset_id FROM graphapp_access WHERE run_id IN ({keys})"
    return {key for (key,) in sql.fetch_in(select, run_rows)}


def last_outputs_of_each_job() -> set[int]:
    found = sql.fetch(
        f"{_USED_BY_RUNS} JOIN (SELECT job_id, MAX(started_at) AS started_at FROM graphapp_run WHERE completed "
        "AND has_outputs GROUP BY job_id) latest ON latest.job_id = r.job_id AND latest.started_at = r.started_at "
        "WHERE a.writes"
    )
    return {key for (key,) in found}


def view_inputs(before: int) -> list[ViewInput]:
    """What each view reads, by its definition at the cut and any later one."""
    found = _fetch(
        "SELECT DISTINCT v.dataset_id, a.dataset_id FROM graphapp_version v "
        "JOIN graphapp_access a ON a.run_id = v.run_id "
        "WHERE v.is_view AND NOT a.writes AND NOT EXISTS (SELECT 1 FROM graphapp_version n "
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
