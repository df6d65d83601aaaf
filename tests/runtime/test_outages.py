"""A store that is busy or down gives 503, and the server recovers without a restart."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from lineage_viewer.handler import THREADS
from tests.runtime.samples import json_lines, run_event, run_events, start_upload, wait_for_upload


def assert_try_again(reply):
    assert reply.status_code == 503, reply.text
    assert int(reply.headers["Retry-After"]) > 0


@pytest.mark.not_on_postgres("it is about SQLite's file lock")
def test_sqlite_locked_by_another_process(server):
    server.post_events(run_events(1))
    events = run_events(2 * THREADS)
    with closing(sqlite3.connect(server.data_dir / "lineage.sqlite3", timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert server.get("/api/v1/namespaces/shop/datasets/orders").status_code == 200
        with ThreadPoolExecutor(len(events) + 1) as pool:
            upload = pool.submit(server.post, "/api/v1/uploads", files={"file": json_lines(events)})
            for reply in pool.map(lambda event: server.post("/api/v1/lineage", json=event), events):
                assert_try_again(reply)
        assert_try_again(upload.result())
    assert server.post_events(events)["new"] == len(events)


def test_postgresql_locked_then_stopped_and_started_again(start_server, postgres):
    url = postgres.create_database()
    server = start_server(env={"LINEAGE_DATABASE_URL": url})
    event = run_event()
    assert wait_for_upload(server, start_upload(server, {"a.json": json_lines(run_events(1))}))["state"] == "done"

    with psycopg.connect(url) as other:
        tables = other.execute("SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = 'public'")
        other.execute(f"LOCK TABLE {tables.fetchone()[0]} IN EXCLUSIVE MODE")
        assert_try_again(server.post("/api/v1/lineage", json=event))

    postgres.stop()
    try:
        assert_try_again(server.post("/api/v1/lineage", json=event))
        assert_try_again(server.get("/api/v1/namespaces"))
        assert_try_again(server.get("/healthz"))
    finally:
        postgres.start()
    assert server.post_events([event])["new"] == 1
    assert server.get("/healthz").status_code == 200
    assert wait_for_upload(server, start_upload(server, {"b.json": json_lines(run_events(1))}))["report"]["new"] == 1


def test_a_postgresql_restart_between_requests_is_not_noticed(start_server, postgres):
    server = start_server(env={"LINEAGE_DATABASE_URL": postgres.create_database()})
    server.post_events(run_events(1))
    postgres.stop()
    postgres.start()
    assert server.post("/api/v1/lineage", json=run_event()).status_code == 201
