"""Each producer's habits, by the answers that they lead to."""

import json

import pytest

from tests.support.answers import Graph, dataset_of, get, job_of, reads_of, version_id, version_names
from tests.support.commands import output_of
from tests.support.events import FIXTURES, at, captured, dataset, event, ingest, run
from tests.support.write_modes import ADDS, NO_VERSION, REPLACES, UNKNOWN, mode_of

pytestmark = pytest.mark.django_db

DUCKDB, SNOWFLAKE, TRINO = "duckdb://wh.duckdb", "snowflake://o-a", "trino://trino:8080"
BOTH_DBT_MODES = pytest.mark.parametrize("case", ["dbt-four-builds", "dbt-four-builds-structured"])


def load(case):
    """Store a case, and return what needs attention just after it."""
    events = captured(f"cases/{case}.jsonl")
    ingest(events)
    return get("attention", at=max(one["eventTime"] for one in events))


def by(integration, job_type, processing="BATCH"):
    return {"jobType": {"integration": integration, "jobType": job_type, "processingType": processing}}


def holding(node_id):
    """The tables that certainly still hold its data."""
    affected = get("impact", nodeId=node_id)["affected"]
    return {found["name"] for found in affected if found["certain"] and found["fate"] in ("current", "held")}


def model(name, materialized, namespace="db", **incremental):
    return dataset(name, namespace, dbt_model={"config": {"materialized": materialized, "incremental": incremental}})


@BOTH_DBT_MODES
def test_dbt_a_model_that_refuses_a_full_refresh_keeps_its_rows(case):
    load(case)
    assert holding(version_id("wh.main.stg", 0, DUCKDB)) == {"wh.main.ledger", "wh.main.snap", "wh.main.mart"}


@BOTH_DBT_MODES
def test_dbt_skipped_tests_did_not_fail_and_a_mended_model_needs_no_attention(case):
    attention = load(case)
    assert (attention["failedTests"], attention["failures"], attention["schemaChanges"]) == ([], [], [])


@BOTH_DBT_MODES
def test_dbt_documenting_a_column_and_running_by_another_command_change_nothing(case):
    load(case)
    assert get("diff", to=version_id("wh.main.stg", -1, DUCKDB))["changes"] == []


@pytest.mark.parametrize(("version", "failed"), [("1.46.0", 1), ("1.54.0", 0)])
def test_dbt_a_failure_with_no_count_is_real_only_from_a_client_that_never_counts(version, failed):
    results = {
        "_producer": f"https://github.com/OpenLineage/OpenLineage/tree/{version}/client/python",
        "assertions": [{"assertion": "unique", "success": False}],
    }
    tested = [dataset("t", dataQualityAssertions=results)]
    ingest(run("w", "w", 0, 1, [], ["t"]), run("r", "t.test", 2, 3, tested, job_facets=by("DBT", "TEST")))
    assert len(get("attention", at=at(5))["failedTests"]) == failed


def test_dbt_a_test_that_broke_shows_as_the_failure_of_its_command():
    """In the default mode it looks the same as one that was skipped."""
    client = "https://github.com/OpenLineage/OpenLineage/tree/1.54.0/client/python"
    tested = [dataset("t", dataQualityAssertions={"_producer": client, "assertions": [{"success": False}]})]
    ingest(run("all", "dbt-run", 0, 4, outcome="FAIL", job_facets=by("DBT", "JOB")))
    ingest(run("r", "t.test", 2, 3, tested, outcome="FAIL", parent=("all", "dbt-run"), job_facets=by("DBT", "TEST")))
    assert [failure["nodeId"] for failure in get("attention", at=at(5))["failures"]] == ["run:all"]


@pytest.mark.parametrize(
    ("output", "refresh", "mode"),
    [
        (model("t", "incremental", full_refresh=True), None, REPLACES),
        (model("t", "incremental", strategy="merge"), False, ADDS),
        (model("t", "incremental", strategy="insert_overwrite"), None, UNKNOWN),
        (model("t", "incremental", strategy="microbatch"), True, REPLACES),
        (model("t", "snapshot"), True, ADDS),
        (model("t", "materialized_view", "postgres://db"), None, REPLACES),
        (model("t", "test"), None, NO_VERSION),
        (model("t", "a_custom_materialization"), None, UNKNOWN),
    ],
)
def test_dbt_modes(output, refresh, mode):
    assert (
        mode_of(event("COMPLETE", "r", "j", 1, [], [output], run_facets={"dbt_run": {"full_refresh": refresh}})) == mode
    )


