"""Runs whose versions depend on other runs' events, and runs that live odd lives."""

from random import Random

import pytest

from tests.support.answers import Graph, get, reads_of, run_of, version_id, version_names, versions_of
from tests.support.commands import output_of, run_command
from tests.support.core import rebuild
from tests.support.events import at, captured, dataset, event, ingest, run
from tests.support.impact import impact, rerun
from tests.support.invariant import assert_same, every_fact, scratch_store

pytestmark = pytest.mark.django_db

TASK = ("task", "dag.task")
DAY = 24 * 60
MAPS_X = {"fields": {"x": {"inputFields": [{"namespace": "db", "name": "src", "field": "x"}]}}}


def case(name):
    return captured(f"cases/{name}.jsonl")


@pytest.mark.parametrize(
    "name", ["airflow-outlet-over-child", "task-and-its-statements", "airflow-skipped-task", "run-id-reused"]
)
def test_order_of_arrival_changes_no_fact(name):
    events = case(name)
    with scratch_store():
        ingest(events)
        expected = every_fact()
    for order in (events, events[::-1], *(Random(seed).sample(events, len(events)) for seed in range(4))):
        with scratch_store():
            for one in order:
                ingest(one)
            assert_same(every_fact(), expected)


def test_a_task_that_names_what_its_child_wrote_makes_no_second_version():
    ingest(case("airflow-outlet-over-child"))
    assert version_names("out") == ["out@spark"]
    assert {"out@spark", "src@load"} <= set(Graph(version_id("report"), "upstream").nodes)


def test_a_task_that_sums_up_its_statements_does_not_mix_their_edges():
    ingest(case("task-and-its-statements"))
    assert [found["name"] for found in impact("run:la")["affected"] if found["name"] != "in_a"] == ["out_a"]
    assert "out_b" not in Graph("dataset:db:in_a", "downstream").nodes
    assert version_names("out_a") == ["out_a@q1"]


def test_a_grandchild_counts_and_a_link_to_the_parents_version_still_opens():
    ingest(run(*TASK, 0, 9, [], ["out"]))
    link = version_id("out")
    ingest(run("query", "app.query", 2, 7, ["src"], ["out"], parent=("app", "app")))
    assert version_names("out") == ["out@query", "out@task"]
    ingest(run("app", "app", 1, 8, parent=TASK))
    assert version_names("out") == ["out@query"]
    assert "out@query" in Graph(link, depth=0).nodes


def test_the_parents_version_comes_back_if_its_child_turns_out_to_have_failed():
    ingest(run(*TASK, 0, 9, [], ["out"]), run("child", "spark", 1, 7, ["src"], ["out"], parent=TASK))
    ingest(event("FAIL", "child", "spark", 8))
    assert version_names("out") == ["out@task"]


@pytest.mark.parametrize(
    ("inputs", "facets"),
    [(["other"], {}), ([], {"lifecycle": "OVERWRITE"}), ([], {"label": "7"}), ([], {"columnLineage": MAPS_X})],
)
def test_a_parent_that_says_more_than_its_children_keeps_its_version(inputs, facets):
    ingest(run(*TASK, 0, 9, inputs, [dataset("out", **facets)]))
    ingest(run("child", "spark", 1, 7, ["src"], ["out"], parent=TASK))
    assert len(versions_of("out")) == 2


def test_runs_that_name_each_other_as_parent_keep_their_versions():
    ingest(run("a", "a", 0, 1, [], ["out"], parent=("b", "b")), run("b", "b", 2, 3, [], ["out"], parent=("a", "a")))
    assert version_names("out") == ["out@a", "out@b"]


def test_a_skipped_task_makes_no_version_and_is_no_trouble():
    ingest(case("airflow-skipped-task"))
    assert version_names("out") == ["out@built"]
    assert run_of("skipped")["state"] == "ABORTED"
    assert reads_of("skipped") == {}
    assert "nightly.build" not in str(get("attention", at="2026-12-11T03:00:00Z"))


def test_a_run_id_that_completes_on_three_days_is_three_runs():
    ingest(case("run-id-reused"))
    first, second = "nightly~2026-12-08T01:00:00Z", "nightly~2026-12-09T01:00:00Z"
    assert version_names("a") == [f"a@{first}", f"a@{second}", "a@nightly"]
    assert list(reads_of("use8")) == [f"a@{first}"]
    assert list(reads_of("use9")) == [f"a@{second}"]


def test_the_versions_of_a_reused_id_keep_their_ids_as_it_is_used_again():
    ingest(run("cron", "load", 0, 5, [], ["a"]), run("cron", "load", DAY, DAY + 5, [], ["a"]))
    before = [version["version"] for version in versions_of("a")]
    ingest(event("START", "cron", "load", 2 * DAY, [], ["a"]))
    assert run_of("cron")["state"] == "RUNNING"
    ingest(event("COMPLETE", "cron", "load", 2 * DAY + 5, [], ["a"]))
    rebuild()
    assert [version["version"] for version in versions_of("a")][:-1] == before


@pytest.mark.parametrize("cut", [DAY + 60, 4 * DAY - 60])
def test_a_prune_changes_no_id_of_a_reused_runs_versions(cut):
    ingest(*(run("cron", "load", day * DAY, day * DAY + 5, [], ["a"]) for day in range(5)))
    before = [version["version"] for version in versions_of("a")]
    output_of("prune", "--older-than", at(cut))
    after = [version["version"] for version in versions_of("a")]
    assert after == before[-len(after) :]
    assert 2 <= len(after) < 5


