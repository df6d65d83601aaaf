"""Walk the whole URL table, and every link in its pages, as a stranger, as a limited reader and as an admin."""

import json
import re
from itertools import product
from urllib.parse import quote, urlencode

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver
from hypothesis import given, settings

from graphapp import models
from graphapp.util.ids import key_of
from lineage_viewer.server.gate import ASKED_BY_POST, NEED_NO_LOGIN
from tests.support import company
from tests.support.access import token_client
from tests.support.company import HIDDEN, PLACES, SECRET
from tests.support.crawling import body_of, crawl, leaks
from tests.support.events import at, ingest
from tests.support.histories import histories
from tests.support.invariant import scratch_store, seeded

pytestmark = pytest.mark.usefixtures("required")

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
HIDDEN_OR_SECRET = f"{HIDDEN}|{SECRET}"
NODES = (
    "dataset:db:orders",
    "dataset:bigquery:shop.costs@latest",
    "dataset:db:daily@latest",
    "job:etl:cost",
    "run:own-1",
)
RANGE = {"from": at(0), "to": at(400)}
QUESTIONS = [
    {},
    {
        "q": "o",
        "type": "job",
        "period": "WEEK",
        "timezone": "UTC",
        "runId": "mixed-1",
        "kind": "change",
        "direction": "previous",
    },
    {"q": "ver", "topic": "failures", "type": "run", "format": "csv", **RANGE},
    *({"nodeId": node, "direction": "both", "impact": True, "services": True} for node in NODES),
    {"nodeId": "dataset:db:daily", "side": "downstream", **RANGE},
    {**RANGE, "to": at(50), "select": "service:etl/api", "namespace": "db"},
    {"tag": "money"},
    {"to": "dataset:bigquery:shop.costs@latest"},
]
PATH_VALUES = {
    "namespace": ("db", "etl", "bigquery"),
    "name": ("orders", "cost", "dag", "shop.costs"),
    "id": ("mixed-1", "child-1", "own-1"),
}
# The walk gets nothing hidden from these even as an admin. Add a new route here only if it can never name anything.
WITHOUT_NAMES = {
    *(
        "/admin/alerts",
        "/admin/erase",
        "/admin/kafka",
        "/admin/tokens",
        "/admin/users",
        "/map",
        "/metrics",
        "/password",
        "/services",
        "/upload",
    ),
    *(f"/api/v1/{route}" for route in ("docs", "erasures", "revision", "schema", "services/timeline")),
    *(f"/api/v1/stats/{kind}" for kind in ("datasets", "jobs", "lineage-events", "sources")),
    "/api/v1/map/timeline",
    "/api/v1/timeline/nearest",
}
# These tell of a hidden thing only when asked for it. Each has an address that does, and what it gives away.
_RULE = "kind=dataset&namespace=db&name=daily&otherNamespace=covert_db&otherName=covert.pay"
ASKED_DIRECTLY = {
    "/aliases/new": (
        f"/aliases/new?{_RULE}&other_namespace=covert_db&other_name=covert.pay&preview=1",
        "Declare this rule",
    ),
    "/api/v1/aliases/<uuid:id>": ("/api/v1/aliases/{alias}", "covert.report"),
    "/api/v1/aliases/preview": (f"/api/v1/aliases/preview?{_RULE}", "warnings"),
    "/api/v1/incidents/<str:id>": ("/api/v1/incidents/{incident}", "covert_broken"),
    "/incident": ("/incident?id={incident}", "covert_broken"),
    "/verdict": ("/verdict?nodeId=dataset:covert_db:covert.pay@latest", "Mark as bad"),
    "/api/v1/namespaces/<name:namespace>": ("/api/v1/namespaces/covert_empty", "covert_owner"),
    "/api/v1/sources/<name:name>": ("/api/v1/sources/covert_source", "postgres:"),
    "/api/v1/uploads": ("/api/v1/uploads", "covert.json"),
    "/api/v1/uploads/<uuid:id>": ("/api/v1/uploads/{upload}", "covert.json"),
    "/edit": ("/edit?kind=dataset&namespace=covert_db&name=covert.pay", "covert_tag"),
    "/events/raw": ("/events/raw?id={event}", "covert_salary"),
    "/namespace": ("/namespace?name=covert_empty", "covert_owner"),
    "/panel/facet": (f"/panel/facet?nodeId=run:dag-1&group={key_of('etl', 'dag')}.job&facet=airflow", "covert.copy"),
}


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{prefix}{pattern.pattern}")
        elif "<slashed:" not in str(pattern.pattern) and not str(pattern.pattern).endswith("/"):
            yield f"{prefix}{pattern.pattern}"


def addresses(route):
    route = route.replace("<uuid:id>", "00000000-0000-0000-0000-000000000000")
    for values in product(*(PATH_VALUES.get(name, ("latest",)) for name in PARAMETER.findall(route))):
        filling = iter(values)
        yield PARAMETER.sub(lambda match, filling=filling: next(filling), route)


def every_address(route):
    questions = QUESTIONS[:3] if PARAMETER.search(route) and not route.endswith("lineage") else QUESTIONS
    found = list(addresses(route))
    return [f"{address}?{urlencode(question)}" for address in found for question in questions]


