"""Which groups are open, and so which cards the map has."""

from collections.abc import Collection, Iterable

from graphapp.render.map.tree import Group, Tree

ALL_GROUPS = "all"
# The map opens by itself, level by level, while it keeps to this many cards...
AT_A_GLANCE = 48
# ...and towards an incident's datasets while it keeps to this many.
_WITH_A_SPREAD = 120


class Opening:
    def __init__(self, tree: Tree, closed: Collection[str], most_cards: int) -> None:
        self.tree = tree
        self.groups = {tree.root}
        self.cards = _children(tree.root)
        self.truncated = False
        self._closed = closed
        self._most = most_cards

    def open_at_a_glance(self) -> None:
        level = self.tree.root.groups
        while level and self.cards + sum(_children(group) - 1 for group in level) <= min(AT_A_GLANCE, self._most):
            for group in level:
                self._open(group, self._most)
            level = [inner for group in level for inner in group.groups]
        while len(level) == 1 and self.cards == 1:
            self._open(level[0], self._most)
            level = level[0].groups
        self._close_as_asked()

    def open_towards(self, dataset_keys: Iterable[int]) -> None:
        """Level by level, so that a wide spread shows whole."""
        paths = [self.tree.group_of[key].ancestry() for key in dataset_keys if key in self.tree.group_of]
        for depth in range(max(map(len, paths), default=0)):
            for group in dict.fromkeys(path[depth] for path in paths if len(path) > depth):
                self._open(group, min(_WITH_A_SPREAD, self._most))
        self._close_as_asked()

    def open_as_asked(self, ids: Collection[str], shown_key: int | None) -> None:
        """An id that no group has any longer opens nothing."""
        by_id = self.tree.by_id
        wanted = list(by_id.values()) if ALL_GROUPS in ids else [by_id[one] for one in sorted(ids) if one in by_id]
        for group in wanted:
            self.truncated |= not all(self._open(outer, self._most) for outer in group.ancestry())
        self._close_as_asked()
        if shown_key in self.tree.group_of:
            for group in self.tree.group_of[shown_key].ancestry():
                self._open(group, None)

    def _open(self, group: Group, most: int | None) -> bool:
        if group not in self.groups:
            cards = self.cards + _children(group) - 1
            if group.parent not in self.groups or (most is not None and cards > most):
                return False
            self.groups.add(group)
            self.cards = cards
        return True

    def _close_as_asked(self) -> None:
        closing = {group for group in self.groups if any(outer.id in self._closed for outer in group.ancestry())}
        self.groups -= closing
        self.cards -= sum(_children(group) - 1 for group in closing)


def _children(group: Group) -> int:
    return len(group.groups) + len(group.datasets)
