"""An accepted upload finishes with true counts, whatever dies under it, and nothing needs a restart."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from tests.support.outages import assert_try_again, wait_for_empty_spool
from tests.support.programs import wait_until
from tests.support.samples import (
    assert_stored,
    children,
    json_lines,
    run_event,
    run_events,
    start_upload,
    wait_for_upload,
)
from tests.support.stores import query

COUNT = 12_000
BAD_LINES = (3, 1500, 3900)


@pytest.fixture(scope="module")
def file():
    """Its last line repeats the first."""
    lines = [json_lines([event]) for event in run_events(COUNT)]
    for number in BAD_LINES:
        lines.insert(number - 1, b'{"eventType": "START", "run": 5}\n')
    return {"many.jsonl": b"".join([*lines, lines[0]])}


def wait_for_first_batch(server, upload):
    assert wait_for_upload(server, upload, until=lambda upload: upload["report"]["new"])["state"] == "running"


def assert_finishes(server, upload):
    ended = wait_for_upload(server, upload)
    report = ended["report"]
    assert (ended["state"], ended["doneBytes"]) == ("done", ended["totalBytes"])
    assert (report["new"], report["duplicate"], report["rejected"]) == (COUNT, 1, len(BAD_LINES))
    assert [problem["place"] for problem in report["rejections"]] == [f"line {number}" for number in BAD_LINES]
    for table in ("event", "run", "access"):
        assert query(server, f"SELECT count(*) FROM graphapp_{table}") == [(COUNT,)]


def test_a_worker_takes_over_from_the_killed(start_server, start_workers, shared, file):
    server, (killed,) = start_server(env=shared), start_workers(1, shared)
    assert not children(server.process.pid)
    upload = start_upload(server, file)
    wait_for_first_batch(server, upload)
    killed.stop(signal.SIGKILL)
    assert server.get(f"/api/v1/uploads/{upload['id']}").json()["state"] == "running"
    (other,) = start_workers(1, shared)
    assert_finishes(server, upload)
    assert other.stop(signal.SIGTERM) == 0
    assert "Traceback" not in other.output


def test_postgresql_stops_in_mid_upload(start_server, start_workers, shared, postgres, file):
    server, (worker,) = start_server(env=shared), start_workers(1, shared)
    upload = start_upload(server, file)
    wait_for_first_batch(server, upload)
    postgres.stop()
    try:
        assert_try_again(server.get(f"/api/v1/uploads/{upload['id']}"))
        assert_try_again(server.post("/api/v1/uploads", files={"file": json_lines(run_events(1))}))
    finally:
        postgres.start()
    assert_finishes(server, upload)
    later = start_upload(server, {"later.json": json_lines(run_events(1))})
    assert wait_for_upload(server, later)["report"]["new"] == 1
    assert "Traceback" not in worker.output


def test_postgresql_crashes_under_posts_and_keeps_each_acknowledged_event_whole(start_server, shared, postgres):
    server, acknowledged, statuses = start_server(env=shared), [], set()

    def post(_):
        while statuses <= {201}:
            statuses.add(server.post("/api/v1/lineage", json=(event := run_event())).status_code)
            acknowledged.append(event)

    with ThreadPoolExecutor(4) as pool:
        posting = pool.map(post, range(4))
        wait_until(lambda: len(acknowledged) > 20 or statuses - {201}, "posts are answered")
        postgres.stop(signal.SIGQUIT)
    postgres.start()
    list(posting)
    assert (len(acknowledged) > 20, statuses) == (True, {201, 202})
    wait_for_empty_spool(server)
    assert_stored(server, acknowledged)
    counts = [query(server, f"SELECT count(*) FROM graphapp_{table}") for table in ("event", "run", "access")]
    assert counts[0] == counts[1] == counts[2]


def test_redis_stops_and_loses_its_messages(start_server, start_workers, shared, redis, file):
    server = start_server(env=shared)
    upload = start_upload(server, file)
    redis.stop()
    refused = server.post("/api/v1/uploads", files={"file": json_lines(run_events(1))})
    assert_try_again(refused)
    assert "broker" in refused.text
    assert [kept["id"] for kept in server.get("/api/v1/uploads").json()["uploads"]] == [upload["id"]]
    redis.start()

    start_workers(1, shared)
    wait_for_first_batch(server, upload)
    redis.stop()
    assert_finishes(server, upload)
    assert server.post("/api/v1/lineage", json=run_event()).status_code == 201
    redis.start()

    later = start_upload(server, {"later.json": json_lines(run_events(1))})
    assert wait_for_upload(server, later)["report"]["new"] == 1
    with Redis.from_url(redis.url) as client:
        wait_until(lambda: not client.exists("lineage-viewer"), "the worker takes messages again")
