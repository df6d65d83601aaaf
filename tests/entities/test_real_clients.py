"""The OpenTelemetry SDK, and other clients, against a real server."""

import gzip
import time

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

from tests.support.access import REQUIRED, bearer
from tests.support.spans import PROTOBUF, as_protobuf, call


def provider(server, name, path="/v1/traces", **options):
    traces = TracerProvider(resource=Resource.create({"service.name": name, "service.namespace": "shop"}))
    traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(server.url + path, timeout=60, **options)))
    return traces


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_python_sdk_sends_to_a_real_server(start_server, request, database):
    env = (
        {"LINEAGE_DATABASE_URL": request.getfixturevalue("postgres").create_database()}
        if database == "postgresql"
        else {}
    )
    server = start_server(env=env)
    web, api = provider(server, "web"), provider(server, "api", "/v1/traces/", compression=Compression.Gzip)
    start = (int(time.time()) - 600) * 10**9
    for number in range(1, 4):
        client = web.get_tracer("test").start_span("GET", kind=SpanKind.CLIENT, start_time=start)
        answer = api.get_tracer("test").start_span(
            "GET /", set_span_in_context(client), SpanKind.SERVER, start_time=start
        )
        answer.set_status(StatusCode.ERROR if number == 2 else StatusCode.OK)
        answer.end(start + number * 250_000_000)
        client.end(start + 10**9)
    api.shutdown()
    web.shutdown()
    (row,) = server.get("/api/v1/relationships", params={"rel_type": "calls"}).json()["relationships"]
    assert (row["src_id"], row["dst_id"], row["request_count"], row["error_count"]) == ("shop/web", "shop/api", 3, 1)
    assert (row["duration_sum"], row["duration_max"]) == (1.5, 0.75)


@pytest.fixture(scope="module")
def guarded(start_module_server):
    server = start_module_server(env=REQUIRED | {"LINEAGE_MAX_REQUEST_MB": "1"})
    return server, bearer(server.cli("token", "create", "collector", "--role", "write").stdout)


@pytest.mark.parametrize("path", ["/v1/traces", "/v1/traces/"])
def test_a_chunked_post_and_refusals_from_before_the_view(guarded, path):
    (server, token), callee = guarded, f"b{len(path)}"
    body, headers = gzip.compress(as_protobuf(call("a", callee, 0, trace=len(path)))), {"Content-Type": PROTOBUF}
    for status, word, options in (
        (401, "token", {"data": body, "headers": headers}),
        (403, "web page", {"data": body, "headers": headers | token | {"Origin": "https://elsewhere.example"}}),
        (413, "1 MB", {"data": bytes(2**20 + 1), "headers": headers | token}),
    ):
        reply = server.post(path, **options)
        assert (reply.status_code, reply.headers["Content-Type"]) == (status, PROTOBUF)
        assert word in Status.FromString(reply.content).message
    chunks = iter([body[:20], body[20:]])
    assert server.post(path, data=chunks, headers=headers | token | {"Content-Encoding": "gzip"}).ok
    rows = server.get("/api/v1/relationships", params={"from": "2026-03-01"}, headers=token).json()["relationships"]
    assert [row["request_count"] for row in rows if row["dst_id"] == callee] == [1]
