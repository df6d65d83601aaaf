"""Where the schema or the SQL changed. A stop is compared with the last one before it that reported the same thing."""

from collections.abc import Sequence
from typing import Any

from graphapp.lineage.timeline.track import Key, Test, Track


def changes_in(track: Track, shape: str, values: Sequence[Any], start: Key) -> list[bool | None]:
    """For the shapes of consecutive stops after `start`: did each change? None if there is nothing to compare."""
    if all(value is None for value in values):
        return [None] * len(values)
    _, known = _report(track, shape, track.before(start, inclusive=True), backwards=True)
    changes: list[bool | None] = []
    for value in values:
        changes.append(None if value is None or known is None else value != known)
        if value is not None:
            known = value
    return changes


def next_change(track: Track, key: Key) -> Key | None:
    found = (_next_change(track, shape, key) for shape in (track.columns.schema_shape, track.columns.sql_shape))
    return min(filter(None, found), default=None)


def previous_change(track: Track, key: Key) -> Key | None:
    found = (_previous_change(track, shape, key) for shape in (track.columns.schema_shape, track.columns.sql_shape))
    return max(filter(None, found), default=None)


def _next_change(track: Track, shape: str, key: Key) -> Key | None:
    _, known = _report(track, shape, track.before(key, inclusive=True), backwards=True)
    if known is None:
        _, known = _report(track, shape, track.after(key))
    return None if known is None else track.nearest(track.after(key), _differs(shape, known))


def _previous_change(track: Track, shape: str, key: Key) -> Key | None:
    _, known = _report(track, shape, track.before(key), backwards=True)
    last_other = None if known is None else track.nearest(track.before(key), _differs(shape, known), backwards=True)
    return last_other and _report(track, shape, track.after(last_other))[0]


def _report(track: Track, shape: str, side: Test, *, backwards: bool = False) -> tuple[Key | None, Any]:
    """The nearest stop that reported a shape, and that shape."""
    rows = track.select((*track.columns[:2], shape), side, Test(f"({shape}) IS NOT NULL"), backwards=backwards, limit=1)
    return (Key(*rows[0][:2]), rows[0][2]) if rows else (None, None)


def _differs(shape: str, known: Any) -> Test:
    return Test(f"({shape}) <> %s", (known,))
