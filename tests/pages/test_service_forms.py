"""The forms for declared edges and for declarations."""

import pytest

from tests.support.access import user_client
from tests.support.answers import get
from tests.support.pages import HOSTILE, Page
from tests.support.spans import send
from tests.support.traffic import call, declare_edge

pytestmark = pytest.mark.django_db
EDGE = {"src_type": "owner", "src_id": "ops", "rel_type": "owns", "dst_type": "service", "dst_id": "pay"}
EDGE["provenance"] = "declared"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"confidence": "1.5"}, "less than or equal to 1"),
        ({"attributes": "[1"}, "Write a JSON object"),
        ({"valid_from": "soon"}, "is not a time"),
        ({"valid_from": "2026-03-02T00:00Z", "valid_until": "2026-03-01T00:00Z"}, "valid_until"),
    ],
)
def test_a_refused_edge_comes_back_with_the_reason_and_what_was_typed(client, change, reason):
    reply = client.post("/services/edges", EDGE | change)
    assert reply.status_code == 400
    assert reason in reply.content.decode().partition('role="alert"')[2].partition("<form")[0]
    assert 'value="ops"' in reply.content.decode()
    assert "No edge has been declared" in Page(client, "/services/edges").text


def test_names_stay_text(client):
    assert client.post("/services/edges", EDGE | {"src_id": HOSTILE}).status_code == 302
    page = Page(client, "/services/edges")
    assert "<img src=x" in page.text
    assert "img" not in page.tags | Page(client, page.link("Revise")).tags


def test_a_declaration_applies_to_stored_spans_until_it_is_removed(client):
    def types():
        return {choice["name"] for choice in get("services/graph", provenance="attribute")["types"]}

    send(call("web", "pay", 0))
    client.post("/services/declarations", {"entity_type": "peer", "id_columns": " peer.service, "})
    assert types() == {"service", "peer"}
    assert "declared for all" in Page(client, "/services/declarations").text
    assert client.post("/services/declarations", {"remove": "peer", "source": ""}).status_code == 302
    assert types() == {"service"}


def test_a_reader_gets_no_form_and_only_an_admin_declares_types(settings):
    declare_edge(("owner", "ops"), ("service", "pay"), "owns")
    settings.LINEAGE_AUTH = "required"
    reader, writer = user_client("read"), user_client("write", name="bo")
    page = Page(reader, "/services/edges")
    assert "ops" in page.text
    assert "form" not in page.tags
    assert writer.post("/services/declarations", {"entity_type": "peer", "id_columns": "a"}).status_code == 403


def test_the_admin_of_a_namespace_declares_types_for_its_sources_alone(client, settings):
    client.post("/services/declarations", {"entity_type": "region", "id_columns": "a"})
    settings.LINEAGE_AUTH = "required"
    admin = user_client("admin", "shop")
    assert 'name="source" value="spans:shop"' in admin.get("/services/declarations").content.decode()
    own = {"entity_type": "tenant", "id_columns": "a", "source": "spans:shop"}
    page = admin.post("/services/declarations", own, follow=True).content.decode()
    assert "Remove tenant" in page
    assert "region" in page
    assert "Remove region" not in page
    assert "form" not in Page(user_client("admin", ("shop", "pay"), name="bo"), "/services/declarations").tags


def test_a_page_past_the_last_edge_does_not_say_that_there_is_none(client):
    client.post("/services/edges", EDGE)
    assert "past the end" in Page(client, "/services/edges", page=2).text


def test_the_commands_for_sending_spans_carry_a_token_where_one_is_needed(client, settings):
    assert "Bearer" not in client.get("/services").text
    settings.LINEAGE_AUTH = "required"
    page = user_client("write").get("/services").text
    assert "HEADERS=Authorization=Bearer%20TOKEN" in page
    assert "Authorization: Bearer TOKEN" in page
