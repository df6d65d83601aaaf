"""The facet that marks a stub: what `prune` leaves of an event whose version or link must outlive it."""

from typing import NamedTuple

from msgspec import Struct

from graphapp.events.facets.reading import reads
from graphapp.util.ids import Name, name_of


class Stub(NamedTuple):
    digest: bytes  # of the event that it stands for
    had_inputs: bool
    job_version: bytes
    same_job: Name | None  # what the stub no longer has the SQL to tell


class _Stub(Struct, rename="camel"):
    event_digest: str
    had_inputs: bool
    job_version: str
    same_job: str | None = None


@reads(_Stub, repeats=False)
def stub(facet: _Stub, namespace: str) -> Stub:
    job_version = bytes.fromhex(facet.job_version)
    if len(job_version) != 16:
        raise ValueError("jobVersion is not 32 hex digits")
    same_job = name_of(namespace, facet.same_job) if facet.same_job else None
    return Stub(bytes.fromhex(facet.event_digest), facet.had_inputs, job_version, same_job)
