"""What only a real server can show about HTTP."""

import gzip
import http.client
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
import requests
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.transport.http import HttpCompression, HttpConfig, HttpTransport

from tests.support.core import MEGABYTE
from tests.support.samples import assert_stored, run_event, run_events
from tests.support.server import ROOT

LIMIT_MB = 32


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server(env={"LINEAGE_MAX_REQUEST_MB": str(LIMIT_MB), "LINEAGE_ALLOWED_HOSTS": "lineage.test"})


def in_chunks(data, size=50):
    """requests sends an iterator with Transfer-Encoding: chunked."""
    return (data[start : start + size] for start in range(0, len(data), size))


@pytest.mark.parametrize("compression", [None, HttpCompression.GZIP])
def test_the_openlineage_client_posts_a_run(server, compression):
    client = OpenLineageClient(transport=HttpTransport(HttpConfig(url=server.url, compression=compression)))
    run_id = str(uuid.uuid4())
    for state, time in ((RunState.START, "2026-03-01T08:00:00Z"), (RunState.COMPLETE, "2026-03-01T08:05:00Z")):
        client.emit(
            RunEvent(
                eventType=state,
                eventTime=time,
                run=Run(run_id),
                job=Job("client", "copy"),
                inputs=[InputDataset("client", "source")],
                outputs=[OutputDataset("client", "target")],
            )
        )
    nodes = server.get("/api/v1/lineage", params={"nodeId": f"run:{run_id}", "depth": 0}).json()["graph"]
    assert [node["data"]["state"] for node in nodes if node["type"] == "RUN"] == ["COMPLETED"]
    assert {node["data"]["name"] for node in nodes if node["type"] == "DATASET"} == {"source", "target"}


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "text/plain"])
@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("zipped", [False, True])
def test_any_framing_and_content_type_is_accepted(server, content_type, chunked, zipped):
    event = run_event()
    body = gzip.compress(json.dumps(event).encode()) if zipped else json.dumps(event).encode()
    headers = {"Content-Type": content_type, "Content-Encoding": "gzip" if zipped else None}
    reply = server.post("/api/v1/lineage", data=in_chunks(body) if chunked else body, headers=headers)
    assert ("Transfer-Encoding" in reply.request.headers) == chunked
    assert reply.status_code == 201
    assert_stored(server, [event])


def test_a_trailing_slash_is_not_redirected(server):
    events = run_events(2)
    assert server.post("/api/v1/lineage/", json=events[0]).status_code == 201
    assert server.post("/api/v1/lineage/batch/", json=events[1:]).status_code == 200
    assert_stored(server, events)


def test_concurrent_retries_all_succeed_and_are_stored(server):
    events = [run_event(output="retried") for _ in range(16)]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda event: server.post("/api/v1/lineage", json=event), events * 6))
    assert {reply.status_code for reply in replies} == {201}
    assert len(server.get("/api/v1/namespaces/shop/datasets/retried/versions").json()["versions"]) == 16


def test_broken_json_is_the_clients_error(server):
    reply = server.post("/api/v1/lineage", data=in_chunks(b'{"run": {"runId": '))
    assert reply.status_code in (400, 422)
    assert "JSON" in reply.text


def test_a_25_megabyte_event_is_accepted(server):
    event = run_event(run={"runId": "big", "facets": {"spark.logicalPlan": {"plan": "x" * 25 * MEGABYTE}}})
    assert server.post("/api/v1/lineage", json=event).status_code == 201
    reply = server.get("/api/v1/lineage", params={"nodeId": "run:big"})
    assert reply.status_code == 200
    assert len(reply.content) < MEGABYTE


def test_a_stated_length_over_the_limit_is_refused_before_the_body_is_sent(server):
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)) as connection:
        connection.request("POST", "/api/v1/lineage", headers={"Content-Length": str(2**40)})
        reply = connection.getresponse()
        assert reply.status == 413
        assert f"{LIMIT_MB} MB (LINEAGE_MAX_REQUEST_MB)" in json.load(reply)["message"]


def test_a_chunked_body_over_the_limit_is_refused(server):
    reply = server.post("/api/v1/lineage", data=(b" " * MEGABYTE for _ in range(LIMIT_MB + 8)))
    assert reply.status_code == 413
    assert f"{LIMIT_MB} MB" in reply.text


def test_a_gzip_bomb_is_refused(server):
    bomb = gzip.compress(b"[") + gzip.compress(b" " * 16 * MEGABYTE) * 256  # 4 GB
    reply = server.post("/api/v1/lineage/batch", data=bomb, headers={"Content-Encoding": "gzip"})
    assert reply.status_code == 413
    assert f"{LIMIT_MB} MB" in reply.text


@pytest.mark.parametrize("name", ["a/b", "a%2Fb", "100%", "daily/versions", "a+b c#d@e?f", "line\nbreak", "数据"])
def test_a_name_in_a_path_is_decoded_once(server, name):
    namespace = "s3://bucket/raw"
    server.post_events([run_event(namespace, name)])
    dataset = server.get(f"/api/v1/namespaces/{quote(namespace, safe='')}/datasets/{quote(name, safe='')}").json()
    assert (dataset["namespace"], dataset["name"]) == (namespace, name)


def test_static_files_are_whole_and_always_revalidated(server):
    reply = server.get("/static/js/pages/upload.js")
    assert reply.content == (ROOT / "static/js/pages/upload.js").read_bytes()
    assert reply.headers["Content-Type"].startswith("text/javascript")
    assert "max-age=0" in reply.headers["Cache-Control"]
    assert server.get("/static/js/pages/upload.js", headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304


def test_a_head_request_leaves_the_connection_usable(server):
    with requests.Session() as session:
        for path in ("/healthz", "/static/js/pages/upload.js"):
            assert session.head(server.url + path).headers["Content-Length"] == str(
                len(session.get(server.url + path).content)
            )


def test_only_known_host_names_are_answered(server):
    assert server.get("/healthz", headers={"Host": "lineage.test"}).status_code == 200
    reply = server.get("/", headers={"Host": "other.test"})
    assert reply.status_code == 400
    assert "LINEAGE_ALLOWED_HOSTS" in reply.json()["message"]
