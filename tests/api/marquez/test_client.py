"""Marquez's own Python client, against a real server."""

import inspect
import re
import uuid

import pytest
from marquez_client import MarquezClient
from marquez_client.errors import APIError
from marquez_client.models import DatasetId, DatasetType, JobType

from tests.support.events import at, dataset, run

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

LAKE, TABLE = "s3://lake:9000", "raw/orders"
FIELDS = [{"name": "id", "type": "INT", "tags": ["KEY"], "description": "The key"}, {"name": "email", "type": "TEXT"}]


def copied(column, source):
    inputs = [{"namespace": "db", "name": source, "field": column}]
    return {"columns": [column], "columnLineage": {"fields": {column: {"inputFields": inputs}}}}


@pytest.fixture(scope="module")
def marquez(start_module_server):
    server = start_module_server()
    server.post_events(
        run(str(uuid.UUID(int=1)), "first", 0, 1, [dataset("a", columns=["x"])], [dataset("b", **copied("x", "a"))])
        + run(str(uuid.UUID(int=2)), "second", 2, 3, ["b"], [dataset("c", **copied("x", "b"))])
    )
    client = MarquezClient(server.url, timeout_ms=60_000)
    client.create_source("lake", "s3", "s3://lake:9000", "Files")
    return client


@pytest.fixture
def space(marquez, request):
    """A namespace of the test's own, with one table."""
    name = f"{LAKE}/{request.node.name}"
    marquez.create_namespace(name, "ann")
    marquez.create_dataset(
        name, TABLE, DatasetType.DB_TABLE, "orders_v2", "lake", "Orders", fields=FIELDS, tags=["raw"]
    )
    return name


def test_every_public_method_is_called_in_this_file():
    public = {name for name, _ in inspect.getmembers(MarquezClient, inspect.isfunction) if not name.startswith("_")}
    called = set(re.findall(r"\bmarquez\.(\w+)\(", inspect.getsource(inspect.getmodule(copied))))
    assert len(public) > 25
    assert public - called == set()


def test_namespaces(marquez):
    made = marquez.create_namespace("aaa:/é", "ann", "First")
    assert (made["name"], made["ownerName"], made["description"], made["isHidden"]) == ("aaa:/é", "ann", "First", False)
    assert marquez.get_namespace("aaa:/é") == made == marquez.list_namespaces(limit=1)["namespaces"][0]
    changed = marquez.create_namespace("aaa:/é", "bo")
    assert (changed["ownerName"], changed["description"], changed["createdAt"]) == ("bo", None, made["createdAt"])
    assert changed["updatedAt"] > made["updatedAt"]
    assert marquez.list_datasets("aaa:/é") == {"datasets": [], "totalCount": 0}
    assert marquez.get_namespace("db")["ownerName"] == "anonymous"
    with pytest.raises(APIError):
        marquez.get_namespace("nowhere")


def test_sources(marquez):
    made = marquez.create_source("a/b", "mysql", "jdbc:mysql://db:3306/shop")
    assert made | {"createdAt": None, "updatedAt": None} == {
        "type": "MYSQL",
        "name": "a/b",
        "createdAt": None,
        "updatedAt": None,
        "connectionUrl": "jdbc:mysql://db:3306/shop",
        "description": None,
    }
    assert marquez.get_source("a/b") == made
    assert [source["name"] for source in marquez.list_sources(offset=1)["sources"]] == ["default", "lake"]


def test_datasets_and_versions(marquez, space):
    found = marquez.get_dataset(space, TABLE)
    assert (found["physicalName"], found["sourceName"], found["description"]) == ("orders_v2", "lake", "Orders")
    assert (found["tags"], found["fields"]) == (["raw"], [FIELDS[0], FIELDS[1] | {"tags": [], "description": None}])
    assert "schemaLocation" not in found
    stream = marquez.create_dataset(space, "topic", DatasetType.STREAM, "t.v1", "lake", schema_location="http://r/1")
    assert (stream["type"], stream["schemaLocation"]) == ("STREAM", "http://r/1")
    assert marquez.list_datasets(space) == {"datasets": [found, stream], "totalCount": 2}

    narrowed = marquez.create_dataset(space, TABLE, DatasetType.DB_TABLE, "orders_v2", "lake", fields=FIELDS[:1])
    listed = marquez.list_dataset_versions(space, TABLE)
    assert [one["version"] for one in listed["versions"]] == [narrowed["currentVersion"], found["currentVersion"]]
    old = marquez.get_dataset_version(space, TABLE, found["currentVersion"])
    assert (old["fields"], old["physicalName"], old["createdByRun"]) == (found["fields"], "orders_v2", None)


