"""How to show an answer, as opposed to what to ask."""

from dataclasses import dataclass
from typing import Literal

Grouping = Literal["none", "namespace", "schema", "parent"]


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

    def folds(self, group_id: str) -> bool:
        return group_id not in self.unfold and (self.folded or group_id in self.fold)
