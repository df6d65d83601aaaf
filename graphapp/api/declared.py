"""What users add to the entity graph: declared edges, and declarations."""

from typing import Any, TypeVar

import msgspec
from django.conf import settings
from drf_spectacular.utils import extend_schema
from msgspec import UNSET
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.access.caller import current_caller
from graphapp.api.base import ReadView
from graphapp.api.entities import EdgeFilterQuery
from graphapp.api.schema import reads
from graphapp.entities import declarations, declared_edges
from graphapp.entities.ids import EntityRef
from graphapp.events.decoding import InvalidEvent, check_limits, decode
from graphapp.events.limits import MEGABYTE
from graphapp.lineage.errors import BadQuestion
from graphapp.queries.params import TextField
from graphapp.queries.shapes.common import Error, Shape
from graphapp.queries.shapes.entities import (
    DeclarationRow,
    DeclarationRows,
    EdgeAssertion,
    EdgeRevision,
    EdgeRevisions,
    NewDeclaration,
)
from graphapp.util.text import quoted
from graphapp.util.times import parse_time

Body = TypeVar("Body", bound=Shape)

_REFUSALS = dict.fromkeys((400, 403, 503), Error)
_REMOVED = {204: None, 404: Error, **_REFUSALS}


def _describe(operation_id: str, summary: str, **more: Any) -> Any:
    return extend_schema(operation_id=operation_id, summary=summary, tags=["entities"], **more)


def _body(request: Request, shape: type[Body]) -> Body:
    data = request._request.read(MEGABYTE + 1)
    if len(data) > MEGABYTE:
        raise BadQuestion("The body is over the limit of 1 MB.")
    try:
        check_limits(data, settings.LINEAGE_LIMITS)
        return msgspec.convert(decode(data)[0], shape)
    except (InvalidEvent, msgspec.ValidationError) as error:
        raise BadQuestion(f"The body is invalid: {error}.") from None


def _time(field: str, text: str | None) -> int | None:
    time = parse_time(text)
    if time is None and text is not None:
        raise BadQuestion(f"{field}: {quoted(text)} is not a time. Write it as 2026-03-14T02:06:00Z.")
    return time


class DeclaredEdgeList(ReadView):
    @reads("listDeclaredEdges", "Every revision of each declared edge", EdgeRevisions, EdgeFilterQuery, "entities")
    def get(self, request: Request) -> Response:
        with self.reading(request, EdgeFilterQuery) as (history, query):
            found = declared_edges.revisions(history, current_caller(), query.edge_filter())
        rows = query.page().rows
        following = rows.stop if len(found) > rows.stop else UNSET
        return Response(EdgeRevisions([EdgeRevision.of(edge) for edge in found[rows]], following))

    @_describe(
        "assertEdge",
        "Declare an edge, or revise one",
        request={"application/json": EdgeAssertion},
        responses={201: EdgeRevision, **_REFUSALS},
    )
    def post(self, request: Request) -> Response:
        edge = _body(request, EdgeAssertion)
        revision = declared_edges.assert_edge(
            EntityRef(edge.src_type, edge.src_id),
            EntityRef(edge.dst_type, edge.dst_id),
            edge.rel_type,
            provenance=edge.provenance,
            confidence=edge.confidence,
            valid_from=_time("valid_from", edge.valid_from),
            valid_until=_time("valid_until", edge.valid_until),
            attributes=edge.attributes,
        )
        return Response(EdgeRevision.of(revision), status=201)


class DeclaredEdgeDetail(ReadView):
    @_describe("removeEdge", "Forget a declared edge and its revisions", responses=_REMOVED)
    def delete(self, request: Request, id: str) -> Response:
        declared_edges.remove_edge(id)
        return Response(status=204)


class SourceQuery(serializers.Serializer):
    source: Any = TextField(required=False, help_text="`spans` or `runs`, either with an optional `:{namespace}`")


class DeclarationQuery(SourceQuery):
    entity_type = TextField()


class DeclarationList(ReadView):
    @reads("listDeclarations", "Each source's merged declarations", DeclarationRows, SourceQuery, "entities")
    def get(self, request: Request) -> Response:
        with self.reading(request, SourceQuery) as (_, query):
            sets = declarations.merged_sets(current_caller(), query.validated_data.get("source"))
        return Response(DeclarationRows([DeclarationRow.of(one, source) for source in sets for one in sets[source]]))

    @_describe(
        "addDeclaration",
        "Add a declaration, or replace that of the same source and type",
        request={"application/json": NewDeclaration},
        responses={201: DeclarationRow, **_REFUSALS},
    )
    def post(self, request: Request) -> Response:
        given = msgspec.structs.asdict(_body(request, NewDeclaration))
        given["source"] = given["source"] or ""
        added = declarations.add_declaration(declarations.Declaration(**given))
        return Response(DeclarationRow.of(added, added.source), status=201)

    @_describe("removeDeclaration", "Remove an added declaration", parameters=[DeclarationQuery], responses=_REMOVED)
    def delete(self, request: Request) -> Response:
        query = DeclarationQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        declarations.remove_declaration(query.validated_data["entity_type"], query.validated_data.get("source", ""))
        return Response(status=204)
