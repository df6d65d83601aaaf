"""A laid-out graph, ready to draw. These types are the JSON of `GET /graph`; docs/graph-format.md explains them."""

from typing import Literal

from msgspec import Struct

CardKind = Literal["dataset", "job", "group", "service", "exposure", "entity"]
Shape = Literal["box", "pill", "chamfered"]
Tone = Literal["good", "warn", "bad", "muted", "info"]
LineKind = Literal["note", "loads", "heading", "column", "more"]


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
    logical_date: str | None = None
    partitions: tuple[str, ...] = ()
    operation: str | None = None
    commit_seq: str | None = None  # as text, since a browser's numbers have 53 bits
    fate: str | None = None
    tone: Tone | None = None
    marks: tuple[str, ...] = ()
    focus: bool = False


class Line(Wire, kw_only=True):
    """Text under a card's rows: a remark, the switch for its earlier loads, or one of its columns."""

    kind: LineKind
    y: int
    text: str
    note: str = ""
    field: str | None = None
    tone: Tone | None = None
    marks: tuple[str, ...] = ()


class ColumnPage(Wire, kw_only=True):
    """Which of an unfolded card's columns it shows."""

    total: int
    matching: int
    previous: int | None = None
    next: int | None = None


class Tag(Wire, kw_only=True):
    """Short text in a rounded box: a badge on a card, or the label of a column's edge."""

    text: str
    detail: str
    x: int
    y: int
    width: int
    tone: Tone = "muted"
    kind: str = ""


class Share(Wire, kw_only=True):
    """A stretch of the bar on a group's card: those of its datasets that have one colour."""

    x: int
    y: int
    width: int
    tone: Tone
    count: int


class Member(Wire, kw_only=True):
    id: str
    namespace: str
    name: str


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
    entity_type: str = ""
    marks: tuple[str, ...] = ()
    group: str | None = None
    beyond_upstream: int = 0
    beyond_downstream: int = 0
    lines: tuple[Line, ...] = ()
    columns: ColumnPage | None = None
    badges: tuple[Tag, ...] = ()
    shares: tuple[Share, ...] = ()
    members: tuple[Member, ...] = ()  # of a folded group in a graph
    tone: Tone | None = None
    focus: bool = False


class Figures(Wire, kw_only=True):
    """What an edge of the entity graph carried in the minutes shown. Durations are in seconds."""

    requests: int
    unmatched: int
    errors: int
    per_minute: float
    error_share: float | None
    mean_duration: float | None
    max_duration: float | None


class Plate(Wire, kw_only=True):
    """The box on an edge of the entity graph, with its relation and figures."""

    x: int
    y: int
    width: int
    height: int
    lines: list[str]
    badge: Tag | None = None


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
    id: str = ""
    relation: str = ""
    figures: Figures | None = None
    plate: Plate | None = None


class ColumnLink(Wire, kw_only=True):
    """An edge of the traced column's path. Its ends are indexes into the cards, and into those cards' lines."""

    origin: int
    destination: int
    path: str
    transformation: str
    origin_line: int | None = None  # None on a folded group
    destination_line: int | None = None
    label: Tag | None = None
    marks: tuple[str, ...] = ()


class Trace(Wire, kw_only=True):
    card: str
    field: str
    columns: int
    note: str = ""


class ChangeEntry(Wire, kw_only=True):
    kind: str
    summary: str
    cards: list[str]
    dataset: str = ""  # on the map, where its card may be a group's


class Comparison(Wire, kw_only=True):
    baseline: str | None
    changes: list[ChangeEntry]
    time: str | None = None
    reason: str | None = None
    note: str = ""


class Frame(Wire, kw_only=True):
    """The box around an unfolded group."""

    id: str
    title: str
    x: int
    y: int
    width: int
    height: int
    within: tuple[str, ...] = ()  # on the map, the groups around it, outermost first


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
    services: int = 0
    exposures: int = 0


class Picture(Wire, kw_only=True):
    view: str
    focus: str
    moment: str = ""  # what it shows, in words
    last_event: str | None = None  # where no time was asked for, the one that gives the same picture
    layout_key: str
    stable: bool
    width: int
    height: int
    truncated: bool
    hidden: bool = False  # a path leads to something that the reader may not see
    counts: Counts
    cards: list[Card]
    edges: list[Link]
    frames: list[Frame]
    groups: list[GroupEntry]
    namespaces: list[NamespaceEntry]
    column_edges: tuple[ColumnLink, ...] = ()
    trace: Trace | None = None
    comparison: Comparison | None = None


class Choice(Wire, kw_only=True):
    name: str
    count: int


class CaptionedPicture(Picture, kw_only=True):
    caption: str


class LegendEntry(Wire, kw_only=True):
    standing: str
    text: str
    tone: Tone
    count: int


class MapPicture(CaptionedPicture, kw_only=True):
    """The JSON of `GET /map`."""

    legend: list[LegendEntry]
    reached: int | None = None  # how many datasets the incident that was asked for has reached


class ServicesPicture(CaptionedPicture, kw_only=True):
    """The JSON of `GET /services/graph`."""

    start: str
    end: str
    matching_entities: int  # before the cap
    matching_edges: int
    types: list[Choice]  # before the filters
    relations: list[Choice]
