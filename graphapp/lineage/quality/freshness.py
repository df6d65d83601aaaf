"""Which datasets are stale: built from an input that has since had a newer version, or that is itself stale."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx

from graphapp.models.db import sql
from graphapp.store.datasets.binding import Read, bind
from graphapp.store.datasets.versions import current_versions, next_versions, previous_versions
from graphapp.store.facts import AccessFact, DatasetRef, RunFact, VersionFact
from graphapp.store.history import History


class Staleness(NamedTuple):
    version: VersionFact  # the stale dataset's, at the time
    input: DatasetRef  # the input to blame
    newer: VersionFact  # the version not yet taken in: of that input, or of a dataset further up
    built_from: VersionFact  # what was taken in its place

    @property
    def is_inherited(self) -> bool:
        return self.newer.dataset != self.input


@dataclass
class Built:
    """A dataset's version at the time, and how it stands to its inputs."""

    version: VersionFact
    inputs: list[DatasetRef] = field(default_factory=list)
    overtaken: dict[DatasetRef, tuple[VersionFact, VersionFact]] = field(default_factory=dict)  # newer, built from
    is_gone: bool = False  # dropped since, as a temporary table is. What is behind it still counts


class _Check(NamedTuple):
    """A read to bind twice: as it was, and as it would be at the time asked for."""

    built: Built
    input: DatasetRef
    read: Read


def stale_datasets(
    history: History, datasets: Sequence[DatasetRef], at: int | None = None
) -> dict[DatasetRef, Staleness]:
    """Those of `datasets` that were stale at a time. It walks all that lies upstream of them."""
    built = builds_of(history, datasets, at, with_upstream=True)
    stale = pass_staleness_on(built, {})
    return {dataset: stale[dataset] for dataset in datasets if dataset in stale and not built[dataset].is_gone}


def pass_staleness_on(
    built: Mapping[DatasetRef, Built], stale: dict[DatasetRef, Staleness]
) -> dict[DatasetRef, Staleness]:
    """Add those of `built` that are stale to `stale`, which has any others that they read. Returns it."""
    built = {dataset: built[dataset] for dataset in _may_be_stale(built, stale)}
    graph: nx.DiGraph[DatasetRef] = nx.DiGraph((source, key) for key, one in built.items() for source in one.inputs)
    groups = nx.condensation(graph)
    group_of = groups.graph["mapping"]
    for group in nx.topological_sort(groups):
        for dataset in groups.nodes[group]["members"] & built.keys():
            one = built[dataset]
            # On a cycle one side is always behind the other.
            inputs = [source for source in one.inputs if group_of[source] != group]
            causes = [(source, *one.overtaken[source]) for source in inputs if source in one.overtaken]
            causes += [(source, *stale[source][2:]) for source in inputs if source in stale]
            if causes:
                stale[dataset] = Staleness(one.version, *causes[0])
    return stale


def _may_be_stale(built: Mapping[DatasetRef, Built], stale: Mapping[DatasetRef, Staleness]) -> set[DatasetRef]:
    """Those that lie below a newer version or a stale dataset. Mostly they are few."""
    readers: dict[DatasetRef, list[DatasetRef]] = defaultdict(list)
    for dataset, one in built.items():
        for source in one.inputs:
            readers[source].append(dataset)
    found = {dataset for dataset, one in built.items() if one.overtaken}
    frontier = [*found, *(source for source in readers if source in stale)]
    for source in frontier:  # which grows
        frontier += (further := set(readers.get(source, ())) - found)
        found |= further
    return found


def time_as_stop(history: History, version: VersionFact) -> int | None:
    """The time to judge a version at: its date, or for the current one, the present.

    By the end of its life nearly every version is stale, as inputs are rebuilt just before their outputs.
    """
    (following,) = next_versions(history, [version])
    if following is None or (version.time or 0) <= history.as_of(None) < (following.time or 0):
        return None
    return sql.or_before_all(version.time)


