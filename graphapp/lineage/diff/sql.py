"""The rule for whether SQL changed, and how two texts differ line by line."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from graphapp.events.sql.fingerprint import DATE_MARK, HOUSEKEEPING_MARK, sql_shape, without_temporary_suffixes
from graphapp.lineage.diff.changes import Line
from graphapp.lineage.diff.dates import dates_follow_runs, is_day_of, same_but_for_run_dates, without_dates
from graphapp.lineage.diff.excerpts import shared_length
from graphapp.store.runs.logical_dates import RunDates
from graphapp.util.deadline_check import check_deadline

_DATE_IN_SHAPE = re.compile(rf"{re.escape(DATE_MARK)}([^,{DATE_MARK}]*)")


def without_housekeeping(statements: list[str]) -> list[str]:
    return [query for query in statements if not sql_shape(query).startswith(HOUSEKEEPING_MARK)]


def as_script(statements: list[str]) -> str:
    return statements[0] if len(statements) == 1 else "\n".join(f"{s.strip().rstrip(';')};" for s in statements)


def same_sql(before: list[str], after: list[str], was: RunDates, now: RunDates) -> bool:
    return before == after or same_shapes(_shapes_of(before), _shapes_of(after), was, now)


def _shapes_of(statements: list[str]) -> str:
    return ",".join(map(sql_shape, _checked(statements)))


def same_shapes(before: str, after: str, was: RunDates, now: RunDates) -> bool:
    """Each is the shapes of a run's statements, joined by commas."""
    (old, old_dates), (new, new_dates) = _hashes_and_dates(before), _hashes_and_dates(after)
    return old == new and dates_follow_runs(old_dates, new_dates, was, now)


def without_day_of_run(shapes: str, start: int) -> str:
    """Blank the dates within a day of a run's start. Shapes that are equal after that are the same by `same_shapes`."""
    if DATE_MARK not in shapes:
        return shapes
    return _DATE_IN_SHAPE.sub(lambda date: DATE_MARK if is_day_of(date[1], start) else date[0], shapes)


def _hashes_and_dates(shapes: str) -> tuple[list[str], list[str]]:
    parts = _DATE_IN_SHAPE.split(shapes)
    return parts[::2], parts[1::2]


def line_diff(before: str, after: str, was: RunDates, now: RunDates, *, spacing_counts: bool) -> tuple[Line, ...]:
    """Every line of both texts. One that differs only in the run's date counts as the same."""
    old, new = before.splitlines(), after.splitlines()
    # The ends of a long text are mostly as they were, and need not cost difflib's time.
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    middle = _lines(old[head : len(old) - tail], new[head : len(new) - tail], was, now, spacing_counts)
    start, end = ([Line("same", line) for line in lines] for lines in (new[:head], new[len(new) - tail :]))
    return (*start, *middle, *end)


class _CheckedLines(list[str]):
    """difflib can take cubic time, and reading a line is the only step of it that we can stop."""

    def __getitem__(self, index: Any) -> Any:
        check_deadline()
        return super().__getitem__(index)


def _checked(lines: list[str]) -> Iterator[str]:
    for line in lines:
        check_deadline()
        yield line


def _lines(old: list[str], new: list[str], was: RunDates, now: RunDates, spacing_counts: bool) -> Iterator[Line]:
    old_plain, new_plain = (
        [without_temporary_suffixes(line if spacing_counts else " ".join(line.split())) for line in _checked(lines)]
        for lines in (old, new)
    )
    matcher = SequenceMatcher(
        None, _CheckedLines(map(without_dates, _checked(old_plain))), list(map(without_dates, _checked(new_plain)))
    )
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield from (Line("removed", line) for line in old[old_start:old_end])
            yield from (Line("added", line) for line in new[new_start:new_end])
            continue
        for left, right in zip(range(old_start, old_end), range(new_start, new_end), strict=True):
            if same_but_for_run_dates(old_plain[left], new_plain[right], was, now):
                yield Line("same", new[right])
            else:
                yield from (Line("removed", old[left]), Line("added", new[right]))
