"""One record to one event. Reading is lenient: only a record that is no event at all is refused."""

from typing import Any

from graphapp.events.decoding import InvalidEvent, check_limits, decode, digest_of, with_constants_quoted
from graphapp.events.event import EVENT_TYPES, Event, Facets, Kind, Mention, Remark
from graphapp.events.facets.reading import interpret
from graphapp.events.facets.sizes import slim_copy
from graphapp.events.fast_parse import parse_regular
from graphapp.events.implied_datasets import add_declared_mapping, add_implied_datasets, join_partitions
from graphapp.events.limits import Limits
from graphapp.events.producers.habits import translate_event
from graphapp.events.readers import DATASET_READERS, JOB_READERS, RUN_READERS
from graphapp.util.ids import Name, name_of, normal_run_id, uuid_of, uuid_text
from graphapp.util.text import quoted
from graphapp.util.times import UNDATED, parse_time

DEFAULT_NAMESPACE = "default"
UNKNOWN_JOB = "unknown"

_JSON_TYPES = {dict: "an object", list: "a list", str: "a string", bool: "a boolean", type(None): "null"}


def parse_event(data: bytes, limits: Limits | None = None) -> Event:
    """Raises InvalidEvent. What was odd about an accepted event is in its `remarks`."""
    return parse_regular(data, limits) or parse_leniently(data, limits)


def parse_leniently(data: bytes, limits: Limits | None = None) -> Event:
    if limits is not None:
        check_limits(data, limits)
    data = with_constants_quoted(data)
    document, original = decode(data)
    if type(document) is not dict:
        raise InvalidEvent("", f"an event is a JSON object, but this is {_type_name(document)}")
    event = _Parser(keep_facets=False).parse(document, data, digest_of(document, original))
    event.slim = slim_copy(document, len(data))
    if original is not None:
        event.remarks.append(Remark("", "a NUL or a lone surrogate is shown as U+FFFD and its code"))
    return event


def parse_stored_event(data: bytes, digest: bytes, *, keep_facets: bool = False) -> Event:
    """Read an accepted event again, or its slim copy."""
    if not keep_facets and (event := parse_regular(data)):
        event.digest = digest
        return event
    return _Parser(keep_facets).parse(decode(data)[0], data, digest)


def _type_name(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "a number")


def _member(document: dict[str, Any], key: str, expected: type) -> Any:
    value = document.get(key)
    if value is not None and type(value) is not expected:
        raise InvalidEvent(key, f"must be {_JSON_TYPES[expected]}, but is {_type_name(value)}")
    return value


def _text(value: Any) -> str:
    """A name or id. Hand-made events give numeric ones as numbers."""
    return value if type(value) is str else str(value) if type(value) is int else ""


