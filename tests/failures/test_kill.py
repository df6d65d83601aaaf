"""`kill -9` loses nothing that was acknowledged, and leaves no process behind."""

import os
import signal

import pytest

from tests.failures.load import Load, assert_facts_follow_from_log, new_run
from tests.support.programs import wait_until
from tests.support.samples import children, is_running, json_lines, worker_of
from tests.support.server import Process, run_cli

pytestmark = pytest.mark.not_on_postgres("it compares the facts in SQLite's files")


def kill(command):
    family = children(command.process.pid)
    family += [grandchild for child in family for grandchild in children(child)]
    assert family
    assert command.stop(signal.SIGKILL) == -signal.SIGKILL
    wait_until(lambda: not any(map(is_running, family)), "its other processes have ended")


def test_a_server_killed_twice_under_load_keeps_all_that_it_acknowledged(start_server, tmp_path):
    server = start_server()
    load = Load(server)
    for count in (8, 16):
        worker_of(server)
        with load.running():
            wait_until(lambda: load.has_sent(count), "every kind of request has been acknowledged")  # noqa: B023
            kill(server)
        server = start_server(data_dir=server.data_dir)
        load.url = server.url
    load.assert_kept_by(server, tmp_path)


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core gets no second process")
def test_a_killed_import_leaves_no_parser_and_is_finished_by_running_it_again(tmp_path):
    events = [{**event, "padding": "x" * 1500} for _ in range(3000) for event in new_run()]
    file, store = tmp_path / "events.jsonl", tmp_path / "store"
    file.write_bytes(json_lines(events))
    command = Process("ingest", file, data_dir=store)
    wait_until(lambda: children(command.process.pid), "it has a parser")
    kill(command)
    assert run_cli("ingest", file, data_dir=store).returncode == 0
    assert len(assert_facts_follow_from_log(store, tmp_path)) == len(events)
