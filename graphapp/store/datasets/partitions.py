"""Ask which partitions of a dataset have been written or read."""

from graphapp.events.write_modes import unpack_partitions
from graphapp.models.db import sql
from graphapp.store.datasets.versions import HOLDS_PARTITION, OF_DATASET, READS_OF_PARTITIONS
from graphapp.store.facts import VersionFact

_NAMES_IT = "t.partitions LIKE '%,' || p.part || ',%'"


def last_partitions_read(dataset: int) -> frozenset[int]:
    """Empty if no read has named any."""
    newest = (
        f"SELECT t.partitions FROM graphapp_access t {READS_OF_PARTITIONS} ORDER BY t.until DESC, t.partitions LIMIT 1"
    )
    return unpack_partitions(*sql.probe_values("dataset", [(dataset,)], newest))


def any_written(dataset: int, partitions: frozenset[int]) -> bool:
    return _any(f"graphapp_version t {OF_DATASET} AND {_NAMES_IT} ORDER BY t.time DESC", dataset, partitions)


def any_read(dataset: int, partitions: frozenset[int]) -> bool:
    return _any(f"graphapp_access t {READS_OF_PARTITIONS} AND {_NAMES_IT} ORDER BY t.until DESC", dataset, partitions)


def _any(source: str, dataset: int, partitions: frozenset[int]) -> bool:
    probes = [(dataset, partition) for partition in partitions]
    return any(sql.probe_values("dataset, part", probes, f"SELECT 1 FROM {source} LIMIT 1"))


def sources_until(asked: list[tuple[VersionFact, int]]) -> list[int]:
    """For each version and one of its partitions, when a later version became that partition's source."""
    times = sql.probe_values(
        "dataset, time, part",
        [(version.dataset.key, version.time or 0, partition) for version, partition in asked],
        f"SELECT t.time FROM graphapp_version t {OF_DATASET} AND t.time > p.time AND {HOLDS_PARTITION} "
        "ORDER BY t.time LIMIT 1",
    )
    return list(map(sql.or_after_all, times))
