"""Entities and edges from spans."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphapp import models
from graphapp.entities import tables
from graphapp.entities.data_use import data_users, data_uses
from graphapp.entities.declarations import Declaration, add_declaration, merged_sets, remove_declaration
from graphapp.entities.rows import TimeRange
from graphapp.events.otlp.statements import sole_table
from graphapp.ingest.spans import prune_spans
from graphapp.util.ids import name_of
from tests.support.core import LOCAL, Caller, Forbidden, Grant, Role, acting_as, open_history, rebuild, sql
from tests.support.entities import figures, reader
from tests.support.events import dataset, dataset_event, ingest
from tests.support.spans import CLIENT, CONSUMER, INTERNAL, PRODUCER, SERVER, call, micros, send, span

PG = "postgres://db-1:5432"


def known(*names):
    ingest([dataset_event(-60, dataset(name, namespace)) for namespace, name in names])


@pytest.mark.parametrize(("delay", "pairs"), [(-300.000001, False), (-300, True), (3600, True), (3600.000001, False)])
def test_a_child_pairs_from_five_minutes_before_to_an_hour_after(read, delay, pairs):
    # Over these starts, the child falls in the same period of the index and in the next.
    for trace, start in enumerate(range(600, 6000, 600), 1):
        send(span("b", SERVER, start + delay, 2, 1, trace=trace, seconds=2, failed=True))
        send(span("a", CLIENT, start, 1, trace=trace, attributes={"peer.service": "b"}))
    expected = (1, 0, 1, 2, 2) if pairs else (0, 1, 0, 0, None)
    assert {key: figures(row) for key, row in read.edges("calls").items()} == {
        (minute, "a", "b"): expected for minute in range(10, 100, 10)
    }


def test_calls_within_a_service_and_unconsumed_messages_make_no_edge(read):
    send(call("a", "a", 0, trace=1, attributes={"server.address": "a.internal"}))
    send(span("a", PRODUCER, 0, 1, trace=2, attributes={"server.address": "broker"}), span("a", CLIENT, 0, 1, trace=3))
    assert read.rows() == []


def test_each_consumer_of_a_message_is_called(read):
    send(span("a", PRODUCER, 0, 1), span("b", CONSUMER, 70, 2, 1), span("c", CONSUMER, 80, 3, 1, seconds=4))
    send(span("d", INTERNAL, 0, 4, 1), span("e", SERVER, 0, 5, 1, trace=2))
    assert {key: row.duration_sum for key, row in read.edges("calls").items()} == {(0, "a", "b"): 1, (0, "a", "c"): 4}


def test_a_virtual_service_takes_the_first_name_that_its_client_gives(read):
    keys = ["service.peer.name", "peer.service", "db.namespace", "db.name", "server.address"]
    for index in range(5):
        attributes = {key: f"by {key}" for key in keys[index:]} | ({"db.system": "mysql"} if index == 2 else {})
        send(span("a", CLIENT, index * 60, 1, trace=index + 1, seconds=3, failed=True, attributes=attributes))
    rows = read.rows()
    assert [row.dst_id for row in rows] == [f"by {key}" for key in keys]
    assert {(row.confidence, *figures(row)) for row in rows} == {(0.5, 1, 1, 1, 3, 3)}
    assert rows[2].attributes == {"connection_type": "database", "db.system": "mysql"}
    assert rows[4].attributes == {"connection_type": "virtual_node"}


@pytest.mark.parametrize(
    ("callees", "peer", "meant"),
    [
        (["shop/pay", "bank/pay", "pay"], {"peer.service": "pay"}, "shop/pay"),
        (["bank/pay", "pay"], {"peer.service": "pay"}, "pay"),
        (["default/pay"], {"peer.service": "pay"}, "default/pay"),
        (["shop/pay", "bank/pay"], {"peer.service": "bank/pay"}, "bank/pay"),
        (["shop/pay", "bank/pay"], {"service.peer.name": "pay", "service.peer.namespace": "bank"}, "bank/pay"),
        (["one/pay", "two/pay"], {"peer.service": "pay"}, "pay"),
    ],
)
def test_calls_to_a_silent_service_go_to_that_service(read, callees, peer, meant):
    send([span(callee, INTERNAL, -(10**7), 9) for callee in callees], span("shop/web", CLIENT, 0, 1, attributes=peer))
    (row,) = read.rows()
    assert (row.dst_id, row.confidence, row.attributes, *figures(row)) == (meant, 1, None, 0, 1, 0, 0, None)


def test_absurd_durations_do_not_break_a_sum(read):
    send(*(call("a", "b", 0, trace=trace, seconds=7 * 10**9) for trace in (1, 2, 3)))
    assert read.rows()[0].duration_sum == 21 * 10**9


def test_shipped_entities_and_their_edges(read):
    resource = {
        **{"service.name": "a,b", "service.namespace": "x\\y", "service.instance.id": "i", "service.version": "2"},
        **{"host.id": "h", "process.pid": 42, "k8s.node.name": "n", "k8s.pod.uid": "p", "container.id": "c"},
    }
    send(span(resource | {"k8s.container.name": "app"}, INTERNAL, 0, 1), span(resource, INTERNAL, 60, 2))
    service = "x\\\\y/a\\,b"
    assert {key[1:] for key in read.edges() if key[0] == 0} == {
        (f"{service},i", "part_of", service),
        *((part, "runs_on", place) for part in (f"{service},i", "h,42") for place in "hp"),
        ("p", "runs_on", "n"),
        ("p", "contains", "p,app"),
    }
    assert {(row.provenance, row.confidence, row.request_count) for row in read.rows()} == {("attribute", 1, None)}
    assert list(read.entities("container")) == [(1, "c")]
    instance = read.entities("service.instance")[0, f"{service},i"]
    assert instance.entity_id_attrs == {"service.namespace": "x\\y", "service.name": "a,b", "service.instance.id": "i"}
    assert (instance.scope, instance.source_tables) == ("x\\y", ["spans:x\\y"])
    assert instance.descriptive == {"service.version": "2"}
    assert instance.fresh_until == instance.window_end == instance.observed_at + 60 * 10**6


def test_an_entity_merges_its_sources_and_an_empty_value_identifies_nothing(read):
    send([span({"service.name": name, "service.namespace": name, "host.id": "h"}, INTERNAL, 0, 1) for name in "ab"])
    send(span({"service.name": "", "host.id": ""}, INTERNAL, 0, 1, attributes={"service.name": "forged"}))
    assert [row.source_tables for row in read.entities("host").values()] == [["spans:a", "spans:b"]]
    assert list(read.entities("service")) == [(0, "a/a"), (0, "b/b")]


def test_a_new_declaration_applies_to_stored_spans(read):
    send(
        span("shop/a", SERVER, 0, 1, attributes={"tenant.id": 7, "région": "eu", "vip%s'": True}),
        span("shop/a", SERVER, 0, 2, attributes={"tenant.id": "x,y"}),
        span("shop/a", SERVER, 0, 3, attributes={"tenant.id": "old", "account.id": "new"}),
        span("b", SERVER, 0, 4, attributes={"tenant.id": "elsewhere"}),
    )
    add_declaration(
        Declaration("tenant", ("tenant.id",), "spans:shop", "région", ("account.id",), ("vip%s'",), ("service.name",))
    )
    tenants = read.entities("tenant")
    assert {key: (row.descriptive, row.scope) for key, row in tenants.items()} == {
        (0, "eu/7"): ({"vip%s'": True}, "a"),
        (0, "x\\,y"): (None, "a"),
    }
    remove_declaration("tenant", "spans:shop")
    assert read.entities("tenant") == {}


def test_an_operators_declaration_of_services_renames_the_ends_of_calls(read):
    send(span("a", CLIENT, 0, 1, attributes={"cell": "1"}), span("b", SERVER, 0, 2, 1, attributes={"cell": "2"}))
    send(span("a", CLIENT, 60, 3, attributes={"cell": "2", "peer.service": "b"}))
    add_declaration(Declaration("service", ("service.name",), id_qualifier="cell"))
    assert list(read.edges("calls")) == [(0, "1/a", "2/b"), (1, "2/a", "2/b")]
    with CaptureQueriesContext(connection) as queries:
        (service,) = (one for one in merged_sets(LOCAL)["spans"] if one.entity_type == "service")
    assert service.origin == "declared"
    assert ["graphapp_entitydeclaration" in query["sql"] for query in queries] == [True]


DB = {"db.system": "postgresql", "server.address": "db-1", "db.namespace": "shop"}
TOPIC = {"messaging.system": "kafka", "messaging.destination.name": "paid.v1"}


@pytest.mark.parametrize(
    ("kind", "attributes", "edge"),
    [
        (CLIENT, DB | {"db.collection.name": "users", "db.operation.name": "INSERT"}, ("writes", "shop.public.users")),
        (CLIENT, DB | {"db.collection.name": "orders"}, None),
        (CLIENT, DB | {"db.collection.name": "old.orders"}, ("reads", "shop.old.orders")),
        (CLIENT, DB | {"db.collection.name": "orders", "db.namespace": "shop|old"}, ("reads", "shop.old.orders")),
        (CLIENT, DB | {"db.collection.name": "users", "server.port": 6432}, None),
        (CLIENT, DB | {"db.collection.name": "users", "db.namespace": "other"}, None),
        (CLIENT, DB | {"db.collection.name": "users", "db.system": "mssql"}, None),
        (CLIENT, DB | {"db.statement": 'update "users" set a = 1'}, ("writes", "shop.public.users")),
        (CLIENT, {"db.sql.table": "users"}, None),
        (CLIENT, {"db.system": "mysql", "db.sql.table": "users", "db.operation": "select"}, ("reads", "crm.users")),
        (PRODUCER, TOPIC, ("writes", "paid.v1")),
        (CONSUMER, TOPIC | {"server.address": "K2", "server.port": 9092}, ("reads", "paid.v1")),
        (CLIENT, TOPIC | {"messaging.operation.type": "settle"}, None),
        (PRODUCER, TOPIC | {"messaging.system": "rabbitmq"}, None),
    ],
)
def test_a_span_that_names_exactly_one_known_dataset(read, kind, attributes, edge):
    send(span("a", kind, 0, 1, seconds=2, attributes=attributes))
    known(*((PG, f"shop.{table}") for table in ("public.users", "public.orders", "old.orders")))
    known(("mysql://m:3306", "crm.users"), ("kafka://k1:9092,k2:9092", "paid.v1"))
    rows = [row for row in read.rows() if row.dst_type == "dataset"]
    assert [(row.rel_type, row.dst_id.rpartition(",")[2]) for row in rows] == ([edge] if edge else [])
    assert all((row.provenance, row.confidence, *figures(row)) == ("trace", 0.8, 1, None, 0, 2, 2) for row in rows)


@pytest.mark.parametrize(
    ("statement", "found"),
    [
        ("SELECT a, b FROM s.t WHERE c = 'from x' -- join y", ("s.t", False)),
        ("/* app */ insert into `t` (a) select a from u", ("t", True)),
        ("DELETE FROM ONLY t", ("t", True)),
        ("SELECT 1 FROM t JOIN u ON true", ("", False)),
        ("SELECT 1 FROM t a, u b", ("", False)),
        ("SELECT * FROM unnest($1)", ("", False)),
        ("WITH t AS (SELECT 1) SELECT * FROM t", ("", False)),
    ],
)
def test_the_table_of_a_statement(statement, found):
    assert sole_table(statement) == found


def test_a_match_follows_links_and_a_limited_caller_keeps_its_own_name(read):
    send(span("a", CLIENT, 0, 1, attributes={"db.system": "postgresql", "db.collection.name": "users"}))
    known((PG, "shop.public.users"), ("postgres://replica:5432", "shop.public.users"))
    assert read.edges("reads") == {}
    for namespace in (PG, "postgres://replica:5432"):
        ingest(dataset_event(-1, dataset("shop.public.users", namespace, link=("catalog", "users", "TABLE"))))
    assert list(read.edges("reads")) == [(0, "a", "catalog,users")]
    assert list(read.edges("reads", caller=reader("default", PG))) == [(0, "a", f"{PG},shop.public.users")]
    assert read.edges("reads", caller=reader("default")) == {}


def test_uses_of_data_are_exact(read):
    known((PG, "shop.public.users"))
    send([span("a", CLIENT, at, at, attributes=DB | {"db.sql.table": "users"}) for at in (10, 20, 30, 70, 130)])
    key, during = name_of(PG, "shop.public.users").key, TimeRange(micros(20), micros(129))
    with open_history() as history:
        by_minute = data_uses(history, LOCAL, [(key, during), (key + 1, during)])
        (whole,) = data_uses(history, LOCAL, [(key, TimeRange(sql.BEFORE_ALL, sql.AFTER_ALL))], by_minute=False)
        assert data_uses(history, reader(PG), [(key, during)]) == []
        assert data_users(history, LOCAL, [key]) == {("a", key, False)}
        assert data_users(history, reader(PG), [key]) == set()
    assert [(use.service_id, use.window_start, use.first_at, use.last_at, use.request_count) for use in by_minute] == [
        ("a", micros(0), micros(20), micros(30), 2),
        ("a", micros(60), micros(70), micros(70), 1),
    ]
    assert (whole.first_at, whole.last_at, whole.request_count) == (micros(10), micros(130), 5)


def test_a_hidden_service_leaves_no_trace(read):
    send(span("shop/web", CLIENT, 60, 1, seconds=9, attributes={"peer.service": "pay"}))

    def seen():
        with open_history() as history:
            extent = tables.span_extent(history, reader("shop"))
        return read.rows(caller=reader("shop")), read.entities("service", caller=reader("shop")), extent

    before = seen()
    send(span("bank/pay", SERVER, 0, 2, 1), call("bank/pay", "shop/web", 60, trace=2)[0])
    assert seen() == before
    assert list(read.edges("calls", caller=reader("shop", "bank"))) == [(1, "shop/web", "bank/pay")]
    assert read.rows(caller=reader("shop", prefix="x")) == []


def test_a_writer_needs_every_service_and_cannot_replace_anothers_span(read):
    send(call("shop/web", "bank/pay", 0, trace=1))
    with acting_as(Caller("writer", frozenset({Grant(Role.WRITE, "shop")}))):
        with pytest.raises(Forbidden, match="'other' in 'default'"):
            send(call("shop/web", "other", 0, trace=2))
        send(span("shop/web", SERVER, 0, 2, 1, seconds=99))
    assert models.Span.objects.count() == 3
    assert read.edges("calls")[0, "shop/web", "bank/pay"].duration_sum == 1


def test_spans_outlast_a_rebuild_and_move_no_revision(read):
    known((PG, "t"))
    revision = models.Store.objects.get().revision
    send(call("a", "b", 0, trace=1))
    assert models.Store.objects.get().revision == revision
    rebuild()
    assert list(read.edges("calls")) == [(0, "a", "b")]


def test_pruning_takes_the_oldest_in_batches_and_remembers_services(read):
    send(*(call("a", "b", trace, trace=trace) for trace in (1, 2, 3)))
    send(span("a", CLIENT, 80_000, 1, trace=9, attributes={"peer.service": "b"}))
    assert [prune_spans(micros(70_000), 4) for _ in range(3)] == [4, 2, 0]
    assert (models.SpanResource.objects.count(), models.SpanShape.objects.count()) == (1, 1)
    assert [figures(row) for row in read.rows()] == [(0, 1, 0, 0, None)]


def test_a_snapshot_merges_windows_and_holds_every_end(read):
    send(call("a", "b", 0, trace=1), call("a", "b", 7200, trace=2, seconds=3, failed=True))
    send(span("a", CLIENT, 0, 1, trace=3, attributes={"server.address": "example.com"}))
    with open_history() as history:
        graph = tables.snapshot(history, LOCAL, TimeRange(sql.BEFORE_ALL, sql.AFTER_ALL))
    assert {node.id: entity is not None for node, entity in graph.nodes(data="entity")} == {
        "a": True,
        "b": True,
        "example.com": False,
    }
    edge = graph.edges[("service", "a"), ("service", "b"), ("calls", "trace")]["relationship"]
    assert (edge.window_start, edge.window_end, *figures(edge)) == (micros(0), micros(7260), 2, 0, 1, 4, 3)
