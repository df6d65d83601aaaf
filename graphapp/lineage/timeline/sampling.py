"""Buckets of a long history from the first and last stop of each, so that their cost does not grow with it."""

from graphapp.lineage.timeline.buckets import Bucket, Grid, Landmark, add_entries
from graphapp.lineage.timeline.changes import previous_change
from graphapp.lineage.timeline.stops import entries_from
from graphapp.store.timeline.track import StopKey, Track

_MOST_PINPOINTED = 8


def add_samples(track: Track, grid: Grid, low: int, high: int) -> None:
    """Counts are exact. A change that was undone again within one bucket is not seen."""
    spans = [(max(start, low), min(end, high)) for start, end in grid.spans() if start <= high and end >= low]
    counts, summaries = track.samples(spans)
    add_entries(track, grid, entries_from(track, summaries, StopKey(low - 1)), counted=False)
    changed: list[Bucket] = []
    for (start, _), count in zip(spans, counts, strict=True):
        if count:
            grid.bucket(start).count += count
            changed += [grid.bucket(start)] * bool(grid.bucket(start).last_change)
    for bucket in changed[-_MOST_PINPOINTED:]:
        found = previous_change(track, StopKey(bucket.end))
        for stop in track.summaries(track.before(found, inclusive=True), backwards=True, limit=1) if found else ():
            bucket.last_change = Landmark(track.node_id(stop.stored_id), stop.time)
