"""What a field's id means. Names and fields may hold `:`, `@` and `#`, so each way to split an id is looked up."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from graphapp.lineage.columns.build import known_fields
from graphapp.lineage.columns.graph import field_id
from graphapp.lineage.columns.hops import ColumnWalkState
from graphapp.lineage.columns.paths import Paths
from graphapp.lineage.errors import Ambiguous, BadQuestion, Candidate, NotFound
from graphapp.lineage.node_ids import ID_IN_MESSAGE, MOST_SUGGESTIONS, Focus, resolve
from graphapp.store.datasets.column_lineage import feeds
from graphapp.store.datasets.version_ids import LATEST, find_versions, uuid_bounds
from graphapp.store.datasets.versions import initial_versions
from graphapp.store.facts import DatasetRef
from graphapp.store.former_ids import id_without_credentials
from graphapp.store.history import History
from graphapp.util.ids import MOST_SEPARATORS, key_of, uuid_bytes
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import quoted, storable

FIELD_PREFIX = "datasetField:"


class Split(NamedTuple):
    namespace: str
    name: str
    field: str
    version: str | None = None


def resolve_field(
    history: History,
    node_id: str,
    *,
    namespace: str | None = None,
    name: str | None = None,
    field: str | None = None,
    at: int | None = None,
) -> tuple[Focus, str]:
    """`namespace`, `name` and `field` choose among the ways to split the id."""
    node_id, namespace = id_without_credentials(storable(node_id)), namespace and without_credentials(namespace)
    if not node_id.startswith(FIELD_PREFIX):
        raise NotFound(f"{quoted(node_id, ID_IN_MESSAGE)} is not a field's id: one starts with {FIELD_PREFIX}")
    splits = [
        split
        for split in _splits(node_id.removeprefix(FIELD_PREFIX))
        if all(
            not given or storable(given) == part for given, part in zip((namespace, name, field), split, strict=False)
        )
    ]
    return find_field(history, splits, node_id, at)


def column_of(history: History, focus: Focus, field: str, at: int | None) -> tuple[Focus, str]:
    """One of a dataset's or a version's, as it is spelled there."""
    if focus.dataset is None:
        raise BadQuestion("field: A column belongs to a dataset, not to a job or a run.")
    split = Split(focus.dataset.namespace, focus.dataset.name, field, focus.version.uuid if focus.version else None)
    return find_field(history, [split], focus.id, at)


def find_field(history: History, splits: list[Split], node_id: str, at: int | None) -> tuple[Focus, str]:
    """The one of these readings that exists. `node_id` is for messages."""
    datasets = _datasets(history, splits)
    named = [(datasets[split[:2]], split) for split in splits if split[:2] in datasets]
    if not named:
        raise NotFound(f"No field has the id {quoted(node_id, ID_IN_MESSAGE)}.", _in_close_datasets(history, splits))
    readings = [(place, split) for dataset, split in named for place in _places(history, dataset, split.version, at)]
    fields = {place: Paths(known_fields(history, [place], at)[0]) for place in {place for place, _ in readings}}
    exact = [(place, split) for place, split in readings if split.field in fields[place].all]
    readings = (
        readings
        if exact
        else [(place, split._replace(field=fields[place].spellings.of(split.field))) for place, split in readings]
    )
    exact = exact or [(place, split) for place, split in readings if split.field in fields[place].all]
    # A member that no event names is still traced through its struct, and a struct through its members.
    nested = [
        (place, split)
        for place, split in readings
        if fields[place].overlapping(split.field, fields[place].spellings.has_several)
        and not re.search("[@#]", split.field)
    ]
    matches = {place.column(split.field): split for place, split in exact or nested}
    if len(matches) > 1:
        raise Ambiguous(
            f"{quoted(node_id, ID_IN_MESSAGE)} can mean {len(matches)} things. Choose one with the separate "
            "`namespace`, `name` and `field` parameters, or with the version's full id.",
            sorted(Candidate(column.id, split.namespace, split.name) for column, split in matches.items()),
        )
    if not matches:
        raise _no_such_field(named, readings, fields)
    (column,) = matches
    return Focus(dataset=column.dataset, version=column.version), column.field


def _splits(text: str) -> Iterator[Split]:
    colons = [colon.start() for colon in islice(re.finditer(":", text), MOST_SEPARATORS)]
    marks = [mark.start() for mark in re.finditer("[@#]", text)][-8:]
    for position, first in enumerate(colons):
        for second in colons[position + 1 :]:
            namespace, name = text[:first], text[first + 1 : second]
            fields = [
                (text[second + 1 :], None),
                *((text[second + 1 : at], text[at + 1 :]) for at in marks if at > second),
            ]
            yield from (Split(namespace, name, *field) for field in fields)
            if "%3A" in text[:second]:  # see graphapp.util.ids.id_text
                yield from (Split(unquote(namespace), unquote(name), *field) for field in fields)


def _datasets(history: History, splits: Iterable[Split]) -> dict[tuple[str, str], DatasetRef]:
    keys = {split[:2]: key_of(*split[:2]) for split in splits}
    known = history.datasets(keys.values())
    return {name: known[key] for name, key in keys.items() if key in known}


def _places(history: History, dataset: DatasetRef, spelling: str | None, at: int | None) -> list[ColumnWalkState]:
    if spelling is None:
        return [ColumnWalkState(dataset)]
    versions = find_versions(history, dataset, spelling, at)
    if not versions and feeds(history, [dataset], "source")[dataset.key]:
        # An initial version is listed only if a run lists it as an input, and a mapping may be all that names it.
        initial, bounds = initial_versions(history, [dataset])[dataset.key], uuid_bounds(spelling)
        is_meant = spelling == LATEST or (bounds and bounds[0] <= uuid_bytes(initial.uuid) <= bounds[1])
        versions = [initial] if is_meant else []
    return [ColumnWalkState(dataset, version) for version in versions]


def _no_such_field(
    named: list[tuple[DatasetRef, Split]],
    readings: list[tuple[ColumnWalkState, Split]],
    fields: dict[ColumnWalkState, Paths],
) -> NotFound:
    for dataset, split in named:
        lacks_version = split.version is not None and not any(split == other for _, other in readings)
        if lacks_version and (not readings or split.field in fields.get(ColumnWalkState(dataset), Paths(())).all):
            message = f"The dataset {quoted(dataset.name, ID_IN_MESSAGE)} has no version {quoted(split.version)}."
            return NotFound(message, [field_id(dataset, split.field)])
    place, split = min(readings, key=lambda reading: len(reading[1].field))
    folded = {name.lower(): name for name in sorted(fields[place].all)}
    close = get_close_matches(split.field[:200].lower(), folded, MOST_SUGGESTIONS)
    subject = "That version of" if place.version else "The dataset"
    return NotFound(
        f"{subject} {quoted(place.dataset.name, ID_IN_MESSAGE)} has no field {quoted(split.field)}.",
        [place.column(folded[name]).id for name in close],
    )


def _in_close_datasets(history: History, splits: list[Split]) -> list[str]:
    """The same field in the datasets whose ids are close to the likeliest reading."""
    for split in [split for split in splits if split.version is None][-1:]:
        try:
            resolve(history, f"dataset:{split.namespace}:{split.name}")
        except NotFound as error:
            return [f"{FIELD_PREFIX}{close.removeprefix('dataset:')}:{split.field}" for close in error.suggestions]
        except Ambiguous:
            break
    return []
