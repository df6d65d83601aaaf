"""What the store holds, at a glance."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, F, Sum

from graphapp.lineage.catalog.hidden import unlisted_datasets
from graphapp.lineage.catalog.listings import DatasetRow, NameFilter, list_datasets
from graphapp.lineage.catalog.namespaces import all_namespaces
from graphapp.lineage.catalog.summaries import listed_datasets, listed_jobs
from graphapp.models import Dataset, Event
from graphapp.store.changes import KeptAnswers, mark_of
from graphapp.store.history import History
from graphapp.store.keyset import Cursor
from graphapp.store.runs.run_list import RunFilter, RunRow, list_runs
from graphapp.store.security.reader_scope import reader_scope
from graphapp.store.security.unfiltered import count_names

SHOWN = 7
# An exact count of runs or events would read the whole history on every visit.
COUNTED_UP_TO = 10_000


class Total(NamedTuple):
    value: int
    or_more: bool = False


class NamespaceRow(NamedTuple):
    name: str
    datasets: int
    jobs: int


@dataclass(frozen=True)
class Overview:
    totals: dict[str, Total]
    namespaces: list[NamespaceRow]  # the largest first
    updated: list[DatasetRow]
    runs: list[RunRow]


def overview(history: History) -> Overview | None:
    """None while there is nothing to see."""
    runs, events = _total(reader_scope().count_runs(COUNTED_UP_TO + 1)), _total(_count_events(history))
    # A limited reader may see runs and datasets, and none of their events.
    if not (events.value or runs.value or Dataset.objects.exists()):
        return None
    updated, datasets, namespaces = _catalog(history)
    jobs = sum(namespace.jobs for namespace in namespaces)
    return Overview(
        totals={"datasets": Total(datasets), "jobs": Total(jobs), "runs": runs, "events": events},
        namespaces=namespaces,
        updated=updated,
        runs=list_runs(history, RunFilter(), Cursor(), SHOWN).rows,
    )


class _Listed(NamedTuple):
    total: int
    key_sum: int | None  # keys are hashes, so it changes when one takes another's place


class _Names(NamedTuple):
    """With no new name, an event can still join two jobs, bring back what was hidden, or take back a guess."""

    stored: tuple[int, ...]
    datasets: _Listed
    jobs: _Listed
    hidden_namespaces: set[str]


class _Kept(NamedTuple):
    names: _Names
    namespaces: list[NamespaceRow]
    updated: list[DatasetRow]


_kept: KeptAnswers[_Kept] = KeptAnswers(1)


def _catalog(history: History) -> tuple[list[DatasetRow], int, list[NamespaceRow]]:
    """The last written datasets, how many there are, and the namespaces. Most posts leave those as they are."""
    recent = NameFilter(recent_first=True)
    with _kept.lock:
        mark, names = mark_of(history, None), _names(history)
        kept, touched = _kept.nearest(mark) or (None, None)
        if kept and touched is not None and kept.names == names:
            keys = {dataset.key for dataset in history.datasets(touched.datasets).values()}
            updated, _ = list_datasets(history, recent, SHOWN, only=keys | {row.dataset.key for row in kept.updated})
            if updated and _may_miss_one(kept.updated[-1], updated[-1]):
                updated, _ = list_datasets(history, recent, SHOWN)
            namespaces = kept.namespaces
        else:
            updated, _ = list_datasets(history, recent, SHOWN)
            namespaces = namespace_rows(history)
        _kept.keep(mark, _Kept(names, namespaces, updated))
    return updated, names.datasets.total, namespaces


def _may_miss_one(last_before: DatasetRow, last: DatasetRow) -> bool:
    """A write can turn out to have failed, and then a dataset that no event has touched moves up."""
    before, now = ((row.version and row.version.time) or 0 for row in (last_before, last))
    return now < before or (now == before and last.dataset != last_before.dataset)


def _names(history: History) -> _Names:
    # Only the low bits, so that the sum cannot overflow.
    datasets, jobs = (
        _Listed(**rows.aggregate(total=Count("*"), key_sum=Sum(F("id").bitand(2**31 - 1))))
        for rows in (listed_datasets(history), listed_jobs(history))
    )
    return _Names(count_names(), datasets, jobs, {one.name for one in all_namespaces(history) if one.hidden})


def _total(counted: int) -> Total:
    return Total(min(counted, COUNTED_UP_TO), counted > COUNTED_UP_TO)


# Runs that between them have more events than are counted. It takes a limited reader long to find so many.
_with_many_events: KeptAnswers[frozenset[int | None]] = KeptAnswers(1)


def _count_events(history: History) -> int:
    if not reader_scope().is_partial:
        return Event.objects.all()[: COUNTED_UP_TO + 1].count()
    with _with_many_events.lock:
        mark = mark_of(history, None)
        runs, touched = _with_many_events.nearest(mark) or (frozenset(), None)
        if touched is None or not runs.isdisjoint(touched.runs):
            parts = reader_scope().events()
            rows = [run for part in parts for run in part.values_list("run", flat=True)[: COUNTED_UP_TO + 1]]
            if sum(run is not None for run in rows) <= COUNTED_UP_TO:
                return len(rows)
            runs = frozenset(rows)
        _with_many_events.keep(mark, runs)
    return COUNTED_UP_TO + 1


def namespace_rows(history: History) -> list[NamespaceRow]:
    names = Dataset.objects.exclude(unlisted_datasets())
    datasets = dict(names.values_list("namespace_key").annotate(Count("shown_as", distinct=True)))
    jobs = dict(listed_jobs(history).values_list("namespace_key").annotate(Count("id")))
    rows = [
        NamespaceRow(one.name, datasets.get(one.key, 0), jobs.get(one.key, 0))
        for one in all_namespaces(history)
        if not one.hidden
    ]
    return sorted(rows, key=lambda row: (-row.datasets - row.jobs, row.name))
