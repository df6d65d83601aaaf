"""After an erasure its bytes are nowhere."""

import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from graphapp import models
from graphapp.ingest.receiving import spool
from graphapp.models.accounts import HeldEvent
from graphapp.operations.retention import erasing
from tests.support import spans
from tests.support.access import token_client
from tests.support.answers import get, reads_of, route, version_id
from tests.support.core import blocks, rebuild, sql
from tests.support.events import captured, dataset, ingest, run
from tests.support.retention import SECRET, history_with_secret

pytestmark = pytest.mark.django_db


def tables_holding(word):
    found = set()
    for table in connection.introspection.table_names():
        for value in (value for row in sql.fetch(f"SELECT * FROM {table}") for value in row):
            data = bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
            if word.encode() in (blocks.decompress(data) if data.startswith(b"\x28\xb5\x2f\xfd") else data):
                found.add(table)
    return found


def test_an_erased_namespace_is_in_no_table(client):
    ingest(history_with_secret())
    spans.send(spans.span(f"{SECRET}/pay", 2, 1, 1), spans.span("shop", 2, 1, 2, trace=2))
    alias = {"kind": "namespace", "namespace": SECRET, "otherNamespace": "other"}
    declarations = [
        {"entity_type": "tenant", "id_columns": ["tenant.id"], "source": source}
        for source in (f"spans:{SECRET}", f"runs:{SECRET}", "spans:shop", "spans")
    ]
    for reply in (
        *(client.post("/api/v1/declarations", one, content_type="application/json") for one in declarations),
        client.put("/api/v1/pins", query_params={"nodeId": version_id("hr.salaries", namespace=SECRET)}),
        client.post(f"/api/v1/{route('datasets', 'hr.salaries', SECRET)}/tags/WAGES"),
        client.put(f"/api/v1/namespaces/{SECRET}", {"ownerName": "ada"}, content_type="application/json"),
        client.post("/api/v1/aliases", alias, content_type="application/json"),
    ):
        assert reply.status_code < 300, reply.text
    models.Upload.objects.create(state="done", report=f'{{"reason": "{SECRET} is odd"}}')
    assert len(tables_holding(SECRET)) > 6

    asked = client.post("/api/v1/erasures", {"kind": "namespace", "name": SECRET}, content_type="application/json")
    assert asked.status_code == 202
    erasing.finish_erasures()
    rebuild()
    for word in (SECRET, "salaries", "payroll", "own-run", "WAGES"):
        assert tables_holding(word) == set(), word
    assert list(reads_of("sum-run")) == ["staff@load-run"]
    assert (models.Span.objects.count(), models.Pin.objects.count()) == (1, 0)
    assert models.EntityDeclaration.objects.count() == 2
    assert models.AuditEntry.objects.get(action="erase namespace").subject == erasing.fingerprint(SECRET)


def test_an_erased_run_leaves_its_children(client):
    ingest(history_with_secret())
    form = {"kind": "run", "name": "sum-run"}
    assert client.post("/admin/erase", {**form, "again": "sum"}).status_code == 400
    assert not models.Erasure.objects.exists()
    assert client.post("/admin/erase", {**form, "again": "sum-run"}).status_code == 302
    assert erasing.finish_erasures() == erasing.Erased(removed=2, redacted=2)
    assert tables_holding("sum-run") == tables_holding("select 1") == set()
    assert list(reads_of("child-run")) == ["staff@load-run"]


def stored(run_id):
    events = (json.loads(record) for block in models.Block.objects.all() for record in blocks.unpack(block.data))
    return next(one for one in events if one.get("run", {}).get("runId") == run_id and one["eventType"] == "COMPLETE")


@pytest.mark.parametrize("subject", [("namespace", "airflow"), ("run", "task")])
def test_the_child_of_an_erased_task_loses_its_parent_and_nothing_else(subject):
    ingest(captured("cases/erase-takes-too-much.jsonl"))
    expected = stored("spark")
    del expected["run"]["facets"]["parent"]
    call_command("erase", *subject, "--yes")
    assert stored("spark") == expected
    assert not models.Run.objects.filter(run_id="task").exists()


@pytest.mark.parametrize(
    ("erased", "staying", "before", "after"),
    [
        ("hr.orders", "shop.orders", "from hr.orders h join shop.orders s", "from (erased) h join shop.orders s"),
        ("hr.orders", "shop.orders", "select 1 from orders", "select 1 from orders"),
        ("eu.hr.pay", "staff", 'from "HR"."pay", pay, old.pay, payday', 'from "(erased)", (erased), old.pay, payday'),
        ("/in/pay.csv", "staff", "copy csv from '/in/pay.csv'", "copy csv from '(erased)'"),
        ("identity", "staff", "select 1 from identity, vault.keys", "select 1 from (erased), vault.keys"),
        ("x", "staff", "select count(*) as x from staff", "select count(*) as x from staff"),
    ],
)
def test_a_reader_loses_the_erased_names_alone(erased, staying, before, after):
    kept = {"namespace": "db", "name": staying, "field": "id", "transformations": [{"subtype": "IDENTITY"}]}
    sources = [{"namespace": "vault", "name": erased, "field": "id"}, kept]
    output = dataset("out", columns=["x"], columnLineage={"fields": {"x": {"inputFields": sources}}})
    ingest(run("r", "join", 0, 1, [dataset(erased, "vault"), staying], [output], sql=before))
    call_command("erase", "namespace", "vault", "--yes")
    left = stored("r")
    assert left["job"]["facets"]["sql"]["query"] == after
    assert left["outputs"][0]["facets"]["columnLineage"]["fields"]["x"]["inputFields"] == [kept]
    assert [one["name"] for one in left["inputs"]] == [staying]


