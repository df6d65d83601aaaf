"""Datasets and their versions."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from graphapp.lineage.catalog.descriptions import Description, describe
from graphapp.lineage.catalog.facets import dataset_facets
from graphapp.lineage.catalog.sources import DEFAULT_SOURCE
from graphapp.lineage.columns.schemas import add_derived_columns
from graphapp.lineage.graph.model import DatasetNode
from graphapp.lineage.graph.run_edges import version_node
from graphapp.lineage.quality.test_results import check_results
from graphapp.queries.shapes.common import Facets, Id, Shape, Time, Uuid
from graphapp.queries.shapes.runs import FacetDepth, Run, run_shapes
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History
from graphapp.util.ids import uuid_of, uuid_text
from graphapp.util.times import format_known_time, format_time


class Field(Shape):
    name: str
    type: str | None
    tags: list[str]
    description: str | None


class Named(Shape):
    id: Id
    type: Literal["DB_TABLE", "STREAM"]
    name: str
    physical_name: str
    namespace: str
    source_name: str
    fields: list[Field]
    tags: list[str]
    description: str | None


_OfStream = Annotated[str, Meta(description="Only a STREAM has it")] | UnsetType


class DatasetData(Named):
    created_at: Time
    updated_at: Time
    last_modified_at: Time | None
    last_lifecycle_state: str | None


class InputField(Shape):
    namespace: str
    dataset: str
    field: str
    transformation_description: str | None
    transformation_type: str | None


class ColumnLineage(Shape):
    name: str
    input_fields: list[InputField]
    transformation_description: str | None
    transformation_type: str | None


class Dataset(DatasetData):
    current_version: Uuid | None
    column_lineage: list[ColumnLineage] | None
    facets: Facets
    deleted: bool
    schema_location: _OfStream = UNSET


class DatasetVersion(Named):
    created_at: Time
    version: Uuid
    label: str | None
    lifecycle_state: str | None
    current_schema_version: Uuid | None
    created_by_run: Run | None
    facets: Facets
    schema_location: _OfStream = UNSET


def _fields(history: History, description: Description) -> list[Field]:
    """The versions of a dataset mostly have one schema, and share one list."""
    is_amended = description.notes.fields or "columnTags" in description.details or description.has_derived_columns
    known = {} if is_amended else history.memo("field shapes")
    if description.schema_key not in known:
        known[description.schema_key] = [
            Field(
                name=column["name"],
                type=column["type"],
                tags=column.get("tags", []),
                description=column["description"],
            )
            for column in description.fields
        ]
    return known[description.schema_key]


def _named(history: History, dataset: DatasetRef, description: Description) -> dict[str, Any]:
    registration = description.details.get("registration", {})
    return {
        "id": Id.of(dataset),
        "type": registration.get("type", "DB_TABLE"),
        "name": dataset.name,
        "physical_name": registration.get("physicalName", dataset.name),
        "namespace": dataset.namespace,
        "source_name": description.details.get("sourceName", DEFAULT_SOURCE),
        "fields": _fields(history, description),
        "tags": description.details.get("tags", []),
        "description": description.details.get("description"),
    }


def _schema_location(description: Description) -> str | UnsetType:
    return description.details.get("registration", {}).get("schemaLocation", UNSET)


def _lifecycle(version: VersionFact | None, description: Description) -> str | None:
    return "DROP" if version and version.dropped else description.details.get("lifecycle")


def dataset_basics(history: History, node: DatasetNode, description: Description) -> dict[str, Any]:
    """The fields of DatasetData."""
    basics = _named(history, node.dataset, description)
    basics["created_at"] = format_time(description.created_at)
    basics["updated_at"] = format_time(description.updated_at)
    basics["last_modified_at"] = format_known_time(node.version.time) if node.version else None
    basics["last_lifecycle_state"] = _lifecycle(node.version, description)
    return basics


def dataset_shapes(history: History, nodes: Sequence[DatasetNode], *, from_sql: bool = False) -> list[Dataset]:
    """`from_sql` adds the columns that only SQL gives."""
    descriptions = describe(history, nodes, as_datasets=True)
    if from_sql:
        add_derived_columns(history, nodes, descriptions)
    mappings = history.contents(description.column_lineage_key for description in descriptions)
    found = _facets(history, [node.version for node in nodes], descriptions, "abridged")
    return [
        Dataset(
            **dataset_basics(history, node, description),
            current_version=node.version.uuid if node.version else None,
            column_lineage=_column_lineage(mappings.get(description.column_lineage_key)),
            facets=its_facets,
            deleted=bool(node.version and node.version.dropped),
            schema_location=_schema_location(description),
        )
        for node, description, its_facets in zip(nodes, descriptions, found, strict=True)
    ]


def version_shapes(history: History, versions: Sequence[VersionFact], facets: FacetDepth) -> list[DatasetVersion]:
    nodes = [version_node(version) for version in versions]
    descriptions = describe(history, nodes, as_datasets=False)
    add_derived_columns(history, nodes, descriptions)
    runs = run_shapes(history, list(history.runs(version.run_row for version in versions).values()), facets)
    return [
        DatasetVersion(
            **_named(history, version.dataset, description),
            created_at=format_time(version.time or 0),
            version=version.uuid,
            label=version.label,
            lifecycle_state=_lifecycle(version, description),
            current_schema_version=_schema_version(description),
            created_by_run=None if version.run_row is None else runs[version.run_row],
            facets=its_facets,
            schema_location=_schema_location(description),
        )
        for version, description, its_facets in zip(
            versions, descriptions, _facets(history, versions, descriptions, facets), strict=True
        )
    ]


def _facets(
    history: History, versions: Sequence[VersionFact | None], descriptions: list[Description], depth: FacetDepth
) -> list[Facets]:
    """Test results come from many readers, and are gathered into the facet that Marquez's clients look for."""
    found = dataset_facets(history, descriptions, whole=depth == "whole")
    results = iter(check_results(history, [version for version in versions if version]))
    for version, facets in zip(versions, found, strict=True):
        if version and (assertions := [result.assertion for result in next(results)]):
            facets["dataQualityAssertions"] = {"assertions": assertions}
    return found


def _schema_version(description: Description) -> str | None:
    columns = sorted((column["name"], column["type"] or "") for column in description.fields)
    return uuid_text(uuid_of("schema", columns)) if columns else None


def _column_lineage(mapping: dict[str, Any] | None) -> list[ColumnLineage] | None:
    if not mapping:
        return None
    shapes = []
    for name, column in mapping["fields"].items():
        inputs = [_input_field(source, column) for source in column["inputFields"]]
        if inputs:
            description, kind = inputs[0].transformation_description, inputs[0].transformation_type
            shapes.append(
                ColumnLineage(
                    name=name, input_fields=inputs, transformation_description=description, transformation_type=kind
                )
            )
    return shapes or None


def _input_field(source: dict[str, Any], column: dict[str, Any]) -> InputField:
    first: dict[str, Any] = next(iter(source["transformations"]), {})
    return InputField(
        namespace=source["namespace"],
        dataset=source["name"],
        field=source["field"],
        transformation_description=column["transformationDescription"] or first.get("description") or None,
        transformation_type=column["transformationType"] or first.get("subtype") or first.get("type"),
    )
