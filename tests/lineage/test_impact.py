"""What a bad version reached, and what to run again."""

import csv
import io

import pytest

from tests.support.answers import get, version_id
from tests.support.commands import output_of
from tests.support.events import STREAMING, at, captured, dataset, event, ingest, run
from tests.support.impact import ADDS, REPLACES, fates, impact, rerun, write

pytestmark = pytest.mark.django_db


def test_the_second_stg_bikes_reached_five_versions_of_which_two_are_current():
    ingest(captured("dbt-duckdb.jsonl"))
    reply = impact(version_id("bikeshop.main_staging.stg_bikes", 1, "duckdb://bikeshop.duckdb"))
    assert {found["name"].split(".")[2]: found["current"] for found in reply["affected"]} == {
        "fct_rentals": False,
        "daily_revenue": True,
        "rider_value": False,
        "station_usage": False,
        "monthly_revenue": True,
    }
    assert [job.split(".")[3] for job in reply["rerun"]] == ["daily_revenue", "monthly_revenue"]
    assert (reply["affected"][0]["owners"], reply["truncated"], len(reply["readers"])) == (["data-team"], False, 4)


def test_bad_data_stays_until_a_write_replaces_it():
    ingest(
        write(0, "src"), write(1, dataset("t", **ADDS), "src"), write(2, "src"), write(3, dataset("t", **ADDS), "src")
    )
    ingest(write(4, "report", "t"))
    reply = impact(version_id("src", 0))
    assert (fates(reply), rerun(reply)) == ({"t1": "held", "t at 03": "current", "report4": "current"}, ["t", "report"])
    assert reply["rerunDetails"][0]["runIds"] == ["t1"]

    ingest(write(5, dataset("t", **REPLACES), "src"), write(6, "clean", "t"))
    reply = impact(version_id("src", 0))
    assert (fates(reply), rerun(reply)) == ({"t1": "replaced", "t at 03": "replaced", "report4": "current"}, ["report"])


def test_what_lies_beyond_a_write_of_unknown_mode_is_possible():
    ingest(captured("cases/unknown-write-mode.jsonl"))
    reply = impact("run:bad")
    assert fates(reply) == {"bad": "current", "add_eu": "unknown"}
    assert fates(reply, certain=False) == {"everywhere at 05": "current", "report10": "current"}
    report = reply["affected"][-1]
    assert report["why"].startswith("The write to everywhere at 2026-12-10T02:05:00Z did not say whether it added")
    assert report["settledBy"].startswith("Declare the write mode of dataset:db:everywhere")
    assert [(one["datasetId"], one["jobId"][-6:]) for one in reply["unknownModes"]] == [
        ("dataset:db:everywhere", "add_us")
    ]
    steps = [
        [(job["name"], job["fullRefresh"]) for job in reply[f"{which}Details"]] for which in ("rerun", "possiblyRerun")
    ]
    assert steps == [[("load_eu", False)], [("add_eu", True), ("report", False)]]


def test_possible_versions_are_grouped_by_table_and_job():
    ingest(write(0, "t"), [one for n in range(1, 20) for one in (write(2 * n, "t"), write(2 * n + 1, "out", "t"))])
    ingest(run("x", "export", 50, 51, ["out"]))
    reply = impact(version_id("t", 0))
    spans = [(found["name"], found["firstTime"], found["time"], found["certain"]) for found in reply["affected"]]
    assert spans == [("t", at(2), at(38), False), ("out", at(3), at(39), False)]
    assert [(one["runId"], one["certain"]) for one in reply["readers"]] == [("x", False)]
    assert (reply["rerun"], reply["possiblyRerunDetails"][0]["moreRuns"], reply["truncated"]) == ([], True, False)


def test_a_job_below_a_possible_one_is_rerun_again_after_it():
    ingest(write(0, "src"), write(1, "maybe", "src"), write(2, "maybe", job="other"))
    ingest(write(3, dataset("both", **REPLACES), "src", "maybe"))
    reply = impact(version_id("src"))
    assert (rerun(reply), rerun(reply, "possiblyRerun")) == (["both"], ["maybe", "both"])


