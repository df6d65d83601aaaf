"""Pruning and erasing beside a real server and its worker."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.events import run
from tests.support.programs import wait_until
from tests.support.retention import SECRET, days, history_with_secret
from tests.support.server import MANAGE


def run_ids(server, job):
    reply = server.get(f"/api/v1/namespaces/etl/jobs/{job}/runs", params={"limit": 1000})
    return {one["id"] for one in reply.json()["runs"]}


def test_a_server_takes_posts_during_a_prune(server):
    server.post_events(days(120))
    server.post_events(run("first", "new", 20_000, 20_001, ["clean"]))
    posted = {"first"}
    with ThreadPoolExecutor(1) as pool:
        pruning = pool.submit(server.cli, "prune", "--older-than", "2026-03-10")
        while len(posted) < 900 and not pruning.done():
            posted.add(run_id := f"new{len(posted)}")
            server.post_events(run(run_id, "new", 20_000, 20_001, ["clean"]))
    assert "Removed 478 events" in pruning.result().stdout, pruning.result().stderr
    assert run_ids(server, "new") == posted
    assert run_ids(server, "tidy") == {"tidy119"}


def test_a_worker_prunes_on_schedule(start_server):
    server = start_server(env={"LINEAGE_KEEP_EVENTS": "1s", "LINEAGE_PRUNE_EVERY": "1s"})
    server.post_events(days())
    wait_until(lambda: run_ids(server, "tidy") == {"tidy3"}, "the worker has pruned")


def test_a_running_worker_applies_a_rule_that_no_message_tells_it_of(start_server):
    server = start_server(env={"LINEAGE_LOG_LEVEL": "info"})
    server.post_events([*run("w", "load", 0, 1, outputs=["a"]), *run("r", "report", 2, 3, ["b"])])
    server.wait_for_output(r"apply_rules\S* succeeded")  # the one that a worker queues as it starts
    declare = "from graphapp.curation.aliases.declaring import *; declare(make_rule('dataset', 'db', 'a', 'db', 'b'))"
    assert server.cli("shell", "-c", declare, program=MANAGE).returncode == 0
    wait_until(lambda: server.get("/api/v1/aliases").json()["applied"], "the worker has applied the rule")
    assert server.get("/api/v1/namespaces/db/datasets/b").json()["name"] == "a"


@pytest.mark.not_on_postgres("it reads the SQLite file")
def test_a_worker_erases_down_to_the_file(server):
    server.post_events(history_with_secret())
    assert server.post("/api/v1/erasures", json={"kind": "namespace", "name": SECRET}).status_code == 202

    def is_gone():
        return not any(SECRET.encode() in path.read_bytes() for path in server.data_dir.glob("*.sqlite3*"))

    assert not is_gone()
    wait_until(is_gone, "the database's files no longer hold the name")
