"""Work out where the datasets of a batch come from: their data sources, and the inputs of their column mappings."""

from graphapp.events.event import DELETED, Event
from graphapp.events.facets.columns import mapped_sources
from graphapp.store.writes.names import FeedRow, SourceRow
from graphapp.util.ids import Name, key_of

_Mapped = tuple[frozenset[Name], int, int | None]  # the sources, the target and the job


def sources_in(events: list[Event]) -> set[SourceRow]:
    return {
        SourceRow(mention.name.key, source.name, source.uri or "")
        for event in events
        for mention in event.inputs + event.outputs
        if "dataSource" in mention.known and (source := mention.known["dataSource"]) is not DELETED and source.name
    }


def source_rows(sources: set[SourceRow]) -> dict[int, SourceRow]:
    return {key_of(*source): source for source in sources}


def mappings_in(events: list[Event]) -> set[_Mapped]:
    return {
        (mapped_sources(mapping), output.name.key, event.job.key if event.job else None)
        for event in events
        for output in event.outputs
        if (mapping := output.known.get("columnLineage", DELETED)) is not DELETED
    }


def feed_rows(mappings: set[_Mapped]) -> dict[int, FeedRow]:
    """Which datasets each mapping leads from, so that a column can be traced downstream."""
    rows = (FeedRow(source.key, target, job) for sources, target, job in mappings for source in sources)
    return {key_of(*row): row for row in rows}
