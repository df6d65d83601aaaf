"""The routes of the two tables, of declared edges and of declarations."""

import csv
import io
import time

import pytest

from graphapp import models
from tests.support.access import token_client
from tests.support.core import rebuild
from tests.support.events import at, dataset, dataset_event, ingest, run
from tests.support.spans import call, micros, send

pytestmark = pytest.mark.django_db

TIMES = ["observed_at", "window_start", "window_end", "fresh_until"]
COLUMNS = [
    *(*TIMES, "src_type", "src_id", "dst_type", "dst_id", "rel_type", "provenance", "confidence", "request_count"),
    *("unmatched_count", "error_count", "duration_sum", "duration_count", "duration_max", "attributes"),
]
EDGE = {"src_type": "service", "src_id": "a", "dst_type": "service", "dst_id": "b", "rel_type": "calls"}


def rows(client, start=0, end=10**6, table="relationships", **query):
    reply = client.get(f"/api/v1/{table}", {"from": at(start), "to": at(end), **query})
    assert reply.status_code == 200, reply.content
    return reply.json()[table]


def declare(client, **fields):
    return client.post("/api/v1/relationships/declared", EDGE | fields, content_type="application/json")


@pytest.mark.parametrize("table", ["entities", "relationships"])
def test_ranges_and_methods(client, table):
    url = f"/api/v1/{table}"
    assert client.get(url).json() == {table: []}
    now = time.time() - micros(0) / 10**6
    send(
        call("old", "b", now - 4000, trace=1),
        call("new", "b", now - 1800, trace=2),
        call("due", "b", now + 900, trace=3),
    )
    recent, since = client.get(url).content, client.get(url, {"from": "1970-01-01"}).content
    assert [name in recent for name in (b'"old"', b'"new"', b'"due"')] == [False, True, False]
    assert [name in since for name in (b'"old"', b'"new"', b'"due"')] == [True, True, False]
    lone_end = client.get(url, {"to": at(0)})
    assert (lone_end.status_code, lone_end.json()["message"][:5]) == (400, "from:")
    assert client.get(url, {"from": "0001-01-01", "to": "9999-12-31"}).status_code == 200
    assert {client.generic(method, url).status_code for method in ("POST", "PUT", "PATCH", "DELETE")} == {405}


def test_columns_filters_and_csv(client):
    send(call("=a", "b", 59, trace=1), call("b", "c", 60, trace=2))
    ingest(run("r", "j", 1, 1.5, ["t"]))
    assert list(rows(client)[0]) == COLUMNS
    assert list(rows(client, table="entities")[0]) == [
        *(*TIMES, "entity_type", "entity_id", "entity_id_attrs", "scope", "descriptive", "source_tables")
    ]

    def sources(*limits, **query):
        return [row["src_id"] for row in rows(client, *limits, **query)]

    assert sources() == ["=a", "etl,j", "b"]
    assert (sources(0, 0.5), sources(0.5, 1)) == (["=a"], ["etl,j", "b"])
    assert sources(entity_id="b") == sources(rel_type="calls") == sources(provenance="trace") == ["=a", "b"]
    assert sources(dst_type="dataset") == sources(src_id="etl,j") == sources(type="job") == ["etl,j"]
    assert sources(dst_id=["b", "c"], src_type="service", offset=1) == ["b"]
    assert len(rows(client, table="entities", entity_type="service", entity_id="b")) == 2
    reply = client.get("/api/v1/relationships", {"from": at(0), "format": "csv", "limit": 1})
    header, first = csv.reader(io.StringIO(reply.content.decode()))
    assert (header, first[5], first[11], first[17]) == (COLUMNS, "'=a", "1", "")
    assert "offset=1" in reply["Link"]


def test_pages_of_a_long_range_join_up(client):
    send(*(call("a", "b", minute * 60, trace=minute + 1) for minute in (0, 60, 61, 62, 183, 5000, 400_000)))
    declare(client, valid_from=at(61.5))
    whole, paged, offset = rows(client), [], 0
    while offset is not None:
        page = client.get(
            "/api/v1/relationships", {"from": at(0), "to": at(10**6), "limit": 3, "offset": offset}
        ).json()
        paged, offset = paged + page["relationships"], page.get("next_offset")
    assert [row["observed_at"] for row in whole] == [at(m) for m in (0, 60, 61, 61.5, 62, 183, 5000, 400_000)]
    assert paged == whole


def test_a_declared_edge_appears_once_in_each_range_that_it_overlaps(client):
    send(call("a", "b", 900, trace=1))
    assert declare(client, valid_from=at(10), valid_until=at(20)).status_code == 201
    assert declare(client, valid_from=at(10), provenance="agent", attributes={"why": "\0"}).json()["confidence"] == 0.5
    rebuild()

    def seen(start, end):
        return {row["provenance"]: (row["observed_at"], row["fresh_until"]) for row in rows(client, start, end)}

    assert seen(0, 9) == {}
    assert seen(0, 30) == {"declared": (at(10), at(20)), "agent": (at(10), at(30)), "trace": (at(15), at(16))}
    assert seen(12.5, 14) == {"declared": (at(12.5), at(20)), "agent": (at(12.5), at(14))}
    assert seen(20, 30) == {"agent": (at(20), at(30))}
    assert rows(client, provenance="declared")[0]["request_count"] is None


