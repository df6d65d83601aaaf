"""The answer to a question of impact."""

from dataclasses import dataclass, field
from typing import Literal

from graphapp.store.facts import DatasetRef, JobRef, RunFact, VersionFact

# What has become of the bad data in a version:
#   current   the version is still the current one, for the partitions that it wrote
#   held      later writes only added to it, so the table still has it
#   unknown   the next write did not say whether it replaced it
#   replaced  it is gone
Fate = Literal["current", "held", "unknown", "replaced"]
Fields = frozenset[str] | None  # None means every column

# A run that reported no column mapping may have used the column anywhere, or nowhere.
UNMAPPED_CONFIDENCE = 0.5


def covers(known: Fields, new: Fields) -> bool:
    return known is None or (new is not None and new <= known)


def union(first: Fields, second: Fields) -> Fields:
    return None if first is None or second is None else first | second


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

    @property
    def id(self) -> str:
        return self.version.id if self.version else self.dataset.id


@dataclass
class Rerun:
    job: JobRef
    runs: list[RunFact]  # those whose bad output still stands, oldest first
    cycle: int | None  # jobs that feed each other share a number, and have no right order
    logical_dates: list[int] = field(default_factory=list)


@dataclass
class Impact:
    focus_id: str
    fate: Fate | None = None  # of the version in focus
    affected: list[Affected] = field(default_factory=list)  # nearest first
    readers: list[tuple[JobRef, RunFact | None]] = field(default_factory=list)  # they read it and wrote nothing
    reruns: list[Rerun] = field(default_factory=list)  # in dependency order
    truncated: bool = False
    hidden: bool = False  # the data may have gone on to something that the reader may not see
