"""Every answer is a function of the set of events."""

import json
from contextlib import contextmanager
from random import Random

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from graphapp import models
from graphapp.operations.rebuild import DERIVED_MODELS, rebuild
from tests.support.answers import get, route
from tests.support.events import at, captured, ingest
from tests.support.histories import histories

pytestmark = pytest.mark.django_db

seeded = settings(
    max_examples=12,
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

    ask("stale", at=at(9))
    ask("attention", at=at(12))
    for namespace in ask("namespaces")["namespaces"]:
        for dataset in ask(route("datasets", "", namespace["name"]).rstrip("/"))["datasets"]:
            node_id = f"dataset:{dataset['namespace']}:{dataset['name']}"
            ask_about(node_id)
            ask("column-lineage", nodeId=node_id, withDownstream=True, at=at(9))
            versions = ask(f"{route('datasets', dataset['name'], dataset['namespace'])}/versions")["versions"]
            for version in versions:
                ask("lineage", nodeId=f"{node_id}@{version['version']}", loads="all")
            for version in versions[-2:]:
                ask("column-lineage", nodeId=f"{node_id}@{version['version']}", direction="both")
                ask("impact", nodeId=f"{node_id}@{version['version']}")
    for job in ask("jobs")["jobs"]:
        path = route("jobs", job["name"], job["namespace"])
        ask_about(f"job:{job['namespace']}:{job['name']}")
        ask(f"{path}/versions")
        for run in ask(f"{path}/runs")["runs"]:
            ask("lineage", nodeId=f"run:{run['id']}@{job['namespace']}", maxNodes=6)
    return replies


def assert_same(replies, expected):
    assert replies.keys() == expected.keys()
    for question, reply in replies.items():
        assert reply == expected[question], question


def with_keys_reversed(value):
    if isinstance(value, dict):
        return {key: with_keys_reversed(item) for key, item in reversed(value.items())}
    return [with_keys_reversed(item) for item in value] if isinstance(value, list) else value


def every_fact():
    """The derived tables, with what depends on arrival replaced by what it stands for."""
    runs = {run.id: (run.run_id, run.job_id) for run in models.Run.objects.all()}
    by_arrival = {"id", "event_id", "block_id", "position", "size", "memo", "longest_run", "schema_seen"}
    return {
        model.__name__: sorted(
            repr(
                {
                    key: runs.get(value, value) if key == "run_id" else value
                    for key, value in row.items()
                    if key not in by_arrival
                }
            )
            for row in model.objects.values()
        )
        # A content that a later event superseded lingers, but nothing refers to it.
        for model in set(DERIVED_MODELS) - {models.Content}
    }


def assert_arrival_changes_nothing(observe, events, random, largest_batch):
    with scratch_store():
        distinct = ingest(events).new
        expected = observe()

    arrivals = events + [with_keys_reversed(event) for event in random.sample(events, len(events) // 3)]
    random.shuffle(arrivals)
    with scratch_store():
        stored = 0
        while arrivals:
            size = random.randint(1, largest_batch)
            stored += ingest(arrivals[:size]).new
            arrivals = arrivals[size:]
        assert stored == distinct
        assert_same(observe(), expected)


arrivals = given(histories(rows=True), st.builds(Random, st.integers()), st.sampled_from([1, 1, 3, 12]))


@seeded
@arrivals
def test_order_repetition_and_batching_change_no_reply(events, random, largest_batch):
    assert_arrival_changes_nothing(every_reply, events, random, largest_batch)


@settings(seeded, max_examples=150)
@arrivals
def test_order_repetition_and_batching_change_no_fact(events, random, largest_batch):
    """Far cheaper than asking every question, so it can try many more histories."""
    assert_arrival_changes_nothing(every_fact, events, random, largest_batch)


@settings(seeded, max_examples=3)
@given(histories(rows=True))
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
