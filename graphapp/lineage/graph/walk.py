"""The breadth-first walk that all views share: depth, the node cap, and what lies beyond the result."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Protocol

from msgspec import Struct

from graphapp.lineage.graph.hidden_marks import hidden_sides
from graphapp.lineage.graph.model import SIDES, DatasetNode, JobNode, LineageGraph, Node, Question, RunNode, Side
from graphapp.models.db.sql import chunks
from graphapp.store.datasets.readers import Interval
from graphapp.store.facts import Edge
from graphapp.store.history import History
from graphapp.util.deadline_check import check_deadline

# Work goes in pieces of this size, so that a walk does little past the node cap.
_PIECE = 500
_NARROW = 16
_MOST_NEIGHBOURS_TO_CHOOSE_FROM = 20_000
_MOST_REVEALED_RUNS = 200


class WalkState(Struct, frozen=True, gc=False):
    """A dataset node to walk on from, with the time that the walk carries across views and streams."""

    node: DatasetNode
    carried: Hashable = None
    partitions: frozenset[int] = frozenset()  # the only ones to follow, if any

    @property
    def readers_began(self) -> Interval:
        """Walking downstream, only the readers that began in this interval got the data."""
        return self.carried if isinstance(self.carried, Interval) else Interval()


class Neighbour(Struct, frozen=True, gc=False, cache_hash=True):
    """A run or job next to a dataset. `way_through` tells the topology how to cross it."""

    job_key: int
    way_through: Any


class Connection(Struct, frozen=True, gc=False):
    """The edge between a run or job and one of its datasets."""

    state: WalkState
    edge: Edge
    onward: bool  # whether data passes between it and where the walk came in


class Crossing(Struct, gc=False):
    """A run or job that the walk has reached, with its inputs and outputs."""

    node: RunNode | JobNode
    key: Hashable  # what Topology.degrees counts
    connections: dict[Side, list[Connection]]  # inputs upstream, outputs downstream


class Topology(Protocol):
    """One view's neighbours. Each method answers for a whole hop, in an order that arrival cannot change."""

    def prefetch(self, states: Sequence[WalkState], side: Side, hops: int) -> None:
        """Load at once what the next hops will probably need, unless that was done."""

    def neighbours(self, states: Sequence[WalkState], side: Side, limit: int) -> list[list[Neighbour]]: ...

    def cross(self, neighbours: Sequence[Neighbour], side: Side) -> list[Crossing]: ...

    def degrees(self, nodes: Sequence[DatasetNode], side: Side) -> list[int]: ...


