import argparse
from collections.abc import Iterator
from typing import Any

from graphapp.lineage.columns.graph import ColumnEdge, ColumnGraph, ColumnNode
from graphapp.lineage.graph.model import DEFAULT_DEPTH, DEFAULT_MAX_NODES, Side
from graphapp.management.questions import answering, as_json, as_text, checked
from graphapp.management.store import StoreCommand
from graphapp.management.summaries import COMMANDS
from graphapp.queries.columns import ColumnQuery

_SHORT_ID = 8
_MOST_INDENTS = 40


class Command(StoreCommand):
    help = f"{COMMANDS['columns']}."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "nodeId", metavar="NODE", help="a datasetField: id, or a dataset, job or run for all its columns"
        )
        parser.add_argument("--field", metavar="COLUMN", help="this column of NODE alone")
        parser.add_argument("--direction", choices=["upstream", "downstream", "both"], default="both")
        parser.add_argument("--depth", metavar="N", help=f"how many column edges to follow (default: {DEFAULT_DEPTH})")
        parser.add_argument("--max-nodes", dest="maxNodes", metavar="N", help=f"default: {DEFAULT_MAX_NODES}")
        parser.add_argument("--at", metavar="TIME", help="answer as of this time")
        parser.add_argument(
            "--loads", action="append", metavar="ID", help="`all` or a dataset: walk back through its earlier loads"
        )
        parser.add_argument("--namespace", help="says where to split a NODE that can be read in two ways")
        parser.add_argument(
            "--format",
            dest="output",
            choices=["tree", "json"],
            default="tree",
            help="json is that of GET /column-lineage",
        )

    def handle(self, *args: Any, output: str, **options: Any) -> None:
        query = checked(ColumnQuery, options)
        with answering() as history:
            graph = query.graph(history)
        if output == "json":
            self.stdout.write(as_json(query.reply(graph)))
        else:
            self.stdout.write(as_text(_report(graph, query.question().sides)) or "No column has been reported for it.")


def _report(graph: ColumnGraph, sides: tuple[Side, ...]) -> Iterator[str]:
    seen: dict[Side, set[str]] = {side: set() for side in sides}
    for focus_id in graph.focus_ids:
        yield _column(graph.node(focus_id))
        for side in sides:
            yield from _branches(graph, focus_id, side, seen[side])
    if graph.truncated:
        yield f"Truncated at {len(graph.digraph):,} columns. Raise --max-nodes to see the rest."


def _branches(graph: ColumnGraph, root: str, side: Side, seen: set[str]) -> Iterator[str]:
    """Each column's branches are spelled out once, which also ends a cycle."""
    neighbours, arrow = (graph.digraph.pred, "←") if side == "upstream" else (graph.digraph.succ, "→")
    stack = [(1, root, other) for other in sorted(neighbours[root], reverse=True)]
    seen.add(root)
    while stack:
        level, near, far = stack.pop()
        node, repeated = graph.node(far), far in seen and bool(neighbours[far])
        notes = [*_how(neighbours[near][far]["edge"]), *(["see above"] if repeated else [])]
        if beyond := getattr(node, f"beyond_{side}"):
            notes.append(f"{beyond:,} more beyond")
        yield f"{'  ' * min(level, _MOST_INDENTS)}{arrow} {_column(node)}" + (
            f"  ({'; '.join(notes)})" if notes else ""
        )
        if far not in seen:
            seen.add(far)
            stack += [(level + 1, far, other) for other in sorted(neighbours[far], reverse=True)]


def _column(node: ColumnNode) -> str:
    version = f" @{node.version.label or node.version.uuid[:_SHORT_ID]}" if node.version else ""
    return f"{node.field}{f' {node.type}' if node.type else ''} of {node.dataset.name}{version}"


def _how(edge: ColumnEdge) -> Iterator[str]:
    for step in edge.transformations:
        if words := " ".join(word for word in (step.type, step.subtype) if word).lower():
            yield words
    if edge.binding.reason == "held":
        yield "earlier load" if edge.binding.certain else "earlier load, if a later write of unknown mode kept it"
    for note, applies in (("masked", edge.masking), ("struct and member", edge.nested)):
        if applies:
            yield note
