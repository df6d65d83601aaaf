import random

import pytest

from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph.model import DatasetNode, JobNode, LineageGraph
from graphapp.render.cards.arrangement import arrange
from graphapp.render.cards.compose import compose
from graphapp.render.cards.contents import Contents
from graphapp.render.cards.options import Options
from graphapp.store.facts import DatasetRef, Edge, JobRef
from tests.support.geometry_checks import assert_clean_picture
from tests.support.graph_shapes import START, WAREHOUSE, Builder, run_fact, warehouse


def draw(graph, union=None, **options):
    picture = compose(Contents(graph), union and Contents(union).topology(), Options(**options))
    assert_clean_picture(picture)
    return picture


def card(picture, name):
    (found,) = [card for card in picture.cards if card.name == name]
    return found


def edges(picture):
    return {(picture.cards[e.origin].name, picture.cards[e.destination].name): e for e in picture.edges}


def places(picture):
    return {card.id: (card.x, card.y, card.width, card.title) for card in picture.cards}


def pipeline():
    builder = Builder()
    builder.run("nightly.stage", ["db.raw.a"], ["db.stage.tmp_a"], parent="nightly")
    builder.run("nightly.clean", ["db.stage.tmp_a"], ["db.stage.a"], parent="nightly")
    builder.run("report", ["db.stage.a"], ["db.marts.b"], read=Edge("inferred", 0.5, "overtaken"))
    return builder.focused("db.marts.b")


def appended(loads):
    builder = Builder()
    for _ in range(loads):
        builder.run("append", ["history", "feed"], ["history"])
        builder.run("other", ["feed"], ["below"])
    return builder


def test_cards_say_what_they_hold():
    picture = draw(pipeline())
    table, job = card(picture, "db.marts.b"), card(picture, "report")
    assert (table.id, table.focus) == (f"dataset:{WAREHOUSE}:db.marts.b", True)
    assert (table.title, table.subtitle) == ("b", "postgres · marts · 3,912 rows")
    assert (table.rows[0].id, table.rows[0].time) == (picture.focus, "2026-03-14T02:03:00Z")
    assert (job.id, job.shape, job.system) == ("job:etl:report", "pill", "airflow")
    assert (job.rows[0].state, job.rows[0].note, job.rows[0].duration) == ("COMPLETED", "41 s", 41)
    source = card(picture, "db.raw.a").rows[0]
    assert (source.time, source.marks) == (None, ("initial",))
    read = edges(picture)["db.stage.a", "report"]
    assert (read.provenance, read.confidence, read.reason, read.marks) == ("inferred", 0.5, "overtaken", ("uncertain",))


def test_a_failed_run_leads_to_a_ghost():
    builder = Builder()
    picture = draw(builder.focused(builder.run("load", ["a"], ["b"], "FAILED")))
    assert (card(picture, "b").marks, card(picture, "b").rows[0].label) == (("ghost",), "no version written")
    assert edges(picture)["load", "b"].marks == ("unwritten",)


def test_a_self_read_goes_from_one_row_to_the_next():
    builder = Builder()
    builder.run("append", ["history"], ["history"])
    found = edges(draw(builder.focused("history")))
    assert (found["history", "append"].origin_row, found["history", "append"].marks) == (0, ("back",))
    assert (found["append", "history"].destination_row, found["append", "history"].marks) == (1, ())
    (loop,) = draw(builder.graph, hide_runs=True).edges
    assert (loop.origin, loop.origin_row, loop.destination_row) == (loop.destination, 0, 1)


def test_rows_are_bounded_and_keep_the_focus():
    builder = appended(30)
    versions = [node for node in builder.graph.nodes() if ":history@" in node.id]
    graph = builder.focused(sorted(versions, key=lambda node: node.version.time or 0)[3].id)
    rows = card(draw(graph), "history").rows
    assert len(rows) <= 8
    assert [row.id for row in rows if row.focus] == [graph.focus_id]
    assert rows[-1].more == 31 - len(rows[:-1])
    opened = draw(graph, all_rows=frozenset({f"dataset:{WAREHOUSE}:history"}))
    assert len(card(opened, "history").rows) == 31


def test_stops_keep_their_places_whatever_their_rows():
    union = appended(1)
    union.run("sometimes", ["history"], ["db.old.history"])
    pictures = [draw(appended(loads).focused("history"), union.focused("history")) for loads in (1, 2, 12)]
    pictures.append(draw(union.graph, union.graph))
    assert len({picture.layout_key for picture in pictures}) == 1
    assert all(places(picture).items() <= places(pictures[-1]).items() for picture in pictures)
    assert len({card(picture, "append").height for picture in pictures}) == 3


def test_what_was_drawn_before_makes_no_difference():
    graph = warehouse(60, random.Random(2))
    draw(graph, graph, hide_runs=True)
    first = draw(graph, graph)
    arrange.cache_clear()
    assert draw(graph, graph) == first


