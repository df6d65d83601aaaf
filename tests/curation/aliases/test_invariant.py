"""Every answer is a function of the set of events and the set of rules."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphapp import models
from graphapp.curation.aliases.declaring import declare, id_of, make_rule, undo
from graphapp.ingest import rule_changes
from graphapp.operations.rebuild import rebuild
from tests.support.answers import get
from tests.support.events import ingest
from tests.support.histories import NAMES, histories
from tests.support.invariant import assert_same, every_fact, every_reply, scratch_store, seeded

pytestmark = pytest.mark.django_db

SPELLINGS = [
    *(("db", name) for name in ("a", "A", "b", "c", "t", "t/dt=1", "t/dt=2", "t/dt=2/h=1")),
    *(("lake", name) for name in ("a", "t/dt=1", "t/dt=3", "u/2026-03-01", "u/2026-03-02")),
]
RULES = [
    make_rule("dataset", "db", "a", "db", "A"),
    make_rule("dataset", "db", "b", "lake", "a"),
    make_rule("dataset", "new", "x", "db", "c"),
    make_rule("dataset", "db", "t/dt=2", "db", "b"),
    make_rule("dataset", "lake", "u", "db", "t"),
    make_rule("namespace", "db", "", "lake"),
    make_rule("namespace", "new", "", "lake"),
    make_rule("namespace", "lake", "", "hive://h"),
    make_rule("pattern", "db", "t/dt=*"),
    make_rule("pattern", "db", "t/dt=2/h=*"),
    make_rule("pattern", "lake", "t/dt=*"),
    make_rule("pattern", "lake", "u/{date}"),
]


def respelled(value, names):
    """The same events, about other names."""
    if isinstance(value, list):
        return [respelled(item, names) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: respelled(item, names) for key, item in value.items()}
    if (place := (value.get("namespace"), value.get("name"))) in names:
        value["namespace"], value["name"] = names[place]
    return value


def cuts_of(events):
    links = {
        (described["namespace"], described["name"], link["namespace"], link["name"])
        for event in events
        for described in [*event.get("inputs", ()), *event.get("outputs", ())]
        for link in described["facets"].get("symlinks", {}).get("identifiers", ())
    }
    return sorted({make_rule("cut", *link) for link in links if link[0] != link[2]})


def scene(events, random):
    """Events, the rules that stay, and rules that come and go."""
    events = respelled(events, dict(zip(NAMES, random.sample(SPELLINGS, len(NAMES)), strict=True)))
    rules = RULES + cuts_of(events)
    random.shuffle(rules)
    kept = random.choice([0, 1, 3, 5, 8])
    return events, rules[:kept], rules[kept : kept + random.randint(1, 5)]


def assert_same_whenever_rules_come(observe, events, random, monkeypatch, meanwhile=lambda: None):
    events, kept, passing = scene(events, random)
    with scratch_store():
        for rule in kept:
            declare(rule)
        rule_changes.catch_up()
        ingest(events)
        expected = observe()

    monkeypatch.setattr(rule_changes, "NAMES_PER_STEP", random.choice([1, 2, 1000]))
    monkeypatch.setattr(rule_changes, "RUNS_PER_STEP", random.choice([1, 1000]))
    monkeypatch.setattr(rule_changes, "_PAUSE_SECONDS", 0)
    random.shuffle(events)
    size = random.choice([1, 4, 100])
    happenings = [*(events[start : start + size] for start in range(0, len(events), size)), *kept, *passing * 2]
    random.shuffle(happenings)
    with scratch_store():
        for happening in happenings:
            if isinstance(happening, list):
                ingest(happening)
            elif not declare(happening)[1]:
                undo(id_of(happening))
            # Events and further rules arrive while a change is half applied.
            for _ in range(random.choice([0, 0, 1, 3])):
                rule_changes.step()
                meanwhile()
        rule_changes.catch_up()
        assert_same(observe(), expected)
        rebuild()
        assert_same(observe(), expected)


def assert_whole_datasets():
    groups = dict(models.Dataset.objects.values_list("id", "shown_as"))
    assert not models.Dataset.objects.filter(id__in=groups.values(), base__isnull=False).exists()
    assert all(groups[group] == group for group in groups.values())
    for model in (models.Access, models.Version, models.Observation):
        assert all(groups[name] == group for name, group in model.objects.values_list("name", "dataset"))


def draw_every_graph():
    for namespace, name in models.Dataset.objects.values_list("namespace", "name")[:3]:
        get("lineage", nodeId=f"dataset:{namespace}:{name}", direction="both")


scenes = given(histories(rows=True), st.builds(Random, st.integers()))


@settings(seeded, max_examples=30)
@scenes
def test_when_rules_come_and_go_changes_no_fact(monkeypatch, events, random):
    assert_same_whenever_rules_come(every_fact, events, random, monkeypatch, assert_whole_datasets)


@settings(seeded, max_examples=2)
@scenes
def test_when_rules_come_and_go_changes_no_reply(monkeypatch, events, random):
    assert_same_whenever_rules_come(every_reply, events, random, monkeypatch, draw_every_graph)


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
