"""Take events out of the log, with the rows that they made."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from graphapp.events.parse import parse_event
from graphapp.ingest.external_versions import StaleVersions
from graphapp.ingest.summaries import uncount_events
from graphapp.models.db import sql
from graphapp.operations import rebuild_state
from graphapp.store import blocks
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


def remove(run_ids: Collection[str], other_events: Collection[int]) -> None:
    """Whole runs, and job or dataset events by row. Call it inside write_transaction(), and rebuild in the end."""
    runs = run_rows(run_ids)
    events = [*events_of_runs(runs), *other_events]
    if not events:
        return
    rebuild_state.start_over()
    uncount_events(events)
    _cut_out_of_blocks(events)
    unsettled = StaleVersions()
    for table in ("graphapp_access", "graphapp_version"):
        labelled = f"SELECT dataset_id, label_key FROM {table} WHERE run_id IN ({{keys}}) AND label_key + 0 IS NOT NULL"
        unsettled.labels.update(sql.fetch_in(labelled, runs))
        sql.execute_in(f"DELETE FROM {table} WHERE run_id IN ({{keys}})", runs)
    observed = "SELECT dataset_id, label_key, time, dropped FROM graphapp_observation WHERE event_id IN ({keys})"
    for dataset, label, time, dropped in sql.fetch_in(observed, other_events):
        if dropped:
            unsettled.drops.add((dataset, time))
        elif label is not None:
            unsettled.labels.add((dataset, label))
    for table, column, keys in (
        ("observation", "event_id", other_events),
        ("jobstatement", "event_id", other_events),
        ("event", "id", events),
        ("run", "id", runs),
        ("pendingrun", "id", runs),
        ("rowsighting", "run_hash", [key_of(run_id) for run_id in run_ids]),
    ):
        sql.execute_in(f"DELETE FROM graphapp_{table} WHERE {column} IN ({{keys}})", keys)
    unsettled.remake()


def _cut_out_of_blocks(events: list[int]) -> None:
    gone: dict[int, set[int]] = defaultdict(set)
    for block, position in sql.fetch_in("SELECT block_id, position FROM graphapp_event WHERE id IN ({keys})", events):
        gone[block].add(position)
    for block, positions in gone.items():
        kept, moved, old, new = [], [], 0, 0
        for record in blocks.unpack(sql.fetch("SELECT data FROM graphapp_block WHERE id = %s", (block,))[0][0]):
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
            sql.execute("UPDATE graphapp_block SET data = %s WHERE id = %s", (data, block))
            sql.execute_many("UPDATE graphapp_event SET position = %s WHERE time = %s AND digest = %s", moved)
        else:
            sql.execute("DELETE FROM graphapp_block WHERE id = %s", (block,))