def test_a_read_takes_the_latest_revision_as_of_its_range(client):
    declare(client, valid_from=at(0), confidence=0.25)
    declare(client, valid_from=at(100), confidence=0.75, attributes={"ticket": 7})

    def confidences():
        return [[row["confidence"] for row in rows(client, *during)] for during in ((0, 50), (0, 150), (300, 400))]

    assert confidences() == [[0.25], [0.75], [0.75]]
    ended = declare(client, valid_until=at(200)).json()
    assert confidences() == [[0.25], [0.75], []]
    assert ended["attributes"] == {"ticket": 7}
    listed = client.get("/api/v1/relationships/declared").json()["relationships"]
    assert [(row["id"], row["revision"]) for row in listed] == [(ended["id"], number) for number in (3, 2, 1)]
    assert [client.delete(f"/api/v1/relationships/declared/{ended['id']}").status_code for _ in range(2)] == [204, 404]
    assert confidences() == [[], [], []]
    assert list(models.AuditEntry.objects.values_list("action", flat=True)).count("assert edge") == 3


def test_an_edge_is_valid_from_now_and_follows_links(client):
    declare(client, dst_type="dataset", dst_id="s3,path", rel_type="feeds")
    ingest(dataset_event(-5, dataset("path", "s3", link=("db", "t", "TABLE"))))
    assert [row["dst_id"] for row in client.get("/api/v1/relationships").json()["relationships"]] == ["db,t"]
    assert rows(client, 0, 10) == []


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"confidence": 1.5}, "confidence"),
        ({"provenance": "trace"}, "provenance"),
        ({"valid_from": "soon"}, "valid_from"),
        ({"valid_from": at(5), "valid_until": at(5)}, "valid_until"),
        ({"src_type": "job"}, "src_id"),
        ({"rel_type": "two words"}, "rel_type"),
        ({"valid_to": at(5)}, "valid_to"),
    ],
)
def test_a_bad_edge_is_refused_by_name(client, fault, named):
    reply = declare(client, **fault)
    assert (reply.status_code, named in reply.json()["message"]) == (400, True)


def test_declarations_are_listed_added_and_removed(client):
    def listed(source):
        found = client.get("/api/v1/declarations", {"source": source}).json()["declarations"]
        return {row["entity_type"]: (row["origin"], row["id_columns"]) for row in found}

    def add(**fields):
        return client.post("/api/v1/declarations", fields, content_type="application/json").status_code

    shipped = listed("spans:shop")
    assert (len(shipped), shipped["process"]) == (8, ("convention", ["host.id", "process.pid"]))
    assert add(entity_type="host", id_columns=["host.name"]) == 201
    assert add(entity_type="host", id_columns=["host.ip"], source="spans:shop") == 201
    assert [listed(source)["host"][1] for source in ("spans:shop", "spans:bank")] == [["host.ip"], ["host.name"]]
    everything = client.get("/api/v1/declarations").json()["declarations"]
    assert {row["applies_to"] for row in everything} == {"spans", "runs", "spans:shop"}
    for bad in ({"id_columns": []}, {"id_columns": ['a"b']}, {"entity_type": "job"}, {"source": "logs"}):
        assert add(**{"entity_type": "x", "id_columns": ["x"], **bad}) == 400
    queries = ("entity_type=host", "entity_type=host&source=spans:shop", "entity_type=host")
    assert [client.delete(f"/api/v1/declarations?{query}").status_code for query in queries] == [204, 204, 404]
    assert listed("spans:shop") == shipped


def test_rights_to_edges_and_declarations(settings):
    settings.LINEAGE_AUTH = "required"
    admin, shop = token_client("admin", name="admin"), token_client("write", "shop", name="shop")
    across = {"src_id": "shop/web", "dst_id": "bank/pay", "valid_from": at(0)}
    assert declare(shop, **across).status_code == 403
    hidden = declare(admin, **across).json()["id"]
    declare(admin, src_type="host", dst_type="host", valid_from=at(0))
    assert declare(shop, src_type="owner", src_id="ann", dst_id="shop/web", valid_from=at(0)).status_code == 201
    assert [row["src_id"] for row in rows(shop)] == ["ann"]
    assert [row["src_id"] for row in shop.get("/api/v1/relationships/declared").json()["relationships"]] == ["ann"]
    assert shop.delete(f"/api/v1/relationships/declared/{hidden}").status_code == 404
    body = {"entity_type": "x", "id_columns": ["x"], "source": "spans:bank"}
    replies = [one.post("/api/v1/declarations", body, content_type="application/json") for one in (shop, admin)]
    assert [reply.status_code for reply in replies] == [403, 201]
    assert b"bank" not in shop.get("/api/v1/declarations").content


def test_a_filter_finds_a_dataset_by_any_of_its_names(client):
    ingest(run("r", "load", 0, 1, ["other"], [dataset("path", "s3", link=("db", "t", "TABLE"))]))
    for name in ("db,t", "s3,path"):
        assert {row["entity_id"] for row in rows(client, table="entities", id=name)} == {"db,t"}
        for column in ("id", "dst_id"):
            assert {row["dst_id"] for row in rows(client, **{column: name})} == {"db,t"}
    assert rows(client, id="s3,unknown") == []
