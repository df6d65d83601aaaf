"""The schemas that have changed lately, across all datasets."""

from typing import Any, NamedTuple

from graphapp.lineage.catalog.schema_history import ColumnChange, compare_columns
from graphapp.store.datasets.schemas import SchemaRead, last_schema_changes, recent_schema_reads
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History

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
    pairs = last_schema_changes(history, (version.dataset.key for version in versions), since, now)
    schemas = history.contents(version.schema_key for pair in pairs for version in pair)
    return [
        RecentChange(new, new.time or 0, _compared(schemas[old.schema_key], schemas[new.schema_key]), None)
        for old, new in pairs
    ]


def _noticed_changes(history: History, sources: list[VersionFact], since: int, now: int) -> list[RecentChange]:
    """Changes that readers noticed. Each may report only the columns that it uses, so a job is compared with itself."""
    found = recent_schema_reads((source.dataset.key for source in sources), since - (now - since), now, _RECENT_READS)
    noticed: dict[VersionFact, tuple[SchemaRead, SchemaRead]] = {}
    for source, reads in zip(sources, found, strict=True):
        last: dict[int, SchemaRead] = {}
        shapes_seen = set()
        for read in reads:
            before, last[read.job_key] = last.get(read.job_key, read), read
            if read.shape != before.shape and read.time >= since and (before.shape, read.shape) not in shapes_seen:
                noticed[source] = before, read
                shapes_seen.add((before.shape, read.shape))
    schemas = history.contents(read.schema_key for pair in noticed.values() for read in pair)
    runs = history.runs(new.run_row for _, new in noticed.values())
    return [
        RecentChange(source, new.time, _compared(schemas[old.schema_key], schemas[new.schema_key]), runs[new.run_row])
        for source, (old, new) in noticed.items()
    ]


def _compared(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> list[ColumnChange]:
    return compare_columns(*({column["name"]: column["type"] or "" for column in schema} for schema in (before, after)))
