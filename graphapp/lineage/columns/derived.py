"""What the SQL of runs says about their columns, read against the schemas of the versions that they took."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from graphapp.events.sql.columns.messages import Derivation, Request, Table, TableColumns, Written
from graphapp.events.sql.columns.pool import derive
from graphapp.events.sql.fingerprint import without_temporary_suffixes
from graphapp.events.sql.inlined_views import holds_query_of
from graphapp.lineage.catalog.descriptions import describe
from graphapp.lineage.catalog.run_details import SqlStatement, sql_of
from graphapp.lineage.graph.model import DatasetNode
from graphapp.store.datasets.binding import bind_runs
from graphapp.store.datasets.readers import Readers
from graphapp.store.datasets.schemas import ever_had_schema, last_written_schemas
from graphapp.store.datasets.versions import versions_made
from graphapp.store.facts import DatasetRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.security.event_filter import WITHHELD
from graphapp.util.times import to_datetime

LONGEST_CHAIN = 40  # of tables that each take `*` from the next, or of views that are pasted into each other
UNKNOWN = TableColumns()
HIDDEN = Derivation(unread="its SQL is hidden from you")
_QUOTED_DATE = re.compile(r"'(\d{4}-\d\d-\d\d)(?:[T ][\d:.+Z-]*)?'")


class Derived(NamedTuple):
    request: Request
    answer: Derivation
    datasets: dict[str, DatasetRef]  # by the keys of the request's tables

    def written(self, dataset: DatasetRef) -> Written | None:
        return self.answer.writes.get(table_key(dataset))


def table_key(dataset: DatasetRef) -> str:
    return f"t{dataset.key % 2**64:x}"


def without_day_of_run(text: str, times: Iterable[int | None]) -> str:
    """The dates that a template put in become one fixed date, so that every day's statement is the same."""
    moments = [to_datetime(time) for time in times if time]
    days = {(moment + timedelta(days=shift)).date().isoformat() for moment in moments for shift in (-1, 0, 1)}
    return _QUOTED_DATE.sub(lambda date: "'2000-01-01'" if date[1] in days else date[0], text)


def derive_runs(history: History, runs: Iterable[RunFact]) -> dict[int, Derived]:
    """By row, for the runs that have SQL."""
    wanted, known = {run.row: run for run in runs}, history.memo("derived columns")
    if missing := [run for row, run in wanted.items() if row not in known]:
        known |= dict.fromkeys(run.row for run in missing)
        with_sql = _having_sql(history, missing)
        read = _versions_read(history, with_sql)
        columns = version_columns(history, (version for some in read.values() for version in some.values()))
        known |= _derive(history, with_sql, columns)
    return {row: known[row] for row in wanted if known[row]}


def version_columns(
    history: History, versions: Iterable[VersionFact], *, with_types: bool = False
) -> dict[VersionFact, TableColumns]:
    """Those of its writer's schema, else those that its SQL gives, else those that anyone reported.

    `with_types` also works out the types that nobody reported, for which it may read all the SQL upstream.
    """
    found = _columns(history, set(versions), LONGEST_CHAIN, with_types)
    return {version: columns for version, (columns, _) in found.items()}


