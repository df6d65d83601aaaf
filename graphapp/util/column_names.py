"""Match a column's name without regard to letter case."""

from collections.abc import Iterable


class Spellings:
    """How one dataset spells its columns."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_folded: dict[str, set[str]] = {}
        for name in names:
            self._by_folded.setdefault(name.lower(), set()).add(name)

    def of(self, name: str) -> str:
        """The dataset's own spelling. A name stays as it is if the dataset has no spelling of it, or several."""
        own = self._by_folded.get(name.lower(), ())
        return next(iter(own)) if len(own) == 1 else name
