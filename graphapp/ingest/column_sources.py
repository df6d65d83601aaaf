"""Record which datasets the column mappings of a batch lead from, so that a column can be traced downstream."""

from functools import lru_cache

import msgspec

from graphapp.events.content import Content
from graphapp.events.event import DELETED, Event
from graphapp.ingest.contents import insert_missing
from graphapp.models.db import sql
from graphapp.util.ids import key_of, name_of


def save_feeds(events: list[Event]) -> None:
    mapped = {
        (mapping, output.name.key, event.job.key if event.job else None)
        for event in events
        for output in event.outputs
        if (mapping := output.known.get("columnLineage", DELETED)) is not DELETED
    }
    rows = {key: row for mapping in mapped for key, row in _feed_rows(*mapping)}
    insert_missing("graphapp_columnfeed", ("source_id", "target_id", "job_id"), rows)


@lru_cache(maxsize=2048)
def _feed_rows(mapping: Content, target: int, job: int | None) -> list[tuple[int, sql.Row]]:
    stored = msgspec.json.decode(mapping.body)
    groups = (stored["dataset"], *(field["inputFields"] for field in stored["fields"].values()))
    sources = {name_of(source["namespace"], source["name"]).key for group in groups for source in group}
    return [(key_of(source, target, job), (source, target, job)) for source in sources]
