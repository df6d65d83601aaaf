"""The three views, and direction, depth and the node cap in each."""

import pytest

from tests.support.answers import Graph, get, run_of, version_id
from tests.support.events import dataset, event, ingest, job_event, run

pytestmark = pytest.mark.django_db


@pytest.fixture
def pipeline():
    """src -> load -> a -> build (with ref) -> b and log -> report -> c; and `other` reads a."""
    ingest(
        run("ref1", "refresh", 0, 1, [], ["ref"]),
        run("load1", "load", 0, 1, ["src"], ["a"]),
        run("build1", "build", 2, 3, ["a", "ref"], ["b", "log"]),
        run("other1", "other", 2, 3, ["a"], ["x"]),
        run("report1", "report", 4, 5, ["b"], ["c"]),
    )


@pytest.mark.parametrize(
    ("focus", "direction", "depth", "expected"),
    [
        ("b", "both", 0, "b"),
        ("b", "upstream", 1, "b build a ref log"),
        ("b", "upstream", 20, "b build a ref log load src refresh"),
        ("b", "downstream", 20, "b report c"),
        ("b", "both", 20, "b build a ref log load src refresh report c"),
        ("a", "downstream", 1, "a build ref b log other x"),
        ("build", "both", 0, "build a ref b log"),
        ("build", "downstream", 1, "build a ref b log report c"),
    ],
)
@pytest.mark.parametrize("view", ["version", "time", "range"])
def test_direction_and_depth(pipeline, view, focus, direction, depth, expected):
    if view == "version":
        node_id = "run:build1" if focus == "build" else version_id(focus)
    else:
        node_id = "job:etl:build" if focus == "build" else f"dataset:db:{focus}"
    graph = Graph(node_id, direction, depth=depth, **({"start": 0, "end": 9} if view == "range" else {}))
    names = {node["data"].get("name") or node["data"]["jobs"][0]["name"] for node in graph.nodes.values()}
    assert (names, graph.truncated) == (set(expected.split()), False)
    versioned = {node["id"].startswith("run:") or "@" in node["id"] for node in graph.nodes.values()}
    assert versioned == {view == "version"}


def test_nodes_at_the_edge_say_how_many_neighbours_lie_beyond(pipeline):
    assert Graph(version_id("b"), depth=1).nodes["a@load1"]["beyond"] == {"upstream": 1, "downstream": 1}
    assert Graph("dataset:db:a", depth=0).nodes["a"]["beyond"] == {"upstream": 1, "downstream": 2}
    assert Graph(version_id("b")).nodes["b@build1"]["beyond"] == {"upstream": 0, "downstream": 0}


@pytest.mark.parametrize("node_id", ["dataset:db:b", "dataset:db:b@latest"])
def test_the_cap_cuts_a_graph_and_says_so(pipeline, node_id):
    whole = len(Graph(node_id).nodes)
    for cap in range(1, whole + 1):
        graph = Graph(node_id, maxNodes=cap)
        assert (len(graph.nodes), graph.truncated) == (cap, cap < whole)
        assert not graph.truncated or any(sum(node["beyond"].values()) for node in graph.nodes.values())


def test_the_cap_cuts_a_run_with_many_inputs():
    ingest(run("r", "j", 0, 1, [f"in{number}" for number in range(30)], ["out"]))
    graph = Graph(version_id("out"), maxNodes=10)
    assert (graph.truncated, graph.nodes["r"]["beyond"]["upstream"]) == (True, 22)


def test_a_plain_id_with_no_direction_is_walked_as_marquez_does(pipeline):
    assert set(Graph("dataset:db:b", None, depth=0).nodes) == {"build", "a", "ref", "b", "log"}
    assert "other" in Graph("dataset:db:b", None, depth=1).nodes
    assert "other" not in Graph("dataset:db:b", "both").nodes


def test_a_deep_chain_and_a_cycle_are_walked_to_their_ends():
    ingest([event("COMPLETE", f"r{n}", f"j{n % 2}", n, [f"t{n % 2}"], [f"t{(n + 1) % 2}"]) for n in range(1100)])
    graph = Graph(version_id("t0"), "upstream", depth=5000, maxNodes=5000)
    assert (len(graph.nodes), graph.truncated) == (2201, False)
    assert len(Graph("dataset:db:t0", depth=5000).edges) == 4


def test_as_of_a_time_shows_the_version_and_last_run_then():
    ingest(
        run("r1", "j", 0, 2, ["a"], ["b"]),
        event("START", "r2", "j", 10),
        event("COMPLETE", "r2", "j", 12, ["a", "new"], ["b"]),
    )
    first, second = (version_id("b", position)[-36:] for position in (0, 1))
    for minute, version, run_id, state, inputs in [
        (1, None, "r1", "RUNNING", {"a"}),
        (2, first, "r1", "COMPLETED", {"a"}),
        (11, first, "r2", "RUNNING", {"a", "new"}),
        (None, second, "r2", "COMPLETED", {"a", "new"}),
    ]:
        graph = Graph("dataset:db:b", minute=minute)
        last = graph.data("j")["latestRun"]
        assert (graph.data("b")["version"], last["id"], last["state"], graph.inputs("j")) == (
            version,
            run_id,
            state,
            inputs,
        )
        assert (last["endedAt"] is None) == (state == "RUNNING")
    assert set(Graph("dataset:db:b", minute=-1).nodes) == {"b"}


def test_a_job_keeps_the_edges_of_its_latest_completed_run_that_names_a_dataset():
    ingest(run("bad0", "j", 0, 1, ["z"], ["b"], outcome="FAIL"), run("good", "j", 2, 3, ["a"], ["b"]))
    ingest(run("bad", "j", 4, 5, ["x"], ["b"], outcome="FAIL"), run("empty", "j", 6, 7))
    assert Graph("job:etl:j").inputs("j") == {"a"}
    assert Graph("job:etl:j", minute=1).inputs("j") == {"z"}
    assert set(Graph("dataset:db:x").nodes) == {"x"}


