"""GET /impact."""

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.queries.impact import ImpactQuery
from graphapp.queries.shapes.common import Error
from graphapp.queries.shapes.impact import ImpactReply, impact_csv


class ImpactView(ReadView):
    @extend_schema(
        operation_id="getImpact",
        summary="What a version, run or column reached, or what depends on a plain id now, and what to rerun",
        parameters=[ImpactQuery],
        responses={
            (200, "application/json"): ImpactReply,
            (200, "text/csv"): str,
            **dict.fromkeys((400, 404, 503), Error),
        },
        tags=["lineage"],
    )
    def get(self, request: Request) -> HttpResponseBase:
        with self.reading(request, ImpactQuery) as (history, query):
            reply = query.reply(history)
        if query.validated_data["format"] == "json":
            return Response(reply)
        headers = {"Content-Disposition": 'attachment; filename="impact.csv"'}
        return HttpResponse(impact_csv(reply), content_type="text/csv; charset=utf-8", headers=headers)
