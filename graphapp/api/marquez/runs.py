"""A run's transitions, and the runs upstream of it."""

from typing import cast

import networkx as nx
from drf_spectacular.utils import extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp.access.identity import sender_of
from graphapp.api.base import ReadView
from graphapp.api.jobs import run_reply
from graphapp.api.marquez.writing import writes
from graphapp.api.schema import reads
from graphapp.curation.registering import mark_run
from graphapp.lineage.graph.build import build_graph
from graphapp.lineage.graph.model import DatasetNode, LineageGraph, Question, RunNode
from graphapp.lineage.node_ids import find_run
from graphapp.queries.params import TextField, TimeField, WalkQuery
from graphapp.queries.shapes.common import Id, RunState, Shape, Time, Uuid, VersionId
from graphapp.queries.shapes.runs import Run
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.util.times import format_known_time


class TransitionQuery(serializers.Serializer):
    at = TimeField(required=False, help_text="By default now")


def transition(action: str) -> type[APIView]:
    """The view that adds an event of the type that `action` spells."""

    class Transition(APIView):
        def post(self, request: Request, id: str) -> Response:
            query = TransitionQuery(data=request.query_params)
            query.is_valid(raise_exception=True)
            mark_run(id, action.upper(), query.validated_data.get("at"), sender_of(request._request))
            return run_reply(id)

    summary = f"Add a {action.upper()} event to a run"
    described = writes(f"{action}Run", summary, Run, "runs", query=TransitionQuery, deprecated=True)
    return cast(type[APIView], extend_schema_view(post=described)(Transition))


class UpstreamQuery(WalkQuery):
    runId = TextField()
    direction = at = None  # type: ignore[assignment]


class UpstreamJob(Id):
    version: Uuid | None


class UpstreamRun(Shape):
    id: str
    start: Time | None
    end: Time | None
    status: RunState


class UpstreamInput(VersionId):
    produced_by_run_id: str | None


class UpstreamItem(Shape):
    job: UpstreamJob
    run: UpstreamRun
    inputs: list[UpstreamInput]


class UpstreamRuns(Shape):
    runs: list[UpstreamItem]
    truncated: bool


class UpstreamView(ReadView):
    @reads("getUpstreamRuns", "A run and the runs behind it, nearest first", UpstreamRuns, UpstreamQuery, "runs")
    def get(self, request: Request) -> Response:
        with self.reading(request, UpstreamQuery) as (history, query):
            given = query.validated_data
            question = Question("upstream", given["depth"], given["maxNodes"])
            graph = build_graph(history, find_run(history, given["runId"]), question)
            return Response(UpstreamRuns(runs=_items(history, graph), truncated=graph.truncated))


def _items(history: History, graph: LineageGraph) -> list[UpstreamItem]:
    distances = nx.single_source_shortest_path_length(graph.digraph.reverse(copy=False), graph.focus_id)
    nodes = [graph.node(node_id) for node_id in distances]
    runs = [run for node in nodes if isinstance(node, RunNode) for run in node.runs]
    versions = {node.id: node.version for node in nodes if isinstance(node, DatasetNode) and node.version}
    makers = history.runs(version.run_row for version in versions.values())
    accesses = history.accesses(run.row for run in runs)
    items = []
    for run in sorted(runs, key=lambda run: (distances[run.id], run.job.name, run.job.namespace, run.run_id)):
        # Jobs that share a run id are one node, but each has its own inputs.
        own = {access.dataset.key for access in accesses[run.row] if not access.writes}
        read = [versions[node_id] for node_id in sorted(graph.digraph.predecessors(run.id))]
        items.append(_item(run, [version for version in read if version.dataset.key in own], makers))
    return items


def _item(run: RunFact, read: list[VersionFact], makers: dict[int, RunFact]) -> UpstreamItem:
    start = None if run.state == "NEW" else format_known_time(run.start)
    return UpstreamItem(
        job=UpstreamJob(namespace=run.job.namespace, name=run.job.name, version=run.job_version),
        run=UpstreamRun(id=run.run_id, start=start, end=format_known_time(run.end), status=run.state),
        inputs=[
            UpstreamInput(
                namespace=version.dataset.namespace,
                name=version.dataset.name,
                version=version.uuid,
                produced_by_run_id=None if version.run_row is None else makers[version.run_row].run_id,
            )
            for version in read
        ],
    )
