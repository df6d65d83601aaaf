"""Changes in which input columns feed a column."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from graphapp.lineage.diff.changes import Change, change_at
from graphapp.lineage.diff.columns import Columns
from graphapp.lineage.diff.pairs import Pair
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History
from graphapp.util.ids import key_of
from graphapp.util.text import plural


class _Source(NamedTuple):
    dataset_id: str
    field: str


# By column, how each source feeds it. The column None holds what bears on the whole dataset, such as a filter.
_Sources = dict[_Source, frozenset[str]]
_Mapping = dict[str | None, _Sources]


def mapping_changes(
    history: History, pairs: list[Pair], schemas: dict[Pair, tuple[Columns, Columns]]
) -> Iterator[Change]:
    keys = {
        pair: (old.column_lineage_key, new.column_lineage_key)
        for pair in pairs
        if (old := pair.before.write) and (new := pair.after.write)
        if old.column_lineage_key and new.column_lineage_key and old.column_lineage_key != new.column_lineage_key
        if pair.before.run_path is None or pair.runs
    }
    facets = history.contents(key for both in keys.values() for key in both)
    named = (source for facet in facets.values() for _, source, _ in _entries(facet))
    datasets = history.datasets({key_of(source["namespace"], source["name"]) for source in named})
    mappings = {key: _mapping(facet, datasets) for key, facet in facets.items()}
    come_or_gone = {
        _Source(pair.after.datasets[0].id, name)
        for pair, (before, after) in schemas.items()
        for name in before.keys() ^ after.keys()
    }
    # The inputs of a run in focus are on its own pair, not on those of its outputs.
    makers = {_run_rows(pair): pair for pair in pairs if not pair.is_dataset}
    for pair, (old_key, new_key) in keys.items():
        maker = pair if pair.runs else makers.get(_run_rows(pair), pair)
        yield from _changes(pair, maker, mappings[old_key], mappings[new_key], come_or_gone)


def _run_rows(pair: Pair) -> tuple[int, ...]:
    return tuple(step.run.row for step in (pair.before, pair.after) if step.run)


def _entries(facet: dict[str, Any]) -> Iterator[tuple[str | None, dict[str, Any], str | None]]:
    """Each column, one of its sources, and the transformation in the facet's older form."""
    for name, field in facet["fields"].items():
        yield from ((name, source, field["transformationType"]) for source in field["inputFields"])
    yield from ((None, source, None) for source in facet["dataset"])


def _mapping(facet: dict[str, Any], datasets: dict[int, DatasetRef]) -> _Mapping:
    mapping: _Mapping = defaultdict(dict)
    for column, named, older in _entries(facet):
        known = datasets.get(key_of(named["namespace"], named["name"]))
        source = _Source(known.id if known else f"dataset:{named['namespace']}:{named['name']}", named["field"])
        # Descriptions are left out: Spark's hold expression ids that change with each run.
        ways = {
            " ".join(filter(None, (way["type"], way["subtype"], "masked" if way["masking"] else None))).upper()
            for way in named["transformations"]
        } or {(older or "").upper()}
        mapping[column][source] = mapping[column].get(source, frozenset()) | (ways - {""})
    return mapping


def _changes(pair: Pair, maker: Pair, before: _Mapping, after: _Mapping, come_or_gone: set[_Source]) -> list[Change]:
    # A new input or column brings joins and groupings with it, which are no news.
    reshaped = bool(maker.added or maker.removed or (before.keys() ^ after.keys()) - {None})
    renamed = {old.access.dataset.id: new.access.dataset.id for old, new in maker.same_inputs}
    if len(maker.added) == len(maker.removed) == 1:
        renamed[maker.removed[0].id] = maker.added[0].id

    def telling(sources: _Sources) -> _Sources:
        kept = {}
        for source, ways in sources.items():
            direct = frozenset(way for way in ways if not way.startswith("INDIRECT"))
            source = source._replace(dataset_id=renamed.get(source.dataset_id, source.dataset_id))
            if source not in come_or_gone and not (reshaped and ways and not direct):
                kept[source] = direct if reshaped else ways
        return kept

    changed = [
        column
        for column in after
        if column in before and (column or not reshaped) and _differ(telling(before[column]), telling(after[column]))
    ]
    badge = f"{plural(len(changed), 'mapping')} changed"
    changes = []
    for column in changed:
        summary = f"The column {column} of {pair.name} is derived" if column else f"The rows of {pair.name} are chosen"
        old, new = _listed(before[column]), _listed(after[column])
        changes.append(
            change_at(pair, "column_mapping_changed", f"{summary} differently", badge, old, new, column=column)
        )
    return changes


def _differ(old: _Sources, new: _Sources) -> bool:
    return old.keys() != new.keys() or any(ways and old[source] and ways != old[source] for source, ways in new.items())


def _listed(sources: _Sources) -> list[dict[str, Any]]:
    return [
        {"datasetId": source.dataset_id, "field": source.field, "transformations": sorted(sources[source])}
        for source in sorted(sources)
    ]
