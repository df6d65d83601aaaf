"""Take down every reply or every fact of a store, to compare it with another."""

import json
from contextlib import contextmanager

from django.db import transaction
from hypothesis import HealthCheck, Phase, settings

from graphapp import models
from tests.support.answers import get, route
from tests.support.core import DERIVED_MODELS
from tests.support.events import at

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


def every_reply(get=get):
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
    for incident in ask("incidents", at=at(12))["incidents"]:
        ask(f"incidents/{incident['id']}", at=at(12))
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
        assert reply == expected[question], (question, _differences(reply, expected[question]))


def _differences(*both):
    first, second = (set(map(str, one)) if isinstance(one, list) else {repr(one)} for one in both)
    return sorted(first - second)[:2], sorted(second - first)[:2]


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
        for model in set(DERIVED_MODELS) - {models.Content, models.SearchText}
    }
