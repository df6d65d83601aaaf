"""Tell which of a run's datasets a table in its SQL is."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from graphapp.events.event import DELETED
from graphapp.util.ids import Name

Datasets = Iterable[tuple[Name, dict[str, Any]]]  # each with the meanings of its facets


@lru_cache(maxsize=8192)
def parts_of(name: str) -> tuple[str, ...]:
    """`Shop.Orders` and the path `/shop.db/orders` both give `shop` and `orders`."""
    return tuple(part for part in name.lower().replace(".db/", "/").replace("/", ".").split(".") if part)


def linked_names(known: dict[str, Any]) -> list[Name]:
    links = known.get("symlinks", DELETED)
    return [] if links is DELETED else [name for name, _ in links]


class TableNames:
    """SQL may leave out the catalog or schema that a dataset's name has, or the other way round."""

    def __init__(self, datasets: Datasets) -> None:
        self._by_last_part: dict[tuple[str, ...], list[tuple[tuple[str, ...], Name]]] = {}
        for name, known in datasets:
            for spelling in (name, *linked_names(known)):
                parts = parts_of(spelling.name)
                self._by_last_part.setdefault(parts[-1:], []).append((parts, name))

    def candidates(self, table: str) -> set[Name]:
        """The datasets whose names agree with it in the most parts."""
        wanted = parts_of(table)
        ranked: dict[tuple[int, bool], set[Name]] = {}
        for parts, name in self._by_last_part.get(wanted[-1:], ()) if wanted else ():
            shared = min(len(parts), len(wanted))
            if parts[-shared:] == wanted[-shared:]:
                ranked.setdefault((shared, parts == wanted), set()).add(name)
        return ranked[max(ranked)] if ranked else set()

    def find(self, table: str) -> Name | None:
        """None if no dataset fits, or several do."""
        found = self.candidates(table)
        return found.pop() if len(found) == 1 else None
