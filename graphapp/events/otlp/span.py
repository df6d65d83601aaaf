"""A span as it is stored, whichever encoding brought it."""

import math
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from graphapp.events.content import Content, content_of
from graphapp.events.decoding import encode_canonical
from graphapp.events.otlp.targets import Target, target_of
from graphapp.util.ids import Name, name_of
from graphapp.util.text import storable, storable_document

DEFAULT_NAMESPACE = "default"
_STATUS_ERROR = 2

Attributes = dict[str, Any]


class BadTraces(ValueError):
    """A request that cannot be decoded as a whole."""


class TooManyTraces(BadTraces):
    """A request over a limit."""


class BadSpan(ValueError):
    """One span that cannot be kept. The rest of its request can."""


class Kind(IntEnum):
    UNSPECIFIED = 0
    INTERNAL = 1
    SERVER = 2
    CLIENT = 3
    PRODUCER = 4
    CONSUMER = 5


class Resource(NamedTuple):
    service: Name  # what rights are checked against; its name is empty if the resource gives none
    attributes: Content
    states_namespace: bool


class Shape(Struct, frozen=True):
    """What many spans of a service have in common. Queries group by it, and so need not read any span's attributes."""

    service_key: int
    states_namespace: bool
    keys: tuple[str, ...]  # of the span's attributes
    target: Target


class Span(Struct, gc=False):
    trace_id: bytes
    span_id: bytes
    parent_id: bytes | None
    name: str
    kind: int
    started_at: int  # microseconds since the epoch
    duration_ns: int
    failed: bool
    attributes: str  # canonical JSON
    resource: Resource
    shape: Content
    names_data: bool


class Rejection(NamedTuple):
    place: str  # "resourceSpans[0].scopeSpans[0].spans[3]"
    reason: str


class Traces(NamedTuple):
    spans: list[Span]
    rejected: list[Rejection]


def text_of(value: Any) -> str:
    """An attribute's value as a part of a name."""
    if value is None or isinstance(value, str):
        return value or ""
    return encode_canonical(value).decode()


def plain_double(number: float) -> float | str:
    """JSON has no NaN and no infinity."""
    return number if math.isfinite(number) else str(number)


def make_resource(attributes: Attributes) -> Resource:
    attributes = storable_document(attributes)
    namespace, name = text_of(attributes.get("service.namespace")), text_of(attributes.get("service.name"))
    return Resource(name_of(namespace or DEFAULT_NAMESPACE, name), content_of(attributes), bool(namespace))


def make_span(
    resource: Resource,
    ids: tuple[bytes, bytes, bytes],
    name: str,
    kind: int,
    times_ns: tuple[int, int],
    status: int,
    attributes: Attributes,
) -> Span:
    """`ids` are the trace's, the span's and its parent's. Raises BadSpan."""
    trace_id, span_id, parent_id = ids
    start, end = times_ns
    if len(trace_id) != 16 or not any(trace_id):
        raise BadSpan("traceId must be 16 bytes, not all zero")
    if len(span_id) != 8 or not any(span_id):
        raise BadSpan("spanId must be 8 bytes, not all zero")
    if len(parent_id) not in (0, 8):
        raise BadSpan("parentSpanId must be 8 bytes, or empty")
    if not 0 < start < 2**63:
        raise BadSpan("startTimeUnixNano is missing, or not a time from 1970 to 2262")
    if not start <= end < 2**63:
        raise BadSpan("endTimeUnixNano is missing, before the start or after 2262")
    encoded = encode_canonical(attributes)
    if b"\\u0000" in encoded:
        attributes = storable_document(attributes)
        encoded = encode_canonical(attributes)
    name = storable(name)
    kind = kind if 0 <= kind < len(Kind) else 0
    target = target_of(attributes, name, _KIND_NAMES[kind])
    return Span(
        trace_id,
        span_id,
        parent_id if any(parent_id) else None,
        name,
        kind,
        start // 1000,
        end - start,
        status == _STATUS_ERROR,
        encoded.decode(),
        resource,
        _shape(resource.service.key, resource.states_namespace, tuple(attributes), target),
        bool(target.collection),
    )


_KIND_NAMES = [kind.name.lower() for kind in Kind]


@lru_cache(maxsize=1024)
def _shape(service_key: int, states_namespace: bool, keys: tuple[str, ...], target: Target) -> Content:
    return content_of(Shape(service_key, states_namespace, tuple(sorted(keys)), target))
