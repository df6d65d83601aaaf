"""Stops in full, a page at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphapp.events.facets.skade import declared_operation
from graphapp.lineage.timeline.changes import changes_in
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.timeline.track import START, Condition, StopKey, StopSummary, Track

ENTRIES_AT_ONCE = 2000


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
    partitions: Sequence[str] = ()
    operation: str | None = None
    commit_seq: int | None = None


class Entry(NamedTuple):
    """A stop in brief."""

    place: int  # on the axis: its time or its logical date, or 0
    time: int
    row: int
    stored_id: bytes | str
    row_count: float | None
    duration: int | None
    schema_changed: bool | None
    sql_changed: bool | None

    @property
    def changed(self) -> bool:
        return bool(self.schema_changed or self.sql_changed)


def initial_stop(version: VersionFact, position: int = 1) -> Stop:
    return Stop(version.id, position, initial=True)


def entries_of(
    track: Track, start: StopKey, *conditions: Condition, by_logical_date: bool = False, limit: int | None = None
) -> list[Entry]:
    """Consecutive stops that have a row, from the first after `start`."""
    stops = track.summaries(track.after(start), *conditions, by_logical_date=by_logical_date, limit=limit)
    return entries_from(track, stops, start)


def entries_from(track: Track, stops: list[StopSummary], start: StopKey) -> list[Entry]:
    """Each is compared with the one before it, and the first with the stop at `start`."""
    if not stops:
        return []
    *facts, schemas, queries, runs, starts = zip(*stops, strict=True)
    schema_changes = changes_in(track, "schema", schemas, runs, starts, start)
    sql_changes = changes_in(track, "sql", queries, runs, starts, start)
    return list(map(Entry._make, zip(*facts, schema_changes, sql_changes, strict=True)))


def entries_between(track: Track, low: StopKey, high: StopKey) -> Iterator[Entry]:
    """As entries_of, but with few in memory at once."""
    while (time := track.time_of(ENTRIES_AT_ONCE, track.after(low), track.before(high))) is not None:
        yield from entries_of(track, low, track.before(StopKey(time)))
        low = StopKey(time)
    yield from entries_of(track, low, track.before(high))


def stops_from(history: History, track: Track, first: StopKey, position: int, limit: int) -> list[Stop]:
    """Consecutive stops that have a row, from the one with this key and position."""
    previous = track.nearest(track.before(first), backwards=True) or START
    return in_full(history, track, entries_of(track, previous, limit=limit), position)


def in_full(history: History, track: Track, entries: list[Entry], position: int) -> list[Stop]:
    """`position` is the first one's."""
    rows = track.details([entry.row for entry in entries])
    details = history.contents(key for row in rows for key in (row.job_details_key, row.write_details_key))
    return [
        Stop(
            track.node_id(entry.stored_id),
            position + index,
            entry.time,
            label=row.label,
            run_id=row.run_id,
            state=row.state,
            row_count=None if entry.row_count is None else int(entry.row_count),
            duration=entry.duration,
            logical_date=row.logical_date,
            schema_changed=entry.schema_changed,
            sql_changed=entry.sql_changed,
            partitions=details.get(row.write_details_key, {}).get("partitions", ()),
            operation=declared_operation(details.get(row.job_details_key, {}).get("description")),
            commit_seq=row.commit_seq,
        )
        for index, (entry, row) in enumerate(zip(entries, rows, strict=True))
    ]
