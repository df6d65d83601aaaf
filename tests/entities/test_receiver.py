"""POST /v1/traces, and the recorded traces against the figures of the plan that made them."""

import gzip
import random
import zlib

import pytest
import zstandard
from django.db import OperationalError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from graphapp import models
from graphapp.events.otlp import BadTraces, read_request
from tests.support.access import token_client
from tests.support.core import MEGABYTE, Limits
from tests.support.entities import RECORDED_RANGE, assert_the_planned_figures, recorded
from tests.support.spans import CLIENT, JSON, PROTOBUF, SERVER, as_json, as_protobuf, call, span

pytestmark = pytest.mark.django_db

ENCODE = {JSON: as_json, PROTOBUF: as_protobuf}
both_encodings = pytest.mark.parametrize("encoding", ENCODE)


def post(client, body, encoding, **headers):
    return client.generic("POST", "/v1/traces", body, CONTENT_TYPE=encoding, headers=headers)


def refusal(reply, encoding):
    assert reply["Content-Type"] == encoding
    return reply.status_code, reply.json()["message"] if encoding == JSON else Status.FromString(reply.content).message


@pytest.mark.parametrize("encodings", [(JSON, JSON), (PROTOBUF, PROTOBUF), (JSON, PROTOBUF)])
def test_the_recorded_traces_shuffled_and_twice(client, encodings):
    requests = [(body, encoding) for encoding in encodings for body in recorded(encoding)]
    random.Random(6).shuffle(requests)
    for body, encoding in requests:
        reply = post(client, body, encoding)
        assert (reply.status_code, reply["Content-Type"]) == (200, encoding)
        assert reply.content == (b"{}" if encoding == JSON else b"")
    assert_the_planned_figures(client.get("/api/v1/relationships", RECORDED_RANGE).json()["relationships"])


def test_both_encodings_give_the_same_spans():
    odd = span("a\0", SERVER, 0, 1, attributes={"n": 2**62, "x": 1.0, "nul\0": "\0", "list": ["a", True], "no": False})
    fields = odd["scopeSpans"][0]["spans"][0]
    fields["attributes"] += [
        {"key": "nan", "value": {"doubleValue": "NaN"}},
        {"key": "bytes", "value": {"bytesValue": "-_8"}},
        {"key": "map", "value": {"kvlistValue": {"values": [{"key": "k", "value": {}}]}}},
    ]
    for textual, binary in [*zip(recorded(JSON), recorded(PROTOBUF), strict=True), (as_json(odd), as_protobuf(odd))]:
        traces = read_request(textual, True, Limits())
        assert traces.spans
        assert traces == read_request(binary, False, Limits())


def test_json_takes_numbers_capital_hex_lone_surrogates_and_unknown_fields(client, read):
    spans = call("a", "b\ud83d", 0, trace=0xABC)
    fields = spans[1]["scopeSpans"][0]["spans"][0]
    fields |= {"traceId": fields["traceId"].upper(), "endTimeUnixNano": int(fields["endTimeUnixNano"]) + 1, "new": [{}]}
    fields["name"] = "\udc00 \U0001f600 \\ud800"
    assert post(client, as_json(spans), f"{JSON}; charset=utf-8").json() == {}
    assert {key: row.duration_sum for key, row in read.edges("calls").items()} == {(0, "a", "b\ufffdd83d"): 1.000000001}


def test_an_enum_may_be_its_name_and_no_other_text():
    spans = [span("a", kind, 0, 1) for kind in ("SPAN_KIND_CLIENT", "3", "n/a")]
    traces = read_request(as_json(spans), True, Limits())
    assert [one.kind for one in traces.spans] == [CLIENT, CLIENT]
    assert ["'n/a'" in rejection.reason for rejection in traces.rejected] == [True]


@both_encodings
def test_a_bad_span_is_counted_and_the_rest_are_kept(client, encoding):
    faults = [{"traceId": "00" * 16}, {"spanId": "01"}, {"startTimeUnixNano": "0"}, {"endTimeUnixNano": "1"}]
    spans = [span("a", CLIENT, 0, number) for number in range(1, 7)]
    for bad, fault in zip(spans[1:], faults, strict=False):
        bad["scopeSpans"][0]["spans"][0] |= fault
    reply = post(client, ENCODE[encoding](spans), encoding)
    if encoding == JSON:
        rejected, message = reply.json()["partialSuccess"].values()
    else:
        partial = ExportTraceServiceResponse.FromString(reply.content).partial_success
        rejected, message = partial.rejected_spans, partial.error_message
    assert (reply.status_code, int(rejected), models.Span.objects.count()) == (200, 4, 2)
    assert "resourceSpans[2].scopeSpans[0].spans[0]: spanId must be 8 bytes" in message


