"""GET /events/lineage, and the counts behind it."""

import random

import pytest

from graphapp.lineage.catalog.event_pages import Stretch, count_events
from graphapp.models import Event, EventCount
from graphapp.operations.retention import event_removal
from graphapp.store.writes.events import uncount_events
from tests.support.answers import get, run_of
from tests.support.core import Caller, Grant, History, Role, acting_as, parse_time, rebuild, write_transaction
from tests.support.events import at, dataset, dataset_event, event, ingest, job_event

pytestmark = pytest.mark.django_db


def run_ids(path="events/lineage", **params):
    return [found["run"]["runId"] for found in get(path, **params)["events"]]


def test_run_events_come_as_sent_in_time_order_and_every_kind_counts():
    sent = [event("START", f"r{minute}", "j", minute) for minute in (40, 0, 20, 60)]
    others = [job_event("j", 10), dataset_event(30, dataset("t"))]
    ingest(sent, others)
    assert get("events/lineage") == {"events": [sent[3], sent[0], sent[2], sent[1]], "totalCount": 6}
    assert run_ids(sortDirection="ASC", limit=2, offset=1) == ["r20", "r40"]
    assert run_ids(after=at(20), before=at(60)) == ["r40", "r20"]
    assert run_ids(after="", before="") == run_ids("events") == ["r60", "r40", "r20", "r0"]
    listed = get("events/lineage", kinds="all", after=at(10), before=at(31), sortDirection="asc")
    assert (listed["events"], listed["totalCount"]) == ([others[0], sent[2], others[1]], 3)


def test_events_that_share_a_time_are_paged_without_loss():
    ingest([event("START", f"r{number}", "j", 0) for number in range(7)])
    paged = [run_id for offset in range(0, 7, 2) for run_id in run_ids(limit=2, offset=offset)]
    assert sorted(paged) == [f"r{number}" for number in range(7)]
    assert paged == run_ids(sortDirection="asc")[::-1]


def test_a_namespace_keeps_its_jobs_events_though_the_client_does_not_encode_it():
    elsewhere = event("START", "far", "j", 5) | {"job": {"namespace": "s3://lake/x", "name": "j"}}
    ingest(event("START", "near", "j", 0), elsewhere)
    assert get("events/s3://lake/x") == {"events": [elsewhere], "totalCount": 1}
    assert (run_ids("events/etl"), run_ids("events/nowhere")) == (["near"], [])


def test_an_event_with_no_run_or_job_gets_those_it_was_filed_under():
    bare = {"eventTime": at(0), "outputs": [dataset("t")]}
    ingest(bare)
    (listed,) = get("events/lineage")["events"]
    assert listed["job"] == {"namespace": "default", "name": "unknown"}
    assert run_of(listed["run"]["runId"])["state"] == "COMPLETED"
    assert get("events/lineage", kinds="all")["events"] == [bare]


def test_counts_are_exact_for_any_range_and_after_a_rebuild():
    chance = random.Random(5)
    minutes = [chance.uniform(-200, 200) for _ in range(80)]
    events = [event("START", f"r{number}", "j", minute) for number, minute in enumerate(minutes)]
    ingest(events[:50])
    ingest(events[30:], event("START", "old", "j", 0) | {"eventTime": "1969-12-31T23:59:00Z"})
    limited = Caller("reader", frozenset({Grant(Role.READ, "etl")}))
    for _ in range(2):
        for start, end in [
            (-200, 200),
            (0, 15),
            (1, 2),
            (9, 3),
            *(sorted(chance.sample(minutes, 2)) for _ in range(9)),
        ]:
            expected = sum(start <= minute < end for minute in minutes)
            assert get("events/lineage", after=at(start), before=at(end), limit=0)["totalCount"] == expected
            assert get("events/etl", after=at(start), before=at(end), limit=0)["totalCount"] == expected
            with acting_as(limited):
                assert count_events(History(), Stretch(parse_time(at(start)), parse_time(at(end)))) == expected
        assert (get("events")["totalCount"], get("events", after="0001-01-01")["totalCount"]) == (80, 81)
        rebuild()


def test_the_total_of_the_whole_log_is_exact_while_events_are_removed():
    ingest(*(event("START", f"r{minute}", "j", minute) for minute in range(5)))
    with write_transaction():
        event_removal.Going({"r1"}, []).remove()
    assert get("events")["totalCount"] == 4
    rebuild()
    ingest(event("START", "r0", "j", 0), event("START", "late", "j", 9))
    assert get("events")["totalCount"] == 5


def test_events_that_are_to_be_deleted_leave_no_count():
    ingest(event("START", "r", "j", 0), job_event("j", 10), dataset_event(30, dataset("t")))
    assert EventCount.objects.count() == 3
    with write_transaction():
        uncount_events(list(Event.objects.values_list("id", flat=True)))
    assert EventCount.objects.count() == 0


@pytest.mark.parametrize("params", [{"limit": -1}, {"after": "soon"}, {"sortDirection": "up"}])
def test_a_bad_parameter_is_named(params):
    assert get("events/lineage", status=400, **params)["errors"][0].startswith(next(iter(params)))
