import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.details import Details, checked, page, panel, run_ids, versions
from tests.support.events import (
    STREAMING,
    at,
    captured,
    dataset,
    dataset_event,
    event,
    ingest,
    job_event,
    needs_public_events,
    public,
    run,
)
from tests.support.pages import queries_of

pytestmark = pytest.mark.django_db

MARTS = "dataset:duckdb://bikeshop.duckdb:bikeshop.main_marts"
WARNING = "may have written"


def test_a_version_tells_its_place_its_run_and_its_exact_inputs(client):
    made = dataset(
        "out",
        label=9007199254740993,
        rows=3912,
        columns=["a"],
        link=("s3://lake", "/out", "LOCATION"),
        documentation={"description": "One row a day."},
        ownership={"owners": [{"name": "team:finance"}]},
        subset={"outputCondition": {"partitions": [{"dimensions": {"day": "2026-03-01"}}]}},
    )
    ingest(
        run("a1", "load", 0, 1, outputs=["a", dataset("b", label="7")]),
        run("b1", "build", 2, 3, outputs=["out"]),
        run("b2", "build", 4, 5, ["a", dataset("b", label="7"), "source"], [made], sql="select 1"),
        run("a2", "load", 6, 7, outputs=["a"]),
        run("b3", "build", 8, 9, outputs=["out"]),
    )
    version = versions("dataset:db:out")[1]
    shown = panel(client, version.id)
    assert shown.tabs == ["Details", "Schema 1", "Changes", "Impact", "SQL", "Facets"]
    for fact in (
        "out db · version 2 of 3 · 1 Mar 2026 00:05:00 UTC",
        f"Version {version.uuid} Copy Label 9007199254740993 Copy",
        "Owners team:finance Description One row a day.",
        "Row count 3,912 Partitions day=2026-03-01",
        "Also named /out s3://lake · symlink Names and rules",
        "Made by build Completed · 1 Mar 00:04 · 1 min · b2",
        f"a @{versions('dataset:db:a')[0].uuid[:8]} 1 Mar 00:01 · current when the run started",
        "b @7 1 Mar 00:01 · reported by the run",
        "initial · no write had been reported",
    ):
        assert fact in shown.text
    order = [shown.text.index(fact) for fact in ("Health", "Made by", "Owners", version.uuid, "Pin")]
    assert order == sorted(order)
    assert "version 1 of 3" in panel(client, "dataset:db:out", at=at(4)).text
    assert "had been reported by then" in panel(client, "dataset:db:out", at=at(1)).text
    assert panel(client, "dataset:db:a").tabs == ["Details", "Changes", "Impact", "Facets"]


def test_only_declared_inputs_and_read_partitions_count(client):
    def days(name, *numbers):
        return dataset(name, subset={"inputCondition": {"partitions": [{"identifier": f"d{n}"} for n in numbers]}})

    fed = dataset("out", lineage={"inputs": [{"namespace": "db", "name": "a"}]})
    ingest(run("w1", "w", 0, 1, outputs=[days("a", 1)]), run("w2", "w", 2, 3, outputs=[days("a", 2)]))
    ingest(run("r", "j", 4, 5, [days("a", 1, 2), "unrelated"], [fed, "other"]))
    text = panel(client, "dataset:db:out").text
    assert "unrelated" not in text
    assert "00:01 · current when the run started Read d1 a" in text
    assert "00:03 · current when the run started Read d2" in text


def test_the_failed_dbt_test_is_on_the_first_tab_of_its_version_only(client):
    ingest(captured("dbt-duckdb.jsonl"))
    _, second, third = versions(f"{MARTS}.rider_value")
    shown = panel(client, third.id)
    assert "failed on this version accepted_values" in shown.text
    assert "Tests 1 failed" in shown.tabs
    assert "Failed accepted_values" in panel(client, third.id, tab="tests").text
    assert "failed" not in panel(client, second.id).text
    assert ["Built from 2" in panel(client, v.id).text for v in versions(f"{MARTS}.fct_rentals")] == [
        True,
        False,
        False,
    ]


def test_unusual_versions_are_put_in_plain_words(client):
    ingest(
        run("r", "reader", 0, 1, ["source", dataset("foreign", label="41")], [dataset("view", view=True)]),
        event("START", "s", "flink", 0, ["source"], ["topic"], job_facets=STREAMING),
        dataset_event(5, dataset("gone", lifecycle="DROP")),
    )
    for name, words in {
        "source": "This is the initial version",
        "foreign": "No reported run wrote this version",
        "view": "This is a view",
        "topic": "A stream writes this version",
        "gone": "The dataset was dropped, as a dataset event reported",
    }.items():
        assert words in panel(client, f"dataset:db:{name}@latest").text


def test_a_view_at_a_time_shows_what_it_passed_on_then(client):
    ingest(run("w1", "w", 0, 1, outputs=["a"]), run("v", "v", 2, 3, ["a"], [dataset("view", view=True)]))
    ingest(run("w2", "w", 4, 5, outputs=["a"]))
    assert "00:01 · current when the run started" in panel(client, "dataset:db:view@latest").text
    assert "00:05 · current at that moment" in panel(client, "dataset:db:view@latest", at=at(6)).text


