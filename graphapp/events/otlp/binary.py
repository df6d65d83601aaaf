"""The protobuf encoding.

The envelopes are walked here and each span is parsed alone. One bad span then costs no other, and a request is never
in memory as a tree of messages, which can be a hundred times its size.
"""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from graphapp.events.otlp.span import BadSpan, Resource, Span, make_resource, make_span, plain_double
from graphapp.events.otlp.wire import fields


def resource_spans(request: bytes) -> Iterator[tuple[bytes, Iterator[Iterable[memoryview]]]]:
    """Each resource, and its spans by scope."""
    for group in fields(memoryview(request), 1):
        yield b"".join(fields(group, 1)), (fields(scope, 2) for scope in fields(group, 2))


def read_resource(data: bytes) -> Resource:
    try:
        return make_resource(_attributes(resource_pb2.Resource.FromString(data).attributes))
    except DecodeError:
        raise BadSpan("its resource is not valid protobuf, or holds text that is not UTF-8") from None


def read_span(data: memoryview, resource: Resource) -> Span:
    try:
        span = trace_pb2.Span.FromString(bytes(data))
    except DecodeError:
        raise BadSpan("it is not valid protobuf, or holds text that is not UTF-8") from None
    ids, times = (
        (span.trace_id, span.span_id, span.parent_span_id),
        (span.start_time_unix_nano, span.end_time_unix_nano),
    )
    return make_span(resource, ids, span.name, span.kind, times, span.status.code, _attributes(span.attributes))


def _attributes(pairs: Iterable[common_pb2.KeyValue]) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: common_pb2.AnyValue) -> Any:
    if common := value.string_value or value.int_value:
        return common
    match value.WhichOneof("value"):
        case "string_value":
            return value.string_value
        case "int_value":
            return value.int_value
        case "bool_value":
            return value.bool_value
        case "double_value":
            return plain_double(value.double_value)
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return b64encode(value.bytes_value).decode()
    return None
