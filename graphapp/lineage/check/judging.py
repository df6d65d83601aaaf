"""Go through what would run, in order, and read each one's SQL against the tables as they are and as they would be."""

from typing import Literal

from graphapp.events.proposal import Proposal
from graphapp.events.sql.columns.messages import ANY, Derivation, Request, Table, TableColumns, Use
from graphapp.events.sql.columns.pool import derive
from graphapp.events.sql.table_names import TableNames
from graphapp.events.sql.tables_read import tables_read
from graphapp.lineage.check.effects import Inputs, apply_column_rule, column_changes, effect_of, unseen_filters
from graphapp.lineage.check.findings import ChangedModel, Check, Effect, Finding, Work, touches
from graphapp.lineage.check.production import Production, find_tables
from graphapp.lineage.check.without_sql import judge_without_sql
from graphapp.lineage.check.works import proposed_works, works_downstream
from graphapp.lineage.columns.comparing import ColumnChange, compare_columns, rows_differ, unnamed_columns_differ
from graphapp.lineage.columns.derived import UNKNOWN, reported_columns, table_key, version_columns
from graphapp.lineage.graph.hidden_marks import borders_hidden
from graphapp.store.datasets.versions import current_versions, initial_versions
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History
from graphapp.store.security.event_filter import WITHHELD
from graphapp.util.column_names import listed
from graphapp.util.deadline_check import check_deadline
from graphapp.util.ids import Name

Side = Literal["before", "after"]
_RESULT = Table("result", (), is_read=False, is_written=True)  # of a query that writes no table


def check_proposal(history: History, proposal: Proposal, production: Production) -> Check:
    proposed = proposed_works(history, proposal, production)
    works = works_downstream(history, proposed, production)
    judge = _Judge(history, proposal, production)
    check = judge.check
    check.compared = sum(bool(work.outputs) for work in proposed)
    for dataset in sorted(production.dropped, key=lambda dataset: dataset.id):
        check.models.append(ChangedModel(dataset.name.rpartition(".")[2], dataset, "removed"))
        check.effects[dataset] = Effect(UNKNOWN, UNKNOWN, is_dropped=True)
    for work in works:
        check_deadline()
        judge.judge(work)
    reached = {dataset.key for dataset in check.effects.keys() - production.new}
    jobs = {found.work.job.key for found in check.findings if found.work.job}
    check.hidden = borders_hidden(reached, jobs, ["downstream"])
    return check


