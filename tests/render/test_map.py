"""GET /map: every dataset, in groups that open."""

import csv
import io
import random
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from graphapp.lineage.estate import wiring
from graphapp.store.changes import KeptAnswers
from tests.support.access import token_client
from tests.support.answers import get
from tests.support.events import at, captured, dataset, dataset_event, ingest, job_event, run
from tests.support.geometry_checks import encloses, overlap

pytestmark = pytest.mark.django_db


def edges(picture):
    names = [card["name"] for card in picture["cards"]]
    return {(names[edge["origin"]], names[edge["destination"]]): edge for edge in picture["edges"]}


def cards(picture):
    return {card["name"]: card for card in picture["cards"]}


def badges(picture):
    return {name: [tag["text"] for tag in card["badges"]] for name, card in cards(picture).items() if "badges" in card}


def owned(name, owner, **options):
    return dataset(name, ownership={"owners": [{"name": owner}]}, **options)


@pytest.fixture
def large():
    """Two schemas of 60 tables, each built from a file."""
    ingest(
        *(
            run(
                f"r{schema}{n}", f"j{schema}{n}", 0, 1, [dataset(f"raw/{schema}/f{n}", "s3://lake")], [f"{schema}.t{n}"]
            )
            for schema in ("sales", "risk")
            for n in range(60)
        )
    )


def test_a_small_estate_opens_whole_and_a_large_one_sends_only_its_open_groups(large):
    top = get("map")
    assert {name: card["rows"][0]["label"] for name, card in cards(top).items() if card["namespace"] == "db"} == {
        "risk": "60 datasets",
        "sales": "60 datasets",
    }
    assert [edge["count"] for edge in top["edges"]] == [60, 60]

    opened = get("map", open=next(card["id"] for card in top["cards"] if card["id"].endswith("db/sales")))
    assert sum(card["kind"] == "dataset" for card in opened["cards"]) == 60
    assert len({edge["path"] for edge in opened["edges"]}) == 2
    assert get("map", show="dataset:db:sales.t7") == opened
    assert (len(get("map", open="all")["cards"]), get("map", open="all", maxNodes=100)["truncated"]) == (240, True)
    assert "db" in cards(get("map", close="group:map/db"))


def test_no_card_covers_another_and_each_lies_in_its_frame(large):
    picture = get("map", open="all")
    frames = {frame["id"]: frame for frame in picture["frames"]}

    boxes = [SimpleNamespace(**card) for card in picture["cards"]]
    for number, card in enumerate(boxes):
        assert encloses(SimpleNamespace(**frames[card.group]), card)
        assert not any(overlap(card, other) for other in boxes[:number])


def test_a_schema_too_large_for_a_screen_is_divided_by_the_alphabet():
    ingest([dataset_event(0, dataset(f"big.t{n:03}")) for n in range(200)])
    assert set(cards(get("map"))) == {"t000 to t066", "t067 to t133", "t134 to t199"}


def test_any_time_is_drawn_on_one_layout_and_two_can_be_compared():
    ingest(
        run("r1", "load", 0, 1, ["a"], ["b"]),
        run("r2", "old", 0, 1, ["b"], ["gone"]),
        run("r3", "load", 10, 11, ["new"], ["b"]),
        dataset_event(12, dataset("gone", lifecycle="DROP")),
    )
    then, now = get("map", at=at(5)), get("map")
    assert (set(edges(then)), set(edges(now))) == ({("a", "b"), ("b", "gone")}, {("new", "b"), ("b", "gone")})
    assert then["layoutKey"] == now["layoutKey"]
    assert get("map", at=at(-1))["cards"] == []

    compared = get("map", compareAt=at(5))
    assert badges(compared) == {"new": ["added"], "b": ["rewired"], "gone": ["removed"]}
    assert (edges(compared)["new", "b"]["marks"], edges(compared)["a", "b"]["marks"]) == (["added"], ["removed"])
    assert "b now reads new, and no longer reads a" in [one["summary"] for one in compared["comparison"]["changes"]]


def test_jobs_that_never_completed_and_job_events_give_edges():
    ingest(run("r1", "try", 0, 1, ["a"], ["b"], outcome="FAIL"), job_event("declared", 0, ["b"], ["c"]))
    assert set(edges(get("map"))) == {("a", "b"), ("b", "c")}


def test_colours_show_health_freshness_and_activity_and_an_incident_its_spread():
    ingest(
        run("r1", "load", 0, 1, [], ["old"]),
        run("r2", "build", 2880, 2881, ["old"], ["good"]),
        run("r3", "break", 2880, 2882, ["old"], ["broken"], outcome="FAIL"),
        run("r4", "slow", 2880, 2990, ["old"], ["busy"]),
    )
    assert badges(get("map", at=at(2885))) == {"broken": ["failed"]}
    assert badges(get("map", at=at(2885), colour="freshness")) == {"old": ["this week"]}
    active = {"good": ["written"], "broken": ["failed"], "busy": ["running"]}
    assert badges(get("map", at=at(2885), colour="activity")) == active
    assert [(stop["time"], stop["failures"]) for stop in get("map/timeline")["stops"]][1:3] == [
        (at(2881), 0),
        (at(2882), 1),
    ]

    (incident,) = get("incidents", at=at(2885))["incidents"]
    assert badges(get("map", at=at(2885), incident=incident["id"])) == {"broken": ["reached"]}
    get("map", 404, incident="no such")


