"""A history in the order of its logical dates. No index has this order, so it is sorted in memory and kept.

Stops of one date keep their version order, and those with none sort at the epoch, as undated things do. A change of
schema or SQL is still one from the version before in time.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached

from graphapp.lineage.node_ids import Focus
from graphapp.lineage.timeline.buckets import Landmark, landmark_of
from graphapp.lineage.timeline.order import Order, place_of
from graphapp.lineage.timeline.stops import Entry, Stop, entries_of, in_full
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.timeline.attempts import Attempt, Attempts
from graphapp.store.timeline.track import END, START, Track, track_of

_date = attrgetter("place")
_date_and_time = attrgetter("place", "time")
_attempt_order = attrgetter("logical_date", "time", "run_id")


class _Position(NamedTuple):
    date: int
    time: int
    earlier: int  # how many entries come before it
    passed: int  # one more, if it is itself an entry
    attempt: Attempt | None = None


# Few are kept, because each holds a whole history.
@cached(LRUCache(3), key=lambda history, subject: (history.cache_key, subject), lock=Lock())
def _sorted(history: History, subject: DatasetRef | JobRef) -> tuple[Track, list[Entry], list[Attempt]]:
    track = track_of(history, subject)
    entries = sorted(entries_of(track, START, by_logical_date=True), key=_date)
    return track, entries, sorted(Attempts(history, subject).between(START.time, END.time), key=_attempt_order)


class ByLogicalDate(Order[int]):
    def __init__(self, history: History, subject: DatasetRef | JobRef) -> None:
        self.history = history
        self.track, self._entries, self._attempts = _sorted(history, subject)
        self.without_logical_date = self.count(0, 0) + bool(self.track.initial)

    @property
    def size(self) -> int:
        return len(self._entries)

    def span(self) -> tuple[int, int]:
        dates = {*map(_date, self._entries), *(attempt.logical_date for attempt in self._attempts)} - {0}
        return min(dates, default=0), max(dates, default=0)

    def _between(self, low: int, high: int) -> range:
        return range(bisect_left(self._entries, low, key=_date), bisect_right(self._entries, high, key=_date))

    def count(self, low: int, high: int) -> int:
        return len(self._between(low, high))

    def entries(self, low: int, high: int) -> tuple[Iterable[Entry], Iterable[int]]:
        entries = [self._entries[index] for index in self._between(low, high)]
        return entries, map(_date, entries)

    def attempts(self, low: int, high: int) -> list[tuple[int, Attempt]]:
        return [(attempt.logical_date, attempt) for attempt in self._attempts if low <= attempt.logical_date <= high]

    def first_from(self, low: int) -> int | None:
        return self.at_offset(bisect_left(self._entries, low, key=_date))

    def at_offset(self, offset: int) -> int | None:
        return offset if 0 <= offset < self.size else None

    def locate(self, standing: Focus, at: int | None) -> tuple[int | None, Attempt | None]:
        position = self._position(standing, at)
        return self.at_offset(position.passed - 1), position.attempt

    def stops(self, cursor: int, earlier: int, later: int) -> tuple[list[Stop], list[Stop]]:
        first = max(0, cursor - earlier)
        entries = self._entries[first : cursor + later + 1]
        stops = in_full(self.history, self.track, entries, first + bool(self.track.initial) + 1)
        return stops[: cursor - first], stops[cursor - first :]

    def nearest_change(self, standing: Focus, at: int | None, *, backwards: bool) -> Landmark | None:
        position = self._position(standing, at)
        beyond = reversed(self._entries[: position.earlier]) if backwards else self._entries[position.passed :]
        return next((landmark_of(self.track, entry) for entry in beyond if entry.changed), None)

    def nearest_attempt(self, standing: Focus, at: int | None, *, backwards: bool) -> Attempt | None:
        date, time, *_ = self._position(standing, at)
        run_id = standing.runs[0].run_id if standing.runs else ""
        if standing.is_plain:
            time = START.time if backwards else END.time
        elif not run_id:
            time += 1  # a version comes after the attempts of its own instant
        elif at is not None:
            time = at
        others = [attempt for attempt in self._attempts if attempt.run_id != run_id]
        earlier = bisect_left(others, (date, time, run_id), key=_attempt_order)
        return next(reversed(others[:earlier]) if backwards else iter(others[earlier:]), None)

    def _position(self, standing: Focus, at: int | None) -> _Position:
        track, entries = self.track, self._entries
        key, attempt = place_of(self.history, track.subject, standing, at)
        if standing.is_plain:
            # A logical date may lie ahead of the clock.
            date = END.time if at is None else at
            part = self._between(date, date)
            return _Position(date, END.time, part.start, part.stop)
        if attempt:
            passed = bisect_right(entries, (attempt.logical_date, attempt.time), key=_date_and_time)
            return _Position(attempt.logical_date, attempt.time, passed, passed, attempt)
        for stop in track.summaries(track.before(key, inclusive=True), by_logical_date=True, backwards=True, limit=1):
            tied = bisect_left(entries, _date_and_time(stop), key=_date_and_time)
            index = next(index for index in range(tied, len(entries)) if entries[index].row == stop.row)
            return _Position(stop.place, stop.time, index, index + 1)
        return _Position(START.time, START.time, 0, 0)
