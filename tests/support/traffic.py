"""Short forms of the spans that these tests need, timed in minutes like tests.support.events."""

import itertools

from django.test import Client

from tests.support.events import dataset
from tests.support.spans import CLIENT, SERVER, span

DATABASE = "postgres://db:5432"
_traces = itertools.count(1)


def table(name, **options):
    return dataset(f"shop.public.{name}", DATABASE, **options)


def table_id(name):
    return f"dataset:{DATABASE}:shop.public.{name}"


def declare_edge(source, target, relation, client=None, **fields):
    """Each end is (type, id)."""
    ends = dict(zip(("src_type", "src_id", "dst_type", "dst_id"), (*source, *target), strict=True))
    edge = ends | {"rel_type": relation} | fields
    reply = (client or Client()).post("/api/v1/relationships/declared", edge, content_type="application/json")
    assert reply.status_code == 201, reply.content


def call(caller, callee, minute, milliseconds=10, *, answered=True, failed=False):
    trace, second = next(_traces), 60 * minute
    client = span({"service.name": caller}, CLIENT, second, 1, trace=trace, attributes={"peer.service": callee})
    server = span(callee, SERVER, second, 2, 1, trace=trace, seconds=milliseconds / 1000, failed=failed)
    return [client, server] if answered else [client]


def statement(service, operation, name, minute):
    attributes = {"db.system": "postgresql", "server.address": "db", "db.namespace": "shop"}
    attributes |= {"db.collection.name": f"public.{name}", "db.operation.name": operation}
    return span(service, CLIENT, 60 * minute, 1, trace=next(_traces), attributes=attributes)
