"""The items that take up room in the columns: boxes, lanes for long edges, and the borders of frames.

An item spans a range of columns at one height. So a long edge costs one item however far it goes, and runs straight.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphapp.render.geometry import FRAME_HEADER
from graphapp.render.layout.ranks import Pair

LANE_HEIGHT = 8  # edges from different rows of a card run side by side in its lane
CARD_CLEARANCE = 8
LANE_CLEARANCE = 3
FRAME_CLEARANCE = 6
# Ordering costs a step for each column that a lane crosses. Past this many for each box, the longest go over the top.
LANE_CELLS_PER_BOX = 16


class Box(NamedTuple):
    width: int
    height: int  # the room to keep for it
    port: int  # where edges usually attach, from its top
    group: int | None = None


@dataclass(slots=True)
class Bypass:
    """A lane above the whole drawing."""

    first: int
    last: int
    pairs: list[Pair]


class Grid:
    """Items are indexes into the lists below, and the boxes come first."""

    def __init__(self, boxes: Sequence[Box], ranks: list[int], pairs: Iterable[Pair]) -> None:
        self.first: list[int] = []
        self.last: list[int] = []
        self.above: list[int] = []  # room needed above and below the item's port
        self.below: list[int] = []
        self.group: list[int | None] = []
        self.left: list[list[int]] = []  # the items that it is joined to
        self.right: list[list[int]] = []
        self.lanes: dict[Pair, int] = {}
        self.bypasses: list[Bypass] = []
        self.borders: dict[int, Pair] = {}
        self.column_count = max(ranks, default=-1) + 1

        for box, rank in zip(boxes, ranks, strict=True):
            self._add(rank, rank, box.port + CARD_CLEARANCE, box.height - box.port + CARD_CLEARANCE, box.group)
        self._add_borders(boxes, ranks)
        self._add_edges(pairs, LANE_CELLS_PER_BOX * len(boxes))

        self.starting: list[list[int]] = [[] for _ in range(self.column_count)]
        self.ending: list[list[int]] = [[] for _ in range(self.column_count)]
        for item in range(len(self)):
            self.starting[self.first[item]].append(item)
            self.ending[self.last[item]].append(item)

    def __len__(self) -> int:
        return len(self.first)

    def _add(self, first: int, last: int, above: int, below: int, group: int | None) -> int:
        self.first.append(first)
        self.last.append(last)
        self.above.append(above)
        self.below.append(below)
        self.group.append(group)
        self.left.append([])
        self.right.append([])
        return len(self) - 1

    def _join(self, left: int, right: int) -> None:
        self.right[left].append(right)
        self.left[right].append(left)

    def _add_borders(self, boxes: Sequence[Box], ranks: list[int]) -> None:
        spans: dict[int, list[int]] = {}
        for box, rank in zip(boxes, ranks, strict=True):
            if box.group is not None:
                spans.setdefault(box.group, []).append(rank)
        for group, span in spans.items():
            top = self._add(min(span), max(span), FRAME_CLEARANCE, FRAME_HEADER, group)
            bottom = self._add(min(span), max(span), FRAME_CLEARANCE, FRAME_CLEARANCE, group)
            self.borders[group] = (top, bottom)

    def _frame_for_lane(self, left: int, right: int) -> int | None:
        """A lane runs inside the frame of either of its ends, if that frame is long enough."""
        for group in (self.group[right], self.group[left]):
            if group is not None:
                border = self.borders[group][0]
                if self.first[border] <= self.first[left] + 1 and self.first[right] - 1 <= self.last[border]:
                    return group
        return None

    def _add_edges(self, pairs: Iterable[Pair], cells: int) -> None:
        # The long edges of one box share a lane and leave it one by one, so a much-read table makes no thicket.
        bundles: dict[tuple[int, int | None], list[Pair]] = {}
        for left, right in pairs:
            if self.first[right] == self.first[left] + 1:
                self._join(left, right)
            else:
                bundles.setdefault((left, self._frame_for_lane(left, right)), []).append((left, right))

        spans = {
            key: (self.first[key[0]] + 1, max(self.first[right] for _, right in bundle) - 1)
            for key, bundle in bundles.items()
        }
        for key in sorted(bundles, key=lambda key: spans[key][1] - spans[key][0]):
            (left, group), (first, last) = key, spans[key]
            cells -= last - first + 1
            if cells < 0:
                self.bypasses.append(Bypass(first, last, bundles[key]))
                continue
            lane = self._add(first, last, LANE_CLEARANCE, LANE_HEIGHT + LANE_CLEARANCE, group)
            self._join(left, lane)
            for pair in bundles[key]:
                self._join(lane, pair[1])
                self.lanes[pair] = lane
