"""Find the schemas that were last reported for many datasets at once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphapp.models.db import sql
from graphapp.store.datasets.versions import NEWEST, OF_DATASET, probe_version
from graphapp.store.history import History

_WITH_SCHEMA = f"{OF_DATASET} AND t.schema_id IS NOT NULL"
_SCHEMA_SOURCES = {
    "graphapp_version": "NOT t.merged",
    "graphapp_access": "NOT t.writes",
    "graphapp_observation": "TRUE",
}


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
