"""Dataset facets. Producers disagree on `facets` and `inputFacets` or `outputFacets`, so both are read alike."""

import re
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from graphapp.events.content import Content
from graphapp.events.decoding import encode_canonical
from graphapp.events.facets.assertions import dataset_tests
from graphapp.events.facets.columns import column_lineage, schema
from graphapp.events.facets.metrics import quality_metrics, statistics
from graphapp.events.facets.reading import Named, Reader, reads
from graphapp.events.facets.shared import Endpoint, datasets_among, documentation, ownership, tags
from graphapp.events.facets.skade import SYSTEM_FACET, system
from graphapp.events.facts import Write
from graphapp.util.ids import Name
from graphapp.util.secrets.url_credentials import without_credentials


class _Version(Struct, rename="camel"):
    dataset_version: str | int | float | None


@reads(_Version, repeats=False)
def _label(facet: _Version, namespace: str) -> str | None:
    return None if facet.dataset_version in (None, "") else str(facet.dataset_version)


class _Identifier(Named):
    type: str | None = None


class _Symlinks(Struct):
    identifiers: list[_Identifier] | None = None


@reads(_Symlinks)
def _symlinks(facet: _Symlinks, namespace: str) -> tuple[tuple[Name, str], ...]:
    return tuple((link.resolve(namespace), (link.type or "").upper()) for link in facet.identifiers or ())


class Lifecycle(NamedTuple):
    change: str
    renamed_from: Name | None


class _Lifecycle(Struct, rename="camel"):
    lifecycle_state_change: str | None
    previous_identifier: Named | None = None


@reads(_Lifecycle, repeats=False)
def _lifecycle(facet: _Lifecycle, namespace: str) -> Lifecycle | None:
    change = (facet.lifecycle_state_change or "").upper()
    previous = facet.previous_identifier if change == "RENAME" else None
    return Lifecycle(change, previous.resolve(namespace) if previous else None) if change else None


class _DatasetType(Struct, rename="camel"):
    dataset_type: str | None
    sub_type: str | None = None


@reads(_DatasetType, repeats=False)
def _is_view(facet: _DatasetType, namespace: str) -> bool:
    return (facet.dataset_type or "").upper() == "VIEW" and "MATERIALI" not in (facet.sub_type or "").upper()


class _WriteMode(Struct):
    mode: Write


@reads(_WriteMode, repeats=False)
def _write_mode(facet: _WriteMode, namespace: str) -> Write:
    return facet.mode


class DataSource(Struct, frozen=True):
    name: str | None = None
    uri: str | None = None


@reads(DataSource, repeats=False)
def _data_source(facet: DataSource, namespace: str) -> DataSource:
    # The name is the source's id, and is often its address.
    return DataSource(facet.name and without_credentials(facet.name), facet.uri)


class Registration(Struct, frozen=True, rename="camel", omit_defaults=True):
    """What Marquez's PUT of a dataset says, and no standard facet holds."""

    type: Literal["DB_TABLE", "STREAM"]
    physical_name: str
    schema_location: str | None = None


@reads(Registration, repeats=False)
def _registration(facet: Registration, namespace: str) -> Registration:
    return facet


class _Partition(Struct):
    identifier: str | None = None
    dimensions: dict[str, Any] | None = None

    def text(self) -> str | None:
        pairs = sorted((self.dimensions or {}).items())
        values = ((key, value if isinstance(value, str) else encode_canonical(value).decode()) for key, value in pairs)
        return "/".join(f"{key}={value}" for key, value in values) or self.identifier


class _Condition(Struct):
    partitions: list[_Partition] | None = None
    locations: list[str] | None = None


_PARTITION_FOLDER = re.compile(r"[^=]+=.*|[0-9][0-9T:_-]*")


def _partition_at(location: str) -> str:
    """The folders at the end of a path that name a partition, such as `day=3/hour=1` or `2026/03/01`."""
    folders = takewhile(_PARTITION_FOLDER.fullmatch, reversed(location.rstrip("/").split("/")))
    return "/".join(reversed(list(folders)))


class _Subset(Struct, rename="camel"):
    input_condition: _Condition | None = None
    output_condition: _Condition | None = None


@reads(_Subset, repeats=False)
def _partitions(facet: _Subset, namespace: str) -> tuple[str, ...]:
    condition = facet.output_condition or facet.input_condition or _Condition()
    if condition.locations and all(located := set(map(_partition_at, condition.locations))):
        return tuple(sorted(located))
    return tuple(sorted({text for partition in condition.partitions or () if (text := partition.text())}))


class Declared(NamedTuple):
    """What a dataset's `lineage` facet says."""

    sources: frozenset[Name] | None  # None if it does not say
    mapping: Content | None


@reads(Endpoint)
def _declared(facet: Endpoint, namespace: str) -> Declared:
    declared = facet.sources()
    exact = declared is not None and not any(source.is_job for source in declared)
    return Declared(datasets_among(declared or [], namespace) if exact else None, facet.mapping(namespace))


READERS: dict[str, Reader] = {
    "schema": schema,
    "columnLineage": column_lineage,
    "version": _label,
    "symlinks": _symlinks,
    "lifecycleStateChange": _lifecycle,
    "datasetType": _is_view,
    "writeMode": _write_mode,
    "outputStatistics": statistics,
    "inputStatistics": statistics,
    "dataQualityMetrics": quality_metrics,
    "dataQualityAssertions": dataset_tests,
    "tags": tags,
    "dataSource": _data_source,
    "marquez_dataset": _registration,
    "subset": _partitions,
    SYSTEM_FACET: system,
    "documentation": documentation,
    "ownership": ownership,
    "lineage": _declared,
}


def is_view(known: dict[str, Any]) -> bool:
    return known.get("datasetType") is True or known.get("is_view") is True
