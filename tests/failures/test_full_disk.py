"""A disk that is full, or a store that is locked: a clear refusal, reads go on, and no restart is needed."""

import os
import resource
import sqlite3
from contextlib import closing, contextmanager

import pytest
import requests

from tests.failures.load import Load, assert_facts_follow_from_log, new_run
from tests.support.disks import filled
from tests.support.outages import assert_try_again, wait_for_empty_spool
from tests.support.programs import PATIENCE_SECONDS, wait_until
from tests.support.samples import json_lines, start_upload, wait_for_upload
from tests.support.server import CLI, Process, run_cli

pytestmark = [
    pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process's files"),
    pytest.mark.not_on_postgres("it fills or locks SQLite's file"),
]

MEGABYTE = 1024 * 1024
FULL, LOCKED = "its disk is full", "another writer has it locked"


@contextmanager
def files_limited_to(size, command):
    before = resource.prlimit(command.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(command.process.pid, resource.RLIMIT_FSIZE, (size, before[1]))
    yield
    resource.prlimit(command.process.pid, resource.RLIMIT_FSIZE, before)


def incompressible(megabytes):
    return [{**new_run()[1], "padding": os.urandom(MEGABYTE // 8).hex()} for _ in range(4 * megabytes)]


def assert_reads_are_answered(server):
    for path in ("/api/v1/lineage?nodeId=dataset:db:t1", "/api/v1/entities", "/", "/datasets"):
        assert server.get(path).status_code == 200, path


def fill_and_recover(server, full, scratch):
    load, large = Load(server), incompressible(6)
    # Python settles on a temporary folder at first use, and would pass over a full one.
    assert server.post("/api/v1/lineage", data=b" " * 5 * MEGABYTE).status_code == 400
    # The worker must have started, or the disk would fill at any point of its start.
    first = wait_for_upload(server, start_upload(server, {"first.jsonl": json_lines(new_run())}))
    with load.running():
        wait_until(lambda: load.has_sent(2), "each kind of request has been acknowledged")
    with full:
        with load.running():
            wait_until(lambda: sum(FULL in reply.text for reply in load.refusals.copy()) > 20, "the disk is full")
        assert {reply.status_code for reply in load.refusals} == {503}
        for kind in load.KINDS:
            assert_try_again(wait_until(lambda: [r for r in [load.send(kind)] if not r.ok], "none fits")[0], FULL)  # noqa: B023
        assert_try_again(server.post("/api/v1/lineage/batch", json=large), "temporary folder")
        assert_try_again(server.post("/api/v1/uploads", files={"file": json_lines(large)}), "temporary folder")
        assert_try_again(server.post("/api/v1/uploads", files={"file": json_lines(large[:8])}), FULL)
        assert_try_again(requests.put(f"{server.url}/api/v1/tags/pii", json={"description": "x" * 2 * MEGABYTE}), FULL)
        assert_reads_are_answered(server)
    wait_for_empty_spool(server)
    assert all(load.send(kind).ok for kind in load.KINDS)
    assert [upload["id"] for upload in server.get("/api/v1/uploads").json()["uploads"]] == [first["id"]]
    upload = wait_for_upload(server, start_upload(server, {"large.jsonl": json_lines(large)}))
    assert (upload["state"], upload["report"]["new"]) == ("done", len(large))
    load.assert_kept_by(server, scratch)
    assert "Traceback" not in server.output


def test_a_server_whose_files_may_not_grow(start_server, tmp_path):
    server = start_server(env={"LINEAGE_SPOOL_MB": "1"})
    fill_and_recover(server, files_limited_to(MEGABYTE, server), tmp_path)


def test_a_server_on_a_full_disk(small_disk, start_server, tmp_path):
    server = start_server(data_dir=small_disk / "store", env={"TMPDIR": str(small_disk)})
    fill_and_recover(server, filled(small_disk), tmp_path)


def test_a_disk_that_fills_under_the_second_copy_of_a_large_body(small_disk, start_server):
    server, large = start_server(env={"TMPDIR": str(small_disk)}), incompressible(40)
    assert_try_again(server.post("/api/v1/lineage/batch", json=large), "No space left on device")
    assert server.post_events(large[:40])["new"] == 40


def test_an_import_says_that_the_disk_is_full_and_goes_on_once_it_is_not(tmp_path):
    events, store = incompressible(4), tmp_path / "store"
    os.mkfifo(pipe := tmp_path / "events.jsonl")
    command = Process("ingest", pipe, data_dir=store)
    with open(pipe, "wb") as sending, files_limited_to(MEGABYTE, command):
        sending.write(json_lines(events))
        sending.close()
        command.wait_for_output(FULL)
    assert command.process.wait(PATIENCE_SECONDS) == 0, command.output
    assert len(assert_facts_follow_from_log(store, tmp_path)) == len(events)


def test_an_import_that_gives_up_says_why_and_keeps_whole_batches(tmp_path):
    events, store, file = [*new_run(), *incompressible(4)], tmp_path / "store", tmp_path / "events.jsonl"
    file.write_bytes(json_lines(events))
    assert run_cli("ingest", "-", data_dir=store, input=json_lines(events[:2]).decode()).returncode == 0
    impatient = f"""
import resource, sys, django, os
os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_viewer.settings"
django.setup()
from graphapp.ingest.receiving import importer
from lineage_viewer.cli import main
importer.PATIENCE_SECONDS = 0
resource.setrlimit(resource.RLIMIT_FSIZE, ({MEGABYTE}, {MEGABYTE}))
main()
"""
    ended = run_cli("ingest", file, data_dir=store, program=(CLI[0], "-c", impatient))
    assert (ended.returncode, len(ended.stderr.splitlines()), FULL in ended.stderr) == (1, 1, True), ended.stderr
    assert assert_facts_follow_from_log(store, tmp_path) == events[:2]


def test_a_store_that_another_process_has_locked(server, tmp_path):
    load, file = Load(server), tmp_path / "events.jsonl"
    file.write_bytes(json_lines(imported := new_run()))
    assert all(load.send(kind).ok for kind in load.KINDS)
    with closing(sqlite3.connect(server.data_dir / "lineage.sqlite3", timeout=PATIENCE_SECONDS)) as other:
        other.execute("BEGIN EXCLUSIVE")
        command = Process("ingest", file, data_dir=server.data_dir)
        with load.running():
            assert_reads_are_answered(server)
            wait_until(lambda: load.refusals and len(load.events) > 100, "spans are refused, and events spooled")
        for reply in load.refusals:
            assert reply.url.endswith("/traces")
            assert_try_again(reply, LOCKED)
        command.wait_for_output(LOCKED)
    assert command.process.wait(PATIENCE_SECONDS) == 0, command.output
    assert all(load.send(kind).ok for kind in load.KINDS)
    load.events += imported
    load.assert_kept_by(server, tmp_path)
    assert len(run_cli("export", data_dir=server.data_dir).stdout.splitlines()) == len(load.events)
