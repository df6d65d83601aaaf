"""Which column each box stands in."""

from collections.abc import Iterable
from math import isqrt

Pair = tuple[int, int]

MAX_LONE_IN_A_COLUMN = 5  # more boxes with no edge, such as a DAG's tasks, are set in a block


def assign_ranks(count: int, edges: Iterable[Pair]) -> list[int]:
    """Columns such that an edge runs rightwards unless it closes a cycle. The ends of an edge never share one."""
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
    for walk, neighbours, pick, step in (
        (order, before, max, 1),
        (order[::-1], after, min, -1),
        (order, before, max, 1),
    ):
        for node in walk:
            if neighbours[node]:
                ranks[node] = pick(map(ranks.__getitem__, neighbours[node])) + step

    lone = [node for node in range(count) if not before[node] and not after[node]]
    if len(lone) > MAX_LONE_IN_A_COLUMN:
        columns = isqrt(len(lone) // 2) + 1
        for number, node in enumerate(lone):
            ranks[node] = number % columns
    return ranks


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
