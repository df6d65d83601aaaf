"""Reads of namespaces, datasets, jobs and runs, and the OpenAPI schema that describes them."""

import re

import jsonschema
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.answers import dataset_of, get, job_of, run_of, versions_of
from tests.support.events import STREAMING, at, dataset, event, ingest, run

pytestmark = pytest.mark.django_db


def add_jobs(numbers):
    for n in numbers:
        options = {"parent": ("p", "dag"), "sql": "select 1"}
        ingest(run(f"r{n}", f"j{n}", n, n + 1, ["src"], [dataset(f"t{n}", columns=["x"], rows=n), "all"], **options))
        ingest(run(f"s{n}", "same", n, n + 1, [f"t{n}"], outcome="FAIL"))


def test_shapes_are_marquezs():
    described = dataset("t", columns=["x"], rows=5, lifecycle="OVERWRITE", dataSource={"name": "wh", "uri": "db://wh"})
    nominal = {"nominalTime": {"nominalStartTime": at(0)}}
    job_facets = {"jobType": {"jobType": "TASK", "integration": "AIRFLOW"}, "documentation": {"description": "Loads"}}
    ingest(
        run("r", "dag.load", 1, 3, ["s"], [described], parent=("p", "dag"), run_facets=nominal, job_facets=job_facets)
    )
    (version,), found = versions_of("t"), run_of("r")
    assert dataset_of("t") | {"facets": None} == {
        "id": {"namespace": "db", "name": "t"},
        "type": "DB_TABLE",
        "name": "t",
        "physicalName": "t",
        "createdAt": at(1),
        "updatedAt": at(3),
        "namespace": "db",
        "sourceName": "wh",
        "fields": [{"name": "x", "type": "INT", "tags": [], "description": None}],
        "tags": [],
        "lastModifiedAt": at(3),
        "lastLifecycleState": "OVERWRITE",
        "description": None,
        "currentVersion": version["version"],
        "columnLineage": None,
        "facets": None,
        "deleted": False,
    }
    assert version["createdByRun"] == found
    assert (found["nominalStartTime"], found["durationMs"]) == (at(0), 120_000)
    assert found["args"] == {"nominal_start_time": at(0), "run_id": "p", "name": "dag", "namespace": "etl"}
    assert found["outputDatasetVersions"] == [
        {
            "datasetVersionId": {"namespace": "db", "name": "t", "version": version["version"]},
            "facets": {"outputStatistics": {"rowCount": 5}},
        }
    ]
    job = job_of("dag.load")
    assert (job["simpleName"], job["description"], job["labels"], job["latestRuns"]) == (
        "load",
        "Loads",
        ["TASK", "AIRFLOW"],
        [found],
    )
    assert get("jobs/runs/r/facets", type="JOB") == {"runId": "r", "facets": job["facets"]}
    assert get("jobs/runs/p/facets", type="run") is None


def test_a_job_with_no_run_has_null_for_its_runs_and_passes_any_filter():
    ingest(
        {"job": {"namespace": "etl", "name": "planned", "facets": STREAMING}},
        event("FAIL", "r", "bad", 1),
        event("START", "s", "busy", 2),
    )
    assert (job_of("planned")["latestRuns"], job_of("planned")["type"]) == (None, "STREAM")
    assert [job["name"] for job in get("jobs", lastRunStates=["failed", "ABORTED"])["jobs"]] == ["bad", "planned"]


def test_lists_are_paged_in_their_orders():
    add_jobs(range(5))
    for path, key, member, expected, total in [
        ("namespaces/db/datasets", "datasets", "name", ["src", "t0"], 7),
        ("namespaces/etl/jobs", "jobs", "name", ["j4", "same"], 7),
        ("namespaces/etl/jobs/same/runs", "runs", "id", ["s3", "s2"], 5),
        ("namespaces/db/datasets/all/versions", "versions", "createdAt", [at(4), at(3)], 5),
    ]:
        reply = get(path, limit=2, offset=1)
        assert ([item[member] for item in reply[key]], reply["totalCount"]) == (expected, total)
    assert [found["name"] for found in get("namespaces", offset=1)["namespaces"]] == ["etl"]
    assert get("namespaces/nowhere/jobs") == {"jobs": [], "totalCount": 0}
    readers = get("neighbours", nodeId="dataset:db:src", side="downstream", q="J", offset=3)
    assert ([job["name"] for job in readers["neighbours"]], readers["totalCount"]) == (["j3", "j4"], 5)


@pytest.mark.parametrize(
    "path",
    [
        "namespaces/nope",
        "namespaces/nope/datasets",
        "namespaces/db/datasets/nope",
        "namespaces/db/datasets/all/versions/nope",
        "namespaces/etl/jobs/nope/runs",
        "jobs/runs/nope",
    ],
)
def test_a_missing_thing_is_named(path):
    add_jobs([0])
    assert "'nope'" in get(path, status=404)["message"]


def test_a_path_whose_slashes_a_proxy_has_decoded_still_resolves():
    ingest(run("r", "j", 0, 1, [], [dataset("a/b", "s3://bucket")]))
    assert get("namespaces/s3://bucket/datasets/a/b/versions")["totalCount"] == 1


QUESTIONS = [
    ("namespaces", {}),
    ("jobs", {}),
    ("namespaces/db/datasets", {}),
    ("namespaces/db/datasets/all/versions", {}),
    ("namespaces/etl/jobs/same/runs", {}),
    ("namespaces/etl/jobs/same/versions", {}),
    ("lineage", {"nodeId": "dataset:db:src"}),
    ("lineage", {"nodeId": "dataset:db:src", "direction": "both", "at": at(99)}),
    ("lineage", {"nodeId": "dataset:db:src", "from": at(0)}),
    ("lineage", {"nodeId": "dataset:db:src@latest"}),
    ("lineage", {"nodeId": "job:etl:j0@latest"}),
]


@pytest.mark.parametrize(("path", "params"), QUESTIONS)
def test_the_number_of_queries_does_not_grow_with_the_answer(path, params):
    counts = []
    for numbers in (range(3), range(3, 20)):
        add_jobs(numbers)
        with CaptureQueriesContext(connection) as queries:
            get(path, **params)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_schema_is_true_of_the_replies():
    add_jobs(range(2))
    schema = get("schema")
    for path, params in [*QUESTIONS, ("namespaces/etl/jobs/j0", {}), ("jobs/runs/r0", {})]:
        (route,) = (
            route for route in schema["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", route), f"/api/v1/{path}")
        )
        described = schema["paths"][route]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema.validate(get(path, **params), {**described, "components": schema["components"]})


def test_the_docs_page_loads_nothing_from_elsewhere(client):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/v1/docs").content.decode())
    assert links
    assert all(link.startswith("/") and client.get(link).status_code == 200 for link in links)
