"""Which group each card belongs to."""

from typing import NamedTuple

from graphapp.render.cards.contents import Subject, Topology
from graphapp.render.cards.options import Grouping
from graphapp.render.short_names import schema_of


class Group(NamedTuple):
    id: str
    namespace: str
    name: str


def assign_groups(topology: Topology, grouping: Grouping) -> dict[str, Group]:
    """One kind of card is grouped by what it is. The other follows it, so that a step and its output stay together."""
    if grouping == "none":
        return {}
    leading = "job" if grouping == "parent" else "dataset"
    groups = {
        subject.id: group
        for subject in topology.subjects
        if subject.kind == leading and (group := _own_group(subject, grouping))
    }
    writes: dict[str, set[Group | None]] = {}
    reads: dict[str, set[Group | None]] = {}
    for origin, destination in topology.edges:
        if origin.startswith("job:") and grouping == "parent":
            writes.setdefault(destination, set()).add(groups.get(origin))
        elif origin.startswith("job:"):
            writes.setdefault(origin, set()).add(groups.get(destination))
        elif grouping != "parent":  # a job that writes nothing, such as a test, stays with what it reads
            reads.setdefault(destination, set()).add(groups.get(origin))

    parents = {group.id: group for group in groups.values()}
    for subject in topology.subjects:
        if subject.kind != leading:
            candidates = writes.get(subject.id) or reads.get(subject.id) or set()
            if len(candidates) == 1 and (group := candidates.pop()):
                groups[subject.id] = group
        elif subject.id not in groups and f"group:{subject.id}" in parents:
            groups[subject.id] = parents[f"group:{subject.id}"]
    return groups


def _own_group(subject: Subject, grouping: Grouping) -> Group | None:
    if grouping == "parent":
        return subject.parent and Group("group:job:{}:{}".format(*subject.parent), *subject.parent)
    schema = schema_of(subject.name) if grouping == "schema" else ""
    if schema:
        return Group(f"group:schema:{subject.namespace}:{schema}", subject.namespace, schema)
    return Group(f"group:namespace:{subject.namespace}", subject.namespace, subject.namespace)
