"""Graphs out: GET /lineage, /resolve and /neighbours."""

from dataclasses import replace

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.receiving import ReceivingView
from graphapp.api.schema import reads
from graphapp.lineage.catalog.summaries import neighbouring_jobs
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph.model import Question
from graphapp.queries.params import LineageQuery, NodeQuery, PageQuery, TextField, WordField
from graphapp.queries.shapes.common import Candidate, Shape
from graphapp.queries.shapes.graph import Lineage, lineage_shape
from graphapp.queries.shapes.lean_graph import LeanLineage, lean_shape

_ABOUT_LINEAGE = (
    "A versioned or `run:` id gives dataset versions and runs. A plain id gives datasets and jobs, as of `at` or "
    "within `from` and `to`. A plain id with none of those and no `direction` is walked as Marquez does, "
    "ignoring the direction of the data."
)
_GRAPH = PolymorphicProxySerializer("FullOrLeanLineage", [Lineage, LeanLineage], None)  # type: ignore[list-item]


class DetailQuery(LineageQuery):
    detail = WordField(["full", "lean"], default="full", help_text="`lean` gives a LeanLineage, which is far quicker")

    @property
    def is_lean(self) -> bool:
        return self.validated_data["detail"] == "lean"

    def question(self) -> Question:
        return replace(super().question(), path_only=self.is_lean)


class NamespacedLineageView(ReadView):
    @reads("getLineageInNamespace", "As /lineage. The namespace does not filter", _GRAPH, DetailQuery, "lineage")
    def get(self, request: Request, namespace: str = "") -> Response:
        with self.reading(request, DetailQuery) as (history, query):
            graph = query.graph(history)
            return Response(lean_shape(graph) if query.is_lean else lineage_shape(history, graph))


class LineageView(NamespacedLineageView, ReceivingView):
    @extend_schema(description=_ABOUT_LINEAGE)
    @reads("getLineage", "The graph around a dataset, a job, a version or a run", _GRAPH, DetailQuery, "lineage")
    def get(self, request: Request, namespace: str = "") -> Response:
        return super().get(request)


class Resolved(Shape):
    node_id: str
    plain_id: str
    namespace: str
    name: str


class ResolveView(ReadView):
    @reads("resolve", "What a bare name or a node id means", Resolved, NodeQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, NodeQuery) as (history, query):
            focus = query.focus(history)
        return Response(Resolved(focus.id, focus.subject.id, focus.subject.namespace, focus.subject.name))


class NeighbourQuery(NodeQuery, PageQuery):
    side = WordField(["upstream", "downstream"], help_text="Its writers or its readers")
    q = TextField(default="", help_text="Part of a job's name")


class Neighbours(Shape):
    neighbours: list[Candidate]
    total_count: int


class NeighboursView(ReadView):
    @reads("listNeighbours", "The jobs that have ever written or read a dataset", Neighbours, NeighbourQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, NeighbourQuery) as (history, query):
            dataset = query.focus(history).dataset
            if dataset is None:
                raise BadQuestion("nodeId: It must be a dataset's id.")
            jobs = neighbouring_jobs(history, dataset, query.validated_data["side"], query.validated_data["q"])
        page = [Candidate(node_id=job.id, namespace=job.namespace, name=job.name) for job in jobs[query.page().rows]]
        return Response(Neighbours(neighbours=page, total_count=len(jobs)))
