"""The slider on the real /graph page."""

import re
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.slider_page import CROWD, DAILY, DAY, Strip, centre, histories, write
from tests.support.accessibility import assert_accessible
from tests.support.browser import open_page
from tests.support.events import at


@pytest.fixture(scope="module")
def history_server(start_module_server):
    server = start_module_server()
    server.post_events(histories())
    return server


@pytest.fixture
def strip(page, history_server):
    return Strip(page, history_server)


def test_keys_and_buttons_step_through_versions(strip):
    strip.open(DAILY).stands_on(20)
    expect(strip.slider).to_have_attribute("aria-valuemin", "1")
    expect(strip.slider).to_have_attribute("aria-valuemax", "20")
    expect(strip.slider).to_have_attribute("aria-valuetext", re.compile("^20 Mar 2026 02:00:00 UTC, version 20 of 20"))
    steps = {"ArrowLeft": 19, "PageDown": 9, "ArrowUp": 10, "Home": 1, "PageUp": 11, "ArrowDown": 10, "End": 20}
    for key, number in steps.items():
        strip.slider.press(key)
        strip.stands_on(number)
    expect(strip.button("Next version")).to_be_disabled()
    strip.button("Previous version").dblclick()
    strip.stands_on(18)
    strip.button("Next version").click()
    strip.stands_on(19)
    strip.page.go_back()
    strip.stands_on(18)


def test_a_click_or_a_drag_snaps_to_a_stop_and_makes_one_history_entry(strip):
    strip.open(DAILY)
    x, y = strip.dot(4)
    strip.page.mouse.click(x + 12, y - 20)
    strip.stands_on(4)
    assert centre(strip.slider) == pytest.approx((x, y), abs=1)
    expect(strip.slider).to_be_focused()
    strip.drag(centre(strip.slider), strip.dot(16))
    strip.stands_on(16)
    strip.page.go_back()
    strip.stands_on(4)


def test_bars_and_marks_tell_what_happened(strip):
    strip.open(DAILY)
    heights = strip.root.locator(".slider-bar").evaluate_all("bars => bars.map(bar => bar.height.baseVal.value)")
    assert heights == pytest.approx([max(1.5, heights[-1] * day / 20) for day in range(1, 21)], rel=1e-3)
    expect(strip.root).to_contain_text("bars: rows written")
    expect(strip.marks("failed")).to_have_count(2)
    assert len({strip.marks(kind).first.get_attribute("d") for kind in ("schema", "sql", "failed")}) == 3
    for kind, words in {"schema": "600 rows · schema changed", "sql": "SQL changed", "failed": "Run crash"}.items():
        strip.page.mouse.move(*centre(strip.marks(kind).first))
        expect(strip.root.locator(".slider-tooltip")).to_contain_text(words)


def test_a_failure_leads_to_its_run_and_steps_go_on_from_there(strip):
    strip.open(DAILY)
    strip.page.mouse.click(*centre(strip.marks("failed").first))
    strip.expect_query(nodeId="run:crash", timeline=DAILY)
    strip.page.reload()
    expect(strip.readout).to_contain_text("9 Mar 2026 14:00:00 UTC · failed attempt")
    strip.slider.press("ArrowLeft")
    strip.stands_on(9)
    strip.page.go_back()
    expect(strip.readout).to_contain_text("failed attempt")
    strip.slider.press("ArrowRight")
    strip.stands_on(10)


def test_jumps_find_changes_and_failures(strip):
    strip.open(DAILY)
    for number in (14, 6):
        strip.button("Previous change").click()
        strip.stands_on(number)
    strip.slider.press("[")
    expect(strip.notice).to_have_text("There is no earlier change of schema or SQL.")
    for run_id in ("crash", "halted"):
        strip.button("Next failure").click()
        strip.expect_query(nodeId=f"run:{run_id}")
    strip.slider.press("{")
    strip.expect_query(nodeId="run:crash")
    strip.slider.press("]")
    strip.stands_on(14)


