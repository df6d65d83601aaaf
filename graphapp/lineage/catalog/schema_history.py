"""When a dataset's columns changed, and who said so.

Writers and dataset events state the whole schema, so each is compared with the one before. A reader may report just
the columns that it used, so it is compared only with its own job's last report, and only while no writer reports.
"""

from functools import cache
from typing import NamedTuple

from graphapp.store.datasets.schema_changes import ShapeChange, ShapeChanges
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History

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


def schema_changes(history: History, dataset: DatasetRef) -> tuple[list[SchemaChange], bool]:
    """A dataset's changes of schema, newest first, and whether older ones were left out."""
    found = ShapeChanges(dataset, MOST_CHANGES + 1)
    stated, read = found.stated(), found.read()
    cut = max(len(stated), len(read)) > MOST_CHANGES
    return _changes(history, sorted(stated + read, key=lambda difference: difference.report.time), cut)[::-1], cut


def _changes(history: History, differences: list[ShapeChange], cut: bool) -> list[SchemaChange]:
    """Leaves out what an earlier report has already told, as when ten readers each notice one new column."""
    schemas = history.contents(
        key for difference in differences for key in (difference.report.schema, difference.previous)
    )

    def types(key: int | None) -> Types:
        return {field["name"]: field["type"] or "" for field in schemas.get(key, ())}

    @cache
    def between(before: int | None, after: int) -> list[ColumnChange]:
        return compare_columns(types(before), types(after))

    known = types(differences[0].previous) if differences else {}
    changes: list[SchemaChange] = []
    for report, previous in differences:
        is_first = not known and not cut
        news = tuple(change for change in between(previous, report.schema) if _is_news(change, known))
        for change in news:
            if change.kind == "removed":
                del known[change.name]
            else:
                known[change.name] = change.after
        if news:
            changes.append(SchemaChange(report.time, report.reporter, report.run_row, report.version, news, is_first))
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
