"""No page, reply or command shows a secret, to anyone, unless an admin asks for it or exports the log."""

import io
import json
from urllib.parse import quote, urlencode

import pytest
from django.core.management import call_command
from django.test import Client

from graphapp.models import AuditEntry
from tests.support.access import token_client, user_client
from tests.support.core import FORMATS
from tests.support.crawling import crawl, leaks
from tests.support.events import at, captured, dataset, ingest, run
from tests.support.spans import CLIENT, send, span

pytestmark = pytest.mark.django_db

SENT, BARE = "postgres://etl:Sesame14@db.example:5432", "postgres://db.example:5432"
ORDERS = f"dataset:{BARE}:orders"
EVENTS = "/api/v1/events/lineage?kinds=all&sortDirection=asc"


@pytest.fixture
def sent():
    """The spellings of the file, and two runs that put a secret wherever else an event has text."""
    events = captured("cases/secrets.jsonl")
    for day in (1, 2):
        told = f"login with password=Sesame{day}"
        source = {"namespace": SENT, "name": "orders", "field": "id", "transformations": [{"description": told}]}
        output = dataset(
            "t",
            schema={"fields": [{"name": "id", "description": told}]},
            columnLineage={"fields": {"id": {"inputFields": [source]}}},
            documentation={"description": told},
            dataQualityAssertions={"assertions": [{"assertion": "works", "success": False, "actual": told}]},
        )
        of_job = {
            "documentation": {"description": told},
            "sourceCode": {"sourceCode": f"step({day}, token='Sesame')"},
            "sourceCodeLocation": {"url": f"https://Sesame{day}@git.example/load.py"},
        }
        query = f"COPY t{day} FROM 's3://x' CREDENTIALS 'Sesame{day}'"
        read = dataset("orders", SENT.replace("14", str(day)), columns=["id"])
        events += run(f"r{day}", "load", day * 10, day * 10 + 1, [read], [output], sql=query, job_facets=of_job)
    ingest(events)
    return events


def command(*args):
    call_command(*args, stdout=(output := io.StringIO()), stderr=output)
    return output.getvalue()


@pytest.mark.parametrize("reader", ["no login", "admin", "limited"])
def test_no_page_or_reply_shows_one(sent, reader, settings):
    settings.LINEAGE_AUTH = "off" if reader == "no login" else "required"
    places = ["etl", "db", BARE] if reader == "limited" else []
    client = Client() if reader == "no login" else token_client("admin", *places)
    routes = [
        *("jobs", "namespaces", "sources", "events", "attention", "lineage/rows", "find?q=orders", "search?q=o"),
        *("namespaces/db/datasets", "namespaces/etl/jobs/load/runs", "jobs/runs/leaky/facets?type=run"),
        *(f"namespaces/{quote(BARE, safe='')}/datasets", "diff?to=dataset:db:t@latest", "lineage?nodeId=run:leaky"),
        *("column-lineage?nodeId=dataset:db:t", f"entities?from={at(0)}&to={at(60)}"),
        *(f"graph?nodeId=dataset:db:t@latest&format={form}" for form in FORMATS),
    ]
    urls = [f"/api/v1/{route}" for route in routes] + [EVENTS, "/", "/events", "/run?nodeId=run:leaky"]
    assert [url for url in urls if client.get(url).status_code != 200] == []
    replies = list(crawl(client, urls, 2))
    assert leaks(replies, "Sesame") is None
    assert leaks(replies, r"SECRET_ACCESS_KEY .{1,9}\*\*\*") is not None


def test_no_command_that_answers_a_question_shows_one(sent):
    asked = [
        ("graph", "run:leaky", "--format", "json"),
        ("columns", "dataset:db:t", "--format", "json"),
        ("impact", ORDERS),
    ]
    told = "".join(command(*question) for question in asked)
    assert BARE in told
    assert "Sesame" not in told


def exported(path):
    command("export", "--output", str(path))
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_an_export_is_whole_also_after_a_prune_and_an_erasure(sent, tmp_path):
    assert exported(tmp_path / "all") == sorted(sent, key=lambda event: event["eventTime"])
    table = dataset("kept", schema={"fields": [{"name": "id", "description": "password=Sesame"}]})
    ingest(
        run("old", "make", -9, -8, [], [table]),
        run("new", "use", 1, 2, ["kept", dataset("x", "gone")], sql="pwd=Sesame"),
    )
    ingest(run("later", "make", 5, 6, [], [table]))
    command("prune", "--older-than", at(0))
    command("erase", "namespace", "gone", "--yes")
    rest = json.dumps(exported(tmp_path / "rest"))
    assert ("***" in rest, "urn:lineage-viewer:prune" in rest, '"gone"' in rest) == (False, True, False)
    assert "pwd=Sesame" in rest