def test_a_jobs_stops_are_its_runs(strip):
    strip.open("job:etl:make_daily")
    expect(strip.readout).to_contain_text("run 22 of 22")
    expect(strip.marks("failed")).to_have_count(2)
    strip.button("Previous failure").click()
    expect(strip.readout).to_contain_text("run 19 of 22 · aborted")
    strip.button("Previous run").click()
    strip.expect_query(nodeId="run:daily-0017")


def test_play_runs_to_the_newest_and_can_be_paused(strip):
    strip.open(f"{DAILY}@v18")
    strip.button("Play").click()
    strip.stands_on(20)
    expect(strip.button("Play")).to_be_visible()
    strip.page.go_back()
    strip.stands_on(18)

    strip.slider.press("End")
    strip.stands_on(20)
    strip.page.clock.install()
    strip.page.clock.pause_at(2**41)
    strip.slider.press("Space")
    expect(strip.slider).to_have_attribute("aria-valuenow", "1")
    strip.button("Pause").click()
    strip.page.clock.run_for(5000)
    strip.stands_on(1)


def test_a_typed_date_finds_its_version_and_a_bad_one_is_explained(strip):
    strip.open(DAILY)
    for text, number in {"2026-03-05": 5, "8 March 2026 01:59": 7, "12 Mar 2026 02:00:00 UTC": 12}.items():
        strip.type_date(text)
        strip.stands_on(number)
    for text, words in {"<b>soon</b>": "“<b>soon</b>” is not a date", "2026-02-30": "not on the calendar"}.items():
        strip.type_date(text)
        expect(strip.notice).to_contain_text(words)
        expect(strip.root.get_by_label("Go to date")).to_have_attribute("aria-invalid", "true")
    strip.stands_on(12)
    strip.type_date("2020-01-01")
    expect(strip.notice).to_have_text("No version is that early. This is the first.")


def test_the_axis_and_typed_dates_follow_the_chosen_zone(browser, history_server):
    with open_page(browser, timezone_id="America/New_York") as page:
        strip = Strip(page, history_server).open(DAILY, view="time")
        strip.button("Local").click()
        expect(strip.root.locator(".slider-zone")).to_have_text("EDT")
        typed = {
            "2026-03-04 21:00": "05T02:00",
            "12 Mar 2026 09:00:00 EDT": "12T13:00",
            "2026-03-04 21:00+05:30": "04T15:30",
        }
        for text, instant in typed.items():
            strip.type_date(text)
            strip.expect_query(at=f"2026-03-{instant}:00Z")
        strip.type_date("2026-03-08 02:30")
        expect(strip.notice).to_contain_text("clocks went forward")
        strip.type_date("2026-03-09")
        strip.expect_query(at="2026-03-10T03:59:59.999999Z")
        midnight = strip.ticks.filter(has_text=re.compile("^1[01] Mar")).first
        strip.type_date(f"{midnight.text_content()} 2026 00:00")
        assert centre(strip.slider)[0] == pytest.approx(centre(midnight)[0], abs=1)


def test_as_of_a_time_takes_any_instant_and_keys_step_between_stops(strip):
    strip.open(DAILY, view="time")
    (left, y), (right, _) = strip.dot(3), strip.dot(4)
    strip.page.mouse.click((left + right) / 2, y)
    strip.expect_version(DAILY, "v3")
    expect(strip.page).to_have_url(re.compile(r"at=2026-03-03T1[34]:"))
    for key, minute in (("ArrowRight", 3 * DAY + 120), ("ArrowLeft", 2 * DAY + 120), ("Home", 120)):
        strip.slider.press(key)
        strip.expect_query(at=at(minute))
    strip.button("Next failure").click()
    strip.expect_query(at=at(8 * DAY + 840))
    strip.drag(centre(strip.slider), (1399, y))
    strip.expect_query(at=None)
    expect(strip.readout).to_have_text("Latest · version 20 of 20")


