import random

from graphapp.render.formats.tree import tree_lines
from graphapp.store.facts import Edge
from tests.support.graph_shapes import SHAPES, Builder

BOTH = ("upstream", "downstream")


def test_a_tree_refers_to_repeats_and_owns_up_to_doubt():
    builder = Builder()
    builder.run("left", ["raw\x1b[2J"], ["a"])
    builder.run("right", ["raw\x1b[2J"], ["b"], read=Edge("inferred", 0.5, "overtaken"))
    builder.run("join", ["a", "b"], ["c"])
    builder.run("publish", ["c", "extra"], ["d"], "FAILED")
    graph = builder.focused("c")
    graph.truncated, graph.node(graph.focus_id).beyond_downstream = True, 4
    text = "\n".join(tree_lines(graph, BOTH))
    assert "\x1b" not in text
    assert text.count("raw␛[2J") == 2
    assert text.count("[uncertain: the input changed while the run was reading it]  (see above)") == 1
    assert "│  └─ d  no version written\n└─ … 4 more, not shown" in text
    assert "extra @" in text.partition("Also read or written")[2]
    assert text.endswith("Raise --max-nodes to see the rest.")


def test_a_cycle_ends():
    builder = Builder()
    run = builder.run("load", ["a"], ["b"])
    builder.graph.by_ends[builder.latest["b"], run] = Edge()
    lines = list(tree_lines(builder.focused("a"), ("downstream",)))
    assert [line.endswith("(see above)") for line in lines[3:]] == [False, False, True]


def test_a_deep_chain_stays_narrow():
    lines = list(tree_lines(SHAPES["chain"](2400, random.Random(0)), BOTH))
    assert max(map(len, lines)) < 260
    assert any("t1199 @" in line for line in lines)
