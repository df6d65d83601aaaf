"""What a picture says that its lineage graph does not hold. It is looked up first, so that drawing needs no store."""

from dataclasses import dataclass, field
from typing import NamedTuple

from graphapp.lineage.catalog.skade_commits import Commit
from graphapp.lineage.graph.exposures import Exposure
from graphapp.render.cards.options import Column, ColumnWindow
from graphapp.render.picture import Tone


class Remark(NamedTuple):
    """A badge to be."""

    kind: str
    text: str
    detail: str
    tone: Tone
    cards: tuple[str, ...]
    fallback: tuple[str, ...] = ()  # where it goes if none of `cards` is drawn
    brief: str = ""  # in place of `text` on a crowded card


class Unfolded(NamedTuple):
    types: dict[str, str]  # by column, in the schema's order
    window: ColumnWindow


class ColumnStep(NamedTuple):
    origin: Column
    destination: Column
    job: str | None
    transformation: str
    marks: tuple[str, ...] = ()


class ServiceUse(NamedTuple):
    """A service's reads or writes of what one row of a dataset's card shows."""

    service: str
    card: str
    entry: str
    writes: bool
    requests: int
    last: int  # when the latest began


@dataclass
class ColumnPath:
    start: Column
    types: dict[Column, str] = field(default_factory=dict)  # of every column on it, the most telling first
    steps: list[ColumnStep] = field(default_factory=list)
    note: str = ""


@dataclass
class Compared:
    baseline: str | None
    time: int | None = None
    reason: str | None = None
    changes: list[Remark] = field(default_factory=list)
    note: str = ""


@dataclass
class Notes:
    """Keyed by the ids of versions and runs, unless a comment says otherwise."""

    logical_dates: dict[str, int] = field(default_factory=dict)
    partitions: dict[str, list[str]] = field(default_factory=dict)
    commits: dict[str, Commit] = field(default_factory=dict)
    foreign: list[Remark] = field(default_factory=list)
    failed_tests: dict[str, Remark] = field(default_factory=dict)
    stale: dict[str, Remark] = field(default_factory=dict)
    fates: dict[str, tuple[str, Tone]] = field(default_factory=dict)
    possible: set[str] = field(default_factory=set)  # among `fates`, those that the data may never have reached
    impact: list[Remark] = field(default_factory=list)
    hidden: list[Remark] = field(default_factory=list)  # where a limited reader's sight ends
    pruned: list[Remark] = field(default_factory=list)  # where history was cut
    unfolded: dict[str, Unfolded] = field(default_factory=dict)  # by card
    page_sizes: dict[str, int] = field(default_factory=dict)  # by card, also for those absent from this stop
    path: ColumnPath | None = None
    compared: Compared | None = None
    uses: list[ServiceUse] = field(default_factory=list)
    exposures: list[Exposure] = field(default_factory=list)

    def remarks(self) -> list[Remark]:
        """The most telling first."""
        changes = self.compared.changes if self.compared else []
        stale = self.stale.values()
        return [*changes, *self.impact, *self.failed_tests.values(), *stale, *self.hidden, *self.pruned, *self.foreign]