class _Judge:
    def __init__(self, history: History, proposal: Proposal, production: Production) -> None:
        self.history = history
        self.proposal = proposal
        self.production = production
        self.check = Check()
        self._stored: dict[DatasetRef, TableColumns] = dict.fromkeys(production.new, UNKNOWN)
        self._outputs: dict[Work, dict[DatasetRef, TableColumns]] = {}

    def judge(self, work: Work) -> None:
        effects = self.check.effects
        reached = {one: effects[one] for one in sorted(work.inputs, key=lambda one: one.id) if one in effects}
        if work.step:  # the proposal may have dropped a table together with its reads of it
            reached = {one: effect for one, effect in reached.items() if not effect.is_dropped}
        altered = {
            one: effect for one, effect in reached.items() if effect.alters_data or effect.before != effect.after
        }
        finding = None
        if dropped := [one for one, effect in altered.items() if effect.is_dropped]:
            finding = Finding("breaks", work, f"it reads {dropped[0].name}, which would no longer be built")
        elif work.is_edited or altered:
            finding = self._by_sql(work, altered)
        blocking = [dataset for dataset, effect in reached.items() if effect.is_blocked]
        is_test = work.step is not None and not work.outputs
        if blocking and not is_test and not (finding and finding.verdict == "breaks"):
            finding = Finding("blocked", work, f"it reads {blocking[0].name}, which could not be built")
        if finding:
            self.check.findings.append(finding)
            for output in work.outputs if finding.verdict in ("breaks", "blocked") else ():
                effects.setdefault(output, Effect(UNKNOWN, UNKNOWN)).is_blocked = True

    def _by_sql(self, work: Work, altered: dict[DatasetRef, Effect]) -> Finding | None:
        ran = work.ran
        old = () if WITHHELD in ran.texts else ran.texts
        new = old if work.sql is None else (work.sql,)
        if work.step and (not work.is_edited or (work.step.is_wrapped and len(old) > 1)):
            old = new
        if not new:
            return self._without_sql(work, altered, "its SQL is hidden from you" if ran.texts else "")
        datasets = self._tables_named(work, {*old, *new})
        altered |= {one: self.check.effects[one] for one in datasets if self.check.effects.get(one)}
        dialect = self.proposal.dialect if work.step else None
        hints = (dialect or "", *ran.dialects, *sorted({dataset.namespace for dataset in datasets}))
        infers_types = any(effect.alters_types for effect in altered.values())

        def read(texts: tuple[str, ...], side: Side) -> Derivation:
            tables = self._tables(work, datasets, side)
            return derive(Request(texts, hints, tables, infers_types)) if texts else Derivation()

        before, after = read(old, "before"), read(new, "after")
        # Types cost as much again, and only a column that is made differently can have another.
        if work.is_edited and _has_changed_columns(before, after):
            infers_types = True
            self._load_columns([one for one in datasets if self._is_stored_input(work, one)], with_types=True)
            before, after = read(old, "before"), read(new, "after")
        if work.is_edited and altered and _have_same_logic(before, read(new, "before")):
            work.is_edited = False
        if after.unread or not after.writes.keys() >= ({*map(table_key, work.outputs)} or {_RESULT.key}):
            return self._without_sql(work, altered, after.unread or "its SQL does not show how it writes its tables")
        finding = self._compared(work, before, after, altered)
        # What a job reads without naming it, such as the table behind a view.
        unnamed = {one: effect for one, effect in altered.items() if table_key(one) not in after.named}
        if unnamed and not work.step and not (finding and finding.verdict == "breaks"):
            return self._without_sql(work, unnamed, "its SQL does not name that table") or finding
        return finding

    def _compared(
        self, work: Work, before: Derivation, after: Derivation, altered: dict[DatasetRef, Effect]
    ) -> Finding | None:
        inputs = {table_key(one): effect for one, effect in altered.items() if table_key(one) in after.named}
        outputs = {table_key(dataset): dataset for dataset in work.outputs}
        failure = _new_problem(before, after, inputs, {table_key(dataset): dataset for dataset in altered})
        effects, own = [], set[str]()
        for key, written in after.writes.items():
            output, was = outputs.get(key), None if before.unread else before.writes.get(key)
            if output in self.production.new:
                self._note_model(work, [ColumnChange(one.name, "added", None, one.type) for one in written.columns])
                self.check.effects[outputs[key]] = Effect(UNKNOWN, written.table_columns)
                continue
            stored = self._output_columns(work)[output] if output else UNKNOWN
            changes = column_changes(stored, was, written, inputs)
            effects.append(effect := effect_of(stored, was, written, changes, inputs))
            if work.is_edited:
                edit = effect if not inputs else effect_of(stored, was, written, changes, {})
                self._note_model(work, changes, ANY in edit.changed)
                own = {change.name.lower() for change in changes if change.status != "same"}
                own |= effect.changed | effect.may_change if ANY in edit.changed | edit.may_change else set()
            elif was:
                failure = failure or _lost_filter(unseen_filters(was, written), altered)
            failure = (apply_column_rule(work.step, effect, changes) if work.step else "") or failure
            if output and effect:
                self._add_effect(output, effect)
        if failure:
            return Finding("breaks", work, failure)
        is_test = work.step is not None and not work.outputs
        return (
            None
            if is_test or not inputs
            else _retyped_use(work, after, altered) or _change_of(work, effects, own, altered)
        )

    def _without_sql(self, work: Work, altered: dict[DatasetRef, Effect], why: str) -> Finding | None:
        if work.is_edited:
            self._note_model(work, [ColumnChange(ANY, "unknown")])
        finding, changed = judge_without_sql(self.history, work, altered, why)
        for dataset, (surely, possibly) in changed.items():
            stored = self._columns_of([dataset])[dataset]
            after = UNKNOWN if work.is_edited else stored
            self._add_effect(dataset, Effect(stored, after, changed=surely, may_change=possibly))
        return finding

    def _add_effect(self, dataset: DatasetRef, effect: Effect) -> None:
        """A table may have several writers."""
        known = self.check.effects.setdefault(dataset, effect)
        known.changed |= effect.changed
        known.may_change |= effect.may_change

    def _note_model(self, work: Work, changes: list[ColumnChange], rows_changed: bool = False) -> None:
        (dataset,) = work.outputs
        if dataset in self.production.new:
            self.check.models.append(ChangedModel(work.name, dataset, "added", changes))
        elif rows_changed or any(change.status != "same" for change in changes):
            self.check.models.append(ChangedModel(work.name, dataset, "changed", changes, rows_changed))

    def _tables_named(self, work: Work, texts: set[str]) -> list[DatasetRef]:
        """An edit may read tables that neither its last run nor the proposal lists."""
        datasets = work.inputs | set(work.outputs)
        if work.is_edited:
            known = TableNames((Name(one.namespace, one.name, one.key), {}) for one in datasets)
            reads = {read.table for text in texts for some in tables_read(text, self.proposal.dialect) for read in some}
            (output,) = work.outputs
            schema = output.name.split(".")[:-1]
            unknown = (table.split(".") for table in reads if not known.candidates(table))
            tables = {".".join([*schema[: max(len(schema) + 1 - len(parts), 0)], *parts]) for parts in unknown}
            found = find_tables(self.history, tables, [output.namespace], self.production.renames)
            datasets |= {dataset for some in found.values() for dataset in some}
        return sorted(datasets, key=lambda dataset: dataset.id)

    def _tables(self, work: Work, datasets: list[DatasetRef], side: Side) -> tuple[Table, ...]:
        effects = {one: effect for one in datasets if (effect := self.check.effects.get(one)) and effect.has_columns}
        columns = self._columns_of([dataset for dataset in datasets if self._is_stored_input(work, dataset)])
        columns = columns | self._output_columns(work) | {one: getattr(effect, side) for one, effect in effects.items()}
        names = self.history.names({dataset.key for dataset in datasets if dataset not in self.production.new})
        tables = [
            Table(
                table_key(dataset),
                tuple(known.name.name for known in names[dataset.key]) if dataset.key in names else (dataset.name,),
                columns.get(dataset, UNKNOWN),
                is_read=dataset not in work.outputs or dataset in work.inputs,
                is_written=dataset in work.outputs,
                # If it is pasted into this SQL, the change must still come by way of it.
                is_view=dataset in effects,
            )
            for dataset in datasets
        ]
        return tuple(tables if work.outputs else [*tables, _RESULT])

    def _is_stored_input(self, work: Work, dataset: DatasetRef) -> bool:
        effect = self.check.effects.get(dataset)
        return not (dataset in work.outputs or dataset in self.production.new or (effect and effect.has_columns))

    def _output_columns(self, work: Work) -> dict[DatasetRef, TableColumns]:
        """What its own last run's SQL gives is about to be read anyway."""
        if work not in self._outputs:
            versions = current_versions(self.history, work.outputs).values()
            own = reported_columns(self.history, [one for one in versions if work.run and one.run_row == work.run.row])
            found = {version.dataset: columns for version, columns in own.items()}
            self._outputs[work] = found | self._columns_of([one for one in work.outputs if one not in found])
        return self._outputs[work]

    def _columns_of(self, datasets: list[DatasetRef]) -> dict[DatasetRef, TableColumns]:
        self._load_columns([dataset for dataset in datasets if dataset not in self._stored])
        return {dataset: self._stored[dataset] for dataset in datasets}

    def _load_columns(self, datasets: list[DatasetRef], *, with_types: bool = False) -> None:
        if datasets:
            versions = current_versions(self.history, datasets)
            versions |= initial_versions(self.history, [one for one in datasets if one.key not in versions])
            columns = version_columns(self.history, versions.values(), with_types=with_types)
            self._stored |= {dataset: columns[versions[dataset.key]] for dataset in datasets}


