"""Check, declare and undo rules. Afterwards rule_changes.catch_up() applies them to the history."""

import uuid

from django.db.models import QuerySet

from graphapp.access import audit
from graphapp.access.caller import Forbidden, Role, current_caller
from graphapp.events.patterns import parse_pattern
from graphapp.ingest.aliases.grouping import Grouping
from graphapp.ingest.aliases.rule_changes import names_in, namespaces_in_reach, note_change
from graphapp.ingest.aliases.rules import Rule, Rules, current_rules
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.models import Alias, Dataset
from graphapp.store.security.unfiltered import all_rows
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import Name, key_of, uuid_of
from graphapp.util.places import standard_name
from graphapp.util.secrets.url_credentials import without_credentials
from graphapp.util.text import quoted, storable
from graphapp.util.times import now_micros

Kind = Alias.Kind
LONGEST_PART = 4000
PARTS = {
    Kind.DATASET: ("namespace", "name", "other_namespace", "other_name"),
    Kind.NAMESPACE: ("namespace", "other_namespace"),
    Kind.PATTERN: ("namespace", "name"),
    Kind.CUT: ("namespace", "name", "other_namespace", "other_name"),
    Kind.JOB: ("namespace", "name", "other_namespace", "other_name"),
}


def make_rule(kind: str, namespace: str, name: str = "", other_namespace: str = "", other_name: str = "") -> Rule:
    """Raises BadQuestion. The names need not exist: a rule also holds for events that are yet to come."""
    if kind not in Kind.values:
        raise BadQuestion(f"{quoted(kind)} is no kind of rule. The kinds are {', '.join(Kind.values)}.")
    namespace, other_namespace = without_credentials(namespace), without_credentials(other_namespace)
    rule = Rule(str(kind), *map(storable, (namespace, name, other_namespace, other_name)))
    for part, text in zip(Rule._fields[1:], rule[1:], strict=True):
        if bool(text) != (part in PARTS[Kind(kind)]):
            raise BadQuestion(f"A {kind} rule {'takes no' if text else 'needs its'} {part.replace('_', ' ')}.")
        if len(text) > LONGEST_PART:
            raise BadQuestion(f"The {part.replace('_', ' ')} is longer than {LONGEST_PART:,} characters.")
    if rule[1:3] == rule[3:]:
        raise BadQuestion(f"Both sides name the same {'dataset' if kind == Kind.CUT else kind}.")
    if kind == Kind.PATTERN:
        try:
            parse_pattern(rule.name)
        except ValueError as error:
            raise BadQuestion(str(error)) from None
        return rule._replace(name=rule.name.rstrip("/"))
    if kind == Kind.CUT and rule.namespace == rule.other_namespace and len(set(map(standard_name, rule.ends))) > 1:
        raise BadQuestion("A symlink within one namespace joins nothing, so there is nothing to cut.")
    return min(rule, _reversed(rule)) if kind == Kind.CUT else rule


def _reversed(rule: Rule) -> Rule:
    return Rule(rule.kind, *rule[3:], *rule[1:3])


def rule_of(alias: Alias) -> Rule:
    return Rule(*(getattr(alias, part) for part in Rule._fields))


def id_of(rule: Rule) -> uuid.UUID:
    return uuid.UUID(bytes=uuid_of("alias", *rule))


def in_words(rule: Rule) -> str:
    first, other = (f"{name.name} in {name.namespace}" for name in rule.ends)
    return {
        Kind.DATASET: f"{other} is {first}",
        Kind.NAMESPACE: f"the namespace {rule.other_namespace} is {rule.namespace}",
        Kind.PATTERN: f"the paths {first} are one dataset",
        Kind.CUT: f"no symlink or spelling joins {first} and {other}",
        Kind.JOB: f"the job {other} is {first}",
    }[Kind(rule.kind)]


