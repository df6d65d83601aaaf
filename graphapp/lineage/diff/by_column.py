"""Say which columns a change of SQL bears on, and leave out the changes that cannot reach one column."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from graphapp.events.sql.columns.messages import ANY
from graphapp.lineage.columns.comparing import compare_columns, rows_differ, unnamed_columns_differ
from graphapp.lineage.columns.derived import Derived, derive_runs
from graphapp.lineage.columns.mappings import mappings_of
from graphapp.lineage.columns.paths import Paths
from graphapp.lineage.diff.changes import Change
from graphapp.lineage.diff.pairs import Pair
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History
from graphapp.util.column_names import listed

_MOST_NAMED = 20


def with_changed_columns(history: History, pairs: list[Pair], changes: Iterable[Change]) -> Iterator[Change]:
    changes, by_ends = list(changes), {(pair.before.node_id, pair.after.node_id): pair for pair in pairs if pair.runs}
    edited = {id(one): by_ends[one.from_node_id, one.node_id] for one in changes if one.kind == "sql_changed"}
    derived = derive_runs(history, (run for pair in edited.values() for run in pair.runs or ()))
    for change in changes:
        pair = edited.get(id(change))
        both = [derived[run.row] for run in pair.runs or () if run.row in derived] if pair else []
        yield _with_columns(change, pair, *both) if pair and len(both) == 2 else change


def _with_columns(change: Change, pair: Pair, before: Derived, after: Derived) -> Change:
    """`columns` stays None where any may have changed."""
    if not pair.after.datasets or len(pair.before.datasets) != len(pair.after.datasets):
        return change
    names: list[str] = []
    for old_dataset, new_dataset in zip(pair.before.datasets, pair.after.datasets, strict=True):
        old, new = before.written(old_dataset), after.written(new_dataset)
        if not (old and new) or before.answer.unread or after.answer.unread:
            return change
        if rows_differ(old, new) or unnamed_columns_differ(old, new):
            return change
        names += [column.name for column in compare_columns(old, new) if column.status != "same"]
    return replace(change, columns=tuple(dict.fromkeys(names)))


def columns_in_words(columns: Sequence[str] | None) -> str:
    """For a change of SQL."""
    if columns is None:
        return "It may bear on every column."
    return f"The logic of {listed(list(columns), _MOST_NAMED)} changed." if columns else "No column's logic changed."


def reaching_column(history: History, pairs: list[Pair], changes: Iterable[Change], field: str) -> Iterator[Change]:
    """A change that names no column, such as one of volume, bears on all."""
    used = {dataset.id: Paths(fields) for dataset, fields in _columns_behind(history, pairs, field).items()}
    for change in changes:
        columns = [change.column] if change.column else change.columns
        holders = [used[dataset] for dataset in change.dataset_ids if dataset in used]
        if columns is None or any(paths.overlapping(name, lambda _: False) for paths in holders for name in columns):
            yield change


def _columns_behind(history: History, pairs: list[Pair], field: str) -> dict[DatasetRef, set[str]]:
    """On either side, by dataset."""
    steps = [step for pair in pairs for step in (pair.before, pair.after) if step.write and step.inputs]
    mappings = mappings_of(history, (step.write for step in steps if step.write))
    used: dict[DatasetRef, set[str]] = defaultdict(set)
    for dataset in (*pairs[0].before.datasets, *pairs[0].after.datasets) if pairs else ():
        used[dataset].add(field)
    count = 0
    while count < (count := sum(map(len, used.values()))):
        for step in steps:
            assert step.write is not None
            if (mapping := mappings.get(step.write)) is None:
                for dataset in step.inputs or ():
                    used[dataset].add(ANY)
                continue
            paths = [path for name in used[step.write.dataset] for path in mapping.into(name, lambda _: False)]
            # What decides an input's rows bears on the column, even if none of that input's columns does.
            for key, name in (*(path.source for path in paths), *mapping.dataset_wide):
                used[mapping.datasets[key]].add(name)
    return used
