"""Match a column's name without regard to letter case, and list names in a sentence."""

from collections.abc import Iterable, Iterator

_MOST_LISTED = 5


def listed(names: list[str], most: int = _MOST_LISTED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def structs_around(path: str) -> Iterator[str]:
    """For `a.b.c`, `a.b` and `a`."""
    while path := path.rpartition(".")[0]:
        yield path


class Spellings:
    """How one dataset spells its columns."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_folded: dict[str, set[str]] = {}
        for name in names:
            for path in (name, *structs_around(name)):
                self._by_folded.setdefault(path.lower(), set()).add(path)

    def has_several(self, name: str) -> bool:
        return len(self._by_folded.get(name.lower(), ())) > 1

    def of(self, name: str) -> str:
        """The dataset's own spelling. A name stays as it is if the dataset has no spelling of it, or several."""
        own = self._by_folded.get(name.lower(), ())
        return next(iter(own)) if len(own) == 1 else name
