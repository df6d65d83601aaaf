"""Where the schema or the SQL changed. A stop is compared with the last one before it that reported the same thing."""

from collections.abc import Callable, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

from graphapp.events.sql.fingerprint import DATE_MARK
from graphapp.lineage.diff.sql import same_shapes
from graphapp.lineage.timeline.track import Key, Test, Track
from graphapp.store.logical_dates import RunExtras
from graphapp.util.deadline_check import check_deadline

_REPORTS_AT_ONCE = 200

Report = tuple[Any, int]  # a shape, and the row of its run


class Aspect(NamedTuple):
    shape: str  # SQL for it
    changes: Callable[[Sequence[Report]], list[bool]]  # for each report but the first: is it a change?


def aspects_of(track: Track) -> tuple[Aspect, Aspect]:
    return Aspect(track.columns.schema_shape, _differences), Aspect(track.columns.sql_shape, _sql_changes)


def _differences(reports: Sequence[Report]) -> list[bool]:
    return [old != new for (old, _), (new, _) in pairwise(reports)]


def _sql_changes(reports: Sequence[Report]) -> list[bool]:
    check_deadline()
    changes = _differences(reports)
    # Only where dates may be the whole difference are the runs' own dates needed.
    dated = [index for index in compress(range(len(changes)), changes) if DATE_MARK in reports[index][0]]
    dates = RunExtras().load_rows({reports[index + step][1] for index in dated for step in (0, 1)}).dates
    for index in dated:
        (old, old_run), (new, new_run) = reports[index : index + 2]
        changes[index] = not same_shapes(old, new, dates[old_run], dates[new_run])
    return changes


def changes_in(
    track: Track, aspect: Aspect, shapes: Sequence[Any], runs: Sequence[int], start: Key
) -> list[bool | None]:
    """For the shapes of consecutive stops after `start`: did each change? None if there is nothing to compare."""
    if shapes.count(None) == len(shapes):
        return [None] * len(shapes)
    reports = [report for report in zip(shapes, runs, strict=True) if report[0] is not None]
    known = _reports(track, aspect, track.before(start, inclusive=True), backwards=True)
    changes = iter(aspect.changes([known[0][1], *reports]) if known else [None, *aspect.changes(reports)])
    return [None if shape is None else next(changes) for shape in shapes]


def next_change(track: Track, key: Key) -> Key | None:
    return min(filter(None, (_next_change(track, aspect, key) for aspect in aspects_of(track))), default=None)


def previous_change(track: Track, key: Key) -> Key | None:
    return max(filter(None, (_previous_change(track, aspect, key) for aspect in aspects_of(track))), default=None)


def _next_change(track: Track, aspect: Aspect, key: Key) -> Key | None:
    """The database skips the stops of an equal shape. Those that follow are judged a page at a time."""
    page = _reports(track, aspect, track.before(key, inclusive=True), backwards=True)
    page = page or _reports(track, aspect, track.after(key))
    while page and (other := track.nearest(track.after(page[-1][0]), _differs(aspect, page[-1][1]))):
        page = _reports(track, aspect, track.before(other), backwards=True)
        page += _reports(track, aspect, track.after(page[0][0]), limit=_REPORTS_AT_ONCE)
        if changed := _changed(aspect, page):
            return changed[0]
    return None


def _previous_change(track: Track, aspect: Aspect, key: Key) -> Key | None:
    page = _reports(track, aspect, track.before(key), backwards=True)
    while page and (other := track.nearest(track.before(page[0][0]), _differs(aspect, page[0][1]), backwards=True)):
        page = _reports(track, aspect, track.before(other, inclusive=True), backwards=True, limit=_REPORTS_AT_ONCE)
        page = page[::-1] + _reports(track, aspect, track.after(other))
        if changed := _changed(aspect, page):
            return changed[-1]
    return None


def _changed(aspect: Aspect, page: list[tuple[Key, Report]]) -> list[Key]:
    changes = aspect.changes([report for _, report in page])
    return [key for (key, _), is_change in zip(page[1:], changes, strict=True) if is_change]


def _reports(
    track: Track, aspect: Aspect, side: Test, *, backwards: bool = False, limit: int = 1
) -> list[tuple[Key, Report]]:
    """The nearest stops that reported a shape."""
    reported = Test(f"({aspect.shape}) IS NOT NULL")
    rows = track.select((*track.columns[:2], aspect.shape, "r.id"), side, reported, backwards=backwards, limit=limit)
    return [(Key(time, tie), (shape, run)) for time, tie, shape, run in rows]


def _differs(aspect: Aspect, known: Report) -> Test:
    return Test(f"({aspect.shape}) <> %s", (known[0],))