def _new_problem(before: Derivation, after: Derivation, inputs: Inputs, datasets: dict[str, DatasetRef]) -> str:
    """Whatever seems wrong with both has been running all the same."""
    known = {(problem.kind, problem.column.lower()) for problem in before.problems}
    new = [problem for problem in after.problems if (problem.kind, problem.column.lower()) not in known]
    missing = {problem.column.lower() for problem in new if problem.kind == "missing"}
    used = {*after.mentioned, *((key, field) for key, field in before.mentioned if field.lower() in missing)}
    for key, effect in inputs.items():
        if gone := sorted({field for table, field in used if table == key and field.lower() in effect.gone}):
            return f"it uses {listed(gone)} of {datasets[key].name}, which would be gone"
    return new[0].message if new else ""


def _lost_filter(uses: list[Use], altered: dict[DatasetRef, Effect]) -> str:
    for dataset, effect in altered.items():
        if gone := [use.field for use in uses if use.table == table_key(dataset) and use.field.lower() in effect.gone]:
            return f"it finds its new rows by {gone[0]} of {dataset.name}, which would be gone"
    return ""


def _has_changed_columns(before: Derivation, after: Derivation) -> bool:
    both = before.writes.keys() & after.writes.keys()
    changes = (change for key in both for change in compare_columns(before.writes[key], after.writes[key]))
    return any(change.status in ("changed", "retyped") for change in changes)


