"""Every answer is a function of the set of events and the set of rules."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphapp import models
from graphapp.curation.aliases.declaring import declare
from tests.support.alias_scenes import (
    assert_same_whenever_rules_come,
    assert_whole_datasets,
    scene,
)
from tests.support.answers import get
from tests.support.core import rule_changes
from tests.support.events import ingest
from tests.support.histories import histories
from tests.support.invariant import every_fact, every_reply, scratch_store, seeded

pytestmark = pytest.mark.django_db


def draw_every_graph():
    for namespace, name in models.Dataset.objects.values_list("namespace", "name")[:3]:
        get("lineage", nodeId=f"dataset:{namespace}:{name}", direction="both")


scenes = given(histories(rows=True), st.builds(Random, st.integers()))


@settings(seeded, max_examples=30)
@scenes
@pytest.mark.fuzz
def test_when_rules_come_and_go_changes_no_fact(tune, events, random):
    assert_same_whenever_rules_come(every_fact, events, random, tune, assert_whole_datasets)


@settings(seeded, max_examples=2)
@scenes
@pytest.mark.fuzz
def test_when_rules_come_and_go_changes_no_reply(tune, events, random):
    assert_same_whenever_rules_come(every_reply, events, random, tune, draw_every_graph)


@settings(seeded, max_examples=6)
@scenes
def test_every_version_id_still_resolves(events, random):
    events, kept, passing = scene(events, random)
    with scratch_store():
        ingest(events)
        rows = models.Version.objects.values_list("name__namespace", "name__name", "uuid")
        before = {f"dataset:{namespace}:{name}@{uuid.hex()}" for namespace, name, uuid in rows}
        for rule in (*kept, *passing):
            declare(rule)
        rule_changes.catch_up()
        assert {f"dataset:{namespace}:{name}@{uuid.hex()}" for namespace, name, uuid in rows.all()} == before
        for node_id in before:
            get("lineage", nodeId=node_id, depth=0)
