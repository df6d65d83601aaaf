"""A finished layout: where the boxes and frames stand, and the path of any edge between them.

Edges bend only in the gutters between columns and cross a column only in a lane, so none can touch a box.
"""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from graphapp.render.geometry import FRAME_PADDING, MARGIN
from graphapp.render.layout.grid import CARD_CLEARANCE, LANE_CLEARANCE, LANE_HEIGHT, Box, Bypass, Grid
from graphapp.render.layout.heights import assign_heights
from graphapp.render.layout.order import Columns, order_columns
from graphapp.render.layout.ranks import Pair, assign_ranks
from graphapp.util.deadline_check import check_deadline

MIN_GUTTER = 56  # two +N chips fit face to face
MAX_GUTTER = 240
DROP_PER_GUTTER_PIXEL = 12  # steep edges get a wider gutter
ARROW = 7  # an edge ends level for the length of its arrowhead
BACK_OFFSET = 7  # keeps an edge that runs leftwards off the one that runs rightwards
LOOP_REACH = 34
TRACK = 4
TOP_MARGIN = 28
UNLIMITED = 1 << 30


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int  # for a box, all the room down to the next item


@dataclass
class Layout:
    boxes: list[Rectangle] = field(default_factory=list)
    frames: dict[int, Rectangle] = field(default_factory=dict)
    width: int = 2 * MARGIN
    height: int = 2 * TOP_MARGIN
    ranks: list[int] = field(default_factory=list)
    column_sides: list[Pair] = field(default_factory=list)
    lane_heights: dict[Pair, int] = field(default_factory=dict)

    def moved(self, left: int, top: int) -> "Layout":
        """Its paths, for when it is drawn within another."""
        sides = [(start + left, end + left) for start, end in self.column_sides]
        lanes = {pair: y + top for pair, y in self.lane_heights.items()}
        return Layout(ranks=self.ranks, column_sides=sides, lane_heights=lanes)

    def runs_back(self, origin: int, destination: int) -> bool:
        return self.ranks[destination] < self.ranks[origin]

    def takes_lane(self, origin: int, destination: int) -> bool:
        return self.ranks[destination] > self.ranks[origin] + 1

    def path(self, origin: int, destination: int, start_y: int, end_y: int, track: int = 0) -> str:
        """SVG path data for one of the edges laid out. Edges on different tracks stay apart in a shared lane."""
        if origin == destination:
            return _loop(self.column_sides[self.ranks[origin]][1], start_y, end_y)
        back = self.runs_back(origin, destination)
        step, leave, enter = (-1, 0, 1) if back else (1, 1, 0)
        if back:
            start_y, end_y = start_y + BACK_OFFSET, end_y + BACK_OFFSET
        sides, first, last = self.column_sides, self.ranks[origin], self.ranks[destination]
        x, y, end_x = sides[first][leave], start_y, sides[last][enter]
        path = f"M{x} {y}"
        if first + step != last:
            lane_y = self.lane_heights[(destination, origin) if back else (origin, destination)]
            lane_y += BACK_OFFSET if back else min(track * TRACK, LANE_HEIGHT)
            path += bend(x, y, sides[first + step][enter], lane_y)
            x, y = sides[last - step][leave], lane_y
            path += f"L{x} {y}"
        return f"{path}{bend(x, y, end_x - step * ARROW, end_y)}L{end_x} {end_y}"

    def side_path(self, origin: int, destination: int, start_y: int, end_y: int) -> str:
        """As `path`, for a second kind of edge: it keeps to the far side of a lane, and ends at the very heights."""
        lift = BACK_OFFSET if self.runs_back(origin, destination) else 0
        return self.path(origin, destination, start_y - lift, end_y - lift, LANE_HEIGHT // TRACK)


def bend(x: int, y: int, to_x: int, to_y: int) -> str:
    middle = (x + to_x) // 2
    return "" if y == to_y else f"C{middle} {y} {middle} {to_y} {to_x} {to_y}"


def _loop(x: int, start_y: int, end_y: int) -> str:
    if start_y == end_y:
        start_y, end_y = start_y - BACK_OFFSET, end_y + BACK_OFFSET
    far = x + LOOP_REACH
    return f"M{x} {start_y}C{far} {start_y} {far} {end_y} {x + ARROW} {end_y}L{x} {end_y}"


def lay_out(boxes: Sequence[Box], edges: Collection[Pair], gutter: int = 0) -> Layout:
    """Boxes in one column get the width of its widest. An edge may be drawn in either direction once laid out."""
    if not boxes:
        return Layout()
    between = sorted({edge for edge in edges if edge[0] != edge[1]})
    ranks = assign_ranks([box.group for box in boxes], between)
    grid = Grid(boxes, ranks, sorted({(a, b) if ranks[a] < ranks[b] else (b, a) for a, b in between}))
    columns = order_columns(grid)
    heights = assign_heights(grid, columns)

    levels = _bypass_levels(grid.bypasses)
    pitch = LANE_HEIGHT + LANE_CLEARANCE
    top = TOP_MARGIN + pitch * (max(levels, default=-1) + 1)
    shift = top - min(y - above for y, above in zip(heights, grid.above, strict=True))
    heights = [y + shift for y in heights]
    lane_heights = {pair: heights[lane] for pair, lane in grid.lanes.items()}
    for bypass, level in zip(grid.bypasses, levels, strict=True):
        lane_heights.update(dict.fromkeys(bypass.pairs, top - pitch * (level + 1)))

    sides = _column_sides(boxes, grid, heights, max(gutter, MIN_GUTTER))
    frames = {}
    for group, (upper, lower) in grid.borders.items():
        left, right = sides[grid.first[upper]][0] - FRAME_PADDING, sides[grid.last[upper]][1] + FRAME_PADDING
        frames[group] = Rectangle(left, heights[upper], right - left, heights[lower] - heights[upper])
    return Layout(
        boxes=_place_boxes(boxes, grid, columns, heights, sides),
        frames=frames,
        width=sides[-1][1] + MARGIN,
        height=max(heights) + LANE_HEIGHT + TOP_MARGIN,
        ranks=ranks,
        column_sides=sides,
        lane_heights=lane_heights,
    )


def _bypass_levels(bypasses: list[Bypass]) -> list[int]:
    """Bypasses share a level when a whole column lies between them."""
    levels = [0] * len(bypasses)
    in_use: list[Pair] = []
    for index in sorted(range(len(bypasses)), key=lambda index: bypasses[index].first):
        check_deadline()
        free = in_use and in_use[0][0] + 1 < bypasses[index].first
        levels[index] = heapq.heappop(in_use)[1] if free else len(in_use)
        heapq.heappush(in_use, (bypasses[index].last, levels[index]))
    return levels


def _column_sides(boxes: Sequence[Box], grid: Grid, heights: list[int], gutter: int) -> list[Pair]:
    sides: list[Pair] = []
    least = gutter + (FRAME_PADDING if grid.borders else 0)
    for items in grid.starting:
        drop = max((abs(heights[item] - heights[other]) for item in items for other in grid.left[item]), default=0)
        left = sides[-1][1] + min(MAX_GUTTER, least + drop // DROP_PER_GUTTER_PIXEL) if sides else MARGIN
        sides.append((left, left + max((boxes[item].width for item in items if item < len(boxes)), default=0)))
    return sides


def _place_boxes(
    boxes: Sequence[Box], grid: Grid, columns: Columns, heights: list[int], sides: list[Pair]
) -> list[Rectangle]:
    floors = {
        upper: heights[lower] - grid.above[lower] - CARD_CLEARANCE
        for column in columns
        for upper, lower in pairwise(column)
        if upper < len(boxes)
    }
    placed = []
    for index, box in enumerate(boxes):
        (left, right), y = sides[grid.first[index]], heights[index] - box.port
        placed.append(Rectangle(left, y, right - left, floors.get(index, UNLIMITED) - y))
    return placed
