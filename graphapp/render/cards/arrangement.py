"""A topology under some options, laid out. Any stop whose cards and edges it covers can be drawn on it."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

from graphapp.render import geometry
from graphapp.render.cards.contents import CardPair, Topology
from graphapp.render.cards.groups import Group, assign_groups
from graphapp.render.cards.hiding import bridged, hidden_cards
from graphapp.render.cards.labels import group_headings, subject_headings
from graphapp.render.cards.options import Options
from graphapp.render.layout import Box, Rectangle, lay_out


class Room(NamedTuple):
    """How many rows and lines each kind of card has room for."""

    dataset: int
    job: int
    group: int
    tall: frozenset[tuple[str, int]]  # exceptions, by card
    gutter: int  # the least between two columns of cards, in pixels


class Arrangement:
    """It is shared between requests, so nothing changes it once it is made."""

    def __init__(self, topology: Topology, options: Options, room: Room) -> None:
        self.gutter = room.gutter
        self.hidden = hidden_cards(topology, options)
        self.group_of = assign_groups(topology, options.grouping)
        self.folded_into: dict[str, str] = {}
        self.groups: dict[str, Group] = {}
        shown = []
        for subject in sorted(topology.subjects, key=lambda subject: (subject.id != topology.focus, subject.id)):
            if subject.id in self.hidden:
                continue
            group = self.group_of.get(subject.id)
            if group:
                self.groups[group.id] = group
            if group and options.folds(group.id) and subject.id != topology.focus:
                self.folded_into[subject.id] = group.id
            else:
                shown.append(subject)
        self.headings = subject_headings(shown) | group_headings(self.groups.values())
        self.frames = {
            group_id: number for number, group_id in enumerate(sorted(self.groups)) if not options.folds(group_id)
        }

        boxes, rows_of = [], dict(room.tall)
        for subject in shown:
            rows = rows_of.get(subject.id, room.job if subject.kind == "job" else room.dataset)
            height, port = geometry.box_height(rows), geometry.FIRST_ROW_Y
            if subject.kind == "job":
                height, port = height if rows > 1 else geometry.PILL_HEIGHT, geometry.PILL_HEIGHT // 2
            boxes.append(Box(self.headings[subject.id].width, height, port, self.frames.get(self.frame_of(subject.id))))
        folded = sorted(set(self.folded_into.values()))
        boxes += [
            Box(self.headings[card].width, geometry.box_height(room.group), geometry.FIRST_ROW_Y) for card in folded
        ]
        self.box_of = {card: index for index, card in enumerate([subject.id for subject in shown] + folded)}

        edges = sorted((self.box_of[origin], self.box_of[destination]) for origin, destination in self._edges(topology))
        self.layout = lay_out(boxes, edges, room.gutter)
        self.key = hashlib.blake2b(
            ascii((list(self.box_of), boxes, edges, room.gutter)).encode(), digest_size=8
        ).hexdigest()

    def place(self, card: str) -> Rectangle:
        return self.layout.boxes[self.box_of[card]]

    def frame_of(self, card: str) -> str:
        group = self.group_of.get(card)
        return group.id if group and group.id in self.frames else ""

    def _edges(self, topology: Topology) -> set[CardPair]:
        edges = {
            (self.folded_into.get(origin, origin), self.folded_into.get(destination, destination))
            for origin, _, _, destination in bridged(topology.edges, self.hidden.__contains__)
        }
        # Where a job reads what it writes, the write decides which of them stands on the left.
        return edges - {
            (destination, origin)
            for origin, destination in edges
            if origin.startswith("job:") and not destination.startswith("job:")
        }


arrange = lru_cache(maxsize=16)(Arrangement)
