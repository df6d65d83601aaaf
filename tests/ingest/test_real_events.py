"""What dbt, Airflow and Spark really sent."""

import pytest

from tests.support.answers import Graph, get, job_of, version_id, versions_of
from tests.support.core import Limits, import_records, read_path
from tests.support.events import FIXTURES, PUBLIC_EVENTS, captured, ingest, needs_public_events, public

pytestmark = pytest.mark.django_db

DUCKDB = "duckdb://bikeshop.duckdb"
RECORDED_SPANS = 310
CAPTURED = [*sorted(FIXTURES.glob("*.jsonl")), FIXTURES / "otlp"]
MARTS = "bikeshop.main_marts."


@pytest.mark.parametrize(
    ("paths", "count"), [(CAPTURED, 759 + RECORDED_SPANS), pytest.param([PUBLIC_EVENTS], 70, marks=needs_public_events)]
)
def test_every_file_is_accepted(paths, count):
    report = import_records((item for path in paths for item in read_path(path, Limits())), sender="test")
    assert (report.new, report.rejections, report.warnings) == (count, [], [])


def test_dbt_builds_give_versions_inputs_and_tests():
    ingest(captured("dbt-duckdb.jsonl"))
    rentals = versions_of(f"{MARTS}fct_rentals", DUCKDB)
    assert [len(version["createdByRun"]["inputDatasetVersions"]) for version in rentals] == [2, 3, 3]
    assert len(versions_of(f"{MARTS}daily_revenue", DUCKDB)) == 2

    def failed_tests(version):
        results = version["facets"]["dataQualityAssertions"]["assertions"]
        return [result["name"] for result in results if not result["success"]]

    failures = [failed_tests(version) for version in versions_of(f"{MARTS}rider_value", DUCKDB)]
    assert failures == [[], [], ["accepted_values_rider_value_plan__annual__casual"]]
    (node,) = Graph(version_id(f"{MARTS}rider_value", namespace=DUCKDB), depth=0).nodes.values()
    assert [test["success"] for test in node["data"]["tests"]] == [False]


def test_a_killed_airflow_task_shows_as_failed_under_its_dags_run():
    ingest(captured("airflow-killed.jsonl"))
    task = job_of("workshop_nightly.extract_faults", "bikeshop-airflow")
    dag = job_of("workshop_nightly", "bikeshop-airflow")
    assert (task["latestRun"]["state"], task["simpleName"]) == ("FAILED", "extract_faults")
    assert task["latestRun"]["args"]["run_id"] == dag["latestRun"]["id"]


def test_a_structured_dbt_models_run_shows_the_sql_of_its_children():
    ingest(captured("dbt-structured.jsonl"))
    runs = get("namespaces/bikeshop/jobs/model.bikeshop.fct_rentals/runs")["runs"][::-1]
    scripts = [Graph(f"run:{run['id']}", depth=0).data(run["id"])["sql"] for run in runs]
    assert all("fare_cents" in script for script in scripts)
    assert ["district" in script for script in scripts] == [False, True, True]


@needs_public_events
def test_sparks_create_table_as_select_leads_back_to_its_source():
    ingest(public("spark_dataproc_simple_producer_test_complete"))
    graph = Graph("dataset:hdfs://dataproc-producer-test-m:/user/hive/warehouse/t2@latest", "upstream", depth=1)
    (source,) = (graph.data(name) for name, node in graph.nodes.items() if not node["inEdges"])
    assert source["name"] == "default.t1"
    assert source["createdByRun"]["jobVersion"]["name"].endswith("execute_insert_into_hive_table.warehouse_t1")
