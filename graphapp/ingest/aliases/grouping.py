"""Find which names are one dataset, by symlinks and rules, and which of them it is shown under. It only reads.

A dated path that a pattern has folded is no member of a group: it goes where its base goes, and its links count
as the base's. So a group stays small however many paths it holds.
"""

from collections.abc import Iterable

from graphapp.ingest.aliases.rules import Rules
from graphapp.store.writes.groups import StoredName, bases_or_selves, members_of, stored_names, symlinks_of
from graphapp.util.ids import Name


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

    def _expand(self, names: set[Name]) -> None:
        self._graph.add_nodes_from(names)
        pairs = [(name, other) for name in names for other in self.rules.same_as(name) if not self.rules.fold(name)]
        found = stored_names({name.key for name in (*names, *(other for _, other in pairs))} - self.stored.keys())
        # While a changed pattern is being applied, a path that it has yet to release joins nothing.
        folded = {key for key, row in found.items() if row.base is not None}
        self._graph.add_edges_from((name, other) for name, other in pairs if other.key not in folded)
        self.stored |= {key: row for key, row in found.items() if key not in folded}
        rows = [self.stored[name.key] for name in names if name.key in self.stored]
        mates = members_of({row.shown_as for row in rows})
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
            name = rules.leading(member)
            catalogued = (name, "TABLE") in self._link_types and not _has_path(name.namespace)
            by_rules = (name != member, name not in rules.preferred, name in rules.outranked)
            by_events = (False, False) if catalogued else (name not in sent, (name, "LOCATION") in self._link_types)
            return *by_rules, not catalogued, *by_events, member

        return min(group, key=rank)


def _has_path(namespace: str) -> bool:
    return "/" in namespace.split("://", 1)[-1].rstrip("/")
