"""Choose the earlier loads that a walk goes back through, so that they never crowd out the tables above them."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from graphapp.lineage.graph.model import ALL_LOADS, Question
from graphapp.models.db import sql
from graphapp.store.datasets.earlier_loads import earlier_loads, load_versions, one_load_of_each_origin
from graphapp.store.facts import DatasetRef, Edge, VersionFact
from graphapp.store.history import History

HELD = Edge(reason="held")
POSSIBLY_HELD = Edge(reason="held", certain=False)
_SHRINKING = 8

Holder = tuple[VersionFact, frozenset[int]]  # and the partitions that were read of it, if not all


class _Graph(Protocol):
    truncated: bool


Graph = TypeVar("Graph", bound=_Graph)


class LoadFinder:
    def __init__(self, history: History, wanted: frozenset[str], most: int) -> None:
        self.history = history
        self.wanted = wanted
        self.most = most
        self.longest = 0  # the most loads that any version has held
        self._sampled: set[DatasetRef] = set()

    @property
    def left_some_out(self) -> bool:
        return self.longest > self.most

    def held_by(self, holders: Sequence[Holder]) -> list[list[tuple[VersionFact, Edge]]]:
        """For each, its newest loads, newest first. Of the older ones, one for each job and input that loaded it."""
        asked = [holder for holder in holders if not self.wanted.isdisjoint((ALL_LOADS, holder[0].dataset.id))]
        asked.sort(key=lambda holder: holder[0].position, reverse=True)
        versions, read = [version for version, _ in asked], [only for _, only in asked]
        found = earlier_loads(self.history, versions, self.most, read, possible=True)
        rows = [list(loads.rows) for loads in found]
        for (version, only), loads, chosen in zip(asked, found, rows, strict=True):
            self.longest = max(self.longest, loads.total)
            if loads.total > self.most and version.dataset not in self._sampled:
                self._sampled.add(version.dataset)
                chosen += self._older_origins(version, only)
        facts = iter(load_versions(self.history, [row for some in rows for row in some]))
        held = {
            holder: [(load := next(facts), HELD if loads.surely_has(load) else POSSIBLY_HELD) for _ in some]
            for holder, loads, some in zip(asked, found, rows, strict=True)
        }
        return [held.get(holder, []) for holder in holders]

    def _older_origins(self, version: VersionFact, only: frozenset[int]) -> list[int]:
        known = self.history.memo("origins of loads")
        if (version, only) not in known:
            (loads,) = earlier_loads(self.history, [version], sql.AFTER_ALL, [only], possible=True)
            origins = one_load_of_each_origin([version.row, *loads.rows])
            known[version, only] = [(age, row) for age, row in enumerate(loads.rows) if row in origins]
        return [row for age, row in known[version, only] if age >= self.most]


def with_loads_that_fit(history: History, question: Question, walk: Callable[[LoadFinder], Graph]) -> Graph:
    """Walk, and while the node cap cuts the graph short, walk again with fewer loads of each version."""
    finder = LoadFinder(history, question.loads, question.max_nodes)
    while (graph := walk(finder)).truncated and (taken := min(finder.most, finder.longest)):
        finder = LoadFinder(history, question.loads, taken // _SHRINKING)
    graph.truncated |= finder.left_some_out
    return graph