def test_a_job_that_usually_adds_needs_a_full_refresh_even_if_its_bad_run_was_one():
    ingest(write(0, dataset("t", **ADDS)), write(1, "src"), write(2, dataset("t", **REPLACES), "src"))
    assert impact(version_id("src"))["rerunDetails"][0]["fullRefresh"]


def test_a_dropped_temporary_table_keeps_the_job_that_makes_it_on_the_list():
    ingest(captured("cases/temporary-tables.jsonl"))
    assert [job["name"] for job in impact(version_id("src"))["rerunDetails"]] == ["stage", "publish"]
    assert impact(version_id("src", 0))["rerun"] == []


def test_a_write_dated_in_the_future_has_replaced_nothing():
    ingest(write(0, "src"), write(1, "t", "src"), write(60 * 24 * 365 * 70, dataset("t", **REPLACES)))
    assert fates(impact(version_id("src"))) == {"t1": "current"}


def test_a_reader_that_has_not_ended_leaves_the_answer_incomplete():
    ingest(write(0, "src"), event("START", "r", "slow", 1, ["src"], ["out"]))
    assert impact(version_id("src"))["incomplete"] == ["running"]
    assert "No job is known to need a rerun.\n\nThese lists may be incomplete:" in output_of(
        "impact", version_id("src")
    )


def test_the_command_and_the_csv_mark_what_is_possible():
    ingest(captured("cases/unknown-write-mode.jsonl"))
    rows = csv.DictReader(io.StringIO(output_of("impact", "run:bad", "--format", "csv")))
    columns = ("run_id", "certain", "rerun_order", "possibly_rerun_order", "full_refresh")
    assert [",".join(row[column] for column in columns) for row in rows] == [
        "bad,true,1,,false",
        "add_eu,true,,1,true",
        ",false,,,",
        "report10,false,,2,false",
    ]
    text = output_of("impact", "run:bad")
    assert ("Possibly affected: 2" in text, "add_eu  (full refresh)" in text, "Nothing" in text) == (True, True, False)


def test_rerunning_one_date_repairs_that_date_alone():
    def nightly(minute, day, *inputs):
        return write(
            minute,
            dataset("t", partitions=[day]),
            *inputs,
            run_facets={"nominalTime": {"nominalStartTime": f"2026-03-{day}"}},
        )

    ingest(write(0, "src"), nightly(1, "03", "src"), nightly(2, "04", "src"), write(3, "src"), nightly(4, "05", "src"))
    ingest(write(5, "whole", "t"), write(5, "fifth", dataset("t", partitions=["05"])))
    before = impact(version_id("src", 0))
    assert fates(before) == {"t1": "current", "t2": "current", "whole5": "current"}
    assert before["rerunDetails"][0]["logicalDates"] == ["2026-03-03T00:00:00Z", "2026-03-04T00:00:00Z"]

    ingest(nightly(6, "03", "src"))
    after = impact(version_id("src", 0))
    assert fates(after) == {"t1": "replaced", "t2": "current", "whole5": "current"}
    assert after["rerunDetails"][0]["logicalDates"] == ["2026-03-04T00:00:00Z"]
    assert [found["partitions"] for found in after["affected"] if found["certain"]] == [["dt=03"], ["dt=04"], []]


def test_a_reader_of_a_snapshot_gets_only_the_partitions_that_it_names():
    def snapshot(label, day):
        return dataset("t", label=label, partitions=[day])

    ingest(write(0, snapshot("1", "03")), write(1, "other", snapshot("1", "02")), write(2, snapshot("2", "04")))
    ingest(write(3, "third", snapshot("2", "03")), write(3, "fourth", snapshot("2", "04")))
    assert set(fates(impact("dataset:db:t@1"))) == {"third3"}


@pytest.mark.parametrize("kind", ["view", "stream"])
def test_bad_data_passes_through_views_and_streams(kind):
    passing = (
        write(1, dataset("v", view=True), "src")
        if kind == "view"
        else write(1, "v", "src", job_facets=STREAMING) | {"eventType": "START"}
    )
    ingest(
        write(0, "src"),
        passing,
        write(2, "early", "v"),
        write(3, "src"),
        write(4, "bad", "v"),
        write(5, dataset("src", **REPLACES)),
        write(6, "late", "v"),
    )
    reply = impact(version_id("src", 1))
    assert set(fates(reply)) == {"v1", "bad4"}
    assert set(fates(reply, certain=False)) == (set() if kind == "view" else {"late6"})
    assert rerun(reply) == (["bad"] if kind == "view" else ["v", "bad"])


