"""GET /services/graph and /services/timeline."""

import csv
import io
import random
import subprocess
from xml.etree import ElementTree

import msgspec
import networkx as nx
import pytest

from graphapp.render.services.placing import Connection, Placing
from tests.support.access import token_client
from tests.support.answers import get
from tests.support.core import parse_time
from tests.support.events import at
from tests.support.geometry_checks import assert_clean, overlap, points_along
from tests.support.pages import HOSTILE, Page
from tests.support.programs import find_program
from tests.support.spans import CLIENT, send, span
from tests.support.traffic import call, declare_edge

pytestmark = pytest.mark.django_db
RANGE = {"from": at(0), "to": at(20)}


@pytest.fixture
def outage():
    """`pay` does not answer in minutes 8 to 11, `app` stops sending at 10, and `cron` calls every seventh minute."""
    send(
        *(call("web", "pay", tick / 4, 100, answered=not 32 <= tick < 48) for tick in range(80)),
        *(call("app", "web", tick / 4, 10 + 20 * (tick % 2), failed=tick % 4 == 0) for tick in range(40)),
        *(call("cron", "web", minute) for minute in (0, 7, 14) for _ in range(30)),
        *(call("web", "bank.example", minute, answered=False) for minute in range(20)),
    )


def edges_of(picture):
    names = [card["name"] for card in picture["cards"]]
    return {(names[edge["origin"]], names[edge["destination"]]): edge for edge in picture["edges"]}


def marks(**parameters):
    edges = edges_of(get("services/graph", **RANGE, **parameters))
    return {ends: set(edge.get("marks", ())) for ends, edge in edges.items()}


def test_an_edge_shows_rate_error_share_and_durations(outage):
    whole, minute = (edges_of(get("services/graph", **RANGE, **when))["app", "web"] for when in ({}, {"at": at(3.5)}))
    assert whole["plate"]["lines"] == ["calls · trace", "2/min · 25% errors", "mean 20 ms · max 30 ms"]
    assert minute["figures"] == pytest.approx(
        {"requests": 4, "unmatched": 0, "errors": 1, "perMinute": 4, "errorShare": 0.25}
        | {"meanDuration": 0.02, "maxDuration": 0.03}
    )


def test_a_silent_callee_differs_from_stopped_traffic_and_from_a_callee_that_never_sends_spans(outage):
    assert marks(at=at(11)) == {
        ("web", "pay"): {"unanswered"},
        ("app", "web"): {"idle", "stopped"},
        ("cron", "web"): {"idle"},
        ("web", "bank.example"): {"uncertain"},
    }
    assert marks(at=at(12))["web", "pay"] == set()
    badges = {ends: edge["plate"].get("badge") for ends, edge in edges_of(get("services/graph", **RANGE)).items()}
    assert {ends: badge["text"] for ends, badge in badges.items() if badge} == {
        ("web", "pay"): "✕ no answer for 4 min",
        ("app", "web"): "◆ traffic stopped",
    }
    minutes = get("services/timeline", **RANGE)["minutes"]
    assert [(number, one["silent"]) for number, one in enumerate(minutes) if one["silent"]] == [
        (number, ["pay"]) for number in range(8, 12)
    ]
    assert [(number, one["stopped"]) for number, one in enumerate(minutes) if one["stopped"]] == [(10, ["app"])]


def test_every_minute_has_the_layout_of_the_whole_range(outage):
    pictures = [get("services/graph", **RANGE, **when) for when in ({}, *({"at": at(n)} for n in (0, 9, 19, 500)))]
    assert len({str([(card["id"], card["x"], card["y"]) for card in one["cards"]]) for one in pictures}) == 1
    assert len({str([edge["path"] for edge in one["edges"]]) for one in pictures}) == 1


