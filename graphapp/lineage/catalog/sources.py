"""Marquez's sources: those that `dataSource` facets name, and those registered by hand, which take their place."""

from typing import NamedTuple

from django.db.models import Max, Min, Q

from graphapp.lineage.errors import NotFound
from graphapp.models import Dataset, Source, SourceUse
from graphapp.store.history import History
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import quoted, storable
from graphapp.util.times import UNDATED, earliest, latest

DEFAULT_SOURCE = "default"


class SourceFact(NamedTuple):
    name: str
    created_at: int
    updated_at: int
    connection_url: str
    type: str = "POSTGRESQL"  # Marquez's clients get this for any source that came from an event
    description: str | None = None


def first_dated(column: str) -> Min:
    """As times.earliest: an undated time counts only if all are."""
    return Min(column, filter=~Q(**{column: UNDATED}), default=UNDATED)


def all_sources(history: History) -> list[SourceFact]:
    """By name. A reported source has the times of its datasets, and the address of the one last updated."""
    times = {"first": first_dated("name__created_at"), "last": Max("name__updated_at")}
    rows = SourceUse.objects.values_list("source", "uri").annotate(**times)
    uses = [SourceFact(name, first, last, uri) for name, uri, first, last in rows]
    everything = Dataset.objects.aggregate(first=first_dated("created_at"), last=Max("updated_at"))
    if everything["last"] is not None:
        uses.append(SourceFact(DEFAULT_SOURCE, everything["first"], everything["last"], ""))
    found: dict[str, SourceFact] = {}
    for use in sorted(uses, key=lambda use: (bool(use.connection_url), use.updated_at, use.connection_url)):
        found[use.name] = _widened(use, found.get(use.name))
    for row in Source.objects.all():
        made = SourceFact(row.name, row.created_at, row.updated_at, row.connection_url, row.type, row.description)
        found[row.name] = _widened(made, found.get(row.name))
    return sorted(one._replace(connection_url=history.event_filter.text(one.connection_url)) for one in found.values())


def find_source(history: History, name: str) -> SourceFact:
    name, sources = storable(name), {source.name: source for source in all_sources(history)}
    found = sources.get(name) or sources.get(without_credentials(name))
    if found is None:
        raise NotFound(f"No source is named {quoted(name)}.")
    return found


def _widened(source: SourceFact, other: SourceFact | None) -> SourceFact:
    if other is None:
        return source
    return source._replace(
        created_at=earliest(source.created_at, other.created_at), updated_at=latest(source.updated_at, other.updated_at)
    )
