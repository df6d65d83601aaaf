"""Views, direction, depth, groups, filters, the table and exports."""

import csv
import re
import struct
import zlib
from xml.etree import ElementTree

import networkx as nx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.viewer_story import BUILD, FACTS, LOAD, RAW, REPORT, REVENUE, SHOP, STAGED, STATIONS, TREE
from tests.support.events import at


def test_switching_views_keeps_the_focus_and_the_moment(viewer):
    viewer.open(f"{FACTS}@102")
    version = viewer.page.locator("#viewer").get_attribute("data-focus")
    viewer.button("As of a time").click()
    expect(viewer.status).to_contain_text("jobs")
    assert viewer.query() == {"nodeId": [FACTS], "view": ["time"], "at": [at(215)], "stop": [version]}
    viewer.expect_version(FACTS, "102")
    viewer.button("All in a range").click()
    expect(viewer.page.get_by_role("slider")).to_have_count(2)
    expect(viewer.card(BUILD)).to_contain_text("2 runs")
    assert STATIONS not in viewer.drawn()
    viewer.button("This version").click()
    expect(viewer.page.locator("#viewer")).to_have_attribute("data-focus", version)
    expect(viewer.button("This version")).to_have_attribute("aria-pressed", "true")


def test_a_range_without_ends_shows_all_history(viewer):
    viewer.open(FACTS, view="range")
    expect(viewer.card(BUILD)).to_contain_text("6 runs")


def test_direction_and_depth(viewer):
    viewer.open(FACTS)
    viewer.button("Downstream").click()
    expect(viewer.cards).to_have_count(3)
    assert viewer.drawn() == {FACTS, REPORT, REVENUE}
    viewer.button("Upstream").click()
    expect(viewer.card(RAW)).to_be_attached()
    viewer.page.get_by_label("Depth").select_option("1")
    expect(viewer.cards).to_have_count(4)
    expect(viewer.status).to_contain_text("more behind the + chips")


def test_an_empty_direction_says_what_to_do(viewer):
    viewer.open(REVENUE, direction="downstream")
    expect(viewer.status).to_contain_text("Nothing lies downstream")
    viewer.button("Look both ways").click()
    expect(viewer.card(FACTS)).to_be_attached()


def test_a_cut_graph_says_so_and_offers_more(viewer):
    viewer.open(TREE, maxNodes=50)
    expect(viewer.status).to_contain_text("Cut short at 50 nodes")
    viewer.button("Show up to 5,000").click()
    expect(viewer.status).to_contain_text("401 datasets")
    expect(viewer.status).not_to_contain_text("Cut short")


@pytest.mark.parametrize(
    ("grouping", "title"), [("Namespace", "shop"), ("Schema", "staging"), ("Parent job", "nightly")]
)
def test_grouping_draws_frames(viewer, grouping, title):
    viewer.open(FACTS)
    viewer.menu("Group")
    viewer.page.get_by_role("radio", name=grouping).check()
    expect(viewer.canvas.locator(".frame", has_text=title)).to_have_count(1)


def test_groups_fold_and_unfold_in_place(viewer):
    viewer.open(FACTS, group="schema", depth=1)
    before = viewer.corners()
    viewer.canvas.locator("[data-fold]", has_text="staging").click()
    expect(viewer.card(STAGED)).not_to_be_attached()
    expect(viewer.status).to_contain_text("2 folded away")
    viewer.page.reload()
    viewer.canvas.locator("[data-group]", has_text="staging").click()
    expect(viewer.card(STAGED)).to_be_attached()
    assert viewer.drawn() == set(before)

    viewer.menu("Group")
    viewer.button("Fold all").click()
    expect(viewer.cards).to_have_count(1)
    viewer.page.locator("#groups").get_by_label("staging").check()
    expect(viewer.card(STAGED)).to_be_attached()
    assert REVENUE not in viewer.drawn()


def test_filters_hide_cards_and_keep_paths(viewer):
    viewer.open(FACTS)
    viewer.menu("Filter")
    viewer.page.get_by_label("Hide runs").check()
    expect(viewer.card(LOAD)).not_to_be_attached()
    assert viewer.drawn() == {RAW, STAGED, STATIONS, FACTS, REVENUE}

    viewer.page.get_by_label("Pattern of names to hide").fill("*_TMP")
    viewer.page.keyboard.press("Enter")
    expect(viewer.status).to_contain_text("1 hidden by pattern")
    viewer.card(RAW).hover()
    expect(viewer.canvas.locator(".edge.lit.indirect")).to_have_count(1)
    assert viewer.drawn(".card.lit") == {RAW, FACTS}

    viewer.page.locator("#namespaces").get_by_label(SHOP).check()
    expect(viewer.cards).to_have_count(2)
    expect(viewer.page.locator("#filter-count")).to_have_text("3")
    for remedy in ("Show all namespaces", "Show them", "Show runs"):
        viewer.button(remedy).click()
        expect(viewer.button(remedy)).to_have_count(0)
    assert viewer.query() == {"nodeId": [FACTS]}