def test_an_uncertain_read_says_why(client):
    ingest(run("w1", "w", 0, 1, outputs=["a"]), run("w2", "w", 3, 4, outputs=["a", "b"]), run("r", "j", 2, 5, "ab"))
    text = panel(client, "run:r").text
    assert "00:01 · uncertain This version was the newest when the run started, but another was written" in text
    assert "00:04 · uncertain No version existed when the run started" in text


def test_a_failed_run_shows_its_attempts_error_parents_and_unwritten_outputs(client):
    facets = {
        "errorMessage": {"message": "disk full", "stackTrace": "at write()"},
        "nominalTime": {"nominalStartTime": "2026-02-28T00:00:00Z"},
    }
    options = {"outputs": ["out"], "outcome": "FAIL", "run_facets": facets, "parent": ("task", "dag.task")}
    ingest(run("r", "j", 1, 2, **options), run("r", "j", 3, 5, **options))
    ingest(run("task", "dag.task", 0, 6, parent=("ghost", "dag")))
    text = panel(client, "run:r").text
    for fact in (
        "Error disk full Stack trace at write()",
        "It may have written to out",
        "Logical date 28 Feb 2026",
        "Attempts 2 Failed · 1 Mar 2026 00:01:00 UTC · 1 min Failed · 1 Mar 2026 00:03:00 UTC · 2 min",
        "Outputs with no version written 1 out",
        "Part of dag Not reported · 1 Mar 00:00 · ghost dag.task Completed",
    ):
        assert fact in text
    assert "It is a placeholder" in panel(client, "run:ghost").text


def test_jobs_that_share_a_run_id_keep_their_own_state_and_datasets(client):
    ingest(run("r", "first", 0, 1, ["a"], ["b"]), run("r", "second", 0, 2, ["c"], ["d"], outcome="FAIL"))
    first, second = panel(client, "run:r").text.split("second State")
    assert "2 jobs sent events under this one run id" in first
    assert re.search("State Completed .* Inputs 1 a .* Outputs 1 b", first)
    assert re.match(" Failed .* Inputs 1 c .* no version written 1 d", second)


def test_a_dbt_model_shows_the_sql_of_its_children_in_order(client):
    events = captured("dbt-structured.jsonl")
    ingest(events)
    model = run_ids(events, "model.bikeshop.rider_value")[0]
    children = {
        e["run"]["runId"]: " ".join(e["job"]["facets"]["sql"]["query"].split())
        for e in sorted(events, key=lambda e: e["eventTime"])
        if f"run:{e['run']['facets'].get('parent', {}).get('run', {}).get('runId')}" == model
    }
    text = panel(client, model, tab="sql").text
    assert len(children) > 1
    for query in children.values():
        assert query in text
        text = text.partition(query)[2]


def test_airflow_tries_show_together_each_with_its_log(client):
    events = captured("airflow.jsonl")
    ingest(events)
    first, second, *next_night = run_ids(events, "publish_report")
    for number, node_id in enumerate((first, second), 1):
        shown = panel(client, node_id)
        assert "Tries of this task 2 Try 1 Failed" in shown.text
        assert (shown.link("Try 1"), shown.link("Try 2")) == (f"/graph?nodeId={first}", f"/graph?nodeId={second}")
        assert shown.link("Airflow log").endswith(f"/tasks/publish_report?try_number={number}")
    assert panel(client, next_night[0]).link("Try 2") == f"/graph?nodeId={next_night[1]}"
    assert "/tasks/create_tables?" in panel(client, run_ids(events, "create_tables.query.1")[0]).link("Airflow log")


@pytest.mark.parametrize("index_in", ["field", "log", None])
def test_mapped_tasks_are_not_tries(client, index_in):
    def task(run_id, minute, index, number, **options):
        where = {"field": {"map_index": index}, "log": {"log_url": f"http://af.example/log?map_index={index}"}}
        facets = {"airflow": {"taskInstance": {"try_number": number, **where.get(index_in, {})}}}
        return run(run_id, "dag.task", minute, minute + 1, parent=("dag", "dag"), run_facets=facets, **options)

    ingest(task("zero", 0, 0, 1), task("one", 0, 1, 1, outcome="FAIL"), task("again", 2, 1, 2))
    assert "Tries" not in panel(client, "run:zero").text
    assert panel(client, "run:again").link("Try 1") == ("/graph?nodeId=run:one" if index_in else None)


@needs_public_events
def test_a_spark_action_links_to_its_application(client):
    events = public("spark_dataproc_simple_producer_test_complete")
    ingest(events)
    shown = panel(client, run_ids(events, "default_t2")[0])
    assert shown.link("Spark history").startswith("http://dataproc-producer-test-m:18080/history/")
    assert shown.link("Spark UI").startswith("http://dataproc-producer-test-m.")


