"""What is known of runs beyond their place in a graph. None of it loads a facet."""

from collections.abc import Sequence
from typing import NamedTuple

from graphapp.lineage.binding import Read, bind
from graphapp.lineage.facts import AccessFact, RunFact, VersionFact
from graphapp.lineage.graph import Edge
from graphapp.lineage.history import History
from graphapp.lineage.jobs import children_of
from graphapp.lineage.versions import stream_versions, versions_made
from graphapp.models import sql

MOST_CHILD_STATEMENTS = 1000
_MOST_STREAM_VERSIONS = 100


class Input(NamedTuple):
    access: AccessFact
    version: VersionFact
    edge: Edge


class RunDatasets(NamedTuple):
    inputs: list[Input]
    outputs: list[VersionFact]  # of a stream, the newest


def datasets_of(history: History, runs: Sequence[RunFact]) -> dict[int, RunDatasets]:
    """By run row, the versions that it read and made. A stream's inputs are as of its latest event."""
    by_row = {run.row: run for run in runs}
    accesses = history.accesses(by_row)
    reads = [access for found in accesses.values() for access in found if not access.writes]
    asked = [
        Read.of(read)._replace(start=read.until, carried=True) if by_row[read.run_row].streaming else Read.of(read)
        for read in reads
    ]
    made = versions_made(history, [row for row, run in by_row.items() if not run.streaming])
    found = {row: RunDatasets([], made.get(row, [])) for row in by_row}
    inputs: dict[tuple[int, VersionFact], Input] = {}
    for read, bindings in zip(reads, bind(history, asked), strict=True):
        for version, edge, _ in bindings:
            # Two linked names can be one input.
            inputs.setdefault((read.run_row, version), Input(read, version, edge))
    for (row, _), one in inputs.items():
        found[row].inputs.append(one)
    streamed = [
        (row, access.name_key, sql.BEFORE_ALL, sql.AFTER_ALL)
        for row, run in by_row.items()
        for access in accesses[row]
        if run.streaming and access.writes
    ]
    for probe, versions in zip(streamed, stream_versions(history, streamed, _MOST_STREAM_VERSIONS), strict=True):
        found[probe[0]].outputs.extend(versions)
    return found


class Statement(NamedTuple):
    query: str
    run: RunFact  # the run itself, or the child that ran it


def sql_of(history: History, runs: Sequence[RunFact]) -> dict[int, list[Statement]]:
    """By run row: its own SQL, else that of its children that name no dataset, in order."""
    only = "t.sql_id IS NOT NULL AND NOT t.has_inputs AND NOT t.has_outputs"
    children = children_of(history, {run.run_id for run in runs if run.sql_key is None}, MOST_CHILD_STATEMENTS, only)
    runners = {run.row: children[run.run_id] if run.sql_key is None else [run] for run in runs}
    queries = history.contents(runner.sql_key for found in runners.values() for runner in found)
    return {row: [Statement(queries[runner.sql_key], runner) for runner in found] for row, found in runners.items()}


def ancestors_of(history: History, run: RunFact) -> list[RunFact]:
    """The parent, its parent, and so on. It stops where a cycle closes."""
    ancestors: list[RunFact] = []
    seen = {run.run_id}
    while run.parent_run_id and run.parent_run_id not in seen:
        seen.add(run.parent_run_id)
        parts = history.runs_by_id([run.parent_run_id])[run.parent_run_id]
        run = next((part for part in parts if part.job == run.parent_job), parts[0])
        ancestors.append(run)
    return ancestors