def test_a_range_has_two_handles_that_never_cross(strip):
    strip.open(DAILY, view="range")
    start, end = strip.handles.all()
    strip.drag(centre(start), strip.dot(5))
    strip.drag(centre(end), strip.dot(8))
    strip.expect_query(**{"from": at(4 * DAY + 120), "to": at(7 * DAY + 120)})
    expect(start).to_have_attribute("aria-valuetext", "5 Mar 2026 02:00:00 UTC")
    start.press("ArrowRight")
    strip.expect_query(**{"from": at(5 * DAY + 120)})
    start.press("PageUp")
    strip.expect_query(**{"from": at(7 * DAY + 120), "to": at(7 * DAY + 120)})
    strip.type_date("2026-03-02", "To (UTC)")
    expect(strip.notice).to_contain_text("before the start of the range")
    strip.type_date("2026-03-02", "From (UTC)")
    strip.expect_query(**{"from": at(DAY)})
    assert_accessible(strip.page)
    start.press("Home")
    end.press("End")
    strip.expect_query(**{"from": None, "to": None, "view": "range"})


def test_it_zooms_and_pans_and_follows_its_handle(strip):
    strip.open(DAILY)
    strip.choose_span("Last 7 days")
    expect(strip.dots).to_have_count(8)
    expect(strip.marks("schema")).to_have_count(0)
    for _ in range(3):
        strip.button("Show earlier times").click()
    expect(strip.marks("schema")).to_have_count(1)
    expect(strip.slider).to_have_class(re.compile("away"))
    strip.slider.press("ArrowLeft")
    expect(strip.slider).not_to_have_class(re.compile("away"))
    expect(strip.marks("sql")).to_have_count(1)

    strip.slider.press("0")
    expect(strip.dots).to_have_count(20)
    x, y = centre(strip.marks("schema"))
    strip.page.mouse.move(x, y)
    strip.page.mouse.wheel(0, -400)
    expect(strip.marks("sql")).to_have_count(0)
    assert centre(strip.marks("schema"))[0] == pytest.approx(x, abs=3)
    axis = centre(strip.ticks.first)[1]
    strip.drag((700, axis), (600, axis))
    assert centre(strip.marks("schema"))[0] == pytest.approx(x - 100, abs=10)
    strip.button("Show more time").dblclick()
    expect(strip.root.locator("summary")).to_have_text("All history")


def test_a_very_long_history_opens_on_its_end_or_on_the_version_asked_for(page, start_server):
    server = start_server()
    server.post_events([write("vast", number, 10 * number)[1] for number in range(1, 6001)])
    strip = Strip(page, server).open("dataset:db:vast")
    strip.stands_on(6000)
    expect(strip.root.locator("summary")).to_have_text("Recent history")
    expect(strip.root).to_contain_text("5,000 versions, grouped")
    strip.choose_span("All history")
    expect(strip.root).to_contain_text("6,000 versions, grouped")
    strip.open("dataset:db:vast@v7").stands_on(7)
    expect(strip.root.locator("summary")).to_have_text("Zoomed in")
    expect(strip.slider).not_to_have_class(re.compile("away"))


def test_a_long_history_is_grouped_yet_keys_step_one_version(strip):
    strip.open("dataset:db:crowd").stands_on(CROWD)
    expect(strip.root).to_contain_text("1,500 versions, grouped")
    assert strip.dots.count() <= 500
    for _ in range(45):
        strip.slider.press("ArrowLeft")
    strip.stands_on(CROWD - 45)
    strip.page.mouse.click(*centre(strip.marks("failed")))
    strip.expect_query(nodeId="run:crowd-crash")
    strip.page.mouse.click(*centre(strip.marks("schema")))
    strip.stands_on(700)
    for _ in range(4):
        strip.button("Show less time").click()
    expect(strip.root).not_to_contain_text("grouped")
    expect(strip.root.locator(".current")).to_have_count(1)


def test_stops_that_tie_or_bunch_can_each_be_clicked_and_keep_their_microseconds(strip):
    strip.open("dataset:db:bunched")
    places = [strip.dot(number) for number in range(1, 8)]
    assert all(later[0] - earlier[0] >= 10 for earlier, later in pairwise(places))
    for number in range(2, 7):
        strip.page.mouse.click(*places[number - 1])
        strip.stands_on(number)
    strip.button("As of a time").click()
    expect(strip.readout).to_contain_text("As of")
    strip.expect_query(at="2026-03-20T00:00:00.000002Z")
    for time, label in (("2026-03-20T00:00:00.000001Z", "v5"), (at(10 * DAY), "v4"), (at(0), "v1")):
        strip.slider.press("ArrowLeft")
        strip.expect_query(at=time)
        strip.expect_version("dataset:db:bunched", label)


