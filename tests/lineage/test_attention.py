"""What needs attention."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.answers import get, version_id
from tests.support.events import STREAMING, at, captured, dataset, dataset_event, event, ingest, run

pytestmark = pytest.mark.django_db

DAY = 24 * 60
AFTER_THE_CAPTURES = 300 * DAY


def attention(minute=None):
    found = get("attention", **({} if minute is None else {"at": at(minute)}))
    return {kind: items for kind, items in found.items() if kind != "at" and items}


def test_a_recovered_failure_needs_none():
    ingest(captured("airflow.jsonl"))
    assert attention(AFTER_THE_CAPTURES) == {}


def test_a_task_and_its_dag_fail_as_one():
    ingest(captured("airflow-killed.jsonl"))
    assert [failure["jobId"] for failure in attention(AFTER_THE_CAPTURES)["failures"]] == [
        "job:bikeshop-airflow:workshop_nightly.extract_faults"
    ]


def test_dbts_third_build_has_a_failure_a_failed_test_and_an_earlier_schema_change():
    ingest(captured("dbt-duckdb.jsonl"))
    found = attention(AFTER_THE_CAPTURES)
    assert [failure["jobId"].split(".")[3] for failure in found["failures"]] == ["daily_revenue"]
    assert [(failed["nodeId"].split("@")[0][-11:], len(failed["tests"])) for failed in found["failedTests"]] == [
        ("rider_value", 1)
    ]
    assert [change["added"] for change in found["schemaChanges"]] == [["district"]]


def test_a_backfill_of_another_date_recovers_nothing():
    def dated(day):
        return {"run_facets": {"nominalTime": {"nominalStartTime": at(day * DAY)}}}

    ingest(
        run("bad", "j", 0, 1, outcome="FAIL", **dated(0)),
        run("old", "j", 2, 3, **dated(-5)),
        run("good", "j", 4, 5, **dated(0)),
    )
    assert [failure["nodeId"] for failure in attention(4)["failures"]] == ["run:bad"]
    assert attention() == {}


def test_a_dataset_is_overdue_against_its_own_interval_and_so_is_a_source():
    ingest([event("COMPLETE", f"d{day}", "j", day * DAY, [], ["daily"]) for day in range(5)])
    ingest([dataset_event(4 * DAY - hour * 60, dataset("hourly", label=str(hour))) for hour in range(5)])
    assert attention(4 * DAY + 90) == {}
    assert attention(5 * DAY)["overdue"] == [
        {"nodeId": version_id("hourly"), "usualIntervalSeconds": 3600, "silentSeconds": 86400}
    ]
    assert len(attention(7 * DAY)["overdue"]) == 2
    assert len(attention(600 * DAY)["overdue"]) == 2


def test_a_weekday_job_is_not_overdue_at_the_weekend():
    ingest([event("COMPLETE", f"d{day}", "j", day * DAY, [], ["t"]) for day in range(12) if day % 7 < 5])
    assert attention(14 * DAY) == {}
    assert "overdue" in attention(16 * DAY)


def test_a_live_store_is_judged_by_the_clock():
    for days_ago in range(5, 10):
        time = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
        ingest(event("COMPLETE", f"r{days_ago}", "j", 0, [], ["t"]) | {"eventTime": time})
    assert len(attention()["overdue"]) == 1


def test_a_sources_schema_change_is_noticed_by_its_reader_and_is_news_for_a_week():
    ingest(run("narrow", "other", 1, 2, [dataset("src", columns="x")]))
    ingest(run("r1", "j", 0, 1, [dataset("src", columns="xy")]), run("r2", "j", 5, 6, [dataset("src", columns="xz")]))
    assert attention(4) == attention(8 * DAY) == {}
    (change,) = attention()["schemaChanges"]
    assert (change["added"], change["removed"], change["noticedBy"]) == (["z"], ["y"], "run:r2")


def test_a_retried_backfill_hides_no_other_failure():
    def night(run_id, minute, day, outcome):
        nominal = {"nominalTime": {"nominalStartTime": at(day * DAY)}}
        return run(run_id, "j", minute, minute + 1, outcome=outcome, run_facets=nominal)

    ingest(night("today", 0, 0, "FAIL"), night("old", 2, -7, "FAIL"), night("again", 4, -7, "COMPLETE"))
    assert [failure["nodeId"] for failure in attention()["failures"]] == ["run:today"]


def test_an_event_from_the_far_future_does_not_move_the_present():
    ingest(event("FAIL", "bad", "j", 0), event("START", "odd", "k", 0) | {"eventTime": "2262-01-01"})
    assert [failure["nodeId"] for failure in attention()["failures"]] == ["run:bad"]


def test_a_streams_next_run_recovers_it_at_once():
    ingest(event("FAIL", "s1", "flow", 1, job_facets=STREAMING))
    ingest([event("RUNNING", "s2", "flow", minute, job_facets=STREAMING) for minute in (2, 20)])
    assert ("failures" in attention(1), attention(10)) == (True, {})
