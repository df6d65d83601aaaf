"""A dataset's names, and where each comes from."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

from django.db.models import Count, Max, Min

from graphapp.access.caller import Role, current_caller
from graphapp.curation.aliases.declaring import Kind, list_aliases, rule_of
from graphapp.events.patterns import parse_pattern
from graphapp.ingest.aliases.rules import Rule, Rules
from graphapp.models import Dataset, Link
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History
from graphapp.util.ids import Name, key_of
from graphapp.util.places import standard_name

MOST_LINKS = 200


class Symlink(NamedTuple):
    source: Name
    target: Name


class Paths(NamedTuple):
    total: int
    first: str
    last: str


@dataclass
class Origins:
    names: list[tuple[Name, list[str]]]  # the shown one first, each with a few words for each origin
    paths: Paths | None
    symlinks: list[Symlink]  # that are not cut. There may be more than MOST_LINKS
    spellings: list[Symlink]  # pairs that their spelling joins
    rules: list[Rule]

    @property
    def others(self) -> list[tuple[Name, list[str]]]:
        return self.names[1:]


def origins_of(history: History, dataset: DatasetRef) -> Origins:
    known = history.names([dataset.key])[dataset.key]
    # To a limited reader, a name that it may not see is spelled as one that it may.
    known = [one for one in known if one.name.key == key_of(*one.name[:2])]
    keys = [one.name.key for one in known]
    rules = Rules(rule_of(alias) for alias in list_aliases())
    bearing = [rule for rule in sorted(rules.all) if any(_bears_on(rule, one.name, rules) for one in known)]
    symlinks = _symlinks(dataset, rules) if len(known) > 1 else []
    spellings = _spellings([one.name for one in known], rules)
    names = []
    for one in sorted(known, key=lambda one: one.name[:2] != (dataset.namespace, dataset.name)):
        words = ["sent in events"] if one.sent else []
        words += ["symlink"] if any(one.name in link for link in symlinks) else []
        words += ["same place"] if any(one.name in pair for pair in spellings) else []
        kinds = {rule.kind for rule in bearing if rule.kind != Kind.CUT and _bears_on(rule, one.name, rules)}
        names.append((one.name, words + [f"{kind} rule" for kind in sorted(kinds)]))
    return Origins(names, _paths(keys), symlinks, spellings, bearing)


def _spellings(names: list[Name], rules: Rules) -> list[Symlink]:
    by_place: dict[Name, list[Name]] = defaultdict(list)
    for name in names:
        by_place[standard_name(name)].append(name)
    pairs = (Symlink(*pair) for same in by_place.values() for pair in combinations(same, 2))
    return list(islice((pair for pair in pairs if not rules.cuts(pair.source.key, pair.target.key)), MOST_LINKS))


def _bears_on(rule: Rule, name: Name, rules: Rules) -> bool:
    if rule.kind == Kind.JOB:
        return False
    if rule.kind == Kind.NAMESPACE:
        return name.namespace in (rule.namespace, rule.other_namespace)
    if rule.kind == Kind.PATTERN:
        return name.name == parse_pattern(rule.name).base and rules.place(name.namespace) == rules.place(rule.namespace)
    return name in map(rules.whole, rule.ends)


def _symlinks(dataset: DatasetRef, rules: Rules) -> list[Symlink]:
    columns = [f"{end}__{part}" for end in ("source", "target") for part in ("namespace", "name", "id")]
    links = Link.objects.filter(source__shown_as=dataset.key, target__isnull=False)
    rows = links.values_list(*columns).order_by(*columns).distinct()[:MOST_LINKS]
    found = [Symlink(Name(*row[:3]), Name(*row[3:])) for row in rows if not rules.cuts(row[2], row[5])]
    return [link for link in found if all(current_caller().may(Role.READ, *name[:2]) for name in link)]


def _paths(base_keys: list[int]) -> Paths | None:
    spans = {"total": Count("id"), "first": Min("partition_text"), "last": Max("partition_text")}
    found = Dataset.objects.filter(base__in=base_keys).aggregate(**spans)
    return Paths(**found) if found["total"] else None