def _have_same_logic(first: Derivation, second: Derivation) -> bool:
    if first.unread or second.unread or first.writes.keys() != second.writes.keys():
        return False
    return set(second.problems) <= set(first.problems) and not any(
        rows_differ(old, new)
        or unnamed_columns_differ(old, new)
        or any(one.status != "same" for one in compare_columns(old, new))
        for key, old in first.writes.items()
        for new in [second.writes[key]]
    )


def _retyped_use(work: Work, after: Derivation, altered: dict[DatasetRef, Effect]) -> Finding | None:
    groups = (uses for one in after.writes.values() for uses in (one.rows, *(column.uses for column in one.columns)))
    computed = {(use.table, use.field) for uses in groups for use in uses if use.kind != "IDENTITY"}
    for dataset, effect in altered.items():
        if used := sorted(
            field for key, field in computed if key == table_key(dataset) and touches(effect.retyped, field)
        ):
            return Finding("unknown", work, f"it computes with {listed(used)} of {dataset.name}, whose type changes")
    return None


def _change_of(work: Work, effects: list[Effect], own: set[str], altered: dict[DatasetRef, Effect]) -> Finding | None:
    """`own` are the columns that its own edit explains, which are listed with the model."""
    sources = listed([dataset.name for dataset, effect in altered.items() if effect.alters_data])
    gone, changed, possibly = (
        {name for effect in effects for name in getattr(effect, which)} - own
        for which in ("gone", "changed", "may_change")
    )
    if gone:
        why = f"it loses {listed(sorted(gone))}, which it takes from {sources} by *"
        return Finding("changes", work, why, _names(changed | gone))
    if changed:
        return Finding("changes", work, f"it takes what changes in {sources}", _names(changed))
    if possibly:
        why = f"it reads {sources}, and it is not known whether what it uses changes"
        return Finding("unknown", work, why, _names(possibly))
    return None


def _names(columns: set[str]) -> list[str] | None:
    return None if ANY in columns else sorted(columns)
