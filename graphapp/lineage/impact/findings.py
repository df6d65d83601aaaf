"""The answer to a question of impact."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphapp.lineage.graph.exposures import Exposure
from graphapp.store.datasets.readers import Interval
from graphapp.store.facts import DatasetRef, JobRef, RunFact, VersionFact

# What has become of the bad data in a version:
#   current   the version is still the current one, for the partitions that it wrote
#   held      later writes only added to it, so the table still has it
#   unknown   a later write did not say whether it replaced it
#   replaced  it is gone
Fate = Literal["current", "held", "unknown", "replaced"]
Fields = frozenset[str] | None  # None means every column

# Why the lists of tables and jobs may lack some:
#   depth     the depth that was asked for
#   runs      the focus stands for more runs than were looked at
#   hidden    the data may have gone on to something that the reader may not see
#   pruned    runs that read the data may have been pruned
#   running   a run that read the data has not made its outputs yet
Gap = Literal["depth", "runs", "hidden", "pruned", "running"]

FATES_WORST_FIRST: tuple[Fate, ...] = ("current", "held", "unknown", "replaced")

# A run that reported no column mapping may have used the column anywhere, or nowhere.
UNMAPPED_CONFIDENCE = 0.5


def covers(known: Fields, new: Fields) -> bool:
    return known is None or (new is not None and new <= known)


def union(first: Fields, second: Fields) -> Fields:
    return None if first is None or second is None else first | second


def worst(fates: Iterable[Fate]) -> Fate:
    return min(fates, key=FATES_WORST_FIRST.index, default="unknown")


class Doubt(NamedTuple):
    """Why the data may never have got somewhere."""

    write: VersionFact | None  # on the way: of unknown mode, or by a stream that had moved on to clean data
    columns: str = ""  # or why it is not known whether a run used the column


LONG_HISTORY = Doubt(None)  # too many separate versions lay on the way to follow each


class Reader(NamedTuple):
    job: JobRef
    run: RunFact | None
    certain: bool = True


class ReachedExposure(NamedTuple):
    exposure: Exposure
    fate: Fate  # the worst among the datasets that it reads
    certain: bool


class UnknownMode(NamedTuple):
    """A job whose writes to a dataset do not say whether they add or replace."""

    dataset: DatasetRef
    job: JobRef | None


@dataclass
class Affected:
    """A version that the bad data reached or, for a plain id, a dataset that depends on it."""

    dataset: DatasetRef
    version: VersionFact | None
    depth: int
    source_id: str | None  # where it got the data from; None for an output of the run or job in focus
    job: JobRef | None  # None if it only holds an earlier load
    run: RunFact | None
    reported: bool  # the link from its source was reported, not inferred
    confidence: float  # of the weakest link on the way
    fields: Fields = None
    fate: Fate = "current"
    partitions: list[str] = field(default_factory=list)
    owners: list[str] = field(default_factory=list)
    logical_date: int | None = None
    doubt: Doubt | None = None
    unknown_write: VersionFact | None = None  # the later write that leaves its fate unknown
    first: VersionFact | None = None  # it stands for the like versions of its dataset, from this one on

    @property
    def id(self) -> str:
        return self.version.id if self.version else self.dataset.id


class Reached(NamedTuple):
    """Versions with bad data, from `found.first` to `found.version`."""

    found: Affected
    partitions: frozenset[int] = frozenset()  # the bad ones, if not all that were written
    passing: Interval = Interval()  # when a view or a stream had it to pass on

    @property
    def ends(self) -> tuple[VersionFact, VersionFact]:
        assert self.found.version is not None
        return self.found.first or self.found.version, self.found.version


@dataclass
class Rerun:
    job: JobRef
    runs: list[RunFact]  # those whose bad output still stands, oldest first
    cycle: int | None  # jobs that feed each other share a number, and have no right order
    full_refresh: bool  # run as usual, it may leave the bad rows
    more_runs: bool  # `runs` leaves some out
    logical_dates: list[int] = field(default_factory=list)


@dataclass
class Impact:
    focus_id: str
    fate: Fate | None = None  # of the version in focus
    affected: list[Affected] = field(default_factory=list)  # nearest first, with every table and job
    listed: list[Affected] = field(default_factory=list)  # as many of those as were asked for
    readers: list[Reader] = field(default_factory=list)  # they read it and wrote nothing
    exposures: list[ReachedExposure] = field(default_factory=list)  # by id
    reruns: list[Rerun] = field(default_factory=list)  # in dependency order
    possible_reruns: list[Rerun] = field(default_factory=list)  # likewise, and to follow those
    unknown_writes: list[VersionFact] = field(default_factory=list)  # that the data met, in no order
    unknown_modes: list[UnknownMode] = field(default_factory=list)  # the same, by dataset and job
    cut: bool = False  # there are more single versions than are listed
    gaps: set[Gap] = field(default_factory=set)

    @property
    def truncated(self) -> bool:
        return self.cut or not self.gaps.isdisjoint(("depth", "runs"))

    def oldest_first(self) -> list[Affected]:
        return sorted(self.affected, key=lambda found: found.version.position if found.version else ())

    def by_dataset(self) -> list[Affected]:
        """For each dataset, nearest first, the entry that matters most."""
        chosen: dict[DatasetRef, Affected] = {}
        for found in self.affected:
            chosen[found.dataset] = min(chosen.get(found.dataset, found), found, key=gravity)
        return list(chosen.values())


def gravity(found: Affected) -> tuple[bool, bool, int]:
    """Sorts what stands before what is gone, and then what is certain first."""
    return found.fate == "replaced", found.doubt is not None, FATES_WORST_FIRST.index(found.fate)
