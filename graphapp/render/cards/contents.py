"""A lineage graph sorted onto cards: what goes on each, and the edges between those things."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from graphapp.lineage.graph.model import DatasetNode, JobNode, LineageGraph, RunNode
from graphapp.store.facts import DatasetRef, Edge, JobRef, RunFact, VersionFact

CardPair = tuple[str, str]


class Subject(NamedTuple):
    """The dataset, job, service or exposure that a card is about."""

    id: str
    kind: Literal["dataset", "job", "service", "exposure"]
    namespace: str
    name: str
    parent: tuple[str, str] | None = None  # the namespace and name of a job's parent

    @property
    def is_in_a_namespace(self) -> bool:
        return self.kind in ("dataset", "job")


class Topology(NamedTuple):
    """All that a layout depends on, in a form that can be a cache's key."""

    subjects: frozenset[Subject]
    edges: frozenset[CardPair]
    focus: str | None


class Entry(NamedTuple):
    """What one row would show. With neither a version nor a run, its id is the card's."""

    id: str
    version: VersionFact | None = None
    run: RunFact | None = None
    state: str | None = None
    run_count: int | None = None
    unwritten: bool = False
    held: bool = False  # an earlier load
    possible: bool = False  # an earlier load that a write of unknown mode may have replaced
    baseline: bool = False  # from the other side of a comparison

    @property
    def age(self) -> tuple[bool, bool, int, bytes, str]:
        """Sorts a card's entries, oldest first."""
        if self.version:
            return (False, *self.version.position, self.id)
        return (self.run is None, True, self.run.start if self.run else 0, b"", self.id)


class End(NamedTuple):
    card: str
    entry: str


class Contents:
    def __init__(self, graph: LineageGraph, shared_edges: Collection[CardPair] = ()) -> None:
        """`shared_edges` are the true edges of jobs that share a run id, and so a node."""
        self.view, self.at, self.focus_id, self.truncated = graph.view, graph.at, graph.focus_id, graph.truncated
        self.datasets: dict[str, DatasetRef] = {}
        self.subjects: dict[str, Subject] = {}
        self.entries: dict[str, dict[str, Entry]] = {}
        self.beyond: dict[str, tuple[int, int]] = {}
        self.unlisted: dict[str, int] = {}  # runs of a job version that the graph counts but does not hold
        self.edges: dict[tuple[End, End], Edge] = {}
        self.earlier_loads: dict[str, dict[str, int]] = {}  # by card and entry
        self.may_hold_more: set[str] = set()  # the cards with loads behind a write of unknown mode
        self.card_marks: dict[str, str] = {}  # added or removed, in a comparison
        self.edge_marks: dict[tuple[End, End], str] = {}
        self._shared_edges = shared_edges

        ends: dict[str, list[End]] = {}
        for node in graph.nodes():
            if isinstance(node, DatasetNode):
                ends[node.id] = [self._add_dataset(node)]
            elif isinstance(node, JobNode):
                ends[node.id] = [self._add_job(node)]
            else:
                ends[node.id] = self._add_runs(node)
            if node.beyond_upstream or node.beyond_downstream:
                card = ends[node.id][0].card
                upstream, downstream = self.beyond.get(card, (0, 0))
                self.beyond[card] = (upstream + node.beyond_upstream, downstream + node.beyond_downstream)
        for origin, destination, edge in graph.edges():
            for pair in self._likely_pairs(ends[origin], ends[destination]):
                self.edges[pair] = edge
                if edge.reason == "held":
                    card, load = pair[0]
                    entry = self.entries[card][load]
                    possible = not edge.certain and (entry.possible or not entry.held)
                    self.entries[card][load] = entry._replace(held=True, possible=possible)
        self.focus = next(iter(ends.get(graph.focus_id, ())), None)

    def topology(self) -> Topology:
        edges = frozenset((start.card, end.card) for (start, end), edge in self.edges.items() if edge.reason != "held")
        return Topology(frozenset(self.subjects.values()), edges, self.focus and self.focus.card)

    def main_entry(self, card: str) -> Entry:
        """The one that the card as a whole speaks of: the focus, else the newest version or run."""
        return max(
            self.entries[card].values(),
            key=lambda entry: ((card, entry.id) == self.focus, not entry.baseline, not entry.unwritten, entry.age),
        )

    def _add(self, about: DatasetRef | JobRef, entry: Entry) -> End:
        card = about.id
        parent = entry.run.parent_job if entry.run else None
        if card not in self.subjects or parent:
            kind: Literal["dataset", "job"] = "job" if isinstance(about, JobRef) else "dataset"
            self.subjects[card] = Subject(
                card, kind, about.namespace, about.name, (parent.namespace, parent.name) if parent else None
            )
        self.entries.setdefault(card, {})[entry.id] = entry
        return End(card, entry.id)

    def _add_dataset(self, node: DatasetNode) -> End:
        self.datasets[node.dataset.id] = node.dataset
        if node.may_hold_more:
            self.may_hold_more.add(node.dataset.id)
        if node.earlier_loads or node.may_hold_more:
            self.earlier_loads.setdefault(node.dataset.id, {})[node.id] = node.earlier_loads
        plain = node.version.id if node.version else node.dataset.id
        return self._add(node.dataset, Entry(node.id if self.view == "version" else plain, version=node.version))

    def _add_job(self, node: JobNode) -> End:
        if node.version_runs:
            self.unlisted[node.job.id] = max(0, (node.run_count or 0) - len(node.version_runs))
            listed = [self._add(node.job, Entry(run.id, run=run, state=run.state)) for run in node.version_runs]
            return listed[0]
        run = node.last_run
        state = node.state or (run.state if run else None)
        return self._add(node.job, Entry(run.id if run else node.job.id, None, run, state, node.run_count))

    def _add_runs(self, node: RunNode) -> list[End]:
        ends = [self._add(run.job, Entry(node.id, run=run, state=run.state)) for run in node.runs]
        for dataset in node.unwritten:
            self.datasets[dataset.id] = dataset
            ghost = self._add(dataset, Entry(dataset.id, unwritten=True))
            self.edges.update(dict.fromkeys(self._likely_pairs(ends, [ghost]), Edge()))
        return ends

    def _likely_pairs(self, origins: list[End], destinations: list[End]) -> Iterator[tuple[End, End]]:
        pairs = [(origin, destination) for origin in origins for destination in destinations]
        if len(pairs) > 1:
            pairs = [pair for pair in pairs if (pair[0].card, pair[1].card) in self._shared_edges] or pairs
        return iter(pairs)
