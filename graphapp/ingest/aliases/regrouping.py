"""Store names in the groups that symlinks, spelling and rules give them. Their history moves with them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from graphapp.ingest.aliases.grouping import Grouping
from graphapp.ingest.aliases.rules import Fold, Rules
from graphapp.ingest.fold.parent_runs import parents_summing
from graphapp.store.health.saved import note_regrouped
from graphapp.store.writes import groups, names, pattern_edges
from graphapp.store.writes.groups import DatedPath, StoredName, stored_names
from graphapp.util.ids import Name, key_of


@dataclass
class Regrouped:
    """What is left to do."""

    datasets: set[int] = field(default_factory=set)  # their unwritten versions must be made again
    run_rows: set[int] = field(default_factory=set)  # these runs must be folded again


def place_new_names(rules: Rules, new: Collection[Name], changed: set[int]) -> Regrouped:
    """Group a batch's names. `new` have no history yet, and `changed` have a new link or are sent at last."""
    if not rules.all:
        return regroup(rules, changed | groups.spelled_twice(new))
    folds = {name.key: fold for name in new if (fold := rules.fold(name))}
    bases = stored_names({fold.base.key for fold in folds.values()})
    # One more day of a folded dataset changes nothing about its group.
    days = {key: fold for key, fold in folds.items() if fold.base.key in bases and bases[fold.base.key].is_base}
    _save_folds(days)
    groups.set_groups({key: bases[fold.base.key].shown_as for key, fold in days.items()})
    pattern_edges.refresh(days.keys(), ())
    joined = {name.key for name in new if name.key not in folds and rules.joins(name)}
    joined |= groups.spelled_twice(name for name in new if name.key not in folds)
    return regroup(rules, changed | joined | (folds.keys() - days.keys()))


def regroup(rules: Rules, name_keys: Iterable[int]) -> Regrouped:
    """Regroup these names and all that they are or were grouped with. Call it inside write_transaction()."""
    seeds = stored_names(name_keys)
    if not seeds:
        return Regrouped()
    refolded = _refolded(rules, seeds.values())
    # The paths of a base that is now itself a dated path cannot wait: their group is about to lose its name.
    refolded |= _refolded(rules, groups.paths_of(row.name.key for row in refolded if row.is_base).values())
    refolded |= _refolded(rules, stored_names(fold.base.key for fold in refolded.values() if fold).values())
    old_groups = {row.shown_as for row in refolded}
    old_bases = {row.base for row in refolded if row.base is not None}
    left = Regrouped(set(old_groups), groups.runs_naming(list(refolded), old_bases))

    folds = {row.name.key: fold for row, fold in refolded.items() if row.from_events}
    new_bases = {fold.base for fold in folds.values() if fold}
    _add_names(new_bases)
    _save_folds(folds)
    groups.remove_names([row.name for row in refolded if not row.from_events])

    grouping = Grouping(rules, _members_around(seeds.keys() | folds.keys() | old_bases, old_groups))
    found = grouping.groups()
    shown_as = {name: shown.key for shown, group in found for name in group}
    _add_names([name for name in shown_as if name.key not in grouping.stored])
    before = {name.key: name.key for name in shown_as} | {key: row.shown_as for key, row in grouping.stored.items()}
    after = {name.key: shown for name, shown in shown_as.items()}
    moves = {key: shown for key, shown in after.items() if before[key] != shown}
    groups.set_groups(moves)
    parts = {key: part for _, group in found for key, part in grouping.linked_parts(group).items()}
    stored_parts = {key: row.linked_as for key, row in grouping.stored.items()}
    groups.set_linked_parts({key: part for key, part in parts.items() if part != stored_parts.get(key)})
    groups.move_paths_to_bases(moves, folds)

    pattern_edges.refresh(folds.keys(), old_bases)
    sources = old_groups | {before[key] for key in moves}
    targets = {*moves.values(), *(after[fold.base.key if fold else key] for key, fold in folds.items())}
    left.run_rows |= groups.runs_with_changed_twins(sources, targets)
    left.run_rows |= parents_summing(sources | targets, moves.keys() | folds.keys())
    groups.move_history(sources, moves.keys() | folds.keys())
    groups.remove_names([row.name for row in grouping.stored.values() if row.name not in shown_as])
    left.datasets |= sources | targets
    note_regrouped(left.datasets)
    return left


def _refolded(rules: Rules, rows: Iterable[StoredName]) -> dict[StoredName, Fold | None]:
    folds = {row: rules.fold(row.name) for row in rows}
    return {
        row: fold
        for row, fold in folds.items()
        if (row.base, row.partition) != ((fold.base.key, fold.partition) if fold else (None, None))
    }


def _members_around(name_keys: set[int], datasets: set[int]) -> set[Name]:
    rows = stored_names(set(groups.bases_or_selves(name_keys).values())) | groups.members_of(datasets)
    return {row.name for row in rows.values()}


def _save_folds(folds: Mapping[int, Fold | None]) -> None:
    groups.set_paths({key: DatedPath(fold.base.key, fold.partition) if fold else None for key, fold in folds.items()})


def _add_names(implied: Collection[Name]) -> None:
    """Store names that a rule implies. They are undated, so they add nothing to the times that events give."""
    missing = names.missing("dataset", {name.key for name in implied})
    names.add_names("dataset", {name: names.NEVER_SEEN for name in implied if name.key in missing})
    namespaces = {key_of(name.namespace): name.namespace for name in implied}
    names.add_namespaces({namespaces[key]: names.NEVER_SEEN for key in names.missing("namespace", namespaces)})
