"""Keep the counts of events, and the list of sources, in step with the log."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from graphapp.events.event import DELETED, Event
from graphapp.ingest.contents import insert_missing
from graphapp.models.db import sql
from graphapp.models.summaries import SLOT
from graphapp.util.ids import key_of

_cached_key = lru_cache(maxsize=8192)(key_of)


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
        "LEFT JOIN graphapp_run r ON r.id = e.run_id LEFT JOIN graphapp_job j ON j.id = r.job_id "
        "WHERE e.id IN ({keys})",
        event_rows,
    )
    counts = Counter((time // SLOT, kind, namespace) for time, kind, namespace in rows)
    _add({place: -count for place, count in counts.items()})
    sql.execute_in("DELETE FROM graphapp_eventcount WHERE slot IN ({keys}) AND events = 0", {key[0] for key in counts})


def _add(counts: dict[tuple[int, int, int], int]) -> None:
    for chunk in sql.chunks(counts.items(), 2000):
        values = ",".join("({:d},{:d},{:d},{:d})".format(*place, count) for place, count in chunk)
        sql.execute(
            f"INSERT INTO graphapp_eventcount AS counted (slot, kind, namespace_key, events) VALUES {values} "
            "ON CONFLICT (slot, kind, namespace_key) DO UPDATE SET events = counted.events + excluded.events"
        )


def save_sources(events: list[Event]) -> None:
    uses = {
        (mention.name.key, source.name, source.uri or "")
        for event in events
        for mention in (*event.inputs, *event.outputs)
        if (source := mention.known.get("dataSource", DELETED)) is not DELETED and source.name
    }
    insert_missing("graphapp_sourceuse", ("name_id", "source", "uri"), {_cached_key(*use): use for use in uses})
