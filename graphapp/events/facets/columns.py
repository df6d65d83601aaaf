"""The facets that describe a dataset's columns."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from graphapp.events.content import Content, content_of
from graphapp.events.facets.reading import reads
from graphapp.util.ids import Name, name_of
from graphapp.util.secrets.url_credentials import without_credentials

_UNCHANGED = {"type": "DIRECT", "subtype": "IDENTITY"}


class _Field(Struct):
    name: str | int
    type: str | None = None
    description: str | None = None
    fields: "list[_Field] | None" = None


class _Schema(Struct):
    fields: list[_Field] | None = None


def _flatten(fields: list[_Field], prefix: str = "") -> Iterator[tuple[str, _Field]]:
    for field in fields:
        path = f"{prefix}{field.name}"
        yield path, field
        yield from _flatten(field.fields or [], f"{path}.")


class Schema(Struct, frozen=True, gc=False):
    content: Content  # [{name, type, description}], with nested fields as dotted paths
    shape: int | None  # the same for schemas that differ only in order or descriptions. None for a partial one


@reads(_Schema)
def schema(facet: _Schema, namespace: str) -> Schema | None:
    columns = dict(_flatten(facet.fields or []))
    if not columns:
        return None
    described = [
        {"name": path, "type": field.type or None, "description": field.description or None}
        for path, field in columns.items()
    ]
    types = {path: (field.type or "").upper() for path, field in columns.items()}
    return Schema(content_of(described), content_of(types).key)


def mark_untyped_schema_partial(known: dict[str, Any]) -> None:
    """For a producer that gives every type when it lists every column. A partial schema shows no change of columns."""
    if "schema" in known:
        known["schema"] = _partial_if_untyped(known["schema"])


@lru_cache(maxsize=1024)
def _partial_if_untyped(whole: Schema) -> Schema:
    columns = msgspec.json.decode(whole.content.body)
    if all(column["type"] for column in columns):
        return whole
    return Schema(content_of([column | {"partial": True} for column in columns]), None)


class _Transformation(Struct):
    type: str | None = None
    subtype: str | None = None
    description: str | None = None
    masking: bool | None = None


class _InputField(Struct):
    name: str
    field: str
    namespace: str | None = None
    transformations: list[_Transformation] | None = None

    def normal_form(self, default_namespace: str) -> dict[str, Any]:
        return {
            "namespace": without_credentials(self.namespace or default_namespace),
            "name": self.name,
            "field": self.field,
            "transformations": self.transformations or [],
        }


class _OutputField(Struct, rename="camel"):
    input_fields: list[_InputField] | None = None
    transformation_type: str | None = None
    transformation_description: str | None = None


class _ColumnLineage(Struct):
    fields: dict[str, _OutputField | None] | None = None
    dataset: list[_InputField] | None = None


@reads(_ColumnLineage)
def column_lineage(facet: _ColumnLineage, namespace: str) -> Content | None:
    fields = {
        name: {
            "inputFields": [source.normal_form(namespace) for source in field.input_fields or ()],
            "transformationType": field.transformation_type,
            "transformationDescription": field.transformation_description,
        }
        for name, field in (facet.fields or {}).items()
        if field is not None
    }
    whole = [source.normal_form(namespace) for source in facet.dataset or ()]
    return content_of({"fields": fields, "dataset": whole}) if fields or whole else None


@lru_cache(maxsize=2048)
def mapped_sources(mapping: Content) -> frozenset[Name]:
    stored = msgspec.json.decode(mapping.body)
    groups = (stored["dataset"], *(field["inputFields"] for field in stored["fields"].values()))
    return frozenset(name_of(source["namespace"], source["name"]) for group in groups for source in group)


def same_columns_as(source: Name, described: Schema) -> Content | None:
    """The column lineage of a dataset that is another under a new name."""
    copied = {"namespace": source.namespace, "name": source.name, "transformations": [_UNCHANGED]}
    names = [column["name"] for column in msgspec.json.decode(described.content.body)]
    facet = {"fields": {name: {"inputFields": [copied | {"field": name}]} for name in names}}
    mapping: Content | None = column_lineage(facet, source.namespace)
    return mapping
