"""Compare the columns that two statements write."""

from typing import Literal, NamedTuple

from graphapp.events.sql.columns.messages import Named, Written
from graphapp.events.sql.columns.values import logic_of

Status = Literal["added", "removed", "retyped", "changed", "same", "unknown"]


class ColumnChange(NamedTuple):
    name: str
    status: Status
    type_before: str | None = None
    type_after: str | None = None


def compare_columns(before: Written, after: Written) -> list[ColumnChange]:
    """The new ones in their order, and then those that go. Names match in any letter case."""
    old, new = ({column.name.lower(): column for column in side.columns} for side in (before, after))
    changes = []
    for folded, column in (new | {folded: one for folded, one in old.items() if folded not in new}).items():
        was, now = old.get(folded) or _unnamed(before, column), new.get(folded) or _unnamed(after, column)
        # One that stands beside a star is not among the star's, unless it is made as those are.
        if was and now and was.logic != now.logic:
            was = None if folded not in old and _unnamed(after, column) else was
            now = None if folded not in new and _unnamed(before, column) else now
        types = was.type if was else None, now.type if now else None
        changes.append(ColumnChange(column.name, _status(was, now), *types))
    left_out = [
        {name for other in side.others if other.expected for name in other.excluded} for side in (before, after)
    ]
    if all(any(other.expected for other in side.others) for side in (before, after)):
        named = old.keys() | new.keys()
        changes += [ColumnChange(name, "removed") for name in sorted(left_out[1] - left_out[0] - named)]
        changes += [ColumnChange(name, "added") for name in sorted(left_out[0] - left_out[1] - named)]
    return changes


def _status(was: Named | None, now: Named | None) -> Status:
    if was is None or now is None:
        return "removed" if was else "added"
    if was.type and now.type and was.type.lower() != now.type.lower():
        return "retyped"
    return "same" if was.logic == now.logic else "changed"


def _unnamed(written: Written, like: Named) -> Named | None:
    """The column of that name among those that a star passes on from a table with no schema."""
    folded = like.name.lower()
    others = [other for other in written.others if other.expected and folded not in other.excluded]
    return Named(like.name, (), logic_of(others[0].logic, folded), None) if others else None


def rows_differ(before: Written, after: Written) -> bool:
    return before.rows_logic != after.rows_logic


def unnamed_columns_differ(before: Written, after: Written) -> bool:
    old, new = ([other.logic for other in side.others if other.expected] for side in (before, after))
    return bool(old) and old != new
