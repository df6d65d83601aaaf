"""Lays out the cards of the open groups by today's edges, so that nothing moves when the time does.

The cards of a small group take part in the map's own layout. A large group is laid out by itself and placed as one
box, and the edges that leave it share one path. Where most of a group's cards are linked to many others, no order
would help, so they stand in a grid.
"""

import hashlib
from collections import Counter
from functools import lru_cache

from graphapp.lineage.estate.wiring import Wiring
from graphapp.render import geometry
from graphapp.render.cards.contents import Subject
from graphapp.render.cards.labels import MAX_WIDTH, Heading, subject_headings, width_for
from graphapp.render.layout import Box, Layout, Rectangle
from graphapp.render.layout.packing import lay_out_packed
from graphapp.render.layout.result import ARROW, TOP_MARGIN, bend
from graphapp.render.map.tree import Group, Tree
from graphapp.render.short_names import clip_apart
from graphapp.render.text_width import printable, text_width
from graphapp.store.facts import DatasetRef

Pair = tuple[int, int]

CARD_HEIGHT = geometry.box_height(1)
_PORT = CARD_HEIGHT // 2
_MOST_LOOSE = 12  # cards of a group whose edges are drawn one by one
_DENSE = 4  # edges a card, within its group
_SIDE_TRIMMED = geometry.MARGIN - geometry.FRAME_PADDING
_HEADER_ADDED = geometry.FRAME_HEADER - TOP_MARGIN // 2


