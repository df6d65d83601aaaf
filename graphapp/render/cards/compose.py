"""Draws one answer on the layout of all the answers that the slider can reach."""

import re
from collections import Counter
from collections.abc import Mapping

from graphapp.render import geometry
from graphapp.render.cards.arrangement import Arrangement, arrange
from graphapp.render.cards.badges import add_badges, cards_of
from graphapp.render.cards.column_links import ColumnLinker, lowest_point
from graphapp.render.cards.contents import Contents, Topology
from graphapp.render.cards.links import make_links
from graphapp.render.cards.notes import ColumnPath, Compared, Notes
from graphapp.render.cards.options import Options
from graphapp.render.cards.placing import CardMaker
from graphapp.render.cards.reserved_size import plan_room
from graphapp.render.picture import (
    Card,
    ChangeEntry,
    Comparison,
    Counts,
    Frame,
    GroupEntry,
    NamespaceEntry,
    Picture,
    Trace,
)
from graphapp.render.text_width import clip, printable
from graphapp.util.text import plural
from graphapp.util.times import format_known_time

# A union is too empty for a stop when it has this many times its cards, and this many more...
SPARSE_FACTOR = 4
SPARSE_ALLOWANCE = 150
# ...or when more than a few of the absent ones are named after a day or a run.
DATED_ALLOWANCE = 6
_DATED = re.compile(r"(19|20)\d\d[-/_]?[01]\d[-/_]?[0-3]\d|\d{10}|[0-9a-f]{8}[-_]?[0-9a-f]{4}[-_]?[0-9a-f]{4}")
BOTTOM_MARGIN = 36


def compose(contents: Contents, union: Topology | None, options: Options, notes: Notes | None = None) -> Picture:
    notes = notes or Notes()
    own = contents.topology()
    topology = union if union and _suits(union, own) else own
    arrangement = arrange(topology, options, plan_room(contents, options, notes))
    cards = CardMaker(contents, arrangement, options, notes).cards()
    by_id = {card.id: card for card in cards}
    drawn_as = {
        subject: by_id[arrangement.folded_into.get(subject, subject)]
        for subject in contents.subjects
        if subject not in arrangement.hidden
    }
    add_badges(notes.remarks(), drawn_as)
    edges = make_links(contents, arrangement, cards)
    column_edges = ColumnLinker(arrangement, cards, edges, drawn_as).links(notes.path) if notes.path else ()
    bottom = max([lowest_point(column_edges), *(card.y + card.height for card in cards)])
    members = Counter(
        arrangement.group_of[card].id
        for card in contents.subjects
        if card in arrangement.group_of and card not in arrangement.hidden
    )
    namespaces = Counter(subject.namespace for subject in contents.subjects.values() if subject.is_in_a_namespace)
    return Picture(
        view=contents.view,
        focus=contents.focus_id,
        layout_key=arrangement.key,
        stable=topology is union,
        width=arrangement.layout.width,
        height=max(arrangement.layout.height, bottom + BOTTOM_MARGIN),
        truncated=contents.truncated,
        hidden=bool(notes.hidden),
        counts=_counts(contents, arrangement),
        cards=cards,
        edges=edges,
        frames=_frames(arrangement, cards),
        groups=[
            GroupEntry(id=group_id, name=arrangement.groups[group_id].name, cards=count, folded=options.folds(group_id))
            for group_id, count in sorted(members.items())
        ],
        namespaces=[
            NamespaceEntry(name=name, cards=count, shown=not options.namespaces or name in options.namespaces)
            for name, count in sorted(namespaces.items())
        ],
        column_edges=column_edges,
        trace=_trace(notes.path) if notes.path else None,
        comparison=_comparison(notes.compared, drawn_as) if notes.compared else None,
    )


def _trace(path: ColumnPath) -> Trace:
    return Trace(card=path.start.card, field=path.start.field, columns=len(path.types), note=path.note)


def _comparison(compared: Compared, drawn_as: Mapping[str, Card]) -> Comparison:
    changes = [
        ChangeEntry(kind=change.kind, summary=change.detail, cards=[card.id for card in cards_of(change, drawn_as)])
        for change in compared.changes
    ]
    unseen = sum(not change.cards for change in changes)
    outside = f"{plural(unseen, 'change')} {'is' if unseen == 1 else 'are'} outside this picture." if unseen else ""
    return Comparison(
        baseline=compared.baseline,
        time=format_known_time(compared.time),
        reason=compared.reason,
        changes=changes,
        note=f"{compared.note} {outside}".strip(),
    )


def _suits(union: Topology, stop: Topology) -> bool:
    if len(union.subjects) > SPARSE_FACTOR * len(stop.subjects) + SPARSE_ALLOWANCE:
        return False
    # A run that failed to write a dataset is one of that dataset's stops.
    if union.focus != stop.focus and (stop.focus, union.focus) not in stop.edges:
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
        services=kinds["service"],
        exposures=kinds["exposure"],
        versions=sum(entry.version is not None for entry in entries),
        runs=len({entry.id for entry in entries if entry.run}),
        beyond=sum(map(sum, contents.beyond.values())),
        hidden_jobs=hidden["jobs"],
        hidden_by_namespace=hidden["namespace"],
        hidden_by_pattern=hidden["pattern"],
        folded=sum(card in arrangement.folded_into for card in contents.subjects),
    )
