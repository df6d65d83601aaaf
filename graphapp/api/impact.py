"""GET /impact."""

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.params import MOST_NODES, FieldQuery, WordField
from graphapp.api.shapes.common import Error
from graphapp.api.shapes.impact import ImpactReply, impact_csv, impact_shape
from graphapp.entities.exposure import assess_exposure
from graphapp.lineage.history import History
from graphapp.lineage.impact.assess import DEFAULT_MAX_AFFECTED, assess_impact


class ImpactQuery(FieldQuery):
    depth = serializers.IntegerField(required=False, min_value=0, help_text="By default, however far it goes")
    maxNodes = serializers.IntegerField(default=DEFAULT_MAX_AFFECTED, min_value=1, max_value=MOST_NODES)
    format = WordField(["json", "csv"], default="json")

    def reply(self, history: History) -> ImpactReply:
        given = self.validated_data
        focus, field = self.focus_and_field(history)
        impact = assess_impact(history, focus, field, depth=given.get("depth"), max_nodes=given["maxNodes"])
        return impact_shape(impact, assess_exposure(history, focus, impact))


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
