"""Bring the history into line with changed rules, in steps short enough for producers to write in between.

What is left to do is in the database, so any process can go on with it, and each step leaves whole datasets.
"""

import time
from collections.abc import Iterable

from django.db.models import QuerySet

from graphapp.events.patterns import parse_pattern
from graphapp.ingest.aliases.job_grouping import regroup_jobs
from graphapp.ingest.aliases.regrouping import regroup
from graphapp.ingest.aliases.rules import Rule, Rules, current_rules
from graphapp.ingest.fold.external_versions import StaleVersions
from graphapp.ingest.fold.refolding import remake_runs
from graphapp.models import Alias, Dataset, Namespace, PendingName, PendingRun
from graphapp.models.db import sql
from graphapp.models.fields import SORT_PREFIX
from graphapp.store.health.saved import note_rewrite
from graphapp.store.write_lock import write_transaction
from graphapp.store.writes.groups import queue_for_regrouping
from graphapp.store.writes.runs import run_ids_of
from graphapp.util.ids import key_of
from graphapp.util.places import standard_namespace

NAMES_PER_STEP = 1000
RUNS_PER_STEP = 500
# A writer that waits for SQLite's lock tries again every tenth of a second at most.
_PAUSE_SECONDS = 0.11


def is_done() -> bool:
    return not (PendingName.objects.exists() or PendingRun.objects.exists())


def names_in(namespaces: Iterable[str], prefix: str = "") -> QuerySet[Dataset]:
    """It may give a few more, where the prefix is longer than names are sorted by."""
    start = prefix[:SORT_PREFIX]
    names = Dataset.objects.filter(namespace_key__in=[key_of(namespace) for namespace in namespaces])
    return names.filter(sort_name__gte=start, sort_name__lt=f"{start}\U0010ffff") if start else names


def namespaces_in_reach(rule: Rule, rules: Rules) -> set[str]:
    """Of a namespace rule or a pattern. A pattern also holds in the other spellings of its namespace."""
    joined = set(rules.namespaces(rule.namespace))
    if not rules.has_patterns:
        return joined
    places = {standard_namespace(namespace) for namespace in joined}
    return joined | {name for name in Namespace.objects.values_list("name", flat=True) if rules.place(name) in places}


def note_change(rule: Rule, rules: Rules, afterwards: Rules) -> None:
    """Queue the names that adding or removing a rule bears on. `rules` include it. Call it in that transaction."""
    if rule.kind == Alias.Kind.JOB:
        # No run has to be folded again, so this is done at once.
        regroup_jobs(afterwards, [name.key for name in rule.ends])
        return
    pairs = [rule]
    if rule.kind in (Alias.Kind.NAMESPACE, Alias.Kind.PATTERN):
        prefix = parse_pattern(rule.name).base if rule.kind == Alias.Kind.PATTERN else ""
        queue_for_regrouping(names_in(namespaces_in_reach(rule, rules), prefix))
        # A pair that names a dated path joins whatever that path now folds into.
        pairs = [other for other in rules.all if other.kind == Alias.Kind.DATASET]
    without = Rules(rules.all - {rule})
    ends = [name for pair in pairs for name in pair.ends]
    keys = {end.key for name in ends for end in (name, rules.whole(name), without.whole(name))}
    PendingName.objects.bulk_create([PendingName(key) for key in keys], ignore_conflicts=True)


def catch_up(seconds: float | None = None) -> bool:
    """Work until nothing is pending, or for about this long. Returns whether all is done."""
    started = time.monotonic()
    while not is_done():
        if seconds is not None and time.monotonic() - started >= seconds:
            return False
        if step() and not sql.is_postgres():
            time.sleep(_PAUSE_SECONDS)
    return True


def step() -> bool:
    """One transaction's worth. Returns whether it took as much as a step may."""
    with write_transaction():
        # Names first, so that a run with many of them is folded once.
        names = _take(PendingName, NAMES_PER_STEP)
        if names:
            regroup_and_queue(names)
            if len(names) == NAMES_PER_STEP:
                return True
        runs = _take(PendingRun, RUNS_PER_STEP)
        remake_runs(run_ids_of(runs))
        if runs:
            note_rewrite()
        return len(runs) == RUNS_PER_STEP


def regroup_and_queue(name_keys: Iterable[int]) -> None:
    """The runs that must be folded again are left pending. Call it inside write_transaction()."""
    left, stale = regroup(current_rules(), name_keys), StaleVersions()
    stale.add_datasets(left.datasets)
    stale.remake()
    PendingRun.objects.bulk_create([PendingRun(row) for row in left.run_rows], ignore_conflicts=True)


def _take(queue: type[PendingName | PendingRun], limit: int) -> list[int]:
    keys = list(queue.objects.order_by("id").values_list("id", flat=True)[:limit])
    if keys:
        queue.objects.filter(id__lte=keys[-1]).delete()
    return keys
