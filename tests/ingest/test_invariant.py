"""Every answer is a function of the set of events."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.answers import get
from tests.support.core import DERIVED_MODELS, rebuild
from tests.support.events import captured, ingest
from tests.support.histories import histories
from tests.support.invariant import assert_same, every_fact, every_reply, scratch_store, seeded

pytestmark = pytest.mark.django_db


def with_keys_reversed(value):
    if isinstance(value, dict):
        return {key: with_keys_reversed(item) for key, item in reversed(value.items())}
    return [with_keys_reversed(item) for item in value] if isinstance(value, list) else value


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
@pytest.mark.fuzz
def test_order_repetition_and_batching_change_no_reply(events, random, largest_batch):
    assert_arrival_changes_nothing(every_reply, events, random, largest_batch)


@pytest.mark.parametrize("histories_tried", [30, pytest.param(150, marks=pytest.mark.fuzz)])
def test_order_repetition_and_batching_change_no_fact(histories_tried):
    """Far cheaper than asking every question, so it can try many more histories."""

    @settings(seeded, max_examples=histories_tried)
    @arrivals
    def check(events, random, largest_batch):
        assert_arrival_changes_nothing(every_fact, events, random, largest_batch)

    check()


@settings(seeded, max_examples=3)
@given(histories(rows=True))
@pytest.mark.fuzz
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
