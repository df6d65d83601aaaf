"""A run's attempts, from the times and types of its events."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.events.event import TERMINAL, Kind
from graphapp.util.times import UNDATED

Mark = tuple[int, int]  # an event's time and Kind

_END_STATES: dict[int, str] = {Kind.COMPLETE: "COMPLETED", Kind.ABORT: "ABORTED", Kind.FAIL: "FAILED"}


class Attempt(NamedTuple):
    state: str
    start: int
    end: int | None


def essential_marks(marks: Iterable[Mark]) -> list[Mark]:
    """The marks that decide the attempts whatever arrives later. Heartbeats between the first and last do not."""
    kept: set[Mark] = set()
    passing: dict[int, list[int]] = {}
    for time, kind in marks:
        if kind == Kind.START or kind in TERMINAL or time == UNDATED:
            kept.add((time, kind))
        else:
            passing.setdefault(kind, []).append(time)
    return sorted(kept | {(pick(times), kind) for kind, times in passing.items() for pick in (min, max)})


def attempts_of(marks: Iterable[Mark]) -> list[Attempt]:
    ordered = sorted(set(marks))
    if len(ordered) == 2:
        (start, first_kind), (end, last_kind) = ordered
        if first_kind == Kind.START and last_kind in _END_STATES and start > UNDATED:  # as nearly all runs are
            return [Attempt(_END_STATES[last_kind], start, end)]
    dated = [mark for mark in ordered if mark[0] != UNDATED]
    undated_kinds = {kind for time, kind in ordered if time == UNDATED}
    groups = _split(dated)
    return [_attempt(group, undated_kinds if group is groups[-1] else set()) for group in groups]


def _split(dated: list[Mark]) -> list[list[Mark]]:
    groups: list[list[Mark]] = [[]]
    ended = False
    for position, mark in enumerate(dated):
        # At one instant START sorts before the terminal types, so here it is strictly after the end.
        if mark[1] == Kind.START and ended and position + 1 < len(dated):
            groups.append([])
            ended = False
        groups[-1].append(mark)
        ended = ended or mark[1] in TERMINAL
    return groups


def _attempt(dated: list[Mark], undated_kinds: set[int]) -> Attempt:
    kinds = {kind for _, kind in dated} | undated_kinds
    first, last = (dated[0][0], dated[-1][0]) if dated else (UNDATED, UNDATED)
    start = next((time for time, kind in dated if kind == Kind.START), first)
    outcome = max(kinds)
    if outcome in TERMINAL:
        end = next((time for time, kind in reversed(dated) if kind in TERMINAL), last)
        # A lone START after the end is a skewed clock, and must not give a negative duration.
        return Attempt(_END_STATES[outcome], min(start, end), end)
    if outcome <= Kind.OTHER and Kind.UNTYPED in kinds:
        untyped = [time for time, kind in dated if kind == Kind.UNTYPED] or [first, last]
        return Attempt("COMPLETED", untyped[0], untyped[-1])
    return Attempt("NEW" if outcome == Kind.OTHER else "RUNNING", start, None)
