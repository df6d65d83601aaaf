"""A dataset at a time, or one of its versions."""

from collections.abc import Sequence

from django.utils.functional import cached_property

from graphapp.curation.aliases.origins import Origins, origins_of
from graphapp.lineage.catalog.descriptions import Description, describe
from graphapp.lineage.catalog.facets import dataset_facets
from graphapp.lineage.catalog.labels import inherited_owners
from graphapp.lineage.catalog.run_details import sql_of
from graphapp.lineage.catalog.schema_history import schema_changes
from graphapp.lineage.catalog.summaries import dataset_nodes, neighbouring_jobs
from graphapp.lineage.columns.schemas import add_derived_columns
from graphapp.lineage.graph.model import DatasetNode, Side
from graphapp.lineage.incidents.health import dataset_health
from graphapp.lineage.quality.freshness import Staleness, stale_datasets
from graphapp.lineage.quality.test_results import CheckResult, check_results
from graphapp.pages.details.listing import Context, Listing, Tab
from graphapp.pages.details.reads import ShownInput, inputs_of_version
from graphapp.pages.details.relatives import jobs_in_roles
from graphapp.pages.details.subject import FacetGroup, Query, ShownRun, Subject
from graphapp.pages.health_words import ShownHealth, shown_health
from graphapp.store.datasets.dataset_lists import VersionNumber, list_test_reports, list_versions, place_of
from graphapp.store.datasets.load_counts import LoadCount, count_loads
from graphapp.store.datasets.readers import Interval, lifetimes
from graphapp.store.datasets.versions import current_versions, initial_versions, next_versions
from graphapp.store.facts import DatasetRef, VersionFact
from graphapp.store.notes import Notes
from graphapp.store.runs.unfinished_runs import unfinished_writers
from graphapp.store.security.hidden_edges import has_hidden_maker
from graphapp.util.ids import uuid_text

_MOST_WARNINGS = 3
_SIDES: dict[str, Side] = {"writer": "upstream", "reader": "downstream"}
_OUTCOMES = {"failed": "Failed", "passed": "Passed"}


