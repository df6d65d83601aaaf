"""Record where the datasets of a batch come from: their data sources, and the inputs of their column mappings."""

from functools import lru_cache

from graphapp.events.content import Content
from graphapp.events.event import DELETED, Event
from graphapp.events.facets.columns import mapped_sources
from graphapp.store.writes.names import FeedRow, SourceRow, add_column_feeds, add_source_uses
from graphapp.util.ids import key_of

_cached_key = lru_cache(maxsize=8192)(key_of)


def save_sources(events: list[Event]) -> None:
    uses = {
        (mention.name.key, source.name, source.uri or "")
        for event in events
        for mention in (*event.inputs, *event.outputs)
        if (source := mention.known.get("dataSource", DELETED)) is not DELETED and source.name
    }
    add_source_uses({_cached_key(*use): SourceRow(*use) for use in uses})


def save_feeds(events: list[Event]) -> None:
    """Record which datasets each mapping leads from, so that a column can be traced downstream."""
    mapped = {
        (mapping, output.name.key, event.job.key if event.job else None)
        for event in events
        for output in event.outputs
        if (mapping := output.known.get("columnLineage", DELETED)) is not DELETED
    }
    rows = {key: row for mapping in mapped for key, row in _feed_rows(*mapping)}
    add_column_feeds(rows)


@lru_cache(maxsize=2048)
def _feed_rows(mapping: Content, target: int, job: int | None) -> list[tuple[int, FeedRow]]:
    return [(key_of(source.key, target, job), FeedRow(source.key, target, job)) for source in mapped_sources(mapping)]
