"""The mapping of a write: what its run reported, completed by what its SQL says."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from graphapp.events.sql.columns.messages import ANY, DIRECT, UNLISTED, Use, Written
from graphapp.lineage.columns.derived import HIDDEN, Derived, derive_runs, table_key
from graphapp.lineage.columns.mapping import Link, Links, Mapping, Others, Path, Source, Transformation
from graphapp.lineage.columns.paths import Paths
from graphapp.lineage.columns.reported import reported_mappings
from graphapp.lineage.columns.schemas import has_both_cases
from graphapp.store.facts import AccessFact, DatasetRef
from graphapp.store.history import History
from graphapp.util.column_names import Spellings

NO_MAPPING = "it sent neither SQL nor column lineage"
_TABLE_IN_DOUBT = re.compile(r"\{([^{}]*)\}")
_NOTHING_WRITTEN = Written((), (), (), "", False)


def mappings_of(
    history: History, accesses: Iterable[AccessFact], *, with_sql: bool = True
) -> dict[AccessFact, Mapping]:
    """Of each write whose run has SQL or reported one. A mapping that only SQL gives names no unlisted input."""
    writes = [access for access in accesses if access.writes]
    mappings = reported_mappings(history, writes)
    derived = derive_runs(history, history.runs(write.run_row for write in writes).values()) if with_sql else {}
    known = history.memo("completed mappings")
    for write in writes:
        if found := derived.get(write.run_row):
            key = found.request, write.dataset, write.sources, mappings.get(write)
            if key not in known:
                known[key] = completed_mapping(found, *key[1:])
            mappings[write] = known[key]
    return mappings


def paths_from(history: History, write: AccessFact, mapping: Mapping, tainted: Iterable[Source]) -> Iterator[Path]:
    for dataset, field in tainted:
        if dataset in mapping.datasets:
            case_matters = partial(has_both_cases, history, (mapping.datasets[dataset], None), write.time)
            yield from mapping.out_of(dataset, field, case_matters)


def completed_mapping(
    derived: Derived, output: DatasetRef, sources: frozenset[int] | None, reported: Mapping | None
) -> Mapping:
    """`sources` are the inputs that can feed the output at all, if the run said so."""
    written = derived.written(output)
    tables = {table.key: table for table in derived.request.tables}
    if (
        written is None
        and reported
        and (not derived.answer.unread or derived.answer is HIDDEN or tells_indirect_use(reported))
    ):
        return reported
    builder = _Builder(derived, reported)
    own = tables[table_key(output)].columns
    for column in (written or _NOTHING_WRITTEN).columns:
        builder.add_column(column.name, column.uses)
    if written:
        builder.add(builder.dataset_wide, ANY, written.rows, wide=True)
        for other in written.others:
            doubt = "" if other.expected else "the schema of its input does not have this column"
            links = builder.add({}, ANY, (use._replace(doubt=use.doubt or doubt) for use in other.uses))
            builder.others.append(Others(links, frozenset(other.excluded), other.expected))
    for key, dataset in derived.datasets.items():
        may_feed = tables[key].is_read and (sources is None or dataset.key in sources)
        if may_feed and (doubt := _why_any_column(derived, key, written, reported)):
            builder.add_any_column(dataset, tables[key].columns.names, tables[key].columns.complete, doubt)
    is_whole = written is not None and written.table_columns.complete
    has_others = not own.complete and (builder.dataset_wide or any(other.expected for other in builder.others))
    names = [*builder.by_output, *(reported.outputs.all if reported else ())]
    mapping = Mapping(builder.datasets, Paths([*names, ANY]), builder.by_output, {}, builder.others)
    named = Paths(names)
    # A schema may list more: those that an UPDATE leaves alone or a star passes on, or that code adds to a query's.
    in_schema = [name for name in own.names if not named.overlapping(name, lambda _: False)]
    selected = [source for links in builder.by_output.values() for source in links] if is_whole else []
    for name in in_schema:
        builder.by_output[name] = {path.source: path.link for path in mapping.into(name, lambda _: False)}
        builder.by_output[name] |= dict.fromkeys(selected, Link((), True, f"its SQL does not give the column {name}"))
    outputs = Paths([*names, *in_schema, *([ANY] if has_others and not is_whole else [])])
    return Mapping(builder.datasets, outputs, builder.by_output, builder.dataset_wide, builder.others, builder.unlisted)


def tells_indirect_use(reported: Mapping) -> bool:
    """A producer that reports joins and filters has reported everything."""
    links = (link for links in (reported.dataset_wide, *reported.by_output.values()) for link in links.values())
    return any(step.type == "INDIRECT" for link in links for step in link.steps)


def _why_any_column(derived: Derived, key: str, written: Written | None, reported: Mapping | None) -> str:
    """Why every column of an input may be in every column of the output, if it may."""
    dataset, answer = derived.datasets[key], derived.answer
    if reported and dataset.key in reported.datasets and (not answer.unread or tells_indirect_use(reported)):
        return ""
    if written is None or answer.is_partial:
        return answer.unread or "its SQL does not show how it writes this table"
    return "" if key in answer.named else answer.unread or f"it reads {dataset.name}, which its SQL does not name"


class _Builder:
    def __init__(self, derived: Derived, reported: Mapping | None) -> None:
        self._derived = derived
        self._read = {table.key for table in derived.request.tables if table.is_read}
        self._spellings = Spellings(reported.by_output if reported else ())
        self.datasets = dict(reported.datasets) if reported else {}
        self.by_output = {name: dict(links) for name, links in reported.by_output.items()} if reported else {}
        self.dataset_wide = dict(reported.dataset_wide) if reported else {}
        self.others: list[Others] = []
        self.unlisted: dict[str, str] = {}
        self._own_columns: set[str] = set()

    def add_column(self, name: str, uses: Iterable[Use]) -> None:
        spelled = self._spellings.of(name)
        name = name if spelled in self._own_columns else spelled
        self._own_columns.add(name)
        self.add(self.by_output.setdefault(name, {}), name, uses)

    def add(self, links: Links, output: str, uses: Iterable[Use], *, wide: bool = False) -> Links:
        reported = {(key, field.lower()): (key, field) for (key, field), link in links.items() if not link.derived}
        for use in uses:
            if use.table not in self._read:
                if use.table.startswith(UNLISTED) and use.table != UNLISTED:
                    self.unlisted.setdefault(output, use.table.removeprefix(UNLISTED))
                continue
            dataset = self.datasets.setdefault((one := self._derived.datasets[use.table]).key, one)
            source = reported.get((dataset.key, use.field.lower()), (dataset.key, use.field))
            kind = "DIRECT" if use.kind in DIRECT else "INDIRECT"
            known = links.get(source)
            # What the run itself said of a use stands.
            told = (step for step in (known.steps if known else ()) if not step.derived)
            if not any(step.subtype == use.kind or (kind == "DIRECT" and step.type != "INDIRECT") for step in told):
                new = Link((Transformation(kind, use.kind, None, use.masked, wide, True),), True, self._said(use.doubt))
                links[source] = known.joined(new) if known else new
        return links

    def _said(self, doubt: str) -> str:
        def name(key: re.Match[str]) -> str:
            known = self._derived.datasets.get(key[1])
            return known.name if known else key[1].removeprefix(UNLISTED) or "a source"

        return _TABLE_IN_DOUBT.sub(name, doubt)

    def add_any_column(self, dataset: DatasetRef, names: list[str], complete: bool, doubt: str) -> None:
        self.datasets[dataset.key] = dataset
        for name in names if complete else [ANY]:
            self.dataset_wide.setdefault((dataset.key, name), Link((), True, doubt))
