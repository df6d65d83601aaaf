"""What becomes of a table, given what its statement writes before and after the change."""

from collections.abc import Iterable

from msgspec.structs import replace

from graphapp.events.proposal import Step
from graphapp.events.sql.columns.messages import ANY, SAME, TableColumns, Use, Written
from graphapp.lineage.check.findings import Effect, touches
from graphapp.lineage.columns.comparing import ColumnChange, compare_columns, rows_differ, unnamed_columns_differ

Inputs = dict[str, Effect]  # by the key of each table that the change has reached


def column_changes(stored: TableColumns, before: Written | None, after: Written, inputs: Inputs) -> list[ColumnChange]:
    if before is None:
        old = {name.lower(): name for name in stored.names}
        changes = [
            ColumnChange(one.name, "unknown" if old.pop(one.name.lower(), None) or not stored.complete else "added")
            for one in after.columns
        ]
        return changes + [ColumnChange(name, "removed") for name in old.values() if after.table_columns.complete]
    changes = compare_columns(before, after)
    named, lost = {column.name.lower() for column in after.columns}, _passed_on(after, inputs, "gone")
    changes = [one._replace(status="removed") if one.name.lower() in lost - named else one for one in changes]
    listed = {change.name.lower() for change in changes}
    if after.table_columns.complete and not before.table_columns.complete:
        lost = {name.lower() for name in stored.names} - named
    changes += [ColumnChange(name, "removed") for name in sorted(lost - listed)]
    if after.defines_table:
        return changes
    # An INSERT or a MERGE leaves the table's columns as they are.
    return [one._replace(status="changed") if one.status in ("added", "removed", "retyped") else one for one in changes]


def _passed_on(written: Written, inputs: Inputs, which: str) -> set[str]:
    """Those columns of its inputs that a star takes with no schema to name them."""
    return {
        name
        for other in written.others
        for use in (other.uses if other.expected else ())
        if use.field == SAME and use.table in inputs
        for name in getattr(inputs[use.table], which)
        if name not in other.excluded
    }


def effect_of(
    stored: TableColumns, before: Written | None, after: Written, changes: list[ColumnChange], inputs: Inputs
) -> Effect:
    def having(*statuses: str) -> set[str]:
        return {change.name.lower() for change in changes if change.status in statuses}

    effect = Effect(
        stored, stored, having("removed"), having("retyped"), having("retyped", "changed"), having("unknown")
    )
    effect.before = _columns(stored, before, set())
    renamed = _renamed(before, after, effect.gone, having("added")) if before else {}
    if after.defines_table:
        # A type that was reported holds only while the column is made as it was.
        kept = tuple((name, None if name.lower() in effect.changed else kind) for name, kind in stored.types)
        effect.after = _columns(TableColumns(kept, stored.complete), after, effect.gone)
        effect.after = replace(effect.after, former_names=tuple(renamed.items()))
    else:
        effect.after = effect.before
    added = having("added") - renamed.keys()
    for column in after.columns:
        if column.name.lower() not in added:
            _note_inputs(effect, column.name.lower(), column.uses, inputs)
    _note_inputs(effect, ANY, (use for use in after.rows if use.kind != "SORT"), inputs)
    for other in after.others:
        _note_inputs(effect, ANY, (use for use in other.uses if other.expected and use.field != SAME), inputs)
    effect.changed |= _passed_on(after, inputs, "changed") | (
        {ANY} & {one for it in inputs.values() for one in it.changed}
    )
    effect.may_change |= _passed_on(after, inputs, "may_change")
    if before is None or unnamed_columns_differ(before, after) or any(ANY in one.may_change for one in inputs.values()):
        effect.may_change.add(ANY)
    if before and rows_differ(before, after):
        effect.changed.add(ANY)
    elif before and (unseen := unseen_filters(before, after)):
        # Which rows are new is decided by a column that changes, here or upstream.
        own = {
            use[:2] for one in before.columns if one.name.lower() in having("changed", "retyped") for use in one.uses
        }
        if any(
            use[:2] in own or (use.table in inputs and touches(inputs[use.table].changed, use.field)) for use in unseen
        ):
            effect.changed.add(ANY)
    return effect


def unseen_filters(before: Written, after: Written) -> list[Use]:
    """What an incremental load uses to find its new rows. A proposal has the SQL of a first load, which lacks that."""
    kept = {use[:2] for use in after.rows}
    return (
        []
        if rows_differ(before, after)
        else [use for use in before.rows if use.kind == "FILTER" and use[:2] not in kept]
    )


def _renamed(before: Written, after: Written, gone: set[str], added: set[str]) -> dict[str, str]:
    """By its new name, each column that is made as one that goes was."""
    old = {column.logic: column.name.lower() for column in before.columns if column.name.lower() in gone}
    return {one.name.lower(): old[one.logic] for one in after.columns if one.name.lower() in added and one.logic in old}


def _note_inputs(effect: Effect, name: str, uses: Iterable[Use], inputs: Inputs) -> None:
    for use in uses:
        if source := inputs.get(use.table):
            if touches(source.changed, use.field) and not use.doubt:
                effect.changed.add(name)
            elif touches(source.changed | source.may_change | source.gone, use.field):
                effect.may_change.add(name)


def _columns(stored: TableColumns, written: Written | None, gone: set[str]) -> TableColumns:
    """Those that a statement writes, and then any others that the table is known to have."""
    if written is None or not written.defines_table:
        return stored
    rest = {name.lower(): (name, kind) for name, kind in stored.types if name.lower() not in gone}
    named = [(one.name, rest.pop(one.name.lower(), ("", None))[1], one.type) for one in written.columns]
    types = tuple((name, inferred or reported) for name, reported, inferred in named)
    return TableColumns((*types, *rest.values()), written.table_columns.complete or stored.complete)


def apply_column_rule(step: Step, effect: Effect, changes: list[ColumnChange]) -> str:
    """For a table that is not made anew in each run. Returns why its next load would fail, if it would."""
    added, removed, retyped = (
        [one.name for one in changes if one.status == kind] for kind in ("added", "removed", "retyped")
    )
    if needed := [name for name in step.needs if name.lower() in effect.gone]:
        return f"its settings name the column {needed[0]}, which goes"
    if step.column_rule == "strict" and (added or removed or retyped):
        return f"it is set to fail when its columns change, as {[*removed, *added, *retyped][0]} does"
    if step.column_rule == "fixed" and removed:
        return f"its table keeps the column {removed[0]}, which its next load would lack. It needs a full refresh"
    if step.column_rule == "fixed":
        effect.after, effect.retyped = effect.before, set()
    elif step.column_rule == "grows":
        new = tuple(column for column in effect.after.types if column[0] in added)
        effect.after = TableColumns((*effect.before.types, *new), effect.before.complete)
        effect.changed, effect.gone, effect.retyped = effect.changed | effect.gone, set(), set()
    return ""
