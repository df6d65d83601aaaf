"""The aliases pages, in Chromium against a real server, and for callers with few rights."""

import pytest
from playwright.sync_api import expect

from tests.support.access import user_client
from tests.support.accessibility import assert_accessible
from tests.support.aliases import declare
from tests.support.events import dataset, ingest, run

EVENTS = [
    *run("w", "load", 0, 1, ["e/dt=2026-03-01", "e/dt=2026-03-02"], ["DB.<b>T"]),
    *run("r", "report", 2, 3, ["db.<b>t"], [dataset("out", "s3://lake", link=("hive://h", "wrong\nname", "TABLE"))]),
]


def test_an_admin_declares_a_suggestion_undoes_it_and_cuts_a_symlink(server, page):
    server.post_events(EVENTS)
    page.goto(f"{server.url}/datasets")
    page.get_by_role("main").get_by_role("link", name="aliases").click()
    page.get_by_role("link", name="See which look likely").click()
    expect(page.get_by_role("row", name="letter case")).to_contain_text("DB.<b>T")
    assert_accessible(page)
    page.get_by_role("link", name="Preview: DB.<b>T").click()
    expect(page.get_by_role("heading", name="2 datasets would become 1")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Declare this rule").click()
    expect(page.get_by_role("status")).to_contain_text("The rule is declared.")

    page.goto(f"{server.url}/dataset?nodeId=dataset:db:DB.<b>T")
    expect(page.locator(".facts").last).to_contain_text("sent in events, dataset rule")
    page.get_by_role("link", name="Names and rules").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("There are no rules")).to_be_visible()

    page.goto(f"{server.url}/aliases?namespace=s3://lake&name=out")
    assert_accessible(page)
    page.get_by_role("link", name="Cut…").click()
    expect(page.get_by_role("heading", name="1 dataset would become 2")).to_be_visible()
    page.get_by_role("button", name="Cut the link").click()
    expect(page.get_by_role("row", name="cut")).to_contain_text("wrong")
    (cut,) = page.request.get(f"{server.url}/api/v1/aliases").json()["aliases"]
    assert {cut["rule"]["name"], cut["rule"]["otherName"]} == {"out", "wrong\nname"}


@pytest.mark.django_db
def test_a_bad_pattern_stays_in_the_form_with_its_cause(client):
    response = client.get("/aliases/new", {"kind": "pattern", "namespace": "db", "name": "e/{week}", "preview": 1})
    assert response.status_code == 400
    assert 'value="e/{week}"' in response.text
    assert "has no meaning in a pattern" in response.text


@pytest.mark.django_db
def test_a_limited_reader_sees_only_its_own_names_and_can_change_nothing(settings):
    ingest(EVENTS)
    declare("dataset", "db", "db.<b>t", "secret", "classified")
    rule = declare("pattern", "db", "e/dt=*")
    settings.LINEAGE_AUTH = "required"
    reader = user_client("read", "db")
    for path in (
        "aliases",
        "aliases/suggestions",
        "aliases?namespace=db&name=db.<b>t",
        "dataset?nodeId=dataset:db:db.<b>t",
    ):
        response = reader.get(f"/{path}")
        assert response.status_code == 200
        assert not any(word in response.text for word in ("classified", "Undo", "Preview"))
    assert "2 dated paths" in reader.get("/dataset?nodeId=dataset:db:e").text
    assert reader.post(f"/aliases/{rule}/undo").status_code == 403
