"""Pointing at, selecting, refocusing and expanding cards."""

from playwright.sync_api import expect

from tests.browser.viewer_story import (
    BUILD,
    FACTS,
    HOSTILE_JOB,
    HOSTILE_NAME,
    HUB,
    HUGE_LABEL,
    LOAD,
    LONG_NAME,
    RAW,
    REPORT,
    REVENUE,
    STAGED,
    STATIONS,
)


def test_hovering_lights_the_path_to_the_focus(viewer):
    viewer.open(FACTS)
    viewer.button("Fit to the window").click()
    viewer.card(RAW).hover()
    expect(viewer.canvas.locator(".edge.lit")).to_have_count(4)
    assert viewer.drawn(".card.lit") == {RAW, LOAD, STAGED, BUILD, FACTS}
    viewer.card(REVENUE).hover()
    expect(viewer.canvas.locator(".edge.lit")).to_have_count(2)
    assert viewer.drawn(".card.lit") == {FACTS, REPORT, REVENUE}
    viewer.status.hover()
    expect(viewer.canvas.locator(".lit")).to_have_count(0)


def test_a_card_beside_the_flow_lights_its_way_to_the_focus(viewer):
    viewer.open(STAGED, depth=1, select=STATIONS)
    assert viewer.drawn(".card.lit") == {STATIONS, BUILD, STAGED}


def test_the_panel_shows_the_focus_then_the_selection_and_follows_it(viewer):
    viewer.open(FACTS, depth=1)
    title = viewer.panel.get_by_role("heading").first
    expect(title).to_contain_text("facts")
    viewer.click(BUILD)
    expect(viewer.panel).to_contain_text("build-6")
    viewer.step("ArrowLeft")
    expect(viewer.panel).to_contain_text("build-5")
    assert viewer.drawn(".card.selected") == {BUILD}
    viewer.canvas.click(position={"x": 300, "y": 70})
    expect(title).to_contain_text("facts")
    assert "select" not in viewer.query()


def test_a_click_brings_back_a_hidden_panel(viewer):
    viewer.open(FACTS, depth=1)
    viewer.button("Panel").click()
    expect(viewer.panel).to_be_hidden()
    viewer.click(BUILD)
    expect(viewer.panel).to_be_visible()
    expect(viewer.panel).to_contain_text("build-6")


def test_a_double_click_refocuses_on_the_version_that_was_drawn(viewer):
    viewer.open(f"{FACTS}@103", depth=1)
    version = viewer.card(STAGED).locator("[data-row]").get_attribute("data-row")
    viewer.click(STAGED, click_count=2)
    expect(viewer.page.locator("#viewer")).to_have_attribute("data-focus", version)
    assert viewer.query() == {"nodeId": [version], "depth": ["1"]}
    assert "run:load-3" in viewer.row_ids()


def test_a_chip_expands_in_place_and_collapses(viewer):
    edge, further = "dataset:db:chain_5", "dataset:db:chain_4"
    viewer.open("dataset:db:chain_6", depth=1)
    before = viewer.corners()
    assert further not in before
    viewer.card(edge).get_by_text("+1").click(force=True)
    expect(viewer.card(further)).to_be_attached()
    assert viewer.corners()[edge] == before[edge]
    viewer.card(edge).locator("[data-collapse]").click()
    expect(viewer.card(further)).not_to_be_attached()
    assert viewer.corners() == before


