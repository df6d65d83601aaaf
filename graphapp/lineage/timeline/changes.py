"""Where the schema or the SQL changed. A stop is compared with the last one before it that reported the same thing."""

from collections.abc import Sequence
from itertools import compress, pairwise
from operator import ne
from typing import Any

from graphapp.events.sql.fingerprint import DATE_MARK
from graphapp.lineage.diff.sql import same_shapes, without_day_of_run
from graphapp.store.runs.logical_dates import RunExtras
from graphapp.store.timeline.track import Aspect, ShapeReport, StopKey, Track
from graphapp.util.deadline_check import check_deadline

_REPORTS_AT_ONCE = 200

_ASPECTS: tuple[Aspect, Aspect] = ("schema", "sql")


def _changes(aspect: Aspect, shapes: Sequence[Any], runs: Sequence[int], starts: Sequence[int]) -> list[bool]:
    """For each shape but the first: is it a change? Each comes with the row and start of its run."""
    check_deadline()
    changes = list(map(ne, shapes, shapes[1:]))
    if aspect == "schema" or not any(changes):
        return changes
    # Mostly a statement names the day that it ran on. Only where that is not all are logical dates loaded.
    undated = list(map(without_day_of_run, shapes, starts))
    changes = [differs and old != new for differs, (old, new) in zip(changes, pairwise(undated), strict=True)]
    dated = [index for index, differs in enumerate(changes) if differs and DATE_MARK in shapes[index]]
    dates = RunExtras().load_rows({runs[index + step] for index in dated for step in (0, 1)}).dates
    for index in dated:
        changes[index] = not same_shapes(shapes[index], shapes[index + 1], dates[runs[index]], dates[runs[index + 1]])
    return changes


def changes_in(
    track: Track, aspect: Aspect, shapes: Sequence[Any], runs: Sequence[int], starts: Sequence[int], after: StopKey
) -> list[bool | None]:
    """For the shapes of consecutive stops after a key: did each change? None if there is nothing to compare."""
    reported = [shape is not None for shape in shapes]
    if not any(reported):
        return [None] * len(shapes)
    known = track.reports(aspect, track.before(after, inclusive=True), backwards=True).values()
    reports = [*known, *compress(zip(shapes, runs, starts, strict=True), reported)]
    changes = iter([*([] if known else [None]), *_changes(aspect, *zip(*reports, strict=True))])
    return [next(changes) if is_reported else None for is_reported in reported]


def next_change(track: Track, key: StopKey) -> StopKey | None:
    return min(filter(None, (_next_change(track, aspect, key) for aspect in _ASPECTS)), default=None)


def previous_change(track: Track, key: StopKey) -> StopKey | None:
    return max(filter(None, (_previous_change(track, aspect, key) for aspect in _ASPECTS)), default=None)


def _next_change(track: Track, aspect: Aspect, key: StopKey) -> StopKey | None:
    """The first change after a key. The database skips stops of equal shape, and the rest are judged by the page."""
    page = track.reports(aspect, track.before(key, inclusive=True), backwards=True)
    page = page or track.reports(aspect, track.after(key))
    while page:
        last, report = page.popitem()
        if not (other := track.nearest(track.after(last), track.differs(aspect, report.shape))):
            break
        page = track.reports(aspect, track.before(other), backwards=True)
        page |= track.reports(aspect, track.after(next(iter(page))), limit=_REPORTS_AT_ONCE)
        if changed := _changed(aspect, page):
            return changed[0]
    return None


def _previous_change(track: Track, aspect: Aspect, key: StopKey) -> StopKey | None:
    page = track.reports(aspect, track.before(key), backwards=True)
    while page:
        first, report = next(iter(page.items()))
        if not (other := track.nearest(track.before(first), track.differs(aspect, report.shape), backwards=True)):
            break
        page = track.reports(aspect, track.before(other, inclusive=True), backwards=True, limit=_REPORTS_AT_ONCE)
        page |= track.reports(aspect, track.after(other))
        if changed := _changed(aspect, page):
            return changed[-1]
    return None


def _changed(aspect: Aspect, page: dict[StopKey, ShapeReport]) -> list[StopKey]:
    return list(compress(list(page)[1:], _changes(aspect, *zip(*page.values(), strict=True))))
