"""Scrubbing, the address, the history, slow replies and failures."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.browser.viewer_story import BUILD, FACTS, LOAD, STAGED, STATIONS, night
from tests.support.events import FIXTURES, at, job_event
from tests.support.viewer_page import Viewer

GRAPH_API = "**/api/v1/graph?*"


def hold_requests(viewer):
    held = []
    viewer.page.route(GRAPH_API, lambda route: held.append(route))
    return held


def wait_for(viewer, condition):
    for _ in range(400):
        if condition():
            return
        viewer.page.wait_for_timeout(25)
    raise AssertionError("The page never got there")


def scrub(viewer, steps=12):
    """Press on the slider's handle and drag it to the left end, without letting go."""
    expect(viewer.page.locator("#slider")).to_have_attribute("data-state", "ready")
    handle = viewer.slider.bounding_box()
    y = handle["y"] + handle["height"] / 2
    viewer.page.mouse.move(handle["x"] + handle["width"] / 2, y)
    viewer.page.mouse.down()
    viewer.page.mouse.move(2, y, steps=steps)


def test_an_uploaded_file_is_scrubbed_through_the_versions_that_the_api_gives(page, server):
    page.goto(f"{server.url}/upload")
    page.get_by_label("Choose files").set_input_files(FIXTURES / "dbt-duckdb.jsonl")
    expect(page.get_by_role("link", name="Open the graph")).to_be_visible()
    page.get_by_role("link", name="Datasets", exact=True).click()
    page.get_by_role("link", name=re.compile(r"\bfct_rentals$")).first.click()
    viewer = Viewer(page, server).ready()

    seen, input_counts = [], []
    for key in (None, "ArrowLeft", "ArrowLeft"):
        if key:
            viewer.step(key)
        version = viewer.canvas.locator(".card.focus [data-row]").get_attribute("data-row")
        graph = server.get("/api/v1/lineage", params={"nodeId": version}).json()["graph"]
        nodes = {node["id"]: node for node in graph}
        assert {row for row in viewer.row_ids() if row.startswith("run:") or "@" in row} == set(nodes)
        uuid = nodes[version]["data"]["version"]
        expect(viewer.canvas.locator(".card.focus .version")).to_have_text(f"@{uuid[:8]}")
        seen.append(uuid)
        input_counts.append(len(nodes[nodes[version]["inEdges"][0]["origin"]]["inEdges"]))
    assert len(set(seen)) == 3
    assert input_counts == [3, 3, 2]
    assert viewer.query()["nodeId"] == [version]


def test_a_step_moves_no_card_and_keeps_pan_and_zoom(viewer):
    viewer.open(f"{FACTS}@103")
    viewer.button("Zoom in").click()
    viewer.canvas.press("Shift+ArrowDown")
    before = viewer.corners()
    viewer.card(FACTS).evaluate("card => card.isTheSame = true")
    viewer.step("ArrowLeft")
    viewer.expect_version(FACTS, "102")
    after = viewer.corners()
    assert STATIONS in before.keys() - after.keys()
    assert after.items() <= before.items()
    assert viewer.card(FACTS).evaluate("card => card.isTheSame")


def test_a_failed_attempt_is_a_stop_of_the_dataset_even_after_a_reload(viewer):
    viewer.open(f"{FACTS}@105")
    before = viewer.corners()
    viewer.step("{")
    assert "run:build-4" in viewer.row_ids()
    assert viewer.corners().items() <= before.items()
    viewer.page.reload()
    viewer.ready().step("ArrowLeft")
    viewer.expect_version(FACTS, "103")
    assert viewer.query()["nodeId"][0].startswith(f"{FACTS}@")


def test_back_forward_and_reload_restore_everything(viewer):
    def look():
        viewer.ready()
        return viewer.query(), viewer.row_ids(), viewer.drawn(".selected")

    viewer.open(FACTS, depth=1)
    looks = [look()]
    for act in (
        lambda: viewer.step("ArrowLeft"),
        lambda: viewer.click(BUILD),
        lambda: viewer.card(STAGED).locator("[data-expand=upstream]").click(),
        lambda: viewer.button("Upstream").click(),
    ):
        act()
        looks.append(look())
    assert "run:load-5" in looks[-1][1]
    viewer.page.reload()
    assert look() == looks[-1]
    for earlier in reversed(looks[:-1]):
        viewer.page.go_back()
        assert look() == earlier
    viewer.page.go_forward()
    assert look() == looks[1]


def test_a_drag_makes_one_history_entry(viewer):
    viewer.open(FACTS)
    entries = viewer.page.evaluate("history.length")
    scrub(viewer)
    viewer.expect_version(FACTS, "101")
    viewer.page.mouse.up()
    assert viewer.page.evaluate("history.length") == entries + 1
    viewer.page.reload()
    viewer.expect_version(FACTS, "101")
    viewer.page.go_back()
    viewer.expect_version(FACTS, "106")


def test_play_makes_one_history_entry(viewer):
    viewer.open(f"{FACTS}@103")
    entries = viewer.page.evaluate("history.length")
    viewer.button("Play").click()
    viewer.expect_version(FACTS, "106")
    assert viewer.page.evaluate("history.length") == entries + 1


def test_a_plain_link_follows_new_versions_and_a_copied_one_stays(page, server):
    server.post_events(night(1))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    live = Viewer(page, server).open(FACTS, select=LOAD)
    live.button("Copy link").click()
    expect(page.locator("#toast")).to_contain_text("Link copied")
    link = page.evaluate("navigator.clipboard.readText()")
    pinned = Viewer(page.context.new_page(), server)
    pinned.page.goto(link)
    pinned.expect_version(FACTS, "101")
    stops = pinned.slider.get_attribute("aria-valuemax")

    server.post_events(night(2))
    live.expect_version(FACTS, "102")
    assert live.query()["nodeId"] == [FACTS]
    expect(pinned.slider).not_to_have_attribute("aria-valuemax", stops)
    pinned.ready().expect_version(FACTS, "101")
    assert pinned.drawn(".selected") == {LOAD}


