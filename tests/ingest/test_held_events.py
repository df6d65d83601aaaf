"""A job writes only the datasets that its token has a right to. Other events are held until an admin decides."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from graphapp.ingest.receiving.spool_import import import_spool
from tests.support.access import bearer, token_client, user_client
from tests.support.events import dataset
from tests.support.samples import run_event
from tests.support.server import FIXTURES

pytestmark = pytest.mark.usefixtures("required")

WAREHOUSE = "postgres://db:5432"
ORDERS = "/api/v1/namespaces/postgres%3A%2F%2Fdb%3A5432/datasets/shop.orders"


def token(*arguments):
    call_command("token", *arguments, stdout=(output := StringIO()))
    return output.getvalue()


def post(client, body):
    reply = client.post("/api/v1/lineage", json.dumps(body), content_type="application/json")
    import_spool()
    return reply


def writing(name, namespace=WAREHOUSE, **facets):
    return run_event(outputs=[dataset(name, namespace, **facets)])


@pytest.fixture
def admin():
    return user_client("admin")


@pytest.fixture
def shop():
    return Client(headers=bearer(token("create", "shop", "--role", "write", "--namespace", "shop")))


def test_a_token_cannot_drop_another_teams_table(shop, admin):
    *theirs, drop = map(json.loads, (FIXTURES / "cases" / "foreign-drop.jsonl").read_text().splitlines())
    assert post(token_client("write", "hr"), theirs).status_code == 200
    before = admin.get("/api/v1/namespaces/hr/datasets/salaries").json()
    assert [field["name"] for field in before["fields"]] == ["id", "pay"]
    assert post(shop, drop).status_code == 403
    assert post(shop, [drop]).json()["summary"]["failed"] == 1
    assert admin.get("/api/v1/namespaces/hr/datasets/salaries").json() == before


def test_outputs_let_a_job_write_a_warehouse_and_no_more(admin):
    rights = ["--role", "write", "--namespace", "shop", "--output-prefix", WAREHOUSE, "shop.", "--outputs", "lake"]
    shop = Client(headers=bearer(token("create", "shop", *rights)))
    assert [post(shop, event).status_code for event in (writing("shop.orders"), writing("any", "lake"))] == [201, 201]
    linked = writing("mine", "shop", link=(WAREHOUSE, "shop.orders", "TABLE"))
    for event in (writing("hr.pay"), run_event("lake"), linked):
        assert post(shop, event).status_code == 403
    assert (admin.get(ORDERS).status_code, shop.get(ORDERS).status_code) == (200, 404)


def test_the_refusal_names_the_command_that_lets_the_held_events_in(shop, admin):
    event = writing("shop.orders")
    message = post(shop, event).json()["message"]
    post(shop, [event, writing("shop.items"), writing("pay", "hr"), run_event("hr")])
    assert "needs the write role for" in message
    assert admin.get(ORDERS).status_code == 404
    assert f"lacks output in '{WAREHOUSE}', as for 'shop.items'. Held events: 2." in token("list")
    assert "3 events are held" in admin.get("/").text
    assert "are held" not in user_client("read", name="bob").get("/").text

    command, note = message.partition("lineage-viewer token ")[2].splitlines()
    assert note == "The event is held until then."
    given = token(*command.split())
    assert "Held events that are now stored: 2." in given
    assert "lacks output in 'hr'" in given
    assert admin.get(ORDERS).status_code == 200
    assert post(shop, writing("shop.new")).status_code == 201

    assert "deleted: 1." in token("discard", "shop")
    assert "held" not in admin.get("/").text
    token("take", "shop", "--outputs", WAREHOUSE)
    assert post(shop, writing("shop.new")).status_code == 403
    with pytest.raises(CommandError, match="does not have"):
        token("take", "shop", "--outputs", WAREHOUSE)


def test_an_admin_of_the_dataset_allows_or_discards_them_on_the_page(shop, admin):
    post(shop, [writing("shop.orders"), writing("pay", "hr")])
    (stored, waiting, grant), (_, _, hr) = admin.get("/admin/tokens").context["held"][::-1]
    assert (waiting.example, waiting.events) == ("shop.orders", 1)
    allow = {"action": "allow", "id": stored.id, "grant": grant}
    own_admin = user_client("admin", "shop", name="sam")
    assert own_admin.post("/admin/tokens", allow).status_code == 403
    assert admin.get(ORDERS).status_code == 404
    assert admin.post("/admin/tokens", allow).status_code == 302
    assert admin.post("/admin/tokens", allow | {"action": "discard", "grant": hr}).status_code == 302
    assert (admin.get(ORDERS).status_code, admin.get("/admin/tokens").context["held"]) == (200, [])
    assert own_admin.post("/admin/tokens", {"action": "revoke", "id": stored.id}).status_code == 302


def test_the_page_creates_a_token_for_a_job_namespace_and_its_warehouse(admin):
    form = {"name": "shop", "role": "write", "namespace": "shop", "output_namespace": WAREHOUSE, "expires": "never"}
    shop = Client(headers=bearer(admin.post("/admin/tokens", form).context["secret"]))
    assert post(shop, writing("shop.orders")).status_code == 201
