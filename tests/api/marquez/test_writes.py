"""The deprecated writes, and tags."""

import json

import jsonschema
import pytest

from tests.support.access import token_client
from tests.support.answers import dataset_of, get, job_of, run_of, versions_of
from tests.support.core import rebuild
from tests.support.events import PUBLIC_EVENTS, at, dataset, event, ingest, needs_public_events, run
from tests.support.marquez import TABLE, call, names

pytestmark = pytest.mark.django_db

D, J = "namespaces/db/datasets/t", "namespaces/db/jobs/j"
T = {"namespace": "db", "name": "t"}
JOB = {"type": "BATCH", "inputs": [], "outputs": [T]}


@pytest.fixture(autouse=True)
def declared(db):
    call("PUT", "namespaces/db", {"ownerName": "ann"})
    call("PUT", "sources/wh", {"type": "POSTGRESQL", "connectionUrl": "postgres://u:hunter2@wh/db"})
    call("PUT", D, TABLE | {"fields": [{"name": "x", "type": "INT"}]})
    call("PUT", J, JOB)


def new_run(run_id="r"):
    return call("POST", f"{J}/runs", {"id": run_id}, 201)


def test_declaring_again_makes_a_version_only_for_another_structure():
    for body, count in [
        ({"fields": [{"name": "x", "type": "INT"}], "description": "Said later", "type": "db_table"}, 1),
        ({"fields": [{"name": "x", "type": "TEXT"}]}, 2),
        ({"fields": [{"name": "x", "type": "INT"}]}, 3),
        ({"physicalName": "moved"}, 4),
    ]:
        assert call("PUT", D, TABLE | body)["currentVersion"] == versions_of("t")[-1]["version"]
        assert len(versions_of("t")) == count


def test_a_new_run_stays_new_whatever_is_declared_for_it_and_through_a_rebuild(client):
    reply = client.post(f"/api/v1/{J}/runs", b"", content_type="application/json")
    run_id = reply.json()["id"]
    assert (reply.status_code, reply["Location"]) == (201, f"http://testserver/api/v1/jobs/runs/{run_id}")
    call("PUT", "namespaces/db/datasets/extra", TABLE | {"runId": run_id, "fields": [{"name": "y"}]})
    call("PUT", J, JOB | {"runId": run_id, "inputs": [T], "location": "https://git/j"})
    before = run_of(run_id), dataset_of("t"), job_of("j", "db"), get("sources")
    rebuild()
    assert (run_of(run_id), dataset_of("t"), job_of("j", "db"), get("sources")) == before
    assert (before[0]["state"], versions_of("extra")) == ("NEW", [])
    done = call("POST", f"jobs/runs/{run_id}/complete")
    assert [len(done[f"{side}DatasetVersions"]) for side in ("input", "output")] == [1, 2]
    (version,) = versions_of("extra")
    assert (version["createdByRun"]["id"], version["fields"][0]["name"]) == (run_id, "y")


def test_a_stream_makes_its_version_when_it_starts():
    call("PUT", J, JOB | {"type": "STREAM"})
    assert (new_run()["state"], len(versions_of("t")), job_of("j", "db")["outputs"]) == ("NEW", 1, [T])
    call("POST", "jobs/runs/r/start")
    assert (versions_of("t")[-1]["createdByRun"]["id"], job_of("j", "db")["type"]) == ("r", "STREAM")


def test_a_producers_run_can_be_closed_by_hand_and_gains_nothing_else():
    ingest(event("START", "stuck", "other", 0, ["t"], [dataset("u", columns=["a"])]))
    assert call("POST", f"jobs/runs/stuck/abort?at={at(9)}")["endedAt"] == at(9)
    assert get("events/etl")["events"][0].keys() == {"eventType", "eventTime", "run", "job", "producer", "schemaURL"}


