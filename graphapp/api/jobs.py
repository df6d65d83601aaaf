"""Jobs, their versions and their runs."""

from typing import get_args
from urllib.parse import quote

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.access.identity import sender_of
from graphapp.api.base import ReadView
from graphapp.api.marquez.bodies import JobMeta, RunMeta
from graphapp.api.marquez.writing import read_body, writes
from graphapp.api.schema import reads
from graphapp.curation.changes import Target
from graphapp.curation.hiding import hide
from graphapp.curation.registering import create_run, declare_job
from graphapp.lineage.catalog import listings, summaries
from graphapp.lineage.catalog.facets import run_facets
from graphapp.lineage.node_ids import find_job, find_named, find_run
from graphapp.queries.links import site_url
from graphapp.queries.params import NoQuery, PageQuery, WordField
from graphapp.queries.shapes.common import Facets, RunState, Shape
from graphapp.queries.shapes.jobs import Job, JobVersion, job_shapes, job_version_shapes
from graphapp.queries.shapes.runs import Run, run_shapes, whole_run
from graphapp.store.history import open_history
from graphapp.store.runs.job_versions import page_of_job_versions
from graphapp.store.runs.jobs import page_of_started_first


class JobQuery(PageQuery):
    lastRunStates = serializers.ListField(
        child=WordField(get_args(RunState)), default=list, help_text="A job with no run passes any filter"
    )


class FacetQuery(serializers.Serializer):
    type = WordField(["run", "job"])


class Jobs(Shape):
    jobs: list[Job]
    total_count: int


class JobVersions(Shape):
    versions: list[JobVersion]


class Runs(Shape):
    runs: list[Run]
    total_count: int


class FacetsOfRun(Shape):
    run_id: str
    facets: Facets


class AllJobs(ReadView):
    @reads("listAllJobs", "Every job, last updated first", Jobs, JobQuery, "jobs")
    def get(self, request: Request, namespace: str | None = None) -> Response:
        with self.reading(request, JobQuery) as (history, query):
            wanted = listings.NameFilter(namespace=namespace or "", updated_first=True)
            states = query.validated_data["lastRunStates"]
            # As in Marquez, a job with no run passes any filter on states, and the count ignores that filter.
            jobs, total = listings.page_of_jobs(history, wanted, query.page(), [*states, None] if states else ())
            if states:
                total = summaries.listed_jobs(history, namespace).count()
            return Response(Jobs(jobs=job_shapes(history, jobs), total_count=total))


class JobList(AllJobs):
    @reads("listJobs", "A namespace's jobs, last updated first", Jobs, JobQuery, "jobs")
    def get(self, request: Request, namespace: str | None = None) -> Response:
        return super().get(request, namespace)


def job_reply(namespace: str, name: str) -> Response:
    with open_history() as history:
        return Response(job_shapes(history, [find_job(history, namespace, name)])[0])


def run_reply(run_id: str) -> Response:
    with open_history() as history:
        return Response(whole_run(list(run_shapes(history, find_run(history, run_id).runs, "whole").values())))


class JobDetail(ReadView):
    @reads("getJob", "One job", Job, NoQuery, "jobs")
    def get(self, request: Request, namespace: str, name: str) -> Response:
        return job_reply(namespace, name)

    @writes("putJob", "Declare a job", Job, "jobs", body=JobMeta, deprecated=True)
    def put(self, request: Request, namespace: str, name: str) -> Response:
        declare_job(namespace, name, read_body(request, JobMeta).declaration(), sender_of(request._request))
        return job_reply(namespace, name)

    @writes("hideJob", "Hide a job until it has a later event", Job, "jobs")
    def delete(self, request: Request, namespace: str, name: str) -> Response:
        hide(Target("job", namespace, name))
        return job_reply(namespace, name)


class JobVersionList(ReadView):
    @reads("listJobVersions", "A job's versions, newest first", JobVersions, PageQuery, "jobs")
    def get(self, request: Request, namespace: str, name: str) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            job = find_job(history, namespace, name)
            versions = page_of_job_versions(history, job, query.page())
            return Response(JobVersions(versions=job_version_shapes(history, job, versions)))


class JobVersionDetail(ReadView):
    @reads("getJobVersion", "One job version, by UUID, prefix or `latest`", JobVersion, NoQuery, "jobs")
    def get(self, request: Request, namespace: str, name: str, version: str) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            job = find_job(history, namespace, name)
            uuid = find_named(history, "job", job.namespace, job.name, version).job_version
            versions = page_of_job_versions(history, job, summaries.Page(1), uuid)
            return Response(job_version_shapes(history, job, versions)[0])


class RunList(ReadView):
    @reads("listRuns", "A job's runs, last started first and NEW ones last", Runs, PageQuery, "runs")
    def get(self, request: Request, namespace: str, name: str) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            runs, total = page_of_started_first(history, find_job(history, namespace, name), *query.page())
            return Response(Runs(runs=list(run_shapes(history, runs, "abridged").values()), total_count=total))

    @writes("createRun", "Create a run, in the state NEW", Run, "runs", body=RunMeta, status=201, deprecated=True)
    def post(self, request: Request, namespace: str, name: str) -> Response:
        meta, job = read_body(request, RunMeta), Target("job", namespace, name)
        run_id = create_run(job, meta.id, meta.nominal_times(), meta.args_as_text(), sender_of(request._request))
        location = request.build_absolute_uri(site_url(f"api/v1/jobs/runs/{quote(run_id, safe='')}"))
        return Response(run_reply(run_id).data, status=201, headers={"Location": location})


class RunDetail(ReadView):
    @reads("getRun", "One run, with all its facets", Run, NoQuery, "runs")
    def get(self, request: Request, id: str) -> Response:
        return run_reply(id)


class RunFacetsView(ReadView):
    @reads("getRunFacets", "A run's run or job facets. The body is empty if none", FacetsOfRun, FacetQuery, "runs")
    def get(self, request: Request, id: str) -> Response:
        with self.reading(request, FacetQuery) as (history, query):
            parts = find_run(history, id).runs
            found = run_facets(history, [part.row for part in parts], whole=True)
        groups = (getattr(found[part.row], query.validated_data["type"]) for part in parts)
        facets = {name: facet for group in groups for name, facet in group.items()}
        return Response(FacetsOfRun(run_id=parts[0].run_id, facets=facets) if facets else None)
