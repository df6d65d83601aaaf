"""Job facets."""

from typing import Any, NamedTuple

from msgspec import Struct

from graphapp.events.content import Content, content_of
from graphapp.events.facets.reading import Reader, reads
from graphapp.events.facets.shared import Endpoint, datasets_among, documentation, ownership, tags
from graphapp.events.sql.script import Script, script_of
from graphapp.util.ids import Name


class JobType(Struct, frozen=True, rename="camel"):
    processing_type: str | None = None
    integration: str | None = None
    job_type: str | None = None

    @property
    def streams(self) -> bool:
        return (self.processing_type or "").upper() in ("STREAMING", "SERVICE")


@reads(JobType, repeats=False)
def _job_type(facet: JobType, namespace: str) -> JobType:
    return facet


class _Sql(Struct):
    query: str | None
    dialect: Any = None


@reads(_Sql)
def _sql(facet: _Sql, namespace: str) -> Script | None:
    return script_of(facet.query, facet.dialect if type(facet.dialect) is str else None) if facet.query else None


class _SourceCode(Struct, rename="camel"):
    source_code: str | None = None


@reads(_SourceCode)
def _source_code(facet: _SourceCode, namespace: str) -> Content | None:
    return content_of(facet.source_code) if facet.source_code else None


class CodeLocation(Struct, frozen=True, rename="camel", omit_defaults=True):
    url: str | None = None
    repo_url: str | None = None
    path: str | None = None
    version: str | None = None
    tag: str | None = None
    branch: str | None = None


@reads(CodeLocation, repeats=False)
def _code_location(facet: CodeLocation, namespace: str) -> CodeLocation:
    return facet


class ExactEdges(NamedTuple):
    """What the `lineage` facet declares."""

    inputs: frozenset[Name]
    sources: dict[Name, frozenset[Name] | None]  # by output; None where the entry does not say
    mappings: dict[Name, Content]


class _Lineage(Struct):
    entries: list[Endpoint] | None


@reads(_Lineage)
def _lineage(facet: _Lineage, namespace: str) -> ExactEdges:
    entries = facet.entries or []
    own_job = [entry for entry in entries if entry.is_job and not entry.name]
    into_job = datasets_among([source for entry in own_job for source in entry.sources() or ()], namespace)
    sources: dict[Name, frozenset[Name] | None] = {}
    for entry in entries:
        output, declared = entry.dataset(namespace), entry.sources()
        if output is None:
            continue
        if declared is None or (any(source.is_job for source in declared) and not into_job):
            sources.setdefault(output, None)
            continue
        through_job = into_job if any(source.is_job for source in declared) else frozenset()
        sources[output] = (sources.get(output) or frozenset()) | datasets_among(declared, namespace) | through_job
    named = datasets_among(
        [source for entry in entries if not entry.is_job for source in entry.sources() or ()], namespace
    )
    targets = ((entry.dataset(namespace), entry.mapping(namespace)) for entry in entries)
    return ExactEdges(into_job | named, sources, {name: mapping for name, mapping in targets if name and mapping})


READERS: dict[str, Reader] = {
    "jobType": _job_type,
    "sql": _sql,
    "sourceCode": _source_code,
    "sourceCodeLocation": _code_location,
    "documentation": documentation,
    "ownership": ownership,
    "tags": tags,
    "lineage": _lineage,
}
