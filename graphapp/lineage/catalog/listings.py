"""The lists of datasets and jobs, for pages and the API. Their cost follows the number of names, not the history."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from graphapp.lineage.catalog.hidden import hidden_dataset_keys, unlisted_datasets
from graphapp.lineage.catalog.labels import Label, labelled
from graphapp.lineage.catalog.summaries import Page, listed_datasets, listed_jobs
from graphapp.models import Dataset, Job, Link, Namespace, Run, Version
from graphapp.models.db import sql
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import REF_COLUMNS, DatasetRef, JobRef, RunFact, VersionFact
from graphapp.store.history import History
from graphapp.store.runs.jobs import latest_runs
from graphapp.store.search.texts import NAME_ASPECTS, Kind, all_candidates, all_words
from graphapp.store.text_matching import LikePattern, Query, among
from graphapp.util.ids import Name, key_of
from graphapp.util.text import storable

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
    tag: str = ""
    owner: str = ""
    without: frozenset[int] = frozenset()  # the keys of those to leave out
    # For Marquez's routes.
    updated_first: bool = False  # by the latest event that names it
    only_as_shown: bool = False  # a linked dataset is in the namespace of the name that it is shown by, and no other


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
    parts: list[JobRef]


class JobName(NamedTuple):
    job: JobRef
    namespace: str
    name: str
    part: JobRef | None  # if it names one statement of the job


class Match(NamedTuple):
    name: str
    namespace: str
    kind: str
    updated_at: int


def namespace_names(history: History, holding: type[Dataset | Job] | None = None) -> list[str]:
    namespaces = Namespace.objects.all()
    if holding:
        namespaces = namespaces.filter(Exists(holding.objects.filter(namespace_key=OuterRef("id"))))
    return sorted(namespaces.values_list("name", flat=True))


def _may_match(kind: Kind, query: Query) -> set[int]:
    return all_candidates(NAME_ASPECTS[kind], all_words(query.words), kind)


def dataset_names(name_keys: Collection[int]) -> list[tuple[int, str, str]]:
    """The dataset key, namespace and name of each that is listed, and of those linked to it within its namespace."""
    if not name_keys:
        return []
    names = Dataset.objects.filter(id__in=among(name_keys))
    links = Link.objects.filter(source__in=among(name_keys), target__isnull=True)
    hidden = hidden_dataset_keys()
    return [
        *names.exclude(unlisted_datasets()).values_list("shown_as", "namespace", "name"),
        *links.exclude(source__shown_as__in=hidden).values_list("source__shown_as", "source__namespace", "name"),
    ]


def job_names(history: History, name_keys: Collection[int], namespace: str = "") -> list[JobName]:
    """Each of these names, with the listed job that it stands under."""
    if not name_keys:
        return []
    names = Job.objects.filter(id__in=among(name_keys))
    names = names.filter(namespace_key=key_of(storable(namespace))) if namespace else names
    rows = list(names.values_list("id", "part_of", "namespace", "name"))
    jobs = history.jobs(key for row in rows for key in row[:2])
    found = [
        JobName(jobs.get(whole, jobs[key]), space, name, jobs[key] if whole in jobs else None)
        for key, whole, space, name in rows
        if key in jobs
    ]
    listed = set(listed_jobs(history).filter(id__in=among({one.job.key for one in found})).values_list("id", flat=True))
    return [one for one in found if one.job.key in listed]


def other_job_names(job: JobRef) -> list[tuple[str, str]]:
    """Those that rules have joined to it."""
    return sorted(Job.objects.filter(joined_to=job.key, same_as=None).values_list("namespace", "name"))


def parts_of_jobs(history: History, jobs: Collection[JobRef]) -> dict[int, list[JobRef]]:
    """By job key, the jobs that are its single statements."""
    keys = among([job.key for job in jobs])
    names = Job.objects.filter(Q(id__in=keys) | Q(joined_to__in=keys, same_as=None)).values("id")
    rows = list(listed_jobs(history, with_parts=True).filter(part_of__in=names).values_list("part_of", *REF_COLUMNS))
    wholes = history.jobs(whole for whole, *_ in rows)
    parts: dict[int, list[JobRef]] = {job.key: [] for job in jobs}
    for whole, *part in rows:
        parts[wholes[whole].key].append(JobRef(*part))
    # By length first, so that statement 2 comes before statement 10.
    return {key: sorted(found, key=lambda part: (len(part.name), part.id)) for key, found in parts.items()}


def datasets_like(history: History, pattern: LikePattern, namespace: str | None) -> list[Match]:
    """Any linked name can match. The dataset comes once, under the name that it is shown by."""
    names = dataset_names(_may_match("dataset", pattern.words))
    keys = {key for key, space, name in names if namespace in (None, space) and pattern.occurs_in(name)}
    groups = history.names(keys)
    return [
        Match(shown.name, shown.namespace, "dataset", max(known.updated_at for known in groups[key]))
        for key, shown in history.datasets(keys).items()
    ]


def jobs_like(history: History, pattern: LikePattern, namespace: str | None) -> list[Match]:
    names = job_names(history, _may_match("job", pattern.words), namespace or "")
    jobs = {one.job for one in names if pattern.occurs_in(one.name)}
    times = history.job_times([job.key for job in jobs])
    return [Match(job.name, job.namespace, "job", times[job.key][1]) for job in jobs]


def labelled_as_wanted(
    history: History, kind: Kind, wanted: NameFilter, only: Collection[int] | None
) -> Collection[int] | None:
    """The keys among `only` that have the wanted tag and owner. None stands for all."""
    asked: dict[Label, str] = {"tag": wanted.tag, "owner": wanted.owner}
    for label, text in asked.items():
        if text:
            having = labelled(history, kind, label, text).keys()
            only = having if only is None else having & set(only)
    return only


def page_of_datasets(
    history: History, wanted: NameFilter, page: Page, only: Collection[int] | None = None
) -> tuple[list[DatasetRef], int]:
    """A page, and how many match in all. A linked dataset is listed once, and any of its names can match."""
    datasets = listed_datasets(history, wanted.namespace if wanted.only_as_shown else None)
    if (only := labelled_as_wanted(history, "dataset", wanted, only)) is not None:
        datasets = datasets.filter(id__in=among(only))
    if wanted.namespace and not wanted.only_as_shown:
        names = Dataset.objects.filter(namespace_key=key_of(wanted.namespace))
        datasets = datasets.filter(id__in=names.values("shown_as"))
    if wanted.text:
        query = Query(wanted.text)
        matches = {key for key, *parts in dataset_names(_may_match("dataset", query)) if query.occurs_in(*parts)}
        datasets = datasets.filter(id__in=among(matches))
    writes = Version.objects.filter(dataset=OuterRef("id"), merged=False, time__lte=history.as_of(None))
    rows, total = _page(datasets, Subquery(writes.order_by("-time").values("time")[:1]), wanted, page)
    return [DatasetRef(*row) for row in rows], total


def page_of_jobs(
    history: History,
    wanted: NameFilter,
    page: Page,
    states: Collection[str | None] = (),
    only: Collection[int] | None = None,
) -> tuple[list[JobRef], int]:
    """A page, and how many match in all. `states`, if any, are those of a job's last run, or None for no run."""
    jobs = listed_jobs(history, wanted.namespace or None)
    if (only := labelled_as_wanted(history, "job", wanted, only)) is not None:
        jobs = jobs.filter(id__in=among(only))
    if wanted.text:
        query = Query(wanted.text)
        names = job_names(history, _may_match("job", query))
        matches = {one.job.key for one in names if query.occurs_in(one.namespace, one.name)}
        jobs = jobs.filter(id__in=among(matches))
    runs = Run.objects.filter(job=OuterRef("id"), started_at__lte=history.as_of(None))
    if states:
        # In the order of jobs.NEWEST_RUN_FIRST.
        newest = runs.order_by("-started_at", F("commit_seq").desc(nulls_last=True), "-run_id")
        passes = Q(last_state__in=states) | Q(last_state=None) if None in states else Q(last_state__in=states)
        jobs = jobs.alias(last_state=Subquery(newest.values("state")[:1])).filter(passes)
    rows, total = _page(jobs, Subquery(runs.order_by("-started_at").values("started_at")[:1]), wanted, page)
    return [JobRef(*row) for row in rows], total


