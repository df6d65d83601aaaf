"""Setting tags, descriptions and owners, and hiding, in our own pages."""

import pytest
from django.test import Client

from graphapp.models import AuditEntry
from tests.support.access import user_client
from tests.support.answers import dataset_of, get, job_of
from tests.support.core import rebuild
from tests.support.events import dataset, ingest, run
from tests.support.marquez import call, names

pytestmark = pytest.mark.django_db

TABLE, JOB = "/edit?kind=dataset&namespace=db&name=t", "/edit?kind=job&namespace=etl&name=load"
REPORTED = {"documentation": {"description": "As reported"}, "ownership": {"owners": [{"name": "reporter"}]}}


@pytest.fixture(autouse=True)
def story(db):
    ingest(
        run("r0", "seed", 0, 1, [], ["s"]),
        run("r1", "load", 2, 3, ["s"], [dataset("t", columns=["x", "y"], **REPORTED)], job_facets=REPORTED),
        run("r2", "report", 4, 5, ["t"], ["u"]),
    )


def text(client, url):
    reply = client.get(url)
    assert reply.status_code == 200
    return reply.content.decode()


def owners():
    return {found["name"]: found["owners"] for found in get("impact", nodeId="run:r0")["affected"]}


def test_a_datasets_notes_show_everywhere_survive_a_rebuild_and_give_way_when_emptied(client):
    form = {"description": "<b>Mine</b>\r\nSecond line", "owners": "ann\r\n\r\nbo", "new_tags": "gold, pii ,"}
    assert client.post(TABLE, form).url.startswith("/dataset?nodeId=dataset:db:t")
    rebuild()
    assert (dataset_of("t")["description"], dataset_of("t")["tags"]) == ("<b>Mine</b>\nSecond line", ["gold", "pii"])
    assert owners()["t"] == ["ann", "bo"]
    for url in ("/dataset?nodeId=dataset:db:t", "/panel?nodeId=dataset:db:t", "/panel?nodeId=dataset:db:t@latest"):
        shown = text(client, url)
        assert all(part in shown for part in ("&lt;b&gt;Mine", ">ann</a>, <a", ">bo<", ">gold<")), url
        assert "As reported" not in shown
    client.post(TABLE, {"dropped_tags": ["pii"]})
    assert (dataset_of("t")["description"], dataset_of("t")["tags"]) == ("As reported", ["gold"])
    assert owners()["t"] == ["reporter"]


def test_a_jobs_notes_show_on_it_its_versions_and_its_runs(client):
    client.post(JOB, {"description": "Mine", "owners": "ann", "new_tags": "nightly"})
    assert (job_of("load")["description"], job_of("load")["tags"]) == ("Mine", ["nightly"])
    for node in ("job:etl:load", "job:etl:load@latest", "run:r1"):
        assert all(part in text(client, f"/panel?nodeId={node}") for part in (">Mine<", "ann", ">nightly<")), node
    (focus,) = (node for node in get("lineage", nodeId="job:etl:load@latest")["graph"] if node["type"] == "JOB")
    assert focus["data"]["description"] == "Mine"


def test_the_owner_to_tell_is_the_datasets_else_its_jobs_else_its_namespaces(client):
    assert owners()["u"] == []
    client.post("/namespace?name=db", {"owner": "platform", "description": "The warehouse"})
    assert (owners()["u"], owners()["t"]) == (["platform"], ["reporter"])
    assert get("namespaces/db")["ownerName"] == "platform"
    assert "The warehouse" in text(client, "/namespaces")
    client.post("/edit?kind=job&namespace=etl&name=report", {"owners": "ann"})
    assert owners()["u"] == ["ann"]


def test_a_column_is_described_and_tagged(client):
    assert "tab=schema" in client.post(f"{TABLE}&field=y", {"description": "Why", "new_tags": "PII"}).url
    assert [(one["description"], one["tags"]) for one in dataset_of("t")["fields"]] == [(None, []), ("Why", ["PII"])]
    assert ">PII<" in text(client, "/panel?nodeId=dataset:db:t&tab=schema")


def test_what_is_hidden_is_listed_and_can_be_unhidden(client):
    for url in (TABLE, "/namespace?name=etl"):
        client.post(url, {"action": "hide"})
    assert "dataset:db:t" not in text(client, "/datasets")
    assert [hit["nodeId"] for hit in get("find", q="load")["results"] if hit["kind"] == "job"] == []
    assert "is hidden from lists" in text(client, "/dataset?nodeId=dataset:db:t")
    assert "r1" in text(client, "/runs?q=load")
    assert text(client, "/hidden").count('value="unhide"') == 5
    for url in (TABLE, "/namespace?name=etl"):
        assert client.post(url, {"action": "unhide", "from": "hidden"}).url == "/hidden"
    assert "Nothing is hidden" in text(client, "/hidden")
    assert (names("namespaces/db/datasets"), len(names("jobs"))) == (["s", "t", "u"], 3)


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("/edit", 400),
        (f"{JOB}&field=x", 400),
        (f"{TABLE}2", 404),
        (f"{TABLE}&field=z", 404),
        ("/namespace?name=%00", 404),
    ],
)
def test_a_wrong_address_is_refused(client, url, status):
    assert client.get(url).status_code == client.post(url, {"new_tags": "a"}).status_code == status


def test_a_bad_form_changes_nothing_and_keeps_what_was_typed(client):
    reply = client.post(TABLE, {"description": "Typed", "new_tags": "x" * 300})
    assert (reply.status_code, "Typed" in reply.content.decode()) == (400, True)
    assert Client(enforce_csrf_checks=True).post(TABLE, {"description": "Forged"}).status_code == 403
    assert dataset_of("t")["description"] == "As reported"


def test_only_a_writer_there_may_edit_and_the_change_is_recorded(settings):
    settings.LINEAGE_AUTH = "required"
    reader, of_db = user_client("read", name="rea"), user_client("write", "db", name="wri")
    assert "/edit?" not in text(reader, "/dataset?nodeId=dataset:db:t")
    assert "needs the write role" in text(reader, TABLE)
    assert reader.post(TABLE, {"action": "hide"}).status_code == 403
    assert of_db.post(JOB, {"new_tags": "a"}).status_code == 404
    assert of_db.post(TABLE, {"new_tags": "a"}).status_code == 302
    assert ">a<" in text(of_db, "/dataset?nodeId=dataset:db:t")
    assert list(AuditEntry.objects.values_list("actor", "action", "subject")) == [("wri", "add tag", "dataset:db:t a")]


def test_a_tag_with_a_line_break_can_be_removed(client):
    for tag in ("two%0Alines", "kept"):
        call("POST", f"namespaces/db/datasets/t/tags/{tag}")
    client.post(TABLE, {"dropped_tags": ["two\r\nlines"]})
    assert dataset_of("t")["tags"] == ["kept"]
