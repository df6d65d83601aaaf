"""What the admins' rules say of any name, whether or not an event has named it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from graphapp.events.patterns import Pattern, parse_pattern
from graphapp.models import Alias
from graphapp.store.writes.groups import RuleRow, rule_rows
from graphapp.util.ids import Name, name_of
from graphapp.util.places import standard_namespace

_Named = TypeVar("_Named", str, Name)


class Rule(NamedTuple):
    """See graphapp.models.Alias. A part that its kind lacks is empty."""

    kind: str
    namespace: str
    name: str = ""
    other_namespace: str = ""
    other_name: str = ""

    @property
    def ends(self) -> tuple[Name, Name]:
        return name_of(self.namespace, self.name), name_of(self.other_namespace, self.other_name)


class Fold(NamedTuple):
    base: Name
    partition: str


class Rules:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.all = frozenset(rules)
        of_kind = {kind: sorted(rule for rule in self.all if rule.kind == kind) for kind in Alias.Kind}
        self._classes = _classes([(rule.namespace, rule.other_namespace) for rule in of_kind[Alias.Kind.NAMESPACE]])
        self._jobs = {
            name.key: tuple(other.key for other in group)
            for name, group in _classes([rule.ends for rule in of_kind[Alias.Kind.JOB]]).items()
        }
        self._cuts = {frozenset(name.key for name in rule.ends) for rule in of_kind[Alias.Kind.CUT]}

        self._patterns: dict[tuple[str, str], list[Pattern]] = defaultdict(list)
        for rule in of_kind[Alias.Kind.PATTERN]:
            pattern = parse_pattern(rule.name)
            self._patterns[self.place(rule.namespace), pattern.base].append(pattern)
        self._base_lengths = sorted({len(base) for _, base in self._patterns}, reverse=True)

        pairs = [[self.whole(name) for name in rule.ends] for rule in of_kind[Alias.Kind.DATASET]]
        self._paired: dict[Name, set[Name]] = defaultdict(set)
        for shown, other in pairs:
            self._paired[shown].add(other)
            self._paired[other].add(shown)
        ranked = [(self.leading(shown), self.leading(other)) for shown, other in pairs]
        self.outranked = {other for shown, other in ranked if shown != other}
        self.preferred = {shown for shown, other in ranked if shown != other} - self.outranked

    @property
    def has_patterns(self) -> bool:
        return bool(self._patterns)

    def namespaces(self, namespace: str) -> list[str]:
        """All that are one with it, the one to show first."""
        return self._classes.get(namespace) or [namespace]

    def place(self, namespace: str) -> str:
        """A pattern holds in all the namespaces that agree in this."""
        return standard_namespace(self.namespaces(namespace)[0])

    def job_names(self, key: int) -> tuple[int, ...]:
        """The keys of all that are one job with it, the one to show first."""
        return self._jobs.get(key, (key,))

    def leading(self, name: Name) -> Name:
        """The name in the namespace that is shown."""
        namespaces = self._classes.get(name.namespace)
        return name_of(namespaces[0], name.name) if namespaces else name

    def fold(self, name: Name) -> Fold | None:
        """The pattern with the longest base decides. A base is never itself a dated path: that folds further."""
        namespace = self.namespaces(name.namespace)[0]
        base, folded = name.name, False
        for length in self._base_lengths:
            patterns = (
                self._patterns.get((standard_namespace(namespace), base[:length]), ()) if length < len(base) else ()
            )
            if partition := next(filter(None, (pattern.partition_of(base) for pattern in patterns)), None):
                start, base, folded = base.rindex(partition), base[:length], True
        return Fold(name_of(namespace, base), name.name[start:].removesuffix("/")) if folded else None

    def whole(self, name: Name) -> Name:
        fold = self.fold(name)
        return fold.base if fold else name

    def same_as(self, name: Name) -> Iterator[Name]:
        """The names that one rule joins it to."""
        yield from self._paired.get(name, ())
        for namespace in self._classes.get(name.namespace, ()):
            if namespace != name.namespace:
                yield name_of(namespace, name.name)

    def joins(self, name: Name) -> bool:
        return name.namespace in self._classes or name in self._paired

    def cuts(self, source_key: int, target_key: int) -> bool:
        return frozenset((source_key, target_key)) in self._cuts


def _classes(pairs: list[tuple[_Named, _Named]]) -> dict[_Named, list[_Named]]:
    """For each name, all that the pairs join to it. One that is never second in a pair comes first."""
    if not pairs:
        return {}
    import networkx as nx  # late, since few imports need it and it is slow to load

    outranked = {other for _, other in pairs}
    classes: dict[_Named, list[_Named]] = {}
    joined: nx.Graph[_Named] = nx.Graph(pairs)
    for component in nx.connected_components(joined):
        ordered = sorted(component, key=lambda name: (name in outranked, name))
        classes |= dict.fromkeys(component, ordered)
    return classes


def current_rules() -> Rules:
    return _parsed(rule_rows())


@lru_cache(maxsize=2)
def _parsed(rows: tuple[RuleRow, ...]) -> Rules:
    return Rules(Rule(**row._asdict()) for row in rows)
