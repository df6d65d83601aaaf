"""Let readers who have the same rights, and ask at about the same time, share the work of one answer."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

from graphapp.store.history import History, open_history
from graphapp.store.security.row_security import reader
from graphapp.util.deadline_check import taking_turns
from graphapp.util.times import now_micros

Value = TypeVar("Value")

_READERS = 32


@dataclass(frozen=True)
class _Made(Generic[Value]):
    value: Value
    began: float  # by the monotonic clock, a time before its snapshot was taken
    revision: int
    time: int


@dataclass
class _Place(Generic[Value]):
    made: _Made[Value] | None = None
    lock: Lock = field(default_factory=Lock)


class SharedAnswer(Generic[Value]):
    """The answer to one question, which must depend on nothing of the caller but its rights."""

    def __init__(self, kept_for: int = 0) -> None:
        """If only the revision and the clock can change it, `kept_for` is how far it may lag behind the clock."""
        self._kept_for = kept_for
        self._places: LRUCache[Hashable, _Place[Value]] = LRUCache(_READERS)
        self._lock = Lock()

    def get(self, make: Callable[[History], Value], asked_at: float | None = None) -> Value:
        """It holds every write that was committed by `asked_at`, a monotonic time which by default is now."""
        asked_at = time.monotonic() if asked_at is None else asked_at
        with self._lock:
            place = self._places.setdefault(reader().grants, _Place())
        if (made := place.made) and made.began > asked_at:
            return made.value
        with taking_turns(place.lock):
            if (made := place.made) and made.began > asked_at:
                return made.value
            began, now = time.monotonic(), now_micros()
            with open_history() as history:
                if made and made.revision == history.revision and 0 <= now - made.time < self._kept_for:
                    made = replace(made, began=began)
                else:
                    made = _Made(make(history), began, history.revision, now)
            place.made = made
        return made.value