def test_a_run_made_by_marquezs_route_copies_its_jobs_facets_unmasked(sent, client, tmp_path):
    code = {"sourceCodeLocation": {"url": "https://Sesame@git.example/made.py"}}
    ingest(run("first", "made", 0, 1, job_facets=code))
    reply = client.post("/api/v1/namespaces/etl/jobs/made/runs", {}, "application/json")
    assert (reply.status_code, "Sesame" in reply.text) == (201, False)
    assert "***" not in json.dumps(exported(tmp_path / "all"))


def test_what_spans_and_declared_edges_say_is_masked_too(client):
    told = {"db.system": "postgresql", "db.connection_string": SENT, "db.statement": "set password = 'Sesame'"}
    send(
        span("shop/api", CLIENT, 60, 1, attributes=told), span("shop/api", CLIENT, 60, 2, attributes={"url.full": SENT})
    )
    engine = {"entity_type": "engine", "id_columns": ["db.system"], "descriptive_columns": list(told)[1:]}
    edge = {"src_type": "user", "src_id": "ann", "dst_type": "dataset", "dst_id": f"{SENT},orders", "rel_type": "owns"}
    edge |= {"valid_from": at(0), "attributes": {"password": "Sesame", "through": SENT}}
    made = [
        client.post(f"/api/v1/{route}", body, "application/json")
        for route, body in (("declarations", engine), ("relationships/declared", edge))
    ]
    assert [(reply.status_code < 300, "Sesame" in reply.text) for reply in made] == [(True, False)] * 2
    routes = ("entities", "relationships", "relationships/declared", "services/graph")
    urls = [f"/api/v1/{route}?from={at(0)}&to={at(60)}" for route in routes] + ["/services/edges", "/admin/audit"]
    replies = list(crawl(client, urls, 1))
    assert leaks(replies, r"set password = '\*\*\*'") is not None
    assert leaks(replies, "Sesame") is None


def test_an_admin_reveals_one_event_and_the_audit_log_says_so(sent, required):
    admin = user_client("admin")
    event_id = admin.get(EVENTS).json()["ids"][-1]
    address = f"/api/v1/events/{event_id}/reveal"
    for other in (token_client("write"), token_client("admin", "etl", "db", BARE)):
        assert other.post(address).status_code == 403
        assert "data-reveal" not in other.get("/events").text
    assert (admin.get(address).status_code, admin.post("/api/v1/events/1_2/reveal").status_code) == (405, 404)
    assert admin.post(address).content == json.dumps(sent[1]).encode()
    reveals = AuditEntry.objects.filter(action__startswith="reveal")
    assert list(reveals.values_list("actor", "subject")) == [("ada", event_id)]


def test_a_copy_of_the_log_is_whole_for_an_admin_alone_and_is_audited(sent, required):
    reveals = AuditEntry.objects.filter(action="reveal events")
    refused = token_client("write").get(f"{EVENTS}&reveal=true")
    assert ("Sesame" in refused.text, refused["Lineage-Withheld"], reveals.count()) == (False, "secrets", 0)
    whole = token_client("admin").get(f"{EVENTS}&reveal=true").json()["events"]
    assert whole == sorted(sent, key=lambda event: event["eventTime"])
    assert reveals.get().subject.startswith("6 with secrets")


def test_a_new_password_is_the_same_dataset_and_old_links_find_it(sent, client):
    assert {one["name"] for one in client.get("/api/v1/namespaces").json()["namespaces"]} == {"db", "etl", BARE}
    old = f"dataset:{SENT}:orders"
    for route in (
        f"lineage?{urlencode({'nodeId': f'{old}@latest'})}",
        f"lineage?{urlencode({'namespace': SENT, 'name': 'orders'})}",
        f"column-lineage?{urlencode({'nodeId': f'datasetField:{SENT}:orders:id'})}",
        f"namespaces/{quote(SENT, safe='')}/datasets",
        f"sources/{quote(SENT, safe='')}",
    ):
        reply = client.get(f"/api/v1/{route}")
        assert (reply.status_code, BARE in reply.text, "Sesame" in reply.text) == (200, True, False), route
    page = client.get("/dataset", {"nodeId": old, "tab": "versions"}, follow=True)
    assert page.redirect_chain == [(f"?{urlencode({'nodeId': ORDERS, 'tab': 'versions'})}", 302)]
    assert (page.status_code, "Sesame" in page.text) == (200, False)
    assert command("graph", old) == command("graph", ORDERS)
