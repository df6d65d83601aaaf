"""Health is judged only for what new events touch. That must give what judging everything afresh does."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given

from graphapp import models
from graphapp.lineage.incidents import judging
from graphapp.lineage.incidents.shared_findings import current_findings, forget_findings, save_findings
from graphapp.operations import health_upkeep
from graphapp.operations.retention import exclusive_work
from graphapp.operations.retention.pruning import prune_events
from graphapp.store.changes import mark_of, touched_between
from graphapp.store.health.touches import Touches, add_touches
from graphapp.store.history import open_history
from graphapp.store.write_lock import write_transaction
from graphapp.util.times import parse_time
from tests.support.answers import get
from tests.support.clock import set_clock
from tests.support.events import at, dataset, ingest, run
from tests.support.histories import histories
from tests.support.incidents import ADDS, DAY, checked, failing, night, nights, step, table
from tests.support.invariant import scratch_store, seeded

pytestmark = pytest.mark.django_db


def everything(minute):
    listed = get("incidents", at=at(minute), limit=1000)["incidents"]
    return get("attention", at=at(minute)), [get(f"incidents/{one['id']}", at=at(minute)) for one in listed]


def assert_kept_up(batches, minute):
    for batch in batches:
        ingest(batch)
        get("incidents", limit=0)
        get("stale", limit=0)
    every_dataset = [f"dataset:{one.namespace}:{one.name}" for one in models.Dataset.objects.all()]
    assert get("stale") == get("stale", nodeId=every_dataset)
    kept_up = everything(minute)
    forget_findings()
    assert kept_up == everything(minute)
    return kept_up[1]


def stormy_month(dice, days=30):
    """Runs, each a list of events, of a pipeline in which much goes wrong."""
    runs, sql, columns = [step("define", -9, ["b"], [dataset("shown", view=True)])], 0, "xy"
    for day in range(days):
        sql += dice.random() < 0.1
        columns = dice.choice(["xy", "x", "xyz"]) if dice.random() < 0.1 else columns
        part = {"partitions": [str(day if dice.random() < 0.9 else dice.randrange(day + 1))]}
        nulls = {"columnMetrics": {"x": {"nullCount": dice.choice([0] * 9 + [300])}}}
        work = {
            "a": ([dataset("src", columns=columns)], table("a", columns=columns, dataQualityMetrics=nulls)),
            "b": (["a"], table("b", **(ADDS if dice.random() < 0.8 else {}))),
            "p": (["a"], table("p", **part)),
            "q": ([dataset("p", **part)], table("q", **part)),
            "c": (["shown", "q"], dataset("c")),
        }
        for place, (job, (inputs, output)) in enumerate(work.items()):
            luck, minute = dice.random(), day * DAY + 10 * place
            output["outputFacets"] = {"outputStatistics": {"rowCount": 50 if dice.random() < 0.07 else 1000}}
            options = failing("boom") if luck < 0.07 else {"sql": f"select {sql}"} if job == "b" else {}
            events = step(job, minute, inputs, [output], dice.choice([1] * 20 + [25]), **options)
            runs += [events[:1] if luck > 0.98 else events] * (not 0.9 < luck < 0.95)
        runs += [
            step(f"test_{name}", day * DAY + 60, [checked(name, passes=dice.random() < 0.85)])
            for name in ("shown", "c")
        ]
    return runs


@pytest.mark.parametrize("seed", range(3))
def test_events_in_order_and_late_give_the_same_incidents_as_a_fresh_look(seed):
    dice = random.Random(seed)
    events = [event for events in stormy_month(dice) for event in events]
    lateness = (0, 30, 300)[seed % 3]
    events = [event for _, event in sorted(enumerate(events), key=lambda pair: pair[0] + dice.random() ** 8 * lateness)]
    found = assert_kept_up([events[start : start + 7] for start in range(0, len(events), 7)], 30 * DAY)
    assert len(found) > 10


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("seed", range(3))
def test_so_does_a_prune(seed, monkeypatch):
    monkeypatch.setattr(exclusive_work, "rebuild_if_owed", lambda _: None)  # a rebuild has all judged afresh
    assert_kept_up([[event for run in stormy_month(random.Random(seed)) for event in run]], 30 * DAY)
    assert prune_events(parse_time(at((8 + 7 * seed) * DAY))).runs
    assert_kept_up([], 30 * DAY)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("seed", range(3))
def test_so_does_a_prune_of_a_long_history_though_its_later_writes_are_not_all_read(seed, monkeypatch):
    monkeypatch.setattr(exclusive_work, "rebuild_if_owed", lambda _: None)
    ingest(*stormy_month(random.Random(seed), 170))
    get("incidents", limit=0)
    assert prune_events(parse_time(at((4 + 9 * seed) * DAY))).runs
    ends, unaffected_from = [], judging.unaffected_from
    monkeypatch.setattr(judging, "unaffected_from", lambda *given: ends.append(unaffected_from(*given)) or ends[-1])

    def judged():
        with open_history() as history:
            findings = current_findings(history)
        return findings.signals, findings.spreads, findings.outlines

    kept_up = judged()
    assert any(ends)
    forget_findings()
    assert kept_up == judged()


def test_so_does_an_event_eight_generations_below_the_run_that_it_changes():
    """The top run's write of `mart` turns out to sum up one far below."""
    family = [run("r0", "j0", 0, 50, ["raw"], [dataset("mart"), dataset("report")])]
    family += [run(f"r{n}", f"j{n}", n, 50 - n, parent=(f"r{n - 1}", f"j{n - 1}")) for n in range(1, 8)]
    ingest(*family)
    before = get("map", open="all")
    with open_history() as history:
        mark = mark_of(history, None)

    ingest(run("r8", "j8", 8, 9, ["raw", "rates"], ["mart"], parent=("r7", "j7")))
    assert get("namespaces/db/datasets/mart/versions")["totalCount"] == 1
    add_touches(touches := Touches(), mark.log.row)
    with open_history() as history:
        for jobs in (touches.jobs, touched_between(mark, mark_of(history, None), 100).jobs):
            assert {job.name for job in history.jobs(jobs).values()} == {f"j{n}" for n in range(9)}
    mended = get("map", open="all")
    with write_transaction():  # voids what is kept
        pass
    assert before != mended == get("map", open="all")


