"""The breadth-first walk that all views share: depth, the node cap, and what lies beyond the result."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from graphapp.lineage.graph.hidden_marks import hidden_sides
from graphapp.lineage.graph.model import SIDES, DatasetNode, JobNode, LineageGraph, Node, Question, RunNode, Side
from graphapp.models.db.sql import chunks
from graphapp.store.facts import Edge
from graphapp.store.history import History
from graphapp.store.readers import Span
from graphapp.util.deadline_check import check_deadline

# Work goes in pieces of this size, so that a walk does little past the node cap.
_PIECE = 500
_NARROW = 16
_MOST_NEIGHBOURS_TO_CHOOSE_FROM = 20_000
_MOST_REVEALED_RUNS = 200


class Spot(NamedTuple):
    """A dataset node to walk on from, with the time that the walk carries across views and streams."""

    node: DatasetNode
    carried: Hashable = None
    partitions: frozenset[int] = frozenset()  # the only ones to follow, if any

    @property
    def readers_began(self) -> Span:
        """Walking downstream, only the readers that began in this interval got the data."""
        return self.carried if isinstance(self.carried, Span) else Span()


class Neighbour(NamedTuple):
    """A run or job next to a spot. `way_through` tells the topology how to cross it."""

    job_key: int
    way_through: Any


class Port(Struct, frozen=True, gc=False):
    """The edge between a run or job and one of its datasets."""

    spot: Spot
    edge: Edge
    onward: bool  # whether data passes between it and where the walk came in


class Crossing(Struct, gc=False):
    """A run or job that the walk has reached, with its inputs and outputs."""

    node: RunNode | JobNode
    key: Hashable  # what Topology.degrees counts
    ports: dict[Side, list[Port]]  # inputs upstream, outputs downstream


class Topology(Protocol):
    """One view's neighbours. Each method answers for a whole hop, in an order that arrival cannot change."""

    def prefetch(self, spots: Sequence[Spot], side: Side, hops: int) -> None:
        """Load at once what the next hops will probably need, unless that was done."""

    def leads(self, spots: Sequence[Spot], side: Side, limit: int) -> list[list[Neighbour]]: ...

    def cross(self, leads: Sequence[Neighbour], side: Side) -> list[Crossing]: ...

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

    def enter(self, crossings: Iterable[Crossing], sides: Sequence[Side]) -> dict[Side, list[Spot]]:
        """Add runs or jobs with their datasets. Returns the spots to go on from."""
        onward: dict[Side, list[Spot]] = {side: [] for side in sides}
        nodes, edges = self._nodes, self.edges
        for crossing in crossings:
            check_deadline()
            if not self.admit(crossing.node):
                break
            self._entered.append(crossing)
            actor, beside = crossing.node.id, []
            for side in SIDES:
                for port in crossing.ports[side]:
                    node, edge = port.spot.node, port.edge
                    ends = (node.id, actor) if side == "upstream" else (actor, node.id)
                    known = edges.setdefault(ends, edge)
                    if known is not edge and _strength(edge) > _strength(known):
                        edges[ends] = edge
                    if port.onward and side in onward:
                        if self.admit(node):
                            onward[side].append(port.spot)
                    elif node.id not in nodes:
                        beside.append(node)
            # If the cap falls here, it keeps the path that was asked for.
            for node in beside:
                self.admit(node)
        return onward

    def spots(self, side: Side) -> dict[str, list[Spot]]:
        """By node id, each way in which the walk has met a dataset on this side of a run or job."""
        met: dict[str, dict[Hashable, Spot]] = defaultdict(dict)
        for crossing in self._entered:
            for port in crossing.ports[side]:
                met[port.spot.node.id][port.spot[1:]] = port.spot
        return {node_id: list(spots.values()) for node_id, spots in met.items()}

    def step(self, spots: Iterable[Spot], side: Side, sides: Sequence[Side]) -> dict[Side, list[Spot]]:
        """Cross every run or job on one side of these spots. Returns the spots reached on `sides` of those."""
        left, exhausted, crossed = self._left[side], self._exhausted[side], self._crossed[side]
        fresh = {key: spot for spot in spots if (key := (spot.node.id, spot.carried, spot.partitions)) not in left}
        left.update(fresh)
        reached: dict[Side, list[Spot]] = {side: [] for side in sides}
        fan_out = self.question.fan_out
        limit = _MOST_NEIGHBOURS_TO_CHOOSE_FROM if fan_out else self.question.max_nodes + 1
        for piece in chunks(fresh.values(), _PIECE):
            if self.graph.truncated:
                break
            leads = []
            for spot, found in zip(piece, self.topology.leads(piece, side, limit), strict=True):
                leads += (chosen := found if fan_out is None else self._fan_out(found, fan_out))
                if len(chosen) == len(found) < limit and spot.carried is None and not spot.partitions:
                    exhausted.add(spot.node.id)
            uncrossed = [neighbour for neighbour in dict.fromkeys(leads) if neighbour not in crossed]
            crossed.update(uncrossed)
            for some in chunks(uncrossed, _PIECE):
                if self.graph.truncated:
                    break
                for onward_side, onward in self.enter(self.topology.cross(some, side), sides).items():
                    reached[onward_side] += onward
        return reached

    def _fan_out(self, leads: list[Neighbour], most: int) -> list[Neighbour]:
        if len(leads) <= most:
            return leads
        jobs = sorted(self.history.jobs({neighbour.job_key for neighbour in leads}).values(), key=lambda job: job.id)
        room = {job.key: most for job in jobs[:most]}
        room |= {job.key: max(most, _MOST_REVEALED_RUNS) for job in jobs if job.id in self.question.reveal}
        chosen = []
        for neighbour in leads:
            if room.get(neighbour.job_key):
                room[neighbour.job_key] -= 1
                chosen.append(neighbour)
        return chosen

    def follow_data(self, frontier: dict[Side, list[Spot]]) -> None:
        """Walk to the depth that was asked for. The sides alternate, so that the cap cuts both at about one depth."""
        for hops in range(self.question.depth, 0, -1):
            if self.graph.truncated or not any(frontier.values()):
                break
            for side, spots in frontier.items():
                # What is hidden beside anything loaded gets marked, so a guess could add a false mark.
                if hops > 1 and 0 < len(spots) < _NARROW and not self.history.screen.may_withhold:
                    self.topology.prefetch(spots, side, hops)
            frontier = {side: self.step(spots, side, [side])[side] for side, spots in frontier.items()}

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
                met = self.spots(side) if unfolded else {}
                self.step([spot for node in unfolded for spot in met.get(node.id) or [Spot(node)]], side, [])

    def finish(self) -> LineageGraph:
        graph, datasets = self.graph, self.dataset_nodes()
        for side in SIDES:
            unsure = [node for node in datasets if graph.truncated or node.id not in self._exhausted[side]]
            beyond, end = f"beyond_{side}", opposite(side)
            shown = Counter(
                node_id
                for node_id, _ in {(port.spot.node.id, one.key) for one in self._entered for port in one.ports[end]}
            )
            for node, degree in zip(unsure, self.topology.degrees(unsure, side), strict=True):
                if (more := degree - shown.get(node.id, 0)) > 0:
                    setattr(node, beyond, more)
        if graph.truncated:
            self._drop_loose_edges()
        graph.hidden = hidden_sides(self._nodes.values(), self.question.sides, versioned=graph.view == "version")
        return graph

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
