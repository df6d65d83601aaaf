"""A service whose name or namespace holds a slash, which its id cannot tell from the one between the two."""

import pytest
from django.test import Client

from graphapp.models import DeclaredEdge
from graphapp.operations.retention.erasing import finish_erasures
from tests.support.access import token_client
from tests.support.answers import get
from tests.support.events import at, ingest, run
from tests.support.spans import send
from tests.support.traffic import call, declare_edge, statement, table, table_id

pytestmark = pytest.mark.django_db
SCOPED = {"service.name": "@acme/api"}
NESTED = {"service.namespace": "eu/shop", "service.name": "till"}
DECLARED = "/api/v1/relationships/declared"


def rights_to(service_id, *places):
    """For a writer in each place: whether it is shown an edge to the service, and whether it may declare one."""
    edge = {"src_type": "owner", "src_id": "ops", "rel_type": "owns", "dst_type": "service", "dst_id": service_id}
    declare_edge(("owner", "ops"), ("service", service_id), "owns", token_client("admin", name="declarer"))
    rights = []
    for number, place in enumerate(places):
        client = token_client("write", place, name=f"t{number}")
        sees = service_id in client.get(DECLARED).content.decode()
        rights.append((sees, client.post(DECLARED, edge, content_type="application/json").status_code < 400))
    return rights


def test_it_is_named_rightly_in_a_lineage_graph():
    ingest(run("r", "load", 0, 1, [], [table("orders")]))
    send(*(statement(service, "SELECT", "orders", 5) for service in (SCOPED, NESTED, "shop/pay")))
    picture = get("graph", nodeId=table_id("orders") + "@latest", services="true")
    names = {(card["namespace"], card["name"]) for card in picture["cards"] if card["kind"] == "service"}
    assert names == {("", "@acme/api"), ("eu/shop", "till"), ("shop", "pay")}
    assert picture["stable"]


def test_it_is_named_rightly_on_the_slider_and_its_card_while_it_is_silent():
    send(statement(SCOPED, "SELECT", "orders", -90), *(call("web", "@acme/api", 1, answered=False) for _ in range(9)))
    during = {"from": at(0), "to": at(2)}
    assert [name for minute in get("services/timeline", **during)["minutes"] for name in minute["silent"]] == [
        "@acme/api"
    ]
    assert {card["name"] for card in get("services/graph", **during)["cards"]} == {"web", "@acme/api"}


@pytest.mark.parametrize(
    ("service", "service_id", "own", "other"),
    [(SCOPED, "@acme/api", "default", "@acme"), (NESTED, "eu/shop/till", "eu/shop", "eu")],
)
def test_its_declared_edges_go_by_its_own_namespace(settings, service, service_id, own, other):
    send(statement(service, "SELECT", "orders", 0))
    settings.LINEAGE_AUTH = "required"
    assert rights_to(service_id, own, other) == [(True, True), (False, False)]


def test_a_name_with_a_slash_gives_no_right_to_the_edges_of_another_namespace(settings):
    send(*(statement(service, "SELECT", "orders", 0) for service in ("shop/pay", {"service.name": "shop/till"})))
    settings.LINEAGE_AUTH = "required"
    assert rights_to("shop/till", "default") == [(False, False)]


def test_its_declared_edges_are_erased_with_its_namespace():
    for service_id in ("eu/shop/till", "eu/other"):
        declare_edge(("owner", "ops"), ("service", service_id), "owns")
    send(statement(NESTED, "SELECT", "orders", 0))
    form = {"kind": "namespace", "name": "eu/shop", "again": "eu/shop"}
    assert Client().post("/admin/erase", form).status_code == 302
    finish_erasures()
    assert [edge.dst_id for edge in DeclaredEdge.objects.all()] == ["eu/other"]
