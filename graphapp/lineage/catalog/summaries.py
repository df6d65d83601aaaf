"""Which datasets and jobs are listed, and how each stands now. `listings` filters and pages them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from graphapp import models
from graphapp.lineage.catalog.hidden import hidden_job_keys, unlisted_datasets
from graphapp.lineage.graph.model import DatasetNode, Side
from graphapp.lineage.graph.plain_view import ROLES, EdgeSet
from graphapp.lineage.graph.time_view import TimeTopology
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import REF_COLUMNS, AccessFact, DatasetRef, JobRef, RunFact
from graphapp.store.history import History
from graphapp.store.notes import Notes, job_notes
from graphapp.store.runs.jobs import JobEvent, current_job_versions, jobs_around, latest_run, latest_statements
from graphapp.util.ids import key_of
from graphapp.util.text import storable


class Page(NamedTuple):
    limit: int
    offset: int = 0

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


def listed_datasets(history: History, namespace: str | None = None) -> QuerySet[models.Dataset]:
    """Each dataset once, under the name that it is shown by."""
    datasets = models.Dataset.objects.filter(shown_as=F("id"))
    datasets = datasets.exclude(unlisted_datasets())
    return datasets if namespace is None else datasets.filter(namespace_key=key_of(storable(namespace)))


def all_datasets(history: History) -> list[DatasetRef]:
    return [DatasetRef(*row) for row in listed_datasets(history).values_list(*REF_COLUMNS)]


def listed_jobs(history: History, namespace: str | None = None, *, with_parts: bool = False) -> QuerySet[models.Job]:
    """Each job once, under the name that it is shown by. `with_parts` adds the single statements of other jobs.

    A job that only a parent facet has named is listed while it has a placeholder run.
    """
    jobs = models.Job.objects.filter(Q(sent=True) | Exists(models.Run.objects.filter(job=OuterRef("id"))))
    jobs = jobs.filter(joined_to=None).exclude(id__in=hidden_job_keys())
    if not with_parts:
        jobs = jobs.filter(Q(part_of=None) | ~Exists(models.Job.objects.filter(id=OuterRef("part_of"))))
    return jobs if namespace is None else jobs.filter(namespace_key=key_of(storable(namespace)))


def dataset_nodes(history: History, datasets: Sequence[DatasetRef], at: int | None = None) -> list[DatasetNode]:
    """Each dataset with its current version."""
    versions = current_versions(history, datasets, at)
    return [DatasetNode(dataset.id, dataset, versions.get(dataset.key)) for dataset in datasets]


def neighbouring_jobs(history: History, dataset: DatasetRef, side: Side, containing: str = "") -> list[JobRef]:
    """The jobs that have ever written (upstream) or read (downstream) a dataset, by name."""
    jobs = history.jobs(jobs_around([dataset.key], ROLES[side])[dataset.key]).values()
    wanted = storable(containing).casefold()
    return sorted((job for job in jobs if wanted in f"{job.namespace}:{job.name}".casefold()), key=lambda job: job.id)


@dataclass
class JobSummary:
    job: JobRef
    created_at: int
    updated_at: int
    last_run: RunFact | None
    details: dict[str, Any]  # as RunFact.details, amended by a later job event and by hand
    inputs: list[DatasetRef]
    outputs: list[DatasetRef]
    version: str | None
    notes: Notes

    def describe_as(self, run: RunFact, accesses: list[AccessFact]) -> None:
        """Show the job as one of its runs had it."""
        self.details = self.notes.over(run.details)
        self.inputs, self.outputs = EdgeSet.of_run(accesses).sorted_sides()


def job_details(history: History, keys: Sequence[int], at: int | None = None) -> dict[int, dict[str, Any]]:
    """By job, the details of its last run, amended by a later job event and by hand."""
    runs, statements = latest_run(history, keys, at), latest_statements(history, keys, at)
    return _details(runs, statements, job_notes(history, keys))


def _details(
    runs: dict[int, RunFact], statements: dict[int, JobEvent], notes: dict[int, Notes]
) -> dict[int, dict[str, Any]]:
    found = {}
    for job, own in notes.items():
        run, statement = runs.get(job), statements.get(job)
        details = run.details if run else {}
        if statement:
            is_later = not run or statement.time >= run.last_event
            details = details | statement.details if is_later else statement.details | details
        found[job] = own.over(details)
    return found


def summarize_jobs(history: History, jobs: Sequence[JobRef], at: int | None = None) -> list[JobSummary]:
    keys = [job.key for job in jobs]
    times, runs, notes = history.job_times(keys), latest_run(history, keys, at), job_notes(history, keys)
    details = _details(runs, latest_statements(history, keys, at), notes)
    edges, versions = TimeTopology(history, at).own_edges(keys), current_job_versions(history, keys, at)
    summaries = []
    for job, key in zip(jobs, keys, strict=True):
        inputs, outputs = edges[key].sorted_sides()
        summaries.append(
            JobSummary(job, *times[key], runs.get(key), details[key], inputs, outputs, versions.get(key), notes[key])
        )
    return summaries
