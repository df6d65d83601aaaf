"""What a write does to the rows that were there."""

from enum import IntEnum
from typing import Any

from graphapp.events.facets.dataset import is_view
from graphapp.events.facets.skade import described_verb
from graphapp.events.facts import Known, Merged, Write
from graphapp.util.ids import key_of

_NO_PARTITIONS: frozenset[int] = frozenset()


class Mode(IntEnum):
    """The numbers are stored."""

    UNKNOWN = 0
    REPLACES = 1
    ADDS = 2


_LIFECYCLE_WRITES = dict.fromkeys(("OVERWRITE", "CREATE", "TRUNCATE", "DROP", "RENAME"), Write.REPLACES)
_SKADE_WRITES = dict.fromkeys(("overwrite", "create"), Write.REPLACES) | dict.fromkeys(("append", "delete"), Write.ADDS)
_MODES = {Write.ADDS: Mode.ADDS, Write.NOTHING: Mode.ADDS, Write.REPLACES: Mode.REPLACES}


def write_of(output: Known, job: Known) -> Write | None:
    """By the first sign there is: the `writeMode` facet, the producer's habits, the lifecycle, the SQL."""
    if said := output.get("writeMode"):
        return said
    if is_view(output):
        return Write.REPLACES
    if by_producer := output.get("write"):
        return by_producer
    lifecycle, by_sql = output.get("lifecycleStateChange"), output.get("sql_write")
    if lifecycle and lifecycle.change in _LIFECYCLE_WRITES:
        # An overwrite of a subset that is not a list of partitions, such as a range, leaves the other rows too.
        partly = by_sql is Write.REPLACES_PART or output.get("subset") == ()
        return Write.REPLACES_PART if partly and lifecycle.change == "OVERWRITE" else Write.REPLACES
    if lifecycle and lifecycle.change == "ALTER":
        return by_sql or Write.ADDS
    return by_sql or _SKADE_WRITES.get(described_verb(job.get("documentation")) or "")


def settle_write(output: Known, job: Known) -> None:
    if write := write_of(output, job):
        output["write"] = write
        # Readers will name a new snapshot, so it must be a version, though it holds the same rows.
        if write is Write.NOTHING and "version" not in output:
            output["changes_no_data"] = True


def batch_mode(merged: Merged, output: Known) -> Mode:
    """`output` is one of the outputs in `merged`."""
    if output.get("write") is Write.REPLACES_PART:
        return Mode.REPLACES if output.get("subset") else Mode.UNKNOWN
    return _MODES.get(output["write"], Mode.UNKNOWN) if "write" in output else Mode.UNKNOWN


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
