"""Streams and views pass data on for as long as they stand."""

import pytest

from tests.support.answers import Graph, reads_of, version_id, version_names, versions_of
from tests.support.events import STREAMING, at, dataset, event, ingest, run

pytestmark = pytest.mark.django_db


def loads(*minutes):
    return [event("COMPLETE", f"w{minute}", "load", minute, [], ["a"]) for minute in minutes]


def beat(minute, label=None, event_type="RUNNING", run_id="pass"):
    return event(event_type, run_id, "flow", minute, ["a"], [dataset("v", label=label)], job_facets=STREAMING)


def readers(*minutes):
    return [item for minute in minutes for item in run(f"r{minute}", "report", minute, minute + 1, ["v"], ["out"])]


PASSING = {
    "stream": [beat(2, event_type="START"), beat(25)],
    "view": run("pass", "define", 2, 3, ["a"], [dataset("v", view=True)]),
    "dbt view": run("pass", "define", 2, 3, ["a"], [dataset("v", dbt_model={"config": {"materialized": "view"}})]),
}


@pytest.mark.parametrize("kind", PASSING)
def test_a_walk_carries_the_readers_time_across(kind):
    ingest(loads(1, 10, 20), PASSING[kind], readers(5, 12, 15, 30))
    for reader, version in {"r5": "a@w1", "r12": "a@w10", "r30": "a@w20"}.items():
        assert Graph(f"run:{reader}", "upstream").inputs("pass") == {version}
    for position, expected in enumerate([{"r5"}, {"r12", "r15"}, {"r30"}]):
        assert Graph(version_id("a", position), "downstream").outputs("v@pass") == expected


def test_a_materialized_view_holds_what_it_read():
    materialized = dataset("v", datasetType={"datasetType": "VIEW", "subType": "MATERIALIZED"})
    ingest(loads(1, 10), run("pass", "define", 2, 3, ["a"], [materialized]), readers(12))
    assert Graph("run:r12", "upstream").inputs("pass") == {"a@w1"}
    assert set(Graph(version_id("a"), "downstream").nodes) == {"a@w10"}


def test_the_time_is_carried_through_a_view_of_a_view():
    ingest(loads(1, 10), run("inner", "define", 2, 3, ["a"], [dataset("u", view=True)]))
    ingest(run("outer", "define too", 4, 5, ["u"], [dataset("v", view=True)]), readers(7, 12))
    assert Graph("run:r12", "upstream").inputs("inner") == {"a@w10"}
    assert Graph(version_id("a"), "downstream").outputs("v@outer") == {"r12"}


def test_a_view_stops_passing_data_once_it_is_redefined():
    ingest(loads(1, 10), PASSING["view"], run("again", "define", 6, 7, ["b"], [dataset("v", view=True)]), readers(12))
    assert set(Graph(version_id("a"), "downstream").nodes) == {"a@w10"}


def test_as_the_focus_a_stream_binds_at_its_latest_event_and_a_view_as_any_run():
    ingest(loads(1, 10, 20, 40), PASSING["stream"], run("view", "define", 2, 3, ["a"], [dataset("u", view=True)]))
    assert (set(reads_of("pass")), set(reads_of("view"))) == ({"a@w20"}, {"a@w1"})
    assert set(reads_of("pass", minute=11)) == set(reads_of("view", minute=11)) == {"a@w10"}
    assert Graph(version_id("u"), "upstream", minute=41).inputs("view") == {"a@w40"}


def test_a_stream_has_edges_and_one_version_from_its_first_event():
    ingest(beat(2, event_type="START"))
    first = versions_of("v")
    ingest([beat(minute) for minute in range(3, 30)])
    assert [(version["version"], version["createdAt"]) for version in versions_of("v")] == [
        (first[0]["version"], at(2))
    ]
    assert set(Graph("job:etl:flow").edges) == {("a", "flow"), ("flow", "v")}


def test_a_stream_makes_a_version_for_each_new_label():
    for minute in reversed(range(24)):
        ingest(beat(minute, label=str(minute // 8)))
    assert [(version["label"], version["createdAt"]) for version in versions_of("v")] == [
        ("0", at(0)),
        ("1", at(8)),
        ("2", at(16)),
    ]
    assert Graph("run:pass").outputs("pass") == {"v@pass#0", "v@pass#1", "v@pass#2"}


def test_a_streams_earlier_snapshot_holds_nothing_newer_than_itself():
    ingest(loads(1, 10), beat(2, "x"), beat(12, "y"))
    assert [Graph(version_id("v", position), "upstream").inputs("pass") for position in (0, 1)] == [{"a@w1"}, {"a@w10"}]


def test_a_streams_unlabelled_version_merges_into_an_earlier_labelled_one():
    ingest(beat(5))
    early_id = version_id("v")
    ingest(beat(2, "x"))
    assert version_names("v") == ["v@pass#x"]
    assert "v@pass#x" in Graph(early_id).nodes


def test_a_stream_that_has_stopped_passes_on_nothing_newer():
    ingest(loads(1, 10), beat(2, event_type="START"), beat(5, event_type="FAIL"), readers(12))
    assert Graph("run:r12", "upstream").inputs("pass") == {"a@w1"}
    assert Graph(version_id("a", 0), "downstream").outputs("v@pass") == {"r12"}
    assert set(Graph(version_id("a", 1), "downstream").nodes) == {"a@w10"}


def test_a_stream_that_died_silently_gives_way_to_its_jobs_next_run():
    ingest(loads(1, 10), beat(2, event_type="START"), beat(6, event_type="START", run_id="restart"))
    assert Graph(version_id("a"), "downstream").outputs("a@w10") == {"restart"}


@pytest.mark.parametrize("ending", ["FAIL", "COMPLETE"])
def test_a_stream_that_restarts_under_its_run_id_keeps_its_past_and_goes_on(ending):
    ingest(loads(1, 21, 40), readers(10, 45), beat(5, event_type="START"), beat(30, event_type=ending))
    ingest(beat(31, event_type="START"), beat(32))
    assert [Graph(f"run:r{minute}", "upstream").inputs("pass") for minute in (10, 45)] == [{"a@w1"}, {"a@w40"}]
    assert "flow" in Graph("dataset:db:a", start=6, end=12).nodes
