"""Namespaces."""

from rest_framework.request import Request
from rest_framework.response import Response

from graphapp import models
from graphapp.api.base import ReadView
from graphapp.api.params import NoQuery, PageQuery
from graphapp.api.schema import reads
from graphapp.api.shapes.common import Shape, Time
from graphapp.events.times import format_time
from graphapp.lineage import catalog


class Namespace(Shape):
    name: str
    created_at: Time
    updated_at: Time
    owner_name: str
    description: str | None
    is_hidden: bool

    @classmethod
    def of(cls, row: models.Namespace) -> "Namespace":
        return cls(
            name=row.name,
            created_at=format_time(row.created_at),
            updated_at=format_time(row.updated_at),
            owner_name="anonymous",
            description=None,
            is_hidden=False,
        )


class Namespaces(Shape):
    namespaces: list[Namespace]


class NamespaceList(ReadView):
    @reads("listNamespaces", "Namespaces, by name", Namespaces, PageQuery, "namespaces")
    def get(self, request: Request) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            rows = catalog.namespaces(history, query.page())
        return Response(Namespaces(namespaces=[Namespace.of(row) for row in rows]))


class NamespaceDetail(ReadView):
    @reads("getNamespace", "One namespace", Namespace, NoQuery, "namespaces")
    def get(self, request: Request, namespace: str) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            return Response(Namespace.of(catalog.find_namespace(history, namespace)))
