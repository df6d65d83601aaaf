"""Append to the event log, and read events back from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from graphapp.events.attempts import Mark
from graphapp.events.event import Event
from graphapp.events.flat.row_precedence import reconciled
from graphapp.events.future_times import with_time_checked
from graphapp.events.parse import parse_event, parse_stored_event
from graphapp.events.stubs import without_replaced_stubs
from graphapp.models import Block
from graphapp.models.db import bulk, sql
from graphapp.store import blocks
from graphapp.store.log_mark import LogMark
from graphapp.store.security.event_filter import current_filter
from graphapp.store.security.unfiltered import fetch_blocks
from graphapp.util.ids import BareName
from graphapp.util.times import now_micros

_EVENT_COLUMNS = ("id", "time", "digest", "kind", "run_id", "block_id", "position", "size", "warned", "slim")
_BLOCKS_IN_MEMORY = 64


class Logged(msgspec.Struct, gc=False):
    """An event and where its bytes are."""

    event: Event
    block: int
    position: int


class Memo(msgspec.Struct, array_like=True):
    """All that a long run's past can still decide, so that its next event need not read the rest."""

    event_rows: list[int]
    marks: list[Mark]
    skipped: list[int] = []  # further event rows. See graphapp.ingest.fold.long_runs
    # The datasets that only those name, sorted, and the `time` and `streaming` of their rows.
    skipped_inputs: list[BareName] = []
    skipped_outputs: list[BareName] = []
    reading: tuple[int, bool] | None = None
    skipped_partitions: bool = False  # some of those rows name partitions
    was_open: bool = False

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, data: bytes) -> "Memo":
        return msgspec.msgpack.decode(data, type=cls)


def unseen(events: list[Event]) -> list[Event]:
    """The events that are not in the log, each once."""
    distinct = list({event.digest: event for event in reversed(events)}.values())[::-1]
    # Few events share their microsecond with another, so the times alone settle most.
    free_times = set(sql.absent("graphapp_event", "time", {event.time for event in distinct}))
    doubtful = [(event.time, event.digest) for event in distinct if event.time not in free_times]
    found = sql.probe_values(
        "time, digest", doubtful, "SELECT 1 FROM graphapp_event t WHERE t.time = p.time AND t.digest = p.digest"
    )
    stored = {digest for (_, digest), is_stored in zip(doubtful, found, strict=True) if is_stored}
    return [event for event in distinct if event.digest not in stored]


def blocks_after(last_block: int) -> Iterator[tuple[int, list[Event]]]:
    """Each later block's id and its events, in order. A few blocks are fetched at a time."""
    ordered = Block.objects.order_by("id").values_list("id", "data")
    while page := list(ordered.filter(id__gt=last_block)[:_BLOCKS_IN_MEMORY]):
        for last_block, data in page:
            yield last_block, [with_time_checked(parse_event(record)) for record in blocks.unpack(bytes(data))]


def locate(block: int, events: list[Event]) -> Iterator[Logged]:
    position = 0
    for event in events:
        yield Logged(event, block, position)
        position += len(event.data) + len(blocks.SEPARATOR)


class NewBlocks:
    """Where events will lie in the log, once `append` is called."""

    def __init__(self, by_sender: dict[str, list[Event]], packed: Sequence[bytes] = ()) -> None:
        self._packed = packed
        groups = [(sender, group) for sender, sent in by_sender.items() for group in blocks.group_into_blocks(sent)]
        self._blocks = dict(enumerate(groups, bulk.next_id("graphapp_block")))
        self.logged = [entry for block, (_, group) in self._blocks.items() for entry in locate(block, group)]

    def append(self) -> LogMark:
        """Returns the new end of the log. The events must have their rows."""
        now = now_micros()
        packed = self._packed or (blocks.pack(group) for _, group in self._blocks.values())
        blocks_packed = zip(self._blocks.items(), packed, strict=True)
        rows = ((block, now, sender, data) for (block, (sender, _)), data in blocks_packed)
        bulk.insert("graphapp_block", ("id", "received_at", "sender", "data"), rows)
        last = self.logged[-1].event
        return LogMark(last.row, last.digest, now)


def index(logged: list[Logged], run_rows: dict[int, int]) -> None:
    """`run_rows` maps an event's row to its run's."""
    bulk.insert("graphapp_event", _EVENT_COLUMNS, (_event_row(entry, run_rows) for entry in logged))


def _event_row(entry: Logged, run_rows: dict[int, int]) -> sql.Row:
    event = entry.event
    return (
        event.row,
        event.time,
        event.digest,
        int(event.kind),
        run_rows.get(event.row),
        entry.block,
        entry.position,
        len(event.data),
        bool(event.remarks),
        event.slim and blocks.compress(event.slim),
    )


class _Entry(NamedTuple):
    row: int
    run_row: int
    digest: bytes
    block: int
    position: int
    size: int
    slim: bytes | None


def _entries(column: str, keys: Iterable[int]) -> list[_Entry]:
    select = (
        f"SELECT id, run_id, digest, block_id, position, size, slim FROM graphapp_event WHERE {column} IN ({{keys}})"
    )
    return [_Entry(*row) for row in sql.fetch_in(select, keys)]


def _read(entries: list[_Entry], whole: bool) -> Iterator[tuple[_Entry, bytes]]:
    event_filter = current_filter()
    return ((entry, event_filter.event(data, entry.run_row)) for entry, data in _read_as_sent(entries, whole))


def _read_as_sent(entries: list[_Entry], whole: bool) -> Iterator[tuple[_Entry, bytes]]:
    by_block: dict[int, list[_Entry]] = defaultdict(list)
    for entry in entries:
        if entry.slim and not whole:
            yield entry, blocks.decompress(entry.slim)
        else:
            by_block[entry.block].append(entry)
    for chunk in sql.chunks(by_block, _BLOCKS_IN_MEMORY):
        for block, packed in fetch_blocks(chunk):
            data = blocks.decompress(packed)
            yield from ((entry, data[entry.position : entry.position + entry.size]) for entry in by_block[block])


def _parse(entries: list[_Entry], keep_facets: bool, whole: bool) -> Iterator[tuple[_Entry, Event]]:
    for entry, data in _read(entries, whole):
        event = parse_stored_event(data, entry.digest, keep_facets=keep_facets)
        event.row = entry.row
        yield entry, event


def read_bytes(event_rows: Iterable[int], *, whole: bool = True) -> dict[int, bytes]:
    """Events by row, as the reader may see them. Unless `whole`, an event with huge facets comes as its slim copy."""
    return {entry.row: data for entry, data in _read(_entries("id", event_rows), whole)}


def read_events(event_rows: Iterable[int], *, keep_facets: bool = False, whole: bool = False) -> dict[int, Event]:
    return {entry.row: event for entry, event in _parse(_entries("id", event_rows), keep_facets, whole)}


def read_run_events(
    memos: dict[int, Memo | None], *, keep_facets: bool = False, whole: bool = False
) -> dict[int, list[Event]]:
    """By run row, in order of precedence: the events that its memo lists, or all if it has none."""
    entries = _entries("run_id", [row for row, memo in memos.items() if memo is None])
    entries += _entries("id", [row for memo in memos.values() if memo for row in memo.event_rows + memo.skipped])
    found: dict[int, list[Event]] = {row: [] for row in memos}
    for entry, event in _parse(entries, keep_facets, whole):
        found[entry.run_row].append(event)
    return {
        row: sorted(reconciled(without_replaced_stubs(events)), key=Event.precedence) for row, events in found.items()
    }
