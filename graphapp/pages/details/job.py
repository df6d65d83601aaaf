"""A job at a time, or one of its versions."""

from typing import Any

from django.utils.functional import cached_property

from graphapp.access.caller import Role, current_caller
from graphapp.lineage.catalog.facets import job_facets, run_facets
from graphapp.lineage.catalog.listings import other_job_names
from graphapp.lineage.catalog.run_details import sql_of
from graphapp.lineage.catalog.summaries import JobSummary, summarize_jobs
from graphapp.models import JobEdge
from graphapp.pages.details.charts import duration_chart
from graphapp.pages.details.differences import differences
from graphapp.pages.details.listing import Context, Listing, Tab
from graphapp.pages.details.relatives import jobs_in_roles
from graphapp.pages.details.subject import FacetGroup, Query, ShownRun, Subject
from graphapp.pages.templatetags.lineage import STATE_LABELS
from graphapp.queries.links import site_url
from graphapp.store.datasets.versions import current_versions
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.runs.job_lists import (
    RUNS_FOR_RELATIVES,
    Definition,
    definitions,
    list_job_runs,
    list_job_versions,
    related_jobs,
)
from graphapp.store.runs.jobs import names_around, page_of_runs

_RECENT_RUNS = 5


class JobSubject(Subject):
    kind = "job"
    named: JobRef

    @cached_property
    def summary(self) -> JobSummary:
        return summarize_jobs(self.history, [self.named], self.at)[0]

    @cached_property
    def other_names(self) -> list[tuple[str, str]]:
        return other_job_names(self.named)

    @property
    def join_url(self) -> str | None:
        namespace, name = self.named.namespace, self.named.name
        url = site_url("aliases/new", kind="job", namespace=namespace, name=name, other_namespace=namespace)
        return url if current_caller().may(Role.ADMIN, namespace, name) else None

    @cached_property
    def definition(self) -> Definition | None:
        version = self.focus.job_version or self.summary.version
        return definitions(self.history, self.named, [version], self.at)[version] if version else None

    @property
    def version_id(self) -> str | None:
        return f"{self.named.id}@{self.definition.version}" if self.definition else None

    @cached_property
    def declared(self) -> Definition | JobSummary:
        """Where its inputs, outputs and details come from."""
        return self.definition if self.focus.job_version and self.definition else self.summary

    @cached_property
    def recent(self) -> dict[str, Any]:
        version = self.focus.job_version
        runs, total = page_of_runs(self.history, self.named, _RECENT_RUNS, version=version, at=self.at)
        return {"runs": self.shown(runs), "total": total}

    @property
    def last_run(self) -> ShownRun | None:
        return next(iter(self.recent["runs"]), None)

    @cached_property
    def error(self) -> dict[str, Any] | None:
        """That of the last run, if it had failed by then."""
        failed = self.last_run.run if self.last_run and self.last_run.state == "FAILED" else None
        return self.history.contents([failed.error_key]).get(failed.error_key) if failed else None

    @cached_property
    def queries(self) -> list[Query]:
        if not self.definition:
            return []
        if self.definition.sql or not (run := self.definition.run):
            return [Query(self.definition.sql)] if self.definition.sql else []
        return [Query(*statement) for statement in sql_of(self.history, [run])[run.row]]

    def facet_groups(self, whole: bool = False) -> list[FacetGroup]:
        run = self.definition.run if self.definition and (self.focus.job_version or self.at is not None) else None
        if run:
            return [FacetGroup("job", "Job", run_facets(self.history, [run.row], whole=whole)[run.row].job)]
        return [FacetGroup("job", "Job", job_facets(self.history, [self.named.key], whole=whole)[self.named.key])]

    def panel_tabs(self) -> list[Tab]:
        if not self.definition:
            return []
        code = [Tab("code", "Code", lambda listing: {})] if self.definition.code else []
        return [*self.sql_tab(), *code, self.facets_tab()]

    def page_tabs(self) -> list[Tab]:
        sides, roles = {"input": "Inputs", "output": "Outputs"}, {"parent": "Parents", "child": "Children"}
        return [
            Tab(
                "runs",
                "Runs",
                self._runs,
                text_filter="Run id or job version",
                choice_label="State",
                choices=STATE_LABELS,
                time_filter=True,
            ),
            Tab("job-versions", "Versions", self._versions, page_size=20, text_filter="Version id", time_filter=True),
            Tab(
                "job-datasets",
                "Inputs and outputs",
                self._datasets,
                text_filter="Dataset",
                choice_label="Side",
                choices=sides,
            ),
            Tab("jobs", "Parents and children", self._relatives, text_filter="Job", choice_label="Role", choices=roles),
            *self.panel_tabs(),
        ]

    def _runs(self, listing: Listing) -> Context:
        runs, total = list_job_runs(self.history, self.named, self.focus.job_version, listing.wanted)
        shown = self.shown(runs)
        errors = self.history.contents(run.error_key for run in runs if run.state != "COMPLETED")
        rows = [(one, (errors.get(one.run.error_key, {}).get("message") or "").strip()) for one in shown]
        return listing.page(rows, total) | {"chart": duration_chart(shown[::-1])}

    def _versions(self, listing: Listing) -> Context:
        rows, total = list_job_versions(self.history, self.named, listing.wanted)
        compared = {version: None for row in rows for version in (row.version, row.previous) if version}
        defined = definitions(self.history, self.named, list(compared))
        changes = [differences(defined[row.previous], defined[row.version]) if row.previous else None for row in rows]
        return listing.page(list(zip(rows, changes, strict=True)), total)

    def _datasets(self, listing: Listing) -> Context:
        """All that it has ever read or written, what it uses now first."""
        rows: list[tuple[str, DatasetRef, bool]] = []
        for side, role, current in (
            ("input", JobEdge.Role.READS, set(self.declared.inputs)),
            ("output", JobEdge.Role.WRITES, set(self.declared.outputs)),
        ):
            ever = set(self.history.datasets(names_around([self.named.key], role)[self.named.key]).values())
            ordered = sorted((dataset not in current, dataset.namespace, dataset.name, dataset) for dataset in ever)
            rows += [
                (side, dataset, not former)
                for former, namespace, name, dataset in ordered
                if listing.matches(namespace, name, choice=side)
            ]
        context = listing.cut(rows)
        versions = current_versions(self.history, [dataset for _, dataset, _ in context["rows"]], self.at)
        return context | {"rows": [(*row, versions.get(row[1].key)) for row in context["rows"]]}

    def _relatives(self, listing: Listing) -> Context:
        context = jobs_in_roles(self, listing, related_jobs(self.history, self.named))
        return context | {"runs_read": RUNS_FOR_RELATIVES if self.recent["total"] > RUNS_FOR_RELATIVES else None}