def test_a_run_with_no_dataset_opens_on_its_children(viewer):
    viewer.open("run:dag-3")
    assert {"run:load-3", "run:build-3", "run:report-3"} <= viewer.row_ids()
    viewer.step("ArrowRight")
    assert "run:build-4" in viewer.row_ids()


def test_the_table_holds_the_graph_and_its_actions(viewer):
    viewer.open(FACTS, depth=1)
    viewer.button("Table").click()
    expect(viewer.canvas).to_be_hidden()
    table = viewer.page.locator("#graph-table")
    expect(table.get_by_role("rowheader")).to_have_count(6)
    build = table.get_by_role("row").filter(has=viewer.button("build")).get_by_role("cell")
    expect(build.nth(0)).to_contain_text("completed")
    expect(build.nth(1)).to_contain_text("(uncertain read)")
    expect(build.nth(2)).to_have_text("facts @106")
    viewer.button("build").press("Enter")
    expect(viewer.panel).to_contain_text("build-6")
    expect(viewer.button("build")).to_be_focused()
    viewer.button("1 more upstream").first.click()
    expect(viewer.button("Collapse")).to_be_visible()
    viewer.button("Focus on build").click()
    expect(viewer.page.locator("#viewer")).to_have_attribute("data-focus", "run:build-6")


def export(viewer, name):
    viewer.menu("Export")
    with viewer.page.expect_download() as started:
        viewer.button(name).click()
    return started.value


def test_exports_hold_what_is_on_screen(viewer):
    viewer.open(f"{FACTS}@103", depth=1, hide="*stations")
    extensions = {"SVG": "svg", "DOT": "dot", "Mermaid": "mmd", "GraphML": "graphml", "CSV": "csv"}
    files = {}
    for name, extension in extensions.items():
        download = export(viewer, name)
        assert re.fullmatch(rf"lineage-facts-[\w-]+-2026-03-01-\d+z\.{extension}", download.suggested_filename)
        files[name] = download.path()
        text = files[name].read_text()
        assert ("orders_tmp" in text, "103" in text) == (True, True), name
        assert ("stations" in text, "public.orders" in text) == (False, False), name
    assert ElementTree.parse(files["SVG"]).getroot().tag.endswith("svg")
    assert nx.read_graphml(files["GraphML"]).number_of_edges() == 4
    assert len(list(csv.DictReader(files["CSV"].read_text().splitlines()))) == 4


def decode_png(data):
    """The size, the first pixel and the filtered scanlines of an 8-bit RGBA picture."""
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    width, height, depth, colour_type = struct.unpack(">IIBB", data[16:26])
    assert (depth, colour_type) == (8, 6)
    position, packed = 8, b""
    while position < len(data):
        length, kind = struct.unpack(">I4s", data[position : position + 8])
        packed += data[position + 8 : position + 8 + length] if kind == b"IDAT" else b""
        position += length + 12
    lines = zlib.decompress(packed)
    assert len(lines) == height * (1 + 4 * width)
    return (width, height), lines[1:5], lines  # no filter alters the first pixel


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_png_is_the_svg_at_twice_the_size_in_the_current_theme(viewer, theme):
    viewer.page.emulate_media(color_scheme=theme)
    viewer.open(FACTS, depth=1)
    svg = ElementTree.parse(export(viewer, "SVG").path()).getroot()
    size, (*colour, alpha), lines = decode_png(export(viewer, "PNG").path().read_bytes())
    assert size == (2 * int(svg.get("width")), 2 * int(svg.get("height")))
    assert alpha == 255
    assert (min(colour) > 200) if theme == "light" else (max(colour) < 60)
    assert len(set(lines)) > 100, "only smoothed text and curves have so many shades"


def test_a_failed_export_says_so(viewer):
    viewer.open(FACTS)
    viewer.page.route("**/api/v1/graph?*format=*", lambda route: route.abort())
    viewer.menu("Export")
    viewer.button("CSV").click()
    expect(viewer.page.locator("#toast")).to_contain_text("The export failed. The server could not be reached.")


def test_the_toolbar_fits_one_line_at_1024_pixels(viewer):
    viewer.page.set_viewport_size({"width": 1024, "height": 700})
    viewer.open(FACTS, group="namespace", hideRuns="true")
    assert viewer.page.locator(".viewer-toolbar").bounding_box()["height"] < 50
    assert viewer.page.evaluate("document.documentElement.scrollWidth") == 1024
    assert viewer.canvas.bounding_box()["height"] > 400


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(viewer, theme):
    def check():
        violations = Axe().run(viewer.page).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], [node["html"] for node in each["nodes"]]) for each in serious] == []

    viewer.page.emulate_media(color_scheme=theme)
    viewer.open(FACTS, group="schema", select=BUILD, hide="x")
    expect(viewer.panel).to_contain_text("build-6")
    viewer.page.evaluate("document.querySelectorAll('#viewer details.menu').forEach(menu => menu.open = true)")
    check()
    viewer.button("Table").press("Enter")
    check()
    viewer.open("dataset:db:hub").canvas.press("]")
    expect(viewer.page.get_by_role("dialog")).to_contain_text("reader_0001")
    check()
    viewer.go("dataset:db:marts.fact")
    expect(viewer.failure).to_be_visible()
    check()
    viewer.go("")
    check()
