"""What lies in a range of time: each stop and attempt, or buckets of them when there are too many."""

from dataclasses import dataclass, field
from functools import reduce

from graphapp.events.times import earliest, latest
from graphapp.lineage.facts import DatasetRef, JobRef
from graphapp.lineage.history import History
from graphapp.lineage.timeline.attempts import Attempt, Attempts
from graphapp.lineage.timeline.buckets import Bucket, buckets_of
from graphapp.lineage.timeline.stops import Stop, count_stops, initial_stop, position_of, stops_from
from graphapp.lineage.timeline.track import END, START, Key, Test, Track, track_of
from graphapp.models import sql

MOST_STOPS = 500
FEWEST_STOPS = 2  # one bucket for what is dated and one for what is not


@dataclass
class Timeline:
    subject: DatasetRef | JobRef
    total: int
    first: int  # the whole history's dated span, or 0
    last: int
    count: int  # of stops in the range
    stops: list[Stop] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    buckets: list[Bucket] = field(default_factory=list)


def timeline_of(
    history: History,
    subject: DatasetRef | JobRef,
    start: int | None = None,
    end: int | None = None,
    limit: int = MOST_STOPS,
) -> Timeline:
    """Both ends count. What is undated sorts at the epoch, so it is in any range that starts early enough."""
    track, troubles = track_of(history, subject), Attempts(history, subject)
    low, high = START if start is None else Key(start - 1), END if end is None else Key(end)
    initial = [initial_stop(track.initial)] if track.initial and low.time < 0 <= high.time else []
    total = count_stops(track)
    count = total if (low, high) == (START, END) else track.count(track.after(low), track.before(high)) + len(initial)
    timeline = Timeline(subject, total, *_span(history, track, troubles), count)
    attempts = troubles.between(low.time + 1, high.time)
    if max(count, len(attempts)) > limit:
        timeline.buckets = buckets_of(track, low, high, attempts, limit)
        return timeline
    timeline.attempts, timeline.stops = attempts, initial
    if first := track.nearest(track.after(low), track.before(high)):
        timeline.stops = initial + stops_from(track, first, position_of(track, first), count - len(initial))
    return timeline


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