def _columns(
    history: History, versions: set[VersionFact], room: int, with_types: bool
) -> dict[VersionFact, tuple[TableColumns, int]]:
    """Each comes with the length of the chain behind it. One that is longer than `room` is not followed."""
    known: dict[VersionFact, tuple[TableColumns, int]] = history.memo("columns of versions", with_types)
    missing = list(versions - known.keys())
    reported = reported_columns(history, missing)
    unsettled = [one for one in missing if not (one.schema_key and reported[one].complete) and one.run_row]
    runs = _having_sql(history, history.runs(version.run_row for version in unsettled).values())
    read = _versions_read(history, runs)
    # Most queries name their columns, and so need nothing from further up.
    columns = reported_columns(history, list({version for some in read.values() for version in some.values()}))
    derived = _derive(history, runs, columns)
    needs = {
        version: [source for dataset, source in read[row].items() if dataset in tables and dataset != version.dataset]
        for version in unsettled
        if (row := version.run_row) in derived and (tables := _inputs_needed(derived[row], version.dataset, with_types))
    }
    sources = {source for some in needs.values() for source in some}
    above = _columns(history, sources, room - 1, with_types) if sources and room else {}
    columns |= {source: found for source, (found, _) in above.items()}
    again = _derive(history, list(history.runs(version.run_row for version in needs).values()), columns, with_types)
    found = {}
    for version in missing:
        chain = max(
            (above.get(source, (UNKNOWN, LONGEST_CHAIN))[1] + 1 for source in needs.get(version, ())), default=0
        )
        own = (again if version in needs and chain <= room else derived).get(version.run_row or 0)
        written = own.written(version.dataset) if own and version in unsettled else None
        found[version] = (_completed(reported[version], written.table_columns) if written else reported[version]), chain
        # With more room a long chain might have been followed, and an answer must not depend on what was asked before.
        if chain <= room or room == LONGEST_CHAIN:
            known[version] = found[version]
    return {version: found.get(version) or known[version] for version in versions}


def _inputs_needed(derived: Derived, output: DatasetRef, with_types: bool) -> set[DatasetRef]:
    """Those under a star, and with `with_types`, those behind a column of unknown type."""
    if not (written := derived.written(output)):
        return set()
    open_ended = [other.uses for other in written.others if other.expected]
    open_ended += [column.uses for column in written.columns if with_types and not column.type]
    return {derived.datasets[use.table] for uses in open_ended for use in uses if use.table in derived.datasets}


def _completed(reported: TableColumns, derived: TableColumns) -> TableColumns:
    if reported.complete and not derived.complete:
        return reported
    types = {name.lower(): (name, kind) for name, kind in reported.types}
    named = [(*types.pop(name.lower(), (name, None)), kind) for name, kind in derived.types]
    listed = [(name, reported_type or kind) for name, reported_type, kind in named]
    return TableColumns((*listed, *(() if derived.complete else types.values())), derived.complete)


def reported_columns(history: History, versions: list[VersionFact]) -> dict[VersionFact, TableColumns]:
    keys: dict[VersionFact, int | None] = history.memo("schemas of versions")
    missing = [version for version in versions if version not in keys]
    keys |= {version: version.schema_key for version in missing}
    seen = ever_had_schema({version.dataset.key for version in missing if not version.schema_key})
    others = [version for version in missing if not version.schema_key and version.dataset.key in seen]
    nodes = [DatasetNode("", version.dataset, version) for version in others]
    keys |= zip(others, (one.schema_key for one in describe(history, nodes, as_datasets=False)), strict=True)
    others = [version for version in others if not keys[version] and version.time is not None]
    keys |= zip(
        others, last_written_schemas(history, [(one.dataset.key, one.time or 0) for one in others]), strict=True
    )
    schemas = schema_columns(history, (keys[version] for version in versions))
    return {version: schemas[keys[version]] for version in versions}


def schema_columns(history: History, schema_keys: Iterable[int | None]) -> dict[int | None, TableColumns]:
    known: dict[int | None, TableColumns] = history.memo("columns of schemas")
    known[None] = UNKNOWN
    for key, fields in history.contents(set(schema_keys) - known.keys()).items():
        known[key] = TableColumns(tuple((one["name"], one["type"]) for one in fields), not fields[0].get("partial"))
    return known


def _versions_read(history: History, runs: Sequence[RunFact]) -> dict[int, dict[DatasetRef, VersionFact]]:
    bound = bind_runs(history, (run.row for run in runs))
    return {row: {access.dataset: binding.version for access, binding in some} for row, some in bound.items()}