class _Parser:
    def __init__(self, keep_facets: bool) -> None:
        self.keep_facets = keep_facets
        self.remarks: list[Remark] = []

    def parse(self, document: dict[str, Any], data: bytes, digest: bytes) -> Event:
        run, job = _member(document, "run", dict), _member(document, "job", dict)
        inputs, outputs = _member(document, "inputs", list), _member(document, "outputs", list)
        dataset = _member(document, "dataset", dict) if run is None and job is None else None
        if run is None and job is None and dataset is None and inputs is None and outputs is None:
            found = ", ".join(quoted(key, 30) for key in list(document)[:5]) or "no keys"
            raise InvalidEvent("run", f"not an event: it needs `run`, `job` or `dataset`, but has {found}")

        event = Event(
            data=data, slim=None, digest=digest, kind=Kind.JOB, time=self.time(document), remarks=self.remarks
        )
        if dataset is not None:
            event.kind = Kind.DATASET
            mention = self.mention(dataset, "dataset", "outputFacets", DEFAULT_NAMESPACE)
            event.outputs = [mention] if mention else []
            translate_event(event)
            return event

        event.job = self.job_name(job or {})
        namespace = event.job.namespace
        job_facets = self.facets(job or {}, "facets", "job")
        event.job_known = interpret(job_facets, JOB_READERS, namespace, "job.facets", self.remarks)
        event.inputs = self.mentions(inputs or [], "inputs", "inputFacets", namespace)
        event.outputs = self.mentions(outputs or [], "outputs", "outputFacets", namespace)
        add_implied_datasets(event)
        run_facets = self.facets(run or {}, "facets", "run")
        if run is not None or job is None:
            event.kind = self.event_type(document.get("eventType"))
            event.run_id = self.run_id(run or {}, digest)
            event.run_known = interpret(run_facets, RUN_READERS, namespace, "run.facets", self.remarks)
        translate_event(event)
        if self.keep_facets:
            event.run_facets, event.job_facets = run_facets, job_facets
        return event

    def warn(self, field: str, reason: str) -> None:
        self.remarks.append(Remark(field, reason))

    def time(self, document: dict[str, Any]) -> int:
        value = document.get("eventTime")
        time = parse_time(value)
        if time is None:
            problem = "missing" if value is None else f"{quoted(value)} is not a time"
            self.warn("eventTime", f"{problem}, so the event is undated")
        return time or UNDATED

    def event_type(self, value: Any) -> Kind:
        if value is None or value == "":
            return Kind.UNTYPED
        kind = EVENT_TYPES.get(_text(value).strip().upper())
        if kind is None:
            self.warn("eventType", f"{quoted(value)} is none of {', '.join(EVENT_TYPES)}, so it counts as OTHER")
        return kind or Kind.OTHER

    def run_id(self, run: dict[str, Any], digest: bytes) -> str:
        if run_id := _text(run.get("runId")):
            return normal_run_id(run_id)
        self.warn("run.runId", "missing, so the run's id comes from the event's content")
        return uuid_text(uuid_of("event", digest.hex()))

    def job_name(self, job: dict[str, Any]) -> Name:
        namespace, name = _text(job.get("namespace")), _text(job.get("name"))
        if not namespace:
            self.warn("job.namespace", f"missing, so the job is in `{DEFAULT_NAMESPACE}`")
        if not name:
            self.warn("job.name", f"missing, so the job is `{UNKNOWN_JOB}`")
        return name_of(namespace or DEFAULT_NAMESPACE, name or UNKNOWN_JOB)

    def facets(self, holder: dict[str, Any], key: str, field: str) -> Facets:
        facets = holder.get(key)
        if type(facets) is dict:
            return facets
        if facets:
            self.warn(f"{field}.{key}", f"kept but not interpreted: must be an object, but is {_type_name(facets)}")
        return {}

    def mentions(self, datasets: list[Any], field: str, io_key: str, namespace: str) -> list[Mention]:
        found = (
            self.mention(dataset, f"{field}[{index}]", io_key, namespace) for index, dataset in enumerate(datasets)
        )
        mentions = [mention for mention in found if mention]
        if len(mentions) > 1:
            join_partitions(mentions)
        return mentions

    def mention(self, dataset: Any, field: str, io_key: str, job_namespace: str) -> Mention | None:
        name = _text(dataset.get("name")) if type(dataset) is dict else ""
        if not name:
            self.warn(f"{field}.name", "missing, so this dataset is skipped")
            return None
        facets, io_facets = self.facets(dataset, "facets", field), self.facets(dataset, io_key, field)
        known = interpret(facets, DATASET_READERS, job_namespace, f"{field}.facets", self.remarks)
        if io_facets:
            known |= interpret(io_facets, DATASET_READERS, job_namespace, f"{field}.{io_key}", self.remarks)
        add_declared_mapping(known)
        mention = Mention(name_of(_text(dataset.get("namespace")) or job_namespace, name), known)
        if self.keep_facets:
            mention.facets, mention.io_facets = facets, io_facets
        return mention
