"""How to show an answer, as opposed to what to ask."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphapp.lineage.diff import Point
from graphapp.lineage.node_ids import Focus

Grouping = Literal["none", "namespace", "schema", "parent"]
ALL_CARDS = "all"


@dataclass(frozen=True)
class Options:
    grouping: Grouping = "none"
    folded: bool = False
    fold: frozenset[str] = frozenset()
    unfold: frozenset[str] = frozenset()
    hide_runs: bool = False
    namespaces: frozenset[str] = frozenset()  # empty means all
    hide: frozenset[str] = frozenset()
    all_rows: frozenset[str] = frozenset()
    loads: frozenset[str] = frozenset()  # as in the question

    def folds(self, group_id: str) -> bool:
        return group_id not in self.unfold and (self.folded or group_id in self.fold)


class ColumnWindow(NamedTuple):
    text: str = ""
    offset: int = 0


class Column(NamedTuple):
    card: str
    field: str


@dataclass(frozen=True)
class Extras:
    """What to show besides the lineage itself."""

    columns: Mapping[str, ColumnWindow] = field(default_factory=dict)  # by card, or for ALL_CARDS
    trace: Column | None = None
    compare: bool = False
    baseline: Point | None = None  # by default, that of a diff
    impact: bool = False
    freshness: bool = True
    services: bool = False
    timeline: Focus | None = None  # the dataset on whose slider the focus, a run that failed to write it, is a stop

    def window(self, card: str) -> ColumnWindow | None:
        return self.columns.get(card, self.columns.get(ALL_CARDS))
