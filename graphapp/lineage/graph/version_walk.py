"""The walk of the version view, which can also go back through the earlier loads that a version holds."""

from collections.abc import Iterable, Sequence

from graphapp.lineage.graph.model import ALL_LOADS, DatasetNode, LineageGraph, Side
from graphapp.lineage.graph.run_edges import version_node
from graphapp.lineage.graph.walk import Walk, WalkState
from graphapp.store.datasets.earlier_loads import builds_on_earlier, earlier_loads, load_versions
from graphapp.store.facts import Edge, VersionFact

HELD = Edge(reason="held")


class VersionWalk(Walk):
    def step(self, states: Iterable[WalkState], side: Side, sides: Sequence[Side]) -> dict[Side, list[WalkState]]:
        states = list(states)
        return super().step(
            states + (self._unfold(states) if side == "upstream" and self.question.loads else []), side, sides
        )

    def _unfold(self, states: list[WalkState]) -> list[WalkState]:
        wanted = self.question.loads
        holders: dict[tuple[VersionFact, frozenset[int]], None] = {
            (state.node.version, state.partitions): None
            for state in states
            if state.node.version and (ALL_LOADS in wanted or state.node.dataset.id in wanted)
        }
        found = earlier_loads(
            self.history, [version for version, _ in holders], self.question.max_nodes, [only for _, only in holders]
        )
        loads = iter(load_versions(self.history, [row for some in found for row in some.rows]))
        unfolded = []
        for (holder, only), some in zip(holders, found, strict=True):
            for load in [next(loads) for _ in some.rows]:
                if self.admit(node := version_node(load)):
                    self.edges[load.id, holder.id] = HELD
                    unfolded.append(WalkState(node, None, only))
        return unfolded

    def finish(self) -> LineageGraph:
        if nodes := [node for node in self.dataset_nodes() if node.version and builds_on_earlier(node.version)]:
            self._count_loads(nodes)
        return super().finish()

    def _count_loads(self, nodes: list[DatasetNode]) -> None:
        held = {origin for (origin, _), edge in self.edges.items() if edge is HELD}
        holding = {destination for (_, destination), edge in self.edges.items() if edge is HELD}
        nodes = [node for node in nodes if node.id not in held or node.id in holding]
        reads = self.states("upstream")
        states = [WalkState(node, None, self._partitions_read(node.id, reads.get(node.id, []))) for node in nodes]
        # A version at the edge of the depth, or beside the path, unfolds too.
        self._unfold([state for state in states if state.node.id not in holding])
        versions = [node.version for node in nodes if node.version]
        for node, loads in zip(
            nodes, earlier_loads(self.history, versions, 0, [state.partitions for state in states]), strict=True
        ):
            node.earlier_loads = loads.total

    def _partitions_read(self, node_id: str, reads: list[WalkState]) -> frozenset[int]:
        """Empty if the graph concerns the whole table."""
        read = [state.partitions for state in reads]
        return frozenset().union(*read) if all(read) and node_id != self.graph.focus_id else frozenset()