def list_datasets(
    history: History, wanted: NameFilter, limit: int, offset: int = 0, only: Collection[int] | None = None
) -> tuple[list[DatasetRow], int]:
    """As page_of_datasets, with what a page shows of each."""
    refs, total = page_of_datasets(history, wanted, Page(limit, offset), only)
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
    history: History, wanted: NameFilter, state: str, limit: int, offset: int = 0, only: Collection[int] | None = None
) -> tuple[list[JobRow], int]:
    """As page_of_jobs, with what a page shows of each."""
    jobs, total = page_of_jobs(history, wanted, Page(limit, offset), [state] if state else (), only)
    recent = latest_runs(history, [job.key for job in jobs], count=RUNS_PER_JOB)
    parts = parts_of_jobs(history, jobs)
    return [JobRow(job, recent[job.key], parts[job.key]) for job in jobs], total


def _page(
    names: QuerySet[Any], last_time: Subquery, wanted: NameFilter, page: Page
) -> tuple[list[tuple[int, str, str, bool]], int]:
    names = names.alias(last_time=last_time)
    if wanted.without:
        names = names.exclude(id__in=among(wanted.without))
    if wanted.since is not None:
        names = names.filter(last_time__gte=wanted.since)
    if wanted.until is not None:
        names = names.filter(last_time__lte=wanted.until)
    recency = [Coalesce(last_time, sql.BEFORE_ALL).desc()] if wanted.recent_first else []
    ordered = names.order_by(*recency, *BY_NAME)
    if wanted.updated_first:
        ordered = names.order_by("-updated_at", "namespace", "name")
    return list(ordered.values_list(*REF_COLUMNS)[page.rows]), names.count()
