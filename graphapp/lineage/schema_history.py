"""When a dataset's columns changed, and who said so.

Writers and dataset events state the whole schema, so each is compared with the one before. A reader may report just
the columns that it used, so it is compared only with its own job's last report, and only while no writer reports.
"""

from functools import cache
from typing import NamedTuple

from graphapp.lineage.facts import DatasetRef
from graphapp.lineage.history import History
from graphapp.models import sql

MOST_CHANGES = 1000

Types = dict[str, str]  # by column


class ColumnChange(NamedTuple):
    kind: str  # added, removed or retyped
    name: str
    before: str
    after: str


class SchemaChange(NamedTuple):
    time: int
    reporter: str  # writer, event or reader
    run_row: int | None
    version: bytes | None  # the id of a writer's version
    columns: tuple[ColumnChange, ...]
    is_first: bool


class _Turn(NamedTuple):
    """A report whose shape differs from that of the one that it is compared with."""

    time: int
    reporter: str
    tiebreak: bytes | int
    run_row: int | None
    version: bytes | None
    schema: int
    previous: int | None


def schema_changes(history: History, dataset: DatasetRef) -> tuple[list[SchemaChange], bool]:
    """Newest first, and whether older ones were left out."""
    key = f"t.dataset_id = {dataset.key:d} AND t.schema_id IS NOT NULL"
    written = f"FROM graphapp_version t WHERE {key} AND NOT t.merged AND t.run_id + 0 IS NOT NULL"
    stated = _turns(
        "SELECT t.time, 'writer' AS reporter, t.tiebreak, t.run_id, t.uuid, t.schema_id, t.schema_shape, 0 AS series "
        f"{written} UNION ALL SELECT t.time, 'event', t.digest, NULL, NULL, t.schema_id, t.schema_shape, 0 "
        f"FROM graphapp_observation t WHERE {key}"
    )
    read = _turns(
        "SELECT t.time, 'reader' AS reporter, r.run_key AS tiebreak, t.run_id, NULL AS uuid, t.schema_id, "
        "t.schema_shape, r.job_id AS series FROM graphapp_access t CROSS JOIN graphapp_run r "
        f"WHERE {key} AND NOT t.writes AND r.id = t.run_id"
    )
    cut = max(len(stated), len(read)) > MOST_CHANGES
    first, last = sql.fetch(f"SELECT MIN(t.time), MAX(t.time) {written}")[0]
    read = [turn for turn in read if first is None or not first <= turn.time <= last]
    turns = sorted(stated[::-1] + read[::-1], key=lambda turn: turn.time)
    return _changes(history, turns, cut)[::-1], cut


def _turns(reports: str) -> list[_Turn]:
    before = "OVER (PARTITION BY series ORDER BY time, reporter, tiebreak, schema_id)"
    rows = sql.fetch(
        "SELECT time, reporter, tiebreak, run_id, uuid, schema_id, previous FROM ("
        f"SELECT reports.*, LAG(schema_id) {before} AS previous, LAG(schema_shape) {before} AS previous_shape "
        f"FROM ({reports}) reports) compared WHERE previous IS NULL OR previous_shape <> schema_shape "
        f"ORDER BY time DESC, reporter DESC, tiebreak DESC, series, schema_id DESC LIMIT {MOST_CHANGES + 1}"
    )
    return [_Turn(*row) for row in rows]


def _changes(history: History, turns: list[_Turn], cut: bool) -> list[SchemaChange]:
    """Leaves out what an earlier report has already told, as when ten readers each notice one new column."""
    schemas = history.contents(key for turn in turns for key in (turn.schema, turn.previous))

    def types(key: int | None) -> Types:
        return {field["name"]: field["type"] or "" for field in schemas.get(key, ())}

    @cache
    def between(before: int | None, after: int) -> list[ColumnChange]:
        return compare_columns(types(before), types(after))

    known = types(turns[0].previous) if turns else {}
    changes: list[SchemaChange] = []
    for turn in turns:
        is_first = not known and not cut
        news = tuple(change for change in between(turn.previous, turn.schema) if _is_news(change, known))
        for change in news:
            if change.kind == "removed":
                del known[change.name]
            else:
                known[change.name] = change.after
        if news:
            changes.append(SchemaChange(turn.time, turn.reporter, turn.run_row, turn.version, news, is_first))
    return changes


def _is_news(change: ColumnChange, known: Types) -> bool:
    if change.kind == "retyped":
        return known.get(change.name, "").upper() != change.after.upper()
    return (change.name in known) == (change.kind == "removed")


def compare_columns(before: Types, after: Types) -> list[ColumnChange]:
    """A type that only one side gives, or that differs only in case, has not changed."""
    changes = [ColumnChange("removed", name, old, "") for name, old in before.items() if name not in after]
    for name, new in after.items():
        if name not in before:
            changes.append(ColumnChange("added", name, "", new))
        elif new and before[name] and new.upper() != before[name].upper():
            changes.append(ColumnChange("retyped", name, before[name], new))
    return changes
