"""A history in the order of time. The database has an index in this order, so no question reads all of it."""

from collections.abc import Iterable
from functools import cached_property, reduce

from graphapp.lineage.node_ids import Focus
from graphapp.lineage.timeline.buckets import Landmark
from graphapp.lineage.timeline.changes import next_change, previous_change
from graphapp.lineage.timeline.order import Order, place_of
from graphapp.lineage.timeline.stops import Entry, Stop, entries_between, stops_from
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.timeline.attempts import Attempt, Attempts
from graphapp.store.timeline.track import END, START, Condition, StopKey, track_of
from graphapp.util.times import earliest, latest


class ByTime(Order[StopKey]):
    def __init__(self, history: History, subject: DatasetRef | JobRef) -> None:
        self.history, self.track = history, track_of(history, subject)

    @cached_property
    def size(self) -> int:
        return self.track.count()

    @cached_property
    def _troubles(self) -> Attempts:
        return Attempts(self.history, self.track.subject)

    def span(self) -> tuple[int, int]:
        """With no dated stop or attempt, the times of the events that name the subject."""
        dated = self.track.dated()
        ends = [
            self.track.nearest(dated),
            self.track.nearest(dated, backwards=True),
            self._troubles.nearest(START.time, dated=True),
            self._troubles.nearest(END.time, dated=True, backwards=True),
        ]
        times = [found.time for found in ends if found] or self._times_seen()
        return reduce(earliest, times), reduce(latest, times)

    def _times_seen(self) -> list[int]:
        key = self.track.subject.key
        if isinstance(self.track.subject, JobRef):
            return list(self.history.job_times([key])[key])
        return [time for name in self.history.names([key])[key] for time in (name.created_at, name.updated_at)]

    def _within(self, low: int, high: int) -> tuple[Condition, Condition]:
        return self.track.after(StopKey(low - 1)), self.track.before(StopKey(high))

    def count(self, low: int, high: int) -> int:
        return self.size if (low, high) == (START.time, END.time) else self.track.count(*self._within(low, high))

    def start_of_newest(self, low: int, high: int, most: int) -> int:
        """Where a range must start to hold only its newest stops, and any others of the same instant."""
        within = self._within(low, high)
        if self.track.time_of(most + 1, *within, backwards=True) is None:
            return low
        return self.track.time_of(most, *within, backwards=True) or 0

    def entries(self, low: int, high: int) -> tuple[Iterable[Entry], Iterable[int]]:
        track, within = self.track, self._within(low, high)
        ends = (
            track.time_of(1, *within, track.dated()),
            track.time_of(1, *within, track.dated(), backwards=True),
            track.time_of(1, track.dated(False), *within),
        )
        return entries_between(track, StopKey(low - 1), StopKey(high)), [time for time in ends if time is not None]

    def attempts(self, low: int, high: int) -> list[tuple[int, Attempt]]:
        return [(attempt.time, attempt) for attempt in self._troubles.between(low, high)]

    def first_from(self, low: int) -> StopKey | None:
        return self.track.nearest(self.track.after(StopKey(low - 1)))

    def at_offset(self, offset: int) -> StopKey | None:
        return self.track.nearest(offset=offset)

    def locate(self, standing: Focus, at: int | None) -> tuple[StopKey | None, Attempt | None]:
        key, attempt = place_of(self.history, self.track.subject, standing, at)
        return self.track.nearest(self.track.before(key, inclusive=True), backwards=True), attempt

    def stops(self, cursor: StopKey, earlier: int, later: int) -> tuple[list[Stop], list[Stop]]:
        track = self.track
        keys = track.keys(track.before(cursor), backwards=True, limit=earlier) if earlier else []
        # Counted from the end, which most questions are near.
        position = self.total - track.count(track.after(cursor)) - len(keys)
        stops = stops_from(self.history, track, keys[-1] if keys else cursor, position, len(keys) + 1 + later)
        return stops[: len(keys)], stops[len(keys) :]

    def nearest_change(self, standing: Focus, at: int | None, *, backwards: bool) -> Landmark | None:
        track, (key, _) = self.track, place_of(self.history, self.track.subject, standing, at)
        if backwards:
            found = previous_change(track, StopKey(key.time - 1) if standing.is_plain else key)
        else:
            found = next_change(track, key)
        if found is None:
            return None
        (stop,) = track.summaries(track.before(found, inclusive=True), backwards=True, limit=1)
        return Landmark(track.node_id(stop.stored_id), found.time)

    def nearest_attempt(self, standing: Focus, at: int | None, *, backwards: bool) -> Attempt | None:
        key, _ = place_of(self.history, self.track.subject, standing, at)
        if standing.runs:
            return self._troubles.nearest(key.time if at is None else at, standing.runs[0].run_id, backwards=backwards)
        # A version comes after the attempts of its own instant.
        return self._troubles.nearest(key.time + 1 if backwards and standing.version else key.time, backwards=backwards)
