"""A signal: one thing that is wrong with one dataset or job, for as long as it goes on."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from graphapp.models.db.sql import AFTER_ALL
from graphapp.util.ids import key_of

# Where several are about one version, the likelier cause comes first.
Kind = Literal[
    "marked_bad",
    "producer_changed",
    "sql_changed",
    "code_changed",
    "input_added",
    "input_removed",
    "schema_changed",
    "row_count",
    "null_rate",
    "size",
    "test_failed",
    "run_failed",
    "run_lost",
    "duration",
    "late",
    "bad_input",  # only for a reader who may see none of an incident's signals, and some of where its data went
]
RANKS = {kind: rank for rank, kind in enumerate(get_args(Kind))}
CHANGES = frozenset(get_args(Kind)[RANKS["producer_changed"] : RANKS["schema_changed"]])
OF_BAD_DATA = frozenset({"marked_bad", "row_count", "null_rate", "size", "test_failed"})
OF_RUNS = frozenset({"run_failed", "run_lost"})
BY_THE_CLOCK = frozenset({"run_lost", "late"})


class Range(Struct, frozen=True, array_like=True, gc=False):
    low: float
    expected: float
    high: float


class Occurrence(Struct, frozen=True, array_like=True, gc=False):
    """One version, report or run that showed the trouble."""

    time: int  # when it became known
    start: int  # when it began: a version's date, a run's start, or when a late version was expected
    version: str | None = None
    run_row: int | None = None
    value: float | None = None
    expected: Range | None = None
    contents: tuple[
        int | None, ...
    ] = ()  # the schemas before and after, or a report of tests and the places of this one
    partitions: frozenset[int] = frozenset()
    name_key: int = 0  # the name of the dataset that it was reported under


class Signal(Struct, frozen=True, array_like=True, gc=False):
    """It holds keys and no names, so that one copy serves readers with any rights."""

    id: str
    kind: Kind
    subject: int  # the key of a dataset or a job
    about: tuple[str, ...]  # which column, test or instance of a mapped task
    occurrences: tuple[Occurrence, ...]  # in a row, oldest first
    good_at: int = 0  # when the same thing was last seen to be well
    until: int = AFTER_ALL  # when it was next seen to be well
    # It was found in the dataset as it stood, so that is bad until `until`. Otherwise single writes are.
    of_whole: bool = False
    withdrawn: bool = False  # the very version was later found to be well, and so is what was built from it
    harmless: bool = False  # it opens no incident, though it may explain one
    echo_of: int | None = None  # it only repeats the trouble of this job or dataset
    of_job: bool = False
    inferred: bool = False  # it was found by looking for the cause of another
    seen_until: int = 0  # a report up to this time, if that is later than `until`, can still add to it

    @property
    def first(self) -> Occurrence:
        return self.occurrences[0]

    @property
    def order(self) -> tuple[int, int, str]:
        return self.first.start, RANKS[self.kind], self.id

    @property
    def is_of_metrics(self) -> bool:
        """Whether it comes from data quality metrics. Those are about a column, and a share or a count."""
        return len(self.about) == 2 and not self.inferred

    @property
    def settled_at(self) -> int:
        """Nothing that is dated later can change it."""
        return max(self.until, self.seen_until)


def signal_id(kind: Kind, subject: int, *identity: object) -> str:
    """The same on every installation. An incident has the id of its cause."""
    return f"{key_of(kind, subject, identity) % 2**56:014x}"


def resume_time(earlier: Iterable[Signal], since: int) -> int:
    """Where to begin judging again so that no signal is cut in two."""
    for signal in sorted(earlier, key=lambda signal: -signal.settled_at):
        if signal.settled_at >= since:
            since = min(since, signal.first.start, signal.first.time)
    return since
