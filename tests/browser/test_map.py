"""The /map page."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.viewer_story import FACTS, NIGHTS, night
from tests.support.accessibility import assert_accessible
from tests.support.events import at, dataset, event
from tests.support.viewer_page import Viewer


@pytest.fixture(scope="module")
def map_server(start_module_server):
    server = start_module_server()
    files = [dataset(f"raw/{area}/file_{n}", "s3://lake") for area in ("sales", "risk") for n in range(30)]
    server.post_events(
        [*(one for number in NIGHTS for one in night(number)), event("COMPLETE", "r", "sweep", 1, files, ["all"])]
    )
    return server


@pytest.fixture
def viewer(page, map_server):
    page.goto(f"{map_server.url}/map")
    return Viewer(page, map_server).ready()


def group(viewer, name):
    return viewer.canvas.locator(f"[data-group$='/{name}']")


def test_groups_open_by_click_key_and_zoom_and_close_again(viewer):
    page, sales_file = viewer.page, viewer.card("dataset:s3://lake:raw/sales/file_7")
    group(viewer, "sales").click()
    expect(sales_file).to_be_visible()
    assert viewer.is_on_screen("dataset:s3://lake:raw/sales/file_7")
    viewer.canvas.press("Backspace")
    expect(sales_file).to_have_count(0)
    viewer.ready().canvas.press("Enter")
    expect(sales_file).to_be_visible()

    for _ in range(12):
        if "close" not in viewer.ready().query():
            viewer.button("Zoom out").click()
    expect(group(viewer, "sales")).to_be_visible()
    for _ in range(12):
        if "close" in viewer.ready().query():
            group(viewer, "sales").hover(force=True)
            page.mouse.wheel(0, -400)
            page.evaluate("new Promise(requestAnimationFrame)")
    expect(sales_file).to_be_visible()


def test_find_reaches_into_closed_groups_and_a_click_goes_to_the_versions_and_back(viewer):
    page = viewer.page
    page.get_by_label("Find a dataset").fill("marts.facts")
    expect(page.locator("#find-count")).to_contain_text("Enter opens")
    page.keyboard.press("Enter")
    expect(viewer.panel.get_by_role("heading", level=2)).to_have_text("marts.facts")
    viewer.button("Previous failure").click()
    expect(viewer.card(FACTS)).to_contain_text("failed")

    viewer.card(FACTS).locator("[data-row]").click()
    expect(page).to_have_url(re.compile("/graph"))
    viewer.ready().expect_version(FACTS, "103")
    page.locator("#to-map").click()
    expect(viewer.card(FACTS)).to_have_class(re.compile("selected"))
    assert viewer.query()["at"] == [at(415)]


def test_the_slider_replays_runs_in_place_and_compares_two_times(viewer):
    viewer.page.goto(f"{viewer.server.url}/map?colour=activity&at={at(205)}&open=all")
    corners = viewer.ready().corners()
    viewer.button("Play").click()
    expect(viewer.card(FACTS)).to_contain_text("written")
    viewer.button("Pause").click()
    assert corners.items() <= viewer.corners().items()

    viewer.slider.press("b")
    viewer.slider.press("End")
    expect(viewer.panel).to_contain_text("marts.facts now reads staging.stations")
    expect(viewer.canvas.locator(".edge.added")).to_have_count(1)


def test_an_incidents_spread_lights_up_from_the_panel(viewer):
    viewer.page.goto(f"{viewer.server.url}/map?at={at(450)}")
    viewer.panel.get_by_role("button", name="Show its spread").first.click()
    expect(viewer.card(FACTS)).to_contain_text("reached")


def test_the_table_opens_and_closes_groups_and_the_page_is_accessible(viewer):
    assert_accessible(viewer.page)
    viewer.button("Table").click()
    table = viewer.page.locator("#graph-table")
    table.get_by_role("button", name="sales", exact=True).click()
    expect(table.get_by_role("rowheader", name=re.compile("file_7"))).to_have_count(1)
    assert_accessible(viewer.page)
    table.get_by_role("button", name=re.compile("sales$"), expanded=True).click()
    expect(table).not_to_contain_text("file_7")