def declare(rule: Rule) -> tuple[Alias, bool]:
    """Also returns whether it is new."""
    with write_transaction():
        rules = Rules(current_rules().all | {rule})
        require_admin(rule, rules)
        if alias := Alias.objects.filter(id=id_of(rule)).first():
            return alias, False
        if _reversed(rule) in rules.all:
            raise BadQuestion("These two are declared the same already, the other way round. Undo that rule first.")
        places = [] if rule.kind == Kind.NAMESPACE else _places(rule)
        alias = Alias.objects.create(
            id=id_of(rule),
            **rule._asdict(),
            **{column: key_of(*place) for column, place in zip(("name_key", "other_key"), places, strict=False)},
            created_at=now_micros(),
            created_by=current_caller().name,
        )
        note_change(rule, rules, rules)
        audit.record(f"add {rule.kind} rule", in_words(rule))
    return alias, True


def undo(alias_id: uuid.UUID) -> Alias:
    with write_transaction():
        alias, rules = find_alias(alias_id), current_rules()
        rule = rule_of(alias)
        require_admin(rule, rules)
        note_change(rule, rules, Rules(rules.all - {rule}))
        Alias.objects.filter(id=alias_id).delete()
        audit.record(f"undo {rule.kind} rule", in_words(rule))
    return alias


def _places(rule: Rule) -> list[tuple[str, str]]:
    """The namespace and name, or start of names, of each side."""
    if rule.kind == Kind.PATTERN:
        return [(rule.namespace, parse_pattern(rule.name).base)]
    return [name[:2] for name in rule.ends]


def may(role: Role, rule: Rule) -> bool:
    """Whether the caller has this role for all that the rule spells out."""
    return all(current_caller().may(role, *place) for place in _places(rule))


def list_aliases() -> list[Alias]:
    """Those whose every name the caller may read."""
    return [alias for alias in all_rows(Alias.objects.order_by(*Rule._fields)) if may(Role.READ, rule_of(alias))]


def find_alias(alias_id: uuid.UUID) -> Alias:
    alias = next(iter(all_rows(Alias.objects.filter(id=alias_id))), None)
    if alias is None or not may(Role.READ, rule_of(alias)):
        raise NotFound(f"No rule has the id {alias_id}. It may have been undone.")
    return alias


def names_in_reach(rule: Rule, rules: Rules) -> QuerySet[Dataset]:
    """Of a namespace rule or a pattern."""
    return names_in(namespaces_in_reach(rule, rules), _places(rule)[0][1])


def require_admin(rule: Rule, rules: Rules) -> None:
    """Whoever may read one name of a dataset may read it all, so every name that it joins or parts counts.

    `rules` include it. Call it in a write transaction, or within `checking_a_change()`.
    """
    caller = current_caller()
    for place in _places(rule):
        caller.require(Role.ADMIN, *place)
    if caller.may(Role.ADMIN):
        return
    starts: set[Name] = set()
    touched: list[tuple[str, str]] = []
    if rule.kind == Kind.JOB:
        group = rules.job_names(rule.ends[0].key)
        touched = [end[:2] for one in rules.all if one.kind == Kind.JOB for end in one.ends if end.key in group]
    elif rule.kind in (Kind.DATASET, Kind.CUT):
        starts = {rules.whole(name) for name in rule.ends}
    else:
        start = _places(rule)[0][1]
        touched = [(namespace, start) for namespace in namespaces_in_reach(rule, rules)]
        rows = names_in_reach(rule, rules).values_list("namespace", "name", "id")
        names = [name for row in rows for name in [Name(*row)] if rule.kind == Kind.NAMESPACE or rules.fold(name)]
        starts = {*names, *map(rules.whole, names)}
    touched += [name[:2] for name in Grouping(rules, starts).names]
    if not all(caller.may(Role.ADMIN, *place) for place in touched):
        raise Forbidden("This rule also bears on names that these are joined to, and needs the admin role for those.")