def test_a_later_job_event_replaces_a_jobs_edges():
    ingest(run("r", "j", 0, 1, ["a"]), job_event("j", 5, ["planned"], ["b"]), job_event("j", 6, sql="select 1"))
    assert set(Graph("job:etl:j").edges) == {("planned", "j"), ("j", "b")}
    assert set(Graph("job:etl:j", minute=4).edges) == {("a", "j")}


def test_the_run_that_made_a_current_version_keeps_its_edges():
    ingest(run("r1", "j", 0, 1, ["in1"], ["out1"]), run("r2", "j", 2, 3, ["in2"], ["out2"]))
    for graph in (Graph("dataset:db:out1", "upstream"), Graph("dataset:db:in1", "downstream"), Graph("job:etl:j")):
        assert {ends for ends, edge in graph.edges.items() if edge.get("earlierRun")} == {("in1", "j"), ("j", "out1")}
    ingest(run("r3", "k", 4, 5, [], ["out1"]))
    assert set(Graph("dataset:db:in1").nodes) == {"in1"}


def test_a_range_holds_every_edge_seen_then_with_run_counts():
    ingest(run("r1", "j", 0, 11, ["a"], ["b"]), run("r2", "j", 12, 13, ["a", "x"], ["b"], outcome="FAIL"))
    ingest(run("before", "j", 0, 1, ["old"], ["b"]), run("after", "j", 30, 31, ["new"], ["b"]))
    graph = Graph("dataset:db:b", start=10, end=20)
    assert {ends: edge["runCount"] for ends, edge in graph.edges.items()} == {
        ("a", "j"): 2,
        ("x", "j"): 1,
        ("j", "b"): 2,
    }
    assert graph.data("j")["runCount"] == 2
    assert Graph("dataset:db:b", start=20).inputs("j") == {"new"}


def test_a_job_version_has_the_edges_of_its_newest_run_and_lists_its_runs():
    ingest(
        [
            item
            for n in (0, 10)
            for item in run(f"w{n}", "load", n, n + 1, [], ["a"]) + run(f"r{n}", "j", n + 2, n + 3, ["a"], ["b"])
        ]
    )
    ingest(run("changed", "j", 20, 21, ["z"], ["b"]))
    node_id = f"job:etl:j@{run_of('r0')['jobVersion']['version']}"
    graph = Graph(node_id)
    assert (graph.nodes["j"]["id"], graph.nodes["j"]["type"]) == (node_id, "JOB")
    assert set(graph.edges) == {("w10", "a@w10"), ("a@w10", "j"), ("j", "b@r10")}
    assert [found["id"] for found in graph.data("j")["runs"]] == ["r10", "r0"]
    assert graph.data("j")["inputs"] == [{"namespace": "db", "name": "a"}]
    assert Graph(node_id, minute=5).inputs("j") == {"a@w0"}


def source(name):
    return {"type": "DATASET", "namespace": "db", "name": name}


EXACT_EDGES = {
    "job facet": {
        "outputs": ["x", "y"],
        "job_facets": {
            "lineage": {
                "entries": [
                    {**source("x"), "inputs": [source("a")]},
                    {**source("y"), "fields": {"f": {"inputs": [source("b")]}}},
                ]
            }
        },
    },
    "dataset facet": {
        "outputs": [dataset("x", lineage={"inputs": [source("a")]}), dataset("y", lineage={"inputs": [source("b")]})]
    },
}


@pytest.mark.parametrize("form", EXACT_EDGES)
@pytest.mark.parametrize("view", ["version", "time", "range"])
def test_a_walk_crosses_a_run_only_along_its_declared_pairs(form, view):
    ingest(
        run("wa", "wa", 0, 1, [], ["a"]),
        run("wb", "wb", 0, 1, [], ["b"]),
        run("r", "r", 2, 3, ["a", "b"], **EXACT_EDGES[form]),
    )
    ingest(run("rx", "rx", 4, 5, ["x"]), run("ry", "ry", 4, 5, ["y"]))

    def crossed(name, direction):
        graph = Graph(
            f"dataset:db:{name}{'@latest' if view == 'version' else ''}",
            direction,
            start=0 if view == "range" else None,
        )
        assert len(graph.inputs("r")) == len(graph.outputs("r")) == 2
        return {name for name, node in graph.nodes.items() if node["type"] != "DATASET"}

    assert crossed("x", "upstream") == {"r", "wa"}
    assert crossed("b", "downstream") == {"r", "ry"}


def test_a_range_needs_a_plain_id(pipeline):
    assert "plain" in get("lineage", status=400, nodeId="run:build1", to="2026-03-02")["message"]


@pytest.mark.parametrize(
    ("start", "end", "outputs", "minute", "position"),
    [
        (12, 13, ["b"], None, 1),
        (5, 6, ["b"], None, 0),  # before the current version
        (5, 13, ["b"], None, 0),  # which landed meanwhile
        (12, 12, ["a"], None, 1),  # its own is the current one
        (5, 13, ["b"], 7, 0),
    ],
)
def test_a_jobs_latest_run_has_the_version_that_it_read(start, end, outputs, minute, position):
    ingest(run("old", "load", 0, 1, [], ["a"]), run("new", "load", 10, 11, [], ["a"]))
    expected = version_id("a", position).rpartition("@")[2]
    ingest(run("r", "use", start, end, ["a"], outputs))
    (read,) = Graph("job:etl:use", minute=minute).data("use")["latestRun"]["inputDatasetVersions"]
    assert read["datasetVersionId"]["version"] == expected
