"""Teach drf-spectacular our routes and the Structs that they reply with."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.serializers import Serializer

from graphapp.queries.shapes.common import Error, Shape

Reply = type[Shape] | PolymorphicProxySerializer


def reads(operation_id: str, summary: str, reply: Reply, query: type[Serializer], tag: str) -> Callable[..., Any]:
    responses = {200: reply, **dict.fromkeys((400, 404, 503), Error)}
    parameters = [query] if query().fields else []
    return extend_schema(
        operation_id=operation_id, summary=summary, parameters=parameters, responses=responses, tags=[tag]
    )


class ShapeExtension(OpenApiSerializerExtension):
    target_class = Shape
    match_subclasses = True

    def get_name(self, auto_schema: Any, direction: Any) -> str:
        return self.target.__name__

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        _, components = msgspec.json.schema_components([self.target], ref_template="#/components/schemas/{name}")
        own = components.pop(self.target.__name__)
        for name, schema in components.items():
            component = ResolvedComponent(name=name, type=ResolvedComponent.SCHEMA, object=name, schema=schema)
            auto_schema.registry.register_on_missing(component)
        return own

    def get_identity(self, auto_schema: Any, direction: Any) -> Any:
        # By name, as the shapes within another shape are registered.
        return self.target.__name__


def each_route_once(endpoints: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Leave out the second spelling of a route: with a trailing slash, or with slashes in its names."""
    return list({(re.sub("/$", "", route[0]), route[2]): route for route in sorted(endpoints, key=_spelling)}.values())


def _spelling(route: tuple[Any, ...]) -> bool:
    return not route[0].endswith("/")


def describe_tokens(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """The gate stands before every route, and so do its refusals."""
    result["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    everywhere = {
        "400": "The request is not valid.",
        "401": "A token is required, and none that works was sent.",
        "403": "The caller lacks a role.",
        "503": "The database is busy or down. Send the request again.",
    }
    for path, operations in result["paths"].items():
        refusals = everywhere | ({"404": "What the path names does not exist."} if "{" in path else {})
        for operation in operations.values():
            operation["security"] = [{"token": []}, {}]  # none is needed with LINEAGE_AUTH=off
            for status, description in refusals.items():
                operation["responses"].setdefault(status, {"description": description, "content": content})
    return result
