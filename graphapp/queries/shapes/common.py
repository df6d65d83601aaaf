"""Parts that many replies have."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from graphapp.store import facts
from graphapp.store.facts import DatasetRef, JobRef

Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Uuid = Annotated[str, Meta(extra_json_schema={"format": "uuid"})]
Facets = dict[str, Any]
Hidden = Annotated[bool, Meta(description="A path leads to something that the caller may not see. Absent if not")]
RunState = facts.RunState


class Shape(Struct, rename="camel", kw_only=True, gc=False):
    """A reply is a tree, so the collector of cycles need not look at it."""


class Id(Shape):
    namespace: str
    name: str

    @classmethod
    def of(cls, named: DatasetRef | JobRef) -> "Id":
        return cls(namespace=named.namespace, name=named.name)


class VersionId(Shape):
    namespace: str
    name: str
    version: Uuid

    @classmethod
    def of(cls, named: DatasetRef | JobRef, version: str) -> "VersionId":
        return cls(namespace=named.namespace, name=named.name, version=version)


class Candidate(Shape):
    node_id: str
    namespace: str
    name: str


class Error(Shape, kw_only=True):
    code: int
    message: str
    errors: list[str] | UnsetType = UNSET
    suggestions: Annotated[list[str], Meta(description="Node ids close to an unknown one")] | UnsetType = UNSET
    candidates: Annotated[list[Candidate], Meta(description="What an ambiguous id can mean")] | UnsetType = UNSET
