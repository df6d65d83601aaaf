"""Stops in full, a page at a time."""

from typing import NamedTuple

from graphapp.lineage.facts import VersionFact
from graphapp.lineage.timeline.changes import changes_in
from graphapp.lineage.timeline.track import Key, Track
from graphapp.models import sql


class Stop(NamedTuple):
    node_id: str
    position: int  # from 1
    time: int = 0
    initial: bool = False
    label: str | None = None
    run_id: str | None = None
    state: str | None = None
    row_count: int | None = None
    duration: int | None = None
    logical_date: int | None = None
    schema_changed: bool | None = None
    sql_changed: bool | None = None


def initial_stop(version: VersionFact, position: int = 1) -> Stop:
    return Stop(version.id, position, initial=True)


def count_stops(track: Track) -> int:
    return track.count() + bool(track.initial)


def position_of(track: Track, key: Key) -> int:
    """Of the stop with this key."""
    return track.count(track.before(key)) + bool(track.initial) + 1


def stops_from(track: Track, first: Key, position: int, limit: int) -> list[Stop]:
    """Consecutive stops that have a row, from the one with this key and position."""
    previous = track.nearest(track.before(first), backwards=True) or Key(sql.BEFORE_ALL)
    columns = track.columns
    rows = track.select((*columns, "r.run_id", "r.state", "r.nominal_start"), track.after(previous), limit=limit)
    schema_changes = changes_in(track, columns.schema_shape, [row[6] for row in rows], first)
    sql_changes = changes_in(track, columns.sql_shape, [row[7] for row in rows], first)
    return [
        Stop(
            track.node_id(stored_id),
            position + index,
            time,
            label=label,
            run_id=run_id,
            state=state,
            row_count=None if row_count is None else int(row_count),
            duration=duration,
            logical_date=logical_date,
            schema_changed=schema_changes[index],
            sql_changed=sql_changes[index],
        )
        for index, (time, _, stored_id, label, row_count, duration, _, _, run_id, state, logical_date) in enumerate(
            rows
        )
    ]