def test_an_erased_root_leaves_the_parent_and_other_settings():
    root = {"run": {"runId": "dag"}, "job": {"namespace": "airflow", "name": "nightly"}}
    parent = {"run": {"runId": "app"}, "job": {"namespace": "etl", "name": "app"}}
    settings = {"rootParentJobNamespace": "airflow", "rootParentJobName": "nightly", "user": "airflow"}
    ingest(run("r", "step", 0, 1, run_facets={"parent": {**parent, "root": root}, "conf": settings}))
    ingest([{**one, **root} for one in run("dag", "nightly", 0, 1)])
    call_command("erase", "namespace", "airflow", "--yes")
    erased = dict.fromkeys(("rootParentJobNamespace", "rootParentJobName"), "(erased)")
    assert stored("r")["run"]["facets"] == {"parent": parent, "conf": settings | erased}


def test_a_common_word_elsewhere_is_not_the_namespace(client):
    ingest(run("r", "load", 0, 1, [dataset("t", "pay")], [dataset("pay")]))
    spans.send(spans.span("pay/api", 2, 1, 1), spans.span("shop/pay", 2, 1, 2, trace=2))
    models.Upload.objects.create(state="done", report='{"reason": "pay is odd"}')
    assert client.put("/api/v1/tags/pii", {"description": "Personal"}, "application/json").status_code < 300
    for tagged in (f"{route('datasets', 't', 'pay')}/tags/pii", f"{route('datasets', 'pay', 'db')}/tags/gold"):
        assert client.post(f"/api/v1/{tagged}").status_code < 300
    call_command("erase", "namespace", "pay", "--yes")
    assert (models.Span.objects.count(), models.Upload.objects.count()) == (1, 1)
    assert {tag["name"].lower() for tag in get("tags")["tags"]} >= {"pii", "gold"}
    subjects = " ".join(models.AuditEntry.objects.values_list("subject", flat=True))
    assert ("dataset:db:pay" in subjects, "dataset:pay:t" in subjects) == (True, False)


def test_the_command_the_page_and_the_api_preview_what_is_then_done(client, capsys):
    ingest(history_with_secret())
    spans.send(spans.span(f"{SECRET}/pay", 2, 1, 1))
    before, form = tables_holding(SECRET), {"kind": "namespace", "name": SECRET}
    with pytest.raises(CommandError, match="Nothing was erased"):
        call_command("erase", "namespace", SECRET)
    printed = capsys.readouterr().out
    call_command("erase", "namespace", SECRET, "--dry-run")
    assert capsys.readouterr().out == printed
    for text in (printed, client.post("/admin/erase", form).text.replace("<wbr>", "")):
        for part in ("3 events, 1 run, 1 span", "3 other events", f"payroll in {SECRET}", "sum in etl"):
            assert part in text
    preview = client.post("/api/v1/erasures", {**form, "dryRun": True}, "application/json").json()
    assert (preview["deletedEvents"], preview["redactedEvents"], preview["deletedOthers"]) == (3, 3, {"span": 1})
    assert tables_holding(SECRET) == before
    call_command("erase", "namespace", SECRET, "--yes")
    assert capsys.readouterr().out == f"{printed}Erased 3 events, and redacted 3 that named it\n"


def test_an_event_that_is_held_for_a_token_goes_too():
    ingest(history_with_secret())
    token_client("write", "etl")
    for number, (namespace, event) in enumerate([(SECRET, history_with_secret()[4]), ("db", run("x", "x", 0, 1)[0])]):
        data = json.dumps(event).encode()
        held = {"digest": bytes([number]), "received_at": 0, "role": 2, "size": len(data), "data": data}
        HeldEvent.objects.create(token=models.Token.objects.get(), namespace=namespace, **held)
    call_command("erase", "namespace", SECRET, "--yes")
    assert [one.namespace for one in HeldEvent.objects.all()] == ["db"]


def test_of_a_run_id_that_two_teams_use_one_is_erased():
    for team in ("hr", "shop"):
        job = {"namespace": team, "name": "nightly"}
        ingest([{**one, "job": job} for one in run("scheduled__1", "x", 0, 9, [], [team])])
        ingest(run(f"{team}-task", "task", 1, 2, run_facets={"parent": {"run": {"runId": "scheduled__1"}, "job": job}}))
    with pytest.raises(CommandError, match="2 namespaces"):
        call_command("erase", "run", "scheduled__1", "--yes")
    call_command("erase", "run", "scheduled__1@hr", "--yes")
    assert stored("scheduled__1")["job"]["namespace"] == "shop"
    assert [list(stored(f"{team}-task")["run"]["facets"]) for team in ("hr", "shop")] == [[], ["parent"]]
    assert models.Event.objects.count() == 6


def test_only_an_admin_erases(settings):
    ingest(history_with_secret())
    settings.LINEAGE_AUTH = "required"
    body = {"kind": "run", "name": "sum-run"}
    assert token_client("write").post("/api/v1/erasures", body, content_type="application/json").status_code == 403


def test_the_command_erases_what_a_stopped_server_left_in_the_spool(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    start, end = run("r", "load", 0, 1, [], [dataset("t", SECRET)])
    ingest(start)
    spool.add([json.dumps(end).encode()], "test")
    call_command("erase", "namespace", SECRET, "--yes")
    assert (spool.files(), tables_holding(SECRET)) == ([], set())
