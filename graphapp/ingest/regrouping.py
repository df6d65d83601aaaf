"""Store names in the groups that symlinks and rules give them. Their history moves with them, together or apart."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from graphapp.ingest import pattern_edges
from graphapp.ingest.contents import insert_missing
from graphapp.ingest.grouping import Grouping, StoredName, stored_names
from graphapp.ingest.rules import Fold, Rules
from graphapp.models import JobEdge
from graphapp.models.db import bulk, sql
from graphapp.models.fields import SORT_PREFIX
from graphapp.util.ids import Name, key_of

_GROUP_OF_NAME = "(SELECT d.shown_as_id FROM graphapp_dataset d WHERE d.id = name_id)"


@dataclass
class Regrouped:
    """What is left to do."""

    datasets: set[int] = field(default_factory=set)  # their unwritten versions must be settled again
    run_rows: set[int] = field(default_factory=set)  # these runs must be folded again


def place_new_names(rules: Rules, new: Collection[Name], changed: set[int]) -> Regrouped:
    """For a batch. `new` have no history yet, and `changed` have a new link or are sent for the first time."""
    if not rules.all:
        return regroup(rules, changed)
    folds = {name.key: fold for name in new if (fold := rules.fold(name))}
    bases = stored_names({fold.base.key for fold in folds.values()})
    # One more day of a folded dataset changes nothing about its group.
    days = {key: fold for key, fold in folds.items() if fold.base.key in bases and bases[fold.base.key].is_base}
    _save_folds(days)
    bulk.update_numbers(
        "graphapp_dataset", ("shown_as_id",), [(key, bases[fold.base.key].shown_as) for key, fold in days.items()]
    )
    pattern_edges.refresh(days.keys(), ())
    joined = {name.key for name in new if name.key not in folds and rules.joins(name)}
    return regroup(rules, changed | joined | (folds.keys() - days.keys()))


def regroup(rules: Rules, name_keys: Iterable[int]) -> Regrouped:
    """Settle these names and all that they are or were grouped with. Call it inside write_transaction()."""
    seeds = stored_names(name_keys)
    if not seeds:
        return Regrouped()
    refolded = _refolded(rules, seeds.values())
    # The paths of a base that is now itself a dated path cannot wait: their group is about to lose its name.
    refolded |= _refolded(rules, stored_names([row.name.key for row in refolded if row.is_base], "base_id").values())
    refolded |= _refolded(rules, stored_names(fold.base.key for fold in refolded.values() if fold).values())
    old_groups = {row.shown_as for row in refolded}
    old_bases = {row.base for row in refolded if row.base is not None}
    left = Regrouped(set(old_groups), _runs_naming(list(refolded), old_bases))

    folds = {row.name.key: fold for row, fold in refolded.items() if row.from_events}
    new_bases = {fold.base for fold in folds.values() if fold}
    _add_names(new_bases)
    _save_folds(folds)
    _remove_names([row.name for row in refolded if not row.from_events])

    grouping = Grouping(rules, _members_around(seeds.keys() | folds.keys() | old_bases, old_groups))
    shown_as = {name: shown.key for shown, group in grouping.groups() for name in group}
    _add_names(name for name in shown_as if name.key not in grouping.stored)
    before = {name.key: name.key for name in shown_as} | {key: row.shown_as for key, row in grouping.stored.items()}
    after = {name.key: shown for name, shown in shown_as.items()}
    moves = {key: shown for key, shown in after.items() if before[key] != shown}
    bulk.update_numbers("graphapp_dataset", ("shown_as_id",), list(moves.items()))
    followers = "UPDATE graphapp_dataset SET shown_as_id = (SELECT b.shown_as_id FROM graphapp_dataset b "
    followers += "WHERE b.id = graphapp_dataset.base_id) WHERE base_id IS NOT NULL AND"
    sql.execute_in(f"{followers} base_id IN ({{keys}})", moves)
    sql.execute_in(f"{followers} id IN ({{keys}})", folds)

    pattern_edges.refresh(folds.keys(), old_bases)
    sources = old_groups | {before[key] for key in moves}
    targets = {*moves.values(), *(after[fold.base.key if fold else key] for key, fold in folds.items())}
    left.run_rows |= _runs_with_changed_twins(sources, targets)
    _move_history(sources, moves.keys() | folds.keys())
    _remove_names([row.name for row in grouping.stored.values() if row.name not in shown_as])
    left.datasets |= sources | targets
    return left


def _refolded(rules: Rules, rows: Iterable[StoredName]) -> dict[StoredName, Fold | None]:
    folds = {row: rules.fold(row.name) for row in rows}
    return {
        row: fold
        for row, fold in folds.items()
        if (row.base, row.partition) != ((fold.base.key, fold.partition) if fold else (None, None))
    }


def _members_around(name_keys: set[int], groups: set[int]) -> set[Name]:
    rows = sql.fetch_in(
        "SELECT d.namespace, d.name, d.id FROM graphapp_dataset n "
        "JOIN graphapp_dataset d ON d.id = COALESCE(n.base_id, n.id) WHERE n.id IN ({keys})",
        name_keys,
    )
    select = "SELECT namespace, name, id FROM graphapp_dataset WHERE shown_as_id IN ({keys}) AND base_id IS NULL"
    return {Name(*row) for row in rows + sql.fetch_in(select, groups)}


def _save_folds(folds: Mapping[int, Fold | None]) -> None:
    sql.execute_many(
        "UPDATE graphapp_dataset SET base_id = %s, partition_text = %s WHERE id = %s",
        [(fold.base.key, fold.partition, key) if fold else (None, None, key) for key, fold in folds.items()],
    )


def _add_names(names: Iterable[Name]) -> None:
    """Names that a rule implies. They are undated, so they add nothing to the times that events give."""
    rows: dict[int, sql.Row] = {
        key: (namespace, key_of(namespace), name, name[:SORT_PREFIX], 0, 0, False, key)
        for namespace, name, key in names
    }
    seen = ("name", "sort_name", "created_at", "updated_at")
    insert_missing("graphapp_dataset", ("namespace", "namespace_key", *seen, "sent", "shown_as_id"), rows)
    insert_missing("graphapp_namespace", seen, {row[1]: (row[0], row[0][:SORT_PREFIX], 0, 0) for row in rows.values()})


def _remove_names(names: list[Name]) -> None:
    sql.execute_in("DELETE FROM graphapp_dataset WHERE id IN ({keys})", [name.key for name in names])
    unused = "NOT EXISTS (SELECT 1 FROM graphapp_{} n WHERE n.namespace_key = graphapp_namespace.id)"
    sql.execute_in(
        f"DELETE FROM graphapp_namespace WHERE id IN ({{keys}}) AND {unused.format('dataset')} "
        f"AND {unused.format('job')}",
        {key_of(name.namespace) for name in names},
    )


def _listed(keys: Iterable[int]) -> str:
    return ",".join(map("{:d}".format, keys)) or "NULL"


def _runs_of_writers(name_keys: Iterable[int]) -> str:
    # Writes have no index by dataset, which would slow every import for the sake of this rare step.
    edges = f"graphapp_jobedge WHERE name_id IN ({_listed(name_keys)}) AND role = {JobEdge.Role.WRITES:d}"
    return f"SELECT r.id FROM graphapp_run r WHERE r.job_id IN (SELECT job_id FROM {edges})"


def _runs_naming(rows: list[StoredName], bases: set[int]) -> set[int]:
    """One read stands for all the paths that its run read of a base, so any read of these bases may hide a name."""
    if not rows:
        return set()
    keys = [row.name.key for row in rows]
    named = f"a.name_id IN ({_listed(keys)})"
    found = sql.fetch(
        "SELECT a.run_id FROM graphapp_access a "
        f"WHERE a.dataset_id IN ({_listed({row.shown_as for row in rows})}) AND NOT a.writes AND ({named} OR "
        f"(SELECT d.base_id FROM graphapp_dataset d WHERE d.id = a.name_id) IN ({_listed(bases)})) "
        f"UNION SELECT a.run_id FROM graphapp_access a WHERE a.run_id IN ({_runs_of_writers(keys)}) AND {named}"
    )
    return {row for (row,) in found}


def _runs_with_changed_twins(sources: set[int], targets: set[int]) -> set[int]:
    """The runs that wrote a dataset under several names, as grouped before or now. Ask before the history moves."""
    if not sources:
        return set()
    found = sql.fetch(
        "SELECT MIN(r.id) FROM graphapp_version v JOIN graphapp_run r ON r.id = v.run_id "
        f"JOIN graphapp_dataset d ON d.id = v.name_id WHERE v.dataset_id IN ({_listed(sources | targets)}) "
        "GROUP BY r.run_id HAVING COUNT(*) > 1 AND MAX(CASE WHEN d.shown_as_id = v.dataset_id THEN 0 ELSE 1 END) = 1 "
        "AND 2 * COUNT(DISTINCT v.name_id) > COUNT(DISTINCT v.dataset_id) + COUNT(DISTINCT d.shown_as_id)"
    )
    return {row for (row,) in found}


def _move_history(sources: set[int], name_keys: set[int]) -> None:
    if not sources:
        return
    move = (
        f"SET dataset_id = {_GROUP_OF_NAME} WHERE {{}} IN ({_listed(sources)}) AND dataset_id <> {_GROUP_OF_NAME}"
    ).format
    sql.execute(f"UPDATE graphapp_version {move('dataset_id')}")
    sql.execute(f"UPDATE graphapp_observation {move('dataset_id')}")
    sql.execute(f"UPDATE graphapp_access {move('dataset_id')} AND NOT writes")
    sql.execute(
        f"UPDATE graphapp_access {move('dataset_id + 0')} AND writes AND run_id IN ({_runs_of_writers(name_keys)})"
    )
