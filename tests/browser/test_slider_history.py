"""The slider's logical order and its comparisons, on the real /graph page."""

import pytest
from playwright.sync_api import expect

from tests.browser.slider_page import CROWD, DAILY, DAY, NIGHTLY, Strip, centre, histories
from tests.support.accessibility import assert_accessible
from tests.support.browser import open_page
from tests.support.events import at


@pytest.fixture(scope="module")
def server(start_module_server):
    started = start_module_server()
    started.post_events(histories())
    return started


def test_by_logical_date_a_backfill_stands_beside_its_original(page, server):
    strip = Strip(page, server).open(NIGHTLY)
    expect(strip.readout).to_contain_text("8 Mar 2026 02:00:00 UTC · for 2 Mar 2026 · dt=2026-03-02 · version 7")
    strip.button("By logical date").click()
    strip.expect_query(order="logical")
    strip.stands_on(7, position=4)
    expect(strip.root).to_contain_text("1 version with no logical date comes first")
    assert 0 < strip.dot(4)[0] - strip.dot(3)[0] < 40 < strip.dot(5)[0] - strip.dot(4)[0]
    assert centre(strip.slider) == pytest.approx(strip.dot(4), abs=1)
    assert_accessible(page)

    strip.slider.press("{")
    expect(strip.readout).to_contain_text("failed attempt · for 2 Mar 2026")
    strip.slider.press("ArrowLeft")
    strip.stands_on(2, position=3)
    strip.slider.press("Home")
    expect(strip.readout).to_contain_text("no logical date · 1 of 7 by logical date")
    for position, number in enumerate([1, 2, 7, 3], 2):
        strip.button("Next version").click()
        strip.stands_on(number, position)
    strip.button("Play").click()
    strip.stands_on(5, position=7)
    expect(strip.button("Play")).to_be_visible()
    page.reload()
    strip.stands_on(5, position=7)
    strip.button("By logical date").click()
    strip.expect_query(order=None)
    strip.stands_on(5)


def test_logical_dates_stay_in_utc(browser, server):
    with open_page(browser, timezone_id="America/New_York") as page:
        strip = Strip(page, server).open(NIGHTLY, order="logical")
        strip.button("Local").click()
        strip.type_date("2026-03-03 23:00", "Go to logical date")
        strip.stands_on(3, position=5)
        expect(strip.readout).to_contain_text("EST · for 3 Mar 2026")
        assert centre(strip.slider)[0] == pytest.approx(centre(strip.ticks.filter(has_text="3 Mar"))[0], abs=1)


def test_the_order_is_offered_only_where_it_applies(page, server):
    strip = Strip(page, server)
    for node_id, view, stops in ((DAILY, "version", 20), (NIGHTLY, "time", 7)):
        strip.open(node_id, view=view, order="logical")
        expect(strip.readout).to_contain_text(f"version {stops} of {stops}")
        expect(strip.dots).to_have_count(stops)
        expect(strip.button("By logical date")).to_be_hidden()


def test_a_long_history_is_grouped_by_logical_date(page, server):
    strip = Strip(page, server).open("dataset:db:crowd", order="logical")
    strip.stands_on(CROWD, position=1)
    expect(strip.root).to_contain_text("1,500 versions, grouped")
    strip.slider.press("PageUp")
    strip.stands_on(CROWD - 10, position=11)
    page.mouse.click(*centre(strip.marks("schema")))
    strip.stands_on(700, position=CROWD + 1 - 700)
    assert centre(strip.slider)[0] == pytest.approx(centre(strip.marks("schema"))[0], abs=6)


def test_the_marker_stands_at_the_baseline(page, server):
    strip = Strip(page, server).open(f"{DAILY}@v14")
    strip.button("Compare with previous").click()
    strip.expect_query(compare="previous")
    strip.compares_with(13)
    strip.slider.press("ArrowRight")
    strip.compares_with(14)

    strip.shift_click(strip.dot(3))
    strip.compares_with(3)
    expect(strip.slider).to_have_attribute("aria-valuenow", "15")
    expect(strip.button("Compare with 3 Mar 02:00")).to_have_attribute("aria-pressed", "true")
    assert_accessible(page)
    strip.slider.press("b")
    strip.slider.press("End")
    expect(strip.slider).to_have_attribute("aria-valuenow", "20")
    strip.compares_with(15)
    strip.slider.press("c")
    strip.expect_query(compare=None)
    expect(strip.baseline).to_be_hidden()


def test_a_baseline_in_logical_order_and_in_the_other_views(page, server):
    strip = Strip(page, server).open(NIGHTLY, order="logical", compare="previous")
    expect(strip.readout).to_contain_text("by logical date")
    strip.compares_with(3)
    strip.open(DAILY, view="time")
    strip.shift_click(strip.dot(4))
    strip.expect_query(compareAt=at(3 * DAY + 120))
    strip.compares_with(4)
    strip.open(DAILY, view="range")
    expect(strip.button("Compare with previous")).to_be_hidden()


def test_a_time_in_any_form_that_the_server_reads_places_the_handle(page, server):
    strip = Strip(page, server)
    for written in ("20260305T020000Z", "1772676000"):
        strip.open(DAILY, at=written)
        expect(strip.readout).to_have_text("As of 5 Mar 2026 02:00:00 UTC · version 5 of 20")
        assert centre(strip.slider) == pytest.approx(strip.dot(5), abs=1)
