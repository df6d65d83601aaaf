"""What a write does to the rows that were there."""

from enum import IntEnum
from typing import Any

from graphapp.events.facets.dataset import is_view
from graphapp.events.facets.skade import described_verb
from graphapp.events.merging import Merged
from graphapp.util.ids import key_of

_NO_PARTITIONS: frozenset[int] = frozenset()


class Mode(IntEnum):
    """The numbers are stored."""

    UNKNOWN = 0
    REPLACES = 1
    ADDS = 2


_REPLACING_CHANGES = ("OVERWRITE", "CREATE", "TRUNCATE", "DROP")
_DBT_MODES = dict.fromkeys(("table", "seed"), Mode.REPLACES) | dict.fromkeys(("incremental", "snapshot"), Mode.ADDS)
_SKADE_MODES = dict.fromkeys(("overwrite", "create"), Mode.REPLACES) | dict.fromkeys(("append", "delete"), Mode.ADDS)


def batch_mode(merged: Merged, output: dict[str, Any]) -> Mode:
    """`output` holds the meanings of one output's facets."""
    lifecycle, materialized = output.get("lifecycleStateChange"), output.get("dbt_model")
    if (lifecycle and lifecycle.change in _REPLACING_CHANGES) or is_view(output):
        return Mode.REPLACES
    if materialized == "incremental" and merged.run.get("dbt_run"):
        return Mode.REPLACES  # dbt build --full-refresh
    if materialized in _DBT_MODES:
        return _DBT_MODES[materialized]
    return _SKADE_MODES.get(described_verb(merged.job.get("documentation")) or "", Mode.UNKNOWN)


def partition_key(text: str) -> int:
    """A path has its columns in the table's order and a `subset` facet's are sorted, so their order is ignored."""
    levels = text.split("/")
    if all("=" in level for level in levels):
        levels.sort(key=lambda level: level.partition("=")[0])
    return key_of("/".join(levels))


def pack_partitions(known: dict[str, Any]) -> str | None:
    """The keys of the partitions that a read or write names, as `,1,2,`: a query tests for one with LIKE."""
    partitions = known.get("subset")
    return f",{','.join(str(partition_key(partition)) for partition in partitions)}," if partitions else None


def unpack_partitions(packed: str | None) -> frozenset[int]:
    return frozenset(map(int, packed.strip(",").split(","))) if packed else _NO_PARTITIONS
