"""Store spans, each once, and prune them."""

from collections.abc import Sequence
from operator import attrgetter

from graphapp import models
from graphapp.access.caller import Role, current_caller
from graphapp.events.otlp.span import Kind, Span
from graphapp.models.db import sql
from graphapp.models.spans import PERIOD_BITS
from graphapp.store.writes.spans import SpanRow, add_spans, delete_spans, save_shared, span_transaction, stored_spans
from graphapp.util.ids import content_key, key_of

# As with events, a transaction should hold the write lock for a fifth of a second at most.
SPANS_PER_COMMIT = 4000

_ANSWERING = (Kind.SERVER, Kind.CONSUMER)
_LOW_BITS = 2**40 - 1

# With the service in it, no sender can replace another's span.
_identity = attrgetter("span_key", "service_id")
# Of two copies the longer wins, then the failed one, then the greater digest.
_rank = attrgetter("duration_ns", "failed", "digest")


def store_spans(spans: Sequence[Span]) -> int:
    """Returns how many were new, once all are durable. Raises Forbidden before it stores any."""
    caller = current_caller()
    for service in sorted({span.resource.service for span in spans}):
        caller.require(Role.WRITE, service.namespace, service.name)
    return sum(_commit(chunk) for chunk in sql.chunks(spans, SPANS_PER_COMMIT))


def _span_key(trace_id: bytes, span_id: bytes) -> int:
    """The keys of a trace share their first bits, and so a page of an index."""
    return content_key(trace_id) & ~_LOW_BITS | content_key(trace_id + span_id) & _LOW_BITS


def _row(span: Span) -> SpanRow:
    answers = span.parent_id if span.kind in _ANSWERING else None
    resource = span.resource.attributes.key
    return SpanRow(
        trace_id=span.trace_id,
        span_id=span.span_id,
        parent_id=span.parent_id,
        span_key=_span_key(span.trace_id, span.span_id),
        caller_key=_span_key(span.trace_id, answers) if answers else None,
        service_id=span.resource.service.key,
        resource_id=resource,
        shape_id=span.shape.key,
        kind=span.kind,
        started_at=span.started_at,
        period=span.started_at >> PERIOD_BITS,
        duration_ns=span.duration_ns,
        failed=span.failed,
        names_data=span.names_data,
        digest=key_of(span.parent_id, span.name, span.kind, span.started_at, span.attributes, resource),
        name=span.name,
        attributes=span.attributes,
    )


def _commit(spans: list[Span]) -> int:
    best: dict[tuple[int, int], SpanRow] = {}
    for row in map(_row, spans):
        if (copy := best.get(_identity(row))) is None or _rank(row) > _rank(copy):
            best[_identity(row)] = row
    with span_transaction():
        save_shared(spans)
        outranked = []
        for stored in stored_spans({row.span_key for row in best.values()}):
            if (copy := best.get(_identity(stored))) and _rank(copy) > _rank(stored):
                outranked.append(stored.id)
            elif copy:
                del best[_identity(stored)]
        delete_spans(outranked)
        add_spans(list(best.values()))
    return len(best) - len(outranked)


def prune_spans(before: int, most: int = 500) -> int:
    """Delete up to `most` of the oldest spans that started before a time, and say how many. Call it until it gives 0.

    That last call deletes the resources and shapes that only those spans had.
    """
    with span_transaction():
        oldest = models.Span.objects.filter(started_at__lt=before).order_by("started_at")
        rows = list(oldest.values_list("id", flat=True)[:most])
        delete_spans(rows)
        if not rows:
            for model in (models.SpanResource, models.SpanShape):
                model.objects.filter(last_period__lt=before >> PERIOD_BITS).delete()
    return len(rows)
