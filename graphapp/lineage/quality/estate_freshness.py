"""Which of all the datasets are stale. The answer is kept, and mended for what new events touch."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.lineage.catalog.hidden import hidden_dataset_keys
from graphapp.lineage.quality.freshness import Built, Staleness, builds_of, pass_staleness_on
from graphapp.store.changes import KeptAnswers, Touched, mark_of
from graphapp.store.facts import DatasetRef
from graphapp.store.health.neighbours import every_dataset, outputs_of_jobs
from graphapp.store.history import History


class _Estate(NamedTuple):
    built: dict[DatasetRef, Built]
    readers: dict[DatasetRef, frozenset[DatasetRef]]  # what has been seen to be built from each
    stale: dict[DatasetRef, Staleness]
    shown: dict[DatasetRef, Staleness]  # less those that have been dropped


_kept: KeptAnswers[_Estate] = KeptAnswers(3)


def all_stale(history: History, at: int | None = None) -> dict[DatasetRef, Staleness]:
    """Of the listed datasets. Do not change what it returns."""
    with _kept.lock:
        mark = mark_of(history, at)
        if nearest := _kept.nearest(mark):
            estate, touched = nearest
            estate = _mended(history, estate, _written(history, touched), at) if any(touched) else estate
        else:
            estate = _mended(history, _Estate({}, {}, {}, {}), every_dataset(), at)
        _kept.keep(mark, estate)
    hidden = set(hidden_dataset_keys().values_list("name__shown_as", flat=True))
    return {one: why for one, why in estate.shown.items() if one.key not in hidden} if hidden else estate.shown


def _written(history: History, touched: Touched) -> list[DatasetRef]:
    """A table that was only read is as it was, however many are built from it."""
    outputs = {key for keys in outputs_of_jobs(history, touched.jobs).values() for key in keys}
    # A dataset event, or a read by label, can give a version that no run wrote.
    may_be_external = history.has.labelled_versions or history.has.dataset_events
    keys = touched.datasets if may_be_external else touched.datasets & outputs
    return list(history.datasets(keys).values())


def _mended(history: History, old: _Estate, written: Iterable[DatasetRef], at: int | None) -> _Estate:
    built, readers, stale, shown = estate = _Estate(*(dict(table) for table in old))  # type: ignore[arg-type]
    changed = set(written)
    redone = changed | _below(old, changed, only_through_views=True)
    for dataset in redone:
        built.pop(dataset, None)
    added: dict[DatasetRef, set[DatasetRef]] = {}
    for dataset, one in builds_of(history, redone, at, with_upstream=False).items():
        built[dataset] = one
        for source in one.inputs:
            added.setdefault(source, set()).add(dataset)
    readers |= {source: readers.get(source, frozenset()) | new for source, new in added.items()}
    below = redone | _below(estate, redone, only_through_views=False)
    for dataset in below:
        stale.pop(dataset, None)
        shown.pop(dataset, None)
    pass_staleness_on({dataset: built[dataset] for dataset in below if dataset in built}, stale)
    shown |= {dataset: stale[dataset] for dataset in below if dataset in stale and not built[dataset].is_gone}
    return estate


def _below(estate: _Estate, datasets: set[DatasetRef], *, only_through_views: bool) -> set[DatasetRef]:
    found, frontier = set[DatasetRef](), list(datasets)
    for source in frontier:  # which grows
        for reader in estate.readers.get(source, frozenset()) - found:
            found.add(reader)
            if not only_through_views or (reader in estate.built and estate.built[reader].version.is_view):
                frontier.append(reader)
    return found
