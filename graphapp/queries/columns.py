"""The question of column lineage."""

from graphapp.lineage.columns.build import build_column_graph
from graphapp.lineage.columns.graph import ColumnGraph
from graphapp.lineage.graph.model import Question
from graphapp.queries.params import FieldQuery, LoadsQuery, TextField, WalkQuery, WordField
from graphapp.queries.shapes.columns import ColumnLineageGraph, column_lineage_shape
from graphapp.render.formats.column_tree import column_tree
from graphapp.render.text_width import printable
from graphapp.store.history import History


class ColumnQuery(WalkQuery, FieldQuery, LoadsQuery):
    nodeId = TextField(
        required=False,
        help_text="`datasetField:{namespace}:{dataset}:{field}`, a dataset's or a job's id, each with an optional "
        "`@{version}`, or `run:{id}`. Required unless `namespace` and `name` are given.",
    )
    direction = WordField(["upstream", "downstream", "both"], required=False, help_text="By default upstream")
    withDownstream = WordField(["true", "false"], required=False, help_text="Without `direction`: true means both")
    fromSql = WordField(["true", "false"], default="true", help_text="False follows only what runs reported")
    indirect = WordField(["true", "false"], default="true", help_text="False leaves out joins, filters and the like")
    format = WordField(["json", "tree"], default="json", help_text="`tree` is the text that the command prints")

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
        with_sql, indirect = (self.validated_data[name] == "true" for name in ("fromSql", "indirect"))
        return build_column_graph(
            history, *self.focus_and_field(history), self.question(), with_sql=with_sql, indirect=indirect
        )

    def reply(self, history: History) -> ColumnLineageGraph:
        graph = self.graph(history)
        as_marquez = not graph.versioned and "direction" not in self.validated_data
        return column_lineage_shape(graph, as_marquez=as_marquez)

    def tree(self, history: History) -> str:
        return "\n".join(map(printable, column_tree(self.graph(history), self.question().sides)))
