"""Unfolding cards into columns, and tracing one."""

import pytest
from playwright.sync_api import expect

from tests.browser.findings_story import BIKES, HOSTILE_COLUMN, PEOPLE, RENTALS, STATIONS, WIDE
from tests.support.accessibility import assert_accessible

NARROW, REPORT = "dataset:db:narrow", "dataset:db:report"


@pytest.fixture
def viewer(findings_viewer):
    return findings_viewer


def names(first, last):
    return [f"col{number:04}" for number in range(first, last + 1)]


def test_a_clicked_column_lights_its_path_and_scrubbing_changes_it_in_place(viewer):
    viewer.open(viewer.versions(RENTALS)[1], depth=1)
    corner = viewer.corners()[RENTALS]
    viewer.control(RENTALS, "toggle").click()
    viewer.column(RENTALS, "district").click()
    expect(viewer.columns(STATIONS)).to_have_text(["district", "station_id"])
    expect(viewer.canvas.locator(".column-edge:not(.indirect)")).to_have_count(1)
    expect(viewer.status).to_contain_text("Tracing fct_rentals.district: 6 columns on its path.")
    assert viewer.drawn(".card.dataset.traced") > {RENTALS, STATIONS, BIKES}  # the last by a join
    assert "select" not in viewer.query()
    traced = viewer.corners()
    assert traced[RENTALS] == corner

    viewer.step("ArrowLeft")
    expect(viewer.canvas.locator(".column-edge")).to_have_count(0)
    expect(viewer.status).to_contain_text("has no column district in this version")
    earlier = viewer.corners()
    assert {RENTALS, BIKES} <= earlier.keys()
    assert all(traced.get(card, place) == place for card, place in earlier.items())

    viewer.page.go_back()
    expect(viewer.canvas.locator(".column-edge:not(.indirect)")).to_have_count(1)
    viewer.page.reload()
    viewer.column(RENTALS, "district").click()
    expect(viewer.canvas.locator(".column-edge")).to_have_count(0)
    assert "trace" not in viewer.query()


def test_edges_say_their_transformation_on_screen_in_the_table_and_in_exports(viewer):
    viewer.open(PEOPLE, trace=PEOPLE, traceField="hash")
    labels = viewer.canvas.locator(".labels title")
    assert sorted(labels.all_text_contents()) == ["aggregation", "indirect: join", "transformation, masked"]
    expect(viewer.canvas.locator(".column-edge.indirect")).to_have_count(1)
    assert "aggregation" in viewer.exported("SVG")

    viewer.button("Table").click()
    table = viewer.page.locator("#graph-table")
    expect(table).to_contain_text("from people.hash (aggregation)")
    viewer.button(HOSTILE_COLUMN).press("Enter")
    expect(viewer.button(HOSTILE_COLUMN)).to_have_attribute("aria-pressed", "true")
    expect(viewer.button(HOSTILE_COLUMN)).to_be_focused()
    assert viewer.query()["traceField"] == [HOSTILE_COLUMN]
    expect(viewer.page.locator("#viewer img[src=x]")).to_have_count(0)
    viewer.button("Columns of people").click()
    expect(table).to_contain_text("1 column")
    assert_accessible(viewer.page)


def test_the_toolbar_unfolds_every_card_and_one_can_be_folded_again(viewer):
    viewer.open(WIDE)
    viewer.button("Columns").click()
    expect(viewer.columns(NARROW)).to_have_text(["a", "b"])
    expect(viewer.button("Columns")).to_have_attribute("aria-pressed", "true")
    viewer.control(WIDE, "toggle").click()
    expect(viewer.columns(WIDE)).to_have_count(0)
    assert viewer.query()["columns"] == [NARROW]
    viewer.canvas.press("Shift+C")
    expect(viewer.columns(WIDE)).to_have_count(12)
    viewer.button("Columns").click()
    expect(viewer.canvas.locator("[data-field]")).to_have_count(0)


