"""Metrics, logs, health and the workers' heartbeat, on real servers."""

import json
import logging
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psycopg
import pytest
from django.utils import timezone

from graphapp.models import Lease
from graphapp.operations.workers import heartbeats
from lineage_viewer.config import logs
from tests.support import spans
from tests.support.access import REQUIRED, bearer, token_client
from tests.support.core import THREADS, Redact
from tests.support.metrics import scrape
from tests.support.programs import wait_until
from tests.support.samples import json_lines, run_event, run_events, start_upload, wait_for_upload
from tests.support.server import Process

NO_WORKER = "No worker is running"
JSON_LOG = {"LINEAGE_LOG_FORMAT": "json", "LINEAGE_LOG_LEVEL": "info"}


def logged(process, **wanted):
    def found():
        entries = [json.loads(line) for line in process.output.split("\n")[:-1] if line.startswith("{")]
        return next((entry for entry in entries if wanted.items() <= entry.items()), None)

    return wait_until(found, f"the log has {wanted}")


def test_metrics_and_a_json_log_tell_what_happened_and_give_away_no_name_or_token(start_server):
    server = start_server(env=REQUIRED | JSON_LOG)
    secret = server.cli("token", "create", "ci", "--role", "admin").stdout.strip()
    headers, event = bearer(secret), run_event("payroll", "salaries")
    dataset = "/api/v1/namespaces/payroll/datasets/salaries"

    assert server.post("/api/v1/lineage", json=event).status_code == 401
    assert server.get("/metrics").status_code == 401
    first = server.post("/api/v1/lineage", json=event, headers=headers | {"X-Request-ID": "from-the-proxy"})
    server.post("/api/v1/lineage", json={"inputs": 1}, headers=headers)
    server.post("/api/v1/lineage/batch", json=[event, *run_events(2), run_event(inputs="all")], headers=headers)
    traces = spans.as_json(spans.call("payroll-web", "payroll-api", 1, trace=1))
    for _ in range(2):
        server.post("/v1/traces", data=traces, headers=headers | {"Content-Type": "application/json"})
    read = server.get(dataset, headers=headers)
    server.get("/payroll", headers=headers | {"X-Request-ID": secret[:64]}, params={"token": secret})
    tagged = server.post(f"{dataset}/tags/pii", headers=headers)

    samples = wait_until(lambda: (now := scrape(server, headers=headers))["lineage_workers_alive",] and now, "a beat")
    by_outcome = {kind: [samples[f"lineage_{kind}_total", outcome] for outcome in ("new", "duplicate", "rejected")]
                  for kind in ("events", "spans")}  # fmt: skip
    assert by_outcome == {"events": [3, 1, 2], "spans": [2, 2, 0]}
    route = "/api/v1/namespaces/<namespace>/datasets/<name>"
    assert samples["lineage_requests_total", "GET", route, "200"] == 1
    assert samples["lineage_requests_total", "POST", "/api/v1/lineage", "401"] == 1
    assert samples["lineage_requests_total", "GET", "unknown", "404"] == 1
    assert samples["lineage_request_seconds_count", "POST", "/api/v1/lineage"] == 3
    assert samples["lineage_commit_seconds_count",] >= 3
    assert (samples["lineage_store_events",], samples["lineage_database_up",]) == (3, 1)
    assert samples["lineage_store_bytes",] > 100_000
    assert "payroll" not in str(samples)

    assert first.headers["X-Request-ID"] == "from-the-proxy"
    posted = logged(server, request_id="from-the-proxy")
    assert (posted["method"], posted["route"], posted["status"]) == ("POST", "/api/v1/lineage", 201)
    assert "ci" in posted["caller"]
    assert posted["duration_ms"] > 0
    assert logged(server, request_id=read.headers["X-Request-ID"])["route"] == route
    assert logged(server, status=401)["caller"] == "stranger"
    audited = logged(server, logger="graphapp.audit", request_id=tagged.headers["X-Request-ID"])
    assert "salaries" in audited["subject"]
    assert secret.rpartition("_")[2][:16] not in server.output


@pytest.mark.parametrize("formatter", [logs.TextFormatter(), logs.JsonFormatter()], ids=["text", "json"])
def test_no_part_of_a_line_holds_a_secret(formatter):
    url = "postgresql://lineage:hunter2@db/lineage"
    try:
        raise ValueError(url)
    except ValueError:
        record = logging.LogRecord("any", logging.ERROR, "", 0, "At %s\x00\ud800", (url,), sys.exc_info())
    record.fields = {"subject": url}
    Redact().filter(record)
    line = formatter.format(record)
    assert "hunter2" not in line
    assert line.count("lineage:***@db") >= 2


@pytest.mark.django_db
def test_a_limited_reader_gets_no_metrics(settings):
    settings.LINEAGE_AUTH = "required"
    assert token_client("read", "shop").get("/metrics").status_code == 403


def test_health_answers_while_the_database_hangs_and_recovers(start_server, postgres):
    url = postgres.create_database()
    server = start_server(env={"LINEAGE_DATABASE_URL": url})
    with ThreadPoolExecutor(2 * THREADS["read"]) as pool, psycopg.connect(url) as other:
        other.execute("LOCK TABLE graphapp_store, graphapp_readgate")
        assert scrape(server)["lineage_database_up",] == 1  # it reads neither

        def every_thread_hangs():
            pool.submit(server.get, "/api/v1/revision")
            return other.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0] >= THREADS["read"]

        wait_until(every_thread_hangs, "every reading thread hangs")
        assert server.get("/healthz").status_code == 503
    wait_until(lambda: server.get("/healthz").ok, "it is healthy again")

    postgres.stop()
    try:
        assert server.get("/healthz").status_code == 503
        assert scrape(server)["lineage_database_up",] == 0
    finally:
        postgres.start()
    wait_until(lambda: server.get("/healthz").ok, "it is healthy again")


def test_pages_say_when_no_worker_is_running(start_server, redis):
    env = {"LINEAGE_BROKER_URL": redis.url}
    server = start_server(env=env)
    upload = start_upload(server, {"a.json": json_lines(run_events(1))})
    assert all(NO_WORKER in server.get(path).text for path in ("/", "/upload", "/graph"))
    samples = scrape(server)
    assert (samples["lineage_uploads_waiting",], samples["lineage_workers_alive",]) == (1, 0)

    worker = Process("worker", data_dir=server.data_dir, env=env | JSON_LOG)
    try:
        wait_for_upload(server, upload)
        wait_until(lambda: NO_WORKER not in server.get("/").text, "the notice goes")
        assert scrape(server)["lineage_uploads_waiting",] == 0
        assert "succeeded" in logged(worker, logger="celery.app.trace")["message"]
    finally:
        worker.stop(signal.SIGTERM)
    assert NO_WORKER in server.get("/").text


def test_the_worker_of_serve_is_given_time_to_start(server):
    assert NO_WORKER not in server.get("/").text


@pytest.mark.django_db
def test_a_worker_that_was_killed_is_missed(client):
    beat = Lease.objects.create(
        name="worker 1", until=timezone.now() + timedelta(seconds=heartbeats.GONE_AFTER_SECONDS)
    )
    assert NO_WORKER not in client.get("/upload").text
    beat.until -= timedelta(seconds=heartbeats.GONE_AFTER_SECONDS + 1)
    beat.save()
    assert NO_WORKER in client.get("/upload").text
