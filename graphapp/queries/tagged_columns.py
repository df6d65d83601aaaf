"""The question of where a column tag goes, and its reply."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType
from rest_framework import serializers

from graphapp.lineage.columns.tagged import Holds, TagTrace, follow_tag
from graphapp.queries.params import MOST_NODES, TextField, WordField
from graphapp.queries.shapes.columns import FieldDeadEnd, dead_end_shapes
from graphapp.queries.shapes.common import Hidden, Shape
from graphapp.render.text_width import printable
from graphapp.store.history import History
from graphapp.util.text import plural

HOLDS: dict[Holds, str] = {
    "tagged": "tagged",
    "plain": "not masked",
    "masked": "masked",
    "indirect": "only in a condition",
}
_MOST_DEAD_ENDS_SAID = 10


class ColumnWithTag(Shape):
    node_id: str
    dataset_id: str
    field: str
    holds: Annotated[Holds, Meta(description="plain: some path masks nothing. indirect: it only decides a condition")]
    source_id: Annotated[str, Meta(description="A tagged column that it comes from")]
    masked_by: Annotated[str | None, Meta(description="The job that masks it")]
    certain: bool
    why: Annotated[str | None, Meta(description="Why it is not certain")]


class TaggedColumns(Shape):
    columns: list[ColumnWithTag]
    dead_ends: list[FieldDeadEnd]
    truncated: bool
    hidden: Hidden | UnsetType = UNSET


class TagQuery(serializers.Serializer):
    tag = TextField(help_text="In any letter case")
    maxNodes = serializers.IntegerField(default=10_000, min_value=1, max_value=MOST_NODES)
    format = WordField(["json", "tree"], default="json", help_text="`tree` is the text that the command prints")

    def _trace(self, history: History) -> TagTrace:
        return follow_tag(history, self.validated_data["tag"], self.validated_data["maxNodes"])

    def reply(self, history: History) -> TaggedColumns:
        found, graph = self._trace(history)
        columns = [
            ColumnWithTag(
                node.id,
                node.dataset.id,
                node.field,
                holds,
                source.id,
                job.id if job else None,
                not doubt,
                doubt or None,
            )
            for node, holds, source, mask, doubt in found
            for job in [mask and mask.job]
        ]
        return TaggedColumns(columns, dead_end_shapes(graph), graph.truncated, graph.hidden or UNSET)

    def tree(self, history: History) -> str:
        trace = self._trace(history)
        lines = [
            f"  {one.node.field} of {one.node.dataset.name}  ({'possibly ' if one.doubt else ''}{HOLDS[one.holds]})"
            for one in trace.columns
        ]
        return "\n".join(map(printable, [summary_of(trace), *lines, *notices_of(trace)]))


def summary_of(trace: TagTrace) -> str:
    counts = Counter(one.holds for one in trace.columns)
    made = ", ".join(
        f"{counts[holds]:,} {words}" for holds, words in HOLDS.items() if counts[holds] and holds != "tagged"
    )
    return f"The tag is on {plural(counts['tagged'], 'column')}." + (f" Made from those: {made}." if made else "")


def notices_of(trace: TagTrace) -> Iterator[str]:
    graph, ends = trace.graph, trace.graph.dead_ends_in_order()
    if graph.truncated:
        yield f"The list is cut at {plural(len(trace.columns), 'column')}. The command's --max-nodes goes further."
    if graph.hidden:
        yield "The values may go on to datasets that you may not see."
    yield from (end.sentence for end in ends[:_MOST_DEAD_ENDS_SAID])
    if more := len(ends[_MOST_DEAD_ENDS_SAID:]):
        yield f"The same holds in {plural(more, 'more place')}."
