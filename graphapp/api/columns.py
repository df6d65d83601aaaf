"""GET /column-lineage and GET /tagged-columns."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from graphapp.api.base import ReadView
from graphapp.queries.columns import ColumnQuery
from graphapp.queries.shapes.columns import ColumnLineageGraph
from graphapp.queries.shapes.common import Error, Shape
from graphapp.queries.tagged_columns import TaggedColumns, TagQuery
from graphapp.store.history import History

_ABOUT = (
    "A versioned or `run:` id follows the mappings and the SQL of those very runs, and gives versioned field ids. "
    "A plain id uses each dataset's mapping as of `at`. For a plain id with no `direction`, each of `inEdges` "
    "points from the field to its input, as in Marquez."
)


def _json_or_tree(operation_id: str, summary: str, reply: type[Shape], query: type[Serializer]) -> Callable[..., Any]:
    responses: dict[Any, Any] = {
        (200, "application/json"): reply,
        (200, "text/plain"): str,
        **dict.fromkeys((400, 404, 503), Error),
    }
    return extend_schema(
        operation_id=operation_id, summary=summary, parameters=[query], responses=responses, tags=["lineage"]
    )


class NamespacedColumnLineageView(ReadView):
    @_json_or_tree(
        "getColumnLineageInNamespace",
        "As /column-lineage. The namespace does not filter",
        ColumnLineageGraph,
        ColumnQuery,
    )
    def get(self, request: Request, namespace: str = "") -> HttpResponseBase:
        with self.reading(request, ColumnQuery) as (history, query):
            return _reply(history, query)


class ColumnLineageView(NamespacedColumnLineageView):
    @extend_schema(description=_ABOUT)
    @_json_or_tree("getColumnLineage", "Which columns fed which", ColumnLineageGraph, ColumnQuery)
    def get(self, request: Request, namespace: str = "") -> HttpResponseBase:
        return super().get(request)


class TaggedColumnsView(ReadView):
    @_json_or_tree("getTaggedColumns", "The columns that have a tag, and those made from them", TaggedColumns, TagQuery)
    def get(self, request: Request) -> HttpResponseBase:
        with self.reading(request, TagQuery) as (history, query):
            return _reply(history, query)


def _reply(history: History, query: ColumnQuery | TagQuery) -> HttpResponseBase:
    if query.validated_data["format"] == "tree":
        return HttpResponse(query.tree(history), content_type="text/plain; charset=utf-8")
    return Response(query.reply(history))