def test_a_prune_gives_a_kept_parent_no_version_back():
    for day in (0, 1):
        parent = (f"task{day}", "task")
        ingest(run(*parent, day * DAY, day * DAY + 9, [], ["a", "b"][day:]))
        ingest(
            *(run(f"{name}{day}", name, day * DAY + 1, day * DAY + 2, [], [name], parent=parent) for name in "ab"[day:])
        )
    ingest(run("reader", "read", 3 * DAY, 3 * DAY + 1, ["a", "b"]))
    output_of("prune", "--older-than", at(2 * DAY))
    assert not [name for name in version_names("a") + version_names("b") if "task" in name]


@pytest.mark.parametrize("subject", [("run", "cron"), ("namespace", "db")])
def test_an_erasure_reaches_every_use_of_a_reused_id(subject):
    ingest(*(run("cron", "load", day * DAY, day * DAY + 5, [], ["secret"]) for day in range(3)))
    refused = run_command("erase", "run", f"cron~{at(0)}", "--yes")
    assert (refused.returncode, "erased together" in refused.stderr) == (1, True)
    output_of("erase", *subject, "--yes")
    assert "secret" not in output_of("export")


def test_a_late_failure_takes_back_one_use_of_a_reused_id():
    ingest(*(run("cron", "load", day * DAY, day * DAY + 5, [], ["a"]) for day in range(3)))
    ingest(event("FAIL", "cron", "load", DAY + 6))
    assert version_names("a") == [f"a@cron~{at(0)}", "a@cron"]


def test_pairs_of_start_and_complete_moments_apart_are_one_piece_of_work():
    ingest(run("old", "load", 0, 1, [], ["src"]), run("new", "load", 3, 4, [], ["src"]))
    ingest(run("query", "spark", 2, 5, ["src"], ["out"]), run("query", "spark", 5.1, 6, ["src"], ["out"]))
    assert version_names("out") == ["out@query"]
    assert list(reads_of("query")) == ["src@old"]


def test_a_script_that_reads_what_it_wrote_is_traced_to_this_runs_input():
    ingest(case("script-reads-its-own-output"))
    upstream = Graph(version_id("mart"), "upstream")
    assert {name for name in upstream.nodes if name.startswith(("raw", "stg"))} == {"raw@load28", "stg@script28"}
    columns = get("column-lineage", nodeId=version_id("mart"), direction="upstream")
    raw = {node["id"].rpartition("@")[2] for node in columns["graph"] if ":raw:" in node["id"]}
    assert raw == {versions_of("raw")[-1]["version"]}
    reached = impact("run:load27")
    assert {found["runId"] for found in reached["affected"]} <= {"load27", "script27"}
    assert get("stale")["stale"] == []


def test_a_temporary_table_passes_data_on():
    ingest(case("temporary-tables"))
    (change,) = get("diff", to="dataset:db:out")["changes"]
    assert (change["kind"], "* 100" in change["after"]) == ("sql_changed", True)
    assert rerun(impact("run:load10")) == ["load", "stage", "publish"]
    assert get("stale")["stale"] == []

    ingest(event("COMPLETE", "load11", "load", 290 * DAY, [], ["src"]))
    assert [found["nodeId"].partition("@")[0] for found in get("stale")["stale"]] == ["dataset:db:out"]


def test_columns_pass_through_a_rename():
    ingest(case("swap-by-rename"))
    for node_id in ("dataset:db:mailing", version_id("mailing")):
        columns = get("column-lineage", nodeId=node_id, direction="upstream")
        assert any(node["id"].startswith("datasetField:db:raw:email") for node in columns["graph"])
    assert "dataset:db:users" not in str(get("attention", at="2026-12-28T12:00:00Z"))


def test_a_job_event_gives_its_outputs_a_schema_and_column_lineage():
    ingest(case("job-event-with-columns"))
    assert [field["name"] for field in get("namespaces/db/datasets/dp")["fields"]] == ["id"]
    columns = get("column-lineage", nodeId="dataset:db:dp")
    assert {node["id"] for node in columns["graph"]} == {"datasetField:db:dp:id", "datasetField:db:crm:id"}
    assert versions_of("dp") == []


def by_hand(event_type, minute):
    task = {"jobType": {"integration": "AIRFLOW", "jobType": "TASK", "processingType": "BATCH"}}
    return event(event_type, *TASK, minute, parent=("dag", "dag"), job_facets=task)


def test_a_task_marked_as_failed_by_hand_keeps_what_it_wrote():
    ingest(run(*TASK, 0, 5, [], ["out"]), by_hand("FAIL", 9))
    assert (run_of("task")["state"], version_names("out")) == ("FAILED", ["out@task"])


def test_a_task_marked_as_done_by_hand_wrote_nothing():
    ingest(event("START", *TASK, 0, [], ["out"]), by_hand("COMPLETE", 9))
    assert (run_of("task")["state"], version_names("out")) == ("ABORTED", [])


@pytest.mark.parametrize("order", [1, -1])
def test_a_spark_query_that_ends_on_the_snapshot_it_found_made_no_version(order):
    spark = {"jobType": {"integration": "SPARK", "jobType": "SQL_JOB", "processingType": "BATCH"}}
    wrote = run("wrote", "fill", 0, 1, [], [dataset("t", label="100", rows=5)], job_facets=spark)
    failed = run("failed", "fill", 5, 6, [], [dataset("t", label="100")], job_facets=spark)
    for events in [wrote, failed][::order]:
        ingest(events)
    assert version_names("t") == ["t@wrote#100"]
