"""The graph that answers a question about columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx

from graphapp.lineage.columns.mapping import Link, Transformation
from graphapp.lineage.graph.model import Side
from graphapp.store.facts import DatasetRef, Edge, JobRef, RunFact, VersionFact


def field_id(dataset: DatasetRef, name: str, version: VersionFact | None = None) -> str:
    plain = f"datasetField:{dataset.id.removeprefix('dataset:')}:{name}"
    return f"{plain}@{version.uuid}" if version else plain


class Column(NamedTuple):
    """A field of a version, or in a plain graph, of a dataset."""

    dataset: DatasetRef
    version: VersionFact | None
    field: str

    @property
    def id(self) -> str:
        return field_id(self.dataset, self.field, self.version)


@dataclass(slots=True)
class ColumnNode:
    id: str
    dataset: DatasetRef
    version: VersionFact | None  # None in a plain graph
    field: str
    type: str | None = None  # None if no schema gives one
    beyond_upstream: int = 0
    beyond_downstream: int = 0


@dataclass(frozen=True, slots=True)
class ColumnEdge:
    binding: Edge  # how the source's version is known
    link: Link = field(default_factory=Link)
    run: RunFact | None = None  # that reported it or ran its SQL; None for a dataset event's mapping, and for `nested`
    nested: bool = False  # it joins a struct and its member, within one dataset

    @property
    def transformations(self) -> tuple[Transformation, ...]:
        return self.link.steps

    @property
    def job(self) -> JobRef | None:
        return self.run.job if self.run else None

    @property
    def masking(self) -> bool:
        return any(step.masking for step in self.transformations)


class DeadEnd(NamedTuple):
    """A place where the data goes on, and the walk cannot."""

    dataset: DatasetRef
    side: Side
    job: JobRef
    reason: str

    @property
    def sentence(self) -> str:
        way = (
            f"into {self.dataset.name} cannot be followed back"
            if self.side == "upstream"
            else f"from {self.dataset.name} cannot be followed"
        )
        return f"The path {way} through {self.job.name}: {self.reason}."


@dataclass
class ColumnGraph:
    """A networkx graph that follows the data. Its nodes carry a `node` attribute and its edges an `edge` attribute."""

    versioned: bool
    focus_ids: list[str] = field(default_factory=list)
    digraph: "nx.DiGraph[str]" = field(default_factory=nx.DiGraph)
    truncated: bool = False
    hidden: bool = False  # a path may lead to something that the reader may not see
    dead_ends: set[DeadEnd] = field(default_factory=set)

    def node(self, node_id: str) -> ColumnNode:
        return self.digraph.nodes[node_id]["node"]

    def nodes(self) -> list[ColumnNode]:
        return [self.node(node_id) for node_id in sorted(self.digraph)]

    def dead_ends_in_order(self) -> list[DeadEnd]:
        return sorted(self.dead_ends, key=lambda end: (end.dataset.id, end.side, end.job.id, end.reason))

    def respell(self, fields: dict[str, str]) -> None:
        """Give nodes, by id, another spelling of their field."""
        renamed = {}
        for node_id, name in fields.items():
            if (node := self.node(node_id)).field != name:
                node.field = name
                node.id = renamed[node_id] = field_id(node.dataset, name, node.version)
        if renamed:
            self.digraph = nx.relabel_nodes(self.digraph, renamed)
            self.focus_ids = [renamed.get(node_id, node_id) for node_id in self.focus_ids]

    def edges(self) -> Iterator[tuple[str, str, ColumnEdge]]:
        for origin, destination in sorted(self.digraph.edges):
            yield origin, destination, self.digraph.edges[origin, destination]["edge"]
