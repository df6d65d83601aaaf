"""Something of every kind to store, and a wide set of questions about it, put to a real server."""

import json
import re
from datetime import UTC, datetime, timedelta

from graphapp.events.flat.to_event import event_of
from tests.support import company, invariant
from tests.support.answers import route
from tests.support.events import at, dataset, dataset_event, event, job_event, run
from tests.support.flat import micros, row
from tests.support.spans import CLIENT, JSON, as_json, call, span

RANGE = {"from": at(0), "to": at(400)}
EDGE = {"src_type": "owner", "src_id": "finance", "rel_type": "owns", "dst_type": "service", "dst_id": "etl/api"}
BY_HAND = [
    ("relationships/declared", EDGE | {"valid_from": at(0)}),
    ("declarations", {"entity_type": "engine", "id_columns": ["db.system"]}),
    ("aliases", {"kind": "dataset", "namespace": "db", "name": "report", "otherNamespace": "db", "otherName": "Zebra"}),
    ("namespaces/db/datasets/orders/tags/gold", None),
    ("namespaces/db/datasets/orders/fields/total/tags/money", None),
]
QUESTIONS = [
    *((path, {}) for path in ("sources", "tags", "aliases", "aliases/suggestions", "declarations")),
    *((path, {}) for path in ("relationships/declared", "namespaces/db", "jobs/runs/own-1", "lineage/rows")),
    *((path, RANGE) for path in ("entities", "relationships", "services/graph", "services/timeline")),
    *((path, {"q": text}) for path in ("search", "find") for text in ("or", "É", "_", "%")),
    ("lineage/rows", {"format": "csv"}),
    ("events/lineage", {"limit": 1000}),
    ("jobs/runs/own-0/facets", {"type": "run"}),
    ("runlineage/upstream", {"runId": "child-1"}),
    ("diff", {"to": "dataset:db:daily@latest"}),
]
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")


def events():
    rows = [
        row(f"row-{n}", "commit", "daily", "mart", output_snapshot=n, ts_micros=micros(50 * n), source_instance="db")
        for n in range(1, 4)
    ]
    return [
        *company.day(0),
        *company.day(1),
        *(event_of(one, "skade") for one in rows),
        *run("odd", "Édition", 20, 21, ["Zebra", "a_b"], ["éclair", "100%"]),
        event("FAIL", "failed", "cost", 300, ["orders"], ["report"]),
        job_event("planned", 301, ["daily"], ["forecast"], sql="select 1"),
        dataset_event(302, dataset("report", columns=["page"])),
    ]


def spans():
    query = {"db.system": "postgresql", "db.statement": "select * from orders", "peer.service": "main"}
    calls = [call("etl/web", "etl/api", 60 * trace, trace=trace, failed=trace == 2) for trace in (1, 2, 3)]
    return as_json(*calls, span("etl/api", CLIENT, 60, 1, trace=4, attributes=query))


def send_spans(server):
    server.post("/v1/traces", data=spans(), headers={"Content-Type": JSON}).raise_for_status()


def add_by_hand(server):
    for path, body in BY_HAND:
        reply = server.post(f"/api/v1/{path}", json=body)
        assert reply.ok, reply.text
    server.request("PUT", "/api/v1/namespaces/db", json={"ownerName": "finance"}).raise_for_status()
    server.request("DELETE", f"/api/v1/{route('datasets', 'covert.copy', 'covert_db')}").raise_for_status()


def replies_of(server, questions=QUESTIONS):
    """By question. A time that comes from the clock, such as when a tag was added, reads "now"."""

    def hide_clock(found):
        return "now" if abs(datetime.now(UTC) - datetime.fromisoformat(found[0])) < timedelta(hours=1) else found[0]

    def ask(path, **params):
        reply = server.get(f"/api/v1/{path}", params=params)
        assert reply.status_code == 200, (path, reply.text)
        text = _TIME.sub(hide_clock, reply.text)
        return json.loads(text) if reply.headers["Content-Type"].startswith("application/json") else text

    return invariant.every_reply(ask) | {(path, json.dumps(params)): ask(path, **params) for path, params in questions}
