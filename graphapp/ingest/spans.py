"""Store spans, each once, and prune them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

from graphapp.access.caller import Role, current_caller
from graphapp.events.otlp.span import Kind, Span
from graphapp.ingest.contents import insert_missing
from graphapp.models.db import bulk, sql
from graphapp.models.spans import PERIOD_BITS
from graphapp.store.security.row_security import veil
from graphapp.util.ids import content_key, key_of

# As with events, a transaction should hold the write lock for a fifth of a second at most.
SPANS_PER_COMMIT = 4000

_COLUMNS = (
    *("trace_id", "span_id", "parent_id", "span_key", "caller_key", "service_id", "resource_id", "shape_id", "kind"),
    *("started_at", "period", "duration_ns", "failed", "names_data", "digest", "name", "attributes"),
)
_ANSWERING = (Kind.SERVER, Kind.CONSUMER)
_LOW_BITS = 2**40 - 1
_POSTGRES_LOCK = key_of("graphapp_span")

_Identity = tuple[int, int]  # with the service in it, no sender can replace another's span
_Rank = tuple[int, bool, int]  # of two copies the longer wins, then the failed one, then the greater digest


@contextmanager
def span_transaction() -> Iterator[None]:
    """One writer of spans at a time. On PostgreSQL, writers of events do not wait for it."""
    with veil(lifted=True), transaction.atomic():
        if sql.is_postgres():
            sql.execute(f"SET LOCAL lock_timeout = {int(settings.LINEAGE_BUSY_SECONDS * 1000)}")
            sql.execute(f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})")
        yield


def store_spans(spans: Sequence[Span]) -> int:
    """Returns how many were new, once all are durable. Raises Forbidden before it stores any."""
    caller = current_caller()
    for service in sorted({span.resource.service for span in spans}):
        caller.require(Role.WRITE, service.namespace, service.name)
    return sum(_commit(chunk) for chunk in sql.chunks(spans, SPANS_PER_COMMIT))


def _span_key(trace_id: bytes, span_id: bytes) -> int:
    """The keys of a trace share their first bits, and so a page of an index."""
    return content_key(trace_id) & ~_LOW_BITS | content_key(trace_id + span_id) & _LOW_BITS


def _commit(spans: list[Span]) -> int:
    best: dict[_Identity, tuple[_Rank, sql.Row]] = {}
    for span in spans:
        key, service = _span_key(span.trace_id, span.span_id), span.resource.service.key
        answers = span.parent_id if span.kind in _ANSWERING else None
        resource = span.resource.attributes.key
        digest = key_of(span.parent_id, span.name, span.kind, span.started_at, span.attributes, resource)
        rank = (span.duration_ns, span.failed, digest)
        if (key, service) not in best or rank > best[key, service][0]:
            row = (
                *(span.trace_id, span.span_id, span.parent_id, key, answers and _span_key(span.trace_id, answers)),
                *(service, resource, span.shape.key, span.kind, span.started_at, span.started_at >> PERIOD_BITS),
                *(span.duration_ns, span.failed, span.names_data, digest, span.name, span.attributes),
            )
            best[key, service] = rank, row
    with span_transaction():
        _save_shared(spans)
        outranked = []
        for row_id, key, service, *stored in sql.fetch_in(
            "SELECT id, span_key, service_id, duration_ns, failed, digest "
            "FROM graphapp_span WHERE span_key IN ({keys})",
            {key for key, _ in best},
        ):
            if (key, service) not in best:
                continue
            if best[key, service][0] > tuple(stored):
                outranked.append(row_id)
            else:
                del best[key, service]
        sql.execute_in("DELETE FROM graphapp_span WHERE id IN ({keys})", outranked)
        bulk.insert("graphapp_span", _COLUMNS, [row for _, row in best.values()])
    return len(best) - len(outranked)


def _save_shared(spans: list[Span]) -> None:
    services: dict[int, sql.Row] = {}
    resources: dict[int, sql.Row] = {}
    shapes: dict[int, sql.Row] = {}
    stating: set[int] = set()
    # In time order, so that each row is left with its last period.
    for span in sorted(spans, key=lambda span: span.started_at):
        (service, attributes, states_namespace), period = span.resource, span.started_at >> PERIOD_BITS
        if service.key not in services:
            services[service.key] = (service.namespace, key_of(service.namespace), service.name, False)
        if states_namespace:
            stating.add(service.key)
        resources[attributes.key] = (period, service.key, attributes.body)
        shapes[span.shape.key] = (period, service.key, span.shape.body, span.names_data)
    insert_missing("graphapp_service", ("namespace", "namespace_key", "name", "states_namespace"), services)
    state = "UPDATE graphapp_service SET states_namespace = TRUE WHERE id IN ({keys}) AND NOT states_namespace"
    sql.execute_in(state, stating)
    columns = ("last_period", "service_id", "body")
    _save_or_extend("graphapp_spanresource", columns, resources)
    _save_or_extend("graphapp_spanshape", (*columns, "names_data"), shapes)


def _save_or_extend(table: str, columns: tuple[str, ...], rows: dict[int, sql.Row]) -> None:
    stored: dict[int, int] = dict(sql.fetch_in(f"SELECT id, last_period FROM {table} WHERE id IN ({{keys}})", rows))
    bulk.insert(table, ("id", *columns), [(key, *row) for key, row in rows.items() if key not in stored])
    bulk.update_numbers(table, ("last_period",), [(key, rows[key][0]) for key in stored if rows[key][0] > stored[key]])


def prune_spans(before: int, most: int = 500) -> int:
    """Delete up to `most` of the oldest spans that started before a time, and say how many. Call it until it gives 0.

    That last call deletes the resources and shapes that only those spans had.
    """
    with span_transaction():
        oldest = "SELECT id FROM graphapp_span WHERE started_at < %s ORDER BY started_at LIMIT %s"
        rows = [row for (row,) in sql.fetch(oldest, (before, most))]
        sql.execute_in("DELETE FROM graphapp_span WHERE id IN ({keys})", rows)
        if not rows:
            for table in ("graphapp_spanresource", "graphapp_spanshape"):
                sql.execute(f"DELETE FROM {table} WHERE last_period < %s", (before >> PERIOD_BITS,))
    return len(rows)