def test_2000_readers_show_as_a_few_and_a_searchable_rest(viewer):
    viewer.open(HUB)
    expect(viewer.cards).to_have_count(2 + 12)
    viewer.card(HUB).locator("[data-expand=downstream]", has_text="+1,988").click()
    picker = viewer.page.get_by_role("dialog", name="Jobs that read hub")
    expect(picker).to_contain_text("50 of 2,000 jobs")
    picker.get_by_role("button", name="More").click()
    expect(picker.get_by_role("checkbox")).to_have_count(100)
    picker.get_by_role("textbox").fill("no such")
    expect(picker).to_contain_text("No job matches")
    picker.get_by_role("textbox").fill("1234")
    picker.get_by_label("reader_1234").check()
    expect(viewer.card("job:etl:reader_1234")).to_be_attached()
    assert viewer.is_on_screen("job:etl:reader_1234")
    viewer.page.keyboard.press("Escape")
    expect(picker).to_be_hidden()
    viewer.card(HUB).locator("[data-collapse=downstream]").click()
    expect(viewer.cards).to_have_count(2 + 12)


def test_many_runs_of_one_job_share_a_card_that_opens(viewer):
    viewer.open("dataset:db:rates")
    card = viewer.card("job:etl:convert")
    expect(card).to_contain_text("12 runs")
    viewer.card("dataset:db:rates").get_by_text("+18").click(force=True)
    viewer.page.get_by_role("dialog").get_by_label("convert").check()
    viewer.button("Close").click()
    expect(card).to_contain_text("30 runs")
    card.locator("[data-more]").click()
    expect(card.locator("[data-row]")).to_have_count(30)
    card.locator("[data-row='run:convert-3']").click()
    expect(viewer.panel).to_contain_text("convert-3")
    expect(viewer.canvas.locator(".edge.lit")).to_have_count(1)
    viewer.button("Fit to the window").click()
    card.locator("[data-fewer]").click()
    expect(card.locator("[data-more]")).to_be_visible()


def test_the_keyboard_walks_selects_expands_and_refocuses(viewer):
    viewer.open(FACTS, depth=1)
    keyboard = viewer.page.keyboard
    viewer.canvas.focus()
    keyboard.press("ArrowLeft")
    assert viewer.canvas.get_attribute("aria-activedescendant") == viewer.card(BUILD).get_attribute("id")
    keyboard.press("Enter")
    expect(viewer.panel).to_contain_text("build-6")
    keyboard.press("ArrowLeft")
    keyboard.press("ArrowUp")
    (upper,) = viewer.drawn(".cursor")
    keyboard.press("ArrowDown")
    assert {upper} | viewer.drawn(".cursor") == {STAGED, STATIONS}
    keyboard.press("[")
    expect(viewer.cards).not_to_have_count(6)
    keyboard.press("{")
    expect(viewer.cards).to_have_count(6)
    keyboard.press("Escape")
    expect(viewer.canvas.locator(".selected")).to_have_count(0)
    keyboard.press("ArrowRight")
    keyboard.press("Shift+Enter")
    expect(viewer.page.locator("#viewer")).to_have_attribute("data-focus", "run:build-6")


def test_arrow_keys_keep_the_card_on_screen(viewer):
    viewer.open("dataset:db:chain_6")
    for _ in range(12):
        viewer.canvas.press("ArrowRight")
    assert viewer.drawn(".cursor") == {"dataset:db:chain_12"}
    assert viewer.is_on_screen("dataset:db:chain_12")


def test_find_marks_and_visits_matches(viewer):
    viewer.open("dataset:db:chain_6")
    viewer.canvas.press("f")
    viewer.page.keyboard.type("CHAIN_1")
    count = viewer.page.locator("#find-count")
    expect(count).to_have_text("1 of 4")
    assert viewer.drawn(".match") == {f"dataset:db:chain_{index}" for index in (1, 10, 11, 12)}
    assert viewer.is_on_screen("dataset:db:chain_1")
    viewer.page.keyboard.press("Shift+Enter")
    expect(count).to_have_text("4 of 4")
    assert viewer.is_on_screen("dataset:db:chain_12")
    viewer.page.keyboard.type("zz")
    expect(count).to_have_text("No match")
    viewer.page.keyboard.press("Escape")
    expect(viewer.canvas).to_be_focused()


