"""The breadth-first walk that all views share: depth, the node cap, and what lies beyond the result."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from graphapp.checkpoint import check_deadline
from graphapp.lineage.concealment import hidden_sides
from graphapp.lineage.graph import SIDES, DatasetNode, Edge, JobNode, LineageGraph, Node, Question, RunNode, Side
from graphapp.lineage.history import History
from graphapp.models.sql import chunks

# Work goes in pieces of this size, so that a walk does little past the node cap.
_PIECE = 500
_MOST_LEADS_TO_CHOOSE_FROM = 20_000
_MOST_REVEALED_RUNS = 200


class Spot(NamedTuple):
    """A dataset node to walk on from, with the time that the walk carries across views and streams."""

    node: DatasetNode
    carried: Hashable = None
    partitions: frozenset[int] = frozenset()  # the only ones to follow, if any


class Lead(NamedTuple):
    """A run or job next to a spot. `token` tells the topology how to cross it."""

    job_key: int
    token: Any


class Port(NamedTuple):
    spot: Spot
    edge: Edge
    onward: bool  # whether data passes between it and where the walk came in


class Crossing(NamedTuple):
    node: RunNode | JobNode
    key: Hashable  # what Topology.degrees counts
    ports: dict[Side, list[Port]]  # inputs upstream, outputs downstream


class Topology(Protocol):
    """One view's neighbours. Each method answers for a whole hop, in an order that arrival cannot change."""

    def leads(self, spots: Sequence[Spot], side: Side, limit: int) -> list[list[Lead]]: ...

    def cross(self, leads: Sequence[Lead], side: Side) -> list[Crossing]: ...

    def degrees(self, nodes: Sequence[DatasetNode], side: Side) -> list[int]: ...


class Walk:
    def __init__(self, history: History, topology: Topology, graph: LineageGraph, question: Question) -> None:
        self.history = history
        self.topology = topology
        self.graph = graph
        self.question = question
        self._nodes: dict[str, Node] = {}  # they join the graph at the finish, since networkx is slow one at a time
        self.edges: dict[tuple[str, str], Edge] = {}
        self._neighbours: dict[tuple[str, Side], set[Hashable]] = defaultdict(set)
        self.spots: dict[tuple[str, Side], dict[Hashable, Spot]] = defaultdict(dict)
        self._left: set[tuple[str, Hashable, Side]] = set()
        self._exhausted: set[tuple[str, Side]] = set()  # all their neighbours were taken, so none needs counting
        self._crossed: set[tuple[Lead, Side]] = set()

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
        for crossing in crossings:
            check_deadline()
            if not self.admit(crossing.node):
                break
            beside = []
            for side in SIDES:
                for port in crossing.ports[side]:
                    self._join(crossing, side, port)
                    if not (port.onward and side in onward):
                        beside.append(port.spot.node)
                    elif self.admit(port.spot.node):
                        onward[side].append(port.spot)
            # If the cap falls here, it keeps the path that was asked for.
            for node in beside:
                self.admit(node)
        return onward

    def _join(self, crossing: Crossing, side: Side, port: Port) -> None:
        actor, dataset = crossing.node.id, port.spot.node.id
        ends = (dataset, actor) if side == "upstream" else (actor, dataset)
        known = self.edges.get(ends)
        if known is None or _strength(port.edge) > _strength(known):
            self.edges[ends] = port.edge
        self._neighbours[actor, side].add(dataset)
        self._neighbours[dataset, opposite(side)].add(crossing.key)
        self.spots[dataset, side][port.spot[1:]] = port.spot

    def step(self, spots: Iterable[Spot], side: Side, sides: Sequence[Side]) -> dict[Side, list[Spot]]:
        """Cross every run or job on one side of these spots. Returns the spots reached on `sides` of those."""
        fresh = {(spot.node.id, spot[1:], side): spot for spot in spots}
        fresh = {key: spot for key, spot in fresh.items() if key not in self._left}
        self._left.update(fresh)
        reached: dict[Side, list[Spot]] = {side: [] for side in sides}
        limit = _MOST_LEADS_TO_CHOOSE_FROM if self.question.fan_out else self.question.max_nodes + 1
        for piece in chunks(fresh.values(), _PIECE):
            if self.graph.truncated:
                break
            leads = []
            for spot, found in zip(piece, self.topology.leads(piece, side, limit), strict=True):
                leads += (chosen := self._fan_out(found))
                if len(chosen) == len(found) < limit and spot.carried is None and not spot.partitions:
                    self._exhausted.add((spot.node.id, side))
            uncrossed = [lead for lead in dict.fromkeys(leads) if (lead, side) not in self._crossed]
            self._crossed.update((lead, side) for lead in uncrossed)
            for some in chunks(uncrossed, _PIECE):
                if self.graph.truncated:
                    break
                for onward_side, onward in self.enter(self.topology.cross(some, side), sides).items():
                    reached[onward_side] += onward
        return reached

    def _fan_out(self, leads: list[Lead]) -> list[Lead]:
        most = self.question.fan_out
        if most is None or len(leads) <= most:
            return leads
        jobs = sorted(self.history.jobs({lead.job_key for lead in leads}).values(), key=lambda job: job.id)
        room = {job.key: most for job in jobs[:most]}
        room |= {job.key: max(most, _MOST_REVEALED_RUNS) for job in jobs if job.id in self.question.reveal}
        chosen = []
        for lead in leads:
            if room.get(lead.job_key):
                room[lead.job_key] -= 1
                chosen.append(lead)
        return chosen

    def follow_data(self, frontier: dict[Side, list[Spot]]) -> None:
        """The sides take turns, so that the cap cuts both at about the same depth."""
        for _ in range(self.question.depth):
            if self.graph.truncated or not any(frontier.values()):
                break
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
                spots = [spot for node in unfolded for spot in self.spots[node.id, side].values() or [Spot(node)]]
                self.step(spots, side, [])

    def finish(self) -> LineageGraph:
        known = self._nodes
        self.graph.digraph.add_nodes_from([(node_id, {"node": node}) for node_id, node in known.items()])
        self.graph.digraph.add_edges_from(
            [(*ends, {"edge": edge}) for ends, edge in self.edges.items() if ends[0] in known and ends[1] in known]
        )
        nodes = [known[node_id] for node_id in sorted(known)]
        datasets = [node for node in nodes if isinstance(node, DatasetNode)]
        actors = [node for node in nodes if not isinstance(node, DatasetNode)]
        for side in SIDES:
            beyond = f"beyond_{side}"
            unsure = [node for node in datasets if self.graph.truncated or (node.id, side) not in self._exhausted]
            for node, degree in zip(unsure, self.topology.degrees(unsure, side), strict=True):
                setattr(node, beyond, max(0, degree - len(self._neighbours.get((node.id, side), ()))))
            # Only the cap leaves out a dataset of a run or job.
            for actor in actors if self.graph.truncated else ():
                setattr(actor, beyond, sum(other not in known for other in self._neighbours[actor.id, side]))
        self.graph.hidden = hidden_sides(nodes, self.question.sides, versioned=self.graph.view == "version")
        return self.graph

    def dataset_nodes(self) -> list[DatasetNode]:
        return [node for node_id in sorted(self._nodes) if isinstance(node := self._nodes[node_id], DatasetNode)]


def opposite(side: Side) -> Side:
    return "downstream" if side == "upstream" else "upstream"


def _strength(edge: Edge) -> tuple[bool, float]:
    return not edge.earlier_run, edge.confidence or 0
