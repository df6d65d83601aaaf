import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from graphapp.ingest.receiving.report import Report
from graphapp.management import remote
from lineage_viewer.client import ClientError
from lineage_viewer.client.sending import BATCH_RECORDS
from lineage_viewer.client.server import Server
from tests.support.commands import run_command
from tests.support.core import Record
from tests.support.programs import free_port
from tests.support.samples import assert_stored, json_lines, mixed_file, run_event, run_events
from tests.support.server import run_cli

ACCEPTED = (200, {}, json.dumps({"summary": {"new": 1, "duplicate": 0}}))


@pytest.fixture(scope="module")
def small_server(start_module_server):
    return start_module_server(env={"LINEAGE_MAX_REQUEST_MB": "1"})


@pytest.fixture
def stand_in(tune):
    """A server that gives the replies in its `replies` list, and keeps its `requests`."""
    tune(sending_retry_seconds=(0, 0))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
            if reply := server.replies.pop(0):  # None drops the connection
                status, headers, body = reply
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body.encode())

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def send_one(url):
    report = Report()
    remote.Sender(Server(url), report).send([Record(b'{"job": {}}', "events.json", "line 1")])
    return report


@pytest.mark.django_db
def test_sending_reports_what_a_local_import_does(small_server, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_bytes(json_lines(run_events(BATCH_RECORDS - 1)))
    (tmp_path / "in" / "b.jsonl").write_bytes(mixed_file())
    (tmp_path / "in" / "notes.txt").write_text("no events here\n")
    sent = run_cli("ingest", tmp_path / "in", "--url", small_server.url, data_dir=tmp_path / "data")
    assert not (tmp_path / "data" / "lineage.sqlite3").exists()
    local = run_command("ingest", tmp_path / "in")
    assert sent.stdout == "502 new, 1 duplicate, 2 rejected, 1 skipped, 1 warning\n"
    assert (sent.returncode, sent.stdout, sent.stderr) == (1, local.stdout, local.stderr)


def test_a_batch_over_the_servers_limit_is_split(small_server):
    fitting = [run_event(padding="x" * 600_000) for _ in range(2)]
    text = json_lines([fitting[0], run_event(padding="x" * 1_200_000), fitting[1]]).decode()
    result = run_command("ingest", "-", "--url", small_server.url + "/api/v1/lineage", input=text)
    assert result.stdout == "2 new, 0 duplicate, 1 rejected, 0 skipped\n"
    assert "standard input, line 2: the request is larger" in result.stderr
    for event in fitting:
        assert_stored(small_server, [event])


def test_a_busy_server_and_a_dropped_connection_are_tried_again(stand_in):
    stand_in.replies = [(503, {"Retry-After": "0"}, ""), None, ACCEPTED]
    assert send_one(stand_in.url + "/behind/proxy/").new == 1
    received = [(path, gzip.decompress(body)) for path, body in stand_in.requests]
    assert received == [("/behind/proxy/api/v1/lineage/batch", b'[{"job": {}}]')] * 3


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((302, {"Location": "/elsewhere"}, ""), "redirects to /elsewhere"),
        ((307, {"Location": "/elsewhere"}, ""), "redirects to /elsewhere"),
        ((403, {}, '{"message": "not you"}'), "answered 403: not you"),
        ((200, {}, "<h1>Welcome</h1>"), "did not answer as this release of Lineage Viewer does"),
    ],
)
def test_other_replies_stop_the_sending(stand_in, reply, message):
    stand_in.replies = [reply, ACCEPTED]
    with pytest.raises(ClientError, match=message):
        send_one(stand_in.url)
    assert len(stand_in.requests) == 1


def test_it_gives_up_on_a_server_that_stays_away(tune):
    tune(sending_retry_seconds=(0,))
    with pytest.raises(ClientError, match=r"Gave up on .*refused"):
        send_one(f"http://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("url", ["", "localhost:8000", "ftp://localhost", "http://", "http://me:secret@localhost"])
def test_a_url_of_another_shape_is_refused(url):
    with pytest.raises(ClientError, match="must look like"):
        Server(url)
