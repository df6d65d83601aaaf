"""What holds for the diff of any history."""

from itertools import combinations

import pytest
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.answers import get, versions_of
from tests.support.events import ingest
from tests.support.histories import histories
from tests.support.invariant import scratch_store, seeded

pytestmark = pytest.mark.django_db

few = settings(seeded, max_examples=10)
OPPOSITES = {"input_added": "input_removed", "column_added": "column_removed"}
OPPOSITES |= {removed: added for added, removed in OPPOSITES.items()}
ONE_WAY = ("test_failed", "input_not_refreshed")


def comparable_ids(events):
    """The versions of each dataset, and the runs."""
    groups = [
        [f"dataset:{d['namespace']}:{d['name']}@{v['version']}" for v in versions_of(d["name"], d["namespace"])]
        for namespace in get("namespaces")["namespaces"]
        if "/" not in namespace["name"]
        for d in get(f"namespaces/{namespace['name']}/datasets")["datasets"]
    ]
    return [*groups, sorted({f"run:{event['run']['runId']}" for event in events if "run" in event})[:4]]


def changes(before, after):
    return get("diff", to=after, **{"from": before})["changes"]


@few
@given(histories())
def test_nothing_differs_from_itself(events):
    with scratch_store():
        ingest(events)
        for node_id in (node_id for group in comparable_ids(events) for node_id in group):
            assert changes(node_id, node_id) == []


@few
@given(histories())
def test_swapping_the_sides_swaps_added_and_removed(events):
    with scratch_store():
        ingest(events)
        for first, second in (pair for group in comparable_ids(events) for pair in combinations(group[:4], 2)):
            forward = {(c["kind"], str(c["before"]), str(c["after"])) for c in changes(first, second)}
            back = {
                (OPPOSITES.get(c["kind"], c["kind"]), str(c["after"]), str(c["before"])) for c in changes(second, first)
            }
            assert {change for change in forward ^ back if change[0] not in ONE_WAY} == set()


@few
@given(histories(), st.randoms(use_true_random=False))
@pytest.mark.fuzz
def test_the_order_of_arrival_makes_no_difference(events, dice):
    replies = []
    for batches in ([events], [[event] for event in dice.sample(events, len(events))]):
        with scratch_store():
            for batch in batches:
                ingest(batch)
            ids = [node_id for group in comparable_ids(events) for node_id in group]
            replies.append([Client(HTTP_HOST="localhost").get("/api/v1/diff", {"to": to}).json() for to in ids])
    assert replies[0] == replies[1]
