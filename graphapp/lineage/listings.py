"""The lists of datasets and jobs. Their cost follows the number of names, not the length of the history."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from graphapp.events.ids import Name, key_of
from graphapp.lineage.catalog import listed_datasets, listed_jobs, newest_runs_of_job
from graphapp.lineage.facts import DatasetRef, JobRef, RunFact, VersionFact
from graphapp.lineage.hidden import hidden_dataset_keys
from graphapp.lineage.history import History
from graphapp.lineage.jobs import latest_runs
from graphapp.lineage.matching import Query, among
from graphapp.lineage.versions import current_versions
from graphapp.models import Dataset, Job, Link, Namespace, Version, sql

BY_NAME = ("sort_name", "name", "namespace")
RUNS_PER_JOB = 8


@dataclass(frozen=True)
class NameFilter:
    """`since`, `until` and `recent_first` go by a dataset's last write, or by the start of a job's last run."""

    text: str = ""
    namespace: str = ""
    since: int | None = None
    until: int | None = None
    recent_first: bool = False


@dataclass(frozen=True)
class DatasetRow:
    dataset: DatasetRef
    other_names: list[Name]
    version: VersionFact | None
    writer: RunFact | None


@dataclass(frozen=True)
class JobRow:
    job: JobRef
    runs: list[RunFact]  # the newest few, newest first


def namespace_names(history: History, holding: type[Dataset | Job] | None = None) -> list[str]:
    namespaces = Namespace.objects.all()
    if holding:
        namespaces = namespaces.filter(id__in=Subquery(holding.objects.values("namespace_key")))
    return sorted(namespaces.values_list("name", flat=True))


def dataset_names(history: History, query: Query) -> list[tuple[int, str, str]]:
    """The dataset key, namespace and name of each name that may match: sent, linked, or linked within a namespace."""
    names = Dataset.objects.filter(query.may_occur_in("namespace", "name"))
    links = Link.objects.filter(query.may_occur_in("source__namespace", "name"), target__isnull=True)
    hidden = hidden_dataset_keys()
    return [
        *names.exclude(shown_as__in=hidden).values_list("shown_as", "namespace", "name"),
        *links.exclude(source__shown_as__in=hidden).values_list("source__shown_as", "source__namespace", "name"),
    ]


def job_names(
    history: History, query: Query, namespace: str = "", *, with_hidden: bool = False
) -> list[tuple[int, str, str]]:
    """The key, namespace and name of each job that may match."""
    jobs = listed_jobs(history, namespace or None, with_hidden=with_hidden)
    return list(jobs.filter(query.may_occur_in("namespace", "name")).values_list("id", "namespace", "name"))


def job_keys(history: History, namespace: str, text: str) -> list[int]:
    """The jobs that match, even hidden ones, whose runs and events still show. An empty namespace or text is any."""
    query = Query(text)
    return [key for key, *parts in job_names(history, query, namespace, with_hidden=True) if query.occurs_in(*parts)]


def list_datasets(
    history: History, wanted: NameFilter, limit: int, offset: int = 0, only: Collection[int] | None = None
) -> tuple[list[DatasetRow], int]:
    """A page, and how many match in all. A linked dataset is listed once, and any of its names can match."""
    datasets = listed_datasets(history)
    if only is not None:
        datasets = datasets.filter(id__in=among(only))
    if wanted.namespace:
        datasets = datasets.filter(
            id__in=Dataset.objects.filter(namespace_key=key_of(wanted.namespace)).values("shown_as")
        )
    if wanted.text:
        query = Query(wanted.text)
        matches = {key for key, *parts in dataset_names(history, query) if query.occurs_in(*parts)}
        datasets = datasets.filter(id__in=among(matches))
    writes = Version.objects.filter(dataset=OuterRef("id"), merged=False).order_by("-time").values("time")
    page, total = _page(datasets, Subquery(writes[:1]), wanted, limit, offset)

    refs = [DatasetRef(*row) for row in page]
    names = history.names(ref.key for ref in refs)
    versions = current_versions(history, refs)
    writers = history.runs(version.run_row for version in versions.values())
    rows = []
    for ref in refs:
        version = versions.get(ref.key)
        # By spelling, since a limited reader gets each hidden name spelled as the one that is shown.
        others = [known.name for known in names[ref.key] if known.name[:2] != (ref.namespace, ref.name)]
        rows.append(DatasetRow(ref, others, version, writers[version.run_row] if version and version.run_row else None))
    return rows, total


def list_jobs(
    history: History, wanted: NameFilter, state: str, limit: int, offset: int = 0
) -> tuple[list[JobRow], int]:
    """A page, and how many match in all. `state`, if given, is that of the job's last run."""
    jobs = listed_jobs(history)
    if wanted.namespace or wanted.text:
        jobs = jobs.filter(id__in=among(job_keys(history, wanted.namespace, wanted.text)))
    runs = newest_runs_of_job()
    if state:
        jobs = jobs.alias(last_state=Subquery(runs.values("state")[:1])).filter(last_state=state)
    page, total = _page(jobs, Subquery(runs.order_by("-started_at").values("started_at")[:1]), wanted, limit, offset)
    recent = latest_runs(history, [key for key, _, _ in page], count=RUNS_PER_JOB)
    return [JobRow(JobRef(*row), recent[row[0]]) for row in page], total


def _page(
    names: QuerySet[Any], last_time: Subquery, wanted: NameFilter, limit: int, offset: int
) -> tuple[list[tuple[int, str, str]], int]:
    names = names.alias(last_time=last_time)
    if wanted.since is not None:
        names = names.filter(last_time__gte=wanted.since)
    if wanted.until is not None:
        names = names.filter(last_time__lte=wanted.until)
    recency = [Coalesce(last_time, sql.BEFORE_ALL).desc()] if wanted.recent_first else []
    page = names.order_by(*recency, *BY_NAME).values_list("id", "namespace", "name")[offset : offset + limit]
    return list(page), names.count()