def test_the_range_is_the_last_hour_of_spans_unless_it_is_given(outage):
    def ends(**parameters):
        timeline = get("services/timeline", **parameters)
        return tuple((parse_time(timeline[end]) - parse_time(at(0))) // 60_000_000 for end in ("start", "end"))

    assert ends() == (-40, 20)
    assert ends(to=at(4.5), minutes=3) == (2, 5)
    assert "24 hours" in get("services/graph", 400, **{"from": at(0), "to": at(1441)})["message"]
    assert "before" in get("services/graph", 400, **{"from": at(5), "to": at(5)})["message"]


def test_filters_and_the_cap(outage):
    ends = ("owner", "ops"), ("service", "pay")
    declare_edge(*ends, "owns", valid_from=at(5))
    assert marks(relation="owns") == marks(provenance="declared") == {("ops", "pay"): {"asserted"}}
    assert marks(relation="owns", at=at(4)) == {("ops", "pay"): {"asserted", "idle"}}
    assert ("ops", "pay") not in marks(type="service")
    assert set(marks(around="service:app")) == {("app", "web"), ("web", "pay"), ("web", "bank.example")}
    cut = get("services/graph", **RANGE, maxNodes=3)
    assert set(edges_of(cut)) == {("web", "pay"), ("app", "web")}
    assert (cut["truncated"], cut["matchingEntities"], cut["matchingEdges"]) == (True, 6, 5)
    assert "truncated from 6 entities" in cut["caption"]


def test_rows_are_reused_only_within_one_reading_of_one_caller(outage, settings):
    def names(**parameters):
        return {card["name"] for card in get("services/graph", **RANGE, **parameters)["cards"]}

    before = names(reading="mine")
    send(call("new", "web", 1))
    assert names(reading="mine") == before
    assert names() == names(reading="another") == before | {"new"}
    settings.LINEAGE_AUTH = "required"
    limited = token_client("read", "elsewhere").get("/api/v1/services/graph", {**RANGE, "reading": "mine"})
    assert limited.json()["cards"] == []


def test_every_format_holds_parallel_edges_their_figures_and_any_name(client):
    send(call(HOSTILE, "web", 0, 40))
    declare_edge(("service", HOSTILE), ("service", "web"), "=needs", valid_from=at(0))

    def export(form):
        return client.get("/api/v1/services/graph", {**RANGE, "format": form}).content.decode()

    rows = list(csv.DictReader(io.StringIO(export("csv"))))
    assert {(row["relation"], row["requests"], row["max_duration"]) for row in rows} == {
        ("calls", "1", "0.04"),
        ("'=needs", "", ""),
    }
    graph = nx.parse_graphml(export("graphml"))
    assert sorted(facts["relation"] for *_, facts in graph.edges(data=True)) == ["=needs", "calls"]
    drawn = subprocess.run([find_program("dot"), "-Tsvg"], input=export("dot"), capture_output=True, text=True)
    assert (drawn.returncode, drawn.stderr) == (0, "")
    for svg in (export("svg"), drawn.stdout):
        assert "mean 40 ms · max 40 ms" in "".join(ElementTree.fromstring(svg).itertext())
    assert export("mermaid").count('|"') == 2
    for selected in (f"service:{HOSTILE}", f"service:{HOSTILE} calls service:web (trace)"):
        panel = client.get("/services/panel", {**RANGE, "select": selected}).content.decode()
        assert "&lt;img" in panel
        assert "<img" not in panel
        assert "was not seen" not in panel


def test_an_empty_store_says_how_to_send_traces(client):
    assert "http://testserver/v1/traces" in Page(client, "/services").text
    assert msgspec.json.decode(client.get("/api/v1/services/graph").content)["cards"] == []


@pytest.mark.parametrize("seed", range(10))
def test_with_cycles_and_loops_nothing_overlaps_and_each_edge_passes_its_own_plate_alone(seed):
    dice = random.Random(seed)
    edges = tuple(Connection(dice.randrange(8), dice.randrange(8), dice.choice((19, 43))) for _ in range(16))
    placing = Placing(8, 150, edges)
    assert_clean(placing.cards, placing.paths)
    boxes = [*placing.cards, *placing.plates.values()]
    assert not any(overlap(a, b) for number, a in enumerate(boxes) for b in boxes[:number])
    for number, path in enumerate(placing.paths):
        points = points_along(path)
        crossed = {
            other
            for other, plate in placing.plates.items()
            if any(plate.x <= x <= plate.x + plate.width and plate.y < y < plate.y + plate.height for x, y in points)
        }
        assert crossed == {number}


def test_a_slash_in_a_services_name_stays_in_it():
    send(call("@acme/api", "shop/pay", 1))
    cards = get("services/graph", **RANGE)["cards"]
    assert {(card["namespace"], card["name"]) for card in cards} == {("", "@acme/api"), ("shop", "pay")}


def test_calls_that_timed_out_count_in_an_edges_rate_errors_and_duration():
    timed_out = {"peer.service": "pay"}
    send(
        call("web", "pay", 0, 100),
        *([span("web", CLIENT, n, 1, trace=9000 + n, seconds=3, failed=True, attributes=timed_out)] for n in (1, 2, 3)),
    )
    (edge,) = get("services/graph", minutes=1)["edges"]

    assert "failing" in edge["marks"]
    wanted = {"requests": 4, "unmatched": 3, "perMinute": 4, "errorShare": 0.75, "maxDuration": 3}
    assert wanted.items() <= edge["figures"].items()


def test_an_edge_that_is_declared_now_is_drawn_with_the_newest_spans_and_not_with_older_ones(outage):
    declare_edge(("owner", "payments-team"), ("service", "pay"), "owns")

    assert "owns" in [edge["relation"] for edge in get("services/graph")["edges"]]
    assert "owns" not in [edge["relation"] for edge in get("services/graph", to=at(5))["edges"]]
