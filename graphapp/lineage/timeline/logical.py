"""A history in the order of its logical dates. The functions answer as their namesakes do for the order of time.

Stops of one date keep their version order, and those with none sort at the epoch, as undated things do. A change of
schema or SQL is still one from the version before in time. No index has this order, so it is sorted here and kept.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from graphapp.lineage.facts import DatasetRef, JobRef
from graphapp.lineage.history import History
from graphapp.lineage.node_ids import Focus
from graphapp.lineage.timeline.attempts import Attempt, Attempts
from graphapp.lineage.timeline.buckets import Landmark, buckets_of, landmark_of
from graphapp.lineage.timeline.moves import Surroundings, place_of
from graphapp.lineage.timeline.overview import Timeline, has_logical_dates, keeping_whole
from graphapp.lineage.timeline.stops import Entry, entries_of, in_full, initial_stop
from graphapp.lineage.timeline.track import END, LOGICAL_DATE, START, Track, track_of

_DATE_OR_ZERO = f"COALESCE({LOGICAL_DATE}, 0)"
_date = attrgetter("place")
_date_and_time = attrgetter("place", "time")
_attempt_order = attrgetter("logical_date", "time", "run_id")


class _Sorted(NamedTuple):
    track: Track
    entries: list[Entry]
    attempts: list[Attempt]

    @property
    def total(self) -> int:
        return len(self.entries) + bool(self.track.initial)

    def between(self, start: int, end: int) -> slice:
        return slice(bisect_left(self.entries, start, key=_date), bisect_right(self.entries, end, key=_date))


class _Place(NamedTuple):
    date: int
    time: int
    earlier: int  # how many entries come before it
    passed: int  # one more, if it is itself an entry
    attempt: Attempt | None = None


@keeping_whole
def timeline_of(
    history: History, subject: DatasetRef | JobRef, start: int | None, end: int | None, limit: int
) -> Timeline:
    ordered = _sorted(history, subject)
    track, low, high = ordered.track, START.time if start is None else start, END.time if end is None else end
    part = ordered.between(low, high)
    entries = ordered.entries[part]
    attempts = [attempt for attempt in ordered.attempts if low <= attempt.logical_date <= high]
    initial = [initial_stop(track.initial)] if track.initial and low <= 0 <= high else []
    dates = {*map(_date, ordered.entries), *(attempt.logical_date for attempt in ordered.attempts)} - {0}
    timeline = Timeline(
        subject,
        ordered.total,
        min(dates, default=0),
        max(dates, default=0),
        count=len(entries) + len(initial),
        has_logical_dates=has_logical_dates(track),
        without_logical_date=len(ordered.entries[ordered.between(0, 0)]) + bool(track.initial),
    )
    if max(timeline.count, len(attempts)) > limit:
        placed = [(attempt.logical_date, attempt) for attempt in attempts]
        timeline.buckets = buckets_of(track, entries, map(_date, entries), placed, limit, with_initial=bool(initial))
    else:
        timeline.attempts = attempts
        timeline.stops = initial + in_full(history, track, entries, part.start + bool(track.initial) + 1)
    return timeline


def surroundings(
    history: History,
    subject: DatasetRef | JobRef,
    standing: Focus,
    *,
    at: int | None = None,
    position: int | None = None,
    around: int = 0,
) -> Surroundings:
    ordered = _sorted(history, subject)
    track, attempt = ordered.track, None
    head = [initial_stop(track.initial)] if track.initial else []
    if position is None:
        place = _place(history, ordered, standing, at)
        passed, attempt = place.passed, place.attempt
        if standing.version and standing.version.time is None and not head:
            # No run has read this initial version, so it is in no list.
            head = [initial_stop(standing.version, position=0)]
    else:
        passed = min(position, ordered.total) - len(head)
    here = passed - 1 if head else max(0, passed - 1)
    first = max(0, here - around)
    stops = in_full(history, track, ordered.entries[first : here + around + 1], first + bool(track.initial) + 1)
    if here - around < 0:
        stops, first = head + stops, -len(head)
    index = here - first
    return Surroundings(ordered.total, stops[index] if stops else None, stops[:index], stops[index + 1 :], attempt)


def nearest_change(
    history: History, subject: DatasetRef | JobRef, standing: Focus, *, at: int | None = None, backwards: bool = False
) -> Landmark | None:
    ordered = _sorted(history, subject)
    place = _place(history, ordered, standing, at)
    beyond = reversed(ordered.entries[: place.earlier]) if backwards else ordered.entries[place.passed :]
    return next((landmark_of(ordered.track, entry) for entry in beyond if entry.changed), None)


def nearest_attempt(
    history: History, subject: DatasetRef | JobRef, standing: Focus, *, at: int | None = None, backwards: bool = False
) -> Attempt | None:
    ordered = _sorted(history, subject)
    date, time, *_ = _place(history, ordered, standing, at)
    run_id = standing.runs[0].run_id if standing.runs else ""
    if standing.is_plain:
        time = START.time if backwards else END.time
    elif not run_id:
        time += 1  # a version comes after the attempts of its own instant
    elif at is not None:
        time = at
    others = [attempt for attempt in ordered.attempts if attempt.run_id != run_id]
    earlier = bisect_left(others, (date, time, run_id), key=_attempt_order)
    return next(reversed(others[:earlier]) if backwards else iter(others[earlier:]), None)


def _place(history: History, ordered: _Sorted, standing: Focus, at: int | None) -> _Place:
    track, entries, _ = ordered
    key, attempt = place_of(history, track.subject, standing, at)
    if standing.is_plain:
        part = ordered.between(key.time, key.time)
        return _Place(key.time, END.time, part.start, part.stop)
    if attempt:
        passed = bisect_right(entries, (attempt.logical_date, attempt.time), key=_date_and_time)
        return _Place(attempt.logical_date, attempt.time, passed, passed, attempt)
    wanted = (_DATE_OR_ZERO, track.columns.time, track.columns.row)
    for date, time, row in track.select(wanted, track.before(key, inclusive=True), backwards=True, limit=1):
        tied = bisect_left(entries, (date, time), key=_date_and_time)
        index = next(index for index in range(tied, len(entries)) if entries[index].row == row)
        return _Place(date, time, index, index + 1)
    return _Place(START.time, START.time, 0, 0)


def _sorted(history: History, subject: DatasetRef | JobRef) -> _Sorted:
    slot = _sorted_slot(history.cache_key, subject)
    if not slot:
        track = track_of(history, subject)
        entries = sorted(entries_of(track, START, place=_DATE_OR_ZERO), key=_date)
        attempts = sorted(Attempts(history, subject).between(START.time, END.time), key=_attempt_order)
        slot.append(_Sorted(track, entries, attempts))
    return slot[0]


# The caller fills it, so that no snapshot is kept. Few, because each holds a whole history.
@lru_cache(maxsize=3)
def _sorted_slot(facts: Hashable, subject: DatasetRef | JobRef) -> list[_Sorted]:
    return []
