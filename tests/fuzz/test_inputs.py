"""Damaged events, rows, spans and files get a clean rejection, or are stored and can be read back."""

import gzip
import io
import json
import zipfile
from contextlib import contextmanager
from copy import deepcopy
from functools import cache

import pytest
import zstandard
from django.db import transaction

from graphapp.models import Dataset, Job, Run
from graphapp.models.spans import Span
from graphapp.store.security.event_filter import as_sent
from tests.fuzz.mutating import cases, damaged_bytes, damaged_document
from tests.fuzz.samples import CLIENT, EVENTS, read
from tests.support import spans
from tests.support.core import Limits, LogSelection, import_records, open_history, read_stream, selected_events
from tests.support.events import captured
from tests.support.flat import row, written
from tests.support.samples import json_lines

pytestmark = pytest.mark.django_db

ROWS = [row("e1", "load", "a", "b", input_snapshot=1, output_snapshot=2), row("e2", "é", "b", "c", commit_seq=3)]
SPANS = [
    *spans.call("shop/web", "api", 1, trace=1, attributes={"peer.service": "api", "n": 1, "list": [1.5, True]}),
    spans.span("api", spans.CLIENT, 2, 3, 2, attributes={"db.system": "postgresql", "db.statement": "select * from t"}),
    spans.span(
        "api", spans.PRODUCER, 2, 4, attributes={"messaging.system": "kafka", "messaging.destination.name": "t"}
    ),
]


@cache
def recorded():
    return [event for name in ("airflow.jsonl", "dbt-duckdb.jsonl") for event in captured(name) if event.get("outputs")]


@cache
def forms():
    lines, traces = json_lines(EVENTS), spans.as_protobuf(SPANS)
    return [
        lines,
        lines.decode().encode("utf-16"),
        json.dumps(EVENTS).encode(),
        json.dumps({"events": EVENTS}, indent=1).encode(),
        b"".join(b"08:00:00 INFO ConsoleTransport: %b\n08:00:01 WARN {other}\n" % line for line in lines.splitlines()),
        json_lines({"level": "INFO", "message": json.dumps(event)} for event in EVENTS),
        *(written(ROWS, form) for form in ("csv", "json", "parquet", "arrow")),
        spans.as_json(SPANS),
        traces,
        len(traces).to_bytes(4) + traces,
    ]


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("member"), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def damaged_file(random):
    data = random.choice(forms())
    pack = random.choice([bytes, bytes, bytes, zipped, zstandard.compress, lambda data: gzip.compress(data, mtime=0)])
    return pack(damaged_bytes(random, data)) if random.random() < 0.7 else damaged_bytes(random, pack(data))


@contextmanager
def scratch_store():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def import_file(data):
    report = import_records(read_stream(io.BytesIO(data), "f", Limits()), sender="test")
    assert all(problem.reason for problem in report.rejections)
    assert len(logged()) + Span.objects.count() == report.new
    return report


def logged():
    with as_sent(), open_history() as history:
        return list(selected_events(history, LogSelection(None, None, ())))


def read_back(random):
    for path in ("/api/v1/events/lineage", "/api/v1/lineage/rows", "/api/v1/jobs", "/events"):
        read(path)
    for kind, model in (("dataset", Dataset), ("job", Job)):
        if names := sorted(model.objects.values_list("namespace", "name")):
            namespace, name = random.choice(names)
            asked = {"nodeId": f"{kind}:{namespace}:{name}", "namespace": namespace, "name": name}
            read(random.choice(["/api/v1/lineage", "/api/v1/graph", "/api/v1/timeline", f"/{kind}"]), **asked)
    if run_ids := sorted(Run.objects.values_list("run_id", flat=True)):
        read(random.choice(["/api/v1/graph", "/run"]), nodeId=f"run:{random.choice(run_ids)}")
    read_entities()


def read_entities():
    for path in ("/api/v1/entities", "/api/v1/relationships"):
        read(path, **{"from": "2026-03-01", "to": "2026-03-02"})


def test_files():
    stored = rejected = 0
    for random in cases(200):
        with scratch_store():
            report = import_file(damaged_file(random))
            if report.new and random.random() < 0.1:
                read_back(random)
        stored, rejected = stored + report.new, rejected + report.rejected
    assert stored
    assert rejected


def test_request_bodies():
    statuses = set()
    for random in cases(100):
        with scratch_store():
            reply = CLIENT.post("/api/v1/lineage", damaged_file(random), "application/json")
            statuses.add(reply.status_code)
            assert len(logged()) == (
                reply.json()["summary"]["new"] if reply.status_code == 200 else reply.status_code == 201
            )
    assert {200, 400} <= statuses <= {200, 201, 400, 422}


def test_events():
    for random in cases(25):
        events = json.loads(json.dumps([*EVENTS, *random.sample(recorded(), 2)]))
        events = [damaged_document(random, event) for event in events]
        with scratch_store():
            import_file(json_lines(events))
            assert {line + b"\n" for line in logged()} <= {json_lines([event]) for event in events}
            read_back(random)


def test_flat_rows():
    for random in cases(25):
        with scratch_store():
            import_file(json_lines(damaged_document(random, dict(one)) for one in ROWS * 4))
            read_back(random)


def test_spans():
    statuses = set()
    for random in cases(100):
        if random.random() < 0.5:
            body, kind = damaged_bytes(random, spans.as_protobuf(SPANS)), spans.PROTOBUF
        else:
            body, kind = json.dumps(damaged_document(random, {"resourceSpans": deepcopy(SPANS)})), spans.JSON
        with scratch_store():
            reply = CLIENT.post("/v1/traces", body, kind, CONTENT_TYPE=kind)  # else an empty body goes with none
            statuses.add(reply.status_code)
            if Span.objects.exists():
                assert reply.status_code == 200
                read_entities()
    assert statuses == {200, 400}
