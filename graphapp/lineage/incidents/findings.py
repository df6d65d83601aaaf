"""All that has been worked out about a store's health. Its size follows the amount of trouble, not of history.

It is the same for every reader and every moment. `incidents.py` cuts it down to what one may see, and to one moment.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import fields, replace

from graphapp.lineage.incidents.spread import Spell
from graphapp.lineage.quality.signals import Signal
from graphapp.models.db.sql import AFTER_ALL, BEFORE_ALL
from graphapp.store.log_mark import LogMark

Key = TypeVar("Key")
Family = Literal["writes", "tests", "metrics", "read schemas", "runs", "verdicts"]

# How a signal is joined to another:
#   bad_data   its version or run was built from the other's bad data
#   same_run   one run or version showed both
#   echo       it only repeats the other
#   held_up    the other kept an input from being written
#   change     it came with the other, a change upstream
#   stillness  it is late, and no event at all came while it was awaited
Reason = Literal["bad_data", "same_run", "echo", "held_up", "change", "stillness"]


class Stillness(Struct, frozen=True, array_like=True, gc=False):
    last_event: int
    awaited_from: int
    goes_on: bool  # no event has come since. Until one is dated after `awaited_from`, `last_event` is not kept up


class Link(Struct, frozen=True, array_like=True, gc=False):
    cause: str | None = None
    reason: Reason | None = None
    looked_at: frozenset[int] = frozenset()  # the datasets and jobs that could make it otherwise
    stillness: Stillness | None = None


class Outline(Struct, frozen=True, array_like=True, gc=False):
    """An incident over all time."""

    members: tuple[str, ...]  # the cause first, and then as they began
    opened: int
    ended: int


class Ruling(Struct, frozen=True, array_like=True, gc=False):
    """A person's verdict on a version."""

    dataset: int
    version: str
    is_bad: bool
    time: int


class Findings(Struct):
    """Once others can see it, it is changed only as a `copy`. Nothing within its tables is ever changed."""

    epoch: int = 0
    mark: LogMark = LogMark()
    last_regrouping: int = 0
    rulings: frozenset[Ruling] = frozenset()
    declared_modes: int = 0  # a hash
    clock: int = BEFORE_ALL  # signals that fall due by the clock have been taken in up to here
    next_due: int = AFTER_ALL

    signals: dict[str, Signal] = {}
    upcoming: dict[str, int] = {}  # when each of these falls due. They count for nothing until then
    of_subject: dict[int, tuple[tuple[Family | None, str], ...]] = {}
    spreads: dict[str, tuple[Spell, ...]] = {}
    reaching: dict[int, frozenset[str]] = {}  # by dataset, the signals whose bad data it has held
    links: dict[str, Link] = {}
    explained_by: dict[str, frozenset[str]] = {}  # by a signal, those whose links lead to it
    looking_at: dict[int, frozenset[str]] = {}
    in_stillness: dict[str, Stillness] = {}
    group_of: dict[str, str] = {}
    groups: dict[str, tuple[str, ...]] = {}  # their members, as they began
    outlines: dict[str, Outline] = {}  # by group, for those that are incidents
    # Two small parts of `group_of`, so that a question about the present need not look at each signal.
    lasting: dict[str, None] = {}  # all that may not have ended by `clock`, and the changes of schema
    not_plain: dict[str, None] = {}  # the echoes, and all that may have an occurrence from `clock` on

    # Still to do, each from some time on. A question's deadline can interrupt the work, and the next goes on with it.
    to_check: dict[int, int] = {}  # after a prune, each dataset whose writes may be judged otherwise, with the cut
    to_judge: dict[tuple[Family, int], int] = {}
    to_follow: dict[str, int] = {}
    to_link: dict[str, None] = {}
    to_group: dict[str, None] = {}

    def copy(self) -> "Findings":
        tables = (field.name for field in fields(self) if isinstance(getattr(self, field.name), dict))
        return replace(self, **{name: getattr(self, name).copy() for name in tables})

    @property
    def is_complete(self) -> bool:
        return not (self.to_check or self.to_judge or self.to_follow or self.to_link or self.to_group)

    def signals_of(self, subject: int, family: Family | None = None) -> Iterator[Signal]:
        """Those that have fallen due, or with a family, all of it."""
        for own, signal in self.of_subject.get(subject, ()):
            if own == family if family else signal not in self.upcoming:
                yield self.signals[signal]

    def outline_of(self, signal_id: str) -> Outline | None:
        return self.outlines.get(self.group_of.get(signal_id, ""))


def reindex(index: dict[Key, frozenset[str]], item: str, before: Iterable[Key], after: Iterable[Key]) -> None:
    """Move an item in an index, from under some keys to under others."""
    old, new = set(before), set(after)
    for key in new - old:
        index[key] = index.get(key, frozenset()) | {item}
    for key in old - new:
        if rest := index[key] - {item}:
            index[key] = rest
        else:
            del index[key]