@needs_public_events
def test_the_events_that_are_made_keep_to_the_specification():
    call("PUT", J, JOB | {"location": "https://git/j", "description": "d"})
    call("POST", f"{J}/runs", {"id": "r", "nominalStartTime": at(0), "args": {"n": 1}}, 201)
    call("POST", "jobs/runs/r/complete")
    spec = json.loads(next((PUBLIC_EVENTS.parents[1] / "openlineage-spec").rglob("OpenLineage.json")).read_text())
    events = get("events", kinds="all")["events"]
    assert len(events) == 5
    for made in events:
        jsonschema.validate(made, spec)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("PUT", "namespaces/new", {}, 422, "ownerName"),
        ("PUT", "namespaces/new", b"{", 400, "broken JSON"),
        ("PUT", "namespaces/%20", {"ownerName": "a"}, 400, "blank"),
        ("PUT", "sources/s", {"type": "X"}, 422, "connectionUrl"),
        ("PUT", "tags/a", [], 422, "object"),
        ("PUT", "namespaces/nope/datasets/t", TABLE, 404, "'nope'"),
        ("PUT", D, TABLE | {"sourceName": "nope"}, 404, "No source"),
        ("PUT", D, TABLE | {"runId": "nope"}, 404, "No run"),
        ("PUT", D, TABLE | {"type": "STREAM"}, 422, "schemaLocation"),
        ("PUT", D, TABLE | {"type": "FILE"}, 400, "FILE"),
        ("PUT", D, TABLE | {"tags": ["x" * 300]}, 400, "255"),
        ("PUT", "namespaces/nope/jobs/j", JOB, 404, "'nope'"),
        ("PUT", J, JOB | {"inputs": [T | {"name": "nope"}]}, 404, "No dataset"),
        ("PUT", f"{J}2", JOB | {"runId": "r"}, 404, "has no run"),
        ("POST", f"{J}/runs", {"id": "r"}, 400, "exists already"),
        ("POST", f"{J}/runs", {"nominalEndTime": "soon"}, 422, "nominalEndTime"),
        ("POST", f"{J}2/runs", {}, 404, "No job"),
        ("POST", "jobs/runs/nope/start", None, 404, "No run"),
        ("POST", "jobs/runs/r/fail?at=soon", None, 400, "at: "),
        ("POST", f"{D}/fields/nope/tags/a", None, 404, "no field"),
        ("DELETE", f"{D}/fields/nope/tags/a", None, 404, "no field"),
        ("POST", f"{D}2/tags/a", None, 404, "No dataset"),
        ("DELETE", f"{J}2", None, 404, "No job"),
        ("DELETE", "namespaces/nope", None, 404, "No namespace"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(method, path, body, status, cause):
    new_run()
    before = get("events", kinds="all"), get("tags"), get("namespaces")
    reply = call(method, path, body, status)
    assert (reply["code"], cause in reply["message"]) == (status, True), reply
    assert (get("events", kinds="all"), get("tags"), get("namespaces")) == before


def test_tags_come_and_go_and_an_unknown_one_is_made():
    call("PUT", "tags/gold", {"description": "Trusted"})
    for _ in range(2):
        assert call("POST", f"{D}/tags/gold")["tags"] == ["gold"]
    assert call("POST", f"{J}/tags/night%00ly")["tags"] == ["night\ufffd0000ly"]
    assert call("POST", f"{D}/fields/x/tags/pii")["fields"][0]["tags"] == ["PII"]
    assert (versions_of("t")[0]["tags"], versions_of("t")[0]["fields"][0]["tags"]) == (["gold"], ["PII"])
    assert call("DELETE", f"{D}/fields/x/tags/pii")["fields"][0]["tags"] == []
    assert call("DELETE", f"{D}/tags/gold")["tags"] == call("DELETE", f"{J}/tags/night%00ly")["tags"] == []
    assert get("tags", limit=2)["tags"] == [
        {"name": "PII", "description": None},
        {"name": "gold", "description": "Trusted"},
    ]


def test_a_dataset_and_a_job_of_one_name_keep_their_own_tags():
    call("PUT", "namespaces/db/jobs/t", JOB)
    call("POST", f"{D}/tags/a")
    assert job_of("t", "db")["tags"] == []


def test_tags_follow_a_link_that_arrives_later():
    ingest(run("r1", "j", 0, 1, [], [dataset("path", "s3://lake")]))
    call("POST", "namespaces/s3:%2F%2Flake/datasets/path/tags/a")
    call("POST", f"{D}/tags/b")
    ingest(run("r2", "j", 2, 3, [], [dataset("path", "s3://lake", link=("db", "t", "TABLE"))]))
    rebuild()
    assert dataset_of("t")["tags"] == ["a", "b"]
    assert call("DELETE", f"{D}/tags/a")["tags"] == ["b"]


def test_sources_come_from_facets_too_and_one_that_is_registered_takes_their_place():
    for minute, uri in ((5, "db://new"), (0, "db://old")):
        reported = [dataset(f"{name}{minute}", dataSource={"name": name, "uri": uri}) for name in ("shop", "wh")]
        ingest(event("START", f"r{minute}", "j", minute, reported))
    assert names("sources") == ["default", "shop", "wh"]
    assert get("sources/shop") == {
        "type": "POSTGRESQL",
        "name": "shop",
        "createdAt": at(0),
        "updatedAt": at(5),
        "connectionUrl": "db://new",
        "description": None,
    }
    assert get("sources/wh")["connectionUrl"] == "postgres://u:***@wh/db"
    assert "hunter2" not in json.dumps(get("events", kinds="all"))


def test_a_writer_of_one_namespace_changes_only_that(settings):
    ingest(run("theirs", "j", 0, 1, [], [dataset("t", "hr")]))
    settings.LINEAGE_AUTH = "required"
    team = token_client("write", "db")
    for method, path, body in [("PUT", D, TABLE), ("PUT", J, JOB), ("POST", f"{D}/tags/a", None), ("DELETE", J, None)]:
        assert call(method, path, body, client=team)["namespace"] == "db"
    call("POST", f"{J}/runs", {"id": "r"}, 201, team)
    assert call("POST", "jobs/runs/r/complete", client=team)["state"] == "COMPLETED"
    for method, path, body in [
        ("PUT", "namespaces/hr/datasets/t", TABLE),
        ("PUT", "namespaces/hr", {"ownerName": "me"}),
        ("DELETE", "namespaces/hr", None),
        ("DELETE", "namespaces/hr/datasets/t", None),
        ("POST", "namespaces/etl/jobs/j/tags/a", None),
        ("POST", "namespaces/etl/jobs/j/runs", None),
        ("PUT", "tags/a", {}),
        ("PUT", "sources/wh", {"type": "X", "connectionUrl": "y"}),
    ]:
        call(method, path, body, 403, team)
    call("POST", "jobs/runs/theirs/fail", status=404, client=team)
    assert "hunter2" not in call("GET", "sources/wh", client=token_client("read", name="all"))["connectionUrl"]
