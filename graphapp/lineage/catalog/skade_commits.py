"""What skade's commits declare, and the foreign systems that they read and write."""

from collections.abc import Iterable
from typing import NamedTuple

from graphapp.events.facets.skade import EXTERNAL, declared_operation, described_verb
from graphapp.store.datasets.readers import Readers, WhichReads
from graphapp.store.facts import DatasetRef, RunFact, VersionFact
from graphapp.store.history import History

_RECENT_READERS = 5


class Commit(NamedTuple):
    operation: str | None  # None unless it was declared
    number: int | None


class ForeignSystem(NamedTuple):
    kind: str  # `external`, or what a row called it
    instance: str | None


def commit_of(run: RunFact) -> Commit | None:
    commit = Commit(declared_operation(run.details.get("description")), run.commit_seq)
    return None if commit == (None, None) else commit


def _is_skade(run: RunFact) -> bool:
    return run.commit_seq is not None or described_verb(run.details.get("description")) is not None


def foreign_systems(history: History, runs: Iterable[RunFact]) -> dict[DatasetRef, ForeignSystem]:
    """The datasets that these runs name outside their own system.

    Only skade's commits count, because other producers never give a dataset their job's namespace.
    """
    by_row = {run.row: run for run in runs}
    accesses = [access for some in history.accesses(by_row).values() for access in some]
    details = history.contents(access.details_key for access in accesses)
    names = history.names({access.dataset.key for access in accesses if _is_skade(by_row[access.run_row])})
    found: dict[DatasetRef, list[ForeignSystem]] = {}
    for access in accesses:
        run, kept = by_row[access.run_row], details.get(access.details_key, {}).get("skadeSystem", {})
        if kept.get("system") not in (None, EXTERNAL):  # only skade's own rows name a kind
            is_own = access.dataset.namespace == run.job.namespace
            instance = kept["instance"] if is_own else access.dataset.namespace
            found.setdefault(access.dataset, []).append(ForeignSystem(kept["system"], instance))
        elif _is_skade(run) and all(known.name.namespace != run.job.namespace for known in names[access.dataset.key]):
            found.setdefault(access.dataset, []).append(ForeignSystem(EXTERNAL, access.dataset.namespace))
    return {dataset: min(systems, key=_most_telling) for dataset, systems in found.items()}


def _most_telling(system: ForeignSystem) -> tuple[bool, str, str]:
    return system.kind == EXTERNAL, system.kind, system.instance or ""


def foreign_system_of(history: History, version: VersionFact) -> ForeignSystem | None:
    """By the word of the run that wrote this version, or of its latest readers."""
    readings = Readers(history, [version], only=WhichReads.ALL).newest(_RECENT_READERS)[0]
    runs = history.runs([version.run_row, *(reading.run_row for reading in readings)])
    return foreign_systems(history, runs.values()).get(version.dataset)
