"""Marquez's search: part of a dataset's or job's name in any letter case, with the wildcards of SQL's LIKE."""

import re
import unicodedata
from typing import NamedTuple

from graphapp.events.ids import key_of
from graphapp.lineage.catalog import listed_jobs
from graphapp.lineage.hidden import hidden_dataset_keys
from graphapp.lineage.history import History
from graphapp.lineage.matching import Query
from graphapp.models import Dataset


class Match(NamedTuple):
    name: str
    namespace: str
    kind: str
    updated_at: int


class _Pattern:
    def __init__(self, text: str) -> None:
        self.narrowing = Query(re.sub("[%_]", " ", text)).may_occur_in("name")
        pieces = (piece.split("_") for piece in _folded(text).split("%"))
        self._pieces = [re.compile(".".join(map(re.escape, piece)), re.DOTALL) for piece in pieces]

    def occurs_in(self, name: str) -> bool:
        """Piece by piece: one expression with many `.*` could backtrack for a very long time."""
        folded, position = _folded(name), 0
        for piece in self._pieces:
            if not (found := piece.search(folded, position)):
                return False
            position = found.end()
        return True


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def matching_jobs(history: History, text: str, namespace: str | None) -> list[Match]:
    pattern = _Pattern(text)
    rows = listed_jobs(history, namespace).filter(pattern.narrowing).values_list("name", "namespace", "updated_at")
    return [Match(name, space, "job", updated) for name, space, updated in rows if pattern.occurs_in(name)]


def matching_datasets(history: History, text: str, namespace: str | None) -> list[Match]:
    """Any linked name can match. The dataset comes once, under the name that it is shown by."""
    pattern = _Pattern(text)
    names = Dataset.objects.filter(pattern.narrowing).exclude(shown_as__in=hidden_dataset_keys())
    if namespace is not None:
        names = names.filter(namespace_key=key_of(namespace))
    keys = {key for key, name in names.values_list("shown_as", "name") if pattern.occurs_in(name)}
    groups = history.names(keys)
    return [
        Match(shown.name, shown.namespace, "dataset", max(known.updated_at for known in groups[key]))
        for key, shown in history.datasets(keys).items()
    ]
