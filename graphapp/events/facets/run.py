"""Run facets."""

from typing import NamedTuple

from msgspec import Struct

from graphapp.events.content import Content, content_of
from graphapp.events.event import STUB_FACET
from graphapp.events.facets.assertions import run_tests
from graphapp.events.facets.reading import INT64, Named, Reader, reads
from graphapp.events.facets.shared import tags
from graphapp.events.facets.skade import ROW_FACET, row_mark
from graphapp.events.facets.stub import stub
from graphapp.util.ids import Name, normal_run_id
from graphapp.util.text import quoted
from graphapp.util.times import parse_time


class Parent(NamedTuple):
    run_id: str
    job: Name


class _RunReference(Struct, rename="camel"):
    run_id: str | int


class _Parent(Struct):
    run: _RunReference
    job: Named


@reads(_Parent, repeats=False)
def _parent(facet: _Parent, namespace: str) -> Parent:
    if facet.run.run_id == "":
        raise ValueError("the parent's runId is empty")
    return Parent(normal_run_id(str(facet.run.run_id)), facet.job.resolve(namespace))


class _NominalTime(Struct, rename="camel"):
    nominal_start_time: str | int | float | None = None
    nominal_end_time: str | int | float | None = None


def _optional_time(value: str | float | None) -> int | None:
    time = parse_time(value)
    if time is None and value:
        raise ValueError(f"{quoted(value)} is not a time")
    return time


@reads(_NominalTime, repeats=False)
def _nominal_time(facet: _NominalTime, namespace: str) -> tuple[int | None, int | None]:
    return _optional_time(facet.nominal_start_time), _optional_time(facet.nominal_end_time)


class _ErrorMessage(Struct, rename="camel"):
    message: str | None = None
    stack_trace: str | None = None


@reads(_ErrorMessage, repeats=False)
def _error_message(facet: _ErrorMessage, namespace: str) -> Content | None:
    if not (facet.message or facet.stack_trace):
        return None
    return content_of({"message": facet.message, "stackTrace": facet.stack_trace})


class _SkadeCommit(Struct, rename="camel"):
    commit_seq: int | None = None


@reads(_SkadeCommit, repeats=False)
def _skade_commit(facet: _SkadeCommit, namespace: str) -> int | None:
    if facet.commit_seq is not None and facet.commit_seq not in INT64:
        raise ValueError("commitSeq does not fit 64 bits")
    return facet.commit_seq


class _Dependency(Struct):
    job: Named


class _JobDependencies(Struct):
    upstream: list[_Dependency] | None = None
    downstream: list[_Dependency] | None = None


@reads(_JobDependencies, repeats=False)
def _job_dependencies(facet: _JobDependencies, namespace: str) -> Content:
    sides = (facet.upstream or (), facet.downstream or ())
    return content_of([sorted({dependency.job.resolve(namespace)[:2] for dependency in side}) for side in sides])


READERS: dict[str, Reader] = {
    "parent": _parent,
    "parentRun": _parent,
    "nominalTime": _nominal_time,
    "errorMessage": _error_message,
    "skade_commit": _skade_commit,
    "jobDependencies": _job_dependencies,
    ROW_FACET: row_mark,
    STUB_FACET: stub,
    "test": run_tests,
    "tags": tags,
}
