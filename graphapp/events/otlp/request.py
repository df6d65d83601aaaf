"""One ExportTraceServiceRequest to its spans, and the reasons for those that are rejected."""

from importlib import import_module
from typing import Any

from graphapp.events.limits import MEGABYTE, Limits
from graphapp.events.otlp.span import BadSpan, Rejection, Resource, TooManyTraces, Traces

# A request's spans are all in memory at once, so that none is stored unless the sender may write them all.
MOST_SPANS = 200_000
LARGEST_SPAN = 4 * MEGABYTE


def request_limit(limits: Limits) -> int:
    """In bytes. A request is decoded whole, as one event is."""
    return min(limits.event_bytes, limits.request_bytes)


def too_large(limits: Limits) -> TooManyTraces:
    setting = "LINEAGE_MAX_EVENT_MB" if limits.event_bytes <= limits.request_bytes else "LINEAGE_MAX_REQUEST_MB"
    return TooManyTraces(f"it is over the limit of {request_limit(limits) / MEGABYTE:g} MB ({setting})")


def read_request(data: bytes, is_json: bool, limits: Limits) -> Traces:
    """Raises BadTraces, or TooManyTraces, which is one."""
    if len(data) > request_limit(limits):
        raise too_large(limits)
    # Late, because importing protobuf would slow the start of every command.
    encoding = import_module(f"{__package__}.{'textual' if is_json else 'binary'}")
    traces, envelopes = Traces([], []), 0
    for group, (encoded, scopes) in enumerate(encoding.resource_spans(data)):
        resource = _resource(encoding, encoded)
        _check_count(group)
        for scope, spans in enumerate(scopes):
            _check_count(envelopes := envelopes + 1)
            for index, span in enumerate(spans):
                try:
                    if isinstance(resource, str):
                        raise BadSpan(resource)
                    traces.spans.append(encoding.read_span(_within_limit(span, "it"), resource))
                except BadSpan as error:
                    place = f"resourceSpans[{group}].scopeSpans[{scope}].spans[{index}]"
                    traces.rejected.append(Rejection(place, str(error)))
                _check_count(len(traces.spans) + len(traces.rejected))
    return traces


def _resource(encoding: Any, encoded: Any) -> Resource | str:
    """The resource, or why each of its spans is rejected."""
    try:
        return encoding.read_resource(_within_limit(encoded, "its resource"))
    except BadSpan as error:
        return str(error)


def _within_limit(encoded: Any, what: str) -> Any:
    if len(encoded) > LARGEST_SPAN:
        raise BadSpan(f"{what} is larger than the limit of {LARGEST_SPAN // MEGABYTE} MB")
    return encoded


def _check_count(count: int) -> None:
    if count > MOST_SPANS:
        raise TooManyTraces(f"it holds more than the limit of {MOST_SPANS:,} spans or scopes: send smaller batches")
