"""GET /column-lineage."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.params import MOST_NODES, NodeQuery, TextField, TimeField, WordField
from graphapp.api.schema import reads
from graphapp.api.shapes.columns import ColumnLineageGraph, column_lineage_shape
from graphapp.lineage.columns.build import build_column_graph
from graphapp.lineage.columns.field_ids import FIELD_PREFIX, Split, find_field, resolve_field
from graphapp.lineage.columns.graph import ColumnGraph
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.graph import DEFAULT_DEPTH, DEFAULT_MAX_NODES, Question
from graphapp.lineage.history import History
from graphapp.lineage.node_ids import Focus

_ABOUT = (
    "A versioned or `run:` id follows the mappings that those very runs reported, and gives versioned field ids. "
    "A plain id uses each dataset's mapping as of `at`. For a plain id with no `direction`, each of `inEdges` "
    "points from the field to its input, as in Marquez."
)


class ColumnQuery(NodeQuery):
    nodeId = TextField(
        required=False,
        help_text="`datasetField:{namespace}:{dataset}:{field}`, a dataset's or a job's id, each with an optional "
        "`@{version}`, or `run:{id}`. Required unless `namespace` and `name` are given.",
    )
    field = TextField(required=False, help_text="Says how to split a field's id, or picks one field of a dataset")
    direction = WordField(["upstream", "downstream", "both"], required=False, help_text="By default upstream")
    withDownstream = WordField(["true", "false"], required=False, help_text="Without `direction`: true means both")
    depth = serializers.IntegerField(default=DEFAULT_DEPTH, min_value=0, help_text="How many column edges to follow")
    maxNodes = serializers.IntegerField(default=DEFAULT_MAX_NODES, min_value=1, max_value=MOST_NODES)
    at = TimeField(required=False, help_text="Answer as of this time")

    def question(self) -> Question:
        given = self.validated_data
        # To Marquez, depth 0 is the direct inputs too.
        depth = given["depth"] if "direction" in given else max(given["depth"], 1)
        direction = given.get("direction", "both" if given.get("withDownstream") == "true" else "upstream")
        return Question(direction=direction, depth=depth, max_nodes=given["maxNodes"], at=given.get("at"))

    def focus_and_field(self, history: History) -> tuple[Focus, str | None]:
        given = self.validated_data
        node_id, field, at = given.get("nodeId", ""), given.get("field"), given.get("at")
        if node_id.startswith(FIELD_PREFIX):
            node_id += f"@{given['version']}" if "version" in given else ""
            return resolve_field(
                history, node_id, namespace=given.get("namespace"), name=given.get("name"), field=field, at=at
            )
        if not field:
            return self.focus(history), None
        if node_id:
            focus = self.focus(history)
            if focus.dataset is None:
                raise BadQuestion("field: It needs a dataset's id, not a job's or a run's.")
            split = Split(focus.dataset.namespace, focus.dataset.name, field, focus.version and focus.version.uuid)
        else:
            split = Split(given["namespace"], given["name"], field, given.get("version"))
        return find_field(history, [split], FIELD_PREFIX + ":".join(split[:3]), at)

    def graph(self, history: History) -> ColumnGraph:
        return build_column_graph(history, *self.focus_and_field(history), self.question())

    def reply(self, graph: ColumnGraph) -> ColumnLineageGraph:
        as_marquez = not graph.versioned and "direction" not in self.validated_data
        return column_lineage_shape(graph, reverse_in_edges=as_marquez)


class NamespacedColumnLineageView(ReadView):
    @reads(
        "getColumnLineageInNamespace",
        "As /column-lineage. The namespace does not filter",
        ColumnLineageGraph,
        ColumnQuery,
        "lineage",
    )
    def get(self, request: Request, namespace: str = "") -> Response:
        with self.reading(request, ColumnQuery) as (history, query):
            return Response(query.reply(query.graph(history)))


class ColumnLineageView(NamespacedColumnLineageView):
    @extend_schema(description=_ABOUT)
    @reads("getColumnLineage", "Which columns fed which", ColumnLineageGraph, ColumnQuery, "lineage")
    def get(self, request: Request, namespace: str = "") -> Response:
        return super().get(request)
