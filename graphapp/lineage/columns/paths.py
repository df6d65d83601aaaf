"""Dotted field paths, and which of them overlap."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from django.utils.functional import cached_property

from graphapp.events.sql.columns.messages import ANY
from graphapp.util.column_names import Spellings, structs_around


class Paths:
    """ANY, which stands for columns that are not known by name, overlaps every path."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.all = frozenset(paths)
        self._alike: dict[str, list[str]] = defaultdict(list)
        self._members: dict[str, list[str]] = defaultdict(list)
        for path in self.all:
            self._alike[path.lower()].append(path)
            for struct in structs_around(path.lower()):
                self._members[struct].append(path)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.all)

    def overlapping(self, path: str, case_matters: Callable[[str], bool]) -> list[str]:
        """The path itself, the structs that hold it, and its members, in any letter case unless that matters."""
        if path == ANY:
            return sorted(self.all)
        folded = path.lower()
        around = [found for name in (folded, *structs_around(folded)) for found in self._alike.get(name, ())]
        return self._alike.get(ANY, []) + sorted(
            found
            for found in (*around, *self._members.get(folded, ()))
            if not any(map(case_matters, _spelled_otherwise(path, found)))
        )


def _spelled_otherwise(path: str, other: str) -> Iterator[str]:
    """The starts of a path whose last part the other has in another letter case."""
    parts = path.split(".")
    for count, (part, others) in enumerate(zip(parts, other.split("."), strict=False), 1):
        if part != others:
            yield ".".join(parts[:count])
