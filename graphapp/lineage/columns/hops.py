"""What the two column views share: a place to walk on from, and a mapping that leads on from it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

from graphapp.lineage.columns.graph import Column
from graphapp.lineage.columns.mapping import Mapping
from graphapp.lineage.graph.model import Side
from graphapp.store.facts import DatasetRef, Edge, RunFact, VersionFact


class ColumnWalkState(NamedTuple):
    """A dataset or a version, with what the walk carries, as in graphapp.lineage.graph.walk.WalkState."""

    dataset: DatasetRef
    version: VersionFact | None = None
    carried: Hashable = None
    partitions: frozenset[int] = frozenset()

    def column(self, field: str) -> Column:
        return Column(self.dataset, self.version, field)


class Hop(NamedTuple):
    """A mapping beside a place. Upstream its ends are the mapping's sources, and downstream its output."""

    mapping: Mapping
    run: RunFact | None
    ends: dict[int, list[tuple[ColumnWalkState, Edge]]]  # by dataset key


class Hops(NamedTuple):
    found: list[Hop]
    complete: bool = True  # false if there were more readers than the limit
    unmapped: Sequence[RunFact] = ()  # the runs beside it that say nothing of their columns


class ColumnView(Protocol):
    def hops(self, places: Sequence[ColumnWalkState], side: Side, limit: int) -> list[Hops]:
        """For many places at once, in an order that arrival cannot change."""
