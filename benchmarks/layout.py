"""Times the layout, and the whole picture, on graphs of several shapes: `python -m benchmarks.layout`."""

import os
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial

import django

# The pictures' modules import the models, though nothing here opens a store.
_SCRATCH = tempfile.TemporaryDirectory()
os.environ |= {"DJANGO_SETTINGS_MODULE": "lineage_viewer.settings", "LINEAGE_DATA_DIR": _SCRATCH.name}
django.setup()

from graphapp.lineage.graph.model import LineageGraph
from graphapp.render.cards.arrangement import arrange
from graphapp.render.cards.compose import compose
from graphapp.render.cards.contents import Contents, Topology
from graphapp.render.cards.options import Options
from graphapp.render.formats import FORMATS, Look
from tests.support.graph_shapes import SHAPES, warehouse

REPEATS = 3


def best_seconds(work: Callable[[], object]) -> float:
    """CPU time, which other work on the machine disturbs least."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def reply(graph: LineageGraph, union: Topology, options: Options, cached: bool) -> str:
    if not cached:
        arrange.cache_clear()
    return FORMATS["json"].write(compose(Contents(graph), union, options), Look())


def report(name: str, graph: LineageGraph, options: Options) -> None:
    union = Contents(graph).topology()
    cold, warm = (best_seconds(partial(reply, graph, union, options, cached)) for cached in (False, True))
    size = len(reply(graph, union, options, cached=True)) / 1000
    nodes, edges = len(graph.digraph), graph.digraph.number_of_edges()
    print(f"| {name} | {nodes:,} | {edges:,} | {cold * 1000:,.0f} ms | {warm * 1000:,.1f} ms | {size:,.0f} kB |")


def main() -> None:
    print("| Graph | Nodes | Edges | Layout not cached | Cached | JSON |\n|---|---|---|---|---|---|")
    report("warehouse", warehouse(100, random.Random(1)), Options())
    for size in (500, 5000):
        for name, shape in SHAPES.items():
            report(name, shape(size, random.Random(1)), Options())
        report("warehouse by schema", warehouse(size, random.Random(1)), Options(grouping="schema"))
        report("warehouse without runs", warehouse(size, random.Random(1)), Options(hide_runs=True))


if __name__ == "__main__":
    main()
