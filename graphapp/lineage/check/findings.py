"""The answer to a check."""

from dataclasses import dataclass, field
from typing import Literal

from graphapp.events.proposal import Step
from graphapp.events.sql.columns.messages import ANY, TableColumns
from graphapp.lineage.columns.comparing import ColumnChange
from graphapp.lineage.columns.derived import NO_STATEMENTS, Statements
from graphapp.store.facts import DatasetRef, JobRef, RunFact

# The gravest first:
#   breaks    it would fail
#   blocked   it is built from something that would fail
#   changes   it would run, and give other values
#   unknown   it may do any of these, or none
Verdict = Literal["breaks", "blocked", "changes", "unknown"]
VERDICTS: tuple[Verdict, ...] = ("breaks", "blocked", "changes", "unknown")


@dataclass(eq=False)
class Work:
    """A job in production, a step of the proposal, or both."""

    name: str
    inputs: set[DatasetRef]
    outputs: list[DatasetRef]
    job: JobRef | None = None
    run: RunFact | None = None  # its last
    step: Step | None = None
    sql: str | None = None  # the step's, with production's names
    ran: Statements = NO_STATEMENTS  # what it last ran
    is_edited: bool = False  # those two may differ


@dataclass
class Effect:
    """What the change does to one table. Names are in lower case."""

    before: TableColumns
    after: TableColumns
    gone: set[str] = field(default_factory=set)
    retyped: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)  # in value. ANY if its rows are
    may_change: set[str] = field(default_factory=set)
    is_dropped: bool = False  # it is no longer built
    is_blocked: bool = False  # what builds it fails, or cannot start

    @property
    def alters_data(self) -> bool:
        return bool(self.gone or self.changed or self.may_change or self.is_dropped)

    @property
    def alters_types(self) -> bool:
        before = dict(self.before.types)
        return any(before.get(name, kind) != kind for name, kind in self.after.types)

    @property
    def has_columns(self) -> bool:
        return bool(self.before.types or self.after.types)

    def __bool__(self) -> bool:
        return self.alters_data or self.is_blocked or self.before != self.after


def touches(columns: set[str], field: str) -> bool:
    """Whether a field is one of these, or a struct around one, or a member of one."""
    folded = field.lower()
    return bool(columns) and (
        field == ANY
        or ANY in columns
        or any(f"{folded}.".startswith(f"{name}.") or name.startswith(f"{folded}.") for name in columns)
    )


@dataclass
class Finding:
    verdict: Verdict
    work: Work
    why: str
    columns: list[str] | None = None  # of its outputs, those that change. None means all


@dataclass
class ChangedModel:
    name: str
    dataset: DatasetRef
    status: Literal["changed", "added", "removed"]
    columns: list[ColumnChange] = field(default_factory=list)
    rows_changed: bool = False


@dataclass
class Check:
    compared: int = 0
    models: list[ChangedModel] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # in the order that they would run
    effects: dict[DatasetRef, Effect] = field(default_factory=dict)
    hidden: bool = False
