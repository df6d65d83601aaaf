"""Comparisons, impact, earlier loads and badges in the viewer."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.findings_story import BIKES, BUILD_RENTALS, DAILY, DAYS, LOG, MIX, MONTHLY, OLD, RENTALS, STATIONS
from tests.support.accessibility import assert_accessible
from tests.support.events import at


@pytest.fixture
def viewer(findings_viewer):
    return findings_viewer


def test_compare_badges_the_cause_brings_it_on_screen_and_lists_it(viewer):
    viewer.open(MONTHLY)
    assert not viewer.is_on_screen(STATIONS)
    viewer.button("Compare with previous").click()
    expect(viewer.badge(RENTALS, "column_added")).to_have_text("+1 column")
    expect(viewer.badge(BUILD_RENTALS, "sql_changed")).to_have_text("SQL changed")
    expect(viewer.badge(STATIONS, "input_added")).to_have_text("new input")
    expect(viewer.card(BIKES).locator("[data-badge]")).to_have_count(0)
    assert STATIONS in viewer.drawn(".card.added")
    assert all(map(viewer.is_on_screen, (STATIONS, BUILD_RENTALS, RENTALS)))
    expect(viewer.status).to_contain_text(re.compile(r"Compared with the version of .*: 3 changes\."))
    expect(viewer.page.locator("#slider")).to_contain_text("compared with")
    viewer.expect_tab("Changes")
    assert viewer.query() == {"nodeId": [MONTHLY], "compare": ["previous"], "tab": ["changes"]}

    viewer.panel.locator("[data-cards]", has_text="new column").hover()
    expect(viewer.card(RENTALS)).to_contain_class("highlighted")
    assert "+1 column" in viewer.exported("SVG")
    expect(viewer.canvas.locator(".highlighted")).to_have_count(0)
    viewer.menu("Legend and keys")
    assert_accessible(viewer.page)
    assert viewer.page.locator(".legend").bounding_box()["x"] >= 0
    viewer.page.keyboard.press("Escape")

    viewer.page.go_back()
    expect(viewer.badge(RENTALS, "column_added")).to_have_count(0)
    viewer.expect_tab("Details")
    viewer.page.go_forward()
    viewer.expect_tab("Changes")
    viewer.button("Stop comparing").click()
    expect(viewer.canvas.locator(".added")).to_have_count(0)
    assert viewer.query() == {"nodeId": [MONTHLY]}


def test_a_removed_input_is_drawn_and_the_first_version_has_no_baseline(viewer):
    viewer.open(f"{MIX}@2", compare="previous", tab="changes")
    assert viewer.drawn(".card.removed") == {OLD}
    expect(viewer.canvas.locator(".edge.removed")).to_have_count(1)
    expect(viewer.card(MIX).locator(".baseline .version")).to_have_text("@1")
    corner = viewer.corners()[MIX]
    viewer.step("ArrowLeft")
    expect(viewer.status).to_contain_text("Nothing to compare with.")
    assert (viewer.drawn(".card.removed"), viewer.corners()[MIX]) == (set(), corner)

    viewer.step("ArrowRight")
    viewer.button("Table").click()
    table = viewer.page.locator("#graph-table")
    for words in ("removed since the baseline", "no longer read", "mix (removed)"):
        expect(table).to_contain_text(words)
    viewer.button("All in a range").click()
    expect(viewer.status).to_contain_text("A range cannot be compared.")


def test_a_chosen_baseline_is_a_version_or_a_time(viewer):
    viewer.open(f"{MIX}@1")
    viewer.slider.press("b")
    expect(viewer.status).to_contain_text("no change")
    viewer.step("End")
    assert viewer.query()["compare"] == viewer.versions(MIX)[:1]
    assert viewer.drawn(".card.removed") == {OLD}
    expect(viewer.panel).to_contain_text("input removed")

    viewer.open(MIX, at=at(5))
    viewer.slider.press("b")
    expect(viewer.status).to_contain_text("Compared with 1 Mar 00:05")
    viewer.slider.press("End")
    expect(viewer.card(OLD)).to_contain_class("removed")
    expect(viewer.panel).to_contain_text("input removed")
    assert viewer.query().keys() & {"compare", "compareAt"} == {"compareAt"}


def test_the_impact_tab_marks_the_affected_rows(viewer):
    viewer.open(viewer.versions(BIKES)[1])
    viewer.tab("Impact").click()
    expect(viewer.status).to_contain_text("Impact of stg_bikes: 5 cards marked.")
    assert viewer.drawn(".card:has(.row.tone-bad):has([data-badge=impact].tone-bad)") == {DAILY, MONTHLY}
    expect(viewer.badge(RENTALS, "impact")).to_have_text("since replaced")
    assert "since replaced" in viewer.exported("SVG")
    viewer.page.reload()
    viewer.expect_tab("Impact")
    expect(viewer.badge(DAILY, "impact")).to_have_text("affected")
    viewer.tab("Details").click()
    expect(viewer.canvas.locator("[data-badge=impact]")).to_have_count(0)


def test_a_change_leads_to_its_impact(viewer):
    viewer.open(MONTHLY, compare="previous", tab="changes")
    viewer.panel.get_by_role("link", name="Impact").last.click()
    viewer.expect_tab("Impact")
    expect(viewer.status).to_contain_text("Impact of fct_rentals")
    assert "compare" not in viewer.query()


def test_earlier_loads_unfold_and_fold(viewer):
    viewer.open(LOG)
    card = viewer.card(LOG)
    line, held = card.locator(".loads-line"), card.locator(".row.held")
    expect(line).to_have_text("and 89 earlier loads")
    line.click()
    card.locator("[data-more]").click()
    expect(held).to_have_count(89)
    assert viewer.query()["loads"] == [LOG]
    viewer.canvas.press("l")
    expect(held).to_have_count(0)
    viewer.button("Table").click()
    viewer.button("and 89 earlier loads").click()
    expect(viewer.page.locator("#graph-table td", has_text="an earlier load")).to_have_count(89)


def test_cards_show_partitions_and_the_order_is_kept_in_the_address(viewer):
    viewer.open(DAYS)
    expect(viewer.card(DAYS).locator(".note-line")).to_have_text("dt=02for 2 Feb")
    viewer.button("By logical date").click()
    expect(viewer.button("By logical date")).to_have_attribute("aria-pressed", "true")
    assert viewer.query()["order"] == ["logical"]
    viewer.page.reload()
    expect(viewer.ready().page.locator("#slider")).to_contain_text("2 of 3 by logical date")
    viewer.step("ArrowRight")
    expect(viewer.card(DAYS).locator(".note-line")).to_have_text("dt=03for 3 Feb")


def test_cards_say_stale_with_the_input_to_blame_and_show_failed_tests(viewer):
    viewer.open(DAILY, view="time", depth=1)
    expect(viewer.badge(DAILY, "stale")).to_have_text("stale: fct_rentals")
    viewer.badge(DAILY, "stale").hover()
    expect(viewer.page.locator("#tooltip .remark")).to_contain_text("fct_rentals")
    viewer.open(MIX)
    expect(viewer.badge(MIX, "test_failed")).to_be_visible()
    expect(viewer.card(MIX)).to_have_attribute("aria-label", re.compile("unique"))
    viewer.step("ArrowLeft")
    expect(viewer.badge(MIX, "test_failed")).to_have_count(0)
