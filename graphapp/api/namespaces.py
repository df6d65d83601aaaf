"""Namespaces."""

from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.marquez.writing import Text, read_body, writes
from graphapp.api.schema import reads
from graphapp.curation.hiding import hide_namespace, unhide_namespace
from graphapp.curation.notes import save_namespace
from graphapp.lineage.catalog.namespaces import NamespaceFact, all_namespaces, find_namespace
from graphapp.queries.params import NoQuery, PageQuery
from graphapp.queries.shapes.common import Shape, Time
from graphapp.util.times import format_time

# What Marquez calls the owner of a namespace that has none.
NO_OWNER = "anonymous"


class NamespaceMeta(Shape):
    owner_name: Text
    description: str | None = None


class Namespace(Shape):
    name: str
    created_at: Time
    updated_at: Time
    owner_name: str
    description: str | None
    is_hidden: bool

    @classmethod
    def of(cls, row: NamespaceFact) -> "Namespace":
        return cls(
            name=row.name,
            created_at=format_time(row.created_at),
            updated_at=format_time(row.updated_at),
            owner_name=row.owner or NO_OWNER,
            description=row.description,
            is_hidden=row.hidden,
        )


class Namespaces(Shape):
    namespaces: list[Namespace]


class NamespaceList(ReadView):
    @reads("listNamespaces", "Namespaces by name, the hidden ones too", Namespaces, PageQuery, "namespaces")
    def get(self, request: Request) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            rows = all_namespaces(history)[query.page().rows]
        return Response(Namespaces(namespaces=[Namespace.of(row) for row in rows]))


class NamespaceDetail(ReadView):
    @reads("getNamespace", "One namespace", Namespace, NoQuery, "namespaces")
    def get(self, request: Request, namespace: str) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            return Response(Namespace.of(find_namespace(history, namespace)))

    @writes("putNamespace", "Make or describe a namespace, and unhide it", Namespace, "namespaces", body=NamespaceMeta)
    def put(self, request: Request, namespace: str) -> Response:
        meta = read_body(request, NamespaceMeta)
        save_namespace(namespace, None if meta.owner_name == NO_OWNER else meta.owner_name, meta.description)
        reply = self.get(request, namespace)
        if not reply.data.is_hidden:
            return reply
        unhide_namespace(namespace, with_contents=False)
        return self.get(request, namespace)

    @writes("hideNamespace", "Hide a namespace with its datasets and jobs", Namespace, "namespaces")
    def delete(self, request: Request, namespace: str) -> Response:
        hide_namespace(namespace)
        return self.get(request, namespace)
