"""Flink's OpenLineage listeners, for Flink 1 and 2."""

from msgspec import Struct

from graphapp.events.facets.job import JobType
from graphapp.events.facets.reading import reads
from graphapp.events.facts import Merged
from graphapp.events.producers.producer import Producer
from graphapp.util.ids import Name


class _Checkpoints(Struct):
    pass


@reads(_Checkpoints, repeats=False)
def _has_checkpoints(facet: _Checkpoints, namespace: str) -> bool:
    return True


def _translate_run(merged: Merged, job: Name | None) -> None:
    """Early listeners send no `jobType`, but only a stream takes checkpoints."""
    merged.job.setdefault("jobType", JobType("STREAMING", "FLINK", "JOB"))


PRODUCER = Producer(run_readers={"checkpoints": _has_checkpoints}, translate_run=_translate_run)
