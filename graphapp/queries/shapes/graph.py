"""The reply of GET /lineage."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict, replace

from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.run_details import sql_of
from graphapp.lineage.catalog.summaries import summarize_jobs
from graphapp.lineage.graph import model as lineage
from graphapp.lineage.graph.exposures import exposures_in
from graphapp.lineage.quality.test_results import check_results
from graphapp.queries.shapes.common import Hidden, Id, RunState, Shape, Time, Uuid
from graphapp.queries.shapes.datasets import DatasetData, dataset_basics
from graphapp.queries.shapes.jobs import JobBasics, job_basics
from graphapp.queries.shapes.runs import Attempt, ParentRun, Run, attempt_shapes, parent_shape, run_shapes, whole_run
from graphapp.store.facts import Reason, RunFact
from graphapp.store.history import History


class GraphEdge(Shape, kw_only=True):
    origin: str
    destination: str
    provenance: Literal["reported", "inferred"] | UnsetType = UNSET
    confidence: float | UnsetType = UNSET
    reason: Reason | UnsetType = UNSET
    earlier_run: Annotated[bool, Meta(description="Kept from the run that made a current version")] | UnsetType = UNSET
    run_count: int | UnsetType = UNSET
    certain: Annotated[bool, Meta(description="False for a load that may have been replaced")] | UnsetType = UNSET


class Beyond(Shape):
    """How many of a node's neighbours are not in the reply."""

    upstream: int
    downstream: int


Pruned = Annotated[bool, Meta(description="History was cut here: the run is a stub, with no inputs or SQL")]


class DatasetNodeData(DatasetData, kw_only=True):
    """`version` and `label` are those of the version current at the time. The rest come with a versioned request."""

    version: Uuid | None
    label: str | None
    version_created_at: Time | UnsetType | None = UNSET
    row_count: int | UnsetType | None = UNSET
    created_by_run: Run | UnsetType | None = UNSET
    earlier_loads: int | UnsetType = UNSET
    may_hold_more: Annotated[bool, Meta(description="Loads lie behind a write of unknown mode")] | UnsetType = UNSET
    tests: list[dict[str, Any]] | UnsetType = UNSET
    pruned: Pruned | UnsetType = UNSET


class JobNodeData(JobBasics, kw_only=True):
    current_run_uuid: str | None
    run_count: int | UnsetType = UNSET
    version: Uuid | UnsetType = UNSET
    runs: Annotated[list[Run], Meta(description="A job version's newest runs")] | UnsetType = UNSET


class RunJob(Id):
    state: RunState


class RunNodeData(Run):
    jobs: Annotated[list[RunJob], Meta(description="More than one where jobs share a run id")]
    parent: ParentRun | None
    placeholder: Annotated[bool, Meta(description="A parent that has not reported")]
    attempts: list[Attempt]
    sql: Annotated[str | None, Meta(description="Its own, else that of its children that name no dataset")]
    error: str | None
    unwritten_outputs: list[Id]
    pruned: Pruned | UnsetType = UNSET


class GraphNode(Struct, rename="camel", kw_only=True, tag_field="type", gc=False):
    id: str
    in_edges: list[GraphEdge]
    out_edges: list[GraphEdge]
    beyond: Beyond
    hidden: Annotated[list[lineage.Side], Meta(description="Where the caller's sight ends")] | UnsetType = UNSET


class DatasetNode(GraphNode, tag="DATASET"):
    data: DatasetNodeData


class JobNode(GraphNode, tag="JOB"):
    data: JobNodeData


class RunNode(GraphNode, tag="RUN"):
    data: RunNodeData


class GraphExposure(Shape):
    """A dashboard, notebook or application at the end of the graph."""

    id: str
    name: str
    type: str | None
    url: str | None
    owners: list[str]
    node_ids: Annotated[list[str], Meta(description="The datasets or versions that it reads")]


class Lineage(Shape):
    graph: list[DatasetNode | JobNode | RunNode]
    truncated: bool
    hidden: Hidden | UnsetType = UNSET
    exposures: list[GraphExposure] | UnsetType = UNSET


_NODE_SHAPES: dict[type, Any] = {lineage.DatasetNode: DatasetNode, lineage.JobNode: JobNode, lineage.RunNode: RunNode}


