"""Find the earlier loads that a version still holds, because the writes since only added rows or partitions."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from graphapp.events.write_modes import Mode, unpack_partitions
from graphapp.models.db import sql
from graphapp.store.datasets.versions import (
    AFTER,
    BEFORE,
    NEWEST,
    OF_DATASET,
    VERSION_COLUMNS,
    position_probe,
    probe_version,
    version_facts,
)
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History

# A version that names no partitions and does not add holds nothing older that we know of.
IS_BASE = f"t.partitions IS NULL AND t.mode <> {Mode.ADDS:d}"


class EarlierLoads(NamedTuple):
    total: int
    rows: list[int]  # of the newest of them, newest first
    maybe_more: bool  # the oldest is of unknown mode, and may itself hold older ones


def builds_on_earlier(version: VersionFact) -> bool:
    return version.mode == Mode.ADDS or bool(version.partitions)


def earlier_loads(
    history: History, versions: Sequence[VersionFact], limit: int, partitions: Sequence[frozenset[int]] | None = None
) -> list[EarlierLoads]:
    """Back to the last version that replaced the table, less those whose every partition has been replaced since.

    With `partitions`, only the loads of those count: they are all that a reader of them got.
    """
    wanted = list(zip(versions, partitions or [frozenset()] * len(versions), strict=True))
    asked = [
        (version, only)
        for version, only in wanted
        if builds_on_earlier(version) and not (only and version.mode != Mode.ADDS and only <= version.partitions)
    ]
    stretches = _stretches(history, [version for version, _ in asked])
    found = {(version, only): stretches[version.dataset].held_by(version, only, limit) for version, only in asked}
    return [found.get(one) or EarlierLoads(0, [], False) for one in wanted]


class _Load(NamedTuple):
    time: int
    tiebreak: bytes
    row: int
    mode: int
    packed_partitions: str | None
    dropped: bool

    @property
    def is_base(self) -> bool:
        return self.packed_partitions is None and self.mode != Mode.ADDS


class _Stretch:
    """A dataset's versions in order, read once however many of them are asked about."""

    def __init__(self, rows: list[sql.Row]) -> None:
        self.loads = [_Load(*row) for row in sorted(rows)]
        self.bases = [index for index, load in enumerate(self.loads) if load.is_base]
        self.partitioned = any(load.packed_partitions for load in self.loads)

    def held_by(self, version: VersionFact, only: frozenset[int], limit: int) -> EarlierLoads:
        end = bisect_left(self.loads, (version.time, version.tiebreak))
        bases_before = bisect_left(self.bases, end)
        start = self.bases[bases_before - 1] if bases_before else 0
        base = self.loads[start] if bases_before else None
        start += bool(base and base.dropped)
        unknown = base is not None and base.mode == Mode.UNKNOWN and not base.dropped
        if not (self.partitioned or only):
            newest = self.loads[max(start, end - limit) : end]
            return EarlierLoads(end - start, [load.row for load in reversed(newest)], unknown)
        held = _standing(version, only, self.loads[start:end])
        return EarlierLoads(len(held), held[:limit], unknown and base is not None and base.row in held[-1:])


def _stretches(history: History, versions: list[VersionFact]) -> dict[DatasetRef, _Stretch]:
    ordered = sorted(versions, key=lambda version: version.position)
    newest = {version.dataset: version for version in ordered}
    oldest = {version.dataset: version for version in reversed(ordered)}
    positions = [position_probe(oldest[dataset]) for dataset in newest]
    last_base = f"{OF_DATASET} AND {BEFORE} AND {IS_BASE} {NEWEST}"
    bases = probe_version(history, "dataset, time, tiebreak", positions, last_base)
    found = sql.probe_rows(
        "dataset, since, till",
        [
            (dataset.key, base.time or 0 if base else sql.BEFORE_ALL, version.time or 0)
            for (dataset, version), base in zip(newest.items(), bases, strict=True)
        ],
        "graphapp_version",
        "t.time, t.tiebreak, t.id, t.mode, t.partitions, t.dropped",
        f"{OF_DATASET} AND t.time BETWEEN p.since AND p.till",
    )
    return {dataset: _Stretch(rows) for dataset, rows in zip(newest, found, strict=True)}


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


def load_versions(history: History, rows: Sequence[int]) -> list[VersionFact]:
    """The versions behind EarlierLoads.rows, in that order."""
    fetched = sql.fetch_in(f"SELECT {VERSION_COLUMNS} FROM graphapp_version t WHERE t.id IN ({{keys}})", set(rows))
    by_row = {version.row: version for version in version_facts(history, fetched)}
    return [by_row[row] for row in rows]


def versions_until_replaced(history: History, versions: Sequence[VersionFact], limit: int) -> list[list[VersionFact]]:
    """For each version, the later ones up to and including the next that replaces the table, oldest first."""
    positions = [position_probe(version) for version in versions]
    next_base = f"SELECT t.time FROM graphapp_version t {OF_DATASET} AND {AFTER} AND {IS_BASE} ORDER BY t.time LIMIT 1"
    ends = sql.probe_values("dataset, time, tiebreak", positions, next_base)
    probes = [(*position, sql.or_after_all(end)) for position, end in zip(positions, ends, strict=True)]
    clauses = f"{OF_DATASET} AND {AFTER} AND t.time <= p.till ORDER BY t.time, t.tiebreak LIMIT {limit:d}"
    found = sql.probe_rows("dataset, time, tiebreak, till", probes, "graphapp_version", VERSION_COLUMNS, clauses)
    return [sorted(version_facts(history, rows), key=lambda later: later.position) for rows in found]
