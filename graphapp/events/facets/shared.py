"""Facets that jobs and datasets both have."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from graphapp.events.content import Content
from graphapp.events.facets.columns import column_lineage
from graphapp.events.facets.reading import reads
from graphapp.util.ids import Name, name_of


class _Documentation(Struct):
    description: str | None = None


@reads(_Documentation, repeats=False)
def documentation(facet: _Documentation, namespace: str) -> str | None:
    return facet.description


class _Owner(Struct):
    name: str


class _Ownership(Struct):
    owners: list[_Owner] | None = None


@reads(_Ownership, repeats=False)
def ownership(facet: _Ownership, namespace: str) -> tuple[str, ...]:
    return tuple(owner.name for owner in facet.owners or ())


class Tag(Struct, frozen=True):
    key: str
    value: str | bool | int | float | None = None
    field: str | None = None  # the column, in a dataset's facet
    source: str | None = None

    @property
    def text(self) -> str:
        """`key:value`, or the key alone where the value only says that the tag applies."""
        value = str(self.value).lower() if isinstance(self.value, bool) else self.value
        return self.key if value in (None, "", "true") else f"{self.key}:{value}"


class _Tags(Struct):
    tags: list[Tag] | None = None


@reads(_Tags, repeats=False)
def tags(facet: _Tags, namespace: str) -> tuple[Tag, ...]:
    return tuple(facet.tags or ())


class Endpoint(Struct):
    """A dataset or job in the `lineage` facet. A job with no name is the event's own."""

    type: str | None = None
    namespace: str | None = None
    name: str | None = None
    inputs: "list[Endpoint] | None" = None
    fields: "dict[str, Endpoint] | None" = None
    field: str | None = None
    transformations: list[dict[str, Any]] | None = None

    @property
    def is_job(self) -> bool:
        return (self.type or "").upper() == "JOB"

    def dataset(self, default_namespace: str) -> Name | None:
        return name_of(self.namespace or default_namespace, self.name) if self.name and not self.is_job else None

    def sources(self) -> "list[Endpoint] | None":
        """What feeds this target, as a whole or through a field. None if it does not say."""
        if self.inputs is None and not self.fields:
            return None
        through_fields = [source for field in (self.fields or {}).values() for source in field.inputs or ()]
        return [*(self.inputs or ()), *through_fields]

    def mapping(self, default_namespace: str) -> Content | None:
        """What it says of fields, as a columnLineage facet would have said it."""

        def named(sources: "list[Endpoint] | None") -> list[dict[str, Any]]:
            return [asdict(source) for source in sources or () if source.field and source.dataset(default_namespace)]

        fields = {name: {"inputFields": named(field.inputs)} for name, field in (self.fields or {}).items()}
        return column_lineage({"fields": fields, "dataset": named(self.inputs)}, default_namespace)


def datasets_among(endpoints: list[Endpoint], namespace: str) -> frozenset[Name]:
    return frozenset(name for endpoint in endpoints if (name := endpoint.dataset(namespace)))