def test_dbt_a_dynamic_table_passes_on_a_later_load():
    load("dbt-dynamic-table")
    assert "mart" in holding(version_id("raw", -1, SNOWFLAKE))


def test_dbt_a_model_reads_what_its_ephemeral_model_reads_and_keeps_its_job_version():
    def build(run_id, minute, integration):
        sql = 'with __dbt__cte__e as (select * from "wh"."raw") select * from __dbt__cte__e, "wh"."t"'
        inputs, outputs = [model("wh.e", "ephemeral")], [model("wh.t", "table")]
        return run(run_id, "t", minute, minute, inputs, outputs, sql=sql, job_facets=by(integration, "MODEL"))

    ingest(run("load", "load", 0, 1, [], ["wh.raw"]), build("other", 2, "OTHER"), build("dbt", 3, "DBT"))
    assert set(reads_of("dbt")) == {"wh.raw@load", "wh.e@initial"}
    assert set(reads_of("other")) == {"wh.e@initial"}
    assert get("jobs/runs/dbt")["jobVersion"] == get("jobs/runs/other")["jobVersion"]


def test_dbt_an_ephemeral_model_that_has_a_run_passes_on_a_later_load():
    ingest(run("old", "load", 0, 1, [], ["raw"]), run("e", "e", 2, 3, ["raw"], [model("e", "ephemeral")]))
    ingest(run("new", "load", 4, 5, [], ["raw"]), run("t", "t", 6, 7, ["e"], [model("t", "table")]))
    assert "t" in holding("run:new")
    assert "t" not in holding("run:old")


def test_dbt_tags_are_the_jobs_and_the_clients_own_are_not():
    tags = [
        {"key": "nightly", "value": "true", "source": "DBT"},
        {"key": "openlineage_client_version", "value": "1.54.0", "source": "OPENLINEAGE_CLIENT"},
    ]
    ingest(run("r", "j", 0, 1, job_facets=by("DBT", "MODEL"), run_facets={"tags": {"tags": tags}}))
    assert job_of("j")["tags"] == ["nightly"]


def test_a_secret_in_a_tag_is_masked():
    tags = {"tags": {"tags": [{"key": "db_password", "value": "Sesame123"}, {"key": "tier", "value": 1}]}}
    ingest(run("r", "j", 0, 1, [], [dataset("t", **tags)], job_facets=tags))
    for shown in (job_of("j")["tags"], dataset_of("t")["tags"]):
        assert "tier:1" in shown
        assert "Sesame" not in str(shown)


def test_spark_a_dated_location_is_a_partition():
    load("spark-partition-locations")
    assert set(reads_of("report10")) == {"visits@load10"}


def test_spark_an_append_sent_as_create_keeps_the_bad_load():
    load("spark-append-sent-as-create")
    assert "job:etl:report" in get("impact", nodeId="run:bad")["rerun"]


def test_spark_a_failed_micro_batch_makes_no_version():
    load("spark-micro-batches")
    assert version_names("t") == ["t@batch1", "t@batch2"]


def commit(operation, added, total, removed=None):
    metrics = {"addedRecords": added, "totalRecords": total, "removedRecords": removed}
    return {"icebergCommitReport": {"operation": operation, "commitMetrics": metrics}}


