"""A laid-out graph, ready to draw. These types are the JSON of `GET /graph`; docs/graph-format.md explains them."""

from typing import Literal

from msgspec import Struct

CardKind = Literal["dataset", "job", "group"]
Shape = Literal["box", "pill"]


class Wire(Struct, rename="camel", omit_defaults=True, kw_only=True):
    """Fields at their default are left out of the JSON, which keeps large pictures lean."""


class Row(Wire, kw_only=True):
    """A line of a card that edges attach to: a version, a run, or the rest of them."""

    id: str | None  # None on the "N more" row
    y: int  # of its middle, from the top of the card
    time: str | None
    label: str = ""
    note: str = ""
    state: str | None = None
    duration: float | None = None
    row_count: int | None = None
    run_count: int | None = None
    more: int = 0
    marks: tuple[str, ...] = ()
    focus: bool = False


class Card(Wire, kw_only=True):
    id: str
    kind: CardKind
    shape: Shape
    x: int
    y: int
    width: int
    height: int
    namespace: str
    name: str
    title: str
    subtitle: str
    rows: list[Row]
    system: str = ""
    marks: tuple[str, ...] = ()
    group: str | None = None
    beyond_upstream: int = 0
    beyond_downstream: int = 0
    focus: bool = False


class Link(Wire, kw_only=True):
    """An edge. Its ends are indexes into the picture's cards, and into those cards' rows."""

    origin: int
    destination: int
    path: str
    origin_row: int = 0
    destination_row: int = 0
    provenance: str | None = None
    confidence: float | None = None
    reason: str | None = None
    run_count: int | None = None
    count: int = 1
    marks: tuple[str, ...] = ()


class Frame(Wire, kw_only=True):
    """The box around an unfolded group."""

    id: str
    title: str
    x: int
    y: int
    width: int
    height: int


class GroupEntry(Wire, kw_only=True):
    id: str
    name: str
    cards: int
    folded: bool


class NamespaceEntry(Wire, kw_only=True):
    name: str
    cards: int
    shown: bool


class Counts(Wire, kw_only=True):
    """What the answer holds, and how many of its cards each option took out of the picture."""

    datasets: int
    jobs: int
    versions: int
    runs: int
    beyond: int
    hidden_jobs: int
    hidden_by_namespace: int
    hidden_by_pattern: int
    folded: int


class Picture(Wire, kw_only=True):
    view: str
    focus: str
    layout_key: str
    stable: bool
    width: int
    height: int
    truncated: bool
    counts: Counts
    cards: list[Card]
    edges: list[Link]
    frames: list[Frame]
    groups: list[GroupEntry]
    namespaces: list[NamespaceEntry]
