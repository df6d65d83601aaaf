"""The page never loses its moment: not between views, and not through reload, back or a copied link."""

import random
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.viewer_story import BUILD, FACTS, REVENUE, night
from tests.support.events import at
from tests.support.viewer_page import Viewer

VIEWS = ("This version", "As of a time", "All in a range")
STEPS = 9
_SHOWN = """() => ({
  view: document.querySelector("#views [aria-pressed=true]").value,
  focus: document.querySelector("#viewer").dataset.focus,
  cards: [...document.querySelectorAll("#canvas [data-node]")].map(card => card.ariaLabel).sort(),
  selected: document.querySelector("#canvas .selected")?.dataset.node,
  panel: document.querySelector("#panel h2").textContent,
  version: document.querySelector("#panel .copyable code")?.textContent,
})"""


def settle(viewer):
    """Until the page has made no request, and kept its address, for a while."""
    page = viewer.page
    page.wait_for_function(
        """() => {
          const asked = performance.getEntriesByType("resource").filter(one => !one.name.includes("revision"));
          const now = [asked.length, location.search].join();
          if (now !== globalThis.quiet?.state) globalThis.quiet = {state: now, since: performance.now()};
          const isBusy = document.querySelector("#viewer:not([data-state=ready]), #panel[aria-busy]");
          return !isBusy && document.querySelector("#panel h2") && performance.now() - globalThis.quiet.since > 400;
        }""",
        polling=50,
    )
    page.evaluate("delete globalThis.quiet")
    return page.evaluate(_SHOWN)


def copied_link(viewer):
    viewer.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    viewer.button("Copy link").click()
    expect(viewer.page.locator("#toast")).to_contain_text("Link copied")
    return viewer.page.evaluate("navigator.clipboard.readText()")


def type_time(viewer, text, field=-1):
    box = viewer.page.locator(".slider-date").nth(field)
    box.fill(text)
    box.press("Enter")


def random_step(viewer, chance):
    match chance.choice(["view", "view", "view", "step", "failure", "type", "select", "select", "focus"]):
        case "view":
            viewer.button(chance.choice(VIEWS)).click()
        case "step":
            chance.choice(viewer.page.get_by_role("slider").all()).press(chance.choice(["ArrowLeft", "ArrowRight"]))
        case "failure":
            viewer.page.get_by_role("slider").last.press(chance.choice("{}"))
        case "type":
            type_time(viewer, f"2026-03-01 {chance.randrange(2, 11):02}:{chance.randrange(60):02}")
        case action:
            viewer.button("Fit to the window").click()
            viewer.click(chance.choice(sorted(viewer.drawn())), click_count=1 + (action == "focus"))


def assert_nothing_later(viewer, shown):
    """A version downstream of the focus is later by its nature. All else keeps to the moment."""
    query = viewer.query()
    (moment,) = query.get("to" if shown["view"] == "range" else "at", [None])
    if viewer.canvas.locator(".selected.ghost").count() and shown["view"] == "version":
        moment = at(415)
    times = viewer.panel.locator("time").evaluate_all("times => times.map(time => time.dateTime)")
    later = [time for time in times if moment and datetime.fromisoformat(time) > datetime.fromisoformat(moment)]
    assert not later, query


@pytest.mark.parametrize("seed", range(3))
def test_after_any_steps_reload_back_and_a_copied_link_show_the_same(viewer, seed):
    chance = random.Random(seed)
    viewer.open(chance.choice([FACTS, BUILD, REVENUE]))
    visited = {}
    for _ in range(STEPS):
        shown = visited[viewer.page.evaluate("history.length")] = settle(viewer)
        assert_nothing_later(viewer, shown)
        random_step(viewer, chance)
    shown = visited[viewer.page.evaluate("history.length")] = settle(viewer)
    link = copied_link(viewer)

    viewer.page.reload()
    assert settle(viewer) == shown
    for length in range(max(visited) - 1, min(visited) - 1, -1):
        viewer.page.go_back()
        found = settle(viewer)
        assert found == visited.get(length, found)
    viewer.page.goto(link)
    assert settle(viewer) == shown


def test_every_way_round_the_views_comes_back_to_the_same_moment(viewer):
    for start, move in (
        ({"view": "time"}, lambda: type_time(viewer, "2026-03-01 04:44")),
        ({"from": at(200), "to": at(333)}, lambda: None),
        ({}, lambda: viewer.slider.press("{")),
    ):
        viewer.open(FACTS, **start)
        expect(viewer.page.locator("#slider")).to_have_attribute("data-state", "ready")
        move()
        before = settle(viewer), viewer.page.locator(".slider-readout").inner_text()
        here = ["version", "time", "range"].index(before[0]["view"])
        for view in (*VIEWS[here + 1 :], *VIEWS[: here + 1]):
            viewer.button(view).click()
            expect(viewer.button(view)).to_have_attribute("aria-pressed", "true")
        assert (settle(viewer), viewer.page.locator(".slider-readout").inner_text()) == before


def test_a_time_typed_in_the_version_view_is_the_moment_of_the_others(viewer):
    viewer.open(FACTS)
    type_time(viewer, "2026-03-01 04:44")
    viewer.expect_version(FACTS, "102")
    settle(viewer)
    viewer.button("As of a time").click()
    expect(viewer.page.locator(".slider-readout")).to_contain_text("As of 1 Mar 2026 04:44:00")


def test_a_switch_of_views_that_waits_for_the_server_says_so_and_yields_to_a_later_one(viewer):
    viewer.open(FACTS, view="time", at=at(333))
    settle(viewer)
    held = []
    viewer.page.route("**/api/v1/timeline/stop?*", lambda route: held.append(route), times=1)
    with viewer.page.expect_request("**/api/v1/timeline/stop?*"):
        viewer.button("This version").click()
    expect(viewer.page.locator("#viewer")).to_have_attribute("data-state", "loading")
    viewer.button("All in a range").click()
    held[0].continue_()
    assert settle(viewer)["view"] == "range"


def test_a_dataset_with_no_version_yet_stays_in_the_time_view(viewer):
    viewer.open(FACTS, at="2020-01-01T00:00:00Z")
    for _ in range(2):
        viewer.button("This version").click()
        viewer.ready()
    expect(viewer.button("As of a time")).to_have_attribute("aria-pressed", "true")


def test_an_output_that_was_not_written_is_described_as_of_the_failure(viewer):
    viewer.open("run:build-4", timeline=FACTS, select=FACTS)
    expect(viewer.panel).to_contain_text("version 3 of 5")
    expect(viewer.panel).to_contain_text("as of 1 Mar 2026 06:55:00")


def test_a_copied_link_stays_and_back_skips_nothing_when_new_events_come(page, server):
    server.post_events(night(1) + night(2))
    viewer, links = Viewer(page, server), []
    for view in ("time", "range"):
        links.append(copied_link(viewer.open(FACTS, view=view)))
    viewer.open(f"{FACTS}@101").step("End")
    server.post_events(night(3))
    viewer.expect_version(FACTS, "103")
    viewer.button("Upstream").click()
    expect(viewer.card(REVENUE)).to_have_count(0)

    page.go_back()
    expect(viewer.button("Both")).to_have_attribute("aria-pressed", "true")
    viewer.ready().expect_version(FACTS, "103")
    for link in links:
        assert parse_qs(urlsplit(link).query).keys() & {"at", "to"}
        page.goto(link)
        viewer.ready().expect_version(FACTS, "102")
