"""Count the earlier loads that versions hold, from an index alone where no write names partitions."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.models.db import sql
from graphapp.store.datasets.earlier_loads import builds_on_earlier, earlier_loads, may_build_on_earlier, replaces_all
from graphapp.store.datasets.replacing_writes import NOT_ADDING, last_whole_writes
from graphapp.store.datasets.versions import OF_DATASET, position_probe, previous_versions
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.history import History

_COUNT = f"SELECT COUNT(*) FROM graphapp_version t {OF_DATASET} AND"
# Only a version at either end needs its row read, for its tiebreak.
_FROM_ONE_UP_TO_ANOTHER = (
    f"({_COUNT} t.time >= p.since AND t.time < p.till) - ({_COUNT} t.time = p.since AND t.tiebreak < p.first_tie) "
    f"+ ({_COUNT} t.time = p.till AND t.tiebreak < p.last_tie)"
)


class LoadCount(NamedTuple):
    total: int
    may_hold_more: bool  # others lie behind a write of unknown mode


def count_loads(history: History, asked: Sequence[tuple[VersionFact, frozenset[int]]]) -> list[LoadCount]:
    """For each version, and the partitions that were read of it."""
    building = [
        (version, only) for version, only in asked if builds_on_earlier(version) and not replaces_all(version, only)
    ]
    bases = _bases(history, {version for version, _ in building})
    partitioned = sql.keys_with_rows(
        "dataset",
        (version.dataset.key for version in bases),
        "graphapp_version t WHERE t.dataset_id = p.dataset AND t.partitions IS NOT NULL",
    )
    whole = _count_whole({version: base for version, base in bases.items() if version.dataset.key not in partitioned})
    others = [(version, only) for version, only in building if version not in whole]
    listed = earlier_loads(history, [version for version, _ in others], 0, [only for _, only in others])
    totals = {one: whole.get(one[0], 0) for one in building} | dict(
        zip(others, (one.total for one in listed), strict=True)
    )

    oldest = [None if replaces_all(version, only) else bases.get(version, version) for version, only in asked]
    unknown = list({base: None for base in oldest if base and may_build_on_earlier(base)})
    before = zip(unknown, previous_versions(history, unknown), strict=True)
    preceded = {base for base, load in before if load and (load.partitions or not load.dropped)}
    return [LoadCount(totals.get(one, 0), base in preceded) for one, base in zip(asked, oldest, strict=True)]


def _bases(history: History, versions: set[VersionFact]) -> dict[VersionFact, VersionFact | None]:
    """Oldest first, each with the last write before it that did not add. Mostly a dataset's versions share one."""

    def look_up(some: list[VersionFact]) -> dict[VersionFact, VersionFact | None]:
        return dict(zip(some, last_whole_writes(history, list(map(position_probe, some)), NOT_ADDING), strict=True))

    ordered = sorted(versions, key=lambda version: version.position)
    newest = look_up(list({version.dataset: version for version in ordered}.values()))
    last = {version.dataset: base for version, base in newest.items()}
    older = look_up([one for one in ordered if (base := last[one.dataset]) and one.position <= base.position])
    return {version: older.get(version, last[version.dataset]) for version in ordered}


def _count_whole(bases: dict[VersionFact, VersionFact | None]) -> dict[VersionFact, int]:
    """Each count goes on from that of the version before, so that no stretch of the index is passed twice."""
    previous: dict[DatasetRef, VersionFact] = {}
    continued, probes = [], []
    for version, base in bases.items():
        before = previous.get(version.dataset)
        continued.append(before if before and bases[before] == base else None)
        start = continued[-1] or base
        since = position_probe(start)[1:] if start else (sql.BEFORE_ALL, b"")
        probes.append((*position_probe(version), *since))
        previous[version.dataset] = version
    counts = sql.probe_values("dataset, till, last_tie, since, first_tie", probes, _FROM_ONE_UP_TO_ANOTHER)
    totals: dict[VersionFact, int] = {}
    for (version, base), before, count in zip(bases.items(), continued, counts, strict=True):
        totals[version] = count + (totals[before] if before else -bool(base and base.dropped))
    return totals
