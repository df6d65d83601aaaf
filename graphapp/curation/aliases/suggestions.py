"""Rules that look likely, for an admin to judge. One pass puts each name under its plain spelling: none are paired."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from graphapp.access.caller import Role
from graphapp.curation.aliases.declaring import Kind, make_rule, may
from graphapp.curation.aliases.schemas import Columns, agree, columns_of
from graphapp.curation.aliases.spellings import (
    NAME_STEPS,
    NAMESPACE_STEPS,
    dated_pattern,
    differences,
    host_of,
    plain,
)
from graphapp.events.patterns import parse_pattern
from graphapp.ingest.aliases.rules import Rule, Rules, current_rules
from graphapp.lineage.errors import BadQuestion
from graphapp.models import Dataset
from graphapp.store.history import History
from graphapp.store.security.unfiltered import checking_a_change

MOST_OF_A_KIND = 50
_COMPARED_PER_RULE = 5
_MOST_RESEMBLANCES = 300  # each costs a look at two schemas
_FEWEST_TELLING_COLUMNS = 3


class _Row(NamedTuple):
    namespace: str
    name: str
    key: int
    group: int


@dataclass
class Suggestion:
    rule: Rule
    evidence: list[str]
    doubts: list[str] = field(default_factory=list)
    compared: list[tuple[int, int]] = field(default_factory=list)  # keys of names whose schemas should agree


class Suggestions(NamedTuple):
    suggestions: list[Suggestion]
    truncated: bool


def suggest(history: History) -> Suggestions:
    """Only rules over names for which the caller has the admin role."""
    with checking_a_change():
        rules = current_rules()
    rows = sorted(map(_Row._make, Dataset.objects.filter(base=None).values_list("namespace", "name", "id", "shown_as")))
    namespaces = {namespace: plain(namespace, NAMESPACE_STEPS) for namespace in {row.namespace for row in rows}}
    patterns, undated = _patterns(rows, rules)
    spelled: dict[tuple[str, str], list[_Row]] = defaultdict(list)
    for row in undated:
        spelled[namespaces[rules.namespaces(row.namespace)[0]], plain(row.name, NAME_STEPS)].append(row)

    kinds = [
        _first(_namespace_pairs(rows, namespaces, rules), MOST_OF_A_KIND, rules),
        _first(patterns, MOST_OF_A_KIND, rules),
        _first(_spelling_pairs(spelled), MOST_OF_A_KIND, rules),
        _first(_resemblances(spelled), _MOST_RESEMBLANCES, rules),
    ]
    *sure, resembling = (found for found, _ in kinds)
    columns = columns_of(history, {key for found, _ in kinds for one in found for pair in one.compared for key in pair})
    # A likeness of names alone is too weak to show.
    resembling = [
        one
        for one in resembling
        for first, second in one.compared
        if columns[first] == columns[second] and len(columns[first]) >= _FEWEST_TELLING_COLUMNS
    ]
    suggestions = [one for found in (*sure, resembling[:MOST_OF_A_KIND]) for one in found]
    for suggestion in suggestions:
        _weigh_schemas(suggestion, columns)
    return Suggestions(suggestions, any(more for _, more in kinds) or len(resembling) > MOST_OF_A_KIND)


def _first(suggestions: Iterable[Suggestion], limit: int, rules: Rules) -> tuple[list[Suggestion], bool]:
    found: list[Suggestion] = []
    for suggestion in suggestions:
        rule = suggestion.rule
        try:
            make_rule(*rule)
        except BadQuestion:
            continue
        was_cut = rule.kind == Kind.DATASET and rules.cuts(*(name.key for name in rule.ends))
        if rule not in rules.all and not was_cut and may(Role.ADMIN, rule):
            if len(found) == limit:
                return found, True
            found.append(suggestion)
    return found, False


def _differ_by(ways: list[str]) -> str:
    return f"They differ only by {' and '.join(dict.fromkeys(ways)) or 'spelling'}."


def _namespace_pairs(rows: list[_Row], namespaces: dict[str, str], rules: Rules) -> Iterator[Suggestion]:
    sizes = Counter(row.namespace for row in rows)
    alike: dict[str, list[str]] = defaultdict(list)
    for namespace in sorted(namespaces, key=lambda namespace: (-sizes[namespace], namespace)):
        alike[namespaces[namespace]].append(namespace)
    held: dict[str, dict[str, int]] = defaultdict(dict)
    for row in rows:
        if len(alike[namespaces[row.namespace]]) > 1:
            held[row.namespace][row.name] = row.key
    for largest, *others in alike.values():
        for other in others:
            if rules.place(other) == rules.place(largest):
                continue
            shared = [(held[largest][name], key) for name, key in held[other].items() if name in held[largest]]
            evidence = [_differ_by(differences(largest, other, NAMESPACE_STEPS))]
            evidence += [f"Names found in both: {len(shared):,}."] if shared else []
            doubts = [] if shared else ["No name is found in both."]
            yield Suggestion(
                Rule(Kind.NAMESPACE.value, largest, "", other), evidence, doubts, shared[:_COMPARED_PER_RULE]
            )


def _patterns(rows: list[_Row], rules: Rules) -> tuple[Iterator[Suggestion], list[_Row]]:
    """Those that fold the most come first. Also returns the names that hold no date."""
    fitting: dict[tuple[str, str], list[_Row]] = defaultdict(list)
    undated = []
    for row in rows:
        if pattern := dated_pattern(row.name):
            fitting[rules.namespaces(row.namespace)[0], pattern].append(row)
        else:
            undated.append(row)

    def suggestions() -> Iterator[Suggestion]:
        for (namespace, text), paths in sorted(fitting.items(), key=lambda item: (-len(item[1]), item[0])):
            try:
                pattern = parse_pattern(text)
            except ValueError:
                continue
            days = sorted({day for path in paths if (day := pattern.partition_of(path.name))})
            if len(days) > 1:
                evidence = f"{len(days):,} paths fit it, from {days[0]} to {days[-1]}."
                compared = [(paths[-1].key, path.key) for path in paths[-1 - _COMPARED_PER_RULE : -1]]
                yield Suggestion(Rule(Kind.PATTERN.value, namespace, text), [evidence], [], compared)

    return suggestions(), undated


def _pair(shown: _Row, other: _Row, evidence: str) -> Suggestion:
    return Suggestion(Rule(Kind.DATASET.value, *shown[:2], *other[:2]), [evidence], [], [(shown.key, other.key)])


def _spelling_pairs(spelled: dict[tuple[str, str], list[_Row]]) -> Iterator[Suggestion]:
    for (_, name), rows in spelled.items():
        if len(rows) < 2:
            continue
        shown = min(rows, key=lambda row: (row.name.strip("/") != name, row.key != row.group, len(row.name), row))
        # One name in two namespaces is left to a rule for the namespaces.
        groups = {row.group for row in rows if row.name == shown.name}
        for other in sorted(rows, key=lambda row: row.namespace != shown.namespace):
            if other.group not in groups:
                groups.add(other.group)
                ways = differences(shown.name, other.name, NAME_STEPS)
                if plain(shown.namespace, NAMESPACE_STEPS) == plain(other.namespace, NAMESPACE_STEPS):
                    ways += differences(shown.namespace, other.namespace, NAMESPACE_STEPS)
                yield _pair(shown, other, _differ_by(ways))


def _resemblances(spelled: dict[tuple[str, str], list[_Row]]) -> Iterator[Suggestion]:
    hosts = {namespace: host_of(namespace) for namespace in {namespace for namespace, _ in spelled}}
    on_host: dict[tuple[str, str], _Row] = {}
    for (namespace, name), (row, *_) in spelled.items():
        shorter = spelled.get((namespace, name.partition(".")[2]))
        if shorter and shorter[0].group != row.group:
            yield _pair(row, shorter[0], "One is the other with its database or schema in front.")
        if (host := hosts[namespace]) and (first := on_host.setdefault((host, name), row)).group != row.group:
            yield _pair(first, row, "They have one name on one host.")


def _weigh_schemas(suggestion: Suggestion, columns: dict[int, Columns]) -> None:
    verdicts = Counter(agree(columns[first], columns[second]) for first, second in suggestion.compared)
    compared = verdicts[True] + verdicts[False]
    if suggestion.rule.kind == Kind.DATASET:
        first, second = (columns[key] for key in suggestion.compared[0])
        suggestion.evidence += [f"They have the same columns ({len(first):,})."] * verdicts[True]
        shared = f"Their columns differ: they share {len(first & second):,} of {len(first | second):,}."
        suggestion.doubts += [shared] * verdicts[False]
    elif compared:
        sentence = f"Columns agree in {verdicts[True]} of {compared} pairs compared."
        (suggestion.doubts if verdicts[False] else suggestion.evidence).append(sentence)
