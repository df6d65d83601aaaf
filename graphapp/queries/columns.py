"""The question of column lineage."""

from graphapp.lineage.columns.build import build_column_graph
from graphapp.lineage.columns.graph import ColumnGraph
from graphapp.lineage.graph.model import Question
from graphapp.queries.params import FieldQuery, LoadsQuery, TextField, WalkQuery, WordField
from graphapp.queries.shapes.columns import ColumnLineageGraph, column_lineage_shape
from graphapp.store.history import History


class ColumnQuery(WalkQuery, FieldQuery, LoadsQuery):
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
        return Question(
            direction=direction,
            depth=depth,
            max_nodes=given["maxNodes"],
            at=given.get("at"),
            loads=frozenset(given["loads"]),
        )

    def graph(self, history: History) -> ColumnGraph:
        return build_column_graph(history, *self.focus_and_field(history), self.question())

    def reply(self, graph: ColumnGraph) -> ColumnLineageGraph:
        as_marquez = not graph.versioned and "direction" not in self.validated_data
        return column_lineage_shape(graph, reverse_in_edges=as_marquez)
