"""What the timeline's questions need of a history, whichever order it is in: by time, or by logical date."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeVar

from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.node_ids import ID_IN_MESSAGE, Focus
from graphapp.lineage.timeline.buckets import Landmark
from graphapp.lineage.timeline.stops import Entry, Stop
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History
from graphapp.store.runs.jobs import page_of_runs, tie_of
from graphapp.store.timeline.attempts import Attempt, Attempts
from graphapp.store.timeline.track import START, StopKey, Track
from graphapp.util.text import quoted

Cursor = TypeVar("Cursor")  # how an order points at one of its stops


class Order(ABC, Generic[Cursor]):
    """Ranges include both ends. "Stops" leave out the initial version, which has no row, unless it says otherwise."""

    history: History
    track: Track
    without_logical_date: int | None = None

    @abstractmethod
    def __init__(self, history: History, subject: DatasetRef | JobRef) -> None: ...

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    def total(self) -> int:
        """With the initial version."""
        return self.size + bool(self.track.initial)

    @abstractmethod
    def span(self) -> tuple[int, int]:
        """The first and last dated place of the whole history, or 0."""

    @abstractmethod
    def count(self, low: int, high: int) -> int: ...

    @abstractmethod
    def entries(self, low: int, high: int) -> tuple[Iterable[Entry], Iterable[int]]:
        """The stops in brief, and places among which are their first and last dated one, and 0 if one is undated."""

    @abstractmethod
    def attempts(self, low: int, high: int) -> list[tuple[int, Attempt]]:
        """Each with its place."""

    @abstractmethod
    def first_from(self, low: int) -> Cursor | None: ...

    @abstractmethod
    def at_offset(self, offset: int) -> Cursor | None: ...

    @abstractmethod
    def locate(self, standing: Focus, at: int | None) -> tuple[Cursor | None, Attempt | None]:
        """The stop that is current there, and the failed attempt if `standing` is one."""

    @abstractmethod
    def stops(self, cursor: Cursor, earlier: int, later: int) -> tuple[list[Stop], list[Stop]]:
        """Up to so many before the cursor's stop; and that stop with up to so many after it."""

    @abstractmethod
    def nearest_change(self, standing: Focus, at: int | None, *, backwards: bool) -> Landmark | None: ...

    @abstractmethod
    def nearest_attempt(self, standing: Focus, at: int | None, *, backwards: bool) -> Attempt | None:
        """From a run with several attempts, `at` says which of them to start from."""


def place_of(
    history: History, subject: DatasetRef | JobRef, standing: Focus, at: int | None
) -> tuple[StopKey, Attempt | None]:
    """Where a version, a run or a time lies in the order of time, and the failed attempt if it is one."""
    if standing.runs and isinstance(subject, DatasetRef):
        if attempts := Attempts(history, subject).of_run([run.row for run in standing.runs]):
            attempt = next((attempt for attempt in attempts if attempt.time == at), attempts[-1])
            return StopKey(attempt.time), attempt
        # It was unfinished when the link was made, and has completed since.
        return StopKey(standing.runs[0].until), None
    if run := next((run for run in standing.runs if run.job == subject), None):
        return StopKey(run.start, tie_of(run)), None
    if standing.subject != subject:
        raise BadQuestion(
            f"{quoted(standing.id, ID_IN_MESSAGE)} is not in the history of {quoted(subject.id, ID_IN_MESSAGE)}."
        )
    if version := standing.version:
        return START if version.time is None else StopKey(version.time, version.tiebreak), None
    if standing.job and standing.job_version:
        for run in page_of_runs(history, standing.job, 1, version=standing.job_version, at=at)[0]:
            return StopKey(run.start, tie_of(run)), None
    return StopKey(history.as_of(at)), None
