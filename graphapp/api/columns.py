"""GET /column-lineage."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.params import FieldQuery, TextField, WalkQuery, WordField
from graphapp.api.schema import reads
from graphapp.api.shapes.columns import ColumnLineageGraph, column_lineage_shape
from graphapp.lineage.columns.build import build_column_graph
from graphapp.lineage.columns.graph import ColumnGraph
from graphapp.lineage.graph import Question
from graphapp.lineage.history import History

_ABOUT = (
    "A versioned or `run:` id follows the mappings that those very runs reported, and gives versioned field ids. "
    "A plain id uses each dataset's mapping as of `at`. For a plain id with no `direction`, each of `inEdges` "
    "points from the field to its input, as in Marquez."
)


class ColumnQuery(WalkQuery, FieldQuery):
    nodeId = TextField(
        required=False,
        help_text="`datasetField:{namespace}:{dataset}:{field}`, a dataset's or a job's id, each with an optional "
        "`@{version}`, or `run:{id}`. Required unless `namespace` and `name` are given.",
    )
    direction = WordField(["upstream", "downstream", "both"], required=False, help_text="By default upstream")
    withDownstream = WordField(["true", "false"], required=False, help_text="Without `direction`: true means both")

    def question(self) -> Question:
        given = self.validated_data
        # To Marquez, depth 0 is the direct inputs too.
        depth = given["depth"] if "direction" in given else max(given["depth"], 1)
        direction = given.get("direction", "both" if given.get("withDownstream") == "true" else "upstream")
        return Question(direction=direction, depth=depth, max_nodes=given["maxNodes"], at=given.get("at"))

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
