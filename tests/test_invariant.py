"""Every answer is a function of the set of events."""

import json
from contextlib import contextmanager

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from graphapp.ingest.rebuild import DERIVED_MODELS, rebuild
from tests.support.answers import get, route
from tests.support.events import at, captured, ingest
from tests.support.histories import histories

pytestmark = pytest.mark.django_db

seeded = settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)


@contextmanager
def scratch_store():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def every_reply():
    replies = {}

    def ask(path, **params):
        reply = replies[path, json.dumps(params)] = get(path, **params)
        return reply

    def ask_about(node_id):
        ask("timeline", nodeId=node_id)
        ask("graph", nodeId=node_id, direction="both", at=at(7))
        ask("lineage", nodeId=node_id)
        ask("lineage", nodeId=node_id, direction="both", **{"from": at(4), "to": at(9)})

    for namespace in ask("namespaces")["namespaces"]:
        for dataset in ask(route("datasets", "", namespace["name"]).rstrip("/"))["datasets"]:
            node_id = f"dataset:{dataset['namespace']}:{dataset['name']}"
            ask_about(node_id)
            for version in ask(f"{route('datasets', dataset['name'], dataset['namespace'])}/versions")["versions"]:
                ask("lineage", nodeId=f"{node_id}@{version['version']}")
    for job in ask("jobs")["jobs"]:
        path = route("jobs", job["name"], job["namespace"])
        ask_about(f"job:{job['namespace']}:{job['name']}")
        ask(f"{path}/versions")
        for run in ask(f"{path}/runs")["runs"]:
            ask("lineage", nodeId=f"run:{run['id']}", maxNodes=6)
    return replies


def assert_same(replies, expected):
    assert replies.keys() == expected.keys()
    for question, reply in replies.items():
        assert reply == expected[question], question


def with_keys_reversed(value):
    if isinstance(value, dict):
        return {key: with_keys_reversed(item) for key, item in reversed(value.items())}
    return [with_keys_reversed(item) for item in value] if isinstance(value, list) else value


@seeded
@given(histories(), st.randoms(use_true_random=True), st.sampled_from([1, 1, 3, 12]))
def test_order_repetition_and_batching_change_no_reply(events, random, largest_batch):
    with scratch_store():
        distinct = ingest(events).new
        expected = every_reply()

    arrivals = events + [with_keys_reversed(event) for event in random.sample(events, len(events) // 3)]
    random.shuffle(arrivals)
    with scratch_store():
        stored = 0
        while arrivals:
            size = random.randint(1, largest_batch)
            stored += ingest(arrivals[:size]).new
            arrivals = arrivals[size:]
        assert stored == distinct
        assert_same(every_reply(), expected)


@settings(seeded, max_examples=6)
@given(histories())
def test_rebuild_changes_no_reply(events):
    with scratch_store():
        stored = sum(ingest(event).new for event in reversed(events))
        expected = every_reply()
        assert rebuild() == stored
        assert_same(every_reply(), expected)


def test_rebuild_needs_nothing_but_the_log():
    ingest(captured("airflow.jsonl"))
    expected = every_reply()
    for model in DERIVED_MODELS:
        model.objects.all().delete()
    assert get("namespaces") == {"namespaces": []}

    assert rebuild() == 44
    assert_same(every_reply(), expected)


def test_an_interrupted_rebuild_changes_nothing():
    ingest(captured("airflow-killed.jsonl"))
    expected = every_reply()

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rebuild(interrupt)
    assert_same(every_reply(), expected)
