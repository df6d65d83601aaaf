import json

import pytest

from tests.support.core import Record, import_records
from tests.support.events import at, dataset, dataset_event, event, ingest, job_event, run
from tests.support.pages import Page, walk
from tests.support.query_cost import watch_block_sizes

pytestmark = pytest.mark.django_db

UUID = "0195b2a4-7c1e-7000-8000-00000000abcd"


@pytest.fixture(params=[10_000, 1], ids=["reading along the log", "starting from the runs"])
def _either_strategy(request, tune):
    tune(event_scan_window=request.param)


@pytest.mark.usefixtures("_either_strategy")
@pytest.mark.parametrize(
    ("parameters", "names"),
    [
        ({}, ["orders", "declared", "build", "build", "load", "load", "undated"]),
        ({"since": at(1), "until": at(2)}, ["build", "load"]),
        ({"type": "START"}, ["build", "load"]),
        ({"type": "FAIL"}, ["build"]),
        ({"type": "JOB"}, ["declared"]),
        ({"type": "DATASET"}, ["orders"]),
        ({"type": "DATASET", "runId": UUID}, []),
        ({"namespace": "db"}, ["orders"]),
        ({"namespace": "etl", "since": at(3)}, ["declared", "build"]),
        ({"q": "DECL"}, ["declared"]),
        ({"q": "load", "type": "COMPLETE"}, ["load"]),
        ({"q": "nothing"}, []),
        ({"runId": UUID.upper()}, ["load", "load"]),
        ({"warnings": "on"}, ["undated"]),
    ],
)
def test_filters(client, parameters, names):
    ingest(
        run(UUID, "load", 0, 1),
        run("r2", "build", 2, 3, outcome="FAIL"),
        job_event("declared", 4),
        dataset_event(5, dataset("orders")),
        event("COMPLETE", "r3", "undated", None),
    )
    assert Page(client, "/events", **parameters).names == names


@pytest.mark.usefixtures("_either_strategy")
@pytest.mark.parametrize(("query", "count"), [("", 240), ("?q=odd", 120)])
def test_pages_hold_each_event_once_in_both_directions_although_times_tie(client, query, count):
    ingest([event("START", f"r{n}", "odd" if n % 2 else "even", n // 70) for n in range(240)])
    forward = walk(client, "/events" + query)
    seen = [url for _, page in forward for url in page.raw_events]
    assert len(seen) == len(set(seen)) == count
    backward = walk(client, forward[-1][0], "Previous")
    assert [page.raw_events for _, page in backward] == [page.raw_events for _, page in reversed(forward)]


def test_an_event_shows_its_warnings_and_its_first_sender(client):
    odd = event("START", "r1", "load", 0) | {"eventTime": "yesterday"}
    for sender in ("first.jsonl", "second.jsonl"):
        import_records([Record(json.dumps(odd).encode(), "file", "line 1")], sender=sender)
    page = Page(client, "/events")
    assert "eventTime : 'yesterday' is not a time" in page.text
    assert "first.jsonl" in page.text
    assert "second.jsonl" not in page.text


def test_many_warnings_are_cut_and_lead_to_the_rest(client):
    ingest(event("START", "r1", "load", 0, [{}] * 9), event("START", "r2", "other", 1))
    page = Page(client, "/events")
    assert page.text.count("is skipped") == 5
    alone = Page(client, page.link("Read more"))
    assert (alone.names, alone.text.count("is skipped")) == (["load"], 9)


def test_the_raw_event_is_the_exact_bytes(client):
    sent = b'{ "run":{"runId":"r1"},\n "n": 9007199254740993, "x": 1.50, "s": "\\u0000 <b>\xc3\xa9" }'
    ingest(run("r0", "before", 0, 1))
    import_records([Record(b'{"inputs": []}', "f", ""), Record(sent, "f", "")], sender="test")
    [url] = Page(client, "/events?runId=r1").raw_events
    response = client.get(url)
    assert response.content == sent
    assert (response["Content-Type"], response["X-Content-Type-Options"]) == ("application/json", "nosniff")


@pytest.mark.parametrize("event_id", ["", "x", "1_" + "0" * 32])
def test_an_unknown_event_is_not_found(client, event_id):
    assert "No event has the id" in Page(client, "/events/raw", status=404, id=event_id).text


def test_the_list_does_not_unpack_huge_events(client, monkeypatch):
    plan = {"spark.logicalPlan": {"plan": "x" * 25_000_000}}
    ingest(
        event("START", "r1", "plan", None, run_facets=plan),
        event("START", "r2", "text", None) | {"note": "x" * 2_000_000},
    )
    sizes = watch_block_sizes(monkeypatch)
    page = Page(client, "/events")
    assert max(sizes) < 100_000
    assert page.text.count("so the event is undated") == 1
    assert "so the event is undated" in Page(client, page.link("Read them")).text
