"""Lays out unconnected parts one by one, and packs them into about the shape of a screen."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import sqrt

import networkx as nx

from graphapp.render.geometry import MARGIN
from graphapp.render.layout.grid import Box
from graphapp.render.layout.ranks import Pair
from graphapp.render.layout.result import TOP_MARGIN, Layout, Rectangle, lay_out

_ASPECT = 2


def lay_out_packed(boxes: Sequence[Box], edges: Collection[Pair]) -> Layout:
    """As `lay_out`, which would stack the parts in one tall column. Parts of one height keep their order."""
    parts = [(members, _lay_out_part(boxes, members, own)) for members, own in _parts(boxes, edges)]
    parts.sort(key=lambda part: -part[1].height)
    tallest = sqrt(sum(part.width * part.height for _, part in parts) / _ASPECT)
    whole = Layout(boxes=[Rectangle(0, 0, 0, 0)] * len(boxes), ranks=[0] * len(boxes))
    left = top = 0
    for members, part in parts:
        if top and top + part.height > max(tallest, whole.height):
            left, top = whole.width - MARGIN, 0
        _add(whole, part, members, left, top)
        top += part.height - TOP_MARGIN
    return whole


def _parts(boxes: Sequence[Box], edges: Collection[Pair]) -> list[tuple[list[int], list[Pair]]]:
    """The boxes and the edges of each. The boxes of a frame stay together."""
    joined = nx.utils.UnionFind(range(len(boxes)))
    first_of_frame: dict[int, int] = {}
    for index, box in enumerate(boxes):
        joined.union(index, index if box.group is None else first_of_frame.setdefault(box.group, index))
    for edge in edges:
        joined.union(*edge)
    parts: dict[int, tuple[list[int], list[Pair]]] = defaultdict(lambda: ([], []))
    for index in range(len(boxes)):
        parts[joined[index]][0].append(index)
    for edge in edges:
        parts[joined[edge[0]]][1].append(edge)
    return list(parts.values())


def _lay_out_part(boxes: Sequence[Box], members: list[int], edges: list[Pair]) -> Layout:
    own = {index: place for place, index in enumerate(members)}
    part = lay_out([boxes[index] for index in members], [(own[origin], own[end]) for origin, end in edges])
    part.boxes = [place._replace(height=boxes[index].height) for place, index in zip(part.boxes, members, strict=True)]
    part.height = max(part.height, *(place.y + place.height + TOP_MARGIN for place in part.boxes))
    return part


def _add(whole: Layout, part: Layout, members: list[int], left: int, top: int) -> None:
    def moved(place: Rectangle) -> Rectangle:
        return place._replace(x=place.x + left, y=place.y + top)

    for index, place, rank in zip(members, part.boxes, part.ranks, strict=True):
        whole.boxes[index], whole.ranks[index] = moved(place), rank + len(whole.column_sides)
    paths = part.moved(left, top)
    whole.column_sides += paths.column_sides
    whole.lane_heights |= {(members[a], members[b]): y for (a, b), y in paths.lane_heights.items()}
    whole.frames |= {number: moved(frame) for number, frame in part.frames.items()}
    whole.width, whole.height = max(whole.width, left + part.width), max(whole.height, top + part.height)