def lineage_shape(history: History, graph: lineage.LineageGraph) -> Lineage:
    nodes = graph.nodes()
    datasets = [node for node in nodes if type(node) is lineage.DatasetNode]
    jobs = [node for node in nodes if type(node) is lineage.JobNode]
    runs = [node for node in nodes if type(node) is lineage.RunNode]
    makers = history.runs(
        [node.version.run_row for node in datasets if node.version] if graph.view == "version" else []
    )
    shown: list[RunFact | None] = [*makers.values(), *(run for node in runs for run in node.runs)]
    shapes = run_shapes(history, shown + [run for node in jobs for run in (node.last_run, *node.version_runs)], "none")
    data = {
        **_dataset_data(history, graph, datasets, makers, shapes),
        **_job_data(history, graph, jobs, shapes),
        **_run_data(history, runs, shapes),
    }
    shaped = {
        node.id: _NODE_SHAPES[type(node)](
            id=node.id,
            in_edges=[],
            out_edges=[],
            beyond=Beyond(upstream=node.beyond_upstream, downstream=node.beyond_downstream),
            data=data[node.id],
        )
        for node in nodes
    }
    for node_id, sides in graph.hidden.items():
        shaped[node_id].hidden = sides
    for origin, destination, edge in graph.edges():
        shape = GraphEdge(
            origin=origin,
            destination=destination,
            provenance=edge.provenance or UNSET,
            confidence=edge.confidence or UNSET,
            reason=edge.reason or UNSET,
            earlier_run=edge.earlier_run or UNSET,
            run_count=UNSET if edge.run_count is None else edge.run_count,
            certain=UNSET if edge.certain else False,
        )
        shaped[origin].out_edges.append(shape)
        shaped[destination].in_edges.append(shape)
    exposures = [
        GraphExposure(one.id, one.name, one.type, one.url, one.owners, [node.id for node in one.nodes])
        for one in exposures_in(history, graph)
    ]
    return Lineage(list(shaped.values()), graph.truncated, bool(graph.hidden) or UNSET, exposures or UNSET)


def _dataset_data(
    history: History,
    graph: lineage.LineageGraph,
    nodes: list[lineage.DatasetNode],
    makers: dict[int, RunFact],
    runs: dict[int, Run],
) -> dict[str, Shape]:
    versioned = graph.view == "version"
    descriptions = describe(history, nodes, as_datasets=not versioned, at=None if versioned else graph.at)
    tests = iter(check_results(history, [node.version for node in nodes if node.version] if versioned else []))
    found: dict[str, Shape] = {}
    for node, description in zip(nodes, descriptions, strict=True):
        version = node.version
        basics = dataset_basics(history, node, description)
        basics["version"], basics["label"] = (version.uuid, version.label) if version else (None, None)
        basics["tags"] = []  # as in Marquez's graphs
        found[node.id] = data = DatasetNodeData(**basics)
        if version and versioned:
            data.version_created_at, data.row_count = data.last_modified_at, version.row_count
            data.created_by_run = None if version.run_row is None else runs[version.run_row]
            data.earlier_loads, data.may_hold_more = node.earlier_loads, node.may_hold_more or UNSET
            data.pruned = (version.run_row is not None and makers[version.run_row].pruned) or UNSET
            data.tests = [result.assertion for result in next(tests)]
    return found


def _job_data(
    history: History, graph: lineage.LineageGraph, nodes: list[lineage.JobNode], runs: dict[int, Run]
) -> dict[str, Shape]:
    found: dict[str, Shape] = {}
    for node, summary in zip(nodes, summarize_jobs(history, [node.job for node in nodes], graph.at), strict=True):
        summary.last_run = run = node.last_run
        if node.version and run:
            summary.describe_as(run, history.accesses([run.row])[run.row])
        found[node.id] = data = JobNodeData(**job_basics(summary, runs), current_run_uuid=run.run_id if run else None)
        if data.latest_run and node.state:
            data.latest_run = _as_it_stood(data.latest_run, node.state)
        if node.run_count is not None:
            data.run_count = node.run_count
        if node.version:
            data.version, data.runs = node.version, [runs[run.row] for run in node.version_runs]
    return found


def _as_it_stood(run: Run, state: str) -> Run:
    if state != "RUNNING":
        return replace(run, state=state)
    return replace(run, state=state, ended_at=None, duration_ms=None)


def _run_data(history: History, nodes: list[lineage.RunNode], runs: dict[int, Run]) -> dict[str, Shape]:
    parts = [run for node in nodes for run in node.runs]
    queries, errors = sql_of(history, parts), history.contents(run.error_key for run in parts)
    return {
        node.id: RunNodeData(
            **asdict(whole_run([runs[run.row] for run in node.runs])),
            jobs=[RunJob(namespace=run.job.namespace, name=run.job.name, state=run.state) for run in node.runs],
            parent=parent_shape(node.runs[0]),
            placeholder=node.runs[0].placeholder,
            attempts=attempt_shapes(node.runs[0]),
            sql=_script([statement.query for run in node.runs for statement in queries[run.row]]),
            error=next((errors[run.error_key]["message"] for run in node.runs if run.error_key is not None), None),
            unwritten_outputs=[Id.of(dataset) for dataset in node.unwritten],
            pruned=any(run.pruned for run in node.runs) or UNSET,
        )
        for node in nodes
    }


def _script(queries: list[str]) -> str | None:
    if len(queries) < 2:
        return next(iter(queries), None)
    return "\n\n".join(query.strip().removesuffix(";") + "\n;" for query in queries)
