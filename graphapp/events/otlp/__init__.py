"""OpenTelemetry's trace requests, in either encoding, to typed spans."""

from graphapp.events.otlp.request import read_request, request_limit
from graphapp.events.otlp.span import BadTraces, Rejection, Span, TooManyTraces, Traces

__all__ = ["BadTraces", "Rejection", "Span", "TooManyTraces", "Traces", "read_request", "request_limit"]