def test_one_version_none_and_undated_ones(strip):
    strip.open("dataset:db:single").stands_on(1)
    expect(strip.root).to_contain_text("bars: duration")
    for name in ("Previous version", "Play", "Next version"):
        expect(strip.button(name)).to_be_disabled()

    strip.open("dataset:db:unwritten")
    expect(strip.root).to_contain_text("No version has been reported yet")
    strip.drag(centre(strip.slider), (700, centre(strip.slider)[1]))
    expect(strip.page).to_have_url(re.compile("at=2026-03-01T1[12]"))

    strip.open("dataset:db:undated")
    expect(strip.ticks.first).to_contain_text("1 Mar")
    strip.page.mouse.click(*strip.dot(1))
    strip.stands_on(1)
    expect(strip.readout).to_contain_text("Undated · version 1 of 3")


def test_neighbours_are_fetched_ahead(strip):
    previous = strip.server.get("/api/v1/timeline/stop", params={"nodeId": f"{DAILY}@v9"}).json()["nodeId"]
    with strip.page.expect_request(re.compile(f"/api/v1/graph.*{previous.partition('@')[2]}")):
        strip.open(f"{DAILY}@v10")


def test_a_slow_reply_never_wins_over_a_newer_move(strip):
    strip.open(DAILY)
    held = []
    strip.page.route("**/timeline/nearest?*", lambda route: held.append(route))
    with strip.page.expect_request("**/timeline/nearest?*"):
        strip.button("Previous change").click()
    strip.page.mouse.click(*strip.dot(3))
    strip.stands_on(3)
    with strip.page.expect_event("requestfinished", lambda request: "/nearest" in request.url):
        held[0].continue_()
    strip.slider.press("ArrowRight")
    strip.stands_on(4)
    strip.page.go_back()
    strip.stands_on(3)


def test_a_history_that_fails_to_load_says_so_and_tries_again(strip):
    failing = re.compile(r"/api/v1/timeline\?")
    strip.page.route(failing, lambda route: route.fulfill(status=503, json={"message": "The database is busy."}))
    strip.go(DAILY)
    expect(strip.notice).to_contain_text("The database is busy. Trying again")
    strip.page.unroute(failing)
    expect(strip.dots).to_have_count(20)
    expect(strip.notice).to_be_empty()


def test_new_versions_are_followed_only_from_the_newest_stop(page, server):
    server.post_events(write("daily", 1, 10) + write("daily", 2, 20))
    strip = Strip(page, server).open(f"{DAILY}@v2")

    def add(number):
        server.post_events(write("daily", number, 10 * number))
        expect(strip.dots).to_have_count(number)
        expect(strip.slider).to_have_attribute("aria-valuemax", str(number))

    add(3)
    strip.stands_on(2)
    strip.slider.press("ArrowRight")
    expect(strip.button("Live")).to_have_attribute("aria-pressed", "true")
    add(4)
    strip.stands_on(4)
    strip.expect_query(nodeId=server.get("/api/v1/timeline/stop", params={"nodeId": DAILY}).json()["stop"]["nodeId"])
    strip.button("Live").click()
    add(5)
    strip.stands_on(4)


def test_polling_pauses_while_hidden_and_survives_a_restart(page, start_server):
    server = start_server()
    server.post_events(write("daily", 1, 10))
    page.clock.install()
    strip = Strip(page, server).open(DAILY)
    set_hidden = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(set_hidden, True)
    polls = []
    page.wait_for_load_state("networkidle")
    page.on("request", lambda request: polls.append(request.url) if "/revision" in request.url else None)
    page.clock.run_for(10_000)
    server.stop()
    assert polls == []
    page.evaluate(set_hidden, False)
    expect(strip.notice).to_contain_text("The server cannot be reached")

    again = start_server(data_dir=server.data_dir, command=("serve", "--port", urlsplit(server.url).port))
    again.post_events(write("daily", 2, 20))
    strip.stands_on(2)
    expect(strip.notice).to_be_empty()
