"""GET /diff: what changed upstream between two versions or runs."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.queries.diff import Diff, DiffQuery

_ABOUT_DIFF = (
    "Compares what lies upstream of two versions, two runs, or one plain id at two times, and lists the changes "
    "furthest upstream first. With nothing to compare with, the reply is a 404 that says so."
)


class DiffView(ReadView):
    @extend_schema(description=_ABOUT_DIFF)
    @reads("getDiff", "What changed upstream between two versions or runs", Diff, DiffQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, DiffQuery) as (history, query):
            return Response(query.reply(history))
