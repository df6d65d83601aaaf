"""What is known of runs beyond their place in a graph. None of it loads a facet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from graphapp.models.db import sql
from graphapp.store.datasets.binding import Binding, Read, bind, bind_runs
from graphapp.store.datasets.versions import stream_versions, versions_made
from graphapp.store.facts import AccessFact, Edge, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import children_of

MOST_CHILD_STATEMENTS = 1000
_MOST_STREAM_VERSIONS = 100


class Input(Struct, frozen=True, gc=False):
    access: AccessFact
    version: VersionFact
    edge: Edge


class RunDatasets(Struct, gc=False):
    inputs: list[Input]
    outputs: list[VersionFact]  # of a stream, the newest


def datasets_of(history: History, runs: Sequence[RunFact]) -> dict[int, RunDatasets]:
    """By run row, the versions that it read and made. A stream's inputs are as of its latest event."""
    batch = [run.row for run in runs if not run.streaming]
    bound, made = bind_runs(history, batch), versions_made(history, batch)
    found = {row: RunDatasets(_inputs(bound[row]), made[row]) for row in batch}
    return found | _of_streams(history, [run.row for run in runs if run.streaming])


def _inputs(bound: Iterable[tuple[AccessFact, Binding]]) -> list[Input]:
    inputs: dict[VersionFact, Input] = {}
    for access, (version, edge, _) in bound:
        if version not in inputs:  # two linked names can be one input
            inputs[version] = Input(access, version, edge)
    return list(inputs.values())


def _of_streams(history: History, run_rows: list[int]) -> dict[int, RunDatasets]:
    accesses = [access for some in history.accesses(run_rows).values() for access in some]
    reads = [access for access in accesses if not access.writes]
    bound: dict[int, list[tuple[AccessFact, Binding]]] = {row: [] for row in run_rows}
    asked = [Read.of(read)._replace(start=read.until, carried=True) for read in reads]
    for read, bindings in zip(reads, bind(history, asked), strict=True):
        bound[read.run_row] += [(read, binding) for binding in bindings]
    found = {row: RunDatasets(_inputs(some), []) for row, some in bound.items()}
    spans = [(access.run_row, access.name_key, sql.BEFORE_ALL, sql.AFTER_ALL) for access in accesses if access.writes]
    for (row, *_), versions in zip(spans, stream_versions(history, spans, _MOST_STREAM_VERSIONS), strict=True):
        found[row].outputs.extend(versions)
    return found


class SqlStatement(NamedTuple):
    query: str
    run: RunFact  # the run itself, or the child that ran it


def sql_of(history: History, runs: Sequence[RunFact]) -> dict[int, list[SqlStatement]]:
    """By run row: its own SQL, else that of its children that name no dataset, in order."""
    children = children_of(history, [run for run in runs if run.sql_key is None], MOST_CHILD_STATEMENTS, sql_only=True)
    runners = {run.row: children[run.id] if run.sql_key is None else [run] for run in runs}
    queries = history.contents(runner.sql_key for found in runners.values() for runner in found)
    return {row: [SqlStatement(queries[runner.sql_key], runner) for runner in found] for row, found in runners.items()}


def ancestors_of(history: History, run: RunFact) -> list[RunFact]:
    """The parent, its parent, and so on. It stops where a cycle closes."""
    ancestors: list[RunFact] = []
    seen = {run.run_id}
    while run.parent_run_id and run.parent_run_id not in seen:
        seen.add(run.parent_run_id)
        if not (parts := history.runs_by_id([run.parent_run_id]).get(run.parent_run_id)):
            break  # a prune is removing it
        named = run.parent_job
        run = min(parts, key=lambda part: (part.job != named, not named or part.job.namespace != named.namespace))
        ancestors.append(run)
    return ancestors