def test_a_run_with_no_logical_date_is_rerun_for_its_parents():
    ingest(event("START", "p", "dag", 0, run_facets={"nominalTime": {"nominalStartTime": at(-60)}}))
    ingest(write(0, "a"), write(1, "b", "a", parent=("p", "dag")))
    assert impact(version_id("a"))["rerunDetails"][0]["logicalDates"] == [at(-60)]


def test_a_mistyped_column_is_an_error_and_not_an_empty_list():
    ingest(write(0, dataset("a", columns=["price"])))
    assert impact("dataset:db:a", field="prise", status=404)["suggestions"] == ["datasetField:db:a:price"]


def test_links_say_whether_they_were_reported():
    ingest(write(0, dataset("a", label="1")), write(1, "b", dataset("a", label="1")), write(2, "c", "b"))
    links = [
        (found["sourceId"], found["provenance"], found["confidence"]) for found in impact(version_id("a"))["affected"]
    ]
    assert links == [(version_id("a"), "reported", 1), (version_id("b"), "inferred", 0.9)]


def test_a_run_reaches_its_outputs_and_is_itself_to_be_rerun():
    ingest(
        write(0, "a", job_facets={"ownership": {"owners": [{"name": "ops"}]}}),
        write(1, "b", "a"),
        run("x", "export", 2, 3, ["b"]),
    )
    reply = impact("run:a0")
    assert (fates(reply), rerun(reply)) == ({"a0": "current", "b1": "current"}, ["a", "b"])
    assert reply["affected"][0]["owners"] == ["ops"]
    assert reply["readers"] == [{"jobId": "job:etl:export", "runId": "x", "state": "COMPLETED", "certain": True}]


def test_a_dags_run_reaches_what_its_tasks_wrote():
    ingest(run("p", "dag", 0, 9), write(1, "z", parent=("p", "dag")), write(2, "a", "z", parent=("p", "dag")))
    reply = impact("run:p")
    assert (set(fates(reply)), rerun(reply)) == ({"z1", "a2"}, ["z", "a"])


def test_jobs_are_rerun_in_dependency_order_with_cycles_marked():
    ingest(
        write(0, "src"),
        write(1, dataset("z", **ADDS), "src"),
        write(2, "y", "z"),
        write(3, dataset("z", **ADDS), "y"),
        write(4, "a", "z", "src"),
    )
    for node_id in (version_id("src"), "run:src0"):
        details = impact(node_id)["rerunDetails"][-3:]
        assert [(job["name"], job["cycle"]) for job in details] == [("make z", 1), ("make y", 1), ("make a", None)]


def mapped(name, **sources):
    fields = {
        field: {"inputFields": [dict(zip(("namespace", "name", "field"), ("db", *source.split(".")), strict=True))]}
        for field, source in sources.items()
    }
    return dataset(name, columnLineage={"fields": fields})


@pytest.mark.parametrize("version", ["", "@latest"])
def test_a_column_reaches_only_what_it_feeds_or_might(version):
    ingest(write(0, dataset("a", columns="xy")), write(1, mapped("b", p="a.x", q="a.y"), "a"))
    ingest(
        write(2, mapped("from_p", r="b.p"), "b"), write(2, mapped("from_q", r="b.q"), "b"), write(2, "unmapped", "b")
    )
    reply = impact(f"datasetField:db:a:x{version}")
    assert {found["name"]: found["fields"] for found in reply["affected"]} == {
        "b": ["p"],
        "from_p": ["r"],
        "unmapped": None,
    }
    assert reply["affected"][-1]["confidence"] == 0.5
    assert impact(f"dataset:db:a{version}", field="x") == reply


@pytest.mark.parametrize("version", ["", "@latest"])
def test_a_dataset_named_only_in_column_lineage_is_followed_too(version):
    ingest(write(0, "a"), write(1, mapped("b", p="a.x", q="ghost.y")), write(2, "c", "b"))
    assert rerun(impact(f"dataset:db:a{version}")) == ["b", "c"]
    assert [found["fields"] for found in impact(f"datasetField:db:ghost:y{version}")["affected"]] == [["q"], None]