def test_it_groups_by_owner_and_tag_and_follows_edits(client):
    ingest(run("r1", "load", 0, 1, ["source"], [owned("a", "sales"), owned("b", "risk")]))

    def frames(group):
        picture = get("map", group=group)
        titles = {frame["id"]: frame["title"] for frame in picture["frames"]}
        return {card["name"]: titles[card["group"]] for card in picture["cards"]}

    assert frames("owner") == {"a": "sales", "b": "risk", "source": "No owner"}
    ingest(run("r2", "load", 2, 3, ["source"], [owned("a", "risk")]))
    client.post("/api/v1/namespaces/db/datasets/b/tags/pii")
    assert (frames("owner")["a"], frames("tag")["b"]) == ("risk", "pii")


@pytest.mark.parametrize("seed", [1, 2])
def test_what_is_mended_after_each_batch_equals_what_is_worked_out_afresh(monkeypatch, seed):
    chance = random.Random(seed)
    events = captured("airflow.jsonl") + captured("dbt-duckdb.jsonl")
    for case in ("airflow-skipped-task", "airflow-outlet-over-child", "swap-by-rename", "one-place-two-spellings"):
        events += captured(f"cases/{case}.jsonl")
    events += [*captured("cases/job-event-with-columns.jsonl"), *captured("cases/run-id-reused.jsonl")]
    chance.shuffle(events)
    for start in range(0, len(events), 9):
        ingest(events[start : start + 9])
        for asked in ({}, {"at": chance.choice(events)["eventTime"]}):
            mended = get("map", open="all", colour="activity", **asked)
            with monkeypatch.context() as afresh:
                afresh.setattr(wiring, "_kept", KeptAnswers(6))
                assert mended == get("map", open="all", colour="activity", **asked)


def test_a_limited_reader_sees_its_own_part_and_where_that_ends(required):
    ingest(
        run("r1", "load", 0, 1, [dataset("salaries", "hr")], ["totals"]), run("r2", "sum", 2, 3, ["totals"], ["top"])
    )
    token_client("admin").get("/api/v1/map")
    reply = token_client("read", "db", "etl", name="limited").get("/api/v1/map", {"open": "all"})

    assert set(edges(reply.json())) == {("totals", "top")}
    assert badges(reply.json()) == {"totals": ["hidden upstream"]}
    assert "salaries" not in reply.text


def test_it_exports_in_each_format_with_its_moment(client, large):
    replies = {
        form: client.get("/api/v1/map", {"format": form, "at": at(5)})
        for form in ("svg", "dot", "mermaid", "graphml", "csv")
    }

    assert all("2026-03-01 00:05:00 UTC" in reply.text for reply in replies.values())
    assert 'filename="map-as-of-2026-03-01-000500z.svg"' in replies["svg"]["Content-Disposition"]
    ElementTree.fromstring(replies["svg"].text)
    assert [row["count"] for row in csv.DictReader(io.StringIO(replies["csv"].text))] == ["60", "60"]


def test_unconnected_parts_stand_side_by_side_and_their_edges_meet_their_cards():
    ingest(*(run(f"r{n}", f"j{n}", 0, 1, [f"s{n}.a", f"s{n}.b"], [f"s{n}.c"]) for n in range(12)))
    picture = get("map")

    assert 1 < picture["width"] / picture["height"] < 3
    assert len(picture["edges"]) == 24
    for edge in picture["edges"]:
        end, (x, y) = picture["cards"][edge["destination"]], map(int, edge["path"].rpartition("L")[2].split())
        assert x == end["x"]
        assert end["y"] < y < end["y"] + end["height"]


def test_teams_that_all_read_each_other_stand_in_a_grid():
    teams = [f"team{n:02}" for n in range(30)]
    ingest(
        *(run(f"a{team}", f"a{team}", 0, 1, [f"{team}.in"], [owned(f"{team}.base", team)]) for team in teams),
        *(
            run(f"b{team}", f"b{team}", 2, 3, [f"{other}.base" for other in teams], [owned(f"{team}.top", team)])
            for team in teams
        ),
    )
    by_owner = get("map", group="owner")

    assert sum("dense" in edge["marks"] for edge in by_owner["edges"]) == 30 * 30
    assert 1 < by_owner["width"] / by_owner["height"] < 3
    assert by_owner["width"] < 2500
    boxes = [SimpleNamespace(**card) for card in by_owner["cards"]]
    assert not any(overlap(card, other) for number, card in enumerate(boxes) for other in boxes[:number])


def test_a_limited_readers_many_runs_are_counted_by_the_quarter_of_an_hour(required, monkeypatch):
    monkeypatch.setattr("graphapp.store.datasets.estate.MOST_SINGLE_RUNS", 2)
    ingest(run("r1", "load", 0, 1), run("r2", "load", 2, 3, outcome="FAIL"), run("r3", "load", 14, 16))
    ingest(run("r4", "other", 4, 5))
    stops = token_client("read", ("etl", "load")).get("/api/v1/map/timeline").json()["stops"]
    assert stops == [{"time": at(15), "runs": 2, "failures": 1}, {"time": at(30), "runs": 1, "failures": 0}]