@pytest.mark.parametrize(
    ("command", "lifecycle", "facets", "mode"),
    [
        ("append_data", None, {}, ADDS),
        ("execute_insert_into_hadoop_fs_relation_command", None, {}, ADDS),
        ("execute_insert_into_hadoop_fs_relation_command", "OVERWRITE", {}, UNKNOWN),
        ("overwrite_by_expression_exec_v1", "OVERWRITE", {}, UNKNOWN),
        ("execute_save_into_data_source_command", "OVERWRITE", {}, REPLACES),
        ("execute_save_into_data_source_command", "CREATE", {}, ADDS),
        ("execute_create_data_source_table_as_select_command", "CREATE", {}, REPLACES),
        ("atomic_create_table_as_select", "CREATE", commit("append", 3, 3), REPLACES),
        ("replace_data", "OVERWRITE", commit("overwrite", 3, 3, 3), ADDS),
        ("execute_merge_into_command", None, {}, ADDS),
        ("execute_optimize_table_command", None, {}, NO_VERSION),
        ("overwrite_partitions_dynamic", "OVERWRITE", {}, UNKNOWN),
        ("overwrite_partitions_dynamic", "OVERWRITE", commit("overwrite", 3, 6), ADDS),
        ("overwrite_partitions_dynamic", "OVERWRITE", commit("overwrite", 3, 3, 3), REPLACES),
        ("overwrite_by_expression", "OVERWRITE", commit("overwrite", 3, 6, 3), UNKNOWN),
        ("adaptive_spark_plan", None, {}, UNKNOWN),
        ("adaptive_spark_plan", None, commit("append", 3, 3), ADDS),
        ("adaptive_spark_plan", None, commit("delete", 0, 0, 3), REPLACES),
        ("adaptive_spark_plan", None, commit("replace", 3, 3, 3), NO_VERSION),
        ("adaptive_spark_plan", None, commit("overwrite", 3, 3, 3), UNKNOWN),
    ],
)
def test_spark_modes(command, lifecycle, facets, mode):
    output, job = dataset("t", lifecycle=lifecycle, **facets), f"update_all.{command}.shop_t"
    assert mode_of(event("COMPLETE", "r", job, 1, [], [output], job_facets=by("SPARK", "SQL_JOB"))) == mode


@pytest.mark.parametrize(("setting", "mode"), [("DYNAMIC", UNKNOWN), ("static", REPLACES)])
def test_spark_an_overwrite_of_files_follows_the_sessions_setting(setting, mode):
    facets = {"spark_properties": {"properties": {"spark.sql.sources.partitionOverwriteMode": setting}}}
    job, output = "app.execute_insert_into_hadoop_fs_relation_command.t", dataset("t", lifecycle="OVERWRITE")
    assert mode_of(event("COMPLETE", "r", job, 1, [], [output], run_facets=facets)) == mode


@pytest.mark.parametrize(("path", "mode"), [("visits", "unknown"), ("visits/day=1", "replaced")])
def test_spark_a_save_to_a_path_may_have_replaced_only_some_rows(path, mode):
    output, job = dataset(path, "s3a://lake", lifecycle="OVERWRITE"), "app.execute_save_into_data_source_command.t"
    ingest([event("COMPLETE", f"r{n}", job, n, [], [output], job_facets=by("SPARK", "SQL_JOB")) for n in (1, 2)])
    assert get("impact", nodeId="run:r1")["affected"][0]["fate"] == mode


def test_spark_a_scan_that_is_sent_as_writing_its_table_writes_nothing():
    ingest(run("load", "load", 0, 1, [], ["t"]))
    ingest(run("scan", "app.columnar_to_row", 2, 3, ["t"], ["t"], job_facets=by("SPARK", "SQL_JOB")))
    assert version_names("t") == ["t@load"]


def test_spark_a_failed_query_sent_as_complete_replaces_nothing():
    for minute, (run_id, rows) in enumerate({"wrote": 3, "failed": None}.items()):
        output = dataset("t", label="100", lifecycle="OVERWRITE", rows=rows)
        ingest(run(run_id, "j", minute * 2, minute * 2 + 1, [], [output], job_facets=by("SPARK", "SQL_JOB")))
    assert version_names("t") == ["t@wrote#100"]


def test_spark_a_table_read_only_in_a_subquery_is_an_input():
    def table(name):
        return dataset(f"/lake/shop/{name}", "file", link=("file:/lake", f"shop.{name}", "TABLE"))

    sql = (
        "insert overwrite lake.shop.t select (select max(x) from lake.shop.a), (select 1 from a_view) from lake.shop.v"
    )
    ingest(run("load", "load", 0, 1, [], [table("a")]))
    ingest(run("r", "j", 2, 3, [], [table("t")], sql=sql, job_facets=by("SPARK", "SQL_JOB")))
    assert set(reads_of("r")) == {"/lake/shop/a@load"}


