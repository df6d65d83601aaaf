"""The Services page, the switch in a lineage graph, and the forms, on the demo."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.core import landmarks
from tests.support.viewer_page import Viewer

CHARGES = "service:shop/checkout calls service:shop/payments (trace)"
MOBILE = "service:shop/mobile-api calls service:shop/checkout (trace)"
API = "service:office/reports-api"


@pytest.fixture(scope="module")
def demo_server(start_module_server):
    return start_module_server(command=("demo", "--port", "0"))


@pytest.fixture
def viewer(page, demo_server):
    return Viewer(page, demo_server)


def open_services(viewer, query=""):
    viewer.page.goto(f"{viewer.server.url}/services{query}")
    viewer.ready()


def plate(viewer, edge):
    return viewer.canvas.locator(f'[data-edge="{edge}"]')


def test_scrubbing_through_the_outage_moves_no_card_and_the_address_keeps_the_minute(page, viewer):
    open_services(viewer)
    expect(plate(viewer, CHARGES)).to_contain_text("no answer for 12 min")
    expect(viewer.panel).to_contain_text("payments stopped answering")
    corners = viewer.corners()

    viewer.button("Next outage").click()
    expect(plate(viewer, CHARGES)).to_contain_text("6/min · 100% errorsmean 3 s")
    expect(plate(viewer, MOBILE)).to_contain_text("100% errors")
    viewer.slider.press("PageUp")
    expect(plate(viewer, MOBILE)).to_contain_text("traffic stopped")
    expect(viewer.card("service:shop/payments")).to_contain_text("not answering")
    assert viewer.corners() == corners
    lines = viewer.canvas.locator(".edge.unanswered .line, .edge.stopped .line")
    assert len(set(lines.evaluate_all("lines => lines.map(line => getComputedStyle(line).strokeDasharray)"))) == 2

    plate(viewer, CHARGES).click()
    expect(viewer.panel.get_by_role("img")).to_have_count(2)
    page.reload()
    expect(viewer.panel).to_contain_text("The callee stopped answering")
    expect(viewer.slider).to_have_attribute("aria-valuetext", re.compile("08:32.*no answer from payments"))
    assert_accessible(page)
    viewer.slider.press("End")
    expect(viewer.button("Whole range")).to_have_attribute("aria-pressed", "true")


def test_filters_find_the_table_and_export_work_on_the_entity_graph(page, viewer):
    open_services(viewer)
    page.get_by_label("Find in graph").fill("mobile")
    expect(viewer.canvas.locator(".match")).to_have_attribute("data-node", "service:shop/mobile-api")
    page.get_by_label("Find in graph").fill("")
    viewer.button("Where it runs").click()
    expect(viewer.card("k8s.node:shop-node-1")).to_be_attached()
    page.go_back()

    viewer.menu("Filter")
    page.locator("#relations").get_by_label("owns").check()
    expect(viewer.status).to_contain_text("4 entities, 2 edges")
    viewer.menu("Export")
    with page.expect_download() as download:
        viewer.button("CSV").click()
    assert download.value.path().read_text().count(",owns,") == 2
    viewer.button("Table").click()
    page.locator("#graph-table").get_by_role("button", name="reports-api").click()
    expect(viewer.panel.get_by_role("heading", name="reports-api")).to_be_visible()

    open_services(viewer, "?maxNodes=5")
    expect(viewer.status).to_contain_text("Cut short")
    page.goto(f"{viewer.server.url}/services?from=yesterday")
    expect(viewer.failure).to_contain_text("is not a time")


def test_a_range_that_was_refused_has_no_minute_to_go_to(page, viewer):
    page.goto(f"{viewer.server.url}/services?from=yesterday")
    expect(viewer.failure).to_contain_text("is not a time")
    viewer.button("One minute").click()
    viewer.failure.get_by_role("link", name="Open the newest hour").click()
    expect(plate(viewer, CHARGES)).to_be_visible()


@pytest.mark.quick
def test_the_bad_load_leads_to_the_api_that_served_it_and_back(page, viewer):
    viewer.open(landmarks.BAD_LOAD_NODE_ID, tab="impact")
    viewer.button("Services").click()
    expect(viewer.card(API)).to_contain_text("read it")
    assert viewer.is_on_screen(API)
    expect(viewer.card("service:shop/checkout")).to_contain_text("writes")
    expect(viewer.panel.get_by_role("list", name="Owners to tell")).to_contain_text("team:reporting")
    viewer.panel.get_by_role("link", name="office/reports-api").first.click()

    viewer.panel.get_by_role("link", name="analytics.reporting.revenue_dashboard", exact=True).click()
    viewer.ready()
    page.get_by_label("Find in graph").fill("reports-api")
    viewer.click(API)
    expect(viewer.panel).to_contain_text("dashboard calls")


def test_an_edge_is_declared_revised_and_removed(page, viewer):
    page.goto(f"{viewer.server.url}/services/edges")
    typed = {"From type": "service", "From id": "shop/checkout", "Relation": "falls_back_to", "To type": "service"}
    for label, text in (typed | {"To id": "till", "Valid from": "2020-01-01T00:00"}).items():
        page.get_by_label(label).fill(text)
    viewer.button("Save").click()
    row = page.get_by_role("row").filter(has_text="falls_back_to")
    expect(row).to_contain_text("From 1 Jan 2020")
    row.get_by_role("link", name="Revise").click()
    page.get_by_label("Confidence").fill("0.4")
    viewer.button("Save").click()
    expect(row).to_contain_text("Revision 2")
    assert_accessible(page)

    open_services(viewer, "?relation=falls_back_to")
    expect(viewer.canvas.locator(".plate.uncertain")).to_contain_text("declared 40%")
    page.go_back()
    row.get_by_text("Remove", exact=True).click()
    row.get_by_role("button").click()
    expect(page.get_by_role("status").filter(has_text="Removed")).to_be_visible()
    expect(row).to_have_count(0)
