"""The schemas that have changed lately, across all datasets."""

from typing import Any, NamedTuple

from graphapp.lineage.catalog.schema_history import ColumnChange, compare_columns
from graphapp.models.db import sql
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.readers import JOB, RUN_ID
from graphapp.store.versions import BEFORE, NEWEST, OF_DATASET, position_probe, probe_version

_RECENT_READS = 50


class RecentChange(NamedTuple):
    version: VersionFact  # the first with the new schema; for a source, the one that was being read
    time: int
    columns: list[ColumnChange]
    reader: RunFact | None  # the run that noticed, where no write reported it


def recent_schema_changes(history: History, versions: list[VersionFact], since: int, now: int) -> list[RecentChange]:
    """The last change in that time of each dataset, given its current version. Newest first."""
    changes = _written_changes(history, [version for version in versions if version.run_row is not None], since, now)
    changes += _noticed_changes(history, [version for version in versions if version.run_row is None], since, now)
    changes = [change for change in changes if change.columns]
    return sorted(changes, key=lambda change: (-change.time, change.version.id))


def _written_changes(history: History, versions: list[VersionFact], since: int, now: int) -> list[RecentChange]:
    with_schema = f"{OF_DATASET} AND t.schema_id IS NOT NULL"
    previous = (
        "SELECT v.schema_shape FROM graphapp_version v WHERE v.dataset_id = t.dataset_id AND NOT v.merged "
        "AND v.schema_id IS NOT NULL AND v.time <= t.time AND (v.time < t.time OR v.tiebreak < t.tiebreak) "
        "ORDER BY v.time DESC, v.tiebreak DESC LIMIT 1"
    )
    clauses = f"{with_schema} AND t.time BETWEEN p.since AND p.till AND t.schema_shape <> ({previous}) {NEWEST}"
    probes = [(version.dataset.key, since, now) for version in versions]
    changed = [version for version in probe_version(history, "dataset, since, till", probes, clauses) if version]
    positions = [position_probe(version) for version in changed]
    before = probe_version(history, "dataset, time, tiebreak", positions, f"{with_schema} AND {BEFORE} {NEWEST}")
    pairs = [(old, new) for old, new in zip(before, changed, strict=True) if old]
    schemas = history.contents(version.schema_key for pair in pairs for version in pair)
    return [
        RecentChange(new, new.time or 0, _compared(schemas[old.schema_key], schemas[new.schema_key]), None)
        for old, new in pairs
    ]


def _noticed_changes(history: History, sources: list[VersionFact], since: int, now: int) -> list[RecentChange]:
    """Readers may each report only the columns that they use, so a job is compared with itself."""
    found = sql.probe_rows(
        "dataset, since, till",
        [(source.dataset.key, since - (now - since), now) for source in sources],
        "graphapp_access",
        f"t.time, {RUN_ID}, {JOB}, t.schema_shape, t.schema_id, t.run_id",
        "WHERE t.dataset_id = p.dataset AND NOT t.writes AND t.time BETWEEN p.since AND p.till "
        f"AND t.schema_id IS NOT NULL ORDER BY t.time DESC, {RUN_ID} DESC, {JOB} DESC LIMIT {_RECENT_READS}",
    )
    noticed = {}
    for source, rows in zip(sources, found, strict=True):
        last: dict[int, tuple[int, int]] = {}
        shapes_seen = set()
        for read_at, _, reader, shape, schema, run_row in sorted(rows):
            old_shape, old_schema = last.get(reader, (shape, schema))
            if shape != old_shape and read_at >= since and (old_shape, shape) not in shapes_seen:
                noticed[source] = (read_at, old_schema, schema, run_row)
                shapes_seen.add((old_shape, shape))
            last[reader] = (shape, schema)
    schemas = history.contents(key for one in noticed.values() for key in one[1:3])
    runs = history.runs(one[3] for one in noticed.values())
    return [
        RecentChange(source, read_at, _compared(schemas[old], schemas[new]), runs[run_row])
        for source, (read_at, old, new, run_row) in noticed.items()
    ]


def _compared(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> list[ColumnChange]:
    return compare_columns(*({column["name"]: column["type"] or "" for column in schema} for schema in (before, after)))
