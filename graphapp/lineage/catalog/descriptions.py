"""What is known of datasets and versions: schema, description, owners. None of it loads a facet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from graphapp.lineage.graph.model import DatasetNode
from graphapp.store.datasets.readers import Interval, WhichReads, lifetimes
from graphapp.store.datasets.reports import Report, by_dataset_events, by_readers, by_writers
from graphapp.store.datasets.schemas import ever_had_schema, last_written_schemas
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.notes import NO_NOTES, Notes, dataset_notes
from graphapp.util.column_names import Spellings
from graphapp.util.times import earliest, latest

_RECENT_REPORTS = 5


class Description(Struct, gc=False):
    created_at: int
    updated_at: int
    reports: list[Report]  # those behind the rest, the most telling last
    notes: Notes  # by hand. They are in `fields` and `details` too
    schema_key: int | None = None
    fields: list[dict[str, Any]] = []  # name, type, description, and any tags
    # description, owners, sourceName, sourceUri, lifecycle, materialized, partitions, registration, tags, columnTags
    details: dict[str, Any] = {}
    has_derived_columns: bool = False  # `fields` has more than the schema: see graphapp.lineage.columns.schemas

    @property
    def column_lineage_key(self) -> int | None:
        return next((report.column_lineage_key for report in reversed(self.reports) if report.column_lineage_key), None)


def describe(
    history: History, nodes: Sequence[DatasetNode], *, as_datasets: bool, at: int | None = None
) -> list[Description]:
    """Describe versions as they were written, or with `as_datasets`, datasets as they stood at a time.

    A reader may report just the columns that it used, so its word counts only where the writer gave no schema.
    A dataset event amends a dataset, but never the version that a run wrote.
    """
    names = history.names({node.dataset.key for node in nodes})
    notes = dataset_notes(history, names)
    descriptions = []
    for node, reports in zip(nodes, _reports(history, nodes, as_datasets, at), strict=True):
        first, *others = names[node.dataset.key]
        description = Description(first.created_at, first.updated_at, reports, notes[node.dataset.key])
        for name in others:
            description.created_at = earliest(description.created_at, name.created_at)
            description.updated_at = latest(description.updated_at, name.updated_at)
        for report in reports:
            description.schema_key = report.schema_key or description.schema_key
        descriptions.append(description)
    if as_datasets:
        _keep_earlier_schemas(history, nodes, descriptions)
    _fill(history, descriptions)
    return descriptions


def _reports(history: History, nodes: Sequence[DatasetNode], as_datasets: bool, at: int | None) -> list[list[Report]]:
    until = Interval(end=history.as_of(at) + 1)
    versions = list({node.version: None for node in nodes if node.version})
    written = dict(zip(versions, by_writers(history, versions), strict=True))
    unschemed = [version for version, own in written.items() if not (own and own[0].schema_key)]
    # Where no schema was ever seen, an index spares a search of every read for one.
    with_schema = ever_had_schema({version.dataset.key for version in unschemed})
    read: dict[VersionFact, list[Report]] = {}
    for had_schema, only in ((True, WhichReads.WITH_SCHEMA_OR_DETAILS), (False, WhichReads.WITH_DETAILS)):
        some = [version for version in unschemed if (version.dataset.key in with_schema) == had_schema]
        read.update(zip(some, by_readers(history, some, until, only, _RECENT_REPORTS), strict=True))
    observed_apart = [] if as_datasets or not history.has.dataset_events else versions
    lives = dict(zip(observed_apart, lifetimes(history, observed_apart), strict=True))
    spans = [(node.dataset.key, lives.get(node.version, until) if node.version else until) for node in nodes]
    reports = []
    for node, observed in zip(nodes, by_dataset_events(history, spans, _RECENT_REPORTS), strict=True):
        own, readers = (written[node.version], read.get(node.version, [])) if node.version else ([], [])
        if not (observed or readers):
            reports.append(own)
        elif as_datasets:
            reports.append(sorted(own + observed + readers, key=lambda report: report.time))
        else:
            reports.append(sorted(observed + readers, key=lambda report: report.time) + own)
    return reports


def _keep_earlier_schemas(history: History, nodes: Sequence[DatasetNode], descriptions: list[Description]) -> None:
    """A table keeps its columns through writes that do not report them."""
    unknown = [
        (description, (node.dataset.key, node.version.time))
        for node, description in zip(nodes, descriptions, strict=True)
        if description.schema_key is None and node.version and node.version.time is not None
    ]
    worth_seeking = ever_had_schema({key for _, (key, _) in unknown})
    unknown = [(description, (key, time)) for description, (key, time) in unknown if key in worth_seeking]
    earlier = last_written_schemas(history, [probe for _, probe in unknown])
    for (description, _), schema_key in zip(unknown, earlier, strict=True):
        description.schema_key = schema_key


def _fill(history: History, descriptions: list[Description]) -> None:
    detail_keys = {report.details_key for description in descriptions for report in description.reports}
    contents = history.contents({description.schema_key for description in descriptions} | detail_keys)
    for description in descriptions:
        description.fields = contents.get(description.schema_key, description.fields)
        for report in description.reports:
            if details := contents.get(report.details_key):
                # These describe one write, not the dataset.
                of_write = () if report.writes else ("lifecycle", "partitions")
                description.details |= {name: value for name, value in details.items() if name not in of_write}
        add_notes_and_tags(description)
        if description.notes is not NO_NOTES:
            description.details = description.notes.over(description.details)


def add_notes_and_tags(description: Description) -> None:
    """Put on its columns the tags that events gave them, and what people added."""
    if tags := description.details.get("columnTags"):
        spelled = Spellings(column["name"] for column in description.fields)
        by_column: dict[str, set[str]] = defaultdict(set)
        for name, own in tags.items():
            by_column[spelled.of(name)].update(own)
        description.fields = [column | {"tags": sorted(by_column[column["name"]])} for column in description.fields]
    description.fields = description.notes.over_columns(description.fields)