def test_without_a_clipboard_the_link_is_offered_as_text(viewer):
    viewer.page.add_init_script("delete Navigator.prototype.clipboard")
    viewer.open(FACTS).button("Copy link").click()
    link = viewer.page.get_by_label("Link", exact=True)
    expect(link).to_be_focused()
    assert parse_qs(urlsplit(link.input_value()).query)["nodeId"][0].startswith(f"{FACTS}@")


def test_the_next_stop_is_fetched_ahead(viewer):
    finished = []
    viewer.page.on("requestfinished", lambda request: "/api/v1/graph?" in request.url and finished.append(request))
    viewer.open(FACTS)
    wait_for(viewer, lambda: len(finished) >= 2)
    hold_requests(viewer)
    viewer.step("ArrowLeft")
    viewer.expect_version(FACTS, "105")


def test_a_slow_reply_never_paints_over_a_newer_one(viewer):
    viewer.open(FACTS)
    viewer.page.wait_for_load_state("networkidle")
    held = hold_requests(viewer)
    viewer.button("Upstream").click()
    wait_for(viewer, lambda: any("upstream" in route.request.url for route in held))
    assert len(viewer.drawn()) == 9, "the old picture stays up"
    viewer.button("Downstream").click()
    wait_for(viewer, lambda: "downstream" in held[-1].request.url)
    slow, newer = held[-2:]
    newer.continue_()
    expect(viewer.cards).to_have_count(3)
    with viewer.page.expect_event("requestfinished", lambda request: request == slow.request):
        slow.continue_()
    viewer.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert len(viewer.drawn()) == 3


def test_a_fast_drag_piles_up_no_requests_and_ends_on_its_last_stop(viewer):
    viewer.open("job:etl:convert")
    held = hold_requests(viewer)
    scrub(viewer, steps=30)
    viewer.page.mouse.up()
    assert viewer.query()["nodeId"] == ["run:convert-1"]
    assert 1 <= len(held) <= 2
    viewer.page.route(GRAPH_API, lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(viewer.page.locator("#viewer")).to_have_attribute("data-focus", "run:convert-1")


def test_a_dead_server_is_reported_and_retried(viewer):
    viewer.open(FACTS)
    viewer.page.route(GRAPH_API, lambda route: route.abort())
    viewer.button("Downstream").click()
    expect(viewer.failure).to_contain_text("The server could not be reached")
    assert STAGED in viewer.drawn()
    viewer.page.unroute(GRAPH_API)
    viewer.failure.get_by_role("button", name="Try again").click()
    expect(viewer.failure).to_be_hidden()
    expect(viewer.cards).to_have_count(3)


def test_a_change_of_zone_leaves_a_failure_in_sight(viewer):
    viewer.open(FACTS)
    viewer.page.route(GRAPH_API, lambda route: route.abort())
    viewer.button("Downstream").click()
    expect(viewer.failure).to_be_visible()
    viewer.button("Local").click()
    expect(viewer.button("Local")).to_have_attribute("aria-pressed", "true")
    assert viewer.failure.is_visible()


def test_a_late_failure_to_switch_views_does_not_cover_a_newer_graph(viewer):
    viewer.open(FACTS, at=at(350))
    held = []
    expect(viewer.page.locator("#slider")).to_have_attribute("data-state", "ready")
    viewer.page.route("**/api/v1/timeline/stop?*", lambda route: held.append(route))
    viewer.button("This version").click()
    wait_for(viewer, lambda: any("around" not in route.request.url for route in held))
    viewer.button("Downstream").click()
    expect(viewer.cards).to_have_count(3)
    (switch,) = (route for route in held if "around" not in route.request.url)
    with viewer.page.expect_event("requestfailed"):
        switch.abort()
    viewer.page.wait_for_timeout(200)
    assert viewer.failure.is_hidden()


def test_an_unknown_id_suggests_close_names(viewer):
    viewer.go("dataset:db:marts.fcts")
    viewer.failure.get_by_role("link", name=FACTS).click()
    viewer.expect_version(FACTS, "106")


def test_an_ambiguous_id_offers_its_candidates(viewer):
    viewer.go("dataset:a:b:c")
    expect(viewer.failure.get_by_role("link")).to_have_count(2)
    viewer.failure.get_by_role("link", name="b:c", exact=True).click()
    viewer.ready()
    assert viewer.drawn() == {"job:etl:second_twin", "dataset:a:b%3Ac"}
    expect(viewer.slider).to_be_visible()


def test_a_bad_option_is_named_and_can_be_dropped(viewer):
    viewer.go(FACTS, direction="sideways")
    expect(viewer.failure).to_contain_text("direction")
    viewer.failure.get_by_role("link", name="Open it without its options").click()
    viewer.expect_version(FACTS, "106")


def test_without_a_node_the_page_helps_to_pick_one(page, server):
    page.goto(f"{server.url}/graph")
    expect(page.get_by_role("heading", name="There is nothing to draw yet")).to_be_visible()
    server.post_events([job_event("planned", 1, ["source"], ["target"])])
    page.reload()
    page.get_by_role("link", name="planned").click()
    viewer = Viewer(page, server).ready()
    assert viewer.drawn() == {"job:etl:planned", "dataset:db:source", "dataset:db:target"}
    expect(viewer.button("As of a time")).to_have_attribute("aria-pressed", "true")
    expect(viewer.status).to_contain_text("No version or run is recorded")
