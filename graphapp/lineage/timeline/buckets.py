"""Stops and attempts, summed over equal spans of time."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from graphapp.lineage.timeline.attempts import Attempt
from graphapp.lineage.timeline.changes import changes_in
from graphapp.lineage.timeline.track import Key, Track


class Landmark(NamedTuple):
    node_id: str
    time: int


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


def buckets_of(track: Track, start: Key, end: Key, attempts: list[Attempt], limit: int) -> list[Bucket]:
    """At most `limit`, in order. Spans with nothing in them are left out."""
    columns = track.columns
    wanted = (columns.time, columns.id, columns.row_count, columns.duration, columns.schema_shape, columns.sql_shape)
    rows = track.select(wanted, track.after(start), track.before(end))
    times, ids, row_counts, durations, schemas, queries = zip(*rows, strict=True) if rows else [()] * len(wanted)
    schema_changes = changes_in(track, columns.schema_shape, schemas, start)
    sql_changes = changes_in(track, columns.sql_shape, queries, start)

    initial = track.initial if start.time < 0 and end.time >= 0 else None
    grid = _Grid({*times, *(attempt.time for attempt in attempts), *([0] if initial else [])}, limit)
    if initial:
        grid.bucket(0).count, grid.bucket(0).last_stop = 1, Landmark(initial.id, 0)
    first = 0
    for _, members in groupby(times, grid.slot):
        part = slice(first, first := first + len(list(members)))
        last, bucket = part.stop - 1, grid.bucket(times[part.start])
        bucket.count += part.stop - part.start
        bucket.row_count, bucket.duration = _mean(row_counts[part]), _mean(durations[part])
        bucket.schema_changes += schema_changes[part].count(True)
        bucket.sql_changes += sql_changes[part].count(True)
        bucket.last_stop = Landmark(track.node_id(ids[last]), times[last])
        if True in schema_changes[part] or True in sql_changes[part]:
            changed = next(index for index in range(last, -1, -1) if schema_changes[index] or sql_changes[index])
            bucket.last_change = Landmark(track.node_id(ids[changed]), times[changed])
    for attempt in attempts:
        bucket = grid.bucket(attempt.time)
        bucket.failures += attempt.failed
        bucket.unfinished += not attempt.failed
        bucket.last_attempt = Landmark(attempt.node_id, attempt.time)
    return [bucket for _, bucket in sorted(grid.buckets.items())]


class _Grid:
    """Equal spans over the dated times. Undated things have a slot of their own, and do not stretch it."""

    def __init__(self, times: set[int], limit: int) -> None:
        dated = times - {0}
        self.first, self.last = min(dated, default=0), max(dated, default=0)
        self.width = (self.last - self.first) // (limit - (0 in times)) + 1
        self.buckets: dict[int, Bucket] = {}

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
