import os
import signal
import socket
from unittest import mock

import pytest

from lineage_viewer.management import serving
from tests.support.programs import free_port, wait_until
from tests.support.samples import (
    assert_stored,
    children,
    is_running,
    json_lines,
    run_event,
    run_events,
    start_upload,
    wait_for_upload,
    worker_of,
)
from tests.support.server import FIXTURES, MANAGE, run_cli


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.processes)])
def test_a_signal_stops_the_server_and_its_worker_quietly(server, stop_signal):
    wait_for_upload(server, start_upload(server, {"events.jsonl": json_lines(run_events(1))}))
    worker = worker_of(server)
    assert server.stop(stop_signal) == 0
    assert not is_running(worker)
    assert server.output == f"Lineage Viewer is at {server.url}/\nPress Ctrl-C to stop.\n"


@pytest.mark.failures
def test_a_killed_server_leaves_no_worker_and_loses_nothing(start_server):
    server, events = start_server(), run_events(5)
    worker = worker_of(server)
    key = (server.data_dir / "secret-key").read_text()
    server.post_events(events)
    server.stop(signal.SIGKILL)
    wait_until(lambda: not is_running(worker), "the worker has ended")
    assert_stored(start_server(data_dir=server.data_dir), events)
    assert (server.data_dir / "secret-key").read_text() == key


@pytest.mark.failures
def test_a_killed_worker_is_replaced_and_the_upload_finishes_with_true_counts(server):
    worker = worker_of(server)
    upload = start_upload(server, {"many.jsonl": json_lines(run_events(20_000))})
    wait_for_upload(server, upload, until=lambda upload: upload["report"]["new"])
    os.kill(worker, signal.SIGKILL)
    server.wait_for_output("Starting another")
    report = wait_for_upload(server, upload)["report"]
    assert (report["new"], report["duplicate"]) == (20_000, 0)


def test_files_are_imported_before_serving(start_server):
    server = start_server(FIXTURES / "dbt-duckdb.jsonl")
    count = len((FIXTURES / "dbt-duckdb.jsonl").read_bytes().splitlines())
    assert f"{count} new, 0 duplicate, 0 rejected" in server.output
    query = server.wait_for_output(r"Start with this graph: http://\S+/graph(\?\S+)")[1]
    assert server.get("/api/v1/lineage" + query).json()["graph"]


def test_a_missing_file_is_an_error(tmp_path):
    result = run_cli("serve", "--port", "0", "absent.jsonl", data_dir=tmp_path)
    assert result.returncode == 1
    assert "no file or folder named absent.jsonl" in result.stderr


@pytest.mark.parametrize("command", [("serve", "--port"), ("runserver",)])
def test_a_port_in_use_is_explained(tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run_cli(*command, port, program=MANAGE, data_dir=tmp_path)
    assert result.returncode == 1
    assert f"Port {port} is already in use" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("address", "listed", "any_name", "warns"),
    [("127.0.0.1", [], False, False), ("0.0.0.0", [], True, True), ("0.0.0.0", ["lineage.test"], False, True)],
)
def test_listening_beyond_loopback_warns_and_admits_other_names(settings, capsys, address, listed, any_name, warns):
    settings.ALLOWED_HOSTS, settings.LINEAGE_ALLOWED_HOSTS = [*listed], listed
    settings.LINEAGE_AUTH = "off"
    listener = mock.Mock(getsockname=lambda: (address, 8123))  # tests themselves listen on loopback alone
    assert serving.admit_clients(listener) == "http://127.0.0.1:8123/"
    assert ("*" in settings.ALLOWED_HOSTS) == any_name
    assert ("no authentication" in capsys.readouterr().err) == warns


@pytest.mark.parametrize("flags", [pytest.param((), marks=pytest.mark.processes), ("--noreload",)])
def test_runserver_needs_no_other_step(start_server, flags):
    server = start_server(command=("runserver", "127.0.0.1:0", *flags), program=MANAGE)
    assert server.get("/static/js/pages/upload.js").status_code == 200
    assert server.post("/api/v1/lineage", data=iter([json_lines([run_event(output="a/b")])])).status_code == 201
    assert server.get("/api/v1/namespaces/shop/datasets/a%2Fb").json()["name"] == "a/b"
    assert wait_for_upload(server, start_upload(server, {"a.json": json_lines(run_events(1))}))["report"]["new"] == 1
    descendants = [pid for child in children(server.process.pid) for pid in (child, *children(child))]
    server.stop(signal.SIGTERM)
    wait_until(lambda: not any(map(is_running, descendants)), "its processes have ended")


@pytest.mark.processes
def test_the_demo_keeps_to_a_store_of_its_own_and_loads_one_month(start_server, tmp_path):
    elsewhere = {
        "LINEAGE_DATABASE_URL": f"sqlite:///{tmp_path}/mine.sqlite3",
        "LINEAGE_BROKER_URL": f"redis://127.0.0.1:{free_port()}",
    }
    options = {"command": ("demo", "--port", "0"), "data_dir": tmp_path, "env": elsewhere}
    demo = start_server(program=MANAGE, **options)
    assert " new, 0 duplicate, 0 rejected, 0 skipped\n" in demo.output
    query = demo.wait_for_output(r"Start with this graph: http://\S+/graph(\?\S+)")[1]
    graph = demo.get("/api/v1/lineage" + query).json()["graph"]
    assert len(graph) > 5
    own = run_events(1)
    assert wait_for_upload(demo, start_upload(demo, {"own.json": json_lines(own)}))["state"] == "done"
    demo.stop()
    assert [path.name for path in tmp_path.iterdir()] == ["demo-store"]

    # As if the first start had been on another day.
    (tmp_path / "demo-store" / "demo-end").write_text("2020-01-31")
    again = start_server(**options)
    assert " new, " not in again.output
    assert again.get("/api/v1/lineage" + query).json()["graph"] == graph
    assert_stored(again, own)
    again.stop()

    fresh = start_server("--reset", **options)
    assert " new, 0 duplicate" in fresh.output
    assert fresh.post_events(own)["new"] == 1
