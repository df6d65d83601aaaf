"""Every listed dataset at a time, with those that feed it. It is kept in memory, and mended for what events touch."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from graphapp.lineage.catalog.hidden import never_written
from graphapp.lineage.catalog.summaries import all_datasets, listed_datasets
from graphapp.lineage.graph.time_view import TimeTopology
from graphapp.models import Dataset, JobEdge
from graphapp.store.changes import KeptAnswers, Touched, mark_of
from graphapp.store.datasets.estate import first_named, last_writes
from graphapp.store.facts import REF_COLUMNS, DatasetRef
from graphapp.store.history import History
from graphapp.store.runs.jobs import jobs_around, latest_statements
from graphapp.store.text_matching import among

_NONE = frozenset[int]()


class Wired(NamedTuple):
    dataset: DatasetRef
    inputs: frozenset[int]  # as in the graph as of a time. Some may be hidden, and so not be in the wiring
    dropped: bool


class Wiring(dict[int, Wired]):
    """By dataset key. The same object serves for as long as nothing in it changes, so it can key a cache."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def edges(self) -> Iterator[tuple[int, int]]:
        return ((source, key) for key, one in self.items() for source in one.inputs if source in self)


class Estate(NamedTuple):
    """It is shared between requests, so nothing changes it once it is made."""

    wiring: Wiring
    written: dict[int, int]  # when each was last written
    other_writers: dict[int, frozenset[int]]  # by dataset, the jobs whose edges count beside those of its last write


_kept: KeptAnswers[Estate] = KeptAnswers(6)


def estate_at(history: History, at: int | None) -> Estate:
    with _kept.lock:
        mark = mark_of(history, at)
        nearest = _kept.nearest(mark)
        mended = _mended(history, *nearest, mark.time) if nearest else None
        return _kept.keep(mark, mended or _load(history, all_datasets(history), mark.time))


def _mended(history: History, old: Estate, touched: Touched, at: int) -> Estate | None:
    if not (touched.datasets or touched.jobs):
        return old
    keys = {dataset.key for dataset in history.datasets(touched.datasets).values()}
    keys.update(key for key, jobs in old.other_writers.items() if not jobs.isdisjoint(touched.jobs))
    # A run that takes back a table which its SQL gave no longer leads to it.
    keys.update(old.wiring.keys() & Dataset.objects.filter(never_written()).values_list("id", flat=True))
    listed = listed_datasets(history).filter(id__in=among(keys)).values_list(*REF_COLUMNS)
    new = _load(history, [DatasetRef(*row) for row in listed], at)
    if any(one.dataset.shares_id and key not in old.wiring for key, one in new.wiring.items()):
        return None  # it has changed another's id
    written, writers = dict(old.written), dict(old.other_writers)
    for key in keys:
        written.pop(key, None)
        writers.pop(key, None)
    wiring = old.wiring
    if any(wiring.get(key) != new.wiring.get(key) for key in keys):
        wiring = Wiring({key: one for key, one in wiring.items() if key not in keys} | new.wiring)
    written.update(new.written)
    return Estate(wiring, written, writers | new.other_writers)


def _load(history: History, datasets: Collection[DatasetRef], at: int) -> Estate:
    since = first_named([dataset.key for dataset in datasets])
    present = {dataset.key: dataset for dataset in datasets if since.get(dataset.key, at) <= at}
    writes, writers = last_writes(history, present, at), jobs_around(present, JobEdge.Role.WRITES)
    stated = latest_statements(history, {job for jobs in writers.values() for job in jobs}, at, with_edges=True)
    others = {}
    for key, jobs in writers.items():
        maker = writes[key].job_key if key in writes else None
        if len(jobs) > 1 or maker not in jobs or maker in stated:
            others[key] = frozenset(job for job in jobs if job != maker or job in stated)
    edges = TimeTopology(history, at).own_edges({job for jobs in others.values() for job in jobs})
    wiring = Wiring()
    for key, dataset in present.items():
        write = writes.get(key)
        inputs = write.inputs if write else _NONE
        for job in others.get(key, ()):
            inputs |= {source.key for source in edges[job].reached({dataset}, "upstream")}
        wiring[key] = Wired(dataset, inputs - {key} if key in inputs else inputs, bool(write and write.dropped))
    return Estate(wiring, {key: write.time for key, write in writes.items()}, others)


class Rewiring(NamedTuple):
    """What differs between two times. Each is a set of dataset keys."""

    added: set[int]
    removed: set[int]
    rewired: set[int]


def compare(before: Wiring, after: Wiring) -> Rewiring:
    was, now = ({key for key, one in wiring.items() if not one.dropped} for wiring in (before, after))
    moved = (key for key in was & now if before[key].inputs != after[key].inputs)
    rewired = {key for key in moved if before[key].inputs & before.keys() != after[key].inputs & after.keys()}
    return Rewiring(now - was, was - now, rewired)
