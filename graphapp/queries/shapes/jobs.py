"""Jobs and their versions."""

from collections.abc import Sequence
from typing import Any, Literal

from graphapp.lineage.catalog.facets import job_facets
from graphapp.lineage.catalog.summaries import JobSummary, summarize_jobs
from graphapp.queries.shapes.common import Facets, Id, Shape, Time, Uuid, VersionId
from graphapp.queries.shapes.runs import Run, run_shapes
from graphapp.store.facts import JobRef
from graphapp.store.history import History
from graphapp.store.runs.job_versions import JobVersionFact
from graphapp.store.runs.jobs import latest_runs
from graphapp.util.ids import uuid_of, uuid_text
from graphapp.util.times import format_time

LATEST_RUNS = 10
_JOB_TYPES = {"STREAMING": "STREAM", "SERVICE": "SERVICE"}


class JobBasics(Shape):
    id: Id
    type: Literal["BATCH", "STREAM", "SERVICE"]
    name: str
    simple_name: str
    parent_job_name: str | None
    parent_job_uuid: Uuid | None
    created_at: Time
    updated_at: Time
    namespace: str
    inputs: list[Id]
    outputs: list[Id]
    location: str | None
    description: str | None
    latest_run: Run | None


class Job(JobBasics):
    latest_runs: list[Run] | None
    facets: Facets
    current_version: Uuid | None
    labels: list[str]
    tags: list[str]


class JobVersion(Shape):
    id: VersionId
    name: str
    created_at: Time
    version: Uuid
    namespace: str
    location: str | None
    inputs: list[Id]
    outputs: list[Id]
    latest_run: Run | None


def job_basics(summary: JobSummary, runs: dict[int, Run]) -> dict[str, Any]:
    job, run = summary.job, summary.last_run
    parent = run.parent_job if run else None
    return {
        "id": Id.of(job),
        "type": _JOB_TYPES.get(summary.details.get("processingType", "").upper(), "BATCH"),
        "name": job.name,
        "simple_name": (job.name.removeprefix(f"{parent.name}.") if parent else None) or job.name,
        "parent_job_name": parent.name if parent else None,
        "parent_job_uuid": uuid_text(uuid_of("job", parent.namespace, parent.name)) if parent else None,
        "created_at": format_time(summary.created_at),
        "updated_at": format_time(summary.updated_at),
        "namespace": job.namespace,
        "inputs": [Id.of(dataset) for dataset in summary.inputs],
        "outputs": [Id.of(dataset) for dataset in summary.outputs],
        "location": summary.details.get("location"),
        "description": summary.details.get("description"),
        "latest_run": runs[run.row] if run else None,
    }


def job_shapes(history: History, jobs: Sequence[JobRef]) -> list[Job]:
    keys = [job.key for job in jobs]
    recent = latest_runs(history, keys, count=LATEST_RUNS)
    runs = run_shapes(history, [run for found in recent.values() for run in found], "abridged")
    found = job_facets(history, keys)
    return [
        Job(
            **job_basics(summary, runs),
            # Marquez's web UI fails on an empty list here.
            latest_runs=[runs[run.row] for run in recent[summary.job.key]] or None,
            facets=found[summary.job.key],
            current_version=summary.version,
            labels=[summary.details[label] for label in ("jobType", "integration") if label in summary.details],
            tags=summary.details.get("tags", []),
        )
        for summary in summarize_jobs(history, jobs)
    ]


def job_version_shapes(history: History, job: JobRef, versions: Sequence[JobVersionFact]) -> list[JobVersion]:
    runs = run_shapes(history, [version.last_run for version in versions], "abridged")
    return [
        JobVersion(
            id=VersionId.of(job, version.uuid),
            name=job.name,
            created_at=format_time(version.created_at),
            version=version.uuid,
            namespace=job.namespace,
            location=version.details.get("location"),
            inputs=[Id.of(dataset) for dataset in version.inputs],
            outputs=[Id.of(dataset) for dataset in version.outputs],
            latest_run=runs[version.last_run.row] if version.last_run else None,
        )
        for version in versions
    ]