def test_a_union_of_dated_paths_is_not_used():
    def days(*numbers):
        builder = Builder()
        for day in numbers:
            builder.run("load", [f"raw/dt=2026-03-{day:02}"], ["table"])
        return builder.focused("table")

    first, second = (draw(days(day), days(*range(1, 29))) for day in (3, 4))
    assert not first.stable
    assert first.height < 200
    assert [(card.x, card.y) for card in first.cards] == [(card.x, card.y) for card in second.cards]


def test_a_union_that_lacks_part_of_the_stop_is_not_used():
    partial = Builder()
    partial.run("report", ["db.stage.a"], ["db.marts.b"])
    picture = draw(pipeline(), partial.focused("db.marts.b"))
    assert (picture.stable, len(picture.cards)) == (False, 7)


def test_hiding_runs_keeps_the_certainty_of_their_reads():
    picture = draw(pipeline(), hide_runs=True)
    assert {pair: edge.marks for pair, edge in edges(picture).items()} == {
        ("db.raw.a", "db.stage.tmp_a"): (),
        ("db.stage.tmp_a", "db.stage.a"): (),
        ("db.stage.a", "db.marts.b"): ("uncertain",),
    }
    assert picture.counts.hidden_jobs == 3


def test_a_pattern_hides_datasets_and_keeps_the_path():
    picture = draw(pipeline(), hide=frozenset({"TMP_*"}))
    assert edges(picture)["nightly.stage", "nightly.clean"].marks == ("indirect",)
    assert (picture.counts.hidden_by_pattern, len(picture.cards)) == (1, 6)


def test_hiding_a_vast_hub_is_refused_in_words():
    builder = Builder()
    builder.run("hub", [f"in{number}" for number in range(250)], [f"out{number}" for number in range(250)])
    with pytest.raises(BadQuestion, match="Hide less"):
        draw(builder.focused("out0"), hide_runs=True)


def test_the_focus_is_never_hidden():
    picture = draw(pipeline(), hide=frozenset("*"), namespaces=frozenset({"elsewhere"}))
    assert [card.name for card in picture.cards] == ["db.marts.b"]
    assert [(entry.name, entry.shown) for entry in picture.namespaces] == [("etl", False), (WAREHOUSE, False)]


def test_groups_unfold_into_frames_and_fold_into_cards():
    picture = draw(pipeline(), grouping="parent")
    members = {card.name for card in picture.cards if card.group == "group:job:etl:nightly"}
    assert members == {"nightly.stage", "nightly.clean", "db.stage.tmp_a", "db.stage.a"}
    assert [frame.title for frame in picture.frames] == ["nightly"]

    folded = draw(pipeline(), grouping="schema", folded=True, unfold=frozenset({f"group:schema:{WAREHOUSE}:db.raw"}))
    assert set(edges(folded)) == {("db.raw.a", "db.stage"), ("db.stage", "db.marts"), ("db.marts", "db.marts.b")}
    assert card(folded, "db.stage").rows[0].label == "2 datasets · 2 jobs"
    assert [(group.name, group.folded) for group in folded.groups if not group.folded] == [("db.raw", False)]


def test_the_time_and_range_views_show_one_row_for_each_card():
    table, job = DatasetRef(1, "s3://lake", "rides"), JobRef(1, "etl", "load")
    graph = LineageGraph("time", table.id)
    graph.by_id[table.id] = DatasetNode(table.id, table, beyond_downstream=7)
    graph.by_id[job.id] = JobNode(job.id, job, run_fact("r", "load", START), "RUNNING")
    graph.by_ends[job.id, table.id] = Edge(earlier_run=True)
    picture = draw(graph)
    run = card(picture, "load").rows[0]
    assert (run.id, run.state, run.duration) == ("run:r", "RUNNING", None)
    assert (card(picture, "rides").rows[0].marks, card(picture, "rides").beyond_downstream) == (("absent",), 7)
    assert picture.edges[0].marks == ("earlier",)

    graph.view, graph.node(job.id).run_count = "range", 28
    assert card(draw(graph), "load").rows[0].note == "28 runs"


@pytest.mark.parametrize("seed", range(30))
def test_random_histories_draw_cleanly_under_any_options(seed):
    rng, builder = random.Random(seed), Builder()
    tables = [f"db.s{number % 4}.t{number}" for number in range(rng.randint(3, 16))]
    for _ in range(rng.randint(1, 40)):
        job = rng.randrange(12)
        wiring = random.Random(seed * 100 + job)
        inputs, outputs = (wiring.sample(tables, wiring.randint(0, most)) for most in (3, 2))
        builder.run(f"j{job}", inputs, outputs, rng.choice(["COMPLETED"] * 5 + ["FAILED"]), parent=f"dag{job % 3}")
    graph = builder.focused(rng.choice(sorted(builder.graph.by_id)))
    for grouping in ("none", "schema", "parent"):
        picture = draw(
            graph,
            graph,
            grouping=grouping,
            folded=rng.random() < 0.3,
            hide_runs=rng.random() < 0.3,
            hide=frozenset(rng.sample(["t1*", "*.s2.*", "nothing"], 1)),
        )
        assert [row.id for card in picture.cards for row in card.rows if row.focus] == [graph.focus_id]
