"""Keep the index of events, and the counts of events, in step with their runs."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from graphapp.events.event import Event
from graphapp.models.db import bulk, sql
from graphapp.models.summaries import SLOT
from graphapp.util.ids import key_of, run_key

_cached_key = lru_cache(maxsize=8192)(key_of)


def next_event_row() -> int:
    return bulk.next_id("graphapp_event")


def warned_by_event(run_ids: Collection[str]) -> dict[int, bool]:
    """The row of each event of these runs, and whether it has a warning."""
    found = sql.fetch_in(
        "SELECT e.id, e.warned, r.run_id FROM graphapp_run r JOIN graphapp_event e ON e.run_id = r.id "
        "WHERE r.run_key IN ({keys})",
        set(map(run_key, run_ids)),
    )
    return {row: warned for row, warned, run_id in found if run_id in run_ids}


def warn_events_of(run_rows: Iterable[int]) -> None:
    sql.execute_in("UPDATE graphapp_event SET warned = TRUE WHERE NOT warned AND run_id IN ({keys})", run_rows)


def clear_warnings(event_rows: Iterable[int]) -> None:
    sql.execute_in("UPDATE graphapp_event SET warned = FALSE WHERE id IN ({keys})", event_rows)


def move_to_runs(run_rows: Mapping[int, int]) -> None:
    """`run_rows` maps an event's row to its run's."""
    bulk.update_numbers("graphapp_event", ("run_id",), list(run_rows.items()))


def count_events(events: list[Event]) -> None:
    _add(
        Counter(
            (event.time // SLOT, int(event.kind), _cached_key(event.job.namespace) if event.run_id and event.job else 0)
            for event in events
        )
    )


def uncount_events(event_rows: Collection[int]) -> None:
    """For events that are about to be deleted. Call it while their runs and jobs still stand."""
    rows = sql.fetch_in(
        "SELECT e.time, e.kind, COALESCE(j.namespace_key, 0) FROM graphapp_event e "
        "LEFT JOIN graphapp_run r ON r.id = e.run_id "
        "LEFT JOIN graphapp_job j ON j.id = COALESCE(r.sent_job_id, r.job_id) "
        "WHERE e.id IN ({keys})",
        event_rows,
    )
    counts = Counter((time // SLOT, kind, namespace) for time, kind, namespace in rows)
    _add({key: -count for key, count in counts.items()})
    sql.execute_in(
        "DELETE FROM graphapp_eventcount WHERE slot IN ({keys}) AND events = 0", {slot for slot, _, _ in counts}
    )


def _add(counts: dict[tuple[int, int, int], int]) -> None:
    for chunk in sql.chunks(counts.items(), 2000):
        values = ",".join("({:d},{:d},{:d},{:d})".format(*key, count) for key, count in chunk)
        sql.execute(
            f"INSERT INTO graphapp_eventcount AS counted (slot, kind, namespace_key, events) VALUES {values} "
            "ON CONFLICT (slot, kind, namespace_key) DO UPDATE SET events = counted.events + excluded.events"
        )
