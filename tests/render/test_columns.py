"""Unfolded cards and traced columns."""

import csv
import io
from xml.etree import ElementTree

import networkx as nx
import pytest

from tests.support.events import at, captured, dataset, ingest, run
from tests.support.pictures import RENTALS, assert_still, card, column_edges, lines, mapped, versions
from tests.support.sql_runs import sql_run

WIDE = "dataset:db:wide"


def test_district_and_its_path_appear_in_the_second_version(client, draw):
    ingest(captured("dbt-duckdb.jsonl"))
    query = {"columns": RENTALS, "trace": RENTALS, "traceField": "district"}
    first, second, third = (draw(version, **query) for version in versions(client, RENTALS))
    assert_still([first, second, third])
    assert "district" not in lines(card(first, "fct_rentals"), "column")
    assert (first.column_edges, first.trace.columns) == ((), 0)
    assert first.trace.note.endswith("has no column district in this version.")
    (line,) = [line for line in card(second, "fct_rentals").lines if line.field == "district"]
    assert line.marks == ("traced", "start")
    assert ("stg_stations.district", "fct_rentals.district") in column_edges(second)
    assert lines(card(second, "stg_stations"), "column") == ["district", "station_id"]
    assert lines(card(second, "stg_bikes"), "column") == ["bike_id"]  # by a join
    assert draw(second.focus, **{**query, "traceField": "rental_id"}).layout_key == second.layout_key


def test_a_wide_table_is_paged_and_filtered_in_place(draw):
    ingest(run("r", "j", 0, 1, ["raw"], [dataset("wide", columns=[f"Col{n:04}" for n in range(1000)])]))
    first = draw(WIDE, columns=WIDE)
    later = draw(WIDE, columns=WIDE, columnOffset=12)
    past_the_end = draw(WIDE, columns=WIDE, columnOffset=5000)
    filtered = draw(WIDE, columns=["dataset:db:other", WIDE], columnFilter=["", "col099"])
    nothing = draw(WIDE, columns=WIDE, columnFilter="<b>")
    assert_still([first, later, past_the_end, filtered, nothing])
    assert lines(card(first, "wide"), "column") == [f"Col{n:04}" for n in range(12)]
    assert lines(card(later, "wide"), "heading") == ["13–24 of 1,000"]
    assert (card(later, "wide").columns.previous, card(later, "wide").columns.next) == (0, 24)
    assert lines(card(past_the_end, "wide"), "column")[-1] == "Col0999"
    assert card(past_the_end, "wide").columns.next is None
    assert lines(card(filtered, "wide"), "column") == [f"Col099{n}" for n in range(10)]
    assert lines(card(nothing, "wide"), "heading") == ["0 of 1,000 match"]
    off_page = draw(WIDE, columns=WIDE, trace=WIDE, traceField="Col0500")
    assert lines(card(off_page, "wide"), "column")[-2:] == ["Col0011", "Col0500"]
    assert lines(card(draw(WIDE, columns="all"), "raw"), "heading") == ["no schema"]


def story():
    direct, joined = ("raw", "email", "DIRECT", "TRANSFORMATION", True), ("raw", "id", "INDIRECT", "JOIN", False)
    count = {"=n<b>": [("people", "hash", "DIRECT", "AGGREGATION", False)]}
    ingest(
        run("a", "hash", 0, 1, ["raw"], [mapped("people", {"hash": [direct, joined]})]),
        run("b", "count", 2, 3, ["people"], [mapped("report", count)]),
        run("c", "hash", 10, 11, ["raw"], [mapped("people", {"hash": [direct]})]),
    )
    return {"trace": "dataset:db:people", "traceField": "hash"}


@pytest.mark.parametrize("options", [{}, {"hideRuns": True}])
def test_edges_say_how_a_column_was_made_and_follow_the_time(draw, options):
    query = story() | options
    early, late = (draw("dataset:db:people", at=at(minute), **query) for minute in (5, 12))
    assert_still([early, late])
    assert column_edges(early)["people.hash", "report.=n<b>"].label.text == "aggregation"
    assert {
        ends: (link.transformation, link.marks) for ends, link in column_edges(early).items() if "raw" in ends[0]
    } == {
        ("raw.email", "people.hash"): ("transformation, masked", ("masking",)),
        ("raw.id", "people.hash"): ("indirect: join", ("indirect",)),
    }
    assert ("raw.id", "people.hash") not in column_edges(late)


def test_a_card_short_of_room_keeps_the_column_that_feeds_the_traced_one(draw):
    keys = [("raw", f"key{n}", "INDIRECT", "JOIN", False) for n in range(20)]
    ingest(run("r", "j", 0, 1, ["raw"], [mapped("t", {"total": [*keys, ("raw", "value", "DIRECT", None, False)]})]))
    picture = draw("dataset:db:t@latest", trace="dataset:db:t", traceField="total")
    source = card(picture, "raw")
    assert lines(source, "column")[0] == "value"
    assert (len(lines(source, "column")), lines(source, "more")) == (11, ["10 more on the path"])
    assert {link.origin_line for link in picture.column_edges} == set(range(12))
    assert [link.label.text for link in picture.column_edges if link.label] == ["direct", "indirect: join"]


def test_a_path_goes_on_through_a_hidden_dataset(draw):
    story()
    picture = draw("dataset:db:report@latest", trace="dataset:db:report", traceField="=n<b>", hide="people")
    assert column_edges(picture).keys() == {("raw.email", "report.=n<b>"), ("raw.id", "report.=n<b>")}


def test_every_export_holds_the_path(get):
    query = story()

    def export(form):
        return get("dataset:db:report@latest", format=form, **query).content.decode()

    texts = {element.text for element in ElementTree.fromstring(export("svg")).iter()}
    assert texts >= {"=n<b>", "aggregation", "indirect: join"}
    rows = [row for row in csv.DictReader(io.StringIO(export("csv"))) if row["transformation"] == "aggregation"]
    assert [(row["origin_field"], row["destination_field"]) for row in rows] == [("hash", "'=n<b>")]
    graph = nx.parse_graphml(export("graphml"))
    assert sum("transformation" in facts for *_, facts in graph.edges(data=True)) == 3
    assert 'label="indirect: join", style=dashed' in export("dot")
    assert "hash to =n#60;b#62; · aggregation" in export("mermaid")


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ({"trace": WIDE}, "traceField"),
        ({"columns": WIDE, "columnOffset": "-1"}, "columnOffset"),
        ({"columns": WIDE, "columnOffset": "x"}, "columnOffset"),
        ({"columnFilter": "x"}, "columnFilter"),
    ],
)
def test_a_bad_parameter_is_named(get, query, named):
    reply = get(WIDE, **query)
    assert reply.status_code == 400
    assert named in reply.json()["message"]


def test_a_trace_draws_the_readers_that_use_the_column_and_says_what_lies_beyond(draw):
    ingest(sql_run("make", 0, "select x, y from raw", ["raw"], ["t"]))
    for number, column in enumerate("yyyxxx"):
        ingest(sql_run(f"read{number}", 2, f"select {column} from t", ["t"], [f"out{number}"]))
    traced = {"trace": "dataset:db:t", "traceField": "x"}
    for node_id in ("dataset:db:t", "dataset:db:t@latest"):
        picture = draw(node_id, fanOut=2, **traced)
        assert {one.title for one in picture.cards if one.title.startswith("out")} == {"out3", "out4"}
        assert picture.trace.note == "The path of x goes on beyond this picture, to 1 more column in 1 dataset."
        assert draw(node_id, **traced).trace.note == ""
