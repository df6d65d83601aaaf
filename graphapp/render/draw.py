"""From a question about the store to a picture."""

from dataclasses import replace
from threading import Lock

from cachetools import LRUCache, cached

from graphapp.lineage.graph.build import build_graph, build_outline
from graphapp.lineage.graph.exposures import find_exposures
from graphapp.lineage.graph.model import DatasetNode, LineageGraph, Question, RunNode
from graphapp.lineage.impact.assess import assess_impact
from graphapp.lineage.node_ids import Focus
from graphapp.render.cards.columns import Outline, unfold_columns
from graphapp.render.cards.comparing import compare_into
from graphapp.render.cards.compose import compose
from graphapp.render.cards.contents import CardPair, Contents
from graphapp.render.cards.exposures import add_exposures
from graphapp.render.cards.impact import add_impact, versions_on_the_way
from graphapp.render.cards.lookups import look_up
from graphapp.render.cards.options import Extras, Options
from graphapp.render.cards.shared_cut import cut_as
from graphapp.render.cards.tracing import jobs_on_path, trace_column
from graphapp.render.moments import graph_moment, last_event
from graphapp.render.picture import Picture
from graphapp.render.services.in_lineage import add_services, find_uses, mark_exposed, with_services
from graphapp.store.datasets.versions import current_versions
from graphapp.store.history import History


def draw(history: History, focus: Focus, question: Question, options: Options, extras: Extras) -> Picture:
    question = replace(question, open_children=True)
    if extras.compare and question.direction == "downstream":
        question = replace(question, direction="both")
    if extras.trace:
        question = replace(question, preferred=jobs_on_path(history, extras.trace))
    timeless = replace(question, at=None, start=None, end=None, loads=frozenset())
    outline = _outline(history, extras.timeline or focus, timeless)
    if extras.timeline:
        question = replace(question, depth=max(question.depth - 1, 0))  # the run is already a step from the dataset
    impact = assess_impact(history, focus) if extras.impact else None
    if impact:
        question = replace(question, holders=versions_on_the_way(history, impact, question.max_nodes))
    graph = build_graph(history, focus, question)
    if graph.truncated:
        cut_as(graph, {subject.id for subject in outline.topology.subjects})
    contents = Contents(graph, _shared_edges(history, graph))
    compared = compare_into(history, focus, extras.baseline, question, contents) if extras.compare else None
    notes = look_up(history, focus, graph, contents, extras.freshness)
    notes.compared = compared
    add_exposures(contents, notes.exposures)
    if impact:
        add_impact(impact, focus, contents, notes)
    if extras.columns:
        unfold_columns(history, contents, outline, extras, notes)
    if extras.trace:
        notes.path = trace_column(history, contents, extras.trace)
    union = outline.topology
    if extras.services:
        notes.uses = find_uses(history, focus, question, contents)
        add_services(contents, notes.uses)
        union = with_services(history, union, outline.datasets, question)
        if extras.impact:
            mark_exposed(contents, notes)
    picture = compose(contents, union, options, notes)
    picture.moment = graph_moment(history, focus, question)
    if focus.is_plain:
        picture.last_event = last_event(history, graph.at)
    return picture


@cached(LRUCache(16), key=lambda history, focus, timeless: (history.cache_key, focus.plain(), timeless), lock=Lock())
def _outline(history: History, focus: Focus, timeless: Question) -> Outline:
    """The stops of one slider share it."""
    graph = build_outline(history, focus, timeless)
    union = Contents(graph)
    ends = [union.datasets[card] for card in graph.downstream & union.datasets.keys()]
    current = current_versions(history, ends)
    exposures = find_exposures(history, [DatasetNode(one.id, one, current.get(one.key)) for one in ends])
    add_exposures(union, exposures)
    return Outline(union.topology(), list(union.datasets.values()))


def _shared_edges(history: History, graph: LineageGraph) -> set[CardPair]:
    nodes = (node for node in graph.by_id.values() if isinstance(node, RunNode) and len(node.runs) > 1)
    jobs = {run.row: run.job.id for node in nodes for run in node.runs}
    return {
        (jobs[row], access.dataset.id) if access.writes else (access.dataset.id, jobs[row])
        for row, accesses in history.accesses(jobs).items()
        for access in accesses
    }
