"""Answer a lineage question with a graph."""

from dataclasses import replace
from functools import partial

from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph.held_loads import LoadFinder, with_loads_that_fit
from graphapp.lineage.graph.model import SIDES, DatasetNode, JobNode, LineageGraph, Question, View
from graphapp.lineage.graph.plain_view import PlainTopology
from graphapp.lineage.graph.range_view import OutlineTopology, RangeTopology
from graphapp.lineage.graph.run_edges import version_node
from graphapp.lineage.graph.time_view import TimeTopology
from graphapp.lineage.graph.version_view import VersionTopology
from graphapp.lineage.graph.version_walk import VersionWalk
from graphapp.lineage.graph.walk import Walk, WalkState
from graphapp.lineage.node_ids import Focus
from graphapp.store.facts import RunFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import family_of, latest_run, page_of_runs

MOST_VERSION_RUNS = 100


def build_graph(history: History, focus: Focus, question: Question) -> LineageGraph:
    """Walk from a focus: by version for a versioned or run id, else over a range if one is given, else at a time."""
    ranged = question.start is not None or question.end is not None
    if ranged and not focus.is_plain:
        raise BadQuestion("`from` and `to` need a plain dataset or job id. A version or a run has no range.")
    if not focus.is_plain:
        return with_loads_that_fit(history, question, partial(_version_graph, history, focus, question))
    if ranged:
        return _plain_graph(history, focus, question, RangeTopology(history, question.start, question.end), "range")
    return _plain_graph(history, focus, question, TimeTopology(history, question.at), "time")


def build_outline(history: History, focus: Focus, question: Question) -> LineageGraph:
    """Every dataset and job that the question could reach at any time, to lay out once for all the slider's stops."""
    timeless = replace(question, at=None, start=None, end=None)
    return _plain_graph(history, focus.plain(), timeless, OutlineTopology(history), "range")


def build_marquez_graph(history: History, focus: Focus, question: Question) -> LineageGraph:
    """Marquez's walk, which ignores direction: two jobs are a hop apart if they share any dataset."""
    topology = TimeTopology(history, None)
    walk = Walk(history, topology, LineageGraph("time", focus.id), question)
    start = focus.job
    if focus.dataset:
        walk.admit(DatasetNode(focus.id, focus.dataset))
        jobs = next(filter(None, (topology.jobs_beside([focus.dataset], side)[0] for side in SIDES)), [])
        runs = latest_run(history, [job.key for job in jobs])
        start = max(jobs, key=lambda job: runs[job.key].start if job.key in runs else 0, default=None)
    crossed: set[int] = set()
    frontier = [start.key] if start else []
    for hops_left in range(question.depth, -1, -1):
        crossed.update(frontier)
        reached = walk.enter(topology.cross_whole(frontier[: question.max_nodes + 1]), SIDES)
        if not (frontier and hops_left) or walk.graph.truncated:
            break
        datasets = list({state.node.dataset: None for states in reached.values() for state in states})
        around = (job.key for jobs in topology.jobs_beside(datasets, *SIDES) for job in jobs)
        frontier = [job for job in dict.fromkeys(around) if job not in crossed]
    return _finish_plain(walk, topology)


def _version_graph(history: History, focus: Focus, question: Question, loads: LoadFinder) -> LineageGraph:
    topology = VersionTopology(history, question.at, question.max_nodes, path_only=question.path_only)
    walk = VersionWalk(history, topology, LineageGraph("version", focus.id, at=question.at), question, loads)
    if focus.version:
        node = version_node(focus.version)
        walk.admit(node)
        frontier = {side: [WalkState(node)] for side in question.sides}
    else:
        runs = list(focus.runs)
        if focus.job and focus.job_version:
            runs, total = page_of_runs(history, focus.job, MOST_VERSION_RUNS, version=focus.job_version, at=question.at)
            job_node = JobNode(focus.id, focus.job, run_count=total, version=focus.job_version, version_runs=runs)
            walk.admit(job_node)
            runs = runs[:1]
            for run in runs:
                job_node.last_run, job_node.state = run, run.state_at(question.at)
                topology.job_version_nodes[run.id] = job_node
        runs += _descendants_shown(history, runs, question)
        frontier = walk.enter(topology.cross_run_paths(topology.as_focus(runs), None), question.sides)
    walk.follow_data(frontier)
    walk.expand()
    return walk.finish()


def _plain_graph(
    history: History, focus: Focus, question: Question, topology: PlainTopology, view: View
) -> LineageGraph:
    at = question.at if view == "time" else question.end
    walk = Walk(history, topology, LineageGraph(view, focus.id, at=at), question)
    if focus.dataset:
        node = DatasetNode(focus.id, focus.dataset)
        walk.admit(node)
        frontier = {side: [WalkState(node)] for side in question.sides}
    else:
        job = focus.subject.key
        last = latest_run(history, [job], at)
        family = _descendants_shown(history, list(last.values()), question)
        frontier = walk.enter(topology.cross_whole([job, *(run.job.key for run in family)]), question.sides)
    walk.follow_data(frontier)
    walk.expand()
    return _finish_plain(walk, topology)


def _finish_plain(walk: Walk, topology: PlainTopology) -> LineageGraph:
    graph = walk.finish()
    topology.describe([node for node in graph.by_id.values() if isinstance(node, DatasetNode)])
    return graph


def _descendants_shown(history: History, runs: list[RunFact], question: Question) -> list[RunFact]:
    """The descendants of a run that names no dataset itself, such as a DAG's."""
    if not question.open_children or not runs or any(run.names_data for run in runs):
        return []
    return family_of(history, runs[0], question.max_nodes)
