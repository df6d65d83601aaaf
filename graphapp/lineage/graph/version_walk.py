"""The walk of the version view, which can also pass between a version and the earlier loads that it holds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from graphapp.lineage.graph.held_loads import HELD, POSSIBLY_HELD, LoadFinder
from graphapp.lineage.graph.model import DatasetNode, LineageGraph, Question, Side
from graphapp.lineage.graph.run_edges import version_node
from graphapp.lineage.graph.walk import Topology, Walk, WalkState
from graphapp.store.datasets.earlier_loads import may_build_on_earlier
from graphapp.store.datasets.load_counts import count_loads
from graphapp.store.datasets.replacing_writes import NOT_ADDING, next_whole_writes
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History


class VersionWalk(Walk):
    def __init__(
        self, history: History, topology: Topology, graph: LineageGraph, question: Question, loads: LoadFinder
    ) -> None:
        super().__init__(history, topology, graph, question)
        self.loads = loads

    def step(self, states: Iterable[WalkState], side: Side, sides: Sequence[Side]) -> dict[Side, list[WalkState]]:
        states = list(states)
        return super().step(
            states + (self._unfold(states) if side == "upstream" else self._holders(states)), side, sides
        )

    def _unfold(self, states: list[WalkState]) -> list[WalkState]:
        if not self.question.loads:
            return []
        holders = list({(state.node.version, state.partitions): None for state in states if state.node.version})
        unfolded = []
        for (holder, only), loads in zip(holders, self.loads.held_by(holders), strict=True):
            for load, edge in loads:
                if self.admit(node := version_node(load)):
                    self.edges[load.id, holder.id] = edge
                    unfolded.append(WalkState(node, None, only))
        return unfolded

    def _holders(self, states: list[WalkState]) -> list[WalkState]:
        holders: dict[DatasetRef, list[VersionFact]] = defaultdict(list)
        for holder in sorted(self.question.holders, key=lambda holder: holder.position):
            holders[holder.dataset].append(holder)
        loads = {
            load: state
            for state in states
            if (load := state.node.version) and holders[load.dataset] and not load.is_view
        }
        replacing, unknown = (next_whole_writes(self.history, list(loads), [mode]) for mode in NOT_ADDING)
        onward = []
        for (load, state), replaces, unsure in zip(loads.items(), replacing, unknown, strict=True):
            for holder in holders[load.dataset]:
                is_later = load.position < holder.position
                if is_later and _precedes(holder, replaces) and self.admit(node := version_node(holder)):
                    self.edges[load.id, holder.id] = HELD if _precedes(holder, unsure) else POSSIBLY_HELD
                    self.graph.downstream.add(holder.id)
                    onward.append(WalkState(node, None, state.partitions or load.partitions))
        return onward

    def finish(self) -> LineageGraph:
        nodes = [] if self.question.path_only else self.dataset_nodes()
        if nodes := [node for node in nodes if node.version and may_build_on_earlier(node.version)]:
            self._count_loads(nodes)
        return super().finish()

    def _count_loads(self, nodes: list[DatasetNode]) -> None:
        held = {origin for (origin, _), edge in self.edges.items() if edge.reason == "held"}
        holding = {destination for (_, destination), edge in self.edges.items() if edge.reason == "held"}
        nodes = [node for node in nodes if node.id not in held or node.id in holding]
        reads = self.states("upstream") if self.history.has.partition_reads else {}
        states = [WalkState(node, None, self._partitions_read(node.id, reads.get(node.id, []))) for node in nodes]
        # A version at the edge of the depth, or beside the path, unfolds too.
        self._unfold([state for state in states if state.node.id not in holding])
        asked = [(state.node.version, state.partitions) for state in states if state.node.version]
        for node, count in zip(nodes, count_loads(self.history, asked), strict=True):
            node.earlier_loads, node.may_hold_more = count

    def _partitions_read(self, node_id: str, reads: list[WalkState]) -> frozenset[int]:
        """Empty if the graph concerns the whole table."""
        read = [state.partitions for state in reads]
        return frozenset().union(*read) if all(read) and node_id != self.graph.focus_id else frozenset()


def _precedes(version: VersionFact, write: VersionFact | None) -> bool:
    return write is None or version.position < write.position