def _derive(
    history: History, runs: Sequence[RunFact], columns: dict[VersionFact, TableColumns], infer_types: bool = False
) -> dict[int, Derived]:
    accesses, read = history.accesses(run.row for run in runs), _versions_read(history, runs)
    every = [access for some in accesses.values() for access in some]
    schemas = schema_columns(history, (access.schema_key for access in every))
    names = history.names({access.dataset.key for access in every})
    # An INSERT fills the columns that its table already has.
    unreported = [access for access in every if access.writes and not access.schema_key]
    seen = ever_had_schema({access.dataset.key for access in unreported})
    unreported = [access for access in unreported if access.dataset.key in seen]
    earlier = last_written_schemas(history, [(access.dataset.key, access.until) for access in unreported])
    schema_keys = dict(zip(unreported, earlier, strict=True))
    schema_columns(history, earlier)
    statements, answers = statements_of_runs(history, runs), history.memo("derivations")
    found = {}
    for run in runs:
        tables: dict[DatasetRef, Table] = {}
        for access in accesses[run.row]:  # the inputs come first
            dataset, own = access.dataset, schemas[schema_keys.get(access, access.schema_key)]
            version = read[run.row].get(dataset)
            stored = columns.get(version, UNKNOWN) if version else UNKNOWN
            is_better = own.complete and (access.writes or not stored.complete)
            tables[dataset] = Table(
                table_key(dataset),
                tuple(known.name.name for known in names[dataset.key]),
                own if is_better or not stored.types else stored,
                is_read=version is not None,
                is_written=access.writes,
                is_view=bool(version and version.is_view),
            )
        texts, hints = statements[run.row]
        namespaces = sorted({dataset.namespace for dataset in tables})
        request = Request(texts, (*hints, *namespaces), tuple(tables.values()), infer_types)
        if request not in answers:
            answers[request] = HIDDEN if WITHHELD in texts else derive(request)
        found[run.row] = Derived(request, answers[request], {table.key: dataset for dataset, table in tables.items()})
    return found


class Statements(NamedTuple):
    texts: tuple[str, ...]
    dialects: tuple[str, ...]  # hints


NO_STATEMENTS = Statements((), ())


def _having_sql(history: History, runs: Iterable[RunFact]) -> list[RunFact]:
    runs = [run for run in runs if run.names_data]
    statements = statements_of_runs(history, runs)
    return [run for run in runs if statements[run.row].texts]


def statements_of_runs(history: History, runs: Sequence[RunFact]) -> dict[int, Statements]:
    """By row: a run's own SQL, else its children's, else for a view, that of a reader into which it was pasted."""
    known: dict[int, Statements] = history.memo("statements")
    if missing := [run for run in runs if run.row not in known]:
        found = sql_of(history, missing)
        bare = [run.row for run in missing if not found[run.row]] if history.has.views else []
        views = [version for some in versions_made(history, bare).values() for version in some if version.is_view]
        for view, statements in _pasted_into_readers(history, views).items():
            found[view.run_row or 0] = statements
        for row, statements in found.items():
            texts = (
                without_day_of_run(without_temporary_suffixes(text), (run.start, run.nominal_start))
                for text, run in statements
            )
            hints = (run.details.get(key) for key in ("dialect", "integration") for _, run in statements)
            known[row] = Statements(tuple(texts), tuple(dict.fromkeys(filter(None, hints))))
    return {run.row: known[run.row] for run in runs}


def _pasted_into_readers(history: History, views: list[VersionFact]) -> dict[VersionFact, list[SqlStatement]]:
    found: dict[VersionFact, list[SqlStatement]] = {}
    reached = [(view, view) for view in views]  # and the view, perhaps one built on it, whose readers are asked
    for _ in range(LONGEST_CHAIN):
        if not reached:
            break
        readings = Readers(history, [version for _, version in reached]).newest(3)
        pairs = [(view, read.run_row) for (view, _), some in zip(reached, readings, strict=True) for read in some]
        statements = sql_of(history, list(history.runs(row for _, row in pairs).values()))
        made = versions_made(history, [row for row, some in statements.items() if not some])
        for view, row in pairs:
            if holding := [one for one in statements[row] if holds_query_of(one.query, view.dataset.name)]:
                found.setdefault(view, holding[:1])
        onward = ((view, version) for view, row in pairs if view not in found for version in made.get(row, ()))
        reached = list(dict.fromkeys(pair for pair in onward if pair[1].is_view))
    return found
