"""Two graphs in one picture, and the marks of impact."""

from tests.support.core import generate_events, landmarks
from tests.support.events import at, captured, dataset, ingest, run
from tests.support.pictures import BIKESHOP, RENTALS, assert_still, badges, card, versions


def marked_edges(picture, mark):
    cards = picture.cards
    return {(cards[edge.origin].name, cards[edge.destination].name) for edge in picture.edges if mark in edge.marks}


def test_dbt_blames_fct_rentals_and_ties_each_change_to_its_card(client, draw):
    ingest(captured("dbt-duckdb.jsonl"))
    stops = versions(client, RENTALS)
    first, second, third = (draw(stop, compare="previous", freshness=False) for stop in stops)
    assert_still([first, second, third])
    assert (first.comparison.baseline, first.comparison.changes, badges(first)) == (None, [], {})
    assert first.comparison.note.startswith("There is nothing to compare with")
    assert (second.comparison.baseline, second.comparison.reason) == (stops[0], "previous")
    tied = {change.kind: change.cards for change in second.comparison.changes}
    assert tied["column_added"] == [RENTALS]
    assert tied["input_added"] == [card(second, "stg_stations").id]
    shown = {card.id: [tag.text for tag in card.badges] for card in second.cards if card.badges}
    assert shown == {
        RENTALS: ["+1 column"],
        tied["input_added"][0]: ["new input"],
        tied["sql_changed"][0]: ["SQL changed"],
    }
    listed = client.get("/api/v1/diff", {"to": stops[1]}).json()["changes"]
    assert [change.summary for change in second.comparison.changes] == [change["summary"] for change in listed]
    assert [(row.id, row.marks) for row in card(second, "fct_rentals").rows] == [
        (stops[0], ("baseline",)),
        (stops[1], ()),
    ]


def switch_inputs():
    ingest(
        run("o", "make_old", 0, 1, ["source"], ["old"]),
        run("a", "build", 2, 3, ["kept", "old"], [dataset("t", rows=1000)]),
        run("b", "build", 12, 13, ["kept", "new"], [dataset("t", rows=380)]),
    )


def test_added_and_removed_cards_share_a_picture_in_both_views(draw):
    switch_inputs()
    for picture in (
        draw("dataset:db:t@latest", compare="previous"),
        draw("dataset:db:t", compare="previous"),
        draw("dataset:db:t", compareAt=at(5), direction="downstream"),
        draw("run:b", compare="run:a"),
    ):
        assert picture.stable
        assert badges(picture) == {"t": ["rows −62%"], "new": ["new input"], "old": ["no longer read"]}
        sides = {card.name: mark for card in picture.cards for mark in card.marks if mark in ("added", "removed")}
        assert sides == {"new": "added", "old": "removed", "make_old": "removed", "source": "removed"}
        assert marked_edges(picture, "added") == {("new", "build")}
        assert marked_edges(picture, "removed") == {("source", "make_old"), ("make_old", "old"), ("old", "build")}
    assert [row.marks for row in card(picture, "build").rows] == [("baseline",), ()]


def test_a_range_or_an_unknown_baseline_is_refused(get):
    switch_inputs()
    assert get("dataset:db:t", compare="previous", to=at(20)).status_code == 400
    assert get("dataset:db:t@latest", compare="dataset:db:nope").status_code == 404


def test_impact_marks_rows_by_fate_and_moves_nothing(client, draw):
    ingest(captured("dbt-duckdb.jsonl"))
    bikes = versions(client, BIKESHOP + "main_staging.stg_bikes")[1]
    picture = draw(bikes, impact=True)
    assert_still([picture, draw(bikes)])
    fates = [(card.title, row.fate) for card in picture.cards for row in card.rows if row.fate]
    assert len(fates) == 5
    assert {title for title, fate in fates if fate == "current"} == {"daily_revenue", "monthly_revenue"}
    assert badges(picture, "impact")["daily_revenue"] == ["affected"]


def test_the_demos_bad_load_stands_out_even_beyond_the_depth(draw):
    ingest(list(generate_events()))
    dashboard = landmarks.START_NODE_ID + "@latest"
    picture = draw(dashboard, compare="previous", direction="upstream")
    cards = {card.id: card for card in picture.cards}
    assert picture.comparison.changes[0].cards == [landmarks.BAD_LOAD_NODE_ID]
    assert cards[landmarks.BAD_LOAD_NODE_ID].badges[0].text.startswith("rows −")
    assert "failed-test" in cards[landmarks.FAILED_TEST_NODE_ID].rows[-1].marks
    near = draw(dashboard, compare="previous", depth=1).comparison
    assert near.changes[0].cards == []
    assert near.note.endswith("outside this picture.")
