"""What the views of plain datasets and jobs share. Each says what edges a job has; this walks them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from graphapp.lineage.facts import AccessFact, DatasetRef, JobRef
from graphapp.lineage.graph import DatasetNode, Edge, JobNode, Side
from graphapp.lineage.history import History
from graphapp.lineage.jobs import jobs_around
from graphapp.lineage.walk import SIDES, Crossing, Lead, Port, Spot, opposite
from graphapp.models import JobEdge

ROLES: dict[Side, JobEdge.Role] = {"upstream": JobEdge.Role.WRITES, "downstream": JobEdge.Role.READS}
Pair = tuple[int, DatasetRef]  # a job's key, and a dataset beside it
_BY_ID = attrgetter("id")


@dataclass(eq=False, slots=True)
class EdgeSet:
    """Inputs (upstream) and outputs (downstream) that belong together, such as those of one run."""

    edges: dict[Side, dict[DatasetRef, Edge]] = field(default_factory=lambda: {"upstream": {}, "downstream": {}})
    sources: dict[DatasetRef, frozenset[int] | None] = field(default_factory=dict)  # by output; None means all

    def add(self, dataset: DatasetRef, writes: bool, sources: frozenset[int] | None = None, **attributes: Any) -> None:
        if not writes:
            # That the job read the dataset was reported. Only which version is ever inferred.
            self.edges["upstream"][dataset] = Edge("reported", 1, **attributes)
            return
        self.edges["downstream"][dataset] = Edge(**attributes)
        others = self.sources.get(dataset, frozenset())
        self.sources[dataset] = None if others is None or sources is None else others | sources

    @classmethod
    def of_run(cls, accesses: Iterable[AccessFact], *, earlier_run: bool = False) -> "EdgeSet":
        edges = cls()
        for access in accesses:
            edges.add(access.dataset, access.writes, access.sources, earlier_run=earlier_run)
        return edges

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
        if side == "downstream":
            keys = {dataset.key for dataset in entered & self.edges["upstream"].keys()}
            return {output for output, exact in self.sources.items() if keys and (exact is None or keys & exact)}
        wanted = [self.sources[output] for output in entered & self.sources.keys()]
        if any(exact is None for exact in wanted):
            return set(self.edges["upstream"])
        feeding = frozenset().union(*(exact for exact in wanted if exact))
        return {dataset for dataset in self.edges["upstream"] if dataset.key in feeding}


def stated_names(stated: dict[str, Any]) -> list[int]:
    return [*stated["inputs"], *(name for name, _ in stated["outputs"])]


class PlainTopology(ABC):
    def __init__(self, history: History) -> None:
        self.history = history
        self._own: dict[int, EdgeSet] = {}

    @abstractmethod
    def load_edges(self, job_keys: list[int]) -> dict[int, EdgeSet]:
        """Each job's own edges. A job with none may be left out."""

    def further_edges(self, pairs: Sequence[Pair], side: Side) -> list[list[EdgeSet]]:
        """Other sets of edges by which each job lies on this side of its dataset."""
        return [[] for _ in pairs]

    def sure_ends(self, job_keys: set[int], side: Side) -> dict[int, set[int]]:
        """By job, the keys of some datasets on one side of it. A short cut for jobs that are only counted."""
        return {}

    def job_nodes(self, jobs: Sequence[JobRef]) -> list[JobNode]:
        return [JobNode(job.id, job) for job in jobs]

    def describe(self, nodes: Sequence[DatasetNode]) -> None:  # noqa: B027
        """Fill in the dataset nodes of the finished graph."""

    def own_edges(self, job_keys: Iterable[int]) -> dict[int, EdgeSet]:
        keys = list(dict.fromkeys(job_keys))
        missing = [key for key in keys if key not in self._own]
        loaded = self.load_edges(missing) if missing else {}
        self._own.update((key, loaded.get(key) or EdgeSet()) for key in missing)
        return {key: self._own[key] for key in keys}

    def neighbours(self, datasets: Sequence[DatasetRef], side: Side) -> list[list[JobRef]]:
        around = self._jobs_beside(datasets, side, counting=False)
        jobs = self.history.jobs({job for keys in around for job in keys})
        return [sorted([jobs[job] for job in keys], key=_BY_ID) for keys in around]

    def _jobs_beside(self, datasets: Sequence[DatasetRef], side: Side, *, counting: bool) -> list[list[int]]:
        candidates = jobs_around([dataset.key for dataset in datasets], ROLES[side])
        pairs = [(job, dataset) for dataset in dict.fromkeys(datasets) for job in candidates[dataset.key]]
        end = opposite(side)
        if counting:
            sure = self.sure_ends({job for job, _ in pairs if job not in self._own}, end)
            pairs = [(job, dataset) for job, dataset in pairs if dataset.key not in sure.get(job, ())]
        own = self.own_edges([job for job, _ in pairs])
        apart = [(job, dataset) for job, dataset in pairs if dataset not in own[job].edges[end]]
        further = self.further_edges(apart, side) if apart else []
        absent = {pair for pair, sets in zip(apart, further, strict=True) if not sets}
        return [[job for job in candidates[dataset.key] if (job, dataset) not in absent] for dataset in datasets]

    def leads(self, spots: Sequence[Spot], side: Side, limit: int) -> list[list[Lead]]:
        datasets = [spot.node.dataset for spot in spots]
        return [
            [Lead(job.key, dataset) for job in jobs[:limit]]
            for dataset, jobs in zip(datasets, self.neighbours(datasets, side), strict=True)
        ]

    def degrees(self, nodes: Sequence[DatasetNode], side: Side) -> list[int]:
        return [len(jobs) for jobs in self._jobs_beside([node.dataset for node in nodes], side, counting=True)]

    def cross(self, leads: Sequence[Lead], side: Side) -> list[Crossing]:
        entered: dict[int, set[DatasetRef]] = {}
        sets = {job: {edges: None} for job, edges in self.own_edges(lead.job_key for lead in leads).items()}
        for (job, dataset), further in zip(leads, self.further_edges(leads, side), strict=True):
            entered.setdefault(job, set()).add(dataset)
            sets[job] |= dict.fromkeys(further)
        onward = {job: {found for edges in sets[job] for found in edges.reached(entered[job], side)} for job in sets}
        return self._crossings({job: list(found) for job, found in sets.items()}, onward)

    def cross_whole(self, job_keys: Iterable[int]) -> list[Crossing]:
        """Cross jobs with every edge that they have, and go on from all their datasets."""
        return self._crossings({job: [edges] for job, edges in self.own_edges(job_keys).items()}, None)

    def _crossings(self, sets: dict[int, list[EdgeSet]], onward: dict[int, set[DatasetRef]] | None) -> list[Crossing]:
        crossings = []
        for node in self.job_nodes(list(self.history.jobs(sets).values())):
            ports: dict[Side, list[Port]] = {}
            for side in SIDES:
                # The job's own edges come first, and win over the same edge from an earlier run.
                edges = {end: edge for some in reversed(sets[node.job.key]) for end, edge in some.edges[side].items()}
                ports[side] = [
                    Port(Spot(DatasetNode(end.id, end)), edges[end], onward is None or end in onward[node.job.key])
                    for end in sorted(edges, key=_BY_ID)
                ]
            crossings.append(Crossing(node, node.job.key, ports))
        return crossings
