"""The signals of a dataset's changes of schema."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from graphapp.lineage.catalog.schema_history import ColumnChange, compare_columns
from graphapp.lineage.quality.signals import Occurrence, Signal, signal_id
from graphapp.store.history import History
from graphapp.util.ids import uuid_text
from graphapp.util.times import DAY

NEWS_FOR = 7 * DAY


class SchemaSighting(NamedTuple):
    time: int
    reporter: int  # a reader may report only the columns that it uses, so each job is compared with itself
    shape: int
    key: int | None
    version: bytes | None
    run_row: int | None
    name_key: int


def column_changes(history: History, before: int | None, after: int | None) -> list[ColumnChange]:
    schemas: dict[int | None, list[dict[str, Any]]] = history.contents([before, after])
    return compare_columns(*({one["name"]: one["type"] or "" for one in schemas[key]} for key in (before, after)))


def schema_signals(
    history: History, dataset: int, sightings: Sequence[SchemaSighting], since: int, normal: Container[str]
) -> Iterator[Signal]:
    """Each lasts until it is undone, or for a week. Only a column that goes or changes type is trouble."""
    last: dict[int, SchemaSighting] = {}
    changes: list[tuple[SchemaSighting, SchemaSighting]] = []
    for new in sightings:
        old, last[new.reporter] = last.get(new.reporter, new), new
        if old.shape != new.shape:
            changes.append((old, new))
    for place, (old, new) in enumerate(changes):
        if new.time < since:
            continue
        lately = [(one.shape, other.shape) for one, other in changes[:place] if other.time + NEWS_FOR >= new.time]
        columns = column_changes(history, old.key, new.key)
        if not columns or (new.reporter and (old.shape, new.shape) in lately):  # another reader has told of it
            continue
        undone = (later.time for _, later in changes[place + 1 :] if later.shape == old.shape)
        version = uuid_text(new.version) if new.version else None
        yield Signal(
            signal_id("schema_changed", dataset, version, new.reporter and (new.reporter, new.time)),
            "schema_changed",
            dataset,
            (),
            (Occurrence(new.time, new.time, version, new.run_row, contents=(old.key, new.key), name_key=new.name_key),),
            old.time,
            min(next(undone, new.time + NEWS_FOR), new.time + NEWS_FOR),
            of_whole=bool(new.reporter),
            harmless=all(column.kind == "added" for column in columns)
            or ((new.shape, old.shape) in lately[-1:] and _undoes_trouble(columns))
            or (version or "") in normal,
        )


def _undoes_trouble(undoing: list[ColumnChange]) -> bool:
    """Taking back a column that was only added is a loss to whoever has begun to use it."""
    return any(column.kind != "removed" for column in undoing)
