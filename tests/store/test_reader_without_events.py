"""A team whose every run reads another team's table sees its runs and versions, and none of their events."""

import pytest

from tests.support.access import token_client
from tests.support.events import at, dataset, ingest, run

pytestmark = pytest.mark.usefixtures("required")


@pytest.fixture
def team():
    theirs = dataset("source", "their_db")
    ingest(
        run("first", "build", 0, 1, [theirs], [dataset("mart", columns="x")]),
        run("second", "build", 10, 11, [theirs], [dataset("mart", columns="xy")]),
        run("third", "build", 20, 21, [theirs], ["mart"], outcome="FAIL"),
        run("later", "other", 30, 31, [theirs]),
    )
    client = token_client("read", ("etl", "build"), "db")
    assert client.get("/api/v1/events/lineage").json() == {"events": [], "totalCount": 0}
    return client


def test_its_home_page_is_not_that_of_an_empty_store(team):
    found = team.get("/").context["overview"]
    assert {noun: total.value for noun, total in found.totals.items()} == {
        "datasets": 1,
        "jobs": 1,
        "runs": 3,
        "events": 0,
    }
    assert "overview" not in token_client("read", "nowhere", name="idle").get("/").context


def test_its_failure_needs_attention_as_of_its_own_last_run(team):
    reply = team.get("/api/v1/attention")
    assert "third" in reply.text
    assert at(21) in reply.text
    assert at(31) not in reply.text


def test_a_view_is_looked_through_now_and_not_at_the_last_event_that_it_sees(team):
    ingest(run("define", "build_view", 2, 3, ["mart"], [dataset("shown", view=True)]))
    reply = team.get("/api/v1/diff", {"from": "dataset:db:shown", "fromAt": at(5), "to": "dataset:db:shown"})
    assert "column_added" in [change["kind"] for change in reply.json()["changes"]]
