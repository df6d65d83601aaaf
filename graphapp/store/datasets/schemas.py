"""Find the schemas that were last reported for many datasets at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.store.datasets.readers import JOB, RUN_ID
from graphapp.store.datasets.versions import BEFORE, NEWEST, OF_DATASET, position_probe, probe_version
from graphapp.store.facts import VersionFact
from graphapp.store.history import History

_WITH_SCHEMA = f"{OF_DATASET} AND t.schema_id IS NOT NULL"
_SCHEMA_SOURCES = {
    "graphapp_version": "NOT t.merged",
    "graphapp_access": "NOT t.writes",
    "graphapp_observation": "TRUE",
}


class SchemaRead(NamedTuple):
    """These sort by time, then by run."""

    time: int
    run_id: str
    job_key: int
    shape: int
    schema_key: int
    run_row: int


def ever_had_schema(dataset_keys: Iterable[int]) -> set[int]:
    seen = "SELECT DISTINCT shown_as_id FROM graphapp_dataset WHERE shown_as_id IN ({keys}) AND schema_seen"
    return {key for (key,) in sql.fetch_in(seen, dataset_keys)}


def last_written_schemas(history: History, moments: Sequence[tuple[int, int]]) -> list[int | None]:
    """For each dataset key and time, the key of the schema of the last version that had one by then."""
    versions = probe_version(history, "dataset, time", moments, f"{_WITH_SCHEMA} AND t.time <= p.time {NEWEST}")
    return [version.schema_key if version else None for version in versions]


def datasets_by_last_schema(dataset_keys: Sequence[int], since: int) -> dict[int | None, set[int]]:
    """By schema key, the datasets whose writers, readers or dataset events last reported it.

    Before `since`, only the very last report of each kind is looked at.
    """
    holders: dict[int | None, set[int]] = defaultdict(set)
    for table, condition in _SCHEMA_SOURCES.items():
        rows = f"SELECT t.schema_id FROM {table} t WHERE t.dataset_id = p.dataset AND {condition}"
        last = "ORDER BY t.time DESC, COALESCE(t.schema_id, 0) LIMIT 1"
        expression = f"COALESCE(({rows} AND t.time >= {since:d} AND t.schema_id IS NOT NULL {last}), ({rows} {last}))"
        schemas = sql.probe_values("dataset", [(key,) for key in dataset_keys], expression)
        for dataset, schema in zip(dataset_keys, schemas, strict=True):
            holders[schema].add(dataset)
    return holders


def last_schema_changes(
    history: History, dataset_keys: Iterable[int], since: int, until: int
) -> list[tuple[VersionFact, VersionFact]]:
    """For each dataset whose written schema changed in that time, the versions before and after its last change."""
    previous = (
        "SELECT v.schema_shape FROM graphapp_version v WHERE v.dataset_id = t.dataset_id AND NOT v.merged "
        "AND v.schema_id IS NOT NULL AND v.time <= t.time AND (v.time < t.time OR v.tiebreak < t.tiebreak) "
        "ORDER BY v.time DESC, v.tiebreak DESC LIMIT 1"
    )
    clauses = f"{_WITH_SCHEMA} AND t.time BETWEEN p.since AND p.till AND t.schema_shape <> ({previous}) {NEWEST}"
    probes = [(key, since, until) for key in dataset_keys]
    changed = [version for version in probe_version(history, "dataset, since, till", probes, clauses) if version]
    positions = [position_probe(version) for version in changed]
    before = probe_version(history, "dataset, time, tiebreak", positions, f"{_WITH_SCHEMA} AND {BEFORE} {NEWEST}")
    return [(old, new) for old, new in zip(before, changed, strict=True) if old]


def recent_schema_reads(dataset_keys: Iterable[int], since: int, until: int, limit: int) -> list[list[SchemaRead]]:
    """For each dataset, the newest reads in that time that reported a schema, oldest first."""
    found = sql.probe_rows(
        "dataset, since, till",
        [(key, since, until) for key in dataset_keys],
        "graphapp_access",
        f"t.time, {RUN_ID}, {JOB}, t.schema_shape, t.schema_id, t.run_id",
        "WHERE t.dataset_id = p.dataset AND NOT t.writes AND t.time BETWEEN p.since AND p.till "
        f"AND t.schema_id IS NOT NULL ORDER BY t.time DESC, {RUN_ID} DESC, {JOB} DESC LIMIT {limit:d}",
    )
    return [sorted(map(SchemaRead._make, rows)) for rows in found]
