"""The groups of the map, one within another. No group has more children than a screen can show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Literal
from urllib.parse import quote

from graphapp.lineage.estate.wiring import Wiring
from graphapp.render.cards.labels import host_of, system_of
from graphapp.render.short_names import split_name
from graphapp.store.facts import DatasetRef

Grouping = Literal["system", "owner", "tag"]

MOST_CHILDREN = 96
_FEW = 24  # an owner's or a tag's datasets are not divided by system unless they are more
_DEEPEST = 8
_UNLABELLED = {"owner": "No owner", "tag": "No tag"}


@dataclass(eq=False)
class Group:
    id: str
    name: str
    kind: str  # what it is a group of, for its card: a system's kind, "owner", "folder"
    parent: "Group | None" = None
    groups: list["Group"] = field(default_factory=list)
    datasets: list[DatasetRef] = field(default_factory=list)  # its own, and not those of its groups
    keys: list[int] = field(default_factory=list)  # of all the datasets within it

    def ancestry(self) -> list["Group"]:
        """From the outermost down to itself, without the root."""
        return [*self.parent.ancestry(), self] if self.parent else []


class Tree:
    def __init__(self, wiring: Wiring, grouping: Grouping, labels: Mapping[int, tuple[str, ...]]) -> None:
        self.root = Group("", "", "")
        self.by_id: dict[str, Group] = {}
        self.group_of: dict[int, Group] = {}
        datasets = sorted((one.dataset for one in wiring.values()), key=lambda one: (one.name, one.namespace))
        if grouping == "system":
            self._divide(self.root, [(one, _path(one)) for one in datasets], 0)
        else:
            by_label: dict[str, list[DatasetRef]] = defaultdict(list)
            for one in datasets:
                by_label[", ".join(sorted(labels.get(one.key, ())))].append(one)
            for label, members in sorted(by_label.items()):
                group = self._add(self.root, f"{grouping}={_quoted(label)}", label or _UNLABELLED[grouping], grouping)
                self._divide(group, [(one, _path(one) if len(members) > _FEW else ()) for one in members], 0)
        self._finish(self.root)

    def _add(self, parent: Group, step: str, name: str, kind: str) -> Group:
        group = Group(f"{parent.id or 'group:map'}/{step}", name, kind, parent)
        parent.groups.append(group)
        self.by_id[group.id] = group
        return group

    def _divide(self, group: Group, members: Sequence[tuple[DatasetRef, tuple[str, ...]]], depth: int) -> None:
        parts: dict[str, list[tuple[DatasetRef, tuple[str, ...]]]] = defaultdict(list)
        for member in members:
            if len(member[1]) > depth:
                parts[member[1][depth]].append(member)
            else:
                group.datasets.append(member[0])
        if depth and len(parts) == 1 and not group.datasets:
            # A folder that holds only one folder is not worth a click.
            (step,) = parts
            group.name += f" / {step}"
            self._divide(group, members, depth + 1)
            return
        for step, inside in sorted(parts.items()):
            name, kind = (step, group.kind) if depth else (host_of(step) or step, system_of(step))
            self._divide(self._add(group, _quoted(step), name, kind), inside, depth + 1)

    def _finish(self, group: Group) -> None:
        if len(group.groups) + len(group.datasets) > MOST_CHILDREN:
            self._split_by_alphabet(group)
        for inner in group.groups:
            self._finish(inner)
        self.group_of.update((one.key, group) for one in group.datasets)
        group.keys = [*(one.key for one in group.datasets), *(key for inner in group.groups for key in inner.keys)]

    def _split_by_alphabet(self, group: Group) -> None:
        children: list[Group | DatasetRef] = [*group.groups, *group.datasets]
        if len(group.groups) <= MOST_CHILDREN // 2:
            children = list(group.datasets)
        else:
            group.groups = []
        group.datasets = []
        for number, some in enumerate(_even_parts(children, MOST_CHILDREN // 2), 1):
            first, last = (
                one.name if isinstance(one, Group) else split_name(one.name).core for one in (some[0], some[-1])
            )
            part = self._add(group, f"part={number}", f"{first} to {last}", group.kind)
            for child in some:
                if isinstance(child, Group):
                    child.parent = part
                    part.groups.append(child)
                else:
                    part.datasets.append(child)


def _even_parts(children: list[Group | DatasetRef], most_parts: int) -> Iterator[list[Group | DatasetRef]]:
    size = ceil(len(children) / min(most_parts, ceil(len(children) / MOST_CHILDREN)))
    return (children[start : start + size] for start in range(0, len(children), size))


def _path(dataset: DatasetRef) -> tuple[str, ...]:
    return (dataset.namespace, *split_name(dataset.name).path[:_DEEPEST])


def _quoted(name: str) -> str:
    return quote(name, safe=":@ ")
