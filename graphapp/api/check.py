"""POST /check. It is a question, which has a body only because SQL is long."""

import msgspec
from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.queries.check import answer_check
from graphapp.queries.check_wording import as_markdown
from graphapp.queries.links import site_url
from graphapp.queries.params import WordField
from graphapp.queries.shapes.check import CheckReply, CheckRequest
from graphapp.queries.shapes.common import Error


class CheckQuery(serializers.Serializer):
    format = WordField(["json", "markdown"], default="json")


class CheckView(ReadView):
    @extend_schema(
        operation_id="checkChange",
        summary="What a change of SQL would break or change. It stores nothing, and needs only the read role",
        parameters=[CheckQuery],
        request={"application/json": CheckRequest},
        responses={
            (200, "application/json"): CheckReply,
            (200, "text/markdown"): str,
            **dict.fromkeys((400, 404, 413, 503), Error),
        },
        tags=["lineage"],
    )
    def post(self, request: Request) -> HttpResponseBase:
        try:
            # DRF's own stream is empty unless there is a Content-Length, which a chunked body lacks.
            asked = msgspec.json.decode(request._request.body, type=CheckRequest)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise exceptions.ValidationError(f"The body is not valid: {error}") from None
        with self.reading(request, CheckQuery) as (history, query):
            reply = answer_check(history, asked)
        if query.validated_data["format"] == "json":
            return Response(reply)
        text = as_markdown(reply, request.build_absolute_uri(site_url("")))
        return HttpResponse(text, content_type="text/markdown; charset=utf-8")
