"""How many run events a limited reader sees in each quarter of an hour. Each day is counted once, when first asked for.

The stored counts take in events that the reader may not see. These are kept in memory, and a quarter of an hour is
counted again when a run with an event in it is touched.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from django.db.models import BigIntegerField, Count, ExpressionWrapper, F, OuterRef, QuerySet, Subquery

from graphapp.events.event import Kind
from graphapp.models import Event, EventCount, Job, Run
from graphapp.models.db import sql
from graphapp.models.summaries import SLOT
from graphapp.store.changes import KeptAnswers, Touched, mark_of
from graphapp.store.history import History
from graphapp.store.security.reader_scope import reader_scope
from graphapp.store.security.row_security import row_filter
from graphapp.store.security.unfiltered import time_after
from graphapp.util.times import DAY

FEW_ROWS = 500
_SLOTS_IN_A_DAY = DAY // SLOT


class _Day(NamedTuple):
    """Nothing within it is ever changed."""

    due: frozenset[int]  # the slots that are still to be counted
    slots: dict[int, Counter[int]] = {}  # by the key of the job's namespace
    total: Counter[int] = Counter()


class _Counts(NamedTuple):
    days: dict[int, _Day]  # all that have any event, seen or not
    sees_stream: dict[int, bool]  # by row. So long as that stays, a long stream's earlier events need no new count


_kept: KeptAnswers[_Counts] = KeptAnswers(3, most_events=200_000)


def count_run_events(history: History, first: int, end: int, namespace_key: int | None) -> int | None:
    """In the slots from `first` up to but not including `end`. None if it is quicker to count them afresh."""
    if (kept := _current(history, first, end)) is None:
        return None
    days = kept.days
    asked = sorted(day for day in days if first // _SLOTS_IN_A_DAY <= day <= (end - 1) // _SLOTS_IN_A_DAY)
    _count_what_is_due(days, [day for day in asked if days[day].due])
    counts = (
        count
        for day in asked
        for count in (
            [days[day].total]
            if first <= day * _SLOTS_IN_A_DAY <= end - _SLOTS_IN_A_DAY
            else [count for slot, count in days[day].slots.items() if first <= slot < end]
        )
    )
    return sum(count.total() if namespace_key is None else count[namespace_key] for count in counts)


def _current(history: History, first: int, end: int) -> _Counts | None:
    with _kept.lock:
        mark = mark_of(history, None)
        if nearest := _kept.nearest(mark):
            counts, touched = nearest
            return _kept.keep(mark, _mended(counts, touched) if touched.runs else counts)
        asked = Event.objects.filter(time__gte=first * SLOT, time__lt=end * SLOT).order_by("time")
        if time_after(asked, FEW_ROWS) is None or reader_scope().has_few_runs(FEW_ROWS):
            return None
        with row_filter(lifted=True):  # it only says where to count
            slots = set(EventCount.objects.values_list("slot", flat=True).distinct())
        return _kept.keep(mark, _Counts(_with_due({}, slots), {}))


def _mended(old: _Counts, touched: Touched) -> _Counts:
    streams = [row for row, run in touched.runs.items() if run.is_long_stream]
    with row_filter(lifted=True):  # a run's events are all seen or all hidden, so any one of them tells
        probes = [(row,) for row in streams]
        events = sql.probe_values("run", probes, "SELECT t.id FROM graphapp_event t WHERE t.run_id = p.run LIMIT 1")
    seen = {
        row for (row,) in sql.fetch_in("SELECT run_id FROM graphapp_event WHERE id IN ({keys})", filter(None, events))
    }
    changed = touched.runs.keys() - {row for row in streams if old.sees_stream.get(row) == (row in seen)}
    with row_filter(lifted=True):
        times = sql.fetch_in("SELECT time FROM graphapp_event WHERE run_id IN ({keys})", changed)
    slots = {time // SLOT for time in touched.times} | {time // SLOT for (time,) in times}
    return _Counts(_with_due(old.days, slots), old.sees_stream | {row: row in seen for row in streams})


def _with_due(old: dict[int, _Day], slots: set[int]) -> dict[int, _Day]:
    days = dict(old)
    for day, some in groupby(sorted(slots), lambda slot: slot // _SLOTS_IN_A_DAY):
        known = days.get(day, _Day(frozenset()))
        days[day] = known._replace(due=known.due.union(some))
    return days


def _count_what_is_due(days: dict[int, _Day], asked: list[int]) -> None:
    """A day at a time, so that a question that runs out of time leaves less for the next."""
    if not asked:
        return
    due = sorted(slot for day in asked for slot in days[day].due)
    # Only the first count is long enough to gain by starting from the reader's own names.
    is_long = len(asked) > 1 and not days[asked[0]].slots
    own = reader_scope().few_events(due[0] * SLOT, (due[-1] + 1) * SLOT, None) if is_long else None
    found = {} if own is None else _by_slot(own, due[0])
    for day in asked:
        old = days[day]
        for first, last in _stretches(old) if own is None else ():
            found |= _by_slot(Event.objects.filter(time__gte=first * SLOT, time__lt=(last + 1) * SLOT), first)
        slots = old.slots | {slot: found.get(slot, Counter()) for slot in old.due}
        days[day] = _Day(frozenset(), slots, sum(slots.values(), Counter()))


def _stretches(day: _Day) -> Iterator[tuple[int, int]]:
    """The first and last of each row of due slots that no counted one interrupts."""
    for is_due, some in groupby(sorted(day.due | day.slots.keys()), day.due.__contains__):
        if is_due:
            slots = list(some)
            yield slots[0], slots[-1]


def _by_slot(events: QuerySet[Event], first: int) -> dict[int, Counter[int]]:
    job = Job.objects.filter(id=Subquery(Run.objects.filter(id=OuterRef(OuterRef("run"))).values("job")[:1]))
    # From the first slot, since a database rounds a negative quotient up.
    offset = ExpressionWrapper((F("time") - first * SLOT) / SLOT, BigIntegerField())
    rows = events.filter(kind__lt=Kind.JOB).annotate(offset=offset, namespace=Subquery(job.values("namespace_key")[:1]))
    found: dict[int, Counter[int]] = defaultdict(Counter)
    for slot, namespace, count in rows.values_list("offset", "namespace").annotate(Count("id")):
        found[first + slot][namespace] = count
    return found