def builds_of(
    history: History, datasets: Iterable[DatasetRef], at: int | None, *, with_upstream: bool
) -> dict[DatasetRef, Built]:
    """A dataset that no run is known to have written is left out."""
    built: dict[DatasetRef, Built] = {}
    checks: list[_Check] = []
    current: dict[DatasetRef, VersionFact] = {}
    seen = set(datasets)
    frontier = list(seen)
    while frontier:
        found = current_versions(history, frontier, at).values()
        current.update((version.dataset, version) for version in found)
        before_drops = previous_versions(history, [version for version in found if version.dropped])
        versions = [one for one in (*found, *before_drops) if one and not one.dropped]
        runs = history.runs(version.run_row for version in versions)
        accesses = history.accesses(runs)
        for version in versions:
            if version.run_row is None:
                continue
            run, reads = runs[version.run_row], _feeding(accesses[version.run_row], version)
            built[version.dataset] = one = Built(version, list({read.dataset: None for read in reads}))
            one.is_gone = current[version.dataset].dropped
            if not _keeps_up(version, run, at):
                checks += [_Check(one, read.dataset, _as_read(read, run)) for read in reads]
        inputs = {source for one in versions if one.dataset in built for source in built[one.dataset].inputs}
        frontier = list(inputs - seen) if with_upstream else []
        seen.update(frontier)
    _compare(history, [check for check in checks if not _plainly_fresh(check.read, current.get(check.input))], at)
    return built


def _feeding(accesses: list[AccessFact], version: VersionFact) -> list[AccessFact]:
    exact = next(access.sources for access in accesses if access.writes and access.name_key == version.name_key)
    return [access for access in accesses if not access.writes and (exact is None or access.dataset.key in exact)]


def _keeps_up(version: VersionFact, run: RunFact, at: int | None) -> bool:
    return version.is_view or (run.streaming and (run.end is None or (at is not None and run.end > at)))


def _as_read(access: AccessFact, run: RunFact) -> Read:
    return Read.of(access)._replace(start=run.until, carried=True) if run.streaming else Read.of(access)


def _plainly_fresh(read: Read, current: VersionFact | None) -> bool:
    """Most reads began after their input's last write, and need no binding."""
    return current is not None and not (read.label or current.is_view) and (current.time or 0) <= read.start


def _compare(history: History, checks: list[_Check], at: int | None) -> None:
    """Note the inputs that have a newer version. It goes on through views, to what they read then."""
    now = history.as_of(at)
    done: set[tuple[DatasetRef, DatasetRef, DatasetRef]] = set()
    while checks:
        then = bind(history, [check.read for check in checks])
        latest = bind(history, [check.read._replace(start=now, end=now, label=None, carried=True) for check in checks])
        views = []
        for check, before, after in zip(checks, then, latest, strict=True):
            for old, new in (
                (old, new) for old in before for new in after if old.partitions & new.partitions or not old.partitions
            ):
                if new.version.dropped and not new.version.partitions:
                    continue  # there is nothing to take in
                if new.version.position > old.version.position and not _same_snapshot(old.version, new.version):
                    check.built.overtaken.setdefault(check.input, (new.version, old.version))
                elif (
                    old.version.is_view
                    and old.version.run_row is not None  # a limited reader may not see what defines it
                    and (key := (check.built.version.dataset, check.input, old.version.dataset)) not in done
                ):
                    done.add(key)
                    views.append((check, old.version))
        accesses = history.accesses(view.run_row or 0 for _, view in views)
        checks = [
            check._replace(read=Read.of(read)._replace(start=start, end=start, label=None, carried=True))
            for check, view in views
            for read in _feeding(accesses[view.run_row or 0], view)
            for start in [max(check.read.start, read.time)]
        ]


def _same_snapshot(first: VersionFact, second: VersionFact) -> bool:
    return first.label is not None and first.label == second.label
