"""Find which names are one dataset, by symlinks, spelling and rules, and which it is shown under. It only reads.

A dated path that a pattern has folded is no member of a group: it goes where its base goes, and its links count
as the base's. So a group stays small however many paths it holds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from graphapp.ingest.aliases.rules import Rules
from graphapp.store.writes.groups import (
    StoredName,
    bases_or_selves,
    members_of,
    spellings_of,
    stored_names,
    symlinks_of,
)
from graphapp.util.ids import Name
from graphapp.util.places import standard_name


class Grouping:
    """The groups that some names belong to by these rules, with all that the names are now stored together with."""

    def __init__(self, rules: Rules, names: Iterable[Name]) -> None:
        import networkx as nx  # late, since few imports need it and it is slow to load

        self.rules = rules
        self.stored: dict[int, StoredName] = {}
        self._graph: nx.Graph[Name] = nx.Graph()
        self._link_types: set[tuple[Name, str]] = set()
        reached: set[Name] = set()
        frontier = set(names)
        while frontier:
            reached |= frontier
            self._expand(frontier)
            frontier = set(self._graph) - reached
        # The names that symlinks and rules join, each with the lowest key among them.
        self._parts = {
            name: min(one.key for one in part) for part in nx.connected_components(self._graph) for name in part
        }
        self.spelled_alike = list(self._pairs_of_spellings())
        self._graph.add_edges_from(self.spelled_alike)

    @property
    def names(self) -> set[Name]:
        return set(self._graph)

    def groups(self) -> list[tuple[Name, set[Name]]]:
        """Each one's shown name and members. Names that only rules speak of make no group."""
        import networkx as nx

        return [
            (self._shown_name(group, known), group)
            for group in nx.connected_components(self._graph)
            for known in [[self.stored[name.key] for name in group if name.key in self.stored]]
            if any(member.from_events or member.is_base for member in known)
        ]

    def linked_parts(self, group: set[Name]) -> dict[int, int | None]:
        """By name key, graphapp.models.Dataset.linked_as."""
        is_whole = len({self._parts[name] for name in group}) == 1
        return {name.key: None if is_whole else self._parts[name] for name in group}

    def _pairs_of_spellings(self) -> Iterator[tuple[Name, Name]]:
        """Each name goes with the first spellings that it is not cut from, so a third never undoes a cut."""
        by_place: dict[int, list[list[Name]]] = defaultdict(list)
        for name in sorted(row.name for row in self.stored.values() if row.from_events or row.is_base):
            sets = by_place[standard_name(name).key]
            uncut = (same for same in sets if not any(self.rules.cuts(name.key, other.key) for other in same))
            if same := next(uncut, None):
                yield same[0], name
                same.append(name)
            else:
                sets.append([name])

    def _expand(self, names: set[Name]) -> None:
        self._graph.add_nodes_from(names)
        pairs = [(name, other) for name in names for other in self.rules.same_as(name) if not self.rules.fold(name)]
        found = stored_names({name.key for name in (*names, *(other for _, other in pairs))} - self.stored.keys())
        # While a changed pattern is being applied, a path that it has yet to release joins nothing.
        folded = {key for key, row in found.items() if row.base is not None}
        self._graph.add_edges_from((name, other) for name, other in pairs if other.key not in folded)
        self.stored |= {key: row for key, row in found.items() if key not in folded}
        rows = [self.stored[name.key] for name in names if name.key in self.stored]
        mates = members_of({row.shown_as for row in rows}) | spellings_of({standard_name(name).key for name in names})
        self.stored |= mates
        self._graph.add_nodes_from(mate.name for mate in mates.values())
        self._follow_links(rows)

    def _follow_links(self, rows: list[StoredName]) -> None:
        links = [link for link in symlinks_of(rows) if not self.rules.cuts(link.source, link.target)]
        ends = {key for link in links for key in (link.source, link.target)} - self.stored.keys()
        wholes = {key: key for key in self.stored} | bases_or_selves(ends)
        self.stored |= stored_names(set(wholes.values()) - self.stored.keys())
        for link in links:
            source, target = self.stored[wholes[link.source]].name, self.stored[wholes[link.target]].name
            self._graph.add_edge(source, target)
            self._link_types.add((self.rules.leading(target), link.type))

    def _shown_name(self, group: set[Name], known: list[StoredName]) -> Name:
        rules = self.rules
        sent = {rules.leading(member.name) for member in known if member.sent or member.is_base}

        def rank(member: Name) -> tuple[bool | Name, ...]:
            name, standard = rules.leading(member), standard_name(member)
            catalogued = (name, "TABLE") in self._link_types and not _has_path(name.namespace)
            by_rules = (name != member, name not in rules.preferred, name in rules.outranked)
            by_events = (False, False) if catalogued else (name not in sent, (name, "LOCATION") in self._link_types)
            return *by_rules, not catalogued, *by_events, standard != member and standard in group, member

        return min(group, key=rank)


def _has_path(namespace: str) -> bool:
    return "/" in namespace.split("://", 1)[-1].rstrip("/")
