"""A run's attempts, from the times and types of its events."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.events.event import TERMINAL, Event, Kind
from graphapp.util.times import MINUTE, UNDATED

Mark = tuple[int, int]  # an event's time and Kind

_END_STATES: dict[int, str] = {Kind.COMPLETE: "COMPLETED", Kind.ABORT: "ABORTED", Kind.FAIL: "FAILED"}
# Spark reports the steps of one query as several pairs of START and COMPLETE, moments apart.
_LONGEST_PAUSE = MINUTE


class Attempt(NamedTuple):
    state: str
    start: int
    end: int | None


def marks_of(events: list[Event], has_outputs: bool) -> list[Mark]:
    """A state that a person set is an attempt of its own, which did no work and undoes none."""
    marks = []
    for event in events:
        if "set_by_hand" in event.run_known and (has_outputs or event.kind != Kind.COMPLETE):
            marks += [(event.time, int(Kind.START)), (event.time, int(max(event.kind, Kind.ABORT)))]
        else:
            marks.append((event.time, int(event.kind)))
    return marks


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
    attempts: list[Attempt] = []
    for group in groups:
        attempt = _attempt(group, undated_kinds if group is groups[-1] else set())
        if attempts and _goes_on(attempts[-1], attempt):
            attempt = attempt._replace(start=attempts.pop().start)
        attempts.append(attempt)
    return attempts


def _goes_on(before: Attempt, after: Attempt) -> bool:
    return before.state == after.state == "COMPLETED" and after.start - (before.end or 0) <= _LONGEST_PAUSE


def later_uses(attempts: list[Attempt]) -> list[int]:
    """When each further use of a run id began. An id that completed several times was used for several runs."""
    completed = [position for position, attempt in enumerate(attempts) if attempt.state == "COMPLETED"]
    return [attempts[position + 1].start for position in completed[:-1]]


def _split(dated: list[Mark]) -> list[list[Mark]]:
    groups: list[list[Mark]] = [[]]
    ended = False
    for position, mark in enumerate(dated):
        # At one instant START sorts before the terminal types, so here it is strictly after the end.
        if mark[1] == Kind.START and ended and (position + 1 < len(dated) or _is_long_after(groups[-1], mark)):
            groups.append([])
            ended = False
        groups[-1].append(mark)
        ended = ended or mark[1] in TERMINAL
    return groups


def _is_long_after(attempt: list[Mark], start: Mark) -> bool:
    """Whether a last, lone START is more than a skewed clock: the attempt before has its own, and is well over."""
    end = max(time for time, kind in attempt if kind in TERMINAL)
    return start[0] - end > _LONGEST_PAUSE and any(kind == Kind.START for _, kind in attempt)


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
