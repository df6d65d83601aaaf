"""Input versions, each with how it is known. They come from the graph's own walk, so the two always agree."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from graphapp.events.write_modes import partition_key
from graphapp.lineage.graph.model import DEFAULT_MAX_NODES
from graphapp.lineage.graph.run_edges import version_node
from graphapp.lineage.graph.version_view import VersionTopology
from graphapp.lineage.graph.walk import Connection, WalkState
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History


class Reason(NamedTuple):
    brief: str
    explanation: str


REASONS = {
    "label": Reason("reported by the run", "The run named this version by its label."),
    "current": Reason("current when the run started", "It was the newest version when the run started."),
    "carried": Reason(
        "current at that moment",
        "A view or stream passes data on as it arrives, and this was the newest version at that moment.",
    ),
    "initial": Reason(
        "no write had been reported",
        "No write to it had been reported when the run ended, so the run read whatever was there already.",
    ),
    "overtaken": Reason(
        "uncertain",
        "This version was the newest when the run started, but another was written before the run ended. "
        "The run did not say which it read, and may have seen either.",
    ),
    "landed": Reason(
        "uncertain",
        "No version existed when the run started, and this one was written while it ran. "
        "The run may have read it, or whatever was there before.",
    ),
}


class ShownInput(NamedTuple):
    version: VersionFact
    reason: Reason
    uncertain: bool
    partitions: list[str]


def inputs_of_version(history: History, version: VersionFact, at: int | None) -> list[ShownInput]:
    """Those of its run's inputs that feed it."""
    topology = VersionTopology(history, at, DEFAULT_MAX_NODES)
    neighbours = topology.neighbours([WalkState(version_node(version))], "upstream", 1)[0]
    crossings = topology.cross(neighbours, "upstream")
    connections = [
        connection for crossing in crossings for connection in crossing.connections["upstream"] if connection.onward
    ]
    return _explained(history, version.run_row, connections) if version.run_row is not None else []


def inputs_of_runs(history: History, runs: Sequence[RunFact], at: int | None) -> dict[Hashable, list[ShownInput]]:
    """By run row."""
    topology = VersionTopology(history, at, DEFAULT_MAX_NODES)
    connections = {
        found.key: found.connections["upstream"] for found in topology.cross_run_paths(topology.as_focus(runs), None)
    }
    return {run.row: _explained(history, run.row, connections[run.row]) for run in runs}


def _explained(history: History, run_row: int, connections: list[Connection]) -> list[ShownInput]:
    """The uncertain ones first, so that a shortened list still has them."""
    reads = {access.dataset: access for access in history.accesses([run_row])[run_row] if not access.writes}
    details = history.contents(read.details_key for read in reads.values())
    shown = []
    # Two linked names can be one input.
    for version, connection in {
        connection.state.node.version: connection for connection in connections if connection.state.node.version
    }.items():
        named = details.get(reads[version.dataset].details_key, {}).get("partitions", [])
        partitions = [text for text in named if partition_key(text) in connection.state.partitions]
        reason = connection.edge.reason or "current"
        shown.append(ShownInput(version, REASONS[reason], reason in ("overtaken", "landed"), partitions))
    return sorted(shown, key=lambda read: not read.uncertain)
