"""The quick way to read a run event that keeps to the spec. Any other is left to the lenient parser.

Most of an event is the facets of its job and datasets, which come again in the same bytes run after run. So those
stay undecoded, and their meaning and canonical form are remembered by their bytes. Both parsers give the same event.
"""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType, field

from graphapp.events.decoding import decode_strictly, digest_of_canonical, encode_canonical, nests_deeper
from graphapp.events.event import EVENT_TYPES, Event, Mention, Remark
from graphapp.events.facets.reading import interpret
from graphapp.events.facets.sizes import LARGE_FACET_BYTES
from graphapp.events.implied_datasets import (
    IMPLYING_FACETS,
    add_declared_mapping,
    add_implied_datasets,
    join_partitions,
)
from graphapp.events.limits import Limits
from graphapp.events.producers.habits import translate_event
from graphapp.events.readers import DATASET_READERS, JOB_READERS, RUN_READERS
from graphapp.util.ids import name_of, normal_run_id
from graphapp.util.times import parse_time

_READERS = {"run": RUN_READERS, "job": JOB_READERS, "dataset": DATASET_READERS}
_LEVELS_ABOVE_FACETS = 3
_SMALL_FACETS_BYTES = 3000
_DEFAULT_LIMITS = Limits()
_ABSENT = Raw()

_Text = Annotated[str, msgspec.Meta(min_length=1)]


class _Part(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """Fields are declared in sorted order, so that encoding a part gives canonical JSON."""


class _Run(_Part, kw_only=True):
    facets: Raw = _ABSENT
    runId: _Text


class _Job(_Part, kw_only=True):
    facets: Raw = _ABSENT
    name: _Text
    namespace: _Text


class _Input(_Part, kw_only=True):
    facets: Raw = _ABSENT
    io_facets: Raw = field(default=_ABSENT, name="inputFacets")
    name: _Text
    namespace: _Text


class _Output(_Part, kw_only=True):
    facets: Raw = _ABSENT
    name: _Text
    namespace: _Text
    io_facets: Raw = field(default=_ABSENT, name="outputFacets")


class _RunEvent(_Part, kw_only=True):
    eventTime: str
    eventType: str
    inputs: list[_Input] | UnsetType = UNSET
    job: _Job
    outputs: list[_Output] | UnsetType = UNSET
    producer: str | UnsetType = UNSET
    run: _Run
    schemaURL: str | UnsetType = UNSET


_decode = msgspec.json.Decoder(_RunEvent).decode
_encode = msgspec.json.Encoder().encode


def parse_regular(data: bytes, limits: Limits | None = None) -> Event | None:
    """None if the event is large, or anything in it calls for a remark or a refusal."""
    limits = limits or _DEFAULT_LIMITS
    levels = limits.nesting - _LEVELS_ABOVE_FACETS
    if len(data) > min(LARGE_FACET_BYTES, limits.event_bytes) or levels < 0 or (b"\\" in data and b"\\u0000" in data):
        return None
    try:
        return _parse(data, levels)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


def _parse(data: bytes, levels: int) -> Event | None:
    sent = _decode(data)
    kind, time = EVENT_TYPES.get(sent.eventType), parse_time(sent.eventTime)
    if kind is None or time is None:
        return None
    run, job = sent.run, sent.job
    run.facets, run_known = _read(run.facets, "run", job.namespace, levels)
    job.facets, job_known = _recall(job.facets, "job", job.namespace, levels)
    inputs = [_mention(dataset, job.namespace, levels) for dataset in sent.inputs or ()]
    outputs = [_mention(dataset, job.namespace, levels) for dataset in sent.outputs or ()]
    event = Event(
        data=data,
        slim=None,
        digest=digest_of_canonical(_encode(sent)),
        kind=kind,
        time=time,
        run_id=normal_run_id(run.runId),
        job=name_of(job.namespace, job.name),
        run_known=run_known,
        job_known=job_known,
        inputs=inputs,
        outputs=outputs,
    )
    mentions = inputs + outputs
    if "lineage" in job_known or not all(IMPLYING_FACETS.isdisjoint(mention.known) for mention in mentions):
        for mention in mentions:
            mention.known = dict(mention.known)  # what is remembered must stay as it is
            add_declared_mapping(mention.known)
        join_partitions(inputs)
        join_partitions(outputs)
        add_implied_datasets(event)
    translate_event(event)
    return event


def _mention(dataset: _Input | _Output, job_namespace: str, levels: int) -> Mention:
    dataset.facets, known = _recall(dataset.facets, "dataset", job_namespace, levels)
    if dataset.io_facets is not _ABSENT:
        dataset.io_facets, io_known = _read(dataset.io_facets, "dataset", job_namespace, levels)
        known = known | io_known
    return Mention(name_of(dataset.namespace, dataset.name), known)


def _read(sent: Raw | bytes, holder: str, namespace: str, levels: int) -> tuple[Raw, dict[str, Any]]:
    """The canonical form of a set of facets, and their meanings. Raises ValueError if they are odd."""
    if not sent:
        return _ABSENT, {}
    facets = decode_strictly(sent)
    if type(facets) is not dict or (len(sent) > 2 * levels and nests_deeper(bytes(sent), levels)):
        raise ValueError("not a set of facets")
    remarks: list[Remark] = []
    known = interpret(facets, _READERS[holder], namespace, holder, remarks)
    if remarks:
        raise ValueError(remarks[0].reason)
    return Raw(encode_canonical(facets)), known


# Two sizes, to bound the memory that they take.
_read_small, _read_large = lru_cache(maxsize=6000)(_read), lru_cache(maxsize=200)(_read)


def _recall(sent: Raw, holder: str, namespace: str, levels: int) -> tuple[Raw, dict[str, Any]]:
    read = _read_small if len(sent) <= _SMALL_FACETS_BYTES else _read_large
    return read(bytes(sent), holder, namespace, levels)