def test_iceberg_a_merge_is_built_from_the_snapshot_before_it():
    load("iceberg-merge-into-itself")
    assert "t@load#100" in reads_of("merge")


def test_iceberg_a_commit_during_a_read_was_not_read():
    load("iceberg-commit-during-read")
    assert reads_of("report") == {"t@first#100": ("reported", 1)}


def test_iceberg_the_scan_report_says_which_snapshot_was_read():
    labels = ["8480192882641851306", "6581748100065040498"]
    ingest([event("COMPLETE", f"w{n}", "load", n * 3, [], [dataset("t", label=labels[n])]) for n in (0, 1)])
    scanned = dataset("t", label=labels[1], icebergScanReport={"snapshotId": float(labels[1])})
    ingest(event("START", "r", "j", 2, [dataset("t", label=labels[0])], job_facets=by("SPARK", "SQL_JOB")))
    ingest(event("COMPLETE", "r", "j", 5, [scanned]))
    assert set(reads_of("r")) == {f"t@w1#{labels[1]}"}


def test_trino_an_update_removes_no_column():
    assert load("trino-update")["schemaChanges"] == []
    assert [column["name"] for column in dataset_of("c.s.sales", TRINO)["fields"]] == ["id", "amount"]
    changes = get("diff", to=version_id("c.s.sales", -1, TRINO))["changes"]
    assert "column_removed" not in [change["kind"] for change in changes]


def test_trino_optimize_makes_nothing_stale():
    assert load("trino-optimize")["schemaChanges"] == []
    assert get("stale")["stale"] == []


@pytest.mark.parametrize(("operation", "mode"), [("ANALYZE_TABLE", NO_VERSION), ("CREATETABLE_AS_SELECT", REPLACES)])
def test_hive_modes(operation, mode):
    assert (
        mode_of(event("COMPLETE", "r", "j", 1, [], ["t"], run_facets={"hive_query": {"operationName": operation}}))
        == mode
    )


def test_flink_a_job_that_takes_checkpoints_is_a_stream():
    ingest(event("START", "r", "j", 0, ["topic"], ["t"]))
    ingest(event("RUNNING", "r", "j", 1, run_facets={"checkpoints": {"completed": 1}}))
    assert version_names("t") == ["t@r"]


def test_great_expectations_results_are_tests():
    (failed,) = load("great-expectations")["failedTests"]
    assert "expect_column_values_to_not_be_null" in json.dumps(failed)


@pytest.mark.parametrize(("status", "failed"), [("fail", 1), ("pass", 0), ("skip", 0)])
def test_the_test_facet_is_about_the_runs_inputs(status, failed):
    results = {"test": {"tests": [{"name": "no_orphans", "status": status}]}}
    ingest(run("w", "w", 0, 1, [], ["t"]), run("r", "check", 2, 3, ["t"], run_facets=results))
    assert len(get("attention", at=at(5))["failedTests"]) == failed


@pytest.mark.parametrize("way", ["file", "one", "batch"])
def test_nan_and_infinity_are_stored_and_come_back_as_json(client, way):
    path = FIXTURES / "cases/not-a-number.jsonl"
    lines = path.read_text().splitlines()
    if way == "file":
        output_of("ingest", path)
    for body in {"one": lines, "batch": [f"[{','.join(lines)}]"], "file": []}[way]:
        assert client.post("/api/v1/lineage", body, content_type="application/json").status_code in (200, 201)
    assert version_names("t") == ["t@w"]
    for text in (client.get("/api/v1/events/lineage").content.decode(), output_of("export").splitlines()[0]):
        assert '{"min": "NaN", "max": "Infinity"}' in json.dumps(json.loads(text, parse_constant=pytest.fail))


def test_a_pruned_run_keeps_the_mode_that_its_sql_gave():
    ingest(run("bad", "load", 0, 1, [], ["t"], sql="truncate t; insert into t select 1"))
    ingest(run("more", "load", 2, 3, [], ["t"], sql="insert into t select 2"))
    ingest(run("last", "load", 4, 5, [], ["t"], sql="insert into t select 3"))
    ingest(run("report", "report", 9000, 9001, ["t"], ["out"]))
    output_of("prune", "--older-than", at(5000))
    assert Graph("run:more", depth=0).data("more")["pruned"]
    assert holding("run:bad") == {"t", "out"}
