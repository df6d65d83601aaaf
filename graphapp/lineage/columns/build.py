"""Answer a question about columns with a graph."""

from collections.abc import Sequence

from graphapp.events.sql.columns.messages import ANY
from graphapp.lineage.columns.by_time import ColumnsByTime
from graphapp.lineage.columns.by_version import ColumnsByVersion
from graphapp.lineage.columns.graph import ColumnGraph
from graphapp.lineage.columns.hops import ColumnView, ColumnWalkState
from graphapp.lineage.columns.mapping import Mapping
from graphapp.lineage.columns.schemas import column_types
from graphapp.lineage.columns.walk import ColumnWalk
from graphapp.lineage.graph.held_loads import LoadFinder, with_loads_that_fit
from graphapp.lineage.graph.hidden_marks import has_met_hidden
from graphapp.lineage.graph.model import DEFAULT_MAX_NODES, Question
from graphapp.lineage.graph.time_view import TimeTopology
from graphapp.lineage.node_ids import Focus
from graphapp.store.datasets.versions import stream_versions, versions_made
from graphapp.store.facts import RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import page_of_runs
from graphapp.util.column_names import Spellings


def build_column_graph(
    history: History,
    focus: Focus,
    field: str | None,
    question: Question,
    *,
    with_sql: bool = True,
    indirect: bool = True,
) -> ColumnGraph:
    """From one field of a dataset or version, or with no field, from all those of the focus or of its outputs.

    `question.depth` counts column edges. A field that did not exist then gives a graph of itself alone.
    """
    places = _places(history, focus, question.at)
    fields = known_fields(history, places, question.at) if field is None else [{field} for _ in places]
    starts = [
        (place, name) for place, names in zip(places, fields, strict=True) for name in sorted(names - {ANY} or names)
    ]
    view = column_view(history, not focus.is_plain, question.at, with_sql=with_sql)

    def walked(loads: LoadFinder) -> ColumnGraph:
        graph = ColumnGraph(versioned=not focus.is_plain)
        walk = ColumnWalk(view, graph, question, history, loads, lambda link: indirect or link.carries_value)
        walk.follow(starts)
        walk.count_beyond()
        return graph

    graph = with_loads_that_fit(history, question, walked)
    nodes = graph.nodes()
    types = column_types(history, ((node.dataset, node.version) for node in nodes), question.at)
    spellings = {table: Spellings(schema) for table, schema in types.items()}
    graph.respell({node.id: spellings[node.dataset, node.version].of(node.field) for node in nodes})
    for node in nodes:
        node.type = types[node.dataset, node.version].get(node.field)
    graph.hidden = has_met_hidden(history, question.sides)
    return graph


def known_fields(history: History, places: Sequence[ColumnWalkState], at: int | None) -> list[set[str]]:
    """Those in the schema, in the mapping behind it, and in its readers' mappings. All are versions, or none is.

    ANY is among them if a mapping uses columns that none of these names.
    """
    view = column_view(history, any(place.version for place in places), at)
    schemas = column_types(history, (place[:2] for place in places), at)
    above, below = view.hops(places, "upstream", 1), view.hops(places, "downstream", DEFAULT_MAX_NODES)
    return [
        _each_once(
            set(schemas[place[:2]]),
            {name for hop in writes.found for name in hop.mapping.outputs.all},
            {name for mapping in {hop.mapping for hop in reads.found} for name in _used(mapping, place.dataset.key)},
        )
        for place, writes, reads in zip(places, above, below, strict=True)
    ]


def _used(mapping: Mapping, dataset: int) -> set[str]:
    return {*mapping.inputs[dataset].all, *([ANY] if mapping.passes_on(dataset) else [])}


def _each_once(in_schema: set[str], written: set[str], read: set[str]) -> set[str]:
    """Only the schema and the writer can tell that two spellings are two columns."""
    folded = {name.lower() for name in in_schema}
    own = in_schema | {name for name in written if name.lower() not in folded}
    folded = {name.lower() for name in own}
    return own | {*{name.lower(): name for name in sorted(read) if name.lower() not in folded}.values()}


def column_view(history: History, versioned: bool, at: int | None, *, with_sql: bool = True) -> ColumnView:
    return (ColumnsByVersion if versioned else ColumnsByTime)(history, at, with_sql=with_sql)


def _places(history: History, focus: Focus, at: int | None) -> list[ColumnWalkState]:
    if focus.dataset:
        return [ColumnWalkState(focus.dataset, focus.version)]
    if focus.is_plain:
        job = focus.subject.key
        return [ColumnWalkState(output) for output in TimeTopology(history, at).own_edges([job])[job].sorted_sides()[1]]
    runs = list(focus.runs)
    if focus.job and focus.job_version:
        runs, _ = page_of_runs(history, focus.job, 1, version=focus.job_version, at=at)
    return [ColumnWalkState(version.dataset, version) for version in _made(history, runs, at)]


def _made(history: History, runs: list[RunFact], at: int | None) -> list[VersionFact]:
    """Of a stream, the version that stood at the time."""
    batch = versions_made(history, [run.row for run in runs if not run.streaming])
    time = history.as_of(at)
    streams = history.accesses(run.row for run in runs if run.streaming)
    outputs = [
        (row, access.name_key, time, time) for row, found in streams.items() for access in found if access.writes
    ]
    made = (*batch.values(), *stream_versions(history, outputs, 1))
    return sorted({version for versions in made for version in versions}, key=lambda version: version.id)
