"""The Collector's file-exporter output, through `ingest` and uploads."""

import gzip
import io
import json
import zipfile

import pytest
import zstandard

from graphapp import models
from graphapp.operations.imports.growing_file import GrowingFile
from graphapp.store import signals
from tests.support.commands import run_command
from tests.support.core import Caller, Grant, Limits, Role, acting_as, import_records, read_stream
from tests.support.entities import RECORDED_RANGE, assert_the_planned_figures, recorded
from tests.support.events import job_event
from tests.support.programs import wait_until
from tests.support.spans import CLIENT, JSON, PROTOBUF, RECORDED, as_json, as_protobuf, call, span

LINES = (RECORDED / "traces.jsonl").read_bytes()
SPANS = LINES.count(b'"kind"')


def framed(messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


def zipped(messages):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for number, message in enumerate(messages):
            files.writestr(f"{number}.pb", message)
    return archive.getvalue()


def imported(data, **options):
    return import_records(read_stream(io.BytesIO(data), "file", Limits()), sender="test", **options)


def counts(report):
    return report.new, report.duplicate, report.rejected, report.skipped


FORMS = {
    "lines": lambda: LINES,
    "lines from Windows": lambda: LINES.decode().replace("\n", "\r\n").encode("utf-16"),
    "indented": lambda: b"\n".join(json.dumps(json.loads(line), indent=2).encode() for line in recorded(JSON)),
    "gzip": lambda: gzip.compress(LINES),
    "proto": lambda: framed(recorded(PROTOBUF)),
    "proto with compression": lambda: framed(map(zstandard.compress, recorded(PROTOBUF))),
    "json with compression": lambda: framed(map(zstandard.compress, recorded(JSON))),
    "proto, compressed whole": lambda: zstandard.compress(framed(recorded(PROTOBUF))),
    "bare requests": lambda: zipped(recorded(PROTOBUF)),
    "bare requests, joined": lambda: b"".join(recorded(PROTOBUF)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_planned_figures(db, client, form):
    assert counts(imported(FORMS[form]())) == (SPANS, 0, 0, 0)
    assert counts(imported(LINES)) == (0, SPANS, 0, 0)
    assert_the_planned_figures(client.get("/api/v1/relationships", RECORDED_RANGE).json()["relationships"])
    assert not models.Store.objects.exists()


def test_a_mixed_and_damaged_file_loses_nothing_else(db):
    bad = span("a", CLIENT, 0, 1, trace=0)
    lines = [
        b'{"resourceMetrics":[]}',
        as_json(call("a", "b", 0, trace=1), bad),
        as_json(call("a", "b", 0, trace=2))[:90],
        json.dumps(job_event("j", 0)).encode(),
        as_json(call("a", "b", 0, trace=3), call("a", "b", 0, trace=3)),
    ]
    report = imported(b"\n".join(lines))
    assert counts(report) == (5, 2, 2, 1)
    assert {(problem.place, problem.field) for problem in report.rejections} == {
        ("line 2", "resourceSpans[2].scopeSpans[0].spans[0]"),
        ("line 3", ""),
    }
    assert "logs or metrics" in imported(lines[0]).rejections[0].reason


def test_a_watched_file_of_spans_is_read_as_it_grows(db, tmp_path):
    (tmp_path / "traces.json").write_bytes(LINES[:-50])
    with (tmp_path / "traces.json").open("rb") as file:
        growing = GrowingFile(file, "traces.json", len(LINES) - 50, Limits())
        report = import_records(growing.items_between(0, growing.finished_end(0), 0), sender="test")
    assert counts(report) == (SPANS - recorded(JSON)[-1].count(b'"kind"'), 0, 0, 0)


def test_a_cut_off_message_is_named(db):
    report = imported(framed([as_protobuf(call("a", "b", 0, trace=trace)) for trace in (1, 2)])[:-5])
    assert counts(report) == (2, 0, 1, 0)
    assert str(report.rejections[0]) == "file, message 2: the file is cut off in the middle of it"


def test_spans_of_other_services_are_rejected(db):
    with acting_as(Caller("writer", frozenset({Grant(Role.WRITE, "shop")}))):
        assert counts(imported(as_json(call("shop/a", "bank/b", 0, trace=1)))) == (1, 0, 1, 0)


def test_an_interrupted_import_resumes_with_true_counts(db, tune):
    tune(import_spans_per_commit=100)
    saved = []

    def save_once(report):
        if saved:
            raise KeyboardInterrupt
        saved.append(report)

    with pytest.raises(KeyboardInterrupt):
        imported(LINES, on_batch=save_once)
    assert 0 < saved[0].new == models.Span.objects.count() < SPANS
    assert counts(imported(LINES, report=saved[0])) == (SPANS, 0, 0, 0)


def test_ingest_with_a_url_and_an_upload(server, tmp_path):
    (tmp_path / "bad.json").write_bytes(as_json(span("a", CLIENT, 0, 0)))
    files = (RECORDED / "01.pb", RECORDED / "traces.jsonl", tmp_path / "bad.json")
    sent, first = run_command("ingest", "--url", server.url, *files), recorded(JSON)[0].count(b'"kind"')
    assert sent.stdout == f"{SPANS} new, {first} duplicate, 1 rejected, 0 skipped\n"
    assert_the_planned_figures(server.get("/api/v1/relationships", params=RECORDED_RANGE).json()["relationships"])
    upload = server.post("/api/v1/uploads", files={"file": ("traces.zst", FORMS["proto with compression"]())}).json()
    address = f"/api/v1/uploads/{upload['id']}"
    wait_until(lambda: server.get(address).json()["state"] == "done", "the upload is done")
    report = server.get(address).json()["report"]
    assert (report["duplicate"], report["spanTimes"][0][:16]) == (SPANS, "2026-03-02T10:00")


@pytest.mark.django_db(transaction=True)  # they are counted once committed
def test_a_rejected_span_is_counted_as_a_span_for_the_metrics(monkeypatch):
    rejected = {}
    monkeypatch.setattr(signals, "count", lambda kind, **counts: rejected.update({kind: counts["rejected"]}))
    request = json.loads(as_json(call("a", "b", 0, trace=1)))
    request["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["spanId"] = "00"
    assert counts(imported(json.dumps(request).encode())) == (1, 0, 1, 0)
    assert rejected == {"events": 0, "spans": 1}
