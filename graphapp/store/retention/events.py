"""Find the events of runs, and delete events from the log and from the tables derived from it."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from graphapp.events.parse import parse_event
from graphapp.models import Block
from graphapp.models.db import sql
from graphapp.store import blocks
from graphapp.store.writes.versions import Drop, Label
from graphapp.util.ids import key_of, run_key

Identity = tuple[int, bytes]  # an event's time and digest, which outlast its row id


def run_rows(run_ids: Collection[str]) -> dict[int, str]:
    select = "SELECT id, run_id FROM graphapp_run WHERE run_key IN ({keys})"
    return {row: run_id for row, run_id in sql.fetch_in(select, set(map(run_key, run_ids))) if run_id in run_ids}


def events_of_runs(rows: Iterable[int]) -> dict[int, int]:
    """Each event's row, with its run's."""
    return dict(sql.fetch_in("SELECT id, run_id FROM graphapp_event WHERE run_id IN ({keys})", rows))


def event_rows(identities: Collection[Identity]) -> list[int]:
    select = "SELECT t.id FROM graphapp_event t WHERE t.time = p.time AND t.digest = p.digest"
    return [row for row in sql.probe_values("time, digest", list(identities), select) if row is not None]


def senders_of(rows: Iterable[int]) -> dict[int, str]:
    select = "SELECT e.id, b.sender FROM graphapp_event e JOIN graphapp_block b ON b.id = e.block_id"
    return dict(sql.fetch_in(f"{select} WHERE e.id IN ({{keys}})", rows))


def labels_and_drops(rows: Iterable[int]) -> tuple[set[Label], set[Drop]]:
    """What these dataset events reported."""
    select = "SELECT dataset_id, label_key, time, dropped FROM graphapp_observation WHERE event_id IN ({keys})"
    found = sql.fetch_in(select, rows)
    labels = {Label(dataset, label) for dataset, label, _, dropped in found if label is not None and not dropped}
    return labels, {Drop(dataset, time) for dataset, _, time, dropped in found if dropped}


def delete_events(rows: Collection[int]) -> None:
    """Delete them from their blocks and from the index, with the rows of job and dataset events."""
    _cut_out_of_blocks(rows)
    for table, column in (("observation", "event_id"), ("jobstatement", "event_id"), ("event", "id")):
        sql.execute_in(f"DELETE FROM graphapp_{table} WHERE {column} IN ({{keys}})", rows)


def forget_runs(rows: Iterable[int], run_ids: Iterable[str]) -> None:
    """Take deleted runs off the queue for refolding, and delete the record of what their flat rows named."""
    sql.execute_in("DELETE FROM graphapp_pendingrun WHERE id IN ({keys})", rows)
    sql.execute_in("DELETE FROM graphapp_rowsighting WHERE run_hash IN ({keys})", map(key_of, run_ids))


def _cut_out_of_blocks(events: Collection[int]) -> None:
    gone: dict[int, set[int]] = defaultdict(set)
    for block, position in sql.fetch_in("SELECT block_id, position FROM graphapp_event WHERE id IN ({keys})", events):
        gone[block].add(position)
    for block, positions in gone.items():
        kept, moved, old, new = [], [], 0, 0
        for record in blocks.unpack(bytes(Block.objects.get(id=block).data)):
            size = len(record) + len(blocks.SEPARATOR)
            if old not in positions:
                kept.append(record)
                if new != old:
                    # Events have no index by block, so they are found by what they are.
                    event = parse_event(record)
                    moved.append((new, event.time, event.digest))
                new += size
            old += size
        if kept:
            data = blocks.compress(blocks.SEPARATOR.join([*kept, b""]))
            Block.objects.filter(id=block).update(data=data)
            sql.execute_many("UPDATE graphapp_event SET position = %s WHERE time = %s AND digest = %s", moved)
        else:
            sql.execute("DELETE FROM graphapp_block WHERE id = %s", (block,))
