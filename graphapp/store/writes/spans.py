"""Insert and delete spans, with the services, resources and shapes that they share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from django.conf import settings
from django.db import transaction

from graphapp.events.otlp.span import Span
from graphapp.models.db import bulk, sql
from graphapp.models.spans import PERIOD_BITS
from graphapp.store.security.row_security import row_filter
from graphapp.util.ids import key_of

_POSTGRES_LOCK = key_of("graphapp_span")


class SpanRow(NamedTuple):
    trace_id: bytes
    span_id: bytes
    parent_id: bytes | None
    span_key: int
    caller_key: int | None
    service_id: int
    resource_id: int
    shape_id: int
    kind: int
    started_at: int
    period: int
    duration_ns: int
    failed: bool
    names_data: bool
    digest: int
    name: str
    attributes: str


class StoredSpan(NamedTuple):
    id: int
    span_key: int
    service_id: int
    duration_ns: int
    failed: bool
    digest: int


@contextmanager
def span_transaction() -> Iterator[None]:
    """One writer of spans at a time. On PostgreSQL, writers of events do not wait for it."""
    with row_filter(lifted=True), transaction.atomic():
        if sql.is_postgres():
            sql.execute(f"SET LOCAL lock_timeout = {int(settings.LINEAGE_BUSY_SECONDS * 1000)}")
            sql.execute(f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})")
        yield


def stored_spans(span_keys: Iterable[int]) -> list[StoredSpan]:
    select = f"SELECT {', '.join(StoredSpan._fields)} FROM graphapp_span WHERE span_key IN ({{keys}})"
    return list(map(StoredSpan._make, sql.fetch_in(select, span_keys)))


def add_spans(rows: Sequence[SpanRow]) -> None:
    bulk.insert("graphapp_span", SpanRow._fields, rows)


def delete_spans(
    rows: Iterable[int], *, resources: Iterable[int] = (), shapes: Iterable[int] = (), services: Iterable[int] = ()
) -> None:
    for table, keys in (("span", rows), ("spanresource", resources), ("spanshape", shapes), ("service", services)):
        sql.execute_in(f"DELETE FROM graphapp_{table} WHERE id IN ({{keys}})", keys)


def save_shared(spans: Iterable[Span]) -> None:
    """Insert the services, resources and shapes of these spans, or bring their rows up to date."""
    services, resources, shapes, stating = {}, {}, {}, set()
    # In time order, so that each row is left with its last period.
    for span in sorted(spans, key=lambda span: span.started_at):
        (service, attributes, states_namespace), period = span.resource, span.started_at >> PERIOD_BITS
        services[service.key] = service
        if states_namespace:
            stating.add(service.key)
        resources[attributes.key] = (period, service.key, attributes.body)
        shapes[span.shape.key] = (period, service.key, span.shape.body, span.names_data)
    rows = {key: (namespace, key_of(namespace), name, False) for namespace, name, key in services.values()}
    bulk.insert_missing("graphapp_service", ("namespace", "namespace_key", "name", "states_namespace"), rows)
    state = "UPDATE graphapp_service SET states_namespace = TRUE WHERE id IN ({keys}) AND NOT states_namespace"
    sql.execute_in(state, stating)
    _save_or_extend("graphapp_spanresource", ("service_id", "body"), resources)
    _save_or_extend("graphapp_spanshape", ("service_id", "body", "names_data"), shapes)


def _save_or_extend(table: str, columns: tuple[str, ...], rows: dict[int, sql.Row]) -> None:
    """Each row is its last period, and then `columns`."""
    stored: dict[int, int] = dict(sql.fetch_in(f"SELECT id, last_period FROM {table} WHERE id IN ({{keys}})", rows))
    bulk.insert(table, ("id", "last_period", *columns), [(key, *row) for key, row in rows.items() if key not in stored])
    later = [(key, period) for key, (period, *_) in rows.items() if period > stored.get(key, period)]
    bulk.update_numbers(table, ("last_period",), later)