def test_a_stranger_gets_nothing():
    company.fill()
    stranger, closed = Client(), [route for route in routes() if route not in NEED_NO_LOGIN]
    assert len(closed) > 50
    for route, method in product(closed, ("get", "head", "post", "put", "patch", "delete", "options")):
        reply = getattr(stranger, method)(next(addresses(route)))
        assert reply.status_code == 401 or reply["Location"].startswith("/login"), (method, route)


def test_a_limited_reader_gets_nothing_hidden_and_changes_nothing():
    company.fill()
    admin, team = token_client("admin"), token_client("read", *PLACES)
    company.add_by_hand(admin)
    readable = [route for route in routes() if admin.get(next(addresses(route))).status_code != 405]
    # The admin asks first, so that whatever is cached holds what the reader must not get.
    replies = {route: {body_of(admin.get(url)): url for url in every_address(route)} for route in readable}
    telling = {route for route, bodies in replies.items() if any(HIDDEN in body for body in bodies)}
    urls = [url for bodies in replies.values() for url in bodies.values()]
    assert sorted(set(readable) - telling - NEED_NO_LOGIN) == sorted(WITHOUT_NAMES | (ASKED_DIRECTLY.keys() - telling))
    assert leaks(crawl(team, urls), HIDDEN_OR_SECRET) is None
    for route, method in product(
        set(routes()) - NEED_NO_LOGIN - ASKED_BY_POST - {"/logout", "/password"}, ("post", "put", "patch", "delete")
    ):
        assert getattr(team, method)(next(addresses(route))).status_code == 403, (method, route)


def test_a_check_tells_a_limited_reader_nothing_hidden():
    company.fill()
    clients = token_client("admin"), token_client("read", *PLACES)
    for name in ("db:orders", "db:daily", "bigquery:shop.costs", "covert_db:covert.pay"):
        body = {"dataset": f"dataset:{name}", "sql": "select 1 as other from pay"}
        full, limited = (client.post("/api/v1/check", body, content_type="application/json") for client in clients)
        assert full.status_code == 200
        if HIDDEN in name:
            assert limited.status_code == 404
        else:
            assert (HIDDEN in limited.text, limited.status_code) == (False, 200)
    assert HIDDEN in clients[0].post("/check?nodeId=dataset:db:daily", {"sql": "select 1 as other"}).text


def test_asking_for_a_hidden_thing_by_its_id_is_refused():
    company.fill()
    admin, team = token_client("admin"), token_client("admin", *PLACES)
    company.add_by_hand(admin)
    upload = models.Upload.objects.create(state="done", caller="someone")
    upload.files.create(name="covert.json", size=0)
    mixed = models.Event.objects.filter(run__run_id="mixed-1").first()
    ids = {"alias": models.Alias.objects.get().id, "upload": upload.id, "event": f"{mixed.time}_{mixed.digest.hex()}"}
    ids["incident"] = admin.get("/api/v1/incidents?nodeId=job:covert_team:covert_broken").json()["incidents"][0]["id"]
    for address, told in ASKED_DIRECTLY.values():
        assert told in admin.get(address.format(**ids)).text, address
        assert told not in team.get(address.format(**ids)).text, address


def test_no_secret_reaches_even_an_admin():
    company.fill()
    company.add_by_hand(token_client("admin"))
    urls = ["/events", "/dataset?nodeId=dataset:db:orders", "/run?nodeId=run:own-1", "/api/v1/jobs", "/api/v1/sources"]
    replies = list(crawl(token_client("admin"), urls))
    assert leaks(replies, r"app:\*\*\*@db") is not None
    assert leaks(replies, SECRET) is None


def _with_hidden_names(events):
    text = json.dumps(events).replace('"lake"', '"covert"').replace("hive://h", "hive://covert")
    return json.loads(re.sub(r'"name": "(d|report|dag)"', r'"name": "x_covert_\1"', text))


@settings(seeded, max_examples=3)
@given(histories())
@pytest.mark.fuzz
def test_awkward_histories_neither_leak_nor_fail(events):
    with scratch_store():
        ingest(_with_hidden_names(events))
        places = [*(("db", name) for name in "abc"), *(("etl", name) for name in ("load", "build", "flow"))]
        nodes = [f"dataset:db:{name}{version}" for name in "abc" for version in ("", "@latest")]
        nodes += [*(f"run:r{number}" for number in range(4)), "job:etl:load", "job:etl:flow"]
        asked = [
            *("api/v1/lineage?loads=all&direction=both&nodeId", "api/v1/graph?impact=true&compare=previous&nodeId"),
            *("api/v1/column-lineage?direction=both&nodeId", "api/v1/impact?nodeId", "api/v1/diff?to"),
            *("api/v1/timeline?nodeId", "panel?nodeId", "panel?tab=schema&nodeId", "panel?tab=facets&nodeId"),
        ]
        urls = [f"/{question}={quote(node)}" for question in asked for node in nodes]
        urls += [
            "/",
            "/attention",
            "/events",
            "/runs",
            "/jobs",
            "/datasets",
            "/api/v1/jobs",
            "/api/v1/namespaces/db/datasets",
        ]
        assert leaks(crawl(token_client("read", *places), urls, 1), HIDDEN_OR_SECRET) is None