def test_hostile_and_long_names_stay_text_and_a_huge_label_stays_exact(viewer):
    hostile, tooltip = f"dataset:数据:{HOSTILE_NAME}", viewer.page.get_by_role("tooltip")
    viewer.open(hostile)
    viewer.expect_version(hostile, HUGE_LABEL)
    for node_id, name in (
        (hostile, HOSTILE_NAME),
        (f"job:etl:{HOSTILE_JOB}", HOSTILE_JOB),
        (f"dataset:db:{LONG_NAME}", LONG_NAME),
    ):
        viewer.card(node_id).hover()
        expect(tooltip.locator("strong")).to_have_text(name)
    viewer.click(hostile, click_count=2)
    viewer.button("Table").click()
    viewer.page.reload()
    expect(viewer.button(HOSTILE_NAME)).to_be_visible()
    expect(viewer.page.locator("#graph-table")).to_contain_text(f"@{HUGE_LABEL}")
    assert viewer.page.evaluate("window.attacked") is None
    expect(viewer.page.locator("#viewer img, #viewer script")).to_have_count(0)


def test_the_picker_offers_no_more_of_a_search_that_has_been_replaced(viewer):
    viewer.open(HUB)
    viewer.card(HUB).locator("[data-expand=downstream]").click()
    picker = viewer.page.get_by_role("dialog", name="Jobs that read hub")
    expect(picker.get_by_role("button", name="More")).to_be_visible()
    viewer.page.route("**/api/v1/neighbours?*", lambda route: route.abort())
    picker.get_by_role("textbox").fill("12")
    expect(picker).to_contain_text("Type to try again")
    assert picker.get_by_role("button", name="More").is_hidden()


def test_a_long_name_fits_its_card_in_a_wider_font(viewer):
    """DejaVu Sans is what a Linux without Arial or Liberation Sans falls back to."""
    node_id = f"dataset:db:{LONG_NAME}"
    viewer.open(node_id, depth=1)
    viewer.page.locator(".sheet").evaluate("sheet => { sheet.style.fontFamily = 'DejaVu Sans' }")
    card = viewer.card(node_id)
    expect(card.locator(".title")).to_contain_text("…")
    title, outline = (card.locator(part).bounding_box() for part in (".title", ".outline"))
    assert title["x"] + title["width"] < outline["x"] + outline["width"]


def test_the_legends_badges_hold_their_words_in_a_wider_font(viewer):
    viewer.open(f"dataset:db:{LONG_NAME}", depth=1)
    viewer.menu("Legend")
    badge = viewer.page.locator(".legend .tag", has_text="history cut")
    badge.evaluate("badge => { badge.style.fontFamily = 'DejaVu Sans' }")
    words, outline = (badge.locator(part).bounding_box() for part in ("text", "rect"))
    assert words["width"] < outline["width"]


def test_find_reaches_into_a_folded_group_and_chips_stay_when_zoomed_out(viewer):
    viewer.open(FACTS, group="schema", folded="true")
    viewer.page.get_by_label("Find in graph").fill("stations")
    expect(viewer.page.locator("#find-count")).to_have_text("1 of 1, Enter opens")
    viewer.page.keyboard.press("Enter")
    expect(viewer.canvas.locator(".match")).to_have_attribute("data-node", "dataset:db:staging.stations")

    viewer.open("dataset:db:chain_0", depth=10)
    viewer.button("Fit to the window").click()
    expect(viewer.canvas.locator(".sheet")).to_have_attribute("data-detail", "titles")
    expect(viewer.card("dataset:db:chain_10").locator("[data-expand=downstream]")).to_be_visible()


def test_a_graph_opens_with_its_focus_and_direct_neighbours_whole_on_screen(viewer):
    viewer.page.set_viewport_size({"width": 1280, "height": 640})
    viewer.open(HUB)
    assert len(viewer.drawn()) == 14
    assert all(viewer.is_on_screen(card) for card in viewer.drawn())
