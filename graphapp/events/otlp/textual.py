"""The JSON encoding. It departs from protobuf's own JSON mapping, above all in its hex ids."""

import re
from base64 import b64encode, urlsafe_b64decode
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from graphapp.events.otlp.span import (
    BadSpan,
    BadTraces,
    Kind,
    Resource,
    Span,
    TooManyTraces,
    make_resource,
    make_span,
    plain_double,
)
from graphapp.util.text import quoted

Part = TypeVar("Part")

# A value takes some fifty bytes once decoded, however short its text. Real requests have one to every 25 bytes.
_MOST_VALUES = 4_000_000
_DEEPEST_VALUE = 32
# The specification forbids enum names, but protobuf's own JSON printers write them.
_ENUMS = {f"SPAN_KIND_{kind.name}": kind.value for kind in Kind}
_ENUMS |= {"STATUS_CODE_UNSET": 0, "STATUS_CODE_OK": 1, "STATUS_CODE_ERROR": 2}
_ENUMS |= {str(number): number for number in _ENUMS.values()}
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|u(d[89a-f][0-9a-f]{2}))", re.IGNORECASE)


class _Value(Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | None = None
    bool_value: bool | None = None
    double_value: float | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None
    bytes_value: str | None = None


class _Pair(Struct, gc=False):
    key: str = ""
    value: _Value | None = None


class _Array(Struct, gc=False):
    values: list[_Value] | None = None


class _Pairs(Struct, gc=False):
    values: list[_Pair] | None = None


class _Status(Struct, gc=False):
    code: int | str | None = None


class _Span(Struct, rename="camel", gc=False):
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    name: str | None = None
    kind: int | str | None = None
    start_time_unix_nano: int | None = None
    end_time_unix_nano: int | None = None
    attributes: list[_Pair] | None = None
    status: _Status | None = None


class _Resource(Struct):
    attributes: list[_Pair] | None = None


class _ScopeSpans(Struct, gc=False):
    spans: list[Raw] | None = None


class _ResourceSpans(Struct, rename="camel", gc=False):
    resource: Raw = Raw(b"null")
    scope_spans: list[_ScopeSpans] | None = None


class _Request(Struct, rename="camel"):
    resource_spans: list[_ResourceSpans] | None = None


def resource_spans(request: bytes) -> Iterator[tuple[Raw, Iterator[Iterable[Raw]]]]:
    """Each resource, and its spans by scope."""
    if request.count(b",") > _MOST_VALUES:
        raise TooManyTraces(f"it holds more than the limit of {_MOST_VALUES:,} JSON values: send smaller batches")
    if b"\\ud" in request or b"\\uD" in request:
        request = _ESCAPE.sub(_respelled, request)
    try:
        groups = msgspec.json.decode(request.removeprefix(b"\xef\xbb\xbf"), type=_Request).resource_spans
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadTraces(f"it is not an ExportTraceServiceRequest in JSON: {error}") from None
    for group in groups or ():
        yield group.resource, (scope.spans or () for scope in group.scope_spans or ())


def _respelled(escape: re.Match[bytes]) -> bytes:
    """As `storable` spells it. msgspec refuses a lone surrogate, which a JavaScript string cut short can end in."""
    return b"\\ufffd" + escape[1].lower() if escape[1] else escape[0]


def read_resource(data: Raw) -> Resource:
    try:
        resource = _Resource() if bytes(data) == b"null" else _decode(data, _Resource)
        return make_resource(_attributes(resource.attributes))
    except BadSpan as error:
        raise BadSpan(f"its resource is invalid: {error}") from None


def read_span(data: Raw, resource: Resource) -> Span:
    span = _decode(data, _Span)
    ids = (_id("traceId", span.trace_id), _id("spanId", span.span_id), _id("parentSpanId", span.parent_span_id))
    times = (span.start_time_unix_nano or 0, span.end_time_unix_nano or 0)
    status = _enum(span.status.code) if span.status else 0
    return make_span(resource, ids, span.name or "", _enum(span.kind), times, status, _attributes(span.attributes))


def _decode(data: Raw, part: type[Part]) -> Part:
    try:
        return msgspec.json.decode(data, type=part, strict=False)
    except RecursionError:
        raise BadSpan("it nests too deeply") from None
    except ValueError as error:
        raise BadSpan(str(error)) from None


def _id(field: str, digits: str | None) -> bytes:
    try:
        return bytes.fromhex(digits or "")
    except ValueError:
        raise BadSpan(f"{field} must be hex digits, not base64 or other text: {quoted(digits)}") from None


def _enum(value: int | str | None) -> int:
    if not isinstance(value, str):
        return value or 0
    if value not in _ENUMS:
        raise BadSpan(f"kind and status.code must be numbers, not {quoted(value)}")
    return _ENUMS[value]


def _attributes(pairs: list[_Pair] | None, depth: int = 0) -> dict[str, Any]:
    return {pair.key: pair.value and _value(pair.value, depth) for pair in pairs or ()}


def _value(value: _Value, depth: int) -> Any:
    if value.string_value is not None:
        return value.string_value
    if value.int_value is not None:
        if not -(2**63) <= value.int_value < 2**63:
            raise BadSpan("an intValue does not fit 64 bits")
        return value.int_value
    if value.double_value is not None:
        return plain_double(value.double_value)
    if depth > _DEEPEST_VALUE:
        raise BadSpan(f"an attribute nests deeper than the limit of {_DEEPEST_VALUE} levels")
    if value.array_value is not None:
        return [_value(item, depth + 1) for item in value.array_value.values or ()]
    if value.kvlist_value is not None:
        return _attributes(value.kvlist_value.values, depth + 1)
    if value.bytes_value is not None:
        try:
            return b64encode(urlsafe_b64decode(value.bytes_value + "==")).decode()
        except ValueError:
            raise BadSpan("a bytesValue is not base64") from None
    return value.bool_value
