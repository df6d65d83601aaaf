"""Find the writes that replaced a table's rows, or may have, however many loads lie in between."""

from collections.abc import Sequence

from graphapp.events.write_modes import Mode
from graphapp.models import JobEdge
from graphapp.models.db import sql
from graphapp.store.datasets.declared_modes import declared_modes, mode_sql
from graphapp.store.datasets.versions import AFTER, BEFORE, NEWEST, OF_DATASET, OLDEST, position_probe, probe_version
from graphapp.store.facts import VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import jobs_around

NOT_ADDING = (Mode.REPLACES, Mode.UNKNOWN)
# The last two tests are the condition of the index.
_WHOLE_OF_MODE = f"{OF_DATASET} AND t.mode = p.mode AND t.partitions IS NULL AND NOT (t.mode = {Mode.ADDS:d})"


def next_whole_writes(
    history: History, versions: Sequence[VersionFact], modes: Sequence[Mode]
) -> list[VersionFact | None]:
    """For each version, the first later one so far that names no partitions and has one of these modes."""
    found = _whole_writes(history, [position_probe(version) for version in versions], modes, f"{AFTER} {OLDEST}")
    now = history.as_of(None)
    made = [[write for write in some if (write.time or 0) <= now] for some in found]
    return [min(some, key=lambda write: write.position, default=None) for some in made]


def last_whole_writes(
    history: History, positions: Sequence[tuple[int, int, bytes]], modes: Sequence[Mode]
) -> list[VersionFact | None]:
    """As next_whole_writes, but the last before each position_probe."""
    found = _whole_writes(history, positions, modes, f"{BEFORE} {NEWEST}")
    return [max(some, key=lambda write: write.position, default=None) for some in found]


def _whole_writes(
    history: History, positions: Sequence[tuple[int, int, bytes]], modes: Sequence[Mode], nearest: str
) -> list[list[VersionFact]]:
    """One index seek for each stored mode that can count as one of `modes`."""
    unstated = _modes_of_unstated_writes(history, {dataset for dataset, _, _ in positions})
    asked = [
        (index, (*position, stored.value))
        for index, position in enumerate(positions)
        for stored in NOT_ADDING
        if not (unstated[position[0]] if stored == Mode.UNKNOWN else {stored}).isdisjoint(modes)
    ]
    wanted = ", ".join(f"{mode:d}" for mode in modes)
    clauses = f"{_WHOLE_OF_MODE} AND {mode_sql(history)} + 0 IN ({wanted}) AND {nearest}"
    writes = probe_version(history, "dataset, time, tiebreak, mode", [probe for _, probe in asked], clauses)
    found: list[list[VersionFact]] = [[] for _ in positions]
    for (index, _), write in zip(asked, writes, strict=True):
        found[index] += [write] if write else []
    return found


def _modes_of_unstated_writes(history: History, datasets: set[int]) -> dict[int, set[int]]:
    """By dataset, what a write can count as if its events gave no mode."""
    declared = declared_modes(history)
    writers = jobs_around(datasets if declared.jobs else (), JobEdge.Role.WRITES)
    return {key: {declared.of_write(key, job) for job in (None, *writers[key])} for key in datasets}


def next_partition_writes(history: History, asked: Sequence[tuple[VersionFact, int, int]]) -> list[int]:
    """For each version, partition and time: when a later write replaced that partition, if before then, else then."""
    replaces = f"t.partitions LIKE '%,' || p.part || ',%' AND {mode_sql(history)} <> {Mode.ADDS:d}"
    times = sql.probe_values(
        "dataset, time, tiebreak, part, till",
        [(*position_probe(version), partition, min(till, history.as_of(None))) for version, partition, till in asked],
        f"SELECT t.time FROM graphapp_version t {OF_DATASET} AND {AFTER} AND t.time < p.till AND {replaces} {OLDEST}",
    )
    return [till if time is None else time for time, (_, _, till) in zip(times, asked, strict=True)]
