"""Jobs, their versions and their runs."""

from typing import get_args

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.params import NoQuery, PageQuery, WordField
from graphapp.api.schema import reads
from graphapp.api.shapes.common import Facets, RunState, Shape
from graphapp.api.shapes.jobs import Job, JobVersion, job_shapes, job_version_shapes
from graphapp.api.shapes.runs import Run, run_shapes, whole_run
from graphapp.lineage import catalog
from graphapp.lineage.facets import run_facets
from graphapp.lineage.job_versions import page_of_job_versions
from graphapp.lineage.jobs import page_of_runs
from graphapp.lineage.node_ids import find_job, find_named, find_run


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
            jobs, total = catalog.page_of_jobs(history, namespace, query.page(), query.validated_data["lastRunStates"])
            return Response(Jobs(jobs=job_shapes(history, jobs), total_count=total))


class JobList(AllJobs):
    @reads("listJobs", "A namespace's jobs, last updated first", Jobs, JobQuery, "jobs")
    def get(self, request: Request, namespace: str | None = None) -> Response:
        return super().get(request, namespace)


class JobDetail(ReadView):
    @reads("getJob", "One job", Job, NoQuery, "jobs")
    def get(self, request: Request, namespace: str, name: str) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            return Response(job_shapes(history, [find_job(history, namespace, name)])[0])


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
            versions = page_of_job_versions(history, job, catalog.Page(1), uuid)
            return Response(job_version_shapes(history, job, versions)[0])


class RunList(ReadView):
    @reads("listRuns", "A job's runs, last started first", Runs, PageQuery, "runs")
    def get(self, request: Request, namespace: str, name: str) -> Response:
        with self.reading(request, PageQuery) as (history, query):
            runs, total = page_of_runs(history, find_job(history, namespace, name), *query.page())
            return Response(Runs(runs=list(run_shapes(history, runs, "abridged").values()), total_count=total))


class RunDetail(ReadView):
    @reads("getRun", "One run, with all its facets", Run, NoQuery, "runs")
    def get(self, request: Request, id: str) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            return Response(whole_run(list(run_shapes(history, find_run(history, id).runs, "whole").values())))


class RunFacetsView(ReadView):
    @reads("getRunFacets", "A run's run or job facets. The body is empty if none", FacetsOfRun, FacetQuery, "runs")
    def get(self, request: Request, id: str) -> Response:
        with self.reading(request, FacetQuery) as (history, query):
            parts = find_run(history, id).runs
            found = run_facets(history, [part.row for part in parts], whole=True)
        groups = (getattr(found[part.row], query.validated_data["type"]) for part in parts)
        facets = {name: facet for group in groups for name, facet in group.items()}
        return Response(FacetsOfRun(run_id=parts[0].run_id, facets=facets) if facets else None)
