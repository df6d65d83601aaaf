"""Draws one answer on the layout of all the answers that the slider can reach."""

import re
from collections import Counter
from collections.abc import Collection

from graphapp.drawing import geometry
from graphapp.drawing.picture import Card, Counts, Frame, GroupEntry, NamespaceEntry, Picture
from graphapp.drawing.text import clip, printable
from graphapp.lineage.graph import LineageGraph
from graphapp.pictures.arrangement import Arrangement, arrange
from graphapp.pictures.cards import ALL_ROWS, CardMaker
from graphapp.pictures.contents import CardPair, Contents, Topology
from graphapp.pictures.links import make_links
from graphapp.pictures.options import Options

RESERVED_ROWS = 3
ROWS_STEP = 10  # room for an opened card grows in steps, so that a row more or less moves nothing
# A union is too empty for a stop when it has this many times its cards, and this many more...
SPARSE_FACTOR = 4
SPARSE_ALLOWANCE = 150
# ...or when more than a few of the absent ones are named after a day or a run.
DATED_ALLOWANCE = 6
_DATED = re.compile(r"(19|20)\d\d[-/_]?[01]\d[-/_]?[0-3]\d|\d{10}|[0-9a-f]{8}[-_]?[0-9a-f]{4}[-_]?[0-9a-f]{4}")
BOTTOM_MARGIN = 36


def compose(
    graph: LineageGraph, union: Topology | None, options: Options, shared_edges: Collection[CardPair] = ()
) -> Picture:
    contents = Contents(graph, shared_edges)
    own = contents.topology()
    topology = union if union and _suits(union, own) else own
    tall = frozenset(
        (card, min(ALL_ROWS + 1, (len(contents.entries[card]) // ROWS_STEP + 1) * ROWS_STEP))
        for card in options.all_rows
        if card in contents.entries and graph.view == "version"
    )
    arrangement = arrange(topology, options, RESERVED_ROWS if graph.view == "version" else 1, tall)
    cards = CardMaker(contents, arrangement, options.all_rows).cards()
    members = Counter(
        arrangement.group_of[card].id
        for card in contents.subjects
        if card in arrangement.group_of and card not in arrangement.hidden
    )
    namespaces = Counter(subject.namespace for subject in contents.subjects.values())
    return Picture(
        view=graph.view,
        focus=graph.focus_id,
        layout_key=arrangement.key,
        stable=topology is union,
        width=arrangement.layout.width,
        height=max([arrangement.layout.height, *(card.y + card.height + BOTTOM_MARGIN for card in cards)]),
        truncated=graph.truncated,
        counts=_counts(contents, arrangement),
        cards=cards,
        edges=make_links(contents, arrangement, cards),
        frames=_frames(arrangement, cards),
        groups=[
            GroupEntry(id=group_id, name=arrangement.groups[group_id].name, cards=count, folded=options.folds(group_id))
            for group_id, count in sorted(members.items())
        ],
        namespaces=[
            NamespaceEntry(name=name, cards=count, shown=not options.namespaces or name in options.namespaces)
            for name, count in sorted(namespaces.items())
        ],
    )


def _suits(union: Topology, stop: Topology) -> bool:
    if len(union.subjects) > SPARSE_FACTOR * len(stop.subjects) + SPARSE_ALLOWANCE or union.focus != stop.focus:
        return False
    known, present = ({subject.id for subject in topology.subjects} for topology in (union, stop))
    if not (present <= known and stop.edges <= union.edges):
        return False
    return sum(_DATED.search(card) is not None for card in known - present) <= DATED_ALLOWANCE


def _frames(arrangement: Arrangement, cards: list[Card]) -> list[Frame]:
    frames = []
    for group_id in sorted({card.group for card in cards if card.group}):
        x, y, width, height = arrangement.layout.frames[arrangement.frames[group_id]]
        name = printable(arrangement.groups[group_id].name)
        title = clip(name, width - 2 * geometry.FRAME_PADDING, geometry.PILL_TITLE_SIZE, bold=True)
        frames.append(Frame(id=group_id, title=title, x=x, y=y, width=width, height=height))
    return frames


def _counts(contents: Contents, arrangement: Arrangement) -> Counts:
    kinds = Counter(subject.kind for subject in contents.subjects.values())
    hidden = Counter(arrangement.hidden.get(card) for card in contents.subjects)
    entries = [entry for of_card in contents.entries.values() for entry in of_card.values()]
    return Counts(
        datasets=kinds["dataset"],
        jobs=kinds["job"],
        versions=sum(entry.version is not None for entry in entries),
        runs=len({entry.id for entry in entries if entry.run}),
        beyond=sum(map(sum, contents.beyond.values())),
        hidden_jobs=hidden["jobs"],
        hidden_by_namespace=hidden["namespace"],
        hidden_by_pattern=hidden["pattern"],
        folded=sum(card in arrangement.folded_into for card in contents.subjects),
    )
