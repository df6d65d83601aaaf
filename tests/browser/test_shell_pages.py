"""The header, search, home and the lists, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import open_page
from tests.support.events import dataset, event, run
from tests.support.pages import DURATIONS, HOSTILE

EXACT = '{"run":{"runId":"exact"},"2":9007199254740993,"1":1.50,"text":"a, \\"b\\": {c}","none":[ ]}'


@pytest.fixture(scope="module")
def site(start_module_server):
    server = start_module_server()
    error = {"errorMessage": {"message": HOSTILE}}
    server.post_events(
        [
            *run("r1", "load", 0, 1, ["source"], [dataset("orders", columns=["total"], label="17")]),
            *run("r2", "build", 120, 125, ["orders"], ["daily_orders"], parent=("p1", "dag")),
            *run(HOSTILE, HOSTILE, 240, 241, [], [dataset(HOSTILE, HOSTILE, label=HOSTILE)]),
            *run("r4", "report", 300, 301, outcome="FAIL", run_facets=error),
            event("ABORT", "r5", "x" * 5000 + "needle" + "y" * 5000, 400),
            event("OTHER", "secret", "plan", 450, run_facets={"note": {"text": "password=Sesame"}}),
            event("START", "large", "plan", 500, run_facets={"plan": {"text": "z" * 3_000_000}}),
        ]
    )
    server.post("/api/v1/lineage", data=EXACT).raise_for_status()
    return server


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    return page.get_by_role("listbox", name="Results").get_by_role("option")


@pytest.mark.parametrize("path", ["/", "/datasets", "/jobs", "/runs", "/events", "/runs?since=never", "/missing"])
def test_pages_are_accessible_and_names_stay_text(page, site, path):
    page.goto(site.url + path)
    assert_accessible(page)
    expect(page.locator("main img")).to_have_count(0)
    if path not in ("/runs?since=never", "/missing"):
        expect(page.locator("main")).to_contain_text("<img src=x onerror=")


def test_the_theme_is_kept_and_set_before_any_module_runs(page, site):
    page.goto(site.url)
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    page.get_by_role("button", name="Dark theme").click()
    expect(page.get_by_role("button", name="Dark theme")).to_have_attribute("aria-pressed", "true")
    page.route("**/shell/main.js", lambda route: route.abort())
    page.goto(site.url + "/jobs")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_local_time_shows_in_rows_and_filters_while_the_url_stays_in_utc(browser, site):
    with open_page(browser, timezone_id="Asia/Tokyo") as page:
        page.goto(site.url + "/runs?until=2026-03-01T02:00Z")
        expect(page.locator("tbody time").last).to_have_text("1 Mar 2026 00:00:00 UTC")
        page.get_by_role("button", name="Local").click()
        expect(page.locator("tbody time").last).to_have_text("1 Mar 2026 09:00:00 GMT+9")
        expect(page.get_by_label("Started until (GMT+9)")).to_have_value("2026-03-01T11:00")
        page.get_by_label("Started from").fill("2026-03-01T10:00")
        page.get_by_label("State").select_option("Completed")
        page.get_by_role("button", name="Filter").click()
        expect(page).to_have_url(site.url + "/runs?state=COMPLETED&since=2026-03-01T01%3A00Z&until=2026-03-01T02%3A00Z")
        expect(page.get_by_role("rowheader")).to_have_text(["build etl"])
        expect(page.get_by_label("Started from")).to_have_value("2026-03-01T10:00")
        page.get_by_role("link", name="Clear").click()
        expect(page).to_have_url(site.url + "/runs")


def test_the_browser_writes_durations_as_the_server_does(page, site):
    page.goto(site.url)
    script = "async all => all.map((await import('/static/js/shared/time.js')).formatDuration)"
    assert page.evaluate(script, list(DURATIONS)) == list(DURATIONS.values())


def test_search_by_keyboard(page, site):
    page.goto(site.url + "/jobs")
    results = search(page, "ORDERS")
    expect(results).to_have_text([re.compile("^orders"), re.compile("^daily_orders")])
    expect(results.locator("mark")).to_have_text(["orders", "orders"])
    assert_accessible(page)
    page.keyboard.press("ArrowDown")
    expect(results.nth(1)).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    page.wait_for_url("**/graph?nodeId=dataset*daily_orders*")
    expect(search(page, "total")).to_have_count(1)
    page.keyboard.press("Shift+Enter")
    page.wait_for_url("**/dataset?nodeId=dataset%3Adb%3Aorders")


def test_search_by_mouse_and_slash_in_a_field_is_just_a_slash(page, site):
    page.goto(site.url + "/jobs")
    page.get_by_role("searchbox", name="Name").press_sequentially("a/b")
    expect(page.get_by_role("searchbox", name="Name")).to_have_value("a/b")
    opener = page.get_by_role("button", name="Search datasets")
    opener.click()
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()
    opener.click()
    page.keyboard.type("r2")
    page.get_by_role("option", name="r2").click()
    page.wait_for_url("**/graph?nodeId=run*r2*")


def test_search_keeps_names_as_text_and_cuts_long_ones_around_the_match(page, site):
    page.goto(site.url)
    results = search(page, "<img")
    expect(results.locator("mark")).to_have_text(["<img"] * 4)
    expect(page.locator("dialog img")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(search(page, "needle")).to_have_text([re.compile("^…x{40}needley{114}…")])


def test_enter_waits_for_the_results_of_the_latest_text(page, site):
    page.goto(site.url)
    expect(search(page, "load")).to_have_count(1)
    held = []
    page.route("**/find?q=build", lambda route: held.append(route))
    with page.expect_request("**/find?q=build"):
        page.get_by_role("combobox").fill("build")
    page.keyboard.press("Enter")
    held[0].continue_()
    page.wait_for_url("**/graph?nodeId=job*build*")


def test_search_says_when_it_fails_or_finds_nothing(page, site):
    page.goto(site.url)
    page.route("**/find?*", lambda route: route.abort(), times=1)
    page.keyboard.press("/")
    page.get_by_role("combobox").fill("qqq")
    expect(page.locator("dialog")).to_contain_text("The server could not be reached. Press Enter to try again.")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("Nothing matches “qqq”")


def test_raw_json_keeps_every_token_and_downloads_as_sent(page, site):
    page.goto(site.url + "/events?runId=exact")
    page.route("**/events/raw?*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="JSON").click()
    page.get_by_role("button", name="Try again").click()
    shown = page.locator("pre").text_content()
    assert '\n  "2": 9007199254740993,\n  "1": 1.50,\n  "text": "a, \\"b\\": {c}",\n' in shown
    assert json.loads(shown) == json.loads(EXACT)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text() == EXACT
    page.get_by_role("button", name="JSON").click()
    expect(page.locator("pre")).to_have_count(0)


def test_an_admin_reveals_an_events_secrets_and_masks_them_again(page, site):
    page.goto(site.url + "/events?runId=secret")
    page.get_by_role("button", name="JSON").click()
    expect(page.locator("pre")).to_contain_text("password=***")
    page.get_by_role("button", name="Reveal secrets").click()
    expect(page.locator("pre")).to_contain_text("password=Sesame")
    expect(page.get_by_role("button", name="Mask secrets")).to_be_focused()
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator("pre")).to_contain_text("password=***")
    assert "reveal event" in site.get("/admin/audit").text


def test_a_large_event_shows_only_its_start(page, site):
    page.goto(site.url + "/events?runId=large")
    page.get_by_role("button", name="JSON").click()
    expect(page.get_by_text("only its start is shown")).to_be_visible()
    assert 100_000 < len(page.locator("pre").text_content()) < 300_000
