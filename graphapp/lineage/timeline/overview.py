"""What lies in a range of time: each stop and attempt, or buckets of them when there are too many."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache, reduce

from graphapp.events.times import earliest, latest
from graphapp.lineage.facts import DatasetRef, JobRef
from graphapp.lineage.history import History
from graphapp.lineage.timeline.attempts import Attempt, Attempts
from graphapp.lineage.timeline.buckets import Bucket, buckets_of
from graphapp.lineage.timeline.stops import Stop, count_stops, entries_between, initial_stop, position_of, stops_from
from graphapp.lineage.timeline.track import END, LOGICAL_DATE, START, Key, Test, Track, track_of
from graphapp.models import sql

MOST_STOPS = 500
FEWEST_STOPS = 2  # one bucket for what is dated and one for what is not
_ASKED_FOR_LOGICAL_DATE = 50


@dataclass
class Timeline:
    subject: DatasetRef | JobRef
    total: int
    first: int  # the whole history's dated span, or 0
    last: int
    count: int  # of stops in the range
    has_logical_dates: bool
    without_logical_date: int | None = None  # counted only in logical order
    stops: list[Stop] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    buckets: list[Bucket] = field(default_factory=list)


Reader = Callable[[History, DatasetRef | JobRef, int | None, int | None, int], Timeline]


def keeping_whole(read: Reader) -> Reader:
    """A whole history reads every stop, so its answer is kept until the store changes. Do not change that answer."""

    # Filled below, so that no snapshot is kept.
    @lru_cache(maxsize=16)
    def slot_for(facts: Hashable, subject: DatasetRef | JobRef, limit: int) -> list[Timeline]:
        return []

    def kept(
        history: History, subject: DatasetRef | JobRef, start: int | None, end: int | None, limit: int
    ) -> Timeline:
        slot = slot_for(history.cache_key, subject, limit) if start is None and end is None else []
        if not slot:
            slot.append(read(history, subject, start, end, limit))
        return slot[0]

    return kept


def has_logical_dates(track: Track) -> bool:
    """Only the newest stops are asked, since no index could show that a long history has none."""
    return any(date for (date,) in track.select([LOGICAL_DATE], backwards=True, limit=_ASKED_FOR_LOGICAL_DATE))


@keeping_whole
def timeline_of(
    history: History, subject: DatasetRef | JobRef, start: int | None, end: int | None, limit: int
) -> Timeline:
    """Both ends count. What is undated sorts at the epoch, so it is in any range that starts early enough."""
    track, troubles = track_of(history, subject), Attempts(history, subject)
    low, high = START if start is None else Key(start - 1), END if end is None else Key(end)
    initial = [initial_stop(track.initial)] if track.initial and low.time < 0 <= high.time else []
    total = count_stops(track)
    count = total if (low, high) == (START, END) else track.count(track.after(low), track.before(high)) + len(initial)
    timeline = Timeline(subject, total, *_span(history, track, troubles), count, has_logical_dates(track))
    attempts = troubles.between(low.time + 1, high.time)
    if max(count, len(attempts)) > limit:
        entries, placed = entries_between(track, low, high), [(attempt.time, attempt) for attempt in attempts]
        ends = _ends(track, track.after(low), track.before(high))
        timeline.buckets = buckets_of(track, entries, ends, placed, limit, with_initial=bool(initial))
        return timeline
    timeline.attempts, timeline.stops = attempts, initial
    if first := track.nearest(track.after(low), track.before(high)):
        position = position_of(track, first, total)
        timeline.stops = initial + stops_from(history, track, first, position, count - len(initial))
    return timeline


def start_of_newest(
    history: History, subject: DatasetRef | JobRef, start: int | None, end: int | None, most: int
) -> int | None:
    """Where a range must start to hold only its newest stops, and any others of the same instant."""
    track = track_of(history, subject)
    within = track.after(START if start is None else Key(start - 1)), track.before(END if end is None else Key(end))
    if track.time_of(most + 1, *within, backwards=True) is None:
        return start
    return track.time_of(most, *within, backwards=True)


def _ends(track: Track, *within: Test) -> list[int]:
    """The first and last dated time of the stops, and 0 if one is undated."""
    dated, undated = (Test(f"{track.columns.time} {relation} 0") for relation in ("<>", "="))
    times = (
        track.time_of(1, *within, dated),
        track.time_of(1, *within, dated, backwards=True),
        track.time_of(1, undated, *within),
    )
    return [time for time in times if time is not None]


def _span(history: History, track: Track, troubles: Attempts) -> tuple[int, int]:
    """From the first dated stop or attempt to the last. With none, the times of the events that name the subject."""
    dated = Test(f"{track.columns.time} <> 0")
    ends = [
        track.nearest(dated),
        track.nearest(dated, backwards=True),
        troubles.nearest(START.time, dated=True),
        troubles.nearest(END.time, dated=True, backwards=True),
    ]
    times = [found.time for found in ends if found] or _times_seen(history, track.subject)
    return reduce(earliest, times), reduce(latest, times)


def _times_seen(history: History, subject: DatasetRef | JobRef) -> list[int]:
    if isinstance(subject, JobRef):
        return list(sql.fetch("SELECT created_at, updated_at FROM graphapp_job WHERE id = %s", (subject.key,))[0])
    return [time for name in history.names([subject.key])[subject.key] for time in (name.created_at, name.updated_at)]
