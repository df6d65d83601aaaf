"""Sources."""

from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.marquez.writing import Text, read_body, writes
from graphapp.api.schema import reads
from graphapp.curation.notes import save_source
from graphapp.lineage.catalog.sources import SourceFact, all_sources, find_source
from graphapp.queries.params import NoQuery, PageQuery
from graphapp.queries.shapes.common import Shape, Time
from graphapp.util.times import format_time


class SourceMeta(Shape):
    type: Text
    connection_url: Text
    description: str | None = None


class Source(Shape):
    type: str
    name: str
    created_at: Time
    updated_at: Time
    connection_url: str
    description: str | None

    @classmethod
    def of(cls, source: SourceFact) -> "Source":
        times = {"created_at": format_time(source.created_at), "updated_at": format_time(source.updated_at)}
        return cls(**source._asdict() | times)


class Sources(Shape):
    sources: list[Source]


class SourceList(ReadView):
    @reads("listSources", "Sources, by name", Sources, PageQuery, "sources")
    def get(self, request: Request) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            return Response(Sources(sources=[Source.of(one) for one in all_sources(history)[query.page().rows]]))


class SourceDetail(ReadView):
    @reads("getSource", "One source", Source, NoQuery, "sources")
    def get(self, request: Request, name: str) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            return Response(Source.of(find_source(history, name)))

    @writes("putSource", "Register a source", Source, "sources", body=SourceMeta, deprecated=True)
    def put(self, request: Request, name: str) -> Response:
        meta = read_body(request, SourceMeta)
        save_source(name, meta.type, meta.connection_url, meta.description)
        return self.get(request, name)
