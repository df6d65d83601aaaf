"""Find the earlier loads that a version still holds, because the writes since only added rows or partitions."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from graphapp.events.write_modes import Mode, unpack_partitions
from graphapp.models.db import sql
from graphapp.store.datasets.declared_modes import mode_sql
from graphapp.store.datasets.replacing_writes import NOT_ADDING, last_whole_writes, next_whole_writes
from graphapp.store.datasets.versions import (
    AFTER,
    OF_DATASET,
    VERSION_COLUMNS,
    position_probe,
    version_facts,
)
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History

_BETWEEN = f"{OF_DATASET} AND t.time BETWEEN p.since AND p.till"


class EarlierLoads(NamedTuple):
    total: int
    rows: list[int]  # of the newest of them, newest first
    maybe_more: bool  # the oldest is of unknown mode, and may itself hold older ones
    certain_from: tuple[int, bytes] | None = None  # a write of unknown mode may have replaced the loads before this

    def surely_has(self, load: VersionFact) -> bool:
        return self.certain_from is None or (load.time or 0, load.tiebreak) >= self.certain_from


def builds_on_earlier(version: VersionFact) -> bool:
    return version.mode == Mode.ADDS or bool(version.partitions)


def may_build_on_earlier(version: VersionFact) -> bool:
    return version.time is not None and (version.mode != Mode.REPLACES or bool(version.partitions))


def earlier_loads(
    history: History,
    versions: Sequence[VersionFact],
    limit: int,
    partitions: Sequence[frozenset[int]] | None = None,
    *,
    possible: bool = False,
) -> list[EarlierLoads]:
    """Back to the last version that replaced the table, less those whose every partition has been replaced since.

    With `partitions`, only the loads of those count: they are all that a reader of them got. A write of unknown mode
    ends the search, unless the `possible` loads are wanted too.
    """
    wanted = list(zip(versions, partitions or [frozenset()] * len(versions), strict=True))
    builds = may_build_on_earlier if possible else builds_on_earlier
    asked = [(version, only) for version, only in wanted if builds(version) and not replaces_all(version, only)]
    stretches = _stretches(history, [version for version, _ in asked], [Mode.REPLACES] if possible else NOT_ADDING)
    found = {(version, only): stretches[version.dataset].held_by(version, only, limit) for version, only in asked}
    return [found.get(one) or EarlierLoads(0, [], False) for one in wanted]


def replaces_all(version: VersionFact, only: frozenset[int]) -> bool:
    return bool(only) and version.mode != Mode.ADDS and only <= version.partitions


class _Load(NamedTuple):
    time: int
    tiebreak: bytes
    row: int
    mode: int
    packed_partitions: str | None
    dropped: bool


class _Stretch:
    """A dataset's versions in order, read once however many of them are asked about."""

    def __init__(self, rows: list[sql.Row], ending: Sequence[Mode]) -> None:
        self.loads = [_Load(*row) for row in sorted(rows)]
        whole = [(index, load.mode) for index, load in enumerate(self.loads) if load.packed_partitions is None]
        self.bases = [index for index, mode in whole if mode in ending]
        self.unknown = [index for index, mode in whole if mode == Mode.UNKNOWN]
        self.partitioned = len(whole) < len(self.loads)

    def held_by(self, version: VersionFact, only: frozenset[int], limit: int) -> EarlierLoads:
        end = bisect_left(self.loads, (version.time, version.tiebreak))
        bases_before = bisect_left(self.bases, end)
        start = self.bases[bases_before - 1] if bases_before else 0
        base = self.loads[start] if bases_before else None
        start += bool(base and base.dropped)
        unknown = base is not None and base.mode == Mode.UNKNOWN and not base.dropped
        unknowns = bisect_left(self.unknown, end + 1)
        certain_from = self.loads[self.unknown[unknowns - 1]][:2] if unknowns else None
        if not (self.partitioned or only):
            newest = self.loads[max(start, end - limit) : end]
            return EarlierLoads(end - start, [load.row for load in reversed(newest)], unknown, certain_from)
        held = _standing(version, only, self.loads[start:end])
        unknown = unknown and base is not None and base.row in held[-1:]
        return EarlierLoads(len(held), held[:limit], unknown, certain_from)


def _stretches(history: History, versions: list[VersionFact], ending: Sequence[Mode]) -> dict[DatasetRef, _Stretch]:
    ordered = sorted(versions, key=lambda version: version.position)
    newest = {version.dataset: version for version in ordered}
    oldest = {version.dataset: version for version in reversed(ordered)}
    bases = last_whole_writes(history, [position_probe(oldest[dataset]) for dataset in newest], ending)
    found = sql.probe_rows(
        "dataset, since, till",
        [
            (dataset.key, base.time or 0 if base else sql.BEFORE_ALL, version.time or 0)
            for (dataset, version), base in zip(newest.items(), bases, strict=True)
        ],
        "graphapp_version",
        f"t.time, t.tiebreak, t.id, {mode_sql(history)}, t.partitions, t.dropped",
        _BETWEEN,
    )
    return {dataset: _Stretch(rows, ending) for dataset, rows in zip(newest, found, strict=True)}


def _standing(version: VersionFact, only: frozenset[int], earlier: list[_Load]) -> list[int]:
    replaced = set() if version.mode == Mode.ADDS else set(version.partitions)
    held = []
    for load in reversed(earlier):
        named = unpack_partitions(load.packed_partitions)
        relevant = named & only if named and only else named or only
        if not load.dropped and (not (named or only) or relevant - replaced):
            held.append(load.row)
        if load.mode != Mode.ADDS:
            replaced |= named
    return held


def one_load_of_each_origin(loads: Sequence[int]) -> set[int]:
    """Among these rows, newest first: the newest that each job made, and the newest that it made from each input."""
    origins = sql.fetch_in(
        "SELECT t.id, r.job_id, a.dataset_id FROM graphapp_version t JOIN graphapp_run r ON r.id = t.run_id "
        "LEFT JOIN graphapp_access a ON a.run_id = r.id AND NOT a.writes WHERE t.id IN ({keys})",
        loads,
    )
    age = {row: place for place, row in enumerate(loads)}
    return set({(job, source): row for row, job, source in sorted(origins, key=lambda one: -age[one[0]])}.values())


def load_versions(history: History, rows: Sequence[int]) -> list[VersionFact]:
    """The versions behind EarlierLoads.rows, in that order."""
    fetched = sql.fetch_in(f"SELECT {VERSION_COLUMNS} FROM graphapp_version t WHERE t.id IN ({{keys}})", set(rows))
    by_row = {version.row: version for version in version_facts(history, fetched)}
    return [by_row[row] for row in rows]


def versions_until_replaced(history: History, versions: Sequence[VersionFact], limit: int) -> list[list[VersionFact]]:
    """For each version, the first `limit` later ones that build on it, and then the next that does not, if any."""
    ends = next_whole_writes(history, versions, NOT_ADDING)
    probes = [
        (*position_probe(version), end.time or 0 if end else history.as_of(None))
        for version, end in zip(versions, ends, strict=True)
    ]
    clauses = f"{OF_DATASET} AND {AFTER} AND t.time <= p.till ORDER BY t.time, t.tiebreak LIMIT {limit:d}"
    found = sql.probe_rows("dataset, time, tiebreak, till", probes, "graphapp_version", VERSION_COLUMNS, clauses)
    return [
        sorted({*version_facts(history, rows), *([end] if end else [])}, key=lambda later: later.position)
        for rows, end in zip(found, ends, strict=True)
    ]
