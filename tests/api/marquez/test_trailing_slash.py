"""Marquez takes a trailing slash on every route."""

import pytest

from tests.support.answers import get
from tests.support.events import dataset, ingest, run
from tests.support.marquez import call, names

pytestmark = pytest.mark.django_db

TABLE, JOB = "namespaces/db/datasets/t", "namespaces/etl/jobs/load"
READS = [
    *("events", "events/lineage", "events/etl", "namespaces", "namespaces/db", "jobs", "sources", "tags"),
    *("namespaces/db/datasets", TABLE, f"{TABLE}/versions", "namespaces/etl/jobs", JOB, f"{JOB}/versions"),
    *(f"{JOB}/runs", "jobs/runs/r", "jobs/runs/r/facets", "search", "lineage", "column-lineage"),
    *("runlineage/upstream", "stats/jobs", "stats/datasets", "stats/sources", "stats/lineage-events"),
]
QUESTION = {"q": "t", "type": "job", "nodeId": "dataset:db:t", "runId": "r", "period": "WEEK", "timezone": "UTC"}


@pytest.fixture(autouse=True)
def story(db):
    ingest(run("r", "load", 0, 1, [dataset("a/b/", "s3://bucket")], [dataset("t", columns=["x"])]))


def test_every_read_gives_the_same_with_a_slash():
    for route in READS:
        assert get(f"{route}/", **QUESTION) == get(route, **QUESTION), route
    assert len(get("events/lineage/")["events"]) == 2


def test_writes_take_a_slash_and_it_is_no_part_of_the_name():
    assert call("PUT", "namespaces/new/", {"ownerName": "ann"})["name"] == "new"
    assert call("PUT", "tags/gold/", {"description": "Good"})["name"] == "gold"
    assert call("POST", f"{TABLE}/tags/gold/")["tags"] == ["gold"]
    call("DELETE", f"{TABLE}/")
    assert names("namespaces/db/datasets") == []


def test_a_name_that_ends_in_a_slash_is_still_found():
    assert get("namespaces/s3://bucket/datasets/a/b/")["name"] == "a/b/"
    assert names("namespaces/s3://bucket/datasets/") == ["a/b/"]
