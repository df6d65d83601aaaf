"""What a rule would merge or part. Nothing is written."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from networkx.utils import UnionFind

from graphapp.curation.aliases.declaring import Kind, names_in_reach, require_admin
from graphapp.curation.aliases.schemas import columns_of
from graphapp.events.patterns import parse_pattern
from graphapp.ingest.aliases.grouping import Grouping
from graphapp.ingest.aliases.job_grouping import shown_name
from graphapp.ingest.aliases.rules import Rule, Rules, current_rules
from graphapp.models import Job, Link, Namespace
from graphapp.store.history import History
from graphapp.store.security.unfiltered import checking_a_change
from graphapp.store.writes.groups import stored_names
from graphapp.store.writes.job_groups import own_names
from graphapp.util.ids import Name, key_of
from graphapp.util.places import standard_name
from graphapp.util.text import quoted

MOST_OUTCOMES = 20
MOST_MEMBERS = 8


class Member(NamedTuple):
    name: Name
    partition: str | None


class Outcome(NamedTuple):
    """A dataset or job as it would be."""

    shown: Name
    members: list[Member]  # the first few
    total: int


@dataclass
class Preview:
    before: int  # how many datasets or jobs the names concerned are now
    after: int
    outcomes: list[Outcome]  # the first few
    warnings: list[str] = field(default_factory=list)
    declared: bool = False


def preview(history: History, rule: Rule) -> Preview:
    # Who passes this check may see every name concerned.
    with checking_a_change():
        present = current_rules()
        rules = Rules(present.all | {rule})
        require_admin(rule, rules)
        work_out = {Kind.DATASET: _of_pair, Kind.CUT: _of_pair, Kind.JOB: _of_jobs}.get(Kind(rule.kind), _of_many)
        found = work_out(rule, rules)
    found.declared = rule in present.all
    if rule.kind not in (Kind.CUT, Kind.JOB):
        found.warnings += _schema_warnings(history, found.outcomes)
    return found


def _outcome(shown: Name, names: list[Name], rules: Rules) -> Outcome:
    first = sorted(names)[:MOST_MEMBERS]
    return Outcome(shown, [Member(name, (fold := rules.fold(name)) and fold.partition) for name in first], len(names))


def _of_pair(rule: Rule, rules: Rules) -> Preview:
    grouping = Grouping(rules, map(rules.whole, rule.ends))
    outcomes = [_outcome(shown, list(group), rules) for shown, group in sorted(grouping.groups())]
    found = Preview(len({row.shown_as for row in grouping.stored.values()}), len(outcomes), outcomes)
    if rule.kind == Kind.CUT:
        keys = [name.key for name in rule.ends]
        are_spellings = len(set(map(standard_name, rule.ends))) == 1
        if not (are_spellings or Link.objects.filter(source__in=keys, target__in=keys).exists()):
            found.warnings.append("No symlink joins these two yet. If one is sent, it will count for nothing.")
        elif found.after == 1:
            found.warnings.append("They stay one dataset, because other symlinks or rules join them too.")
        return found
    known = stored_names(rules.whole(name).key for name in rule.ends)
    for name in rule.ends:
        if (whole := rules.whole(name)) != name:
            found.warnings.append(f"{quoted(name.name)} is a path of {quoted(whole.name)}, and all of that is joined.")
        if whole.key not in known:
            found.warnings.append(f"No event has named {quoted(name.name)} in {quoted(name.namespace)} yet.")
    return found


def _of_jobs(rule: Rule, rules: Rules) -> Preview:
    group = rules.job_names(rule.ends[0].key)
    stored = own_names(group)
    names = {row[2]: Name(*row) for row in Job.objects.filter(id__in=group).values_list("namespace", "name", "id")}
    members = [Member(name, None) for name in sorted(names[key] for key in stored)]
    outcomes = [Outcome(names[shown_name(group, stored)], members[:MOST_MEMBERS], len(members))] if stored else []
    found = Preview(len(set(stored.values())), len(outcomes), outcomes)
    for name in rule.ends:
        if name.key not in names:
            found.warnings.append(f"No event has named the job {quoted(name.name)} in {quoted(name.namespace)} yet.")
        elif name.key not in stored:
            found.warnings.append(f"{quoted(name.name)} names one execution, and stays with its job. Name that job.")
    if rule.namespace != rule.other_namespace:
        found.warnings.append(f"Only those who may read it in {quoted(rule.namespace)} will see any of its runs.")
    return found


def _of_many(rule: Rule, rules: Rules) -> Preview:
    pattern = parse_pattern(rule.name) if rule.kind == Kind.PATTERN else None
    reached = names_in_reach(rule, rules).values_list("namespace", "name", "id", "shown_as")
    rows = [
        (Name(namespace, text, key), group)
        for namespace, text, key, group in reached
        if pattern is None or text == pattern.base or pattern.partition_of(text)
    ]
    joined: UnionFind[int] = UnionFind()
    wholes: dict[Name, Name] = {}
    for name, group in rows:
        wholes[name] = rules.leading(rules.whole(name))
        joined.union(group, wholes[name].key)
    members: dict[int, list[Name]] = defaultdict(list)
    groups: dict[int, set[int]] = defaultdict(set)
    for name, group in rows:
        members[joined[group]].append(name)
        groups[joined[group]].add(group)
    # Those that merge come first.
    first = sorted(members, key=lambda root: (len(groups[root]) == 1, min(members[root])))[:MOST_OUTCOMES]
    starts = [wholes[min(members[root])] for root in first]
    shown = {name: shown for shown, group in Grouping(rules, starts).groups() for name in group}
    outcomes = [
        _outcome(shown.get(start, start), members[root], rules) for root, start in zip(first, starts, strict=True)
    ]
    found = Preview(len({group for _, group in rows}), len(members), outcomes)
    if pattern is None:
        found.warnings += _namespace_warnings(rule)
    elif not any(name.name != pattern.base for name, _ in rows):
        found.warnings.append("No name fits this pattern yet.")
    return found


def _namespace_warnings(rule: Rule) -> list[str]:
    keys = {key_of(namespace): namespace for namespace in (rule.namespace, rule.other_namespace)}
    known = set(Namespace.objects.filter(id__in=keys).values_list("id", flat=True))
    warnings = [f"No event has named the namespace {quoted(keys[key])} yet." for key in keys if key not in known]
    if Job.objects.filter(namespace_key=key_of(rule.other_namespace)).exists():
        warnings.append(f"The jobs in {quoted(rule.other_namespace)} stay there, unless a job rule joins them.")
    return warnings


def _schema_warnings(history: History, outcomes: list[Outcome]) -> list[str]:
    columns = columns_of(history, (member.name.key for outcome in outcomes for member in outcome.members))
    warnings = []
    for outcome in outcomes:
        schemas = {found for member in outcome.members if (found := columns.get(member.name.key))}
        if len(schemas) > 1:
            odd = sorted(frozenset.union(*schemas) - frozenset.intersection(*schemas))
            some = ", ".join(map(quoted, odd[:3])) + (f" and {len(odd) - 3:,} more" if len(odd) > 3 else "")
            warnings.append(f"The names of {quoted(outcome.shown.name)} differ in their columns: not all have {some}.")
    return warnings
