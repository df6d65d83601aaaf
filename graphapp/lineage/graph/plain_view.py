"""What the views of plain datasets and jobs share. Each says what edges a job has; this walks them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import Any

from msgspec import Struct, field

from graphapp.lineage.graph.model import SIDES, DatasetNode, JobNode, Side
from graphapp.lineage.graph.walk import Connection, Crossing, Neighbour, WalkState, opposite
from graphapp.models import JobEdge
from graphapp.store.facts import AccessFact, DatasetRef, Edge, JobRef, add_sources
from graphapp.store.history import History
from graphapp.store.prefetch import jobs_ahead
from graphapp.store.runs.jobs import jobs_around, stated_names

ROLES: dict[Side, JobEdge.Role] = {"upstream": JobEdge.Role.WRITES, "downstream": JobEdge.Role.READS}
Pair = tuple[int, DatasetRef]  # a job's key, and a dataset beside it
_BY_ID = attrgetter("id")
# A read and a write, by whether they are kept from an earlier run.
_EDGES_OF_RUN = {earlier: (Edge("reported", 1, None, earlier), Edge(earlier_run=earlier)) for earlier in (False, True)}


class EdgeSet(Struct, eq=False, gc=False):
    """Inputs (upstream) and outputs (downstream) that belong together, such as those of one run."""

    edges: dict[Side, dict[DatasetRef, Edge]] = field(default_factory=lambda: {"upstream": {}, "downstream": {}})
    sources: dict[DatasetRef, frozenset[int] | None] = {}  # by output; None means all

    def add(self, dataset: DatasetRef, writes: bool, sources: frozenset[int] | None = None, **attributes: Any) -> None:
        if not writes:
            # That the job read the dataset was reported. Only which version is ever inferred.
            self.edges["upstream"][dataset] = Edge("reported", 1, **attributes)
            return
        self.edges["downstream"][dataset] = Edge(**attributes)
        add_sources(self.sources, dataset, sources)

    @classmethod
    def of_run(cls, accesses: Iterable[AccessFact], *, earlier_run: bool = False) -> "EdgeSet":
        read, write = _EDGES_OF_RUN[earlier_run]
        inputs, outputs = {}, {}
        sources: dict[DatasetRef, frozenset[int] | None] = {}
        for access in accesses:
            if access.writes:
                outputs[access.dataset] = write
                add_sources(sources, access.dataset, access.sources)
            else:
                inputs[access.dataset] = read
        return cls({"upstream": inputs, "downstream": outputs}, sources)

    def add_stated(self, history: History, stated: dict[str, Any], **attributes: Any) -> None:
        """Add a job event's edges."""
        datasets = history.datasets(stated_names(stated))
        for name in stated["inputs"]:
            self.add(datasets[name], False, **attributes)
        for name, sources in stated["outputs"]:
            exact = None if sources is None else frozenset(datasets[source].key for source in sources)
            self.add(datasets[name], True, exact, **attributes)

    def sorted_sides(self) -> tuple[list[DatasetRef], list[DatasetRef]]:
        """The inputs and the outputs."""
        return sorted(self.edges["upstream"], key=_BY_ID), sorted(self.edges["downstream"], key=_BY_ID)

    def reached(self, entered: set[DatasetRef], side: Side) -> set[DatasetRef]:
        """The datasets on `side` that data joins to those by which the walk came in."""
        inputs = self.edges["upstream"]
        if side == "downstream":
            keys = {dataset.key for dataset in entered if dataset in inputs}
            return {output for output, exact in self.sources.items() if keys and (exact is None or keys & exact)}
        wanted = [self.sources[output] for output in entered if output in self.sources]
        if None in wanted:
            return set(inputs)
        feeding = frozenset[int]().union(*filter(None, wanted))
        return {dataset for dataset in inputs if dataset.key in feeding}


