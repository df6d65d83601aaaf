"""The height of each item's port: Brandes and Köpf's four alignments, balanced, then settled."""

from itertools import pairwise

from graphapp.render.layout.grid import Grid
from graphapp.render.layout.order import Columns, gutters
from graphapp.util.deadline_check import check_deadline

Stacking = list[tuple[int, int, int]]  # an item, the one below it, and the least distance between their ports
Choices = list[list[tuple[int, list[tuple[int, int]]]]]  # by gutter: an item, and the place and item of its partners

SETTLING_PASSES = 6
SETTLING_VISITS = 16_000
SNAP = 20  # a smaller step in an edge looks like a mistake


def assign_heights(grid: Grid, columns: Columns) -> list[int]:
    neighbours = {pair for column in columns for pair in pairwise(column)}
    stacking = [(upper, lower, grid.below[upper] + grid.above[lower]) for upper, lower in sorted(neighbours)]
    upturned = [(lower, upper, distance) for upper, lower, distance in stacking]

    drafts = []
    for choices in _straight_choices(grid, columns):
        drafts.append(_pack(_align(len(grid), choices, 1), stacking))
        drafts.append([-y for y in _pack(_align(len(grid), choices, -1), upturned)])
    # Centre the drafts on each other. The mean of the two middle values keeps every distance that they all keep.
    shifts = [sum(draft) // len(draft) for draft in drafts]
    centred = [[y - shift for y in draft] for draft, shift in zip(drafts, shifts, strict=True)]
    heights = [sum(sorted(values)[1:3]) // 2 for values in zip(*centred, strict=True)]

    settler = _Settler(grid, heights, stacking)
    for _ in range(max(1, min(SETTLING_PASSES, SETTLING_VISITS // len(grid)))):
        check_deadline()
        if not settler.settle():
            break
    settler.tighten_frames()
    return heights


def _straight_choices(grid: Grid, columns: Columns) -> tuple[Choices, Choices]:
    """The links that could be level, as seen going right and as seen going left."""
    rightwards: Choices = []
    leftwards: Choices = []
    for gutter in gutters(grid, columns):
        by_right: dict[int, list[tuple[int, int]]] = {}
        by_left: dict[int, list[tuple[int, int]]] = {}
        for left, right, passed in gutter.links():
            if not passed and grid.last[left] < gutter.column:
                by_right.setdefault(right, []).append((gutter.left[left], left))
                by_left.setdefault(left, []).append((gutter.right[right], right))
        for choices, partners, place in ((rightwards, by_right, gutter.right), (leftwards, by_left, gutter.left)):
            choices.append([(item, _medians(partners[item])) for item in sorted(partners, key=place.__getitem__)])
    return rightwards, leftwards[::-1]


def _medians(partners: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted(partners)[(len(partners) - 1) // 2 : len(partners) // 2 + 1]


def _align(count: int, choices: Choices, step: int) -> list[int]:
    """Chains items to a median neighbour, from the top (step 1) or the bottom. Gives each item's chain."""
    chain = list(range(count))
    for gutter in choices:
        taken = -count
        for item, partners in gutter[::step]:
            for place, partner in partners[::step]:
                if place * step > taken:
                    chain[item], taken = chain[partner], place * step
                    break
    return chain


def _pack(chain: list[int], stacking: Stacking) -> list[int]:
    check_deadline()
    lowers: list[list[tuple[int, int]]] = [[] for _ in chain]
    waiting = [0] * len(chain)
    for upper, lower, distance in stacking:
        lowers[chain[upper]].append((chain[lower], distance))
        waiting[chain[lower]] += 1
    heights = [0] * len(chain)
    ready = [item for item, count in enumerate(waiting) if not count and lowers[item]]
    for upper in ready:
        for lower, distance in lowers[upper]:
            if heights[lower] < heights[upper] + distance:
                heights[lower] = heights[upper] + distance
            waiting[lower] -= 1
            if not waiting[lower]:
                ready.append(lower)
    for upper in reversed(ready):
        if lowers[upper]:
            heights[upper] = min([heights[lower] - distance for lower, distance in lowers[upper]])
    return [heights[root] for root in chain]


class _Settler:
    """Slides each level stretch of items towards its neighbours, as far as the room around it allows."""

    def __init__(self, grid: Grid, heights: list[int], stacking: Stacking) -> None:
        self.grid = grid
        self.heights = heights
        self.joined = [left + right for left, right in zip(grid.left, grid.right, strict=True)]
        self.uppers: list[list[tuple[int, int]]] = [[] for _ in heights]
        self.lowers: list[list[tuple[int, int]]] = [[] for _ in heights]
        for upper, lower, distance in stacking:
            self.lowers[upper].append((lower, distance))
            self.uppers[lower].append((upper, distance))

    def settle(self) -> bool:
        self.tighten_frames()
        heights, moved = self.heights, False
        seen: set[int] = set()
        for item in range(len(heights)):
            if item in seen:
                continue
            seen.add(item)
            level, stretch, pulls = heights[item], [item], []
            for member in stretch:
                for other in self.joined[member]:
                    if heights[other] != level:
                        pulls.append(heights[other] - level)
                    elif other not in seen:
                        seen.add(other)
                        stretch.append(other)
            if pulls and (shift := self._allowed(stretch, _wanted_shift(sorted(pulls)))):
                moved = True
                for member in stretch:
                    heights[member] += shift
        return moved

    def _allowed(self, stretch: list[int], shift: int) -> int:
        heights = self.heights
        if shift > 0:
            room = [heights[low] - gap - heights[item] for item in stretch for low, gap in self.lowers[item]]
            return min([shift, *room])
        room = [heights[high] + gap - heights[item] for item in stretch for high, gap in self.uppers[item]]
        return max([shift, *room])

    def tighten_frames(self) -> None:
        heights = self.heights
        for top, bottom in self.grid.borders.values():
            heights[top] = min(heights[lower] - distance for lower, distance in self.lowers[top])
            heights[bottom] = max(heights[upper] + distance for upper, distance in self.uppers[bottom])


def _wanted_shift(pulls: list[int]) -> int:
    low, high = pulls[(len(pulls) - 1) // 2], pulls[len(pulls) // 2]
    nearest = min(low, high, key=abs)
    return 0 if low < 0 < high and abs(nearest) > SNAP else nearest
