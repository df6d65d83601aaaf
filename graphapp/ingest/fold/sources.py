"""Work out where the datasets of a batch come from: their data sources, and the inputs of their column mappings."""

from functools import lru_cache

from graphapp.events.content import Content
from graphapp.events.event import DELETED, Event
from graphapp.events.facets.columns import mapped_sources
from graphapp.store.writes.names import FeedRow, SourceRow
from graphapp.util.ids import key_of

_cached_key = lru_cache(maxsize=8192)(key_of)


def source_rows(events: list[Event]) -> dict[int, SourceRow]:
    uses = {
        (mention.name.key, source.name, source.uri or "")
        for event in events
        for mention in (*event.inputs, *event.outputs)
        if (source := mention.known.get("dataSource", DELETED)) is not DELETED and source.name
    }
    return {_cached_key(*use): SourceRow(*use) for use in uses}


def feed_rows(events: list[Event]) -> dict[int, FeedRow]:
    """Which datasets each mapping leads from, so that a column can be traced downstream."""
    mapped = {
        (mapping, output.name.key, event.job.key if event.job else None)
        for event in events
        for output in event.outputs
        if (mapping := output.known.get("columnLineage", DELETED)) is not DELETED
    }
    return {key: row for mapping in mapped for key, row in _rows_of(*mapping)}


@lru_cache(maxsize=2048)
def _rows_of(mapping: Content, target: int, job: int | None) -> list[tuple[int, FeedRow]]:
    return [(key_of(source.key, target, job), FeedRow(source.key, target, job)) for source in mapped_sources(mapping)]
