"""Earlier loads, partitions, logical dates, freshness and failed tests, on cards and in the tree."""

from tests.support.commands import output_of
from tests.support.events import at, captured, dataset, ingest, run
from tests.support.pictures import BIKESHOP, assert_still, badges, card, lines, versions

TABLE = "dataset:db:t"


def tree(*args):
    return output_of("graph", *args)


def test_earlier_loads_unfold_and_are_lit_but_not_drawn(get, draw):
    appended = dataset("t", dbt_model={"config": {"materialized": "incremental"}})
    ingest(*(run(f"r{n}", "load", 2 * n, 2 * n + 1, ["feed"], [appended]) for n in range(90)))
    (line,) = card(draw(TABLE + "@latest"), "t").lines
    assert (line.kind, line.text, line.marks) == ("loads", "and 89 earlier loads", ())
    unfolded = draw(TABLE + "@latest", loads=TABLE)
    table = card(unfolded, "t")
    assert table.lines[-1].marks == ("open",)
    assert sum("held" in row.marks for row in table.rows) + table.rows[-1].more == 89
    held = [edge for edge in unfolded.edges if edge.reason == "held"]
    assert {(edge.path, edge.marks, table.rows[edge.destination_row].focus) for edge in held} == {("", ("held",), True)}
    assert unfolded.stable
    assert_still([unfolded, draw(TABLE + "@latest", loads=TABLE, at=at(1))])
    assert len(card(draw(TABLE + "@latest", loads=TABLE, allRows=TABLE), "t").rows) == 90
    assert 'd=""' not in get(TABLE + "@latest", loads=TABLE, format="svg").content.decode()
    assert "and 89 earlier loads" in tree(TABLE + "@latest")
    assert tree(TABLE + "@latest", "--loads", "all").count("[earlier load]") == 89


def test_cards_show_partitions_and_logical_dates(draw):
    def load(run_id, minute, day):
        facets = {"nominalTime": {"nominalStartTime": f"2026-02-{day}T00:00:00Z"}}
        return run(run_id, "load", minute, minute + 1, [], [dataset("t", partitions=[day]), "log"], run_facets=facets)

    ingest(load("a", 0, "28"), load("b", 5, "03"))
    picture = draw("run:b")
    table = card(picture, "t")
    assert (table.rows[0].partitions, table.rows[0].logical_date) == (("dt=03",), "2026-02-03T00:00:00Z")
    assert [(line.text, line.note) for line in table.lines] == [
        ("dt=03", "for 3 Feb"),
        ("and 1 earlier partition load", ""),
    ]
    assert lines(card(picture, "log"), "note") == ["for 3 Feb 2026"]
    assert card(picture, "load").rows[0].note == "for 3 Feb"
    assert lines(card(draw(TABLE, at=at(2)), "t"), "note") == ["dt=28"]
    assert card(draw(TABLE + "@latest", loads="all"), "t").rows[0].label == "dt=28"
    assert "dt=03 · for 3 Feb 2026 · and 1 earlier partition load" in tree(TABLE + "@latest")


def test_stale_follows_the_slider_and_marks_only_the_current_version(client, draw):
    ingest(
        run("a1", "make_a", 0, 1, [], ["a"]),
        run("t1", "make_t", 2, 3, ["a"], ["t"]),
        run("a2", "make_a", 10, 11, [], ["a"]),
        run("t2", "make_t", 12, 13, ["a"], ["t"]),
        run("a3", "make_a", 20, 21, [], ["a"]),
    )
    assert [badges(draw(TABLE, at=at(minute))) for minute in (5, 11, 15)] == [{}, {"t": ["stale: a"]}, {}]
    assert [badges(draw(stop)) for stop in versions(client, TABLE)] == [{}, {"t": ["stale: a"]}]
    # While the first version of `a` was current, what was built from it was fresh.
    assert badges(draw(versions(client, "dataset:db:a")[0])) == {}
    without = draw(TABLE, freshness=False)
    assert badges(without) == {}
    assert_still([without, draw(TABLE)])
    assert "stale: a" in tree(TABLE)


def test_two_dbt_models_are_stale_after_the_third_build(draw):
    ingest(captured("dbt-duckdb.jsonl"))
    assert badges(draw(BIKESHOP + "main_staging.stg_bikes"), "stale").keys() == {"daily_revenue", "monthly_revenue"}


def test_a_failed_test_shows_from_when_it_ran(draw):
    failure = {"assertions": [{"assertion": "not_null", "column": "id", "success": False}]}
    ingest(run("w", "write", 0, 1, [], ["t"]), run("c", "check", 5, 6, [dataset("t", dataQualityAssertions=failure)]))
    table = card(draw(TABLE + "@latest"), "t")
    assert (table.tone, table.rows[0].marks) == ("bad", ("failed-test",))
    assert table.badges[0].detail == "1 test failed: not_null on id"
    assert badges(draw(TABLE, at=at(2))) == {}
