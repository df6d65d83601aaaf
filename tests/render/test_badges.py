"""Badges on a card that has little room for them."""

from tests.support.access import token_client
from tests.support.events import dataset, ingest, run


def test_a_hidden_neighbour_does_not_crowd_out_a_warning(db, settings):
    ingest(
        run("a", "load", 0, 1, [], ["orders"]),
        run("b", "sum", 2, 3, ["orders"], ["t"]),
        run("c", "load", 4, 5, [], ["orders"]),
        run("d", "secret", 6, 7, ["t"], [dataset("pay", "hr")]),
    )
    settings.LINEAGE_AUTH = "required"
    reader = token_client("read", "db", ("etl", "load"), ("etl", "sum"))
    cards = reader.get("/api/v1/graph", {"nodeId": "dataset:db:t"}).json()["cards"]
    (tags,) = (card["badges"] for card in cards if card["name"] == "t")
    assert [tag["text"] for tag in tags] == ["stale", "hidden"]
    assert tags[1]["detail"].endswith("lies downstream")