class Walk:
    def __init__(self, history: History, topology: Topology, graph: LineageGraph, question: Question) -> None:
        self.history = history
        self.topology = topology
        self.graph = graph
        self.question = question
        self._nodes = graph.by_id
        self.edges = graph.by_ends  # until the finish, also those to datasets that the cap has left out
        self._entered: list[Crossing] = []
        self._left: dict[Side, set[Hashable]] = defaultdict(set)
        self._exhausted: dict[Side, set[str]] = defaultdict(set)  # all their neighbours were taken
        self._crossed: dict[Side, set[Neighbour]] = defaultdict(set)

    def admit(self, node: Node) -> bool:
        if node.id not in self._nodes:
            if len(self._nodes) >= self.question.max_nodes:
                self.graph.truncated = True
                return False
            self._nodes[node.id] = node
        return True

    def enter(self, crossings: Iterable[Crossing], sides: Sequence[Side]) -> dict[Side, list[WalkState]]:
        """Add runs or jobs with their datasets. Returns the states to go on from."""
        onward: dict[Side, list[WalkState]] = {side: [] for side in sides}
        nodes, edges, path_only = self._nodes, self.edges, self.question.path_only
        for crossing in crossings:
            check_deadline()
            if not self.admit(crossing.node):
                break
            self._entered.append(crossing)
            actor, beside = crossing.node.id, []
            for side in SIDES:
                for connection in crossing.connections[side]:
                    node, edge = connection.state.node, connection.edge
                    is_onward = connection.onward and side in onward
                    if path_only and not (is_onward or node.id in nodes):
                        continue
                    ends = (node.id, actor) if side == "upstream" else (actor, node.id)
                    known = edges.setdefault(ends, edge)
                    if known is not edge and _strength(edge) > _strength(known):
                        edges[ends] = edge
                    if is_onward:
                        if self.admit(node):
                            onward[side].append(connection.state)
                    elif node.id not in nodes:
                        beside.append(node)
            # If the cap falls here, it keeps the path that was asked for.
            for node in beside:
                self.admit(node)
        return onward

    def states(self, side: Side) -> dict[str, list[WalkState]]:
        """By node id, each way in which the walk has met a dataset on this side of a run or job."""
        met: dict[str, dict[Hashable, WalkState]] = defaultdict(dict)
        for crossing in self._entered:
            for connection in crossing.connections[side]:
                state = connection.state
                met[state.node.id][state.carried, state.partitions] = state
        return {node_id: list(states.values()) for node_id, states in met.items()}

    def step(self, states: Iterable[WalkState], side: Side, sides: Sequence[Side]) -> dict[Side, list[WalkState]]:
        """Cross every run or job on one side of these states. Returns the states reached on `sides` of those."""
        left, exhausted, crossed = self._left[side], self._exhausted[side], self._crossed[side]
        fresh = {
            key: state for state in states if (key := (state.node.id, state.carried, state.partitions)) not in left
        }
        left.update(fresh)
        reached: dict[Side, list[WalkState]] = {side: [] for side in sides}
        fan_out = self.question.fan_out
        limit = _MOST_NEIGHBOURS_TO_CHOOSE_FROM if fan_out else self.question.max_nodes + 1
        for piece in chunks(fresh.values(), _PIECE):
            if self.graph.truncated:
                break
            neighbours = []
            for state, found in zip(piece, self.topology.neighbours(piece, side, limit), strict=True):
                neighbours += (chosen := found if fan_out is None else self._fan_out(found, fan_out))
                if len(chosen) == len(found) < limit and state.carried is None and not state.partitions:
                    exhausted.add(state.node.id)
            uncrossed = [neighbour for neighbour in dict.fromkeys(neighbours) if neighbour not in crossed]
            crossed.update(uncrossed)
            for some in chunks(uncrossed, _PIECE):
                if self.graph.truncated:
                    break
                for onward_side, onward in self.enter(self.topology.cross(some, side), sides).items():
                    reached[onward_side] += onward
        return reached

    def _fan_out(self, neighbours: list[Neighbour], most: int) -> list[Neighbour]:
        if len(neighbours) <= most:
            return neighbours
        jobs = sorted(
            self.history.jobs({neighbour.job_key for neighbour in neighbours}).values(),
            key=lambda job: (job.id not in self.question.preferred, job.id),
        )
        room = {job.key: most for job in jobs[:most]}
        room |= {job.key: max(most, _MOST_REVEALED_RUNS) for job in jobs if job.id in self.question.reveal}
        chosen = []
        for neighbour in neighbours:
            if room.get(neighbour.job_key):
                room[neighbour.job_key] -= 1
                chosen.append(neighbour)
        return chosen

    def follow_data(self, frontier: dict[Side, list[WalkState]]) -> None:
        """Walk to the depth that was asked for. The sides alternate, so that the cap cuts both at about one depth."""
        self.graph.downstream.update(state.node.id for state in frontier.get("downstream", ()))
        for hops in range(self.question.depth, 0, -1):
            if self.graph.truncated or not any(frontier.values()):
                break
            for side, states in frontier.items():
                # What is hidden beside anything loaded gets marked, so a guess could add a false mark.
                if hops > 1 and 0 < len(states) < _NARROW and not self.history.event_filter.may_withhold:
                    self.topology.prefetch(states, side, hops)
            frontier = {side: self.step(states, side, [side])[side] for side, states in frontier.items()}
            self.graph.downstream.update(state.node.id for state in frontier.get("downstream", ()))

    def expand(self) -> None:
        """Go one step on from each dataset that the user has unfolded, as soon as it is in the graph."""
        waiting = set(self.question.expand)
        while waiting and not self.graph.truncated:
            nodes = self.dataset_nodes()
            due = {(node.dataset.id, side) for node in nodes for side in SIDES} & waiting
            if not due:
                return
            waiting -= due
            for side in SIDES:
                unfolded = [node for node in nodes if (node.dataset.id, side) in due]
                met = self.states(side) if unfolded else {}
                self.step([state for node in unfolded for state in met.get(node.id) or [WalkState(node)]], side, [])

    def finish(self) -> LineageGraph:
        graph = self.graph
        if not self.question.path_only:
            self._count_beyond()
        if graph.truncated:
            self._drop_loose_edges()
        graph.hidden = hidden_sides(self._nodes.values(), self.question.sides, versioned=graph.view == "version")
        return graph

    def _count_beyond(self) -> None:
        datasets = self.dataset_nodes()
        for side in SIDES:
            unsure = [node for node in datasets if self.graph.truncated or node.id not in self._exhausted[side]]
            beyond, end = f"beyond_{side}", opposite(side)
            shown = Counter(
                node_id
                for node_id, _ in {
                    (connection.state.node.id, one.key) for one in self._entered for connection in one.connections[end]
                }
            )
            for node, degree in zip(unsure, self.topology.degrees(unsure, side), strict=True):
                if (more := degree - shown.get(node.id, 0)) > 0:
                    setattr(node, beyond, more)

    def _drop_loose_edges(self) -> None:
        """Only the cap leaves out a dataset of a run or job."""
        nodes = self._nodes
        for origin, destination in [ends for ends in self.edges if ends[0] not in nodes or ends[1] not in nodes]:
            del self.edges[origin, destination]
            if origin in nodes:
                nodes[origin].beyond_downstream += 1
            else:
                nodes[destination].beyond_upstream += 1

    def dataset_nodes(self) -> list[DatasetNode]:
        return [node for node in self.graph.nodes() if type(node) is DatasetNode]


def opposite(side: Side) -> Side:
    return "downstream" if side == "upstream" else "upstream"


def _strength(edge: Edge) -> tuple[bool, float]:
    return not edge.earlier_run, edge.confidence or 0
