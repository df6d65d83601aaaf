"""Fills a store with a little of everything, as users would, and asks it questions whose answers time cannot change."""

import json
from urllib.parse import quote, urlencode

import requests

from tests.support import flat, spans
from tests.support.access import PASSWORD, REQUIRED, bearer
from tests.support.events import STREAMING, at, dataset, dataset_event, event, job_event, run
from tests.support.programs import PATIENCE_SECONDS, wait_until

SETTINGS = REQUIRED
USER = "ada"

_ORDERS = "/api/v1/namespaces/db/datasets/orders"
_RANGE = {"from": at(0), "to": at(60)}


def _events():
    mapping = {"fields": {"total": {"inputFields": [{"namespace": "db", "name": "orders", "field": "amount"}]}}}
    totals = dataset("totals", columns=["total"], columnLineage=mapping, rows=3)
    linked = dataset("warehouse/orders", "s3://lake", link=("db", "orders", "TABLE"))
    raw = dataset("raw", "kafka://broker")
    return [
        *run(
            "load-1", "load", 1, 2, [raw], [dataset("orders", columns=["amount"], label="7")], parent=("dag-1", "dag")
        ),
        *run("sum-1", "sum", 3, 4, [dataset("orders", label="7")], [totals], sql="SELECT sum(amount) FROM orders"),
        *run(
            "load-2", "load", 11, 12, [raw], [dataset("orders", columns=["amount", "tax"], partitions=["2026-03-01"])]
        ),
        *run("sum-2", "sum", 13, 14, [linked], [totals], outcome="FAIL"),
        *run("sum-3", "sum", 15, 16, [linked], [totals], sql="SELECT sum(amount + tax) FROM orders"),
        *run("copy-1", "copy", 17, 18, [dataset("totals", "replica")], [dataset("exports/2026-03-01", "s3://lake")]),
        # Pruned below, but for the version that a kept run read, which stays as a stub.
        *run("rates-1", "rates", -30, -29, ["feed"], ["rates"]),
        *run("rates-2", "rates", -20, -19, ["feed"], ["rates"]),
        *run("price-1", "price", 5, 6, ["rates"], ["prices"]),
        *run("rates-3", "rates", 7, 8, ["feed"], ["rates"]),
        event("START", "stream-1", "stream", 0, [], [raw], job_facets=STREAMING),
        job_event("report", 19, ["totals"], [dataset("résumé / 報告", view=True)]),
        dataset_event(20, dataset("old", columns=["id"])),
        dataset_event(21, dataset("old", lifecycle="DROP")),
        dataset_event(22, dataset("scratch")),
    ]


def succeed(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def fill(server):
    """Returns the tokens, by name."""
    roles = {"admin": ["--role", "admin"], "limited": ["--role", "read", "--namespace", "db"]}
    tokens = {name: succeed(server.cli("token", "create", name, *role)).strip() for name, role in roles.items()}
    succeed(server.cli("user", "create", USER, "--role", "read", input=PASSWORD))
    rows = flat.written([flat.row("commit-1", "compact", "staged", "compacted", output_snapshot=3)], "csv")
    succeed(server.cli("ingest", "-", input=rows.decode()))

    def call(method, path, body=None):
        reply = requests.request(
            method, server.url + path, json=body, headers=bearer(tokens["admin"]), timeout=PATIENCE_SECONDS
        )
        assert reply.ok, (path, reply.text)
        return reply

    assert call("POST", "/api/v1/lineage/batch", _events()).json()["status"] == "success"
    query = {"db.system.name": "postgresql", "db.collection.name": "orders"}
    traffic = [*spans.call("shop/web", "shop/api", 60, trace=1), spans.span("shop/api", 3, 61, 3, 2, attributes=query)]
    call("POST", "/v1/traces", json.loads(spans.as_json(traffic)))
    call("POST", "/api/v1/aliases", {"kind": "namespace", "namespace": "db", "otherNamespace": "replica"})
    call("POST", "/api/v1/aliases", {"kind": "pattern", "namespace": "s3://lake", "name": "exports/{date}"})
    call("PUT", "/api/v1/tags/PII", {"description": "About a person"})
    for tagged in (_ORDERS, f"{_ORDERS}/fields/amount", "/api/v1/namespaces/etl/jobs/sum"):
        call("POST", f"{tagged}/tags/PII")
    call("PUT", "/api/v1/namespaces/db", {"ownerName": "platform", "description": "The warehouse"})
    call("PUT", "/api/v1/sources/wh", {"type": "POSTGRESQL", "connectionUrl": "postgresql://wh/shop"})
    call("DELETE", "/api/v1/namespaces/db/datasets/scratch")
    edge = {"src_type": "user", "src_id": "ann", "dst_type": "service", "dst_id": "shop/web", "rel_type": "owns"}
    call("POST", "/api/v1/relationships/declared", edge | {"valid_from": at(0)})
    call("POST", "/api/v1/declarations", {"entity_type": "rack", "id_columns": ["rack.id"]})
    call("PUT", "/api/v1/pins?nodeId=dataset:db:orders@7")
    wait_until(lambda: call("GET", "/api/v1/aliases").json()["applied"], "the rules are applied")
    succeed(server.cli("prune", "--older-than", at(-10)))
    return tokens


def ask(server, token, path):
    reply = server.get(path, headers=bearer(token))
    return {"status": reply.status_code, "body": reply.json()}


def ask_everything(server, tokens):
    """Each reply, with who asked for what."""
    replies = []

    def get(path, caller="admin", **params):
        path = f"/api/v1/{path}{'?' if params else ''}{urlencode(params)}"
        replies.append({"caller": caller, "path": path, **ask(server, tokens[caller], path)})
        assert replies[-1]["status"] == 200, replies[-1]
        return replies[-1]["body"]

    for path in ("jobs", "tags", "sources", "aliases", "declarations", "relationships/declared", "lineage/rows"):
        get(path)
    get("pins")
    for namespace in get("namespaces")["namespaces"]:
        get(f"namespaces/{quote(namespace['name'], safe='')}/datasets")
    get("events/lineage", limit=100)
    get("namespaces/etl/jobs/sum/runs")
    get("namespaces/etl/jobs/sum/versions")
    get("namespaces/db/datasets/orders/versions")
    versions = get("namespaces/db/datasets/totals/versions")["versions"]
    newer, older = (f"dataset:db:totals@{version['version']}" for version in versions[:2])
    get("lineage", nodeId=newer)
    get("lineage", nodeId="run:load-1")
    get("lineage", nodeId="run:price-1")
    get("lineage", nodeId="dataset:db:orders", at=at(10))
    get("lineage", nodeId="dataset:db:orders", **_RANGE)
    get("column-lineage", nodeId=newer)
    get("diff", **{"from": older, "to": newer})
    get("impact", nodeId="dataset:db:orders@7")
    get("entities", **_RANGE)
    get("relationships", **_RANGE)
    get("namespaces", "limited")
    get("lineage", "limited", nodeId=newer)
    return replies
