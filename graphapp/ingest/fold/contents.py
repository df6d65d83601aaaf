"""Collect the shared values that a batch refers to, and describe jobs and datasets in terms of them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from graphapp.events.content import Content, content_of
from graphapp.events.event import STUB_FACET
from graphapp.events.facets.dataset import DataSource, Registration
from graphapp.events.facets.job import CodeLocation, JobType
from graphapp.events.facets.metrics import Statistics
from graphapp.events.facets.shared import Tag
from graphapp.events.facets.skade import SYSTEM_FACET, System
from graphapp.events.facts import Exposure, Merged
from graphapp.ingest.fold.search_texts import save_search_texts
from graphapp.store.search.texts import Kind
from graphapp.store.writes.names import add_contents
from graphapp.store.writes.runs import DatasetFacts, JobFacts
from graphapp.store.writes.saved_before import SavedBefore
from graphapp.util.ids import BareName, Name, job_version_id, key_of

_UNCOUNTED = Statistics()
_FACETS_WITHOUT_DETAILS = frozenset(
    {"schema", "columnLineage", "inputStatistics", "outputStatistics", "version", "write", "sql_write"}
)


class Contents:
    def __init__(self, saved: SavedBefore) -> None:
        self._saved = saved
        self._bodies: dict[int, bytes] = {}
        self._searched: dict[tuple[Kind, int, int | None], Name] = {}  # by the keys of the name and of a content

    def key(self, content: Content | None) -> int | None:
        if content is None:
            return None
        self._bodies[content.key] = content.body
        return content.key

    def save(self) -> None:
        add_contents({key: self._bodies[key] for key in self._saved.new_among("contents", self._bodies.keys())})
        new = self._saved.new_among("searched", self._searched.keys())
        save_search_texts([(use[0], self._searched[use], use[2]) for use in new], self._bodies)

    def job_facts(
        self, job: Name, merged: Merged, more_inputs: Sequence[BareName] = (), more_outputs: Sequence[BareName] = ()
    ) -> JobFacts:
        known = merged.job
        query, location = known.get("sql"), known.get("sourceCodeLocation")
        sql_key, code_key = self.key(query and query.content), self.key(known.get("sourceCode"))
        # What only the SQL names is already part of the version, through the SQL.
        inputs = [name[:2] for name, said in merged.inputs.items() if "implied" not in said]
        outputs = [name[:2] for name, said in merged.outputs.items() if "implied" not in said]
        inputs += more_inputs
        outputs += more_outputs
        version = job_version_id(job, inputs, outputs, sql_key, code_key, location and key_of(location))
        stub = merged.run.get(STUB_FACET)
        version = stub.job_version if stub else version
        details = _job_details(
            known.get("jobType"),
            known.get("documentation"),
            known.get("ownership"),
            location,
            known.get("tags"),
            stub is not None,
            merged.run.get("instance"),
            merged.run.get("skipped"),
            query and query.dialect,
        )
        details_key = self.key(details)
        self._searched["job", job.key, sql_key] = self._searched["job", job.key, details_key] = job
        return {
            "job_id": job.key,
            "job_version": version,
            "sql_id": sql_key,
            "sql_shape": query and query.shape,
            "code_id": code_key,
            "details_id": details_key,
        }

    def dataset_facts(self, name: Name, known: dict[str, Any]) -> DatasetFacts:
        schema_id, schema_shape, (row_count, _) = self.measures(known)
        self._searched["dataset", name.key, schema_id] = name
        mapping = self.key(known.get("columnLineage"))
        if known.keys() <= _FACETS_WITHOUT_DETAILS:
            return DatasetFacts(schema_id, schema_shape, row_count, mapping, None)
        get = known.get
        tests, lifecycle = get("dataQualityAssertions"), get("lifecycleStateChange")
        details = _dataset_details(
            *(get("documentation"), get("ownership"), get("dataSource")),
            *(lifecycle and lifecycle.change, get("materialized"), get("subset"), get("marquez_dataset")),
            *(get(SYSTEM_FACET), get("tags"), get("exposures")),
        )
        self._searched["dataset", name.key, self.key(details)] = name
        tests_id, tests_failed = (self.key(tests.content), tests.failed) if tests else (None, False)
        return DatasetFacts(
            schema_id,
            schema_shape,
            row_count,
            mapping,
            get("dataQualityMetrics"),
            tests_id,
            tests_failed,
            self.key(details),
        )

    def measures(self, known: dict[str, Any]) -> tuple[int | None, int | None, Statistics]:
        """The schema's key, its shape, and the rows and bytes."""
        schema, counts = known.get("schema"), known.get("outputStatistics", known.get("inputStatistics")) or _UNCOUNTED
        return (self.key(schema.content), schema.shape, counts) if schema else (None, None, counts)


def declared_sources(merged: Merged, output: Name) -> list[int] | None:
    """The keys of the inputs that feed an output, where a `lineage` facet or the SQL says so."""
    own = merged.outputs[output].get("lineage")
    sources = own.sources if own else None
    if sources is None and "lineage" in merged.job:
        sources = merged.job["lineage"].sources.get(output)
    if sources is None:
        sources = merged.outputs[output].get("sql_sources")
    return None if sources is None else sorted(source.key for source in sources)


def is_dropped(known: dict[str, Any]) -> bool:
    return "lifecycleStateChange" in known and known["lifecycleStateChange"].change == "DROP"


def _tag_texts(tags: Iterable[Tag]) -> list[str]:
    return sorted({tag.text for tag in tags if tag.key})


def _details(**values: Any) -> Content | None:
    present = {name: value for name, value in values.items() if value}
    return content_of(present) if present else None


@lru_cache(maxsize=4096)
def _job_details(
    job_type: JobType | None,
    description: str | None,
    owners: tuple[str, ...] | None,
    location: CodeLocation | None,
    tags: tuple[Tag, ...] | None,
    pruned: bool,
    instance: str | None,
    skipped: bool | None,
    dialect: str | None,
) -> Content | None:
    job_type = job_type or JobType()
    return _details(
        integration=job_type.integration,
        jobType=job_type.job_type,
        processingType=job_type.processing_type,
        description=description,
        owners=owners,
        location=location and location.url,
        codeLocation=location,
        tags=_tag_texts(tags or ()),
        pruned=pruned,
        instance=instance,
        skipped=skipped,
        dialect=dialect,
    )


@lru_cache(maxsize=4096)
def _dataset_details(
    description: str | None,
    owners: tuple[str, ...] | None,
    source: DataSource | None,
    lifecycle: str | None,
    materialized: str | None,
    partitions: tuple[str, ...] | None,
    registration: Registration | None,
    system: System | None,
    tags: tuple[Tag, ...] | None,
    exposures: tuple[Exposure, ...] | None,
) -> Content | None:
    by_column: dict[str | None, list[Tag]] = {}
    for tag in tags or ():
        by_column.setdefault(tag.field or None, []).append(tag)
    return _details(
        description=description,
        owners=owners,
        sourceName=source and source.name,
        sourceUri=source and source.uri,
        lifecycle=lifecycle,
        materialized=materialized,
        partitions=partitions,
        skadeSystem=system,
        registration=registration,
        tags=_tag_texts(by_column.pop(None, [])),
        columnTags={column: _tag_texts(own) for column, own in by_column.items()},
        exposures=exposures,
    )