def test_only_web_addresses_become_links(client):
    facets = {
        "spark_applicationDetails": {"uiWebUrl": "javascript:alert(1)", "historyUrl": "HTTPS://spark.example/1"},
        "mine": {"jobUrl": "https://ci.example/7?a=1&b=2", "fileUrl": "file:///x", "_schemaURL": "https://s.example"},
    }
    code = {"sourceCodeLocation": {"url": "javascript:alert(2)"}}
    ingest(run("r", "j", 0, 1, run_facets=facets, job_facets=code))
    assert [link for link in panel(client, "run:r").links if not link[1].startswith("/")] == [
        ("Spark history", "HTTPS://spark.example/1"),
        ("mine: jobUrl", "https://ci.example/7?a=1&b=2"),
    ]
    linked = [href for url in panel(client, "run:r", tab="facets").facet_urls for _, href in Details(client, url).links]
    assert sorted(linked) == ["HTTPS://spark.example/1", "https://ci.example/7?a=1&b=2", "https://s.example"]


def test_an_open_run_is_silent_after_six_hours_or_twice_its_usual_length(client):
    ingest(event("START", "quick", "q", 1000, outputs=["a"]))
    ingest(run("before", "slow", 0, 300, outputs=["b"]), event("START", "slow", "slow", 1000, outputs=["b"]))
    recent = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    ingest(event("START", "recent", "r", 0, outputs=["c"]) | {"eventTime": recent})

    def warned(minutes):
        nodes = ("run:quick", "dataset:db:a", "run:slow", "dataset:db:b")
        return [WARNING in panel(client, node_id, at=at(1000 + minutes)).text for node_id in nodes]

    assert warned(359) == [False] * 4
    assert warned(361) == [True, True, False, False]
    assert warned(601) == [True] * 4
    assert "Silent for 6 h 1 min" in panel(client, "run:quick", at=at(1361)).text
    assert "Silent" in page(client, "job:etl:q").rows[0]
    assert "Silent" not in panel(client, "run:recent").text
    assert WARNING not in panel(client, "dataset:db:c").text


def test_a_failed_writer_casts_doubt_only_on_the_version_that_it_may_have_changed(client):
    ingest(
        run("1", "j", 0, 1, outputs=["out", "other"]),
        run("2", "j", 2, 3, outputs=["out"]),
        run("failed", "j", 4, 5, outputs=["out"], outcome="FAIL"),
        run("3", "j", 6, 7, outputs=["out"]),
    )
    assert [WARNING in panel(client, version.id).text for version in versions("dataset:db:out")] == [False, True, False]
    assert "j failed at 1 Mar 00:05" in panel(client, "dataset:db:out", at=at(5)).text
    assert WARNING not in panel(client, "dataset:db:out", at=at(4.5)).text
    assert WARNING not in panel(client, "dataset:db:other").text
    ingest(event("FAIL", "killed", "j", 9))
    assert WARNING in panel(client, "dataset:db:other").text
    assert "as other runs of its job did" in panel(client, "run:killed").text


def test_a_job_shows_what_it_was_at_the_time(client):
    ingest(run("1", "j", 0, 2, ["a"], sql="select 1"), run("2", "j", 4, 6, ["b"], sql="select 2", outcome="FAIL"))
    ingest(job_event("declared", 0, ["a"], sql="select 3", job_facets={"sourceCode": {"sourceCode": "print(4)"}}))
    then = panel(client, "job:etl:j", at=at(1)).text
    assert re.search("1 run · last .* Running .* Inputs 1 a", then)
    assert "Its last run failed" in panel(client, "job:etl:j").text
    assert "select 1" in panel(client, "job:etl:j", at=at(1), tab="sql").text
    assert "select 2" in panel(client, "job:etl:j@latest", tab="sql").text
    assert "Inputs 1 a" in panel(client, "job:etl:declared@latest").text
    assert "print(4)" in panel(client, "job:etl:declared", tab="code").text


def test_huge_facets_and_schemas_stay_out_of_a_slider_step(client):
    plan = {"plan": "x" * 25_000_000}
    wide = dataset("wide", columns=[f"c{n}" for n in range(2000)])
    ingest(event("COMPLETE", "r", "j", 1, [checked("a", ok=True)], [wide], run_facets={"spark.logicalPlan": plan}))
    for url in ("run:r", "run:r&tab=facets", "dataset:db:wide", "dataset:db:wide&tab=schema"):
        assert len(client.get(f"/panel?nodeId={url}").content) < (50_000 if "schema" in url else 20_000)
        assert not any("data FROM graphapp_block" in query for query in queries_of(client, f"/panel?nodeId={url}"))
    assert "the first 100 of 2,000" in panel(client, "dataset:db:wide", tab="schema").text
    assert page(client, "dataset:db:wide", tab="schema", q="c1999").rows == ["c1999 INT Trace Impact Edit"]

    listed = panel(client, "run:r", tab="facets")
    assert "spark.logicalPlan 23.8 MB" in listed.text
    assert 100_000 < len(client.get(listed.facet_urls[0]).content) < 110_000
    assert json.loads(client.get(f"{listed.facet_urls[0]}&download=1").content) == plan
