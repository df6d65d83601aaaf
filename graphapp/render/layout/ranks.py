"""Which column each box stands in."""

from collections.abc import Iterable
from math import isqrt

Pair = tuple[int, int]

MAX_LONE_IN_A_COLUMN = 5  # more boxes with no edge, such as a DAG's tasks, are set in a block


def assign_ranks(groups: list[int | None], edges: Iterable[Pair]) -> list[int]:
    """Columns such that an edge runs rightwards unless it closes a cycle. The ends of an edge never share one."""
    count = len(groups)
    successors: list[list[int]] = [[] for _ in range(count)]
    has_predecessor = [False] * count
    for origin, destination in edges:
        successors[origin].append(destination)
        has_predecessor[destination] = True

    order = _flow_order(successors, sorted(range(count), key=has_predecessor.__getitem__))
    place = {node: index for index, node in enumerate(order)}
    before: list[list[int]] = [[] for _ in range(count)]
    after: list[list[int]] = [[] for _ in range(count)]
    for origin in order:
        for destination in successors[origin]:
            left, right = (origin, destination) if place[origin] < place[destination] else (destination, origin)
            after[left].append(right)
            before[right].append(left)

    # Early, late, then early again: sources end up beside their readers, and all else beside what it is made from.
    ranks = [0] * count
    _pull_left(ranks, order, before)
    frame_ends: dict[int | None, int] = {}
    for group, rank in zip(groups, ranks, strict=True):
        if group is not None:
            frame_ends[group] = max(rank, frame_ends.get(group, 0))
    for node in reversed(order):
        if after[node]:  # it never goes so far that its frame would have to stretch
            ranks[node] = min(min(map(ranks.__getitem__, after[node])) - 1, frame_ends.get(groups[node], count))
    _pull_left(ranks, order, before)

    lone = [node for node in range(count) if not before[node] and not after[node]]
    if len(lone) > MAX_LONE_IN_A_COLUMN:
        columns = isqrt(len(lone) // 2) + 1
        for number, node in enumerate(lone):
            ranks[node] = number % columns
    return ranks


def _pull_left(ranks: list[int], order: list[int], before: list[list[int]]) -> None:
    for node in order:
        if before[node]:
            ranks[node] = max(map(ranks.__getitem__, before[node])) + 1


def _flow_order(successors: list[list[int]], roots: list[int]) -> list[int]:
    """Reverse post-order: only edges that close a cycle point backwards in it."""
    seen = [False] * len(successors)
    finished: list[int] = []
    for root in roots:
        if seen[root]:
            continue
        seen[root] = True
        stack = [(root, iter(successors[root]))]
        while stack:
            node, pending = stack[-1]
            for successor in pending:
                if not seen[successor]:
                    seen[successor] = True
                    stack.append((successor, iter(successors[successor])))
                    break
            else:
                finished.append(node)
                stack.pop()
    return finished[::-1]
