"""Changes in a dataset's columns."""

from collections.abc import Iterator
from dataclasses import replace

from graphapp.lineage.diff.changes import Change, change_at
from graphapp.lineage.diff.pairs import Pair, Step
from graphapp.lineage.diff.reports import recent_reports
from graphapp.store.datasets.reports import Reporter
from graphapp.store.history import History
from graphapp.util.text import plural

Columns = dict[str, str | None]  # types by name


def schemas_of(history: History, pairs: list[Pair]) -> dict[Pair, tuple[Columns, Columns]]:
    """The schemas that differ. Like is compared with like: a reader may report only the columns that it used."""
    keys: dict[Pair, tuple[int, int]] = {}

    def settle(pair: Pair, old: int | None, new: int | None) -> None:
        if old and new:
            keys.setdefault(pair, (old, new))

    def settle_as_reported(reporter: Reporter, candidates: list[Pair]) -> None:
        unknown = [pair for pair in candidates if pair not in keys and pair.before.version and pair.after.version]
        steps = [_dated(step) for pair in unknown for step in (pair.before, pair.after)]
        found = [reports[0].key if reports else None for reports in recent_reports(steps, reporter, "schema", 1)]
        for pair, old, new in zip(unknown, found[::2], found[1::2], strict=True):
            settle(pair, old, new)

    for pair in pairs:
        old, new = pair.before, pair.after
        if old.run or old.node_id != new.node_id:
            settle(pair, _written(old), _written(new))
        if old.read and new.read:
            settle(pair, old.read.schema_key, new.read.schema_key)
    settle_as_reported("dataset event", pairs)
    settle_as_reported("reader", [pair for pair in pairs if not pair.below and (pair.before.time or pair.after.time)])

    differing = {pair: both for pair, both in keys.items() if both[0] != both[1]}
    contents = history.contents(key for both in differing.values() for key in both)
    types = {key: {field["name"]: field["type"] for field in fields} for key, fields in contents.items()}
    partial = {key for key, fields in contents.items() if fields and fields[0].get("partial")}

    def beside(key: int, other: int) -> Columns:
        """A partial schema does not say that a column is absent."""
        return types[other] | types[key] if key in partial else types[key]

    return {pair: (beside(old, new), beside(new, old)) for pair, (old, new) in differing.items()}


def _written(step: Step) -> int | None:
    return (step.version.schema_key if step.version else None) or (step.write.schema_key if step.write else None)


def _dated(step: Step) -> Step:
    """A version in focus is taken as it was written, unless a time was asked for."""
    return replace(step, time=step.version.time) if step.time is None and step.version and step.run else step


def column_changes(pair: Pair, before: Columns, after: Columns) -> Iterator[Change]:
    added, removed = _only_in(after, before), _only_in(before, after)
    for name in added:
        summary, badge = f"{pair.name} has a new column, {name}", f"+{plural(len(added), 'column')}"
        yield change_at(pair, "column_added", summary, badge, None, _column(name, after), column=name)
    for name in removed:
        summary, badge = f"{pair.name} no longer has the column {name}", f"−{plural(len(removed), 'column')}"
        yield change_at(pair, "column_removed", summary, badge, _column(name, before), None, column=name)
    retyped = [name for name in after if _types_differ(before.get(name), after[name])]
    for name in retyped:
        summary = f"The column {name} of {pair.name} is {after[name]}, was {before[name]}"
        badge = f"{plural(len(retyped), 'column')} retyped"
        yield change_at(
            pair, "column_retyped", summary, badge, _column(name, before), _column(name, after), column=name
        )


def _only_in(columns: Columns, others: Columns) -> list[str]:
    """The fields within a new or removed column go without saying."""
    names = columns.keys() - others.keys()
    return [name for name in columns if name in names and name.rpartition(".")[0] not in names]


def _types_differ(old: str | None, new: str | None) -> bool:
    return bool(old and new and "".join(old.lower().split()) != "".join(new.lower().split()))


def _column(name: str, columns: Columns) -> dict[str, str | None]:
    return {"name": name, "type": columns[name]}
