"""The page that offers places for a graph to start."""

from tests.support.events import ingest, run
from tests.support.marquez import call
from tests.support.pages import Page


def test_what_is_hidden_is_not_offered(client, db):
    ingest(run("a", "load_orders", 0, 1, [], ["orders"]), run("b", "old_job", 0, 1, [], ["old_table"]))
    call("DELETE", "namespaces/db/datasets/old_table")
    call("DELETE", "namespaces/etl/jobs/old_job")
    text = Page(client, "/graph").text
    assert "load_orders" in text
    assert "old_" not in text
