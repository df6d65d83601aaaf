"""The breadth-first walk over columns. It asks about datasets, so a wide table costs no more queries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from graphapp.events.sql.columns.messages import ANY
from graphapp.lineage.columns.graph import Column, ColumnEdge, ColumnGraph, ColumnNode, DeadEnd
from graphapp.lineage.columns.hops import ColumnView, ColumnWalkState, Hop, Hops
from graphapp.lineage.columns.mapping import Link
from graphapp.lineage.columns.mappings import NO_MAPPING
from graphapp.lineage.columns.paths import Paths
from graphapp.lineage.columns.schemas import has_both_cases
from graphapp.lineage.graph.held_loads import LoadFinder
from graphapp.lineage.graph.model import DEFAULT_MAX_NODES, SIDES, Question, Side
from graphapp.store.facts import Edge
from graphapp.store.history import History

NESTED = ColumnEdge(Edge("inferred", 0.9), nested=True)
MOST_READERS_COUNTED = 100

Stop = tuple[ColumnWalkState, str]  # and a field


class _Step(NamedTuple):
    near: str  # the field that the mapping names: the one asked about, a struct around it, or a member of it
    far: Stop
    binding: Edge
    link: Link


class ColumnWalk:
    def __init__(
        self,
        view: ColumnView,
        graph: ColumnGraph,
        question: Question,
        history: History,
        loads: LoadFinder | None = None,
        follows: Callable[[Link], bool] = bool,
    ) -> None:
        self.follows = follows
        self.history = history
        self.loads = loads
        self.view = view
        self.graph = graph
        self.question = question
        self._hops: dict[Side, dict[ColumnWalkState, Hops]] = {side: {} for side in SIDES}
        self._first_spellings: dict[Column, str] = {}  # by the column in lower case
        self._seen: dict[Side, dict[Stop, None]] = {side: {} for side in SIDES}

    def follow(self, starts: list[Stop]) -> None:
        """Walk to the depth that was asked for. The sides alternate, so that the cap cuts both at about one depth."""
        starts = [(place, field) for place, field in starts if self._admit(place.column(field))]
        self._first_spellings = {place.column(field.lower()): field for place, field in starts}
        self.graph.focus_ids = [place.column(field).id for place, field in starts]
        # One filter bears on every column, so the cap must not go to those before the value's own path is whole.
        self._spread(starts, lambda link: link.carries_value and not link.doubt and self.follows(link))
        self._seen = {side: {} for side in SIDES}
        self._spread(starts, self.follows)

    def _spread(self, starts: list[Stop], follows: Callable[[Link], bool]) -> None:
        frontier = {side: self._unseen(starts, side) for side in self.question.sides}
        for _ in range(self.question.depth):
            if not any(frontier.values()):
                break
            frontier = {side: self._unseen(self._step(stops, side, follows), side) for side, stops in frontier.items()}

    def _unseen(self, stops: Iterable[Stop], side: Side) -> list[Stop]:
        fresh = {stop: None for stop in stops if stop not in self._seen[side]}
        self._seen[side] |= fresh
        return list(fresh)

    def _load(self, stops: list[Stop], side: Side, limit: int) -> dict[ColumnWalkState, Hops]:
        known = self._hops[side]
        if missing := list({place: None for place, _ in stops if place not in known}):
            known.update(zip(missing, self.view.hops(missing, side, limit), strict=True))
        return known

    def _earlier_loads(self, stops: list[Stop]) -> Iterator[Stop]:
        """The same columns in the loads that these versions hold."""
        if self.loads is None:
            return
        holders = list({(place.version, place.partitions): None for place, _ in stops if place.version})
        held = dict(zip(holders, self.loads.held_by(holders), strict=True))
        for place, field in stops:
            for load, edge in held[place.version, place.partitions] if place.version else ():
                earlier = ColumnWalkState(load.dataset, load, None, place.partitions)
                if self._admit(earlier.column(field)):
                    self._join(place.column(field), earlier.column(field), ColumnEdge(edge), "upstream")
                    yield earlier, field

    def _step(self, stops: list[Stop], side: Side, follows: Callable[[Link], bool]) -> Iterator[Stop]:
        if side == "upstream":
            stops = stops + self._unseen(self._earlier_loads(stops), side)
        hops = self._load(stops, side, max(self.question.max_nodes, DEFAULT_MAX_NODES) + 1)
        for place, field in stops:
            self.graph.truncated |= not hops[place].complete
            self._note_dead_ends(hops[place], place, field, side)
            for hop in hops[place].found:
                for step in self._steps(hop, place, field, side):
                    near, far = place.column(step.near), step.far[0].column(step.far[1])
                    if not (follows(step.link) and self._admit(near)):
                        continue
                    if step.near != field:
                        self._join(place.column(field), near, NESTED, side)
                    if self._admit(far):
                        self._join(near, far, ColumnEdge(step.binding, step.link, hop.run), side)
                        yield step.far

    def _note_dead_ends(self, hops: Hops, place: ColumnWalkState, field: str, side: Side) -> None:
        ends = self.graph.dead_ends
        ends.update(DeadEnd(place.dataset, side, run.job, NO_MAPPING) for run in hops.unmapped)
        for mapping, run, _ in hops.found if side == "upstream" else ():
            if run and (table := mapping.unlisted_tables.get(field) or mapping.unlisted_tables.get(ANY)):
                ends.add(DeadEnd(place.dataset, side, run.job, f"its SQL reads {table}, which is none of its inputs"))

    def _admit(self, column: Column) -> bool:
        digraph, node_id = self.graph.digraph, column.id
        if node_id not in digraph:
            if len(digraph) >= self.question.max_nodes:
                self.graph.truncated = True
                return False
            digraph.add_node(node_id, node=ColumnNode(node_id, *column))
        return True

    def _join(self, near: Column, far: Column, edge: ColumnEdge, side: Side) -> None:
        ends = (far.id, near.id) if side == "upstream" else (near.id, far.id)
        known = self.graph.digraph.get_edge_data(*ends)
        if known is None or _strength(edge) > _strength(known["edge"]):
            self.graph.digraph.add_edge(*ends, edge=edge)

    def count_beyond(self) -> None:
        """Count each node's neighbours outside the graph, at the time that the walk carried to it."""
        digraph = self.graph.digraph
        for side in SIDES:
            stops = list(self._seen[side])
            reached = {place.column(field).id for place, field in stops}
            stops += [
                (ColumnWalkState(node.dataset, node.version), node.field)
                for node in self.graph.nodes()
                if node.id not in reached
            ]
            hops = self._load(stops, side, MOST_READERS_COUNTED)
            around: dict[str, set[str]] = defaultdict(set)
            for place, field in stops:
                around[place.column(field).id].update(
                    (step.far[0].column(step.far[1]) if step.near == field else place.column(step.near)).id
                    for hop in hops[place].found
                    for step in self._steps(hop, place, field, side)
                    if self.follows(step.link)
                )
            for node_id, others in around.items():
                setattr(self.graph.node(node_id), f"beyond_{side}", sum(other not in digraph for other in others))

    def _steps(self, hop: Hop, place: ColumnWalkState, field: str, side: Side) -> Iterator[_Step]:
        mapping, written = hop.mapping, hop.mapping.outputs
        if side == "upstream":
            for (dataset, used), output, link in mapping.into(field, partial(self._case_matters, place, written)):
                near = field if output.lower() == field.lower() else self._spelled(place, written, output)
                for end, binding in hop.ends[dataset]:
                    yield _Step(near, (end, self._spelled(end, None, used)), binding, link)
            return
        for (_, used), output, link in mapping.out_of(
            place.dataset.key, field, partial(self._case_matters, place, None)
        ):
            near = field if used.lower() == field.lower() else self._spelled(place, None, used)
            for end, binding in chain.from_iterable(hop.ends.values()):
                yield _Step(near, (end, self._spelled(end, written, output)), binding, link)

    def _spelled(self, place: ColumnWalkState, written: Paths | None, field: str) -> str:
        """One spelling for each column, so that it is one node."""
        first = self._first_spellings.setdefault(place.column(field.lower()), field)
        return field if first == field or self._case_matters(place, written, field) else first

    def _case_matters(self, place: ColumnWalkState, written: Paths | None, field: str) -> bool:
        """`written` are the place's own columns, if its writer's mapping is at hand."""
        if written and written.spellings.has_several(field):
            return True
        return has_both_cases(self.history, place[:2], self.question.at, field)


def _strength(edge: ColumnEdge) -> tuple[bool, bool, float]:
    return not edge.nested, not edge.link.doubt, edge.binding.confidence or 0
