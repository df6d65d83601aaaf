"""Lays out entities with a plate of figures on each edge.

A card and the stack of plates to its right are one box of the layout, so no plate can cover a card or another plate.
"""

import hashlib
from functools import lru_cache
from typing import NamedTuple

from graphapp.render import geometry
from graphapp.render.layout import Box, Rectangle, lay_out
from graphapp.render.layout.ranks import assign_ranks
from graphapp.render.layout.result import ARROW, BACK_OFFSET, bend

_FAN = 22  # between a card and its plates
_GAP = 17  # between plates, with room for a badge


class Connection(NamedTuple):
    origin: int
    destination: int
    plate_height: int


class Placing:
    """It is shared between requests, so nothing changes it once it is made."""

    def __init__(self, count: int, card_width: int, edges: tuple[Connection, ...]) -> None:
        pairs = sorted({(edge.origin, edge.destination) for edge in edges})
        ranks = assign_ranks([None] * count, [pair for pair in pairs if pair[0] != pair[1]])
        stacks: list[list[int]] = [[] for _ in range(count)]
        for number, edge in enumerate(edges):
            stacks[min(edge.origin, edge.destination, key=ranks.__getitem__)].append(number)
        heights = [sum(edges[number].plate_height + _GAP for number in stack) - _GAP for stack in stacks]
        boxes = []
        for stack, height in zip(stacks, heights, strict=True):
            room = max(height, geometry.HEADER_HEIGHT)
            boxes.append(Box(card_width + (_FAN + geometry.PLATE_WIDTH) * bool(stack), room, room // 2))

        self.layout = lay_out(boxes, pairs)
        self.key = hashlib.blake2b(ascii((boxes, edges)).encode(), digest_size=8).hexdigest()
        self._middles = [place.y + box.port for place, box in zip(self.layout.boxes, boxes, strict=True)]
        self.cards = [
            Rectangle(place.x, middle - geometry.HEADER_HEIGHT // 2, card_width, geometry.HEADER_HEIGHT)
            for place, middle in zip(self.layout.boxes, self._middles, strict=True)
        ]
        self.plates: dict[int, Rectangle] = {}
        for owner, stack in enumerate(stacks):
            x, y = self.cards[owner].x + card_width + _FAN, self._middles[owner] - heights[owner] // 2
            for number in sorted(stack, key=lambda number: self._heading(owner, edges[number])):
                self.plates[number] = Rectangle(x, y, geometry.PLATE_WIDTH, edges[number].plate_height)
                y += edges[number].plate_height + _GAP
        self.paths = [self._path(edge, self.plates[number]) for number, edge in enumerate(edges)]

    def _heading(self, owner: int, edge: Connection) -> int:
        """The height that the edge makes for, by which plates are stacked so that edges do not cross."""
        other = edge.origin + edge.destination - owner
        return self.layout.lane_heights.get((owner, other), self._middles[other])

    def _path(self, edge: Connection, plate: Rectangle) -> str:
        origin, destination, layout = edge.origin, edge.destination, self.layout
        card_side, plate_y = plate.x - _FAN, plate.y + plate.height // 2
        if origin != destination and not layout.runs_back(origin, destination):
            start_y = self._middles[origin]
            onward = layout.path(origin, destination, plate_y, self._middles[destination])
            return f"M{card_side} {start_y}{bend(card_side, start_y, plate.x, plate_y)}L{onward[1:]}"
        end_y = self._middles[destination] + 2 * BACK_OFFSET
        ending = f"L{plate.x} {plate_y}{bend(plate.x, plate_y, card_side + ARROW, end_y)}L{card_side} {end_y}"
        if origin == destination:
            return f"M{card_side} {self._middles[origin]}{ending}"
        return layout.side_path(origin, destination, self._middles[origin] + 2 * BACK_OFFSET, plate_y) + ending


place = lru_cache(maxsize=16)(Placing)
