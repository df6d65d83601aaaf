"""What lies in a range of time: each stop and attempt, or buckets of them when there are too many."""

from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from graphapp.lineage.timeline.buckets import Bucket, add_entries, start_buckets
from graphapp.lineage.timeline.by_time import ByTime
from graphapp.lineage.timeline.order import Order
from graphapp.lineage.timeline.sampling import add_samples
from graphapp.lineage.timeline.stops import Stop, initial_stop
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.timeline.attempts import Attempt
from graphapp.store.timeline.track import END, START

MOST_STOPS = 500
FEWEST_STOPS = 2  # one bucket for what is dated and one for what is not
MOST_SUMMED = 5000  # the buckets of more stops than this are sampled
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
    sampled: bool = False
    stops: list[Stop] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    buckets: list[Bucket] = field(default_factory=list)


def timeline_of(
    order: Order[Any], start: int | None, end: int | None, limit: int, newest: int | None = None
) -> Timeline:
    """The timeline of a range, with both its ends. What is undated sorts at the epoch.

    The answer for a whole history is kept until the store changes. Do not change that answer.
    """
    low, high = START.time if start is None else start, END.time if end is None else end
    if newest and isinstance(order, ByTime):
        low = order.start_of_newest(low, high, newest)
    return (
        _read_whole(order, limit)
        if (low, high) == (START.time, END.time) and not newest
        else _read(order, low, high, limit, newest)
    )


@cached(
    LRUCache(32),
    key=lambda order, limit: (order.history.cache_key, type(order), order.track.subject, limit),
    lock=Lock(),
)
def _read_whole(order: Order[Any], limit: int) -> Timeline:
    return _read(order, START.time, END.time, limit)


def _read(order: Order[Any], low: int, high: int, limit: int, newest: int | None = None) -> Timeline:
    track = order.track
    initial = [initial_stop(track.initial)] if track.initial and low <= 0 <= high else []
    count, attempts = order.count(low, high), order.attempts(low, high)
    # Only the newest stops are asked, since no index could show that a long history has none.
    has_logical_dates = track.has_logical_dates(_ASKED_FOR_LOGICAL_DATE)
    timeline = Timeline(
        track.subject, order.total, *order.span(), count + len(initial), has_logical_dates, order.without_logical_date
    )
    if max(timeline.count, len(attempts)) > limit:
        entries, ends = order.entries(low, high)
        grid = start_buckets(track, ends, attempts, limit, with_initial=bool(initial))
        timeline.sampled = isinstance(order, ByTime) and count > MOST_SUMMED and not newest
        if timeline.sampled:
            add_samples(track, grid, low, high)
        else:
            add_entries(track, grid, entries)
        timeline.buckets = grid.in_order()
    else:
        timeline.attempts = [attempt for _, attempt in attempts]
        timeline.stops = initial + (order.stops(order.first_from(low), 0, count - 1)[1] if count else [])
    return timeline
