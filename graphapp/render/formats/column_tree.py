"""A graph of columns as indented text."""

from collections.abc import Iterator

from graphapp.lineage.columns.graph import ColumnEdge, ColumnGraph, ColumnNode
from graphapp.lineage.graph.model import Side

_SHORT_ID = 8
_MOST_INDENTS = 40


def column_tree(graph: ColumnGraph, sides: tuple[Side, ...]) -> Iterator[str]:
    seen: dict[Side, set[str]] = {side: set() for side in sides}
    for focus_id in graph.focus_ids:
        yield _column(graph.node(focus_id))
        for side in sides:
            yield from _branches(graph, focus_id, side, seen[side])
    if graph.truncated:
        yield f"Truncated at {len(graph.digraph):,} columns. Raise --max-nodes to see the rest."
    yield from (end.sentence for end in graph.dead_ends_in_order())
    if not graph.focus_ids:
        yield "No column has been reported for it."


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
    notes = {
        "masked": edge.masking,
        "struct and member": edge.nested,
        "from SQL": edge.link.derived and not edge.link.doubt,
    }
    yield from (note for note, applies in notes.items() if applies)
    if edge.link.doubt:
        yield f"possibly: {edge.link.doubt}"
