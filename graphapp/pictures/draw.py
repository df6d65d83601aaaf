"""From a question about the store to a picture."""

from dataclasses import replace
from functools import lru_cache

from graphapp.drawing.picture import Picture
from graphapp.lineage.build import build_graph, build_outline
from graphapp.lineage.graph import LineageGraph, Question, RunNode
from graphapp.lineage.history import History
from graphapp.lineage.node_ids import Focus
from graphapp.pictures.compose import compose
from graphapp.pictures.contents import CardPair, Contents, Topology
from graphapp.pictures.options import Options


def draw(history: History, focus: Focus, question: Question, options: Options) -> Picture:
    question = replace(question, open_children=True)
    graph = build_graph(history, focus, question)
    slot = union_slot(history.revision, focus.plain(), replace(question, at=None, start=None, end=None))
    if not slot:
        slot.append(Contents(build_outline(history, focus, question)).topology())
    return compose(graph, slot[0], options, _shared_edges(history, graph))


def _shared_edges(history: History, graph: LineageGraph) -> set[CardPair]:
    nodes = (node for node in map(graph.node, graph.digraph) if isinstance(node, RunNode) and len(node.runs) > 1)
    jobs = {run.row: run.job.id for node in nodes for run in node.runs}
    return {
        (jobs[row], access.dataset.id) if access.writes else (access.dataset.id, jobs[row])
        for row, accesses in history.accesses(jobs).items()
        for access in accesses
    }


@lru_cache(maxsize=16)
def union_slot(revision: int, focus: Focus, question: Question) -> list[Topology]:
    """Where the stops of one slider keep their union. The caller fills it, as its snapshot must not be kept."""
    return []