class PlainTopology(ABC):
    def __init__(self, history: History) -> None:
        self.history = history
        self._own: dict[int, EdgeSet] = {}
        self._states: dict[int, WalkState] = {}  # by dataset key
        self._beside: dict[Side, dict[int, set[int]]] = defaultdict(dict)  # job keys, by dataset key
        self._prefetched: dict[Side, set[int]] = defaultdict(set)

    @abstractmethod
    def load_edges(self, job_keys: list[int]) -> dict[int, EdgeSet]:
        """Each job's own edges. A job with none may be left out."""

    def further_edges(self, pairs: Sequence[Pair], side: Side) -> list[list[EdgeSet]]:
        """Other sets of edges by which each job lies on this side of its dataset."""
        return [[] for _ in pairs]

    def prefetch_further(self, own: dict[int, EdgeSet], side: Side) -> None:  # noqa: B027
        """Load what `further_edges` will ask about these jobs."""

    def sure_ends(self, job_keys: set[int], side: Side) -> dict[int, set[int]]:
        """By job, the keys of some datasets on one side of it. A short cut for jobs that are only counted."""
        return {}

    def job_nodes(self, jobs: Sequence[JobRef]) -> list[JobNode]:
        return [JobNode(job.id, job) for job in jobs]

    def describe(self, nodes: Sequence[DatasetNode]) -> None:  # noqa: B027
        """Fill in the dataset nodes of the finished graph."""

    def own_edges(self, job_keys: Iterable[int]) -> dict[int, EdgeSet]:
        keys, own = dict.fromkeys(job_keys), self._own
        if missing := [key for key in keys if key not in own]:
            loaded = self.load_edges(missing)
            own |= {key: loaded.get(key) or EdgeSet() for key in missing}
        return {key: own[key] for key in keys}

    def jobs_beside(self, datasets: Sequence[DatasetRef], *sides: Side) -> list[list[JobRef]]:
        """For each side in turn, those of each dataset."""
        around = self._job_keys_beside(datasets, sides, counting=False)
        jobs = self.history.jobs(set[int]().union(*around))
        return [sorted(map(jobs.__getitem__, keys), key=_BY_ID) for keys in around]

    def _job_keys_beside(
        self, datasets: Sequence[DatasetRef], sides: Sequence[Side], *, counting: bool
    ) -> list[set[int]]:
        own = self._own
        doubtful = {side: self._note_candidates(datasets, side, counting=counting) for side in sides}
        self.own_edges([job for pairs in doubtful.values() for job, _ in pairs if job not in own])
        for side, pairs in doubtful.items():
            end = opposite(side)
            if apart := [(job, dataset) for job, dataset in pairs if dataset not in own[job].edges[end]]:
                for (job, dataset), further in zip(apart, self.further_edges(apart, side), strict=True):
                    if not further:
                        self._beside[side][dataset.key].remove(job)
        return [self._beside[side][dataset.key] for side in sides for dataset in datasets]

    def _note_candidates(self, datasets: Sequence[DatasetRef], side: Side, *, counting: bool) -> list[Pair]:
        """Put beside each new dataset the jobs that ever were. Returns those that may not be so in this view."""
        known = self._beside[side]
        new = {dataset.key: dataset for dataset in datasets if dataset.key not in known}
        around = self._ever_beside(new, side)
        known |= {key: set(jobs) for key, jobs in around.items()}
        sure = (
            self.sure_ends(set[int]().union(*around.values()).difference(self._own), opposite(side)) if counting else {}
        )
        return [(job, new[key]) for key in new for job in around[key] if job not in sure or key not in sure[job]]

    def _ever_beside(self, dataset_keys: Collection[int], side: Side) -> dict[int, set[int]]:
        known = self.history.memo("jobs ever beside", side)
        if missing := [key for key in dataset_keys if key not in known]:
            found = jobs_around(missing, ROLES[side])
            known |= {key: found[key] for key in missing}
        return {key: known[key] for key in dataset_keys}

    def prefetch(self, states: Sequence[WalkState], side: Side, hops: int) -> None:
        if datasets := {state.node.dataset.key for state in states} - self._prefetched[side]:
            own = self.own_edges(jobs_ahead(datasets, ROLES[side], hops))
            ahead = {dataset.key for edges in own.values() for dataset in edges.edges[side]}
            self._prefetched[side] |= ahead
            self._ever_beside(datasets | ahead, side)
            self.prefetch_further(own, side)

    def neighbours(self, states: Sequence[WalkState], side: Side, limit: int) -> list[list[Neighbour]]:
        datasets = [state.node.dataset for state in states]
        return [
            [Neighbour(job.key, dataset) for job in jobs[:limit]]
            for dataset, jobs in zip(datasets, self.jobs_beside(datasets, side), strict=True)
        ]

    def degrees(self, nodes: Sequence[DatasetNode], side: Side) -> list[int]:
        return [len(jobs) for jobs in self._job_keys_beside([node.dataset for node in nodes], [side], counting=True)]

    def cross(self, neighbours: Sequence[Neighbour], side: Side) -> list[Crossing]:
        entered: dict[int, set[DatasetRef]] = defaultdict(set)
        sets = {job: [edges] for job, edges in self.own_edges([neighbour.job_key for neighbour in neighbours]).items()}
        pairs = [(neighbour.job_key, neighbour.way_through) for neighbour in neighbours]
        for (job, dataset), further in zip(pairs, self.further_edges(pairs, side), strict=True):
            entered[job].add(dataset)
            if further:
                sets[job] = list(dict.fromkeys([*sets[job], *further]))
        onward = {job: set[DatasetRef]() for job in sets}
        for job, some in sets.items():
            for edges in some:
                onward[job] |= edges.reached(entered[job], side)
        return self._crossings(sets, onward)

    def cross_whole(self, job_keys: Iterable[int]) -> list[Crossing]:
        """Cross jobs with every edge that they have, and go on from all their datasets."""
        return self._crossings({job: [edges] for job, edges in self.own_edges(job_keys).items()}, None)

    def _crossings(self, sets: dict[int, list[EdgeSet]], onward: dict[int, set[DatasetRef]] | None) -> list[Crossing]:
        crossings, states = [], self._states
        for node in self.job_nodes(list(self.history.jobs(sets).values())):
            job = node.job.key
            connections: dict[Side, list[Connection]] = {}
            for side, edges in _merged(sets[job]).items():
                connections[side] = [
                    Connection(
                        states.get(end.key) or self._new_state(end), edges[end], onward is None or end in onward[job]
                    )
                    for end in sorted(edges, key=_BY_ID)
                ]
            crossings.append(Crossing(node, job, connections))
        return crossings

    def _new_state(self, dataset: DatasetRef) -> WalkState:
        self._states[dataset.key] = state = WalkState(DatasetNode(dataset.id, dataset))
        return state


def _merged(sets: list[EdgeSet]) -> dict[Side, dict[DatasetRef, Edge]]:
    """The job's own edges come first, and win over the same edge from an earlier run."""
    if len(sets) == 1:
        return sets[0].edges
    return {side: {end: edge for some in reversed(sets) for end, edge in some.edges[side].items()} for side in SIDES}