def test_a_wide_table_is_paged_and_filtered_in_place(viewer):
    viewer.open(WIDE, columns=[NARROW, WIDE])
    corners = viewer.corners()
    viewer.control(WIDE, "next").click()
    expect(viewer.columns(WIDE)).to_have_text(names(12, 23))
    expect(viewer.card(WIDE)).to_contain_text("13–24 of 1,000")
    viewer.control(WIDE, "filter").click()
    viewer.page.keyboard.type("L099")
    expect(viewer.columns(WIDE)).to_have_text(names(990, 999))
    assert viewer.corners() == corners
    assert_accessible(viewer.page)
    viewer.page.keyboard.press("Escape")
    expect(viewer.canvas).to_be_focused()

    viewer.page.reload()
    expect(viewer.columns(WIDE)).to_have_text(names(990, 999))
    expect(viewer.columns(NARROW)).to_have_text(["a", "b"])
    viewer.page.go_back()
    expect(viewer.columns(WIDE)).to_have_text(names(12, 23))
    viewer.control(WIDE, "previous").click()
    expect(viewer.columns(WIDE)).to_have_text(names(0, 11))


def test_the_keyboard_unfolds_pages_filters_and_traces(viewer):
    viewer.open(WIDE)
    keys = viewer.page.keyboard
    viewer.canvas.press("c")
    expect(viewer.columns(WIDE)).to_have_text(names(0, 11))
    keys.press("PageDown")
    expect(viewer.columns(WIDE)).to_have_text(names(12, 23))
    keys.press("t")
    keys.press("ArrowUp")
    expect(viewer.canvas.locator(".pointed .name")).to_have_text("col0011")
    keys.press("Enter")
    expect(viewer.canvas.locator(".start .name")).to_have_text("col0011")

    keys.press("t")
    keys.type("0777")
    keys.press("Enter")
    expect(viewer.canvas.locator(".start .name")).to_have_text("col0777")
    keys.press("Escape")
    expect(viewer.canvas.locator(".start")).to_have_count(0)
    keys.press("c")
    expect(viewer.columns(WIDE)).to_have_count(0)
    assert viewer.query() == {"nodeId": [WIDE]}


def test_the_table_form_pages_and_filters(viewer):
    viewer.open(WIDE, columns=WIDE, table="true")
    columns = viewer.page.locator("#graph-table .column button")
    viewer.button("Next").press("Enter")
    expect(columns).to_have_text(names(12, 23))
    viewer.page.locator("#graph-table").get_by_role("button", name="Filter").press("Enter")
    viewer.page.keyboard.type("050")
    expect(columns).to_have_text(["col0050", *names(500, 509)])
    viewer.page.keyboard.press("Escape")
    expect(viewer.page.locator("#graph-table").get_by_role("button", name="Filter")).to_be_focused()


def test_a_search_hit_on_a_column_and_the_schema_tab_trace_it(viewer):
    viewer.open(WIDE)
    viewer.page.keyboard.press("/")
    viewer.page.keyboard.type("district fct_rentals")
    viewer.page.locator("#palette").get_by_role("option").filter(has_text="column").first.click()
    expect(viewer.card(RENTALS).locator(".start .name")).to_have_text("district")
    assert viewer.is_on_screen(STATIONS)
    viewer.tab("Schema").click()
    viewer.panel.get_by_role("link", name="Trace bike_id").click()
    expect(viewer.card(RENTALS).locator(".start .name")).to_have_text("bike_id")


def test_a_columns_id_opens_its_trace(viewer):
    second = viewer.versions(RENTALS)[1]
    field = f"datasetField:{RENTALS.removeprefix('dataset:')}:district"
    viewer.open(f"{field}@{second.rpartition('@')[2]}")
    assert viewer.query() == {"nodeId": [second], "trace": [RENTALS], "traceField": ["district"]}
    expect(viewer.columns(STATIONS)).to_have_text(["district", "station_id"])
    viewer.open(f"datasetField:db:report:{HOSTILE_COLUMN}")
    assert viewer.query() == {"nodeId": [REPORT], "view": ["time"], "trace": [REPORT], "traceField": [HOSTILE_COLUMN]}

    viewer.go(field[:-1])
    viewer.failure.get_by_role("link", name=field).click()
    expect(viewer.columns(STATIONS)).to_have_text(["district", "station_id"])
