"""Runs."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from graphapp.curation.registering import RUN_FACET
from graphapp.lineage.catalog.facets import RunFacets, run_facets
from graphapp.lineage.catalog.run_details import RunDatasets, datasets_of
from graphapp.queries.shapes.common import Facets, Id, RunState, Shape, Time, VersionId
from graphapp.store.facts import STATES_BY_CONCERN, RunFact
from graphapp.store.history import History
from graphapp.util.times import format_known_time, format_time

FacetDepth = Literal["none", "abridged", "whole"]


class RunDataset(Shape):
    dataset_version_id: VersionId
    facets: Facets


class Attempt(Shape):
    state: RunState
    started_at: Time | None
    ended_at: Time | None


class ParentRun(Shape):
    id: str
    job: Id


class Run(Shape):
    id: str
    created_at: Time
    updated_at: Time
    nominal_start_time: Time | None
    nominal_end_time: Time | None
    state: RunState
    started_at: Time | None
    ended_at: Time | None
    duration_ms: int | None
    args: dict[str, str]
    job_version: VersionId | None
    input_dataset_versions: list[RunDataset]
    output_dataset_versions: list[RunDataset]
    facets: Facets


def run_shapes(history: History, runs: Sequence[RunFact | None], facets: FacetDepth) -> dict[int, Run]:
    """By run row."""
    distinct = list({run.row: run for run in runs if run}.values())
    datasets = datasets_of(history, distinct)
    found = {} if facets == "none" else run_facets(history, datasets, whole=facets == "whole")
    none = RunFacets()
    return {run.row: _run(run, datasets[run.row], found.get(run.row, none)) for run in distinct}


def _run(run: RunFact, datasets: RunDatasets, facets: RunFacets) -> Run:
    started = None if run.state == "NEW" else format_known_time(run.start)
    return Run(
        id=run.run_id,
        created_at=format_time(run.first_event),
        updated_at=format_time(run.last_event),
        nominal_start_time=format_known_time(run.nominal_start),
        nominal_end_time=format_known_time(run.nominal_end),
        state=run.state,
        started_at=started,
        ended_at=format_known_time(run.end),
        duration_ms=(run.end - run.start) // 1000 if started and run.end else None,
        args=_args(run) | _given_args(facets.run[RUN_FACET]) if RUN_FACET in facets.run else _args(run),
        job_version=VersionId.of(run.job, run.job_version) if run.job_version else None,
        input_dataset_versions=[
            RunDataset(
                dataset_version_id=VersionId.of(one.version.dataset, one.version.uuid),
                facets=facets.io.get((False, one.access.name_key), {}),
            )
            for one in datasets.inputs
        ],
        output_dataset_versions=[
            RunDataset(
                dataset_version_id=VersionId.of(version.dataset, version.uuid),
                facets=facets.io.get((True, version.name_key), {}),
            )
            for version in datasets.outputs
        ],
        facets=facets.run,
    )


def _args(run: RunFact) -> dict[str, str]:
    if not (run.nominal_start or run.nominal_end or run.parent_job or run.parent_run_id is not None):
        return {}
    args = {
        "nominal_start_time": format_known_time(run.nominal_start),
        "nominal_end_time": format_known_time(run.nominal_end),
        "run_id": run.parent_run_id,
        "name": run.parent_job and run.parent_job.name,
        "namespace": run.parent_job and run.parent_job.namespace,
    }
    return {name: value for name, value in args.items() if isinstance(value, str)}


def _given_args(facet: object) -> dict[str, str]:
    """Those that the run was created with. Anyone can send this facet, so it may hold anything."""
    args = facet.get("args") if isinstance(facet, dict) else None
    return {name: value for name, value in args.items() if isinstance(value, str)} if isinstance(args, dict) else {}


def attempt_shapes(run: RunFact) -> list[Attempt]:
    return [
        Attempt(state=state, started_at=format_known_time(start), ended_at=format_known_time(end))
        for state, start, end in run.attempts
    ]


def parent_shape(run: RunFact) -> ParentRun | None:
    return ParentRun(id=run.parent_run_id, job=Id.of(run.parent_job)) if run.parent_run_id and run.parent_job else None


def whole_run(parts: list[Run]) -> Run:
    """One run id that several jobs use, as one run. Its state is the one that most needs attention."""
    if len(parts) == 1:
        return parts[0]
    return replace(
        min(parts, key=lambda part: STATES_BY_CONCERN.index(part.state)),
        input_dataset_versions=[version for part in parts for version in part.input_dataset_versions],
        output_dataset_versions=[version for part in parts for version in part.output_dataset_versions],
        facets={name: facet for part in parts for name, facet in part.facets.items()},
    )
