"""Uploads through a real server and a real Celery worker."""

import gzip
import io
import random
import uuid
import zipfile

import pytest

from tests.support.core import MEGABYTE
from tests.support.programs import wait_until
from tests.support.samples import (
    assert_stored,
    json_lines,
    mixed_file,
    run_event,
    run_events,
    start_upload,
    wait_for_upload,
)
from tests.support.stores import query

MULTIPART = {"Content-Type": "multipart/form-data; boundary=edge"}
CUT_SHORT = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="cut.json"\r\n\r\n{"run": '


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server(env={"LINEAGE_MAX_REQUEST_MB": "1", "LINEAGE_MAX_UPLOAD_MB": "8"})


def count_rows(server, table):
    return query(server, f"SELECT count(*) FROM graphapp_{table}")[0][0]


def test_several_files_give_one_report(server):
    files = {"mixed.jsonl": mixed_file(), "数据.gz": gzip.compress(json_lines(run_events(2))), "empty.json": b""}
    accepted = start_upload(server, files)
    assert accepted["state"] == "queued"
    assert accepted["files"] == [{"name": name, "size": len(data)} for name, data in files.items()]

    upload = wait_for_upload(server, accepted)
    report = upload["report"]
    assert (upload["state"], upload["error"]) == ("done", None)
    assert upload["doneBytes"] == upload["totalBytes"] == sum(map(len, files.values()))
    assert (report["new"], report["duplicate"], report["rejected"], report["warned"]) == (5, 1, 3, 1)
    assert [problem["file"] for problem in report["rejections"]] == ["mixed.jsonl", "mixed.jsonl", "empty.json"]
    assert {"place": "line 2", "field": "inputs"}.items() <= report["rejections"][0].items()
    assert report["warnings"][0]["field"] == "eventTime"
    assert server.get("/api/v1/lineage", params={"nodeId": report["nodeId"]}).json()["graph"]
    assert server.get("/api/v1/uploads").json()["uploads"][0] == upload


def test_a_zip_over_the_request_limit_is_read_across_chunks_and_then_deleted(server):
    noise = random.Random(1)
    events = [run_event(padding=noise.randbytes(300_000).hex()) for _ in range(10)]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        for number, event in enumerate(events):
            members.writestr(f"{9 - number}.json", json_lines([event]))
    assert archive.tell() > 3 * MEGABYTE
    report = wait_for_upload(server, start_upload(server, {"events.zip": archive.getvalue()}))["report"]
    assert (report["new"], report["rejected"]) == (10, 0)
    assert_stored(server, events[5:6])
    wait_until(lambda: count_rows(server, "uploadchunk") == 0, "the chunks are deleted")


@pytest.mark.parametrize(
    ("request_options", "status", "cause"),
    [
        ({"files": {"file": b"{}"}, "headers": {"Origin": "https://other.test"}}, 403, "other.test"),
        ({"files": {"file": b" " * 9 * MEGABYTE}}, 413, "8 MB (LINEAGE_MAX_UPLOAD_MB)"),
        ({"files": [("file", b"{}"), ("events", b"{}")]}, 400, "named 'file', not 'events'"),
        ({"json": {"run": {}}}, 400, "multipart/form-data"),
        ({"headers": MULTIPART}, 400, "one or more files"),
        ({"headers": MULTIPART, "data": CUT_SHORT}, 400, "middle of 'cut.json'"),
    ],
)
def test_a_refused_upload_says_why_and_leaves_nothing(server, request_options, status, cause):
    before = count_rows(server, "upload"), count_rows(server, "uploadfile")
    reply = server.post("/api/v1/uploads", **request_options)
    assert reply.status_code == status
    assert cause in reply.text
    assert (count_rows(server, "upload"), count_rows(server, "uploadfile")) == before


def test_an_unknown_upload_is_not_found(server):
    unknown = uuid.uuid4()
    reply = server.get(f"/api/v1/uploads/{unknown}")
    assert reply.status_code == 404
    assert str(unknown) in reply.json()["message"]
