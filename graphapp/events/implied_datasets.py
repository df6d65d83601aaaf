"""What an event's facets imply about its datasets."""

from typing import Any

from graphapp.events.event import DELETED, Event, Mention
from graphapp.events.facets.columns import same_columns_as
from graphapp.util.ids import Name

# With none of these facets, nothing here changes an event.
IMPLYING_FACETS = frozenset({"lineage", "subset", "lifecycleStateChange"})


def add_declared_mapping(known: dict[str, Any]) -> None:
    if (declared := known.get("lineage", DELETED)) is not DELETED and declared.mapping:
        known.setdefault("columnLineage", declared.mapping)


def join_partitions(mentions: list[Mention]) -> None:
    """A dataset that one event lists once for each partition has them all."""
    named: dict[Name, tuple[str, ...]] = {}
    for mention in mentions:
        if (partitions := mention.known.get("subset", DELETED)) is not DELETED:
            named[mention.name] = mention.known["subset"] = tuple(sorted({*named.get(mention.name, ()), *partitions}))


def add_implied_datasets(event: Event) -> None:
    """Count the datasets that only the `lineage` facet names, and a renamed dataset's old name, as edges."""
    implied_inputs: set[Name] = set()
    declared = event.job_known.get("lineage", DELETED)
    if declared is not DELETED:
        implied_inputs |= declared.inputs
        _add_missing(event.outputs, set(declared.sources))
    for output in event.outputs:
        if (own := output.known.get("lineage", DELETED)) is not DELETED:
            implied_inputs |= own.sources or set()
        if declared is not DELETED and output.name in declared.mappings:
            output.known.setdefault("columnLineage", declared.mappings[output.name])
        lifecycle = output.known.get("lifecycleStateChange", DELETED)
        if lifecycle is not DELETED and lifecycle.renamed_from not in (None, output.name):
            implied_inputs.add(lifecycle.renamed_from)
            if (schema := output.known.get("schema", DELETED)) is not DELETED:
                output.known = {"columnLineage": same_columns_as(lifecycle.renamed_from, schema)} | output.known
    if implied_inputs:
        _add_missing(event.inputs, implied_inputs)


def _add_missing(mentions: list[Mention], names: set[Name]) -> None:
    mentions += [Mention(name, {}) for name in sorted(names - {mention.name for mention in mentions})]
