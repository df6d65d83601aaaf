"""Builders for OTLP requests, and a way to store them."""

import base64
import copy
import json

from django.conf import settings
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from graphapp.events.otlp import read_request
from graphapp.ingest.spans import store_spans
from tests.support.events import FIXTURES, ORIGIN

RECORDED = FIXTURES / "otlp"
INTERNAL, SERVER, CLIENT, PRODUCER, CONSUMER = range(1, 6)
PROTOBUF, JSON = "application/x-protobuf", "application/json"


def micros(second):
    """The time this many seconds into 1 March 2026."""
    return int(ORIGIN.timestamp()) * 10**6 + round(second * 10**6)


def _value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_value, value))}}
    kind = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(value)]
    return {kind: str(value) if kind == "intValue" else value}


def _pairs(attributes):
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def span(service, kind, second, number, parent=None, *, trace=1, seconds=1, failed=False, attributes=None):
    """A ResourceSpans of one span. `service` is a name, `namespace/name`, or all of a resource's attributes."""
    if isinstance(service, str):
        namespace, _, name = service.rpartition("/")
        service = {"service.name": name, **({"service.namespace": namespace} if namespace else {})}
    fields = {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "work",
        "kind": kind,
        "startTimeUnixNano": str(micros(second) * 1000),
        "endTimeUnixNano": str(micros(second + seconds) * 1000),
        "attributes": _pairs(attributes or {}),
        "status": {"code": 2 if failed else 0},
    }
    return {"resource": {"attributes": _pairs(service)}, "scopeSpans": [{"spans": [fields]}]}


def call(client, server, second, *, trace, attributes=None, **of_server):
    return [
        span(client, CLIENT, second, 1, trace=trace, seconds=9, attributes=attributes),
        span(server, SERVER, second, 2, 1, trace=trace, **of_server),
    ]


def _flat(groups):
    return [item for group in groups for item in (group if isinstance(group, list) else [group])]


def as_json(*groups):
    return json.dumps({"resourceSpans": _flat(groups)}).encode()


def as_protobuf(*groups):
    resources = copy.deepcopy(_flat(groups))
    for fields in (fields for resource in resources for scope in resource["scopeSpans"] for fields in scope["spans"]):
        for name in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
            fields[name] = base64.b64encode(bytes.fromhex(fields[name])).decode()
    return ParseDict({"resourceSpans": resources}, ExportTraceServiceRequest()).SerializeToString()


def send(*groups):
    """Store spans, or lists of them. Fails if any is rejected, and returns how many were new."""
    traces = read_request(as_json(*groups), True, settings.LINEAGE_LIMITS)
    assert traces.rejected == []
    return store_spans(traces.spans)
