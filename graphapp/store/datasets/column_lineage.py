"""Find the runs and dataset events that reported column lineage."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from graphapp.models.db import sql
from graphapp.models.names import NOT_FOLDED
from graphapp.store.datasets.readers import Interval
from graphapp.store.facts import DatasetRef, RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import NEWEST_RUN_FIRST, probe_runs

_MAPS_DATASET = (
    "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = t.id AND a.writes "
    "AND a.dataset_id + 0 = p.dataset AND a.column_lineage_id IS NOT NULL)"
)
_UNLISTED = (
    "NOT EXISTS (SELECT 1 FROM graphapp_access a "
    "WHERE a.run_id = t.id AND NOT a.writes AND a.dataset_id + 0 = p.dataset)"
)
_MAPS = "EXISTS (SELECT 1 FROM graphapp_access a WHERE a.run_id = t.id AND a.column_lineage_id IS NOT NULL)"
_EARLIEST_START = (
    "(SELECT CASE WHEN p.since > p.born - longest_run THEN p.since ELSE p.born - longest_run END "
    "FROM graphapp_job WHERE id = p.job)"
)


class Feed(NamedTuple):
    target: DatasetRef
    job_key: int | None  # None for a dataset event


def feeds(history: History, datasets: Iterable[DatasetRef], end: Literal["source", "target"]) -> dict[int, set[Feed]]:
    """By dataset key, the mappings ever reported with it at this end, under any of its names. It narrows a search."""
    keys = {dataset.key for dataset in datasets}
    groups = {key: key for key in keys}
    groups |= {known.name.key: key for key, names in history.names(history.datasets(keys)).items() for known in names}
    select = f"SELECT {end}_id, target_id, job_id FROM graphapp_columnfeed WHERE {end}_id IN ({{keys}})"
    rows = sql.fetch_in(f"{select} AND {NOT_FOLDED}", groups)
    targets = history.datasets(target for _, target, _ in rows)
    found: dict[int, set[Feed]] = defaultdict(set)
    for name, target, job in rows:
        found[groups[name]].add(Feed(targets[target], job))
    return found


class ObservedMapping(NamedTuple):
    time: int
    mapping_key: int
    schema_key: int | None


def last_observed_mappings(datasets: Sequence[DatasetRef], at: int) -> dict[DatasetRef, ObservedMapping]:
    """By dataset, the column lineage of its newest dataset event that had any by a time."""
    found = sql.probe_rows(
        "dataset, time",
        [(dataset.key, at) for dataset in datasets],
        "graphapp_observation",
        "t.time, t.column_lineage_id, t.schema_id",
        "WHERE t.dataset_id = p.dataset AND t.time <= p.time AND t.column_lineage_id IS NOT NULL "
        "ORDER BY t.time DESC, t.digest DESC, t.name_id DESC LIMIT 1",
    )
    return {dataset: ObservedMapping(*row) for dataset, rows in zip(datasets, found, strict=True) for row in rows}


def last_mapping_runs(
    history: History, jobs: Sequence[tuple[int, DatasetRef]], at: int
) -> list[tuple[DatasetRef, int]]:
    """For each job and output, the rows of the last runs to map its columns: that had written by a time, and at all."""
    probes = [(job, dataset.key, at) for job, dataset in jobs]
    reported = f"WHERE t.job_id = p.job AND t.started_at <= p.time AND {_MAPS_DATASET}"
    found = []
    for only in ("(t.streaming OR (t.completed AND t.until <= p.time))", "TRUE"):
        last = probe_runs(history, "job, dataset, time", probes, f"{reported} AND {only} {NEWEST_RUN_FIRST} LIMIT 1")
        found += [(dataset, run.row) for (_, dataset), runs in zip(jobs, last, strict=True) for run in runs]
    return found


def runs_mapping_unlisted_input(
    history: History, asked: Sequence[tuple[int, DatasetRef, Interval, Interval]], limit: int
) -> list[list[RunFact]]:
    """Completed batch runs that have column lineage, and do not list a dataset as an input.

    Each question is a job's key, the dataset, an interval that the run overlaps, and one that it began in.
    """
    return probe_runs(
        history,
        "job, dataset, born, replaced, since, till",
        [(job, dataset.key, *life, *began) for job, dataset, life, began in asked],
        f"WHERE t.job_id = p.job AND t.started_at >= {_EARLIEST_START} AND t.started_at <= p.replaced "
        "AND t.until >= p.born AND t.started_at + 0 < p.till "
        f"AND t.completed AND NOT t.streaming AND {_UNLISTED} AND {_MAPS} {NEWEST_RUN_FIRST} LIMIT {limit:d}",
    )
