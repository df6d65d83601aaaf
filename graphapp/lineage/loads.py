"""What a version still holds of the ones before it."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.events.loads import Mode, unpack_partitions
from graphapp.lineage.facts import VersionFact
from graphapp.lineage.history import History
from graphapp.lineage.versions import NEWEST, OF_DATASET, VERSION_COLUMNS, probe_version, version_facts
from graphapp.models import sql

# A version that names no partitions and does not add holds nothing older that we know of.
_IS_BASE = f"t.partitions IS NULL AND t.mode <> {Mode.ADDS:d}"
_BEFORE = f"{OF_DATASET} AND t.time <= p.time AND (t.time < p.time OR t.tiebreak < p.tiebreak)"
_SINCE_BASE = f"{_BEFORE} AND t.time >= p.base AND (t.time > p.base OR t.tiebreak >= p.base_tiebreak)"
_PROBE = "dataset, time, tiebreak, base, base_tiebreak"


class EarlierLoads(NamedTuple):
    rows: list[int]  # of the versions, newest first
    maybe_more: bool  # the oldest of them is of unknown mode, and may itself hold older ones


def builds_on_earlier(version: VersionFact) -> bool:
    return version.mode == Mode.ADDS or bool(version.partitions)


def _probes(history: History, versions: Sequence[VersionFact]) -> tuple[list[tuple[int | bytes, ...]], list[bool]]:
    positions = [(version.dataset.key, version.time or 0, version.tiebreak) for version in versions]
    bases = probe_version(history, "dataset, time, tiebreak", positions, f"{_BEFORE} AND {_IS_BASE} {NEWEST}")
    probes: list[tuple[int | bytes, ...]] = [
        (*position, base.time or 0, base.tiebreak) if base else (*position, sql.BEFORE_ALL, b"")
        for position, base in zip(positions, bases, strict=True)
    ]
    return probes, [base is not None and base.mode == Mode.UNKNOWN for base in bases]


def earlier_loads(history: History, versions: Sequence[VersionFact]) -> list[EarlierLoads]:
    """Back to the last version that replaced the table, less those whose every partition has been replaced since."""
    building = [version for version in versions if builds_on_earlier(version)]
    probes, unknown = _probes(history, building)
    columns = "t.time, t.tiebreak, t.id, t.mode, t.partitions, t.dropped"
    found = {}
    for version, rows, maybe_more in zip(
        building, sql.probe_rows(_PROBE, probes, "graphapp_version", columns, _SINCE_BASE), unknown, strict=True
    ):
        replaced = set() if version.mode == Mode.ADDS else set(version.partitions)
        held = []
        for _, _, row, mode, packed, dropped in sorted(rows, reverse=True):
            partitions = unpack_partitions(packed)
            if not dropped and not (partitions and partitions <= replaced):
                held.append(row)
            if mode != Mode.ADDS:
                replaced |= partitions
        found[version] = EarlierLoads(held, maybe_more)
    return [found.get(version) or EarlierLoads([], False) for version in versions]


def load_versions(history: History, rows: Sequence[int]) -> list[VersionFact]:
    """The versions behind EarlierLoads.rows, in that order."""
    fetched = sql.fetch_in(f"SELECT {VERSION_COLUMNS} FROM graphapp_version t WHERE t.id IN ({{keys}})", rows)
    by_row = {version.row: version for version in version_facts(history, fetched)}
    return [by_row[row] for row in rows]
