"""While the store is busy or down, posted events wait in the spool, and the server recovers without a restart."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.access import REQUIRED, bearer
from tests.support.outages import assert_try_again, sqlite_locked, stopped, wait_for_empty_spool
from tests.support.pgbouncer import pooled
from tests.support.programs import wait_until
from tests.support.samples import assert_stored, json_lines, run_event, run_events, start_upload, wait_for_upload
from tests.support.server import run_cli

EVENT, BATCH = "/api/v1/lineage", "/api/v1/lineage/batch"
on_sqlite = pytest.mark.not_on_postgres("it is about SQLite's file lock")


def token(server, name, *options):
    return bearer(server.cli("token", "create", name, *options).stdout)


def stored_runs(server):
    return {json.loads(line)["run"]["runId"] for line in server.cli("export").stdout.splitlines()}


def ids(events):
    return {event["run"]["runId"] for event in events}


@on_sqlite
def test_posts_to_a_locked_sqlite_are_spooled_and_survive_a_crash(server, start_server):
    server.post_events(run_events(1))
    events, batch = run_events(48), run_events(3)
    with sqlite_locked(server.data_dir):
        with ThreadPoolExecutor(len(events) + 1) as pool:
            upload = pool.submit(server.post, "/api/v1/uploads", files={"file": json_lines(events)})
            assert {reply.status_code for reply in pool.map(lambda e: server.post(EVENT, json=e), events)} == {202}
        assert_try_again(upload.result(), "locked")
        reply = server.post(BATCH, data=json.dumps([*batch, 7], indent=2))
        counts = {"received": 4, "successful": 3, "spooled": 3, "failed": 1, "new": 0, "duplicate": 0}
        assert (reply.status_code, reply.json()["summary"].items() >= counts.items()) == (202, True)
        assert server.post(EVENT, json={"job": 7}).status_code == 422
        assert server.get("/api/v1/namespaces/shop/datasets/orders").status_code == 200
        wait_until(lambda: "\nlineage_spool_events 51.0\n" in server.get("/metrics").text, "the metric counts them")
        assert "51 events wait for the database" in server.get("/").text
        server.stop(signal.SIGKILL)
    again = start_server(data_dir=server.data_dir)
    wait_for_empty_spool(again)
    assert_stored(again, events + batch)
    assert "for the database" not in again.get("/").text


@on_sqlite
def test_a_full_spool_refuses_and_a_damaged_file_holds_up_no_other(start_server):
    server = start_server(env={"LINEAGE_SPOOL_MB": "1"})
    fits, too_much = (run_event(padding="x" * 600_000) for _ in range(2))
    with sqlite_locked(server.data_dir):
        assert server.post(EVENT, json=fits).status_code == 202
        assert_try_again(server.post(EVENT, json=too_much), "limit of 1 MB (LINEAGE_SPOOL_MB)")
        (damaged := server.data_dir / "spool" / "1-1-4096-a.events").write_text("{")
    server.wait_for_output("Cannot import .*1-1-4096-a.events. It is kept")
    wait_until(lambda: stored_runs(server) == ids([fits]), "the whole file is imported")
    assert damaged.exists()


def test_postgresql_locked_then_stopped_and_started_again(start_server, postgres):
    url = postgres.create_store()
    server = start_server(env={"LINEAGE_DATABASE_URL": url})
    while_locked, while_stopped = run_events(2)
    with psycopg.connect(url) as other:
        other.execute("LOCK TABLE graphapp_store IN EXCLUSIVE MODE")
        assert server.post(EVENT, json=while_locked).status_code == 202
    wait_for_empty_spool(server)
    with stopped(postgres):
        assert server.post(EVENT, json=while_stopped).status_code == 202
        assert_try_again(server.get("/api/v1/namespaces"))
        assert_try_again(server.get("/healthz"))
        assert_try_again(server.get("/"), "1 event waits for the database")
    wait_for_empty_spool(server)
    assert_stored(server, [while_locked, while_stopped])
    assert server.get("/healthz").status_code == 200
    assert wait_for_upload(server, start_upload(server, {"b.json": json_lines(run_events(1))}))["report"]["new"] == 1

    with stopped(postgres):
        pass
    assert server.post(EVENT, json=run_event()).status_code == 201, "a restart between requests is not noticed"


def test_rights_hold_while_the_database_hangs_behind_a_pooler(start_server, postgres):
    url = postgres.create_store()
    with pooled(postgres, url) as pooled_url:
        server = start_server(env={"LINEAGE_DATABASE_URL": pooled_url, **REQUIRED})
        shop = token(server, "shop", "--role", "write", "--namespace", "shop")
        revoked, reader = token(server, "revoked", "--role", "write"), token(server, "reader", "--role", "read")
        own, late, foreign = run_event(), run_event(), run_event("hr")
        # The server reads the tokens anew before it imports the spool, which a held event passes through.
        assert server.post(EVENT, json=run_event(outputs=[{"namespace": "hr", "name": "x"}]), headers=shop).text
        wait_for_empty_spool(server, headers=reader)
        with psycopg.connect(url) as other:
            other.execute("LOCK TABLE graphapp_token, graphapp_store")
            other.execute("UPDATE graphapp_token SET revoked_at = 1 WHERE name = 'revoked'")
            statuses = [
                server.post(EVENT, json=event, headers=headers).status_code
                for event, headers in ((own, shop), (late, revoked), (foreign, shop), (own, reader), (own, {}))
            ]
            assert statuses == [202, 202, 403, 403, 401]
            assert "\nlineage_spool_events 2.0\n" in server.get("/metrics", headers=reader).text
        wait_for_empty_spool(server, headers=reader)
        assert stored_runs(server) == ids([own])
        assert server.post(EVENT, json=late, headers=revoked).status_code == 401


def test_a_stranger_cannot_fill_the_spool(start_server, postgres):
    server = start_server(env={"LINEAGE_DATABASE_URL": postgres.create_store(), **REQUIRED})
    with stopped(postgres):
        assert_try_again(server.post(EVENT, json=run_event(), headers=bearer("lvt_guessed")))
        assert server.post(EVENT, json=run_event()).status_code == 401
        assert not (server.data_dir / "spool").exists()


def test_commands_that_start_together_behind_a_pooler_all_end_and_leave_no_lock(postgres, start_server, tmp_path):
    url, file = postgres.create_database(), tmp_path / "events.jsonl"
    file.write_bytes(json_lines(run_events(3)))
    with pooled(postgres, url) as pooled_url, ThreadPoolExecutor(3) as pool:
        env = {"LINEAGE_DATABASE_URL": pooled_url}
        ended = list(pool.map(lambda _: run_cli("ingest", file, data_dir=tmp_path, env=env), range(3)))
        assert [(one.returncode, one.stderr) for one in ended] == [(0, "")] * 3
        server = start_server(env=env)
        for command in (["rebuild"], ["prune", "--older-than", "1d"], ["backup", tmp_path / "copy"], ["export"]):
            assert server.cli(*command).returncode == 0, command
        reads = pool.map(server.get, ["/api/v1/find?q=o", "/api/v1/lineage?nodeId=job:shop:load", "/"] * 5)
        assert {reply.status_code for reply in reads} == {200}
        with psycopg.connect(url) as direct:
            assert direct.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'").fetchone() == (0,)


def test_browsers_time_zones_need_no_system_package(start_server):
    server = start_server(env={"PYTHONTZPATH": os.devnull})
    server.post_events(run_events(1))
    assert server.get("/api/v1/stats/lineage-events?period=WEEK&timezone=Asia/Calcutta").status_code == 200
