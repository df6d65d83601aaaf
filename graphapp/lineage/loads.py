"""What a version still holds of the ones before it."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.events.loads import Mode, unpack_partitions
from graphapp.lineage.facts import VersionFact
from graphapp.lineage.history import History
from graphapp.lineage.versions import (
    BEFORE,
    NEWEST,
    OF_DATASET,
    VERSION_COLUMNS,
    position_probe,
    probe_version,
    version_facts,
)
from graphapp.models import sql

# A version that names no partitions and does not add holds nothing older that we know of.
IS_BASE = f"t.partitions IS NULL AND t.mode <> {Mode.ADDS:d}"

_PROBE = "dataset, time, tiebreak, base, base_tiebreak"
_SINCE_BASE = (
    f"{OF_DATASET} AND {BEFORE} AND t.time >= p.base AND (t.time > p.base OR t.tiebreak >= p.base_tiebreak) "
    "AND NOT t.dropped"
)
_COLUMNS = "t.time, t.tiebreak, t.id, t.mode, t.partitions"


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
    positions = [position_probe(version) for version, _ in asked]
    bases = probe_version(
        history, "dataset, time, tiebreak", positions, f"{OF_DATASET} AND {BEFORE} AND {IS_BASE} {NEWEST}"
    )
    probes = [
        (*position, base.time or 0, base.tiebreak) if base else (*position, sql.BEFORE_ALL, b"")
        for position, base in zip(positions, bases, strict=True)
    ]
    # Where no load names a partition all of them stand, and need only be counted.
    counts = sql.probe_values(
        _PROBE,
        probes,
        f"SELECT CASE WHEN COUNT(t.partitions) = 0 THEN COUNT(*) END FROM graphapp_version t {_SINCE_BASE}",
    )
    newest = f"{_SINCE_BASE} ORDER BY t.time DESC, t.tiebreak DESC LIMIT {limit:d}"
    counted = [probe for probe, count in zip(probes, counts, strict=True) if count is not None]
    sifted = [probe for probe, count in zip(probes, counts, strict=True) if count is None]
    rows = dict(zip(counted, sql.probe_rows(_PROBE, counted, "graphapp_version", _COLUMNS, newest), strict=True))
    rows |= zip(sifted, sql.probe_rows(_PROBE, sifted, "graphapp_version", _COLUMNS, _SINCE_BASE), strict=True)
    found = {}
    for (version, only), probe, count, base in zip(asked, probes, counts, bases, strict=True):
        held = _standing(version, only, sorted(rows[probe], reverse=True))
        unknown = base is not None and base.mode == Mode.UNKNOWN and (count is not None or base.row in held)
        found[version, only] = EarlierLoads(len(held) if count is None else count, held[:limit], unknown)
    return [found.get(one) or EarlierLoads(0, [], False) for one in wanted]


def _standing(version: VersionFact, only: frozenset[int], newest_first: list[sql.Row]) -> list[int]:
    replaced = set() if version.mode == Mode.ADDS else set(version.partitions)
    held = []
    for _, _, row, mode, packed in newest_first:
        named = unpack_partitions(packed)
        relevant = named & only if named and only else named or only
        if not (named or only) or relevant - replaced:
            held.append(row)
        if mode != Mode.ADDS:
            replaced |= named
    return held


def load_versions(history: History, rows: Sequence[int]) -> list[VersionFact]:
    """The versions behind EarlierLoads.rows, in that order."""
    fetched = sql.fetch_in(f"SELECT {VERSION_COLUMNS} FROM graphapp_version t WHERE t.id IN ({{keys}})", set(rows))
    by_row = {version.row: version for version in version_facts(history, fetched)}
    return [by_row[row] for row in rows]
