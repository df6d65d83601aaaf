"""DELETE hides, and a later event unhides."""

from itertools import permutations

import pytest
from django.db import transaction
from django.test import Client

from tests.support.answers import get, versions_of
from tests.support.core import rebuild
from tests.support.events import dataset, event, ingest, run
from tests.support.marquez import TABLE, call, names

pytestmark = pytest.mark.django_db

STORY = [*run("r", "j", 10, 11, ["s"], ["t"]), *run("q", "k", 20, 21, ["t"], ["u"])]
DATASETS = "namespaces/db/datasets"


@pytest.fixture(autouse=True)
def story(db):
    ingest(STORY)


def test_what_is_hidden_leaves_lists_and_search_and_keeps_its_history():
    graph = get("lineage", nodeId="dataset:db:u@latest")
    assert call("DELETE", f"{DATASETS}/t")["name"] == "t"
    assert call("DELETE", "namespaces/etl/jobs/j")["name"] == "j"
    rebuild()
    assert (names(DATASETS), get(DATASETS)["totalCount"], names("jobs")) == (["s", "u"], 2, ["k"])
    assert names("search", q="%") == ["k", "s", "u"]
    assert [hit for text in "tj" for hit in get("find", q=text)["results"] if hit["text"] == text] == []
    assert get("stats/datasets", period="DAY")[-1]["count"] == 2
    assert (len(versions_of("t")), get("events")["totalCount"]) == (1, 4)
    assert get("lineage", nodeId="dataset:db:u@latest") == graph


def test_only_an_event_dated_later_unhides_whatever_the_order_of_arrival():
    call("DELETE", f"{DATASETS}/t")
    call("DELETE", "namespaces/etl/jobs/j")
    arrivals = {
        "replay": STORY,
        "backfill": run("old", "j", 0, 1, [], ["t"]),
        "later": [event("START", "new", "j", 22, [], ["t"])],
    }
    for order in permutations(arrivals):
        with transaction.atomic():
            for count, name in enumerate(order, 1):
                ingest(arrivals[name])
                assert ("t" in names(DATASETS)) == ("j" in names("jobs")) == ("later" in order[:count])
            transaction.set_rollback(True)


def test_it_can_be_hidden_again():
    for minute in (30, 40):
        call("DELETE", f"{DATASETS}/t")
        assert "t" not in names(DATASETS)
        ingest(event("START", f"r{minute}", "j", minute, ["t"]))
        assert "t" in names(DATASETS)


def test_a_put_unhides_even_after_an_event_from_the_future():
    ingest(event("START", "skewed", "j", 10**8, ["t"]))
    for path, body, listing in [
        (f"{DATASETS}/t", TABLE | {"sourceName": "default"}, DATASETS),
        ("namespaces/etl/jobs/j", {"type": "BATCH", "inputs": [], "outputs": []}, "jobs"),
    ]:
        name = call("DELETE", path)["name"]
        assert name not in names(listing)
        call("PUT", path, body)
        assert name in names(listing)


def test_linked_names_hide_and_return_together():
    ingest(event("START", "l", "j", 12, [dataset("path", "s3", link=("db", "t", "TABLE"))]))
    call("DELETE", "namespaces/s3/datasets/path")
    assert (names(DATASETS), names("search", q="path")) == (["s", "u"], [])
    ingest(event("START", "m", "j", 22, ["t"]))
    assert names("search", q="path") == ["t"]


def test_a_namespace_hides_what_it_holds_and_an_event_brings_back_only_what_it_names():
    assert call("DELETE", "namespaces/db")["isHidden"] is True
    assert [one["isHidden"] for one in get("namespaces")["namespaces"]] == [True, False]
    assert (names(DATASETS), names("jobs")) == ([], ["k", "j"])
    ingest(event("START", "new", "j", 22, ["s"]))
    assert (get("namespaces/db")["isHidden"], names(DATASETS)) == (False, ["s"])
    call("DELETE", "namespaces/db")
    assert names(DATASETS) == []
    assert (call("PUT", "namespaces/db", {"ownerName": "ann"})["isHidden"], names(DATASETS)) == (False, [])


def test_unhiding_a_namespace_leaves_what_was_hidden_on_its_own():
    call("DELETE", "namespaces/etl/jobs/j")
    call("DELETE", "namespaces/etl")
    assert names("jobs") == []
    assert Client().post("/namespace?name=etl", {"action": "unhide", "from": "hidden"}).url == "/hidden"
    assert names("jobs") == ["k"]


def test_a_namespace_with_no_event_can_be_hidden():
    made = call("PUT", "namespaces/empty", {"ownerName": "ann"})
    assert call("DELETE", "namespaces/empty") == made | {"isHidden": True}


def test_search_finds_no_column_or_label_of_a_hidden_dataset():
    ingest(run("n", "j", 30, 31, [], [dataset(name, columns=["salary"], label="salary-1") for name in "tu"]))
    call("DELETE", f"{DATASETS}/t")
    found = [(hit["kind"], hit["nodeId"].partition("@")[0]) for hit in get("find", q="salary")["results"]]
    assert found == [("column", "dataset:db:u"), ("version", "dataset:db:u")]
