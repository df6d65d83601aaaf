"""A lineage graph as an indented tree, for a terminal."""

from collections.abc import Iterator

from graphapp.lineage.graph.model import DatasetNode, JobNode, LineageGraph, Node, RunNode, Side
from graphapp.render.cards.notes import Notes
from graphapp.render.cards.rows import SHORT_ID
from graphapp.render.text_width import printable
from graphapp.render.wording import UNCERTAIN_REASONS, joined, loads_text, logical_text, partitions_text, rows_text
from graphapp.store.facts import Edge, RunFact
from graphapp.util.durations import duration_text
from graphapp.util.text import plural
from graphapp.util.times import format_known_time

_MAX_INDENT = 40  # levels; a deeper branch goes on as a tree of its own


def tree_lines(graph: LineageGraph, sides: tuple[Side, ...], notes: Notes | None = None) -> Iterator[str]:
    notes = notes or Notes()
    if graph.focus_id not in graph.digraph:
        yield f"{printable(graph.focus_id)} has no lineage at that time."
        return
    yield _describe(graph.node(graph.focus_id), notes)
    reached = {graph.focus_id}
    for side in sides:
        yield from ("", side.capitalize())
        yield from list(_branches(graph, notes, side, reached)) or ["└─ nothing"]
    if others := [node for node in graph.nodes() if node.id not in reached]:
        yield from ("", "Also read or written by these runs")
        for node in others:
            neighbours = [*graph.digraph.predecessors(node.id), *graph.digraph.successors(node.id)]
            yield f"   {_describe(node, notes)}" + (f"  ({_name(graph.node(min(neighbours)))})" if neighbours else "")
    if notes.uses:
        yield from ("", "Services")
        for use in notes.uses:
            verb, noun = ("writes", "write") if use.writes else ("reads", "read")
            dataset = _name(graph.node(use.entry if use.entry in graph.digraph else use.card))
            yield f"   {printable(use.service)} {verb} {dataset}  {plural(use.requests, noun)}"
    if notes.exposures:
        yield from ("", "Exposures")
        for exposure in notes.exposures:
            about = joined(exposure.type, (exposure.owners and f"owned by {', '.join(exposure.owners)}") or None)
            yield printable(f"   {exposure.name} reads {', '.join(map(_name, exposure.nodes))}  {about}".rstrip())
    if graph.truncated:
        yield from ("", f"Truncated at {plural(len(graph.digraph), 'node')}. Raise --max-nodes to see the rest.")


def _branches(graph: LineageGraph, notes: Notes, side: Side, reached: set[str]) -> Iterator[str]:
    """Each node is spelled out once. Where it comes up again, by a second path or a cycle, the line says so."""
    seen = {graph.focus_id}
    roots = [graph.focus_id]
    for root in roots:
        if root != graph.focus_id:
            yield from ("", f"{_name(graph.node(root))}, continued")
        stack = _twigs(graph, notes, root, side, "")
        while stack:
            indent, is_last, text, node_id = stack.pop()
            line = f"{indent}{'└─' if is_last else '├─'} {text}"
            if node_id in seen:
                yield f"{line}  (see above)"
            elif node_id is None:
                yield line
            else:
                seen.add(node_id)
                twigs = _twigs(graph, notes, node_id, side, indent + ("   " if is_last else "│  "))
                if twigs and len(indent) >= 3 * _MAX_INDENT:
                    roots.append(node_id)
                    yield f"{line}  (continued below)"
                else:
                    stack += twigs
                    yield line
    reached |= seen


def _twigs(
    graph: LineageGraph, notes: Notes, node_id: str, side: Side, indent: str
) -> list[tuple[str, bool, str, str | None]]:
    """The lines right under a node, last first."""
    node = graph.node(node_id)
    links = graph.digraph.pred[node_id] if side == "upstream" else graph.digraph.succ[node_id]
    twigs: list[tuple[str, str | None]] = [
        (_describe(graph.node(other), notes) + _remark(link["edge"]), other) for other, link in links.items()
    ]
    twigs.sort()
    if side == "downstream" and isinstance(node, RunNode):
        twigs += [(f"{printable(dataset.name)}  no version written", None) for dataset in node.unwritten]
    if beyond := node.beyond_upstream if side == "upstream" else node.beyond_downstream:
        twigs.append((f"… {beyond:,} more, not shown", None))
    return [(indent, number == 0, text, other) for number, (text, other) in enumerate(reversed(twigs))]


def _remark(edge: Edge) -> str:
    if edge.reason in UNCERTAIN_REASONS:
        return f"  [uncertain: {UNCERTAIN_REASONS[edge.reason]}]"
    if edge.reason == "held":
        return "  [earlier load]" if edge.certain else "  [earlier load, if a later write of unknown mode kept it]"
    return "  [from an earlier run]" if edge.earlier_run else ""


def _name(node: Node) -> str:
    if isinstance(node, RunNode):
        return printable(f"run of {', '.join(run.job.name for run in node.runs)}")
    if isinstance(node, JobNode):
        return printable(f"job {node.job.name}")
    version = node.version
    return printable(node.dataset.name + (f" @{version.label or version.uuid[:SHORT_ID]}" if version else ""))


def _describe(node: Node, notes: Notes) -> str:
    if isinstance(node, DatasetNode):
        details = joined(_version_text(node), _noted_text(node, notes), node.dataset.namespace)
    elif isinstance(node, RunNode):
        details = joined(*(_run_text(run, run.state) for run in node.runs), _logical_text(node.id, notes), node.id)
    else:
        details = joined(
            None if node.run_count is None else plural(node.run_count, "run"),
            _run_text(node.last_run, node.state or node.last_run.state) if node.last_run else None,
            _logical_text(node.last_run.id, notes) if node.last_run else None,
            node.job.namespace,
        )
    return f"{_name(node)}  {printable(details)}"


def _version_text(node: DatasetNode) -> str:
    version = node.version
    if version is None:
        return "no version"
    return joined(
        "initial version" if version.time is None else _time_text(version.time),
        "dropped" if version.dropped else None,
        None if version.row_count is None else rows_text(version.row_count),
    )


def _noted_text(node: DatasetNode, notes: Notes) -> str:
    key = node.version.id if node.version else node.id
    failed, stale = notes.failed_tests.get(key), notes.stale.get(key)
    return joined(
        partitions_text(notes.partitions.get(key, ())),
        _logical_text(key, notes),
        loads_text(node.earlier_loads, key in notes.partitions, node.may_hold_more)
        if node.earlier_loads or node.may_hold_more
        else None,
        failed and failed.text,
        stale and stale.text,
    )


def _logical_text(node_id: str, notes: Notes) -> str:
    return logical_text(format_known_time(notes.logical_dates.get(node_id)))


def _run_text(run: RunFact, state: str) -> str:
    took = run.end - run.start if run.start and run.end and state != "RUNNING" else 0
    return joined(state.lower(), _time_text(run.start), duration_text(took / 1e6) if took else None)


def _time_text(microseconds: int) -> str:
    time = format_known_time(microseconds)
    return f"{time[:10]} {time[11:19]} UTC" if time else "undated"
