"""A run whose every event names a new dataset."""

from random import Random

import pytest

from graphapp.curation.aliases.declaring import declare, make_rule
from graphapp.ingest.fold import long_runs
from graphapp.ingest.fold.refolding import remake_runs
from graphapp.lineage.catalog.facets import run_facets
from graphapp.models import Access, Run, Version
from graphapp.store import log
from tests.support.answers import run_of
from tests.support.core import History
from tests.support.events import STREAMING, dataset, event, ingest, run
from tests.support.invariant import assert_same, every_fact, every_reply, scratch_store

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("job_facets", [None, STREAMING])
def test_its_next_event_reads_few_of_the_others(job_facets, monkeypatch):
    def beat(minute):
        read = dataset(f"in{minute}", note={"minute": minute})
        return event("RUNNING", "r", "crawl", minute, ["index", read], [f"out{minute}"], job_facets=job_facets)

    for minute in range(40):
        ingest(beat(minute))
    parsed, parse = [], log.parse_stored_event
    monkeypatch.setattr(log, "parse_stored_event", lambda *given, **how: parsed.append(1) or parse(*given, **how))
    ingest(beat(40))
    assert 0 < len(parsed) <= long_runs.EVENTS_BEFORE_SKIPPING
    assert len(run_of("r")["inputDatasetVersions"]) == 42
    (row,) = Run.objects.values_list("id", flat=True)
    assert {"note": {"minute": 3}} in run_facets(History(), [row])[row].dataset.values()
    ingest(event("COMPLETE", "r", "crawl", 50))
    assert Version.objects.count() == 41


def test_its_next_event_leaves_the_rows_of_the_other_datasets_as_they_are():
    for minute in range(41):
        before = list(Access.objects.filter(name__name="in3").values())
        ingest(event("RUNNING", "r", "crawl", minute, [f"in{minute}"]))
    assert list(Access.objects.filter(name__name="in3").values()) == before != []


def test_no_reply_shows_that_its_rows_leave_their_end_to_the_run(tune):
    """Each table is first written, or has its label written again, after its readers' last events."""
    failing = {"assertions": [{"assertion": "unique", "success": False}]}
    reads = ["late", dataset("tested", dataQualityAssertions=failing), dataset("labelled", label="1")]
    events = [
        *(event(kind, "open", "crawl", minute, reads) for kind, minute in (("START", 2), ("RUNNING", 3))),
        event("START", "stream", "flow", 2, reads, ["copy"], job_facets=STREAMING),
        *run("first", "load", 0, 1, ["raw"], [dataset("labelled", label="1")]),
        *run("second", "load", 5, 6, ["raw"], ["late", "tested", dataset("labelled", label="1")]),
        *run("third", "load", 7, 8, ["raw"], ["late", "tested"]),
    ]
    replies = []
    for many in (1000, 0):
        tune(many_datasets_in_a_run=many)
        with scratch_store():
            ingest(events)
            replies.append(every_reply())
    assert_same(*replies)


def test_its_job_version_counts_an_output_that_it_left_unchanged(tune):
    tune(long_run_events_in_hand=2)
    outputs = [dataset(f"out{minute}", writeMode={"mode": "none" if minute % 3 else "append"}) for minute in range(20)]
    events = [event("RUNNING", "r", "crawl", minute, [f"in{minute}"], [one]) for minute, one in enumerate(outputs)]
    with scratch_store():
        ingest(events)
        expected = every_fact()
    for one in events:
        ingest(one)
    assert Access.objects.filter(writes=True).count() == 7
    assert_same(every_fact(), expected)


def wandering(chance):
    """Mostly new names, and now and then each thing that must take the events off the shelf."""

    def rarely(value, otherwise=None):
        return value if chance.random() < 0.04 else otherwise

    def some(minute, side):
        earlier = f"{chance.choice(['in', 'out'])}{chance.randrange(minute + 1)}"
        name = rarely(earlier, rarely(f"t/dt={minute}", f"{side}{minute}"))
        described = dataset(
            name,
            rarely("lake", "db"),
            label=chance.choice([None, None, "1", "2"]),
            columns=chance.choice([None, "x", "xy"]),
            partitions=rarely(["day=1"]),
            link=rarely(("hive://h", chance.choice("ab"), "TABLE")),
        )
        return [described] * (chance.random() < 0.8) + [f"every_{side}"] * (chance.random() < 0.5)

    def job_facets(minute):
        fed = {"type": "DATASET", "namespace": "db", "name": f"out{chance.randrange(minute + 1)}"}
        edges = {"lineage": {"entries": [fed | {"inputs": [{"type": "DATASET", "namespace": "db", "name": "in0"}]}]}}
        return rarely(edges, rarely({"lineage": {"_deleted": True}}, rarely(STREAMING if late else None, streams)))

    streams, late, usual = (
        chance.choice([None, STREAMING]),
        chance.random() < 0.5,
        chance.choice(["RUNNING"] * 3 + [None]),
    )
    second_job = "other" if chance.random() < 0.2 else "crawl"
    return [
        event(
            rarely(chance.choice(["START", "COMPLETE", "FAIL"]), usual),
            "r",
            rarely(second_job, "crawl"),
            rarely(chance.choice([None, -minute]), minute),
            some(minute, "in"),
            some(minute, "out"),
            job_facets=job_facets(minute),
        )
        for minute in range(24)
    ]


def rows_of_runs():
    return [
        sorted(repr(row | {"id": 0, "memo": 0}) for row in model.objects.values()) for model in (Run, Access, Version)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_one_event_at_a_time_gives_the_facts_of_one_batch(seed, tune):
    tune(long_run_events_in_hand=2, many_datasets_in_a_run=20 if seed % 4 == 3 else 6)
    chance = Random(seed)
    events = wandering(chance)
    if seed % 3 == 0:
        declare(make_rule("pattern", "db", "t/dt=*"))
    with scratch_store():
        ingest(events)
        expected = every_fact()
    if seed % 2:
        chance.shuffle(events)
    ingest(events[:9])
    for one in events[9:]:
        ingest(one)
        # Checked at each step, since the next event to empty the shelf would mend a fault.
        facts = rows_of_runs()
        with scratch_store():
            remake_runs({"r"})
            assert rows_of_runs() == facts
    assert_same(every_fact(), expected)
