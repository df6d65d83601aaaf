"""What the slider marks besides a history's own stops, and how it sums a long history."""

from itertools import pairwise

import pytest

from graphapp.demo import generate_events
from tests.support.answers import get
from tests.support.events import at, captured, dataset, ingest, run

pytestmark = pytest.mark.django_db
DAY = 1440


def nights(count, *, new_sql_from=99, wider_from=99, reports=range(99), rows=lambda night: 1000):
    for night in range(count):
        start, columns = night * DAY, ["id", "extra"][: 1 + (night >= wider_from)]
        sql = f"select {1 + (night >= new_sql_from)} as x"
        yield run(f"s{night}", "stage", start, start + 1, [dataset("source", columns=columns)], ["staged"], sql=sql)
        yield run(f"b{night}", "build", start + 2, start + 3, ["staged"], [dataset("built", rows=rows(night))])
        if night in reports:
            yield run(f"r{night}", "report", start + 4, start + 5, ["built"], ["report"])


def upstream(node_id, **parameters):
    marks = get("timeline/marks", nodeId=node_id, **parameters)["upstream"]
    return [(mark["time"], mark["summary"].removeprefix("Changed upstream: ")) for mark in marks]


def test_a_change_upstream_marks_the_first_stop_that_was_built_on_it():
    ingest(*nights(8, new_sql_from=2, wider_from=5, reports=[0, 1, 4, 5, 7]))

    assert upstream("dataset:db:report") == [
        (at(4 * DAY + 5), "the SQL of staged"),
        (at(5 * DAY + 5), "the schema of source"),
    ]
    assert upstream("job:etl:report", to=at(5 * DAY)) == [(at(4 * DAY + 4), "the SQL of staged")]
    assert upstream("dataset:db:report", **{"from": at(4 * DAY + 5), "to": at(5 * DAY)})[0][1] == "the SQL of staged"
    assert upstream("dataset:db:staged") == [(at(5 * DAY + 1), "the schema of source")]


def test_a_signal_its_incident_and_the_expected_range_are_marked():
    ingest(*nights(30, rows=lambda night: 10 if night == 25 else 1000 + night % 3))
    marks = get("timeline/marks", nodeId="dataset:db:built", expected="rowCount", to=at(29 * DAY + 10))

    (signal,), (incident,) = marks["signals"], marks["incidents"]
    assert (signal["time"], incident["from"], incident["to"]) == (at(25 * DAY + 3),) * 2 + (at(26 * DAY + 3),)
    (expected,) = [one for one in marks["expected"] if one["nodeId"] == signal["nodeId"]]
    assert 10 < expected["low"] < 1000 < expected["high"]


@pytest.mark.parametrize(
    "events", [lambda: list(generate_events()), lambda: captured("dbt-structured.jsonl")], ids=["demo", "dbt"]
)
def test_the_sql_marks_agree_with_the_diff(events):
    ingest(events())
    compared = marked = 0
    for found in get("find", q="rev", limit=4)["results"] + get("find", q="fct", limit=4)["results"]:
        stops = [stop for stop in get("timeline", nodeId=found["nodeId"])["stops"] if stop["runId"]]
        for before, stop in pairwise(stops):
            if found["kind"] == "dataset" and stop["sqlChanged"] is not None:
                changes = get("diff", to=stop["nodeId"], depth=1, **{"from": before["nodeId"]})["changes"]
                assert stop["sqlChanged"] == any(change["kind"] == "sql_changed" for change in changes), stop
                compared, marked = compared + 1, marked + stop["sqlChanged"]
    assert compared > marked > 0


def test_a_long_history_is_sampled_with_exact_counts_and_its_lasting_changes(tune):
    ingest(*nights(60, new_sql_from=33))
    whole = get("timeline", nodeId="dataset:db:staged", limit=6, newest=100)
    tune(timeline_stops_summed=20)
    sampled = get("timeline", nodeId="dataset:db:staged", limit=6)

    assert (whole["sampled"], sampled["sampled"]) == (False, True)
    assert sampled["buckets"] == whole["buckets"]
    assert [bucket["lastChange"]["time"] for bucket in sampled["buckets"] if bucket["sqlChanges"]] == [at(33 * DAY + 1)]
