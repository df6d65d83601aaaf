"""`detail=lean` gives the path that the full reply has, and no more."""

import networkx as nx
import pytest
from hypothesis import given, settings

from tests.support.answers import get, version_id, versions_of
from tests.support.events import at, dataset, ingest, run
from tests.support.histories import histories
from tests.support.impact import write
from tests.support.invariant import scratch_store, seeded

pytestmark = pytest.mark.django_db


def edges_of(lean):
    return {(lean["nodes"][origin]["id"], lean["nodes"][end]["id"]) for origin, end in lean["edges"]}


def test_it_has_names_states_and_versions_and_leaves_out_other_inputs():
    ingest(write(0, dataset("a", label="7")), run("ok", "join", 1, 2, ["a", "beside"], ["b"]))
    ingest(run("bad", "report", 3, 4, ["b"], ["c"], outcome="FAIL"))
    lean = get("lineage", nodeId=version_id("a"), direction="downstream", detail="lean")
    shown = [(node["type"], node["name"], node.get("label"), node.get("state")) for node in lean["nodes"]]
    assert shown == [
        ("DATASET", "a", "7", None),
        ("DATASET", "b", None, None),
        ("RUN", "report", None, "FAILED"),
        ("RUN", "join", None, "COMPLETED"),
    ]
    assert (lean["edges"], lean["nodes"][1]["id"]) == ([[0, 3], [1, 2], [3, 1]], version_id("b"))
    assert get("lineage", nodeId="dataset:db:a", direction="both", detail="lean", maxNodes=2)["truncated"]


@settings(seeded, max_examples=25)
@given(histories())
def test_it_is_a_part_of_the_full_graph_that_has_all_on_the_path(events):
    with scratch_store():
        ingest(events, write(20, "a", "b"))
        versions = [{"nodeId": f"dataset:db:a@{one['version']}"} for one in versions_of("a")[:3]]
        for focus in [{"nodeId": "dataset:db:a"}, {"nodeId": "dataset:db:a", "from": at(2)}, *versions]:
            for direction in ("upstream", "downstream"):
                full = get("lineage", **focus, direction=direction)["graph"]
                lean = get("lineage", **focus, direction=direction, detail="lean")
                edges = {(edge["origin"], edge["destination"]) for node in full for edge in node["outEdges"]}
                assert edges_of(lean) <= edges
                actors = [{node["id"] for node in some if node["type"] != "DATASET"} for some in (lean["nodes"], full)]
                assert actors[0] == actors[1]
                assert not lean["edges"] or nx.is_weakly_connected(nx.DiGraph(list(edges_of(lean))))
