"""The top-to-bottom order in each column, by barycentre sweeps from several starts."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import inf

from graphapp.render.layout.grid import Grid
from graphapp.util.deadline_check import check_deadline

Columns = list[list[int]]

SWEEPS_PER_START = 6
MAX_SWEEPS = 72
MIN_SWEEPS = 4
# Effort is counted in items and never in seconds, so that every machine draws the same picture.
ITEM_VISITS = 12_000


class Gutter:
    """The space between a column and the next one, which some items pass straight through."""

    def __init__(self, grid: Grid, columns: Columns, right_column: int, left_places: dict[int, int]) -> None:
        self.grid = grid
        self.column = right_column
        self.left = left_places
        self.right = places(columns[right_column])
        self._ended = sorted(map(self.left.__getitem__, grid.ending[right_column - 1]))
        self._started = sorted(map(self.right.__getitem__, grid.starting[right_column]))

    def links(self) -> Iterator[tuple[int, int, int]]:
        """Each link's two items, and how many of the passing items it crosses."""
        grid = self.grid
        for right in grid.starting[self.column]:
            passing_right = self.right[right] - bisect_left(self._started, self.right[right])
            for left in grid.left[right]:
                passed = passing_right - self.left[left] + bisect_left(self._ended, self.left[left])
                if passed > 0 and grid.last[left] >= self.column:
                    passed -= 1  # a branch does not cross its own lane
                yield left, right, abs(passed)


def places(column: list[int]) -> dict[int, int]:
    return dict(zip(column, range(len(column)), strict=True))


def gutters(grid: Grid, columns: Columns) -> Iterator[Gutter]:
    left_places = places(columns[0])
    for column in range(1, len(columns)):
        check_deadline()
        gutter = Gutter(grid, columns, column, left_places)
        yield gutter
        left_places = gutter.right


def order_columns(grid: Grid) -> Columns:
    """Items that share several columns keep one order in all of them, and a frame holds only its members."""
    best: Columns = []
    fewest = inf
    columns: Columns = []
    for sweep in range(max(MIN_SWEEPS, min(MAX_SWEEPS, ITEM_VISITS // len(grid)))):
        start, step = divmod(sweep, SWEEPS_PER_START)
        if step == 0:
            columns = _first_order(grid, start)
        _sweep(grid, columns, rightwards=(start + step) % 2 == 0)
        crossings = _count_crossings(grid, columns)
        if crossings < fewest:
            best, fewest = list(columns), crossings
        if crossings == 0:
            break
    return _lone_boxes_aside(grid, best)


def _lone_boxes_aside(grid: Grid, columns: Columns) -> Columns:
    """Boxes with no edge and no frame go below the rest, but the first box of all goes above."""
    sides = {
        item: item or -1
        for item in range(len(grid))
        if not grid.left[item] and not grid.right[item] and grid.group[item] is None
    }
    return [sorted(column, key=lambda item: sides.get(item, 0)) for column in columns] if sides else columns


def _first_order(grid: Grid, start: int) -> Columns:
    """Depth-first order, which keeps branches together. Later starts shuffle where the walk goes first."""
    shuffler = random.Random(start)
    columns: Columns = [[] for _ in range(grid.column_count)]
    seen = [False] * len(grid)
    stack = sorted(range(len(grid)), key=grid.first.__getitem__)[::-1]
    if start > 1:
        shuffler.shuffle(stack)
    while stack:
        item = stack.pop()
        if seen[item]:
            continue
        seen[item] = True
        for column in columns[grid.first[item] : grid.last[item] + 1]:
            column.append(item)
        neighbours = grid.left[item] + grid.right[item]
        if start > 1:
            shuffler.shuffle(neighbours)
        stack.extend(reversed(neighbours))
    return columns


def _sweep(grid: Grid, columns: Columns, rightwards: bool) -> None:
    behind, ahead, entering = (
        (grid.left, grid.right, grid.starting) if rightwards else (grid.right, grid.left, grid.ending)
    )
    passed: dict[int, int] = {}
    for index in range(len(columns)) if rightwards else reversed(range(len(columns))):
        check_deadline()
        keys: dict[int, float] = dict(passed)
        loose = []
        for item in entering[index]:
            # A lane's branches join it in other columns than this one.
            pulls = [passed[other] for other in behind[item] if other in passed]
            if pulls:
                keys[item] = sum(pulls) / len(pulls)
            else:
                loose.append(item)
        if not passed:
            keys.update(places(columns[index]))
        elif loose:
            _key_loose_items(loose, keys, columns[index], behind, ahead)
        if grid.borders:
            columns[index] = _sort_with_frames(grid, columns[index], keys, passed)
        else:
            columns[index] = sorted(columns[index], key=keys.__getitem__)
        passed = places(columns[index])


def _key_loose_items(
    loose: list[int], keys: dict[int, float], column: list[int], behind: list[list[int]], ahead: list[list[int]]
) -> None:
    """Nothing behind them pulls at these, so they go beside their fellow inputs, or else stay where they were."""
    fellows = {
        reader: [keys[fellow] for fellow in behind[reader] if fellow in keys]
        for reader in {reader for item in loose for reader in ahead[item]}
    }
    centres = {reader: sum(pulls) / len(pulls) for reader, pulls in fellows.items() if pulls}
    for item in loose:
        pulls = [centres[reader] for reader in ahead[item] if reader in centres]
        if pulls:
            keys[item] = sum(pulls) / len(pulls)
    previous = -1.0
    for item in column:
        previous = keys.setdefault(item, previous)


def _sort_with_frames(grid: Grid, column: list[int], keys: dict[int, float], passed: dict[int, int]) -> list[int]:
    members: dict[int, list[int]] = {}
    blocks: list[tuple[float, list[int]]] = []
    for item in column:
        group = grid.group[item]
        if group is None:
            blocks.append((keys[item], [item]))
        elif item not in grid.borders[group]:
            members.setdefault(group, []).append(item)
        else:
            members.setdefault(group, [])
    for group, items in members.items():
        top, bottom = grid.borders[group]
        pulls = [passed[top], passed[bottom]] if top in passed else [keys[item] for item in items]
        blocks.append((sum(pulls) / len(pulls), [top, *sorted(items, key=keys.__getitem__), bottom]))
    blocks.sort(key=lambda block: block[0])
    return [item for _, block in blocks for item in block]


def _count_crossings(grid: Grid, columns: Columns) -> int:
    crossings = 0
    for gutter in gutters(grid, columns):
        ends = []
        for left, right, passed in gutter.links():
            crossings += passed
            ends.append((gutter.left[left], gutter.right[right]))
        reached: list[int] = []
        for _, place in sorted(ends):
            index = bisect_right(reached, place)
            crossings += len(reached) - index
            reached.insert(index, place)
    return crossings
