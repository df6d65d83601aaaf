"""POST /lineage and /lineage/batch. What needs a real server is in tests/server."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.db import connection

from graphapp import models
from graphapp.ingest.receiving import commits
from tests.support.answers import Graph, get, job_of, run_of, version_id
from tests.support.core import parse_event
from tests.support.events import event
from tests.support.query_cost import watch_block_sizes

pytestmark = pytest.mark.django_db

EVENT = event("COMPLETE", "r", "j", 1, ["a"], ["b"])


@pytest.fixture
def post(client):
    def send(body, path="lineage", **options):
        data = body if isinstance(body, bytes) else json.dumps(body)
        return client.post(f"/api/v1/{path}", data, **{"content_type": "application/json", **options})

    return send


def test_the_same_event_six_times_is_stored_once(post):
    assert [(reply.status_code, reply.content) for reply in (post(EVENT) for _ in range(6))] == [(201, b"")] * 6
    assert models.Event.objects.count() == models.Block.objects.count() == 1


def test_warnings_come_back_with_the_201(post):
    reply = post(EVENT | {"eventTime": "yesterday"})
    assert (reply.status_code, [warning["field"] for warning in reply.json()["warnings"]]) == (201, ["eventTime"])


@pytest.mark.parametrize("path", ["lineage", "lineage/", "lineage/batch", "lineage/batch/"])
def test_a_batch_gets_the_specs_summary(post, path):
    reply = post(gzip.compress(json.dumps([EVENT, {"inputs": 1}, EVENT]).encode()), path, content_type="text/plain")
    assert reply.status_code == 200
    assert reply.json() == {
        "status": "partial_success",
        "summary": {
            "received": 3,
            "successful": 2,
            "failed": 1,
            "retriable": 0,
            "non_retriable": 1,
            "new": 1,
            "duplicate": 1,
            "spooled": 0,
        },
        "failed_events": [
            {"index": 1, "field": "inputs", "reason": "must be a list, but is a number", "retriable": False}
        ],
        "warnings": [],
    }


def test_the_batch_route_takes_one_event_or_none(post):
    assert post(EVENT, "lineage/batch").json()["summary"]["successful"] == 1
    assert post([], "lineage/batch").json()["status"] == "success"


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "empty"),
        (b"<html>", 400, "not a JSON object"),
        (b'{"run": {"runId": ', 400, ""),
        (b'[{"run": ', 400, ""),
        (b'{"run": {"runId": "\xff"}}', 400, "UTF-8"),
        (b'{"hello": 1}', 422, "`run`, `job` or `dataset`"),
        (b'{"job": {}, "inputs": "a"}', 422, "inputs: must be a list"),
        (b'{"run": {"facets": ' + b'{"a":' * 300 + b"1" + b"}" * 302, 400, "256"),
        (b'{"run": {"facets": ' + b"[" * 100_000 + b"]" * 100_000 + b"}}", 400, "256"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_no_event_is_refused_with_the_cause(post, body, status, words):
    reply = post(body)
    assert (reply.status_code, reply.json()["code"]) == (status, status)
    assert words in reply.json()["errors"][0]
    assert not models.Block.objects.exists()


def test_brackets_within_strings_are_not_nesting(post):
    assert post(event("START", "r", "j", 1, sql='\\"' + "[{" * 500)).status_code == 201


def test_the_size_limits_are_named(post, settings):
    settings.LINEAGE_LIMITS = replace(settings.LINEAGE_LIMITS, event_bytes=2**20, request_bytes=2**22)
    large = event("START", "r", "j", 1, sql="x" * 2**20)
    for body, limit in [(large, "1 MB"), (gzip.compress(json.dumps([large] * 5).encode()), "4 MB")]:
        reply = post(body)
        assert reply.status_code == 413
        assert limit in reply.json()["message"]
    assert post([large, EVENT]).json()["summary"]["successful"] == 1


def test_a_25_mb_event_is_kept_whole_and_never_read_for_a_list_or_graph(post, monkeypatch):
    plan = {"plan": "x" * 25_000_000}
    assert (
        post(event("START", "r", "j", 0, run_facets={"spark.logicalPlan": plan, "small": {"v": 1}})).status_code == 201
    )

    sizes = watch_block_sizes(monkeypatch)
    assert post(EVENT).status_code == 201
    facets = job_of("j")["latestRun"]["facets"]
    assert (facets["small"], facets["spark.logicalPlan"]["_sizeBytes"]) == ({"v": 1}, 25_000_011)
    assert Graph(version_id("b")).data("r")["facets"] == {}
    assert max(sizes) < 10_000
    assert run_of("r")["facets"]["spark.logicalPlan"] == plan


def test_a_foreign_web_page_cannot_post(post):
    assert post(EVENT, headers={"Origin": "https://elsewhere.example"}).status_code == 403
    assert post(EVENT, headers={"Origin": "null"}).status_code == 403
    assert get("namespaces") == {"namespaces": []}
    assert post(EVENT, headers={"Origin": "http://testserver"}).status_code == 201


@pytest.mark.django_db(transaction=True)
def test_concurrent_posts_are_each_stored_once_and_a_faulty_one_fails_alone():
    def send(number):
        parsed = parse_event(json.dumps(event("START", f"r{number % 40}", "j", 1)).encode())
        if number == 17:
            parsed.job = "not a name"
            parsed.digest = b"faulty"
        try:
            commits.commit([parsed], "test")
            return bool(parsed.row)
        except (AttributeError, TypeError):
            return "failed"
        finally:
            connection.close()

    with ThreadPoolExecutor(16) as pool:
        outcomes = list(pool.map(send, range(80)))
    assert (outcomes.count(True), outcomes.count(False), outcomes[17]) == (40, 39, "failed")
    assert models.Event.objects.count() == 40


def test_no_accept_header_loses_an_event(post):
    assert post(EVENT, headers={"Accept": "text/plain"}).status_code == 201
