"""Remember what this process's commits have saved in the tables that only accumulate.

A job's next run has mostly the edges, schemas and SQL of its last. Those need not be made or looked up again.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Set
from typing import TypeVar

from graphapp.models.db import sql
from graphapp.store.log_mark import LogMark, is_in_log

Item = TypeVar("Item", bound=Hashable)

MOST_ITEMS = 100_000  # about 15 MB


class SavedBefore:
    """It knows of nothing, unless it comes from `recall`."""

    def __init__(self) -> None:
        self._items: dict[str, set[Hashable]] = defaultdict(set)
        self._last_edit: int | None = None
        self._mark = LogMark()

    def new_among(self, kind: str, items: Set[Item]) -> set[Item]:
        """Those that are not known to be stored. The caller must see to it that they are."""
        new = set(items) - self._items[kind]
        self._items[kind] |= new
        return new

    @classmethod
    def recall(cls) -> "SavedBefore":
        """Call it in write_transaction()."""
        ((last_edit, revision),) = sql.fetch("SELECT last_edit, revision FROM graphapp_store")
        saved = _remembered.pop() if _remembered else cls()
        # Whatever deletes rows is an edit. After a rollback or a restore, the log lacks the event.
        if saved._last_edit != last_edit or not is_in_log(saved._mark):
            saved = cls()
        saved._last_edit = None if last_edit == revision else last_edit  # an edit may yet go on to delete rows
        return saved

    def remember(self, last_event: LogMark) -> None:
        """Call it when all is written."""
        self._mark = last_event
        if sum(map(len, self._items.values())) <= MOST_ITEMS:
            _remembered.append(self)


_remembered: deque[SavedBefore] = deque(maxlen=1)  # only the holder of the write lock uses it
