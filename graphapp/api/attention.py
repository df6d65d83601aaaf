"""How the data is doing: /stale, /attention and its dismissals."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.curation.dismissing import set_dismissed
from graphapp.queries.attention import (
    AttentionQuery,
    AttentionReply,
    DismissalQuery,
    DismissalState,
    StaleDatasets,
    StaleQuery,
)
from graphapp.queries.shapes.common import Error

_DISMISSAL_REPLIES = {200: DismissalState, **dict.fromkeys((400, 403, 404, 503), Error)}


class StaleView(ReadView):
    @reads("listStale", "The datasets whose inputs have moved on", StaleDatasets, StaleQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, StaleQuery) as (history, query):
            return Response(query.reply(history))


class AttentionView(ReadView):
    @reads(
        "getAttention",
        "What needs attention. `limit` and `offset` cut each list",
        AttentionReply,
        AttentionQuery,
        "lineage",
    )
    def get(self, request: Request) -> Response:
        with self.reading(request, AttentionQuery) as (history, query):
            return Response(query.reply(history))


class DismissalView(APIView):
    @extend_schema(
        operation_id="dismissTrouble",
        summary="Take an entry off the list of what needs attention",
        parameters=[DismissalQuery],
        request=None,
        responses=_DISMISSAL_REPLIES,
        tags=["lineage"],
    )
    def put(self, request: Request) -> Response:
        return _set_dismissed(request, True)

    @extend_schema(
        operation_id="restoreTrouble",
        summary="List a dismissed entry again",
        parameters=[DismissalQuery],
        responses=_DISMISSAL_REPLIES,
        tags=["lineage"],
    )
    def delete(self, request: Request) -> Response:
        return _set_dismissed(request, False)


def _set_dismissed(request: Request, dismissed: bool) -> Response:
    query = DismissalQuery(data=request.query_params)
    query.is_valid(raise_exception=True)
    topic = query.validated_data["topic"]
    return Response(DismissalState(topic, set_dismissed(topic, query.validated_data["nodeId"], dismissed), dismissed))
