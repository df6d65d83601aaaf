"""Spans in: POST /v1/traces, an OTLP/HTTP receiver."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from graphapp.events.files.trace_bodies import ENCODINGS, decompressed
from graphapp.events.otlp import BadTraces, Rejection, TooManyTraces, read_request
from graphapp.events.otlp.replies import JSON, NEW_SPANS_HEADER, PROTOBUF, export_response, media_type, status_message
from graphapp.ingest.spans import store_spans
from graphapp.store import signals
from graphapp.util.text import quoted

_MOST_REASONS = 5


def _in_both(status: int, description: str, schema: dict[str, Any]) -> dict[tuple[int, str], OpenApiResponse]:
    return {
        (status, JSON): OpenApiResponse(schema, description),
        (status, PROTOBUF): OpenApiResponse(OpenApiTypes.BINARY, description),
    }


_TEXT = {"type": "string"}
_PARTIAL = {"type": "object", "properties": {"rejectedSpans": _TEXT, "errorMessage": _TEXT}}
_STATUS = {"type": "object", "properties": {"code": {"type": "integer"}, "message": _TEXT}, "required": ["message"]}
_RESPONSES = _in_both(
    200, "An ExportTraceServiceResponse", {"type": "object", "properties": {"partialSuccess": _PARTIAL}}
)
for _status in (400, 403, 413, 415, 503):
    _RESPONSES |= _in_both(_status, "A google.rpc.Status", _STATUS)


class TracesView(APIView):
    http_method_names = ["post"]

    @extend_schema(
        operation_id="sendTraces",
        summary="Send spans, by OTLP/HTTP",
        description="The body is an ExportTraceServiceRequest, and may be compressed. A 200 means that the spans are "
        "on disk, apart from any that `partialSuccess` counts as rejected.",
        request={PROTOBUF: OpenApiTypes.BINARY, JSON: {"type": "object", "additionalProperties": True}},
        responses=_RESPONSES,
        tags=["entities"],
    )
    def post(self, request: Request) -> HttpResponse:
        sent_as = media_type(request.headers.get("Content-Type", ""))
        if sent_as is None:
            return self._failure(415, f"The Content-Type must be {PROTOBUF} or {JSON}.")
        encoding = request.headers.get("Content-Encoding", "").strip().lower()
        if encoding not in ENCODINGS:
            return self._failure(415, f"The Content-Encoding {quoted(encoding)} is none of gzip, zstd and deflate.")
        try:
            # DRF's own stream is empty unless there is a Content-Length, which a chunked body lacks.
            body = decompressed(request._request, encoding, settings.LINEAGE_LIMITS)  # type: ignore[arg-type]
            spans, rejected = read_request(body, sent_as == JSON, settings.LINEAGE_LIMITS)
        except BadTraces as error:
            return self._failure(413 if isinstance(error, TooManyTraces) else 400, f"The request is refused: {error}.")
        new = store_spans(spans)
        signals.count("spans", accepted=len(spans), new=new, rejected=len(rejected))
        headers = {"Content-Type": sent_as, NEW_SPANS_HEADER: str(new)}
        return HttpResponse(export_response(sent_as, len(rejected), _reasons(rejected)), headers=headers)

    def handle_exception(self, exc: Exception) -> Any:
        usual = super().handle_exception(exc)
        response = self._failure(usual.status_code, usual.data["message"])
        if "Retry-After" in usual:
            response["Retry-After"] = usual["Retry-After"]
        return response

    def _failure(self, status: int, message: str) -> HttpResponse:
        sent_as = media_type(self.request.headers.get("Content-Type", "")) or JSON
        return HttpResponse(status_message(sent_as, status, message), status=status, content_type=sent_as)


def _reasons(rejected: list[Rejection]) -> str:
    listed = [f"{place}: {reason}" for place, reason in rejected[:_MOST_REASONS]]
    more = len(rejected) - len(listed)
    return "; ".join([*listed, f"and {more:,} more"] if more else listed)
