"""Generated histories in which alias rules come and go."""

from graphapp import models
from graphapp.curation.aliases.declaring import declare, id_of, make_rule, undo
from graphapp.ingest.aliases import rule_changes
from tests.support.core import rebuild
from tests.support.events import ingest
from tests.support.histories import NAMES
from tests.support.invariant import assert_same, scratch_store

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
    make_rule("cut", "db", "a", "lake", "a"),
    make_rule("job", "etl", "load", "etl", "build"),
    make_rule("job", "etl", "flow", "etl", "load"),
    make_rule("job", "new", "x", "etl", "report"),
    make_rule("job", "etl", "report", "etl", "dag"),
]
ONE_PLACE = {"db": "s3://lake", "lake": "s3a://lake"}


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
    places = random.choice([{}, ONE_PLACE])
    spellings = [(places.get(namespace, namespace), name) for namespace, name in SPELLINGS]
    events = respelled(events, dict(zip(NAMES, random.sample(spellings, len(NAMES)), strict=True)))
    rules = sorted({*(make_rule(*(places.get(part, part) for part in rule)) for rule in RULES), *cuts_of(events)})
    random.shuffle(rules)
    kept = random.choice([0, 1, 3, 5, 8])
    return events, rules[:kept], rules[kept : kept + random.randint(1, 5)]


def assert_same_whenever_rules_come(observe, events, random, tune, meanwhile=lambda: None):
    events, kept, passing = scene(events, random)
    with scratch_store():
        for rule in kept:
            declare(rule)
        rule_changes.catch_up()
        ingest(events)
        expected = observe()

    tune(alias_names_per_step=random.choice([1, 2, 1000]))
    tune(alias_runs_per_step=random.choice([1, 1000]))
    tune(alias_pause_seconds=0)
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