class Placing:
    """Cards are known by their index. It is shared between requests, so nothing changes it once it is made."""

    def __init__(self, wiring: Wiring, tree: Tree, open_groups: frozenset[Group]) -> None:
        self.wiring = wiring
        self.subjects: list[Group | DatasetRef] = []
        self.frame_of: list[Group] = []
        members: dict[Group, range] = {}
        for group in sorted(open_groups, key=lambda group: group.id):
            inside: list[Group | DatasetRef] = [
                *(one for one in group.groups if one not in open_groups),
                *group.datasets,
            ]
            members[group] = range(len(self.subjects), len(self.subjects) + len(inside))
            self.subjects += inside
            self.frame_of += [group] * len(inside)
        self.card_of = {
            key: card
            for card, one in enumerate(self.subjects)
            for key in (one.keys if isinstance(one, Group) else [one.key])
        }
        self.headings = _headings(self.subjects)
        self.links = links_between(self, wiring)
        self._lay_out({group: cards for group, cards in members.items() if cards}, tree.root)
        shape = ascii(([one.id for one in self.subjects], self.places))
        self.key = hashlib.blake2b(shape.encode(), digest_size=8).hexdigest()

    def _box(self, card: int, frame: int | None = None) -> Box:
        return Box(self.headings[card].width, CARD_HEIGHT, _PORT, frame)

    def _lay_out(self, members: dict[Group, range], root: Group) -> None:
        boxes: list[Box] = []
        self._box_of: list[int] = []
        self._inner: dict[int, tuple[Layout, range]] = {}
        own_edges: dict[Group, list[Pair]] = {group: [] for group in members}
        for origin, destination in self.links:
            if self.frame_of[origin] is self.frame_of[destination]:
                own_edges[self.frame_of[origin]].append((origin, destination))
        self._dense = {group for group, edges in own_edges.items() if len(edges) > _DENSE * len(members[group])}
        for number, (group, cards) in enumerate(members.items()):
            is_loose = group is root or len(cards) <= _MOST_LOOSE or len(self.subjects) <= 4 * _MOST_LOOSE
            if is_loose and group not in self._dense:
                self._box_of += range(len(boxes), len(boxes) + len(cards))
                boxes += [self._box(card, None if group is root else number) for card in cards]
                continue
            edges = [(origin - cards.start, destination - cards.start) for origin, destination in own_edges[group]]
            inner = lay_out_packed(list(map(self._box, cards)), [] if group in self._dense else edges)
            height = inner.height - TOP_MARGIN + geometry.FRAME_PADDING + _HEADER_ADDED
            self._inner[len(boxes)] = inner, cards
            self._box_of += [len(boxes)] * len(cards)
            boxes.append(Box(inner.width - 2 * _SIDE_TRIMMED, height, height // 2))
        self._routed = {(self._box_of[origin], self._box_of[destination]) for origin, destination in self.links}
        self.layout = lay_out_packed(boxes, self._routed)
        self._boxes = self.layout.boxes
        self.places = [self._place(card) for card in range(len(self.subjects))]
        self._moved = {box: inner.moved(*self._origin(box)) for box, (inner, _) in self._inner.items()}
        self.frames = {
            group: self.layout.frames.get(number) or self._boxes[self._box_of[cards.start]]
            for number, (group, cards) in enumerate(members.items())
            if group is not root
        }

    def _place(self, card: int) -> Rectangle:
        box = self._box_of[card]
        if box not in self._inner:
            return self._boxes[box]
        (inner, cards), (left, top) = self._inner[box], self._origin(box)
        x, y, width, _ = inner.boxes[card - cards.start]
        return Rectangle(left + x, top + y, width, CARD_HEIGHT)

    def _origin(self, box: int) -> Pair:
        return self._boxes[box].x - _SIDE_TRIMMED, self._boxes[box].y + _HEADER_ADDED

    def is_shared(self, origin: int, destination: int) -> bool:
        """Whether the edge's path ends at a frame, and not at its card."""
        start, end = self._box_of[origin], self._box_of[destination]
        return start != end and (start, end) in self._routed and (start in self._inner or end in self._inner)

    def is_dense(self, origin: int, destination: int) -> bool:
        """Whether the edge is one of too many within a group, which are drawn faintly, straight from card to card."""
        return self.frame_of[origin] is self.frame_of[destination] and self.frame_of[origin] in self._dense

    def path(self, origin: int, destination: int) -> str:
        start, end = self._box_of[origin], self._box_of[destination]
        if start != end and (start, end) in self._routed:
            return self.layout.path(
                start, end, *(box.y + box.height // 2 for box in (self._boxes[start], self._boxes[end]))
            )
        source, target = self.places[origin], self.places[destination]
        if start == end and (origin, destination) in self.links and not self.is_dense(origin, destination):
            first = self._inner[start][1].start
            return self._moved[start].path(origin - first, destination - first, source.y + _PORT, target.y + _PORT)
        # No lane was kept for it, as for an edge of another time.
        x, y, to_x, to_y = source.x + source.width, source.y + _PORT, target.x, target.y + _PORT
        return f"M{x} {y}{bend(x, y, to_x - ARROW, to_y)}L{to_x} {to_y}"


place = lru_cache(maxsize=16)(Placing)


def links_between(placing: Placing, wiring: Wiring) -> Counter[Pair]:
    """How many edges run from the datasets of one card to those of another."""
    card_of = placing.card_of
    pairs = Counter((card_of.get(source, -1), card_of.get(key, -1)) for source, key in wiring.edges())
    return Counter({pair: count for pair, count in pairs.items() if pair[0] != pair[1] and min(pair) >= 0})


def _headings(subjects: list[Group | DatasetRef]) -> list[Heading]:
    datasets = [Subject(one.id, "dataset", one.namespace, one.name) for one in subjects if isinstance(one, DatasetRef)]
    headings = subject_headings(datasets)
    groups = [one for one in subjects if isinstance(one, Group)]
    room = MAX_WIDTH - 2 * geometry.PADDING
    titles = clip_apart({one.name: printable(one.name) for one in groups}, room, geometry.TITLE_SIZE)
    for group in groups:
        needed = text_width(titles[group.name], geometry.TITLE_SIZE, bold=True) + 2 * geometry.PADDING
        headings[group.id] = Heading(titles[group.name], group.kind, width_for(needed))
    return [headings[one.id] for one in subjects]
