"""Stops and attempts, summed over equal spans of time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from graphapp.lineage.timeline.stops import Entry
from graphapp.store.timeline.attempts import Attempt
from graphapp.store.timeline.track import Track


class Landmark(NamedTuple):
    node_id: str
    time: int


def landmark_of(track: Track, entry: Entry) -> Landmark:
    return Landmark(track.node_id(entry.stored_id), entry.time)


@dataclass
class Bucket:
    start: int  # 0, as is the end, for the bucket of undated things
    end: int
    count: int = 0
    row_count: int | None = None  # the mean of those reported
    duration: int | None = None  # likewise
    schema_changes: int = 0
    sql_changes: int = 0
    failures: int = 0
    unfinished: int = 0
    last_stop: Landmark | None = None
    last_change: Landmark | None = None
    last_attempt: Landmark | None = None


def start_buckets(
    track: Track, ends: Iterable[int], attempts: list[tuple[int, Attempt]], limit: int, *, with_initial: bool
) -> "Grid":
    """At most `limit`, with the attempts and the initial version in them. Each attempt comes after its place.

    `ends` has the first and last dated place of the stops, and 0 if one is undated.
    """
    initial = track.initial if with_initial else None
    places = {*ends, *(place for place, _ in attempts)}
    grid = Grid(places | {0} if initial else places, limit)
    if initial:
        grid.bucket(0).count, grid.bucket(0).last_stop = 1, Landmark(initial.id, 0)
    for place, attempt in attempts:
        bucket = grid.bucket(place)
        bucket.failures += attempt.failed
        bucket.unfinished += not attempt.failed
        bucket.last_attempt = Landmark(attempt.node_id, attempt.time)
    return grid


def add_entries(track: Track, grid: "Grid", entries: Iterable[Entry], *, counted: bool = True) -> None:
    for _, group in groupby(entries, lambda entry: grid.slot(entry.place)):
        members = list(group)
        *_, row_counts, durations, schema_changes, sql_changes = zip(*members, strict=True)
        bucket = grid.bucket(members[0].place)
        bucket.count += len(members) * counted
        bucket.row_count, bucket.duration = _mean(row_counts), _mean(durations)
        bucket.schema_changes += schema_changes.count(True)
        bucket.sql_changes += sql_changes.count(True)
        bucket.last_stop = landmark_of(track, members[-1])
        if True in schema_changes or True in sql_changes:
            bucket.last_change = landmark_of(track, next(entry for entry in reversed(members) if entry.changed))


class Grid:
    """Equal spans over the dated times. Undated things have a slot of their own, and do not stretch it."""

    def __init__(self, times: set[int], limit: int) -> None:
        dated = times - {0}
        self.first, self.last = min(dated, default=0), max(dated, default=0)
        self.width = (self.last - self.first) // (limit - (0 in times)) + 1
        self.buckets: dict[int, Bucket] = {}

    def spans(self) -> list[tuple[int, int]]:
        """Each with both its ends."""
        starts = range(self.first, self.last + 1, self.width) if self.last else ()
        return [(0, 0)] * (self.first > 0 or not self.last) + [(start, start + self.width - 1) for start in starts]

    def in_order(self) -> list[Bucket]:
        """Spans with nothing in them are left out."""
        return [bucket for _, bucket in sorted(self.buckets.items())]

    def slot(self, time: int) -> int:
        return (time - self.first) // self.width if time else -1

    def bucket(self, time: int) -> Bucket:
        slot = self.slot(time)
        if slot not in self.buckets:
            start = self.first + slot * self.width
            self.buckets[slot] = Bucket(start, min(start + self.width - 1, self.last)) if time else Bucket(0, 0)
        return self.buckets[slot]


def _mean(values: tuple[float | None, ...]) -> int | None:
    known = [value for value in values if value is not None]
    return round(sum(known) / len(known)) if known else None
