"""The demo's bad load, followed as docs/tutorial.md tells it."""

import json
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.core import generate_events, generate_repair, landmarks
from tests.support.events import run
from tests.support.programs import wait_until
from tests.support.receivers import webhook
from tests.support.viewer_page import Viewer


@pytest.fixture(scope="module")
def demo_events(tmp_path_factory):
    events = tmp_path_factory.mktemp("demo") / "demo.jsonl"
    events.write_text("".join(json.dumps(event) + "\n" for event in generate_events()))
    return events


@pytest.fixture(scope="module")
def demo_server(start_module_server, demo_events):
    return start_module_server(demo_events)


@pytest.fixture
def viewer(page, demo_server):
    return Viewer(page, demo_server)


def name_of(node_id):
    return node_id.rpartition(":")[2]


@pytest.mark.quick
def test_the_bad_load_is_followed_from_its_failed_test_to_its_cause_and_the_jobs_to_rerun(page, viewer):
    page.goto(viewer.server.url)
    page.get_by_role("link", name="Single signals").click()
    expect(page.get_by_role("list", name="Unrecovered failures")).to_contain_text(name_of(landmarks.FAILED_JOB_ID))
    failed_test = page.get_by_role("list", name="Failed tests")
    expect(failed_test).to_contain_text(name_of(landmarks.FAILED_TEST_NODE_ID))
    assert_accessible(page)

    failed_test.get_by_role("link", name="What changed").click()
    changes = viewer.ready().panel.locator(".changes > li")
    cause = changes.first
    expect(cause).to_contain_text("row count furthest upstream")
    expect(cause).to_contain_text(re.compile(rf"{name_of(landmarks.BAD_LOAD_NODE_ID)} has [\d,]+ rows, was"))
    expect(changes.last).to_contain_text("test failed")
    expect(viewer.panel.get_by_role("tab", selected=True)).to_have_text(f"Changes {changes.count()}")
    assert_accessible(page)

    cause.get_by_role("link", name="Impact").click()
    affected = viewer.panel.get_by_role("list", name="Affected versions").get_by_role("listitem")
    expect(affected.filter(has_text=name_of(landmarks.START_NODE_ID))).to_contain_text("current")
    expect(viewer.panel.get_by_role("heading", level=2)).to_have_text(name_of(landmarks.BAD_LOAD_NODE_ID))
    assert viewer.query()["tab"] == ["impact"]
    assert_accessible(page)

    viewer.panel.get_by_role("button", name="jobs to rerun").click()
    reruns = viewer.panel.get_by_role("list", name="Jobs to rerun").locator("li > a")
    expect(reruns.first).to_be_in_viewport()
    jobs = reruns.all_text_contents()
    places = [
        next(n for n, job in enumerate(jobs) if table in job)
        for table in ("curated_order_lines", "daily_revenue", "dashboard")
    ]
    assert places == sorted(set(places))
    with page.expect_download() as download:
        viewer.panel.get_by_role("link", name="Download CSV").click()
    assert download.value.path().read_text().count("\n") == 1 + affected.count()


def test_from_the_alarm_on_the_home_page_to_the_all_clear(page, start_server, demo_events):
    server = start_server(demo_events)
    page.goto(server.url)
    incidents = page.get_by_role("region", name="Incidents").get_by_role("listitem")
    expect(incidents.first).to_contain_text(re.compile(r"raw.orders got [\d,]+ rows.*10 datasets bad", re.DOTALL))
    expect(incidents.filter(has_text="Access Denied")).to_have_count(1)
    assert_accessible(page)

    incidents.first.get_by_role("link").click()
    expect(page.get_by_role("img", name="Rows in each write")).to_be_visible()
    path, plan = (page.get_by_role("region", name=name) for name in ("Where the data went", "Plan"))
    expect(path.get_by_role("listitem").filter(has_text="Test failed")).to_contain_text("daily_revenue")
    expect(page.get_by_role("region", name="Who to tell")).to_contain_text("team:finance")
    expect(plan).to_contain_text(re.compile(r"dbt-ol build --select fct_orders .* --full-refresh"))
    page.get_by_role("button", name="Acknowledge").click()
    page.get_by_label("A comment").fill("The shop's replica was lagging.")
    page.get_by_role("button", name="Comment").click()
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("replica was lagging")
    assert_accessible(page)

    *repair, export_ends, dag_ends = generate_repair(datetime.now(UTC))
    server.post_events(repair)
    page.reload()
    expect(plan).to_contain_text("9 of 10 done")
    expect(page.get_by_text("Acknowledged").first).to_be_visible()
    server.post_events([export_ends, dag_ends])
    page.reload()
    expect(page.get_by_text("Resolved. No current data is bad.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Post-mortem").click()
    assert "10. [x] Rerun finance/revenue" in download.value.path().read_text()


def test_a_route_is_added_and_a_version_marked_as_bad_reaches_it(page, server):
    server.post_events(run("r", "load", 0, 1, [], ["orders"]))
    with webhook() as hook:
        page.goto(f"{server.url}/admin/alerts")
        page.get_by_label("Name", exact=True).fill("on call")
        page.get_by_label("Destination").fill(hook.url)
        page.get_by_label("Seconds to wait").fill("0")
        page.get_by_role("button", name="Add route").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("The test message was delivered.")).to_be_visible()
        assert_accessible(page)
        page.goto(f"{server.url}/verdict?nodeId=dataset:db:orders@latest")
        assert_accessible(page)
        page.get_by_role("button", name="Mark as bad").click()
        wait_until(lambda: len(hook.messages) == 2, "the alert has come")
    assert hook.messages[1]["incident"]["url"] == page.url


def test_a_column_is_traced_from_the_schema_and_its_impact_keeps_to_it(viewer):
    viewer.open(landmarks.SQL_CHANGE_NODE_ID, tab="schema")
    viewer.panel.get_by_role("link", name="Trace revenue_eur").click()
    expect(viewer.page).to_have_url(re.compile("traceField=revenue_eur"))
    viewer.panel.get_by_role("link", name="Impact of revenue_eur").click()
    expect(viewer.panel).to_contain_text("Only what comes from the column revenue_eur")
    viewer.panel.get_by_role("link", name="Show all columns").click()
    expect(viewer.panel).not_to_contain_text("Only what comes from")
    assert "traceField" not in viewer.query()


def test_a_page_fills_in_its_counts_and_pages_through_earlier_loads_in_place(page, viewer):
    page.goto(f"{viewer.server.url}/dataset?nodeId={landmarks.BACKFILL_NODE_ID}@latest&tab=impact")
    expect(page.get_by_role("link", name=re.compile(r"^Changes \d+$"))).to_be_visible()
    page.get_by_text("Holds this load and 29 earlier loads").click()
    loads = page.locator(".loads")
    loads.get_by_role("link", name="Next").press("Enter")
    expect(loads).to_contain_text("11–20 of 29")
    expect(loads.get_by_role("link", name="Next")).to_be_focused()
    assert_accessible(page)


def test_a_change_under_the_pointer_or_in_focus_lights_its_card(viewer):
    viewer.open(landmarks.FAILED_TEST_NODE_ID, compare="previous", tab="changes")
    change = viewer.panel.locator(".changes > li").last
    card = viewer.card(landmarks.FAILED_TEST_NODE_ID)
    change.hover()
    expect(card).to_have_class(re.compile("highlighted"))
    viewer.slider.hover()
    expect(card).not_to_have_class(re.compile("highlighted"))
    change.get_by_role("link", name="Impact").focus()
    expect(card).to_have_class(re.compile("highlighted"))
