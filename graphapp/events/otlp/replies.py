"""What an OTLP/HTTP server answers, in either encoding."""

import msgspec

from graphapp.util.text import storable

PROTOBUF, JSON = "application/x-protobuf", "application/json"
TRACES_PATH = "/v1/traces"
# Our own: OTLP's reply does not tell new spans from resent ones.
NEW_SPANS_HEADER = "Lineage-New-Spans"

# google.rpc.Code, by HTTP status
_CODES = {400: 3, 401: 16, 403: 7, 405: 12, 413: 8, 415: 3, 503: 14}
_UNKNOWN = 2


def media_type(content_type: str) -> str | None:
    bare = content_type.partition(";")[0].strip().lower()
    return bare if bare in (PROTOBUF, JSON) else None


def export_response(encoding: str, rejected: int, reasons: str) -> bytes:
    if encoding == JSON:
        partial = {"partialSuccess": {"rejectedSpans": str(rejected), "errorMessage": storable(reasons)}}
        return msgspec.json.encode(partial if rejected else {})
    if not rejected:
        return b""
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

    success = service.ExportTracePartialSuccess(rejected_spans=rejected, error_message=storable(reasons))
    return bytes(service.ExportTraceServiceResponse(partial_success=success).SerializeToString())


def message_of_status(encoded: bytes) -> str:
    """Empty unless it is a Status in protobuf."""
    from google.protobuf.message import DecodeError
    from google.rpc.status_pb2 import Status

    try:
        return str(Status.FromString(encoded).message)
    except DecodeError:
        return ""


def status_message(encoding: str, http_status: int, message: str) -> bytes:
    code, message = _CODES.get(http_status, _UNKNOWN), storable(message)
    if encoding == JSON:
        return msgspec.json.encode({"code": code, "message": message})
    from google.rpc.status_pb2 import Status

    return bytes(Status(code=code, message=message).SerializeToString())