@pytest.mark.parametrize(
    ("name", "compress"), [("gzip", gzip.compress), ("zstd", zstandard.compress), ("deflate", zlib.compress)]
)
def test_compressed_bodies(client, settings, name, compress):
    settings.LINEAGE_LIMITS = Limits(event_bytes=MEGABYTE)
    body, header = compress(as_protobuf(call("a", "b", 0, trace=1))), {"Content-Encoding": name}
    assert refusal(post(client, body[:-9], PROTOBUF, **header), PROTOBUF)[0] == 400
    status, message = refusal(post(client, compress(bytes(8 * MEGABYTE)), PROTOBUF, **header), PROTOBUF)
    assert (status, "1 MB (LINEAGE_MAX_EVENT_MB)" in message) == (413, True)
    assert post(client, body, PROTOBUF, **header).status_code == 200
    assert models.Span.objects.count() == 2


@both_encodings
def test_refusals_are_a_status_in_the_encoding_of_the_request(client, encoding, monkeypatch, tune):
    body = ENCODE[encoding](call("a", "b", 0, trace=1))
    assert post(client, ENCODE[encoding](), encoding).status_code == 200
    assert refusal(post(client, body[:-3], encoding), encoding)[0] == 400
    assert refusal(post(client, body, encoding, **{"Content-Encoding": "br"}), encoding)[0] == 415
    assert refusal(post(client, body, "text/plain"), JSON)[0] == 415
    wrong_method = client.generic("PUT", "/v1/traces", body, encoding)
    assert (refusal(wrong_method, encoding)[0], wrong_method["Allow"]) == (405, "POST")
    assert post(client, body, encoding, Origin="https://elsewhere.example").status_code == 403
    tune(spans_in_a_request=1)
    assert refusal(post(client, body, encoding), encoding)[0] == 413
    monkeypatch.undo()

    def locked(*arguments):
        raise OperationalError("database is locked")

    monkeypatch.setattr("graphapp.models.db.bulk.insert", locked)
    busy = post(client, body, encoding)
    assert (refusal(busy, encoding)[0], busy["Retry-After"]) == (503, "1")
    assert models.Span.objects.count() == 0


def test_tokens_write_and_read_only_their_services(settings):
    settings.LINEAGE_AUTH = "required"
    shop, everyone = token_client("write", "shop", name="shop"), token_client("write", name="all")
    across = as_protobuf(call("shop/web", "bank/pay", 0, trace=1, attributes={"server.address": "gateway"}))
    assert refusal(post(shop, across, PROTOBUF), PROTOBUF) == (403, "This needs the write role for 'pay' in 'bank'.")
    assert models.Span.objects.count() == 0
    assert post(everyone, across, PROTOBUF).status_code == 200
    for _ in range(2):
        assert post(shop, as_protobuf(call("shop/web", "shop/cart", 0, trace=2)), PROTOBUF).status_code == 200
    rows = shop.get("/api/v1/relationships", {"from": "2026-03-01"}).json()["relationships"]
    assert [(row["dst_id"], row["request_count"]) for row in rows] == [("gateway", 1), ("shop/cart", 1)]
    entities = shop.get("/api/v1/entities", {"from": "2026-03-01"}).json()["entities"]
    assert [row["entity_id"] for row in entities] == ["shop/cart", "shop/web"]


@both_encodings
def test_damaged_requests_are_read_or_cleanly_refused(encoding):
    chance, outcomes = random.Random(1), set()
    for _ in range(400):
        body = bytearray(recorded(encoding)[0])
        for _ in range(chance.randint(1, 3)):
            body[chance.randrange(len(body))] = chance.randrange(256)
        try:
            outcomes.add("partly" if read_request(bytes(body), encoding == JSON, Limits()).rejected else "whole")
        except BadTraces:
            outcomes.add("refused")
    assert outcomes == {"whole", "partly", "refused"}