def test_tags(marquez, space):
    assert marquez.create_tag("ABC", "Letters") == {"name": "ABC", "description": "Letters"}
    assert marquez.tag_dataset(space, TABLE, "gold/1")["tags"] == ["gold/1", "raw"]
    assert marquez.tag_dataset_field(space, TABLE, "email", "pii")["fields"][1]["tags"] == ["PII"]
    assert [tag["name"] for tag in marquez.list_tags()["tags"]] == ["ABC", "KEY", "PII", "gold/1", "raw"]
    assert marquez.list_tags(limit=1, offset=2)["tags"] == [{"name": "PII", "description": None}]


def test_jobs(marquez, space):
    table = {"namespace": space, "name": TABLE}
    made = marquez.create_job(
        space, "a/job", JobType.BATCH, "https://git/job.py", [DatasetId(**table)], [], "Loads", context={"sql": "x"}
    )
    assert (made["type"], made["location"], made["description"]) == ("BATCH", "https://git/job.py", "Loads")
    assert (made["inputs"], made["outputs"], made["latestRuns"], made["labels"]) == ([table], [], None, [])
    assert marquez.get_job(space, "a/job") == made
    service = marquez.create_job(space, "api", JobType.SERVICE)
    assert (service["type"], marquez.list_jobs(space)) == ("SERVICE", {"jobs": [service, made], "totalCount": 2})


def test_a_run_from_new_to_completed(marquez, space):
    job = marquez.create_job(space, "load", JobType.BATCH, None, [DatasetId("db", "c")], [DatasetId(space, TABLE)])
    before = marquez.get_dataset(space, TABLE)
    new = marquez.create_job_run(space, "load", None, at(0), at(60), {"day": "monday"})
    assert (new["state"], new["startedAt"], new["nominalEndTime"]) == ("NEW", None, at(60))
    assert (new["args"]["day"], new["jobVersion"]["version"]) == ("monday", job["currentVersion"])
    assert marquez.get_job_run(new["id"]) == new
    assert marquez.mark_job_run_as_started(new["id"])["state"] == "RUNNING"
    assert marquez.get_dataset(space, TABLE)["currentVersion"] == before["currentVersion"]

    done, after = marquez.mark_job_run_as_completed(new["id"]), marquez.get_dataset(space, TABLE)
    (written,), (read,) = (
        [one["datasetVersionId"]["version"] for one in done[side]]
        for side in ("outputDatasetVersions", "inputDatasetVersions")
    )
    assert (done["state"], written) == ("COMPLETED", after["currentVersion"])
    assert read == marquez.get_dataset("db", "c")["currentVersion"]
    version = marquez.get_dataset_version(space, TABLE, written)
    assert (version["createdByRun"], version["fields"], version["physicalName"]) == (
        done,
        before["fields"],
        "orders_v2",
    )
    assert marquez.list_job_runs(space, "load") == {"runs": [done], "totalCount": 1}


def test_runs_that_fail_or_are_aborted(marquez, space):
    marquez.create_job(space, "load", JobType.BATCH, outputs=[DatasetId(space, TABLE)])
    run_id = str(uuid.UUID(int=3))
    marquez.create_job_run(space, "load", run_id)
    marquez.mark_job_run_as_started(run_id, at(5))
    failed = marquez.mark_job_run_as_failed(run_id, at(7))
    assert [failed[part] for part in ("state", "startedAt", "endedAt", "durationMs")] == [
        "FAILED",
        at(5),
        at(7),
        120_000,
    ]
    running = marquez.create_job_run(space, "load", mark_as_running=True)
    assert (running["state"], marquez.mark_job_run_as_aborted(running["id"])["state"]) == ("RUNNING", "ABORTED")
    assert marquez.list_dataset_versions(space, TABLE)["totalCount"] == 1
    with pytest.raises(APIError):
        marquez.create_job_run(space, "load", run_id)


def test_events(marquez, space):
    listed = marquez.list_events("etl", limit=2, offset=1)
    assert ([event["eventTime"] for event in listed["events"]], listed["totalCount"]) == ([at(2), at(1)], 4)
    marquez.create_job(space, "load", JobType.BATCH)
    run_id = marquez.create_job_run(space, "load")["id"]
    (event,) = marquez.list_events(space)["events"]
    assert (event["run"]["runId"], marquez.list_events(limit=1)["events"]) == (run_id, [event])


def test_column_lineage(marquez):
    def tables(reply):
        return [node["data"]["dataset"] for node in reply["graph"]]

    assert tables(marquez.get_column_lineage_by_dataset("db", "c")) == ["a", "b", "c"]
    assert tables(marquez.get_column_lineage_by_dataset_field("db", "c", "x", depth=1)) == ["b", "c"]
    assert tables(marquez.get_column_lineage_by_job("etl", "first")) == ["a", "b"]
    assert tables(marquez.get_column_lineage_by_dataset("db", "b", with_downstream=True)) == ["a", "b", "c"]
    version = marquez.get_dataset("db", "b")["currentVersion"]
    graph = marquez.get_column_lineage_by_dataset_field("db", "b", "x", version=version)["graph"]
    assert graph[-1]["id"] == f"datasetField:db:b:x@{version}"
