"""Keep costly answers from one request to the next."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Generic, TypeVar

Answer = TypeVar("Answer")


class Kept(Generic[Answer]):
    """The last few answers. An `lru_cache` on the function itself would key by its History, and keep that alive."""

    def __init__(self, most: int) -> None:
        self._slot: Callable[[Hashable], list[Answer]] = lru_cache(maxsize=most)(lambda key: [])

    def get(self, key: Hashable, work_out: Callable[[], Answer]) -> Answer:
        """The key must hold all that the answer depends on, as a rule `History.cache_key` among it."""
        slot = self._slot(key)
        if not slot:
            slot.append(work_out())
        return slot[0]
