"""What a lineage question is, and the graph that answers it."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal

import networkx as nx
from django.utils.functional import cached_property
from msgspec import Struct

from graphapp.store.facts import DatasetRef, Edge, JobRef, RunFact, RunState, VersionFact

Side = Literal["upstream", "downstream"]
Direction = Literal["upstream", "downstream", "both"]
View = Literal["version", "time", "range"]

SIDES: tuple[Side, Side] = ("upstream", "downstream")
DEFAULT_DEPTH = 20
DEFAULT_MAX_NODES = 1000
ALL_LOADS = "all"
_ENDS = itemgetter(0)


@dataclass(frozen=True)
class Question:
    """How to walk from a focus. `start` or `end` on a plain focus asks for the range view."""

    direction: Direction = "both"
    depth: int = DEFAULT_DEPTH
    max_nodes: int = DEFAULT_MAX_NODES
    at: int | None = None
    start: int | None = None
    end: int | None = None
    loads: frozenset[str] = frozenset()  # plain ids of the datasets whose earlier loads unfold, or ALL_LOADS
    path_only: bool = False  # leave out what lies beside the data's path, the counts, and why each read binds
    # The rest serves the viewer. All ids are plain, so that they hold while the slider moves.
    fan_out: int | None = None  # take at most this many runs or jobs on one side of a dataset...
    reveal: frozenset[str] = frozenset()  # ...and these jobs besides
    preferred: frozenset[str] = frozenset()  # these jobs take those places first
    expand: frozenset[tuple[str, Side]] = frozenset()  # go one step further from these datasets, whatever the depth
    holders: frozenset[VersionFact] = frozenset()  # downstream, go on from these too, if they hold a version reached
    open_children: bool = False  # a focus that names no dataset stands for its descendants

    @property
    def sides(self) -> tuple[Side, ...]:
        return ("upstream", "downstream") if self.direction == "both" else (self.direction,)


class DatasetNode(Struct, gc=False):
    """A version in the version view; a dataset, with its version at the time if any, in the others."""

    id: str
    dataset: DatasetRef
    version: VersionFact | None = None
    earlier_loads: int = 0  # version view: how many older versions it still holds
    may_hold_more: bool = False  # and perhaps others, behind a write of unknown mode
    beyond_upstream: int = 0
    beyond_downstream: int = 0


class RunNode(Struct, gc=False):
    id: str
    runs: list[RunFact]  # more than one where jobs share a run id
    unwritten: list[DatasetRef] = []  # outputs of which it made no version
    beyond_upstream: int = 0
    beyond_downstream: int = 0


class JobNode(Struct, gc=False):
    """A job in the time and range views, or the job version in focus."""

    id: str
    job: JobRef
    last_run: RunFact | None = None
    state: RunState | None = None  # of the last run, at the time asked for
    run_count: int | None = None  # in the range view, and for a job version
    version: str | None = None
    version_runs: list[RunFact] = []  # newest first, capped
    beyond_upstream: int = 0
    beyond_downstream: int = 0


Node = DatasetNode | RunNode | JobNode


@dataclass
class LineageGraph:
    view: View
    focus_id: str
    by_id: dict[str, Node] = field(default_factory=dict)
    by_ends: dict[tuple[str, str], Edge] = field(default_factory=dict)  # by origin and destination
    truncated: bool = False
    at: int | None = None  # the time asked for, or the end of the range
    downstream: set[str] = field(default_factory=set)  # the ids of the datasets that the walk came down to, or from
    hidden: dict[str, list[Side]] = field(default_factory=dict)  # by node id: where a limited reader's sight ends

    @cached_property
    def digraph(self) -> "nx.DiGraph[str]":
        """The finished graph, for algorithms. Nodes carry a `node` attribute and edges an `edge` attribute."""
        digraph: nx.DiGraph[str] = nx.DiGraph()
        digraph.add_nodes_from([(node_id, {"node": node}) for node_id, node in self.by_id.items()])
        digraph.add_edges_from([(*ends, {"edge": edge}) for ends, edge in self.by_ends.items()])
        return digraph

    def node(self, node_id: str) -> Node:
        return self.by_id[node_id]

    def nodes(self) -> list[Node]:
        return list(map(self.by_id.__getitem__, sorted(self.by_id)))

    def edges(self) -> list[tuple[str, str, Edge]]:
        return [(origin, destination, edge) for (origin, destination), edge in sorted(self.by_ends.items(), key=_ENDS)]
