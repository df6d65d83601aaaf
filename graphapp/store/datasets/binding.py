"""Find the version that a run read. It is worked out when asked, so it is right however late an event arrives."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphapp.store.datasets.versions import (
    HOLDS_PARTITION,
    NEWEST,
    OF_DATASET,
    OLDEST,
    initial_versions,
    known_to_be_newest,
    note_made,
    probe_version,
)
from graphapp.store.facts import AccessFact, DatasetRef, Edge, VersionFact
from graphapp.store.history import History
from graphapp.util.ids import key_of

BY_LABEL = Edge("reported", 1, "label")
CURRENT = Edge("inferred", 0.9, "current")
CARRIED = Edge("inferred", 0.9, "carried")
OVERTAKEN = Edge("inferred", 0.5, "overtaken")
LANDED = Edge("inferred", 0.5, "landed")
INITIAL = Edge("inferred", 0.9, "initial")

_NO_RUN = -1
_PROBE = "dataset, own, since, till, label, part"
_NOT_OWN = f"{OF_DATASET} AND COALESCE(t.run_id, 0) <> p.own AND {HOLDS_PARTITION}"
_NEWEST_OF_OTHERS = f"{OF_DATASET} AND COALESCE(t.run_id, 0) <> p.own AND t.time <= p.till {NEWEST}"
_DURING = f"{_NOT_OWN} AND t.time > p.since AND t.time <= p.till"
_NEWEST_BY_THE_END = f"{_NOT_OWN} AND t.time <= CASE WHEN p.till > p.since THEN p.till ELSE p.since END {NEWEST}"


class Read(NamedTuple):
    dataset: DatasetRef
    run_row: int
    start: int
    end: int
    label: str | None = None
    carried: bool = False  # a view or stream passing data on at an instant, not reading it during its own run
    partitions: frozenset[int] = frozenset()

    @classmethod
    def of(cls, access: AccessFact) -> "Read":
        return cls(access.dataset, access.run_row, access.time, access.until, access.label, False, access.partitions)


class Binding(NamedTuple):
    version: VersionFact
    edge: Edge
    partitions: frozenset[int] = frozenset()  # those that were read from this version, if the read named any


def bind_runs(history: History, run_rows: Iterable[int]) -> dict[int, list[tuple[AccessFact, Binding]]]:
    """By run row, what each of its inputs binds to while it ran. A walk and its reply both ask."""
    rows, known = list(run_rows), history.memo("bindings by run")
    if accesses := history.accesses([row for row in rows if row not in known]):
        reads = [access for some in accesses.values() for access in some if not access.writes]
        bound: dict[int, list[tuple[AccessFact, Binding]]] = {row: [] for row in accesses}
        for access, bindings in zip(reads, _bind_accesses(history, reads), strict=True):
            for binding in bindings:
                bound[access.run_row].append((access, binding))
        known |= bound
    return {row: known[row] for row in rows}


def _bind_accesses(history: History, reads: list[AccessFact]) -> list[list[Binding]]:
    """As `bind`, with a short way for the usual read: of a whole dataset, to which nothing was written meanwhile."""
    found: list[VersionFact | None] = [None] * len(reads)
    probes, newest = {}, known_to_be_newest(history)
    for index, read in enumerate(reads):
        if not (read.label or read.partitions or read.time > read.until):
            version, until = newest.get(read.dataset.key, (None, 0))
            if version and (version.time or 0) <= read.time and read.until <= until and version.run_row != read.run_row:
                found[index] = version
            else:
                probes[index] = read.dataset.key, read.run_row, read.until
    versions = probe_version(history, "dataset, own, till", list(probes.values()), _NEWEST_OF_OTHERS)
    note_made(history, filter(None, versions))
    for index, version in zip(probes, versions, strict=True):
        if version and (version.time or 0) <= reads[index].time:
            found[index] = version
    bindings = [[Binding(version, CURRENT)] if version else [] for version in found]
    if others := [index for index, some in enumerate(bindings) if not some]:
        for index, some in zip(others, bind(history, [Read.of(reads[index]) for index in others]), strict=True):
            bindings[index] = some
    return bindings


def bind(history: History, reads: Sequence[Read]) -> list[list[Binding]]:
    """For each read its one version, or if it names partitions, the version of each, oldest first."""
    parts = {
        read: [read._replace(partitions=frozenset([partition])) for partition in sorted(read.partitions)]
        for read in reads
        if read.partitions
    }
    bound: dict[Read, Binding] = history.memo("bindings")
    if missing := [part for read in reads for part in parts.get(read) or (read,) if part not in bound]:
        bound |= _bind_each(history, missing)
    bindings = []
    for read in reads:
        if not read.partitions:
            bindings.append([bound[read]])
            continue
        by_version: dict[VersionFact, Binding] = {}
        for part in parts[read]:
            version, edge, _ = bound[part]
            before = by_version.get(version) or Binding(version, edge)
            least_sure = min(edge, before.edge, key=lambda edge: edge.confidence or 0)
            by_version[version] = Binding(version, least_sure, before.partitions | part.partitions)
        bindings.append(sorted(by_version.values(), key=lambda binding: binding.version.position))
    return bindings


def _bind_each(history: History, reads: list[Read]) -> dict[Read, Binding]:
    """Bind each read by the first rule that applies. A run reads its own version only where its SQL says so."""
    bound: dict[Read, Binding] = {}
    distinct = list(dict.fromkeys(reads))

    def find(candidates: list[Read], clauses: str, whole: bool = True) -> dict[Read, VersionFact]:
        open_reads = [read for read in candidates if read not in bound]
        versions = probe_version(history, _PROBE, [_probe(read, whole) for read in open_reads], clauses)
        return {read: version for read, version in zip(open_reads, versions, strict=True) if version}

    def settle(candidates: list[Read], clauses: str, edge: Edge, whole: bool = True) -> None:
        bound.update({read: Binding(version, edge) for read, version in find(candidates, clauses, whole).items()})

    if labelled := [read for read in distinct if read.label]:
        newest = f"{_NOT_OWN} AND t.label_key = p.label AND t.time <= p.till {NEWEST}"
        # Dated paths count their labels apart, so each day can have a version 0.
        settle([read for read in labelled if read.partitions], newest, BY_LABEL, whole=False)
        settle(labelled, newest, BY_LABEL)
        settle(labelled, f"{_NOT_OWN} AND t.label_key = p.label {OLDEST}", BY_LABEL)

    # Mostly nothing lands during a run, and then the newest version by its end settles it in one look.
    raced = []
    for read, version in find(distinct, _NEWEST_BY_THE_END).items():
        if version.time is not None and version.time > read.start:
            raced.append(read)
        else:
            bound[read] = Binding(version, CARRIED if read.carried else CURRENT)
    if raced:
        settle(raced, f"{_NOT_OWN} AND t.time <= p.since {NEWEST}", OVERTAKEN)
        settle([read for read in raced if not read.carried], f"{_DURING} {OLDEST}", LANDED)

    if unbound := [read for read in distinct if read not in bound]:
        initial = initial_versions(history, [read.dataset for read in unbound])
        bound.update({read: Binding(initial[read.dataset.key], INITIAL) for read in unbound})
    return bound


def _probe(read: Read, whole: bool = True) -> tuple[int, ...]:
    # A label names the whole table as it stood, whichever partitions were read of it.
    label = key_of(read.label) if read.label else 0
    partition = 0 if read.label and whole else next(iter(read.partitions), 0)
    excluded = _NO_RUN if read.start > read.end and not read.carried else read.run_row
    return read.dataset.key, excluded, read.start, read.end, label, partition
