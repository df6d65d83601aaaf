"""From the viewer's panel to the form and back, and on to hiding."""

from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.events import dataset, run


def test_editing_and_hiding(server, page):
    server.post_events(run("r", "load", 0, 1, ["raw"], [dataset("shop.orders", columns=["id", "email"])]))
    viewer = f"{server.url}/graph?nodeId=dataset:db:shop.orders"
    page.goto(viewer)
    page.locator(".panel").get_by_role("link", name="Edit").click()
    page.get_by_label("Description").fill("One row an order")
    page.get_by_label("Owners").fill("ann\nteam:sales")
    page.get_by_label("Add tags").fill("gold, daily")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Schema 2").click()
    page.get_by_role("link", name="Edit email").click()
    page.get_by_label("Add tags").fill("PII")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="email")).to_contain_text("PII")
    page.goto(viewer)
    for text in ("One row an order", "ann, team:sales", "daily gold"):
        expect(page.locator(".panel")).to_contain_text(text)

    page.locator(".panel").get_by_role("link", name="Edit").click()
    expect(page.get_by_role("checkbox", name="gold")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Description").fill("Retired in May")
    page.get_by_role("button", name="Hide").click()
    expect(page.get_by_text("This dataset is hidden")).to_be_visible()
    expect(page.get_by_text("Retired in May")).to_be_visible()
    page.goto(f"{server.url}/datasets")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    page.get_by_role("link", name="namespaces").click()
    page.get_by_role("link", name="etl").click()
    page.get_by_role("button", name="Hide").click()
    expect(page.get_by_role("button", name="Unhide")).to_be_visible()
    page.goto(f"{server.url}/hidden")
    assert_accessible(page)
    for name in ("shop.orders", "etl"):
        page.get_by_role("button", name=f"Unhide {name}").click()
    expect(page.get_by_text("Nothing is hidden")).to_be_visible()