@seeded
@given(histories())
def test_so_do_awkward_histories(events):
    with scratch_store():
        assert_kept_up([[event] for event in events], 12)


def steps_to_catch_up(client):
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(None), 1)
    try:
        assert client.get("/api/v1/incidents?state=open").status_code == 200
    finally:
        connection.connection.set_progress_handler(None, 1)
    return len(steps)


@pytest.mark.not_on_postgres("Only SQLite counts its steps")
def test_a_new_night_costs_the_same_after_five_times_the_history_and_beside_many_datasets(client, monkeypatch):
    set_clock(monkeypatch, at(2 * DAY + 60))
    ingest(nights(range(-70, 0)), night(-1, 100))
    steps_to_catch_up(client)
    ingest(night(0))
    before = steps_to_catch_up(client)
    ingest(nights(range(-350, -70)), *(step(f"j{number}", 0, [], [f"t{number}"]) for number in range(300)))
    steps_to_catch_up(client)
    ingest(night(1))
    assert steps_to_catch_up(client) < 1.3 * before


def queries_to_catch_up():
    with CaptureQueriesContext(connection) as queries:
        get("incidents", limit=0)
    return len(queries)


def test_a_new_process_starts_from_what_a_worker_saved(monkeypatch):
    monkeypatch.setattr(health_upkeep, "EVENTS_WORTH_SAVING", 10)
    ingest(nights(), night(10, 100, passes=False))
    expected = everything(10 * DAY + 60)
    forget_findings()
    afresh = queries_to_catch_up()
    health_upkeep.save_if_due()
    assert not health_upkeep.is_due()
    forget_findings()
    assert queries_to_catch_up() < afresh / 3
    assert everything(10 * DAY + 60) == expected


def test_a_worker_saves_again_what_another_release_saved(monkeypatch, settings):
    monkeypatch.setattr(health_upkeep, "EVENTS_WORTH_SAVING", 10)
    ingest(nights())
    with open_history() as history:
        save_findings(current_findings(history))
    settings.LINEAGE_RELEASE = "99.0.0"
    assert health_upkeep.is_due()
    health_upkeep.save_if_due()
    models.Lease.objects.all().delete()
    assert not health_upkeep.is_due()


@pytest.mark.parametrize("seed", range(2))
def test_the_present_is_as_if_its_time_were_asked_for_and_pages_make_up_the_whole(client, monkeypatch, seed):
    """Questions about the present look only at the signals that may be left out, and the others at each."""
    set_clock(monkeypatch, at(33 * DAY))
    twins = [step(job, day * DAY, [], [job]) for day in range(9) for job in "zyxwv"]  # all are late since one instant
    ingest(*stormy_month(random.Random(seed)), *twins)
    first = get("incidents", state="unresolved")["incidents"][-1]["id"]
    note = {"action": "resolve", "text": "known"}
    assert client.post(f"/api/v1/incidents/{first}/notes", note, content_type="application/json").status_code == 200
    assert client.delete("/api/v1/namespaces/db/datasets/q").status_code == 200
    set_clock(monkeypatch, at(33 * DAY + 1))

    def ids(**query):
        listed, lists = get("incidents", **query), get("attention", **query)
        counts = lists.pop("totalCounts") | {"incidents": listed["totalCount"]}
        found = {topic: [one["nodeId"] for one in lists[topic]] for topic in lists if topic != "at"}
        shown = [(one["id"], one["state"], one["symptomCount"], one["reach"]) for one in listed["incidents"]]
        return found | {"incidents": shown}, counts

    whole, counts = ids(limit=1000)
    assert counts == {name: len(found) for name, found in whole.items()}
    assert counts["overdue"] > 5
    assert counts["incidents"] > 10
    assert (whole, counts) == ids(limit=1000, at=at(33 * DAY + 0.5))
    for offset in range(0, max(counts.values()) + 3, 3):
        assert ids(limit=3, offset=offset) == ({name: some[offset:][:3] for name, some in whole.items()}, counts)
