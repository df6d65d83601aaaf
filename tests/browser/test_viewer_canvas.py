"""Panning, zooming, and what is drawn."""

import pytest
from playwright.sync_api import expect

from tests.browser.viewer_story import BUILD, FACTS, LOAD, RAW, REPORT, REVENUE, STAGED, STATIONS, TREE, TREE_JOBS
from tests.support.browser import open_page
from tests.support.viewer_page import Viewer


def empty_spot(viewer):
    box = viewer.canvas.bounding_box()
    return box["x"] + 300, box["y"] + 70


def test_a_small_graph_opens_whole_and_left_to_right(viewer):
    viewer.open(FACTS, depth=1)
    chain = [STAGED, BUILD, FACTS, REPORT, REVENUE]
    assert viewer.drawn() == {*chain, STATIONS}
    assert all(viewer.is_on_screen(node) for node in viewer.drawn())
    lefts = [viewer.box(node)["x"] for node in chain]
    assert lefts == sorted(lefts)
    expect(viewer.page.locator(".minimap")).to_be_hidden()


def test_a_graph_too_wide_to_read_opens_on_its_focus(viewer):
    viewer.open("dataset:db:chain_6")
    assert len(viewer.drawn()) == 25
    focus, canvas = viewer.box("dataset:db:chain_6"), viewer.canvas.bounding_box()
    assert focus["x"] + focus["width"] / 2 == pytest.approx(canvas["x"] + canvas["width"] / 2, abs=2)
    assert not viewer.is_on_screen("dataset:db:chain_0")
    viewer.button("Fit to the window").click()
    assert viewer.is_on_screen("dataset:db:chain_0")
    assert viewer.is_on_screen("dataset:db:chain_12")
    expect(viewer.canvas.locator(".row")).to_have_count(0)
    expect(viewer.card("dataset:db:chain_6")).to_have_text("chain_6")


def test_dragging_and_keys_pan_without_selecting(viewer):
    viewer.open(FACTS, depth=1)
    x, y = viewer.corners()[FACTS]
    viewer.drag((x + 30, y + 10), (x + 130, y + 60))
    assert viewer.corners()[FACTS] == [x + 100, y + 50]
    assert "select" not in viewer.query()
    viewer.canvas.press("Shift+ArrowRight")
    assert viewer.corners()[FACTS] == [x + 20, y + 50]
    viewer.canvas.press("0")
    assert viewer.corners()[FACTS] == [x, y]


def test_the_wheel_zooms_around_the_pointer(viewer):
    viewer.open(FACTS, depth=1)
    corner, width = viewer.corners()[FACTS], viewer.box(FACTS)["width"]
    viewer.page.mouse.move(*corner)
    viewer.page.mouse.wheel(0, -150)
    viewer.page.wait_for_function(
        "width => document.querySelector('#canvas .focus .outline').getBoundingClientRect().width > width * 1.2",
        arg=width,
    )
    assert viewer.corners()[FACTS] == pytest.approx(corner, abs=1)


def test_buttons_and_keys_zoom(viewer):
    viewer.open(FACTS, depth=1)
    width = viewer.box(FACTS)["width"]
    viewer.button("Zoom in").click()
    viewer.canvas.press("+")
    assert viewer.box(FACTS)["width"] == pytest.approx(width * 1.3**2, rel=0.02)
    viewer.button("Zoom out").click()
    viewer.canvas.press("-")
    assert viewer.box(FACTS)["width"] == pytest.approx(width, rel=0.02)


def test_two_fingers_pinch(viewer):
    viewer.open(FACTS, depth=1)
    width = viewer.box(FACTS)["width"]
    x, y = empty_spot(viewer)
    devtools = viewer.page.context.new_cdp_session(viewer.page)
    for kind, spread in (("touchStart", 50), ("touchMove", 75), ("touchMove", 100), ("touchEnd", None)):
        fingers = [{"x": x + side * spread, "y": y, "id": side + 1} for side in (-1, 1)] if spread else []
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert viewer.box(FACTS)["width"] == pytest.approx(2 * width, rel=0.05)


