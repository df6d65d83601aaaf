"""What a writer that is limited to namespaces may send."""

import json
import uuid
from unittest import mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from graphapp import tasks
from graphapp.ingest.receiving.commits import commit
from graphapp.models import Block, Event
from tests.support.access import granted, token_client
from tests.support.core import Caller, Forbidden, acting_as, parse_event
from tests.support.events import at, dataset, dataset_event
from tests.support.samples import json_lines, run_event

pytestmark = pytest.mark.usefixtures("required")


@pytest.fixture
def writer(required):
    return token_client("write", "shop", ("bigquery", "shop."), name="loader")


def post(client, body):
    return client.post("/api/v1/lineage", json.dumps(body), content_type="application/json")


def writing(described):
    return run_event(outputs=[described])


def renamed(old, new):
    change = {"lifecycleStateChange": "RENAME", "previousIdentifier": {"namespace": old[0], "name": old[1]}}
    return writing(dataset(new[1], new[0], lifecycleStateChange=change))


def child_of(run_id, namespace):
    parent = {"run": {"runId": run_id}, "job": {"namespace": namespace, "name": "load"}}
    return run_event(run={"runId": str(uuid.uuid4()), "facets": {"parent": parent}})


@pytest.mark.parametrize(
    ("event", "field"),
    [
        (run_event("hr"), "job"),
        (run_event("Shop"), "job"),
        (run_event(job={"name": "no namespace"}), "job"),
        (run_event(job={"namespace": "bigquery", "name": "shopping.load"}), "job"),
        ({"eventTime": at(0), "job": {"namespace": "hr", "name": "pay"}}, "job"),
        (dataset_event(0, dataset("hr.pay", "bigquery")), "dataset"),
        (dataset_event(0, dataset("orders", "shop", link=("hr", "pay", "TABLE"))), "symlinks"),
        (writing(dataset("orders", "shop", link=("hr", "pay", "TABLE"))), "symlinks"),
        (writing(dataset("pay", "hr", link=("shop", "orders", "TABLE"))), "symlinks"),
        (run_event(inputs=[dataset("pay", "hr", link=("shop", "orders", "TABLE"))]), "symlinks"),
        (writing({"name": "o", "outputFacets": dataset("o", link=("hr", "pay", "TABLE"))["facets"]}), "symlinks"),
        (writing(dataset("pay", "hr")), "outputs"),
        ({"eventTime": at(0), "job": {"namespace": "shop", "name": "j"}, "outputs": [dataset("pay", "hr")]}, "outputs"),
        (renamed(("hr", "pay"), ("shop", "orders")), "lifecycleStateChange"),
        (renamed(("shop", "orders"), ("hr", "pay")), "lifecycleStateChange"),
    ],
)
def test_an_event_outside_the_rights_is_refused_and_not_stored(writer, event, field):
    reply = post(writer, event)
    assert reply.status_code == 403
    assert reply.json()["message"].startswith(f"{field}: this needs the write role for ")
    assert not Block.objects.exists()


@pytest.mark.parametrize(
    "event",
    [
        run_event(inputs=[dataset("pay", "hr")], outputs=[dataset("shop.report", "bigquery")]),
        run_event(job={"namespace": "bigquery", "name": "shop.load"}),
        dataset_event(0, dataset("shop.orders", "bigquery")),
        writing(dataset("orders", "shop", link=("bigquery", "shop.orders", "TABLE"))),
        renamed(("shop", "old"), ("bigquery", "shop.new")),
    ],
)
def test_an_event_within_the_rights_is_stored_under_its_senders_name(writer, event):
    assert post(writer, event).status_code == 201
    assert Block.objects.get().sender.startswith("token:loader#")


def test_in_a_batch_it_fails_alone(writer):
    reply = post(writer, [run_event("hr"), run_event(), 7, run_event("hr"), run_event("hr"), run_event(), 8]).json()
    assert [(failed["index"], failed["field"]) for failed in reply["failed_events"]] == [
        (0, "job"),
        (2, ""),
        (3, "job"),
        (4, "job"),
        (6, ""),
    ]
    assert (reply["summary"]["new"], reply["summary"]["non_retriable"], Event.objects.count()) == (2, 5, 2)


def test_commit_checks_whoever_calls_it():
    events = [parse_event(json.dumps(run_event(namespace)).encode()) for namespace in ("shop", "hr")]
    with acting_as(Caller("ada", granted("write", "shop") | granted("read"))), pytest.raises(Forbidden):
        commit(events, "test")
    assert not Event.objects.exists()


def test_no_one_can_take_a_run_id_from_its_job(writer):
    assert post(token_client("write"), child_of("mine", "hr")).status_code == 201
    assert post(writer, run_event(eventType="START", run={"runId": "mine"})).status_code == 201
    assert post(token_client("write"), run_event("hr", run={"runId": "mine"})).status_code == 201
    assert post(writer, run_event(run={"runId": "mine"})).status_code == 201


def test_an_upload_is_imported_with_its_senders_rights_and_shown_to_few(writer):
    file = SimpleUploadedFile("a.jsonl", json_lines([run_event(), run_event("hr")]))
    with mock.patch.object(tasks.import_upload, "delay"):
        upload_id = writer.post("/api/v1/uploads", {"file": file}).json()["id"]
    tasks.import_upload(upload_id)
    report = writer.get(f"/api/v1/uploads/{upload_id}").json()["report"]
    assert (report["new"], [problem["place"] for problem in report["rejections"]]) == (1, ["line 2"])
    assert Block.objects.get().sender.startswith("token:loader#")
    others = [token_client("write", name="loader"), token_client("admin", "shop"), token_client("admin")]
    assert [other.get(f"/api/v1/uploads/{upload_id}").status_code for other in others] == [404, 404, 200]
    assert [len(other.get("/api/v1/uploads").json()["uploads"]) for other in others] == [0, 0, 1]