class DatasetSubject(Subject):
    kind = "dataset"
    named: DatasetRef

    @cached_property
    def version(self) -> VersionFact | None:
        return self.focus.version or dataset_nodes(self.history, [self.named], self.at)[0].version

    @cached_property
    def place(self) -> VersionNumber | None:
        return place_of(self.history, self.version) if self.version else None

    @cached_property
    def description(self) -> Description:
        plain = self.focus.is_plain
        node = DatasetNode(self.focus.id, self.named, self.version)
        descriptions = describe(self.history, [node], as_datasets=plain, at=self.at if plain else None)
        add_derived_columns(self.history, [node], descriptions)
        return descriptions[0]

    @cached_property
    def notes(self) -> Notes:
        return self.description.notes

    @cached_property
    def maker(self) -> ShownRun | None:
        runs = self.history.runs([self.version.run_row if self.version else None])
        return next(iter(self.shown(list(runs.values()))), None)

    @cached_property
    def maker_is_hidden(self) -> bool:
        return bool(self.version and self.version.row and has_hidden_maker(self.version.row))

    @cached_property
    def inputs(self) -> list[ShownInput]:
        return inputs_of_version(self.history, self.version, self.at) if self.version else []

    @cached_property
    def earlier(self) -> LoadCount | None:
        """`loads_url` lists them."""
        return count_loads(self.history, [(self.version, frozenset())])[0] if self.version else None

    @property
    def loads_url(self) -> str:
        return self.url("panel/loads")

    @cached_property
    def freshness_time(self) -> int | None:
        """None is now. A version that has been replaced is judged at its own time, where the slider stands."""
        version = self.focus.version
        if version is None or version in current_versions(self.history, [self.named], self.at).values():
            return self.at
        return version.time

    @cached_property
    def staleness(self) -> Staleness | None:
        found = stale_datasets(self.history, [self.named], self.freshness_time).get(self.named)
        return found if found and found.version == self.version else None

    @property
    def health(self) -> ShownHealth:
        """Of a version that has been replaced, only whether its data was bad by then."""
        (later,) = next_versions(self.history, [self.focus.version]) if self.focus.version else [None]
        if later is None or (later.time or 0) > self.history.as_of(self.at):
            return shown_health(dataset_health(self.history, self.at).get(self.named.key))
        found = dataset_health(self.history, (later.time or 0) - 1).get(self.named.key)
        return shown_health(found if found and found.state == "bad" else None)

    @property
    def inherited_owners(self) -> Sequence[str]:
        return inherited_owners(self.history, [DatasetNode(self.focus.id, self.named, self.version)])[0]

    @cached_property
    def origins(self) -> Origins:
        return origins_of(self.history, self.named)

    @cached_property
    def _standing(self) -> VersionFact:
        """What tests and failed writers bear on, even where no version is listed."""
        return self.version or initial_versions(self.history, [self.named])[self.named.key]

    @cached_property
    def _until(self) -> Interval:
        return Interval(end=self.at + 1) if self.at is not None else Interval()

    @cached_property
    def checks(self) -> list[CheckResult]:
        return [found for found in check_results(self.history, [self._standing])[0] if found.time < self._until.end]

    @cached_property
    def failed_checks(self) -> list[CheckResult]:
        return [result for result in self.checks if not result.assertion["success"]]

    @cached_property
    def doubtful_writers(self) -> list[ShownRun]:
        """One more than is shown, to tell that there are more."""
        life = lifetimes(self.history, [self._standing])[0].within(self._until)
        found = self.shown(unfinished_writers(self.history, self.named, life, self.now, _MOST_WARNINGS + 1))
        return [writer for writer in found if writer.silent or writer.state in ("FAILED", "ABORTED")]

    @cached_property
    def queries(self) -> list[Query]:
        if not self.maker:
            return []
        run = self.maker.run
        return [Query(text, None if by is run else by) for text, by in sql_of(self.history, [run])[run.row]]

    def facet_groups(self, whole: bool = False) -> list[FacetGroup]:
        return [FacetGroup("dataset", "Dataset", dataset_facets(self.history, [self.description], whole=whole)[0])]

    def panel_tabs(self) -> list[Tab]:
        return [*self._schema_tab(), *self.sql_tab(), *self._tests_tab(), *self._facets_tab()]

    def page_tabs(self) -> list[Tab]:
        roles = {"writer": "Writers", "reader": "Readers"}
        return [
            Tab("versions", "Versions", self._versions, text_filter="Version id, label or run id", time_filter=True),
            *self._schema_tab(),
            Tab("schema-history", "Schema history", self._schema_history, text_filter="Column", time_filter=True),
            Tab("jobs", "Readers and writers", self._jobs, text_filter="Job", choice_label="Role", choices=roles),
            *self._tests_tab(),
            Tab(
                "test-history",
                "Test history",
                self._test_history,
                choice_label="Outcome",
                choices=_OUTCOMES,
                time_filter=True,
            ),
            *self.sql_tab(),
            *self._facets_tab(),
        ]

    def _facets_tab(self) -> list[Tab]:
        return [self.facets_tab()] if self.description.reports else []

    def _schema_tab(self) -> list[Tab]:
        fields = self.description.fields

        def load(listing: Listing) -> Context:
            texts = ((field["name"], field["type"], field["description"], *field.get("tags", ())) for field in fields)
            return listing.cut([field for field, own in zip(fields, texts, strict=True) if listing.matches(*own)])

        return (
            [Tab("schema", "Schema", load, len(fields), page_size=100, text_filter="Column or type")] if fields else []
        )

    def _tests_tab(self) -> list[Tab]:
        def load(listing: Listing) -> Context:
            found = [
                result
                for result in self.checks
                if listing.matches(
                    *(result.assertion[part] for part in ("name", "assertion", "column")),
                    choice="passed" if result.assertion["success"] else "failed",
                )
            ]
            context = listing.cut(found)
            runs = self.history.runs(result.run_row for result in context["rows"])
            return context | {"rows": [(result, runs.get(result.run_row)) for result in context["rows"]]}

        failed = len(self.failed_checks)
        count = failed or len(self.checks)
        tab = Tab(
            "tests", "Tests", load, count, failed > 0, text_filter="Test", choice_label="Outcome", choices=_OUTCOMES
        )
        return [tab] if self.checks else []

    def _versions(self, listing: Listing) -> Context:
        versions, total = list_versions(self.history, self.named, listing.wanted)
        runs = self.history.runs(version.run_row for version in versions)
        rows = [
            {
                "version": version,
                "run": runs.get(version.run_row or 0),
                "tests": len(results),
                "failed": sum(not result.assertion["success"] for result in results),
            }
            for version, results in zip(versions, check_results(self.history, versions), strict=True)
        ]
        return listing.page(rows, total)

    def _schema_history(self, listing: Listing) -> Context:
        changes, cut = schema_changes(self.history, self.named)
        since, until = listing.wanted.bounds
        narrowed = [
            change._replace(columns=columns)
            for change in changes
            if since <= change.time <= until
            and (columns := tuple(column for column in change.columns if listing.matches(column.name)))
        ]
        context = listing.cut(narrowed)
        runs = self.history.runs(change.run_row for change in context["rows"])
        rows = [
            (change, runs.get(change.run_row), change.version and f"{self.named.id}@{uuid_text(change.version)}")
            for change in context["rows"]
        ]
        return context | {
            "rows": rows,
            "cut": cut,
            "by_readers": any(change.reporter == "reader" for change, *_ in rows),
        }

    def _jobs(self, listing: Listing) -> Context:
        jobs = {role: neighbouring_jobs(self.history, self.named, side) for role, side in _SIDES.items()}
        return jobs_in_roles(self, listing, jobs)

    def _test_history(self, listing: Listing) -> Context:
        reports, total = list_test_reports(self.history, self.named, listing.wanted)
        rows = [(report, [test for test in report.assertions if not test["success"]]) for report in reports]
        return listing.page(rows, total)