def test_a_plain_id_gives_what_depends_on_it_now():
    ingest(
        write(0, "retired", "a", job="j"),
        write(1, "retired", job="other"),
        write(2, "b", "a", "ref", job="j"),
        write(3, "c", "b"),
    )
    reply = impact("dataset:db:a")
    assert [(found["nodeId"], found["current"]) for found in reply["affected"]] == [
        ("dataset:db:b", True),
        ("dataset:db:c", True),
    ]
    assert rerun(reply) == rerun(impact("job:etl:j")) == ["j", "c"]


@pytest.mark.parametrize("node_id", ["dataset:db:t0", "dataset:db:t0@latest"])
def test_it_goes_however_far_and_says_when_it_was_cut(node_id):
    ingest(write(0, "t0"), [write(n, f"t{n}", f"t{n - 1}") for n in range(1, 40)])
    for params, count in [
        ({}, 39),
        ({"maxNodes": 39}, 39),
        ({"depth": 39}, 39),
        ({"maxNodes": 5}, 5),
        ({"depth": 3}, 3),
    ]:
        reply = impact(node_id, **params)
        assert (len(reply["affected"]), reply["truncated"]) == (count, count < 39)
        assert len(reply["datasets"]) == len(reply["rerun"]) == params.get("depth", 39)


def test_the_list_exports_as_csv_that_runs_no_formula(client):
    ingest(write(0, "a"), write(1, "=1+1", "a"))
    reply = client.get("/api/v1/impact", {"nodeId": version_id("a"), "format": "csv"}, headers={"Accept": "text/csv"})
    (row,) = csv.DictReader(io.StringIO(reply.content.decode()))
    assert (row["name"], row["current"], row["time"], row["rerun_order"]) == ("'=1+1", "true", at(1), "1")


def test_what_depends_on_a_dataset_now_keeps_to_exact_edges():
    def fed_by(name, source):
        return dataset(name, lineage={"inputs": [{"namespace": "db", "name": source, "type": "DATASET"}]})

    ingest(write(1, "a", "src"), write(2, "b", "src"))
    ingest(event("COMPLETE", "r", "both", 3, ["a", "b"], [fed_by("x", "a"), fed_by("y", "b")]))
    sources = {found["name"]: found["sourceId"] for found in impact("dataset:db:src")["affected"]}
    assert (sources["x"], sources["y"]) == ("dataset:db:a", "dataset:db:b")


def test_an_insert_in_the_sql_makes_the_report_certain():
    ingest(captured("cases/insert-into.jsonl"))
    reply = impact("run:bad")
    assert (fates(reply)["report10"], reply["rerunDetails"][-1]["name"], reply["possiblyRerun"]) == (
        "current",
        "report",
        [],
    )


def test_what_depends_on_a_dag_is_what_depends_on_its_tasks():
    ingest(run("d1", "dag", 0, 9), run("t1", "dag.load", 1, 2, [], ["a"], parent=("d1", "dag")))
    ingest(run("d2", "dag", 10, 11, outcome="FAIL"), run("u", "use", 3, 4, ["a"], ["b"]))
    assert [one["nodeId"] for one in get("impact", nodeId="job:etl:dag")["affected"]] == [
        "dataset:db:a",
        "dataset:db:b",
    ]


def test_the_csv_names_the_job_to_repair_first_and_whom_to_tell():
    exposure = {"exposures": [{"name": "board", "owner": {"name": "finance"}}]}
    owned = {"ownership": {"owners": [{"name": "ann"}]}}
    ingest(run("bad", "load", 0, 1, [], ["a"]))
    ingest(run("r", "use", 2, 3, ["a"], [dataset("b", dbt_exposures=exposure)], job_facets=owned))
    (row,) = csv.DictReader(io.StringIO(output_of("impact", "dataset:db:a@latest", "--format", "csv")))
    assert (row["repair_first"], row["exposures"], row["owners_to_tell"]) == (
        "job:etl:load",
        "exposure:board",
        "ann; finance",
    )
