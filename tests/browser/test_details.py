"""The panel in the viewer, and the pages of one dataset, job or run."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import open_page
from tests.support.details import checked
from tests.support.events import dataset, run
from tests.support.pages import HOSTILE
from tests.support.viewer_page import Viewer

OUT = "dataset:db:out"
LABEL = "9007199254740993"


@pytest.fixture(scope="module")
def details_server(start_module_server):
    facets = {
        "errorMessage": {"message": "disk full", "stackTrace": "at write()"},
        "mine": {"jobUrl": "https://ci.example/7", "note": HOSTILE},
    }
    first, second = dataset("out", label="1", columns=["a"]), dataset("out", label=LABEL, columns=["a", "b"])
    server = start_module_server()
    server.post_events(
        [
            *run("load1", "load", 0, 1, outputs=[dataset("raw", label="r1")]),
            *run("build1", "build", 2, 3, ["raw"], [first], sql="select a", parent=("dag", "dag")),
            *run("build2", "build", 4, 8, ["raw"], [second], sql="select a, b", parent=("dag", "dag")),
            *run("load2", "load", 5, 6, outputs=[dataset("raw", label="r2")]),
            *run("check", "check", 9, 10, [checked("out", unique=False, filled=True)]),
            *run("bad", "build", 11, 12, ["raw"], ["out"], outcome="FAIL", run_facets=facets, parent=("dag", "dag")),
            *run("odd1", HOSTILE, 0, 1),
            *run("odd2", HOSTILE, 2, 3, outcome="FAIL"),
        ]
    )
    return server


@pytest.fixture
def viewer(page, details_server):
    return Viewer(page, details_server)


@pytest.fixture
def visit(page, details_server):
    def go(node_id, **parameters):
        page.goto(f"{details_server.url}/{node_id.partition(':')[0]}?{urlencode({'nodeId': node_id, **parameters})}")

    return go


def tab(viewer, name):
    return viewer.panel.get_by_role("tab", name=name)


def test_tabs_work_by_keyboard_and_the_choice_outlasts_slider_steps(viewer):
    viewer.open(f"{OUT}@{LABEL}")
    expect(viewer.panel).to_contain_text("1 of 2 tests failed on this version")
    tab(viewer, "Details").press("ArrowRight")
    expect(viewer.panel.get_by_role("rowheader")).to_have_text(["a", "b"])
    expect(tab(viewer, "Schema")).to_be_focused()
    for key in ("End", "ArrowLeft"):
        viewer.page.keyboard.press(key)
    expect(viewer.panel.get_by_role("tabpanel", name="Tests")).to_contain_text("Failed unique")

    viewer.slider.press("ArrowLeft")
    expect(viewer.panel).to_contain_text("version 1 of 2")
    expect(tab(viewer, "Details")).to_have_attribute("aria-selected", "true")
    expect(viewer.slider).to_be_focused()
    viewer.slider.press("ArrowRight")
    expect(viewer.panel.get_by_role("tabpanel", name="Tests")).to_contain_text("Failed unique")


def test_an_uncertain_read_is_explained_and_its_link_moves_the_graph_without_a_reload(viewer):
    viewer.open(f"{OUT}@{LABEL}").page.evaluate("window.stayed = true")
    viewer.panel.get_by_role("link", name="@r1").click()
    expect(viewer.panel.get_by_role("heading", level=2)).to_have_text("raw")
    expect(viewer.panel).to_contain_text("Uncertain read of raw by build. This version was the newest when the run")
    assert viewer.page.evaluate("window.stayed")


def test_a_slow_reply_never_paints_over_a_newer_one(viewer):
    viewer.open(f"{OUT}@{LABEL}")
    held = []
    viewer.page.route(re.compile("tab=schema"), lambda route: held.append(route))
    with viewer.page.expect_request(re.compile("tab=schema")):
        tab(viewer, "Schema").click()
    with viewer.page.expect_event("requestfailed", lambda request: "tab=schema" in request.url):
        tab(viewer, "SQL").click()
    expect(viewer.panel.get_by_role("tabpanel", name="SQL")).to_contain_text("select a, b")
    expect(viewer.panel.get_by_role("alert")).to_have_count(0)


def test_a_failed_load_says_so_and_can_be_tried_again(viewer):
    viewer.page.route(re.compile(r"/panel\?"), lambda route: route.abort(), times=1)
    viewer.open("run:bad")
    expect(viewer.panel).to_contain_text("The server could not be reached")
    viewer.panel.get_by_role("button", name="Try again").click()
    expect(viewer.panel).to_contain_text("disk full")


def test_a_facet_loads_when_opened_and_stays_text(viewer):
    asked = []
    viewer.page.on("request", lambda request: "/panel/facet" in request.url and asked.append(request.url))
    viewer.open("run:bad")
    tab(viewer, "Facets").click()
    summary = viewer.panel.locator("summary", has_text="mine")
    expect(summary).to_be_visible()
    assert asked == []
    summary.press("Enter")
    expect(viewer.panel.locator("pre")).to_contain_text("<img src=x onerror=")
    expect(viewer.panel.locator("pre a")).to_have_attribute("href", "https://ci.example/7")
    assert (len(asked), viewer.panel.locator("img").count()) == (1, 0)


def test_a_tab_chosen_at_once_is_drawn_once_and_keeps_the_focus(viewer):
    # The viewer tells the panel of the choice after a rest, which a stopped clock makes outlast the tab's load.
    viewer.page.clock.install()
    viewer.open("run:bad")
    viewer.page.clock.pause_at(2**41)
    tab(viewer, "Facets").click()
    summary = viewer.panel.locator("summary", has_text="mine")
    summary.focus()
    viewer.ready()
    drawn = viewer.panel.locator("[data-fragment]").first.element_handle()
    viewer.page.clock.run_for(1000)
    expect(viewer.page.locator("#panel")).not_to_have_attribute("aria-busy", "true")
    assert drawn.evaluate("fragment => fragment.isConnected")
    expect(summary).to_be_focused()


def test_a_label_is_copied_exactly_and_times_follow_the_zone(browser, details_server):
    with open_page(browser, timezone_id="Asia/Tokyo", permissions=["clipboard-read", "clipboard-write"]) as page:
        viewer = Viewer(page, details_server).open(f"{OUT}@{LABEL}")
        viewer.button("Copy the label").click()
        expect(viewer.button("Copy the label")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == LABEL
        viewer.button("Local").click()
        viewer.slider.press("ArrowLeft")
        expect(viewer.panel).to_contain_text("version 1 of 2 · 1 Mar 2026 09:03:00")


def test_a_filter_keeps_an_id_with_a_line_break_and_a_bar_opens_its_run(page, visit):
    visit(f"job:etl:{HOSTILE}")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("combobox", name="State").select_option("FAILED")
    page.get_by_label("From").fill("2026-03-01T00:01")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("Failed.*odd2", re.DOTALL)])
    page.locator(".duration-chart .bar rect").click()
    expect(page).to_have_url(re.compile("/run.*odd2"))
    assert page.locator("h1").text_content() == HOSTILE


def test_a_runs_page_shows_its_trace_and_raw_events_and_leads_into_the_graph(page, visit, viewer):
    visit("run:bad")
    page.get_by_text("Stack trace").click()
    expect(page.get_by_text("at write()")).to_be_visible()
    page.get_by_role("main").get_by_role("link", name="Events").click()
    page.wait_for_url("**tab=events")  # until its scripts have run
    page.get_by_role("button", name="JSON").first.click()
    expect(page.get_by_label("The event's JSON")).to_contain_text('"eventType": "FAIL"')
    page.get_by_role("link", name="Open in the graph").click()
    expect(viewer.ready().card("job:etl:build")).to_be_visible()


@pytest.mark.parametrize(
    ("node_id", "open_tab"),
    [
        (OUT, "versions"),
        (OUT, "schema-history"),
        (OUT, "tests"),
        ("job:etl:build", "runs"),
        ("job:etl:build", "job-versions"),
        ("run:bad", "family"),
        ("run:build2", "run-datasets"),
        ("dataset:db:otu", ""),
    ],
)
def test_the_pages_are_accessible(page, visit, node_id, open_tab):
    visit(node_id, tab=open_tab)
    assert_accessible(page)
    assert page.locator(".tab-body").evaluate_all("boxes => boxes.every(box => box.scrollWidth <= box.clientWidth)")


def test_the_panel_is_accessible(viewer):
    viewer.open(f"{OUT}@{LABEL}")
    expect(viewer.panel).to_contain_text("may have written")
    assert_accessible(viewer.page)
    tab(viewer, "Facets").click()
    viewer.panel.locator("summary", has_text="schema").click()
    expect(viewer.panel.locator("pre")).to_be_visible()
    assert_accessible(viewer.page)