def test_the_minimap_is_clicked_and_dragged(viewer):
    viewer.open("dataset:db:chain_6")
    box = viewer.page.locator(".minimap").bounding_box()
    middle = box["y"] + box["height"] / 2
    viewer.page.mouse.click(box["x"] + 4, middle)
    assert viewer.is_on_screen("dataset:db:chain_0")
    viewer.drag((box["x"] + 4, middle), (box["x"] + box["width"] - 4, middle))
    assert viewer.is_on_screen("dataset:db:chain_12")
    assert not viewer.is_on_screen("dataset:db:chain_0")


def test_a_large_graph_draws_what_is_on_screen_and_blocks_from_afar(viewer):
    viewer.open(TREE)
    expect(viewer.status).to_contain_text(f"{TREE_JOBS + 1} datasets, {TREE_JOBS} runs")
    assert TREE in viewer.drawn()
    assert len(viewer.drawn()) < TREE_JOBS / 2
    far = f"dataset:db:tree_{TREE_JOBS}"
    assert far not in viewer.drawn()

    viewer.button("Fit to the window").click()
    expect(viewer.cards).to_have_count(0)
    block = viewer.canvas.locator(".block.focus").bounding_box()
    viewer.page.mouse.click(block["x"] + block["width"] / 2, block["y"] + block["height"] / 2)
    assert viewer.query()["select"] == [TREE]

    viewer.page.get_by_label("Find in graph").fill(f"tree_{TREE_JOBS}")
    assert viewer.is_on_screen(far)


def test_cards_say_their_system_version_and_state(viewer):
    viewer.open(FACTS)
    expect(viewer.card(RAW)).to_contain_text("postgres")
    viewer.expect_version(FACTS, "106")
    expect(viewer.card(FACTS)).to_contain_text("1 Mar 10:15")
    expect(viewer.card(LOAD).locator("use")).to_have_attribute("href", "#state-completed")
    expect(viewer.card(BUILD).locator("[data-row]")).to_have_attribute("data-row", "run:build-6")


def test_a_failed_run_has_its_own_shape_and_a_ghost_output(viewer):
    viewer.open("run:build-4")
    expect(viewer.card(BUILD).locator("use")).to_have_attribute("href", "#state-failed")
    expect(viewer.card(FACTS)).to_contain_text("no version written")
    expect(viewer.card(FACTS).locator(".outline")).not_to_have_css("stroke-dasharray", "none")
    expect(viewer.canvas.locator(".edge.unwritten")).to_have_count(1)


def test_an_uncertain_read_is_dashed_and_explained(viewer):
    viewer.open(FACTS)
    expect(viewer.canvas.locator(".edge.uncertain .line")).not_to_have_css("stroke-dasharray", "none")
    expect(viewer.status).to_contain_text("Dashed")
    viewer.click(BUILD)
    expect(viewer.panel).to_contain_text("Uncertain read of stations by build. This version was the newest")
    viewer.menu("Legend")
    expect(viewer.page.get_by_text("Uncertain read: the panel says why")).to_be_visible()


def test_times_on_cards_follow_the_zone_switch(browser, story_server):
    with open_page(browser, timezone_id="Asia/Tokyo") as page:
        viewer = Viewer(page, story_server).open(FACTS)
        expect(viewer.status).to_contain_text("Times in UTC")
        viewer.button("Local").click()
        expect(viewer.card(FACTS)).to_contain_text("1 Mar 19:15")
        expect(viewer.status).to_contain_text("Times in GMT+9")


def test_a_page_whose_code_did_not_all_arrive_says_so(viewer):
    viewer.page.route("**/viewer/main.js", lambda route: route.abort(), times=1)
    viewer.page.goto(f"{viewer.server.url}/graph?nodeId={TREE}&depth=1")
    viewer.page.get_by_role("link", name="Reload it").click()
    assert TREE in viewer.ready().drawn()
