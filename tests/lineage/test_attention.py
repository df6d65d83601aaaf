"""What needs attention."""

import copy
import html
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest

from graphapp import models
from tests.support.access import token_client
from tests.support.answers import Graph, get, job_of, version_id
from tests.support.clock import set_clock
from tests.support.commands import output_of
from tests.support.core import rebuild
from tests.support.events import STREAMING, at, captured, dataset, dataset_event, event, ingest, run
from tests.support.pages import Page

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


def listed(topic, time=None):
    return [entry["nodeId"] for entry in get("attention", **({"at": time} if time else {}))[topic]]


def dismissal(topic, node_id):
    return f"/api/v1/attention/dismissals?{urlencode({'topic': topic, 'nodeId': node_id})}"


def test_an_old_failure_stays_until_it_is_dismissed_and_a_new_one_is_listed_again(client):
    ingest(captured("cases/old-failure.jsonl"))
    assert listed("failures", "2026-12-10T02:00:00Z") == listed("failures") == ["run:broken"]
    assert client.put(dismissal("failures", "run:broken")).json()["dismissed"] is True
    rebuild()
    assert (listed("failures"), listed("dismissed")) == ([], ["run:broken"])
    assert client.delete(dismissal("failures", "run:broken")).json()["dismissed"] is False
    assert listed("failures") == ["run:broken"]
    client.put(dismissal("failures", "run:broken"))
    actions = models.AuditEntry.objects.filter(subject="run:broken (failures)").order_by("id")
    assert [entry.action for entry in actions] == ["dismiss trouble", "restore trouble", "dismiss trouble"]
    ingest(event("FAIL", "again", "monthly", 280 * DAY))
    assert (listed("failures"), listed("dismissed")) == (["run:again"], [])
    assert client.put(dismissal("failures", "run:other")).status_code == 404
    assert client.put(dismissal("moods", "run:again")).status_code == 400


def test_the_page_dismisses_and_restores(client):
    ingest(captured("cases/two-unnamed-tests.jsonl"))
    assert listed("failedTests") == [version_id("accounts")]
    address = html.unescape(re.search(r'action="(/attention[^"]+)"', client.get("/attention").content.decode())[1])
    client.post(address)
    home = Page(client, "/attention")
    assert "Nothing needs attention." in home.text
    assert "Nothing needs attention." in Page(client, "/").text
    assert "Test failed accounts db 1 test failed" in Page(client, home.link("1 dismissed")).text
    client.post(address, {"restore": ""})
    assert "Test failed accounts" in Page(client, "/attention").text


def test_dismissing_takes_the_write_role_for_what_is_in_trouble(settings):
    ingest(event("FAIL", "bad", "j", 0))
    settings.LINEAGE_AUTH = "required"
    callers = [("read", "etl"), ("write", "hr"), ("write", "etl")]
    statuses = [token_client(*caller).put(dismissal("failures", "run:bad")).status_code for caller in callers]
    assert statuses == [403, 404, 200]
    assert token_client("read", "hr").get("/api/v1/attention").json()["dismissed"] == []


def test_a_stream_is_silent_once_it_misses_several_reports_and_until_its_next_run():
    ingest(captured("cases/flink-goes-silent.jsonl"))
    assert listed("silent", "2027-01-01T04:45:00Z") == []
    (silent,) = get("attention", at="2027-01-01T06:31:00Z")["silent"]
    assert (silent["jobId"], silent["streaming"], silent["silentSeconds"]) == ("job:jobs:sink", True, 9000)
    assert "silent   job:jobs:sink" in output_of("attention", "--at", "2028-01-01")
    again = event("START", "again", "sink", 0, job_facets=STREAMING) | {"eventTime": "2027-01-01T07:00:00Z"}
    again["job"]["namespace"] = "jobs"
    ingest(again)
    assert listed("silent", "2027-01-01T07:01:00Z") == []


def test_a_batch_run_is_silent_after_six_hours_or_soon_after_its_parent_ends():
    ingest(event("START", "alone", "export", 0), run("dag", "nightly", 0, 20))
    ingest(event("START", "task", "nightly.copy", 1, parent=("dag", "nightly")))
    assert attention(19) == {}
    assert [(one["nodeId"], one["parentEnded"]) for one in attention(30)["silent"]] == [("run:task", True)]
    assert listed("silent", at(7 * 60)) == ["run:task", "run:alone"]
    ingest(run("next", "export", DAY, DAY + 1))
    assert listed("silent") == ["run:task"]


def test_only_its_own_retry_or_a_later_dag_run_mends_an_index_of_a_mapped_task():
    events = captured("cases/airflow-mapped-task.jsonl")
    ingest(events)
    assert listed("failures") == ["run:index0"]
    retry = copy.deepcopy(next(one for one in events if one["run"]["runId"] == "index0"))
    retry["run"]["runId"] = "retry"
    ingest(retry | {"eventType": "COMPLETE", "eventTime": "2026-12-10T01:10:00Z"})
    assert "run:index0" not in listed("failures")


def test_an_event_from_the_future_is_warned_of_and_counts_from_its_time_on(client, monkeypatch):
    set_clock(monkeypatch, "2026-12-11T00:00:00Z")
    report = ingest(captured("cases/clock-in-the-future.jsonl"))
    assert [warning.field for warning in report.warnings] == ["eventTime"] * 2
    assert "lies in the future" in Page(client, "/events").text

    def now():
        latest = Graph("dataset:db:a@latest", "upstream", depth=0).nodes
        stale = Page(client, "/datasets?stale=on").names
        return set(latest), job_of("load")["latestRun"]["id"], Graph("dataset:db:a", "upstream").inputs("load"), stale

    assert now() == ({"a@today"}, "today", {"src"}, [])
    assert get("timeline/stop", nodeId="dataset:db:a")["stop"]["nodeId"] == version_id("a", 0)
    assert "job:etl:use" in str(get("impact", nodeId="dataset:db:a@latest")["rerun"])
    set_clock(monkeypatch, "2099-01-01T02:00:00Z")
    assert now() == ({"a@future"}, "future", {"other"}, ["b"])


def test_a_clock_that_is_a_little_ahead_is_no_trouble(monkeypatch):
    set_clock(monkeypatch, at(0))
    assert ingest(run("r", "j", 1, 2, [], ["t"])).warnings == []
    assert set(Graph("dataset:db:t@latest", depth=0).nodes) == {"t@r"}


def test_a_prune_spares_trouble_until_it_is_dismissed(client):
    ingest(captured("cases/old-failure.jsonl"))
    output_of("prune", "--older-than", "2026-12-01")
    assert listed("failures") == ["run:broken"]
    client.put(dismissal("failures", "run:broken"))
    output_of("prune", "--older-than", "2026-12-01")
    get("jobs/runs/broken", 404)


@pytest.mark.parametrize("case", ["dbt-four-builds", "dbt-four-builds-structured"])
def test_neither_a_skipped_test_nor_a_models_statement_is_a_failure_of_its_own(case):
    events = captured(f"cases/{case}.jsonl")
    ingest(events)
    broken = max(one["eventTime"] for one in events if one["eventType"] == "FAIL")
    assert [one["jobId"].rpartition(".")[2] for one in get("attention", at=broken)["failures"]] == ["stg"]
    assert listed("failures", max(one["eventTime"] for one in events)) == []
