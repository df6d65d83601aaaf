"""Incidents: one cause with its symptoms, from the alarm to the all clear."""

import json

import pytest

from graphapp import models
from tests.support.access import token_client
from tests.support.answers import get, version_id
from tests.support.clock import set_clock
from tests.support.commands import output_of, run_command
from tests.support.core import rebuild
from tests.support.events import at, captured, dataset, ingest, run
from tests.support.incidents import (
    ADDS,
    DAY,
    build,
    causes,
    checked,
    failing,
    incidents,
    load,
    night,
    nights,
    only_incident,
    plan,
    report,
    step,
    table,
    told,
)
from tests.support.pages import HOSTILE

pytestmark = pytest.mark.django_db

BAD = 10 * DAY


@pytest.fixture
def bad_night():
    ingest(nights(), night(10, 100, passes=False))


def note(client, incident, action, text="", status=200):
    reply = client.post(f"/api/v1/incidents/{incident}/notes", {"action": action, "text": text}, "application/json")
    assert reply.status_code == status, reply.text
    return reply.json()


def test_a_bad_load_and_all_its_symptoms_are_one_incident(bad_night):
    assert incidents(BAD - 1, "all") == []
    found = only_incident(BAD + 60)
    assert (found["state"], found["cause"]["nodeId"], found["cause"]["certain"]) == ("open", version_id("raw"), True)
    assert list(map(told, found["symptoms"])) == [("row_count", "facts"), ("test_failed", "report")]
    assert [(one["name"], one["sourceId"]) for one in found["datasets"]] == [
        ("raw", None),
        ("facts", "dataset:db:raw"),
        ("report", "dataset:db:facts"),
    ]
    early = only_incident(BAD + 5)
    assert (early["id"], early["symptoms"], early["reach"]["datasets"]) == (found["id"], [], 1)
    rebuild()
    assert only_incident(BAD + 60) == found


def test_steps_tick_off_and_it_resolves_only_when_no_bad_row_is_left(bad_night):
    due = only_incident(BAD + 60)
    assert plan(due) == [("load", "due"), ("build", "due"), ("report", "due"), ("check", "due")]
    assert [one["fullRefresh"] for one in due["plan"]["steps"]] == [False, True, False, False]
    ingest(build(BAD + 70, refresh=True), load(BAD + 80), build(BAD + 90), report(BAD + 100))
    assert plan(only_incident(BAD + 75))[:2] == [("load", "due"), ("build", "too_early")]
    in_vain = only_incident(BAD + 110)
    assert plan(in_vain) == [("load", "done"), ("build", "due"), ("report", "too_early"), ("check", "done")]
    assert in_vain["plan"]["steps"][1]["note"].startswith("It has run since, and the bad rows are still there.")
    assert in_vain["reach"] == {"datasets": 3, "stillBad": 2, "waiting": 0}
    ingest(build(BAD + 120, 11_000, refresh=True), report(BAD + 130))
    assert only_incident(BAD + 125)["id"] == due["id"]
    ended = only_incident(BAD + 140, "all")
    assert (ended["state"], ended["resolvedAt"], ended["resolution"]["certain"]) == ("resolved", at(BAD + 131), True)
    assert {state for _, state in plan(ended)} == {"done"}


def test_a_bad_version_is_compared_with_the_last_good_one(bad_night):
    good = version_id("report", 9)
    ingest(report(BAD + 40, passes=False))
    retried = get("diff", to="dataset:db:report")
    assert (retried["baseline"], retried["from"]["nodeId"]) == ("last_good", good)
    assert retried["changes"][0]["nodeId"] == version_id("raw", 10)
    assert get("diff", to="dataset:db:report", baseline="previous")["from"]["nodeId"] == version_id("report", 10)
    assert get("diff", to=f"run:report-{BAD + 40}")["from"]["nodeId"] == f"run:report-{9 * DAY + 20}"
    ingest(night(11, passes=False))
    next_day = get("diff", to="dataset:db:report")
    assert next_day["from"]["nodeId"] == good
    first = next_day["changes"][0]
    assert (first["kind"], first["nodeId"]) == ("volume_changed", version_id("raw", 10))
    assert get("diff", to=good)["baseline"] == "previous"


def test_a_new_fault_below_an_old_one_is_an_incident_of_its_own():
    ingest(nights(), night(10, 100), nights(range(11, 14)), load(14 * DAY), build(14 * DAY + 10, 20))
    assert causes(14 * DAY + 15) == [("row_count", "raw"), ("row_count", "facts")]


def test_neither_a_rerun_from_the_same_input_nor_another_partition_clears_a_failed_test():
    def write(minute, day, **outcome):
        written = checked("days", partitions=[day], **outcome) if outcome else dataset("days", partitions=[day])
        return step("build", minute, ["raw"], [written | {"facets": written["facets"] | table("")["facets"]}])

    ingest(
        load(0), write(5, "03", passes=False), write(10, "03"), load(15), write(20, "02", passes=True), write(25, "03")
    )
    assert [causes(minute) for minute in (7, 12, 22, 27)] == [[("test_failed", "days")]] * 3 + [[]]
    assert [len(get("attention", at=at(minute))["failedTests"]) for minute in (12, 22, 27)] == [1, 1, 0]


def test_a_bad_partition_spoils_only_what_was_read_from_it():
    def day(minute, partition, rows=1000):
        source, copy = (table(name, rows, partitions=[partition]) for name in ("days", "copy"))
        return step("load", minute, [], [source]) + step("copy", minute + 5, [source], [copy | {"outputFacets": {}}])

    ingest(*(day(number * DAY, str(number), 10 if number == 9 else 1000) for number in range(11)))
    ingest(day(BAD + 30, "3"), day(BAD + 60, "9"))
    assert [incidents(minute)[0]["reach"]["stillBad"] for minute in (BAD + 50, BAD + 62)] == [2, 1]
    assert only_incident(BAD + 70, "all")["resolvedAt"] == at(BAD + 66)


def test_a_view_is_bad_for_as_long_as_what_it_reads_is():
    ingest(step("define", -5, ["raw"], [dataset("shown", view=True)]), *(load(day * DAY) for day in range(10)))
    ingest(load(BAD, 10), step("use", BAD + 5, ["shown"], [table("out")]), load(BAD + 10))
    found = only_incident(BAD + 20)
    assert [(one["name"], one["bad"]) for one in found["datasets"]] == [("raw", False), ("shown", False), ("out", True)]
    assert plan(found) == [("load", "done"), ("use", "due")]


def test_a_write_of_unknown_mode_resolves_it_only_probably_and_a_declaration_reopens_it(client):
    ingest(*(step("load", day * DAY, [], [dataset("log", rows=9 if day == 9 else 900)]) for day in range(11)))
    ending = only_incident(BAD + 5, "resolved")["resolution"]
    assert not ending["certain"]
    assert "The writes to log did not say" in ending["reason"]
    client.put("/api/v1/write-modes?nodeId=dataset:db:log&mode=append")
    assert causes(BAD + 5) == [("row_count", "log")]


def test_a_change_of_sql_is_the_guessed_cause_of_what_fails_on_two_branches_below():
    def day(minute, sql, passes):
        events = step("clean", minute, ["src"], [table("clean")], sql=sql)
        events += step("join", minute + 2, ["clean"], [table("joined")])
        for name in ("left", "right"):
            events += step(name, minute + 4, ["joined"], [table(name)])
            events += step(f"check_{name}", minute + 6, [checked(name, passes=passes)])
        return events

    ingest(day(0, "select a from src", True), day(60, "select a from src where a > 9", False))
    found = only_incident(70)
    assert (told(found["cause"]), found["cause"]["certain"], found["symptomCount"]) == (
        ("sql_changed", "clean"),
        False,
        2,
    )
    assert [job for job, _ in plan(found)] == ["clean", "join", "left", "check_left", "right", "check_right"]
    ingest(day(80, "select a from src", True))
    assert plan(only_incident(83))[:3] == [("clean", "done"), ("join", "done"), ("left", "due")]
    assert only_incident(90, "all")["state"] == "resolved"


def test_a_lost_column_explains_a_failure_but_not_one_that_is_about_access():
    def day(minute, columns, *outcomes):
        readers = (step(job, minute + 5, ["raw"], [table(job)], **one) for job, one in zip("ab", outcomes, strict=True))
        return load(minute, columns=columns), *readers

    ingest(*day(0, "xy", {}, {}), *day(60, "x", failing("no such column: y"), failing("Access Denied")))
    assert sorted((told(one["cause"]), list(map(told, one["symptoms"]))) for one in incidents(70)) == [
        (("run_failed", "b"), []),
        (("schema_changed", "raw"), [("run_failed", "a")]),
    ]


def test_a_failure_explains_the_lateness_below_it_and_is_told_by_its_exception():
    trace = "Traceback (most recent call last):\n  File \"load.py\", line 3\n    go()\nKeyError: 'id'"
    ingest(nights(range(24)), step("load", 24 * DAY, **failing(trace)), step("other", 24 * DAY + 200))
    found = only_incident(25 * DAY - 60)
    assert found["cause"]["summary"] == "load failed: KeyError: 'id'"
    assert list(map(told, found["symptoms"])) == [("late", "raw"), ("late", "facts"), ("late", "report")]
    assert (found["reach"]["waiting"], [job for job, _ in plan(found)]) == (3, ["load", "build", "report"])


def test_all_that_is_late_while_no_event_arrives_is_one_incident():
    ingest(*(step(name, day * DAY + minute, [], [name]) for day in range(5) for minute, name in enumerate("abc")))
    found = only_incident(9 * DAY)
    assert found["cause"]["summary"].startswith("Events stopped arriving. a had no new version for")
    assert (found["symptomCount"], found["cause"]["certain"]) == (2, False)
    ingest(step("other", 5 * DAY + 60))
    assert sorted(causes(9 * DAY)) == [("late", name) for name in "abc"]


@pytest.mark.parametrize("case", ["dbt-four-builds", "dbt-four-builds-structured"])
def test_a_dbt_failure_is_told_once(case):
    events = captured(f"cases/{case}.jsonl")
    ingest(events)
    broken = max(one["eventTime"] for one in events if one["eventType"] == "FAIL")
    (found,) = get("incidents", at=broken, state="open")["incidents"]
    assert [one["kind"] for one in (found["cause"], *found["symptoms"])].count("run_failed") == 1


def test_a_link_still_works_once_a_cause_further_upstream_comes_to_light(monkeypatch):
    set_clock(monkeypatch, at(BAD + 15))
    ingest(nights(), build(BAD + 10, 100))
    first = only_incident(BAD + 15)["id"]
    ingest(load(BAD, 100))
    found = get(f"incidents/{first}", at=at(BAD + 15))
    assert (told(found["cause"]), found["id"] != first) == (("row_count", "raw"), True)
    get(f"incidents/{first}", 404, at=at(BAD - 5))


def test_people_acknowledge_comment_and_resolve_and_the_same_trouble_reopens_it(client, monkeypatch, bad_night):
    set_clock(monkeypatch, at(BAD + 60))
    incident = only_incident(BAD + 60)["id"]
    assert note(client, incident, "acknowledge")["state"] == "acknowledged"
    assert "Say why" in note(client, incident, "resolve", " ", 400)["message"]
    note(client, incident, "comment", "asking the vendor")
    set_clock(monkeypatch, at(BAD + 90))
    ended = note(client, incident, "resolve", "a bank holiday")
    assert ended["resolution"] == {"by": "local", "reason": "a bank holiday", "certain": True}
    assert [one["text"] for one in ended["timeline"] if one["by"]] == [
        "Acknowledged",
        "asking the vendor",
        "Resolved: a bank holiday",
    ]
    assert not any(get("attention")[topic] for topic in ("anomalies", "failedTests"))
    rebuild()
    assert [only_incident(BAD + minute, "all")["state"] for minute in (50, 70, 100)] == [
        "open",
        "acknowledged",
        "resolved",
    ]
    assert note(client, incident, "reopen")["state"] == "open"
    note(client, incident, "resolve", "really")
    ingest(load(11 * DAY, 100))
    assert only_incident(11 * DAY + 5)["id"] == incident
    assert models.AuditEntry.objects.filter(subject=incident).count() == 5


def test_marking_a_version_as_bad_opens_an_incident_that_follows_its_data(client, monkeypatch):
    set_clock(monkeypatch, at(DAY + 60))
    ingest(nights(range(2)))
    verdict = f"/api/v1/verdicts?nodeId={version_id('raw', 0)}"
    opened = client.put(f"{verdict}&verdict=bad&reason=wrong prices").json()["incidentId"]
    found = get(f"incidents/{opened}")
    assert (told(found["cause"]), found["cause"]["evidence"][0]) == (
        ("marked_bad", "raw"),
        "local marked it: wrong prices",
    )
    assert [one["name"] for one in found["datasets"] if one["bad"]] == ["facts", "report"]
    assert incidents(DAY + 50, "all") == []
    client.delete(verdict)
    assert get("incidents")["incidents"] == []
    assert client.put("/api/v1/verdicts?nodeId=dataset:db:raw&verdict=bad").status_code == 400


def test_a_team_learns_that_its_tables_are_bad_but_not_from_what(settings, monkeypatch):
    set_clock(monkeypatch, at(BAD + 60))
    for day in range(11):
        source = table("covert", 9 if day == 10 else 900) | {"namespace": "hr"}
        ingest(step("load", day * DAY, [], [source]), step("copy", day * DAY + 5, [source], [table("ours")]))
    settings.LINEAGE_AUTH = "required"
    admin, team = token_client("admin"), token_client("write", "db", ("etl", "copy"))
    (seen,) = team.get("/api/v1/incidents").json()["incidents"]
    assert (seen["cause"]["summary"], seen["reach"]["datasets"]) == ("ours was built from bad data", 1)
    note(admin, seen["id"], "comment", "covert matters")
    note(team, seen["id"], "acknowledge")
    note(team, seen["id"], "resolve", "not ours", 403)
    assert admin.get(f"/api/v1/incidents/{seen['id']}").json()["state"] == "acknowledged"
    for address in (
        f"/api/v1/incidents/{seen['id']}",
        seen["url"],
        "/",
        "/attention",
        "/api/v1/diff?to=dataset:db:ours",
    ):
        assert "covert" not in (reply := team.get(address)).text
        assert reply.status_code == 200
    assert token_client("read", "elsewhere").get(seen["url"]).status_code == 404


def by(integration, job_type, **facets):
    return {"jobType": {"integration": integration, "jobType": job_type, "processingType": "BATCH"}, **facets}


def commands(incident):
    return [one["command"] for one in incident["plan"]["commands"]]


@pytest.mark.parametrize(("setting", "flag"), [(None, " --full-refresh"), (False, "")])
def test_dbt_gets_one_selection_and_a_model_that_refuses_a_refresh_is_named(client, setting, flag):
    def model(name, minute, source, **config):
        facets = by("DBT", "MODEL", dbt_node={"unique_id": f"model.shop.{name}"})
        return step(
            f"db.shop.{name}", minute, [source], [dataset(name, dbt_model={"config": config})], job_facets=facets
        )

    ingest(load(0), model("stg", 2, "raw", materialized="view"), model("sums", 8, "fct", materialized="table"))
    ingest(model("fct", 5, "stg", materialized="incremental", incremental={"full_refresh": setting}))
    opened = client.put("/api/v1/verdicts?nodeId=dataset:db:raw@latest&verdict=bad").json()["incidentId"]
    found = get(f"incidents/{opened}")
    assert commands(found) == [f"dbt-ol build --select fct sums{flag}"]
    assert ("sets full_refresh to false" in found["plan"]["steps"][1]["note"]) == (setting is False)


@pytest.mark.parametrize(("version", "pattern"), [("3.1.8", "load"), ("2.10.5", "'^load$' --yes")])
def test_airflow_clears_the_run_of_the_bad_date_which_replaces_its_own_rows(version, pattern):
    def task(minute, day, rows):
        facets = {"nominalTime": {"nominalStartTime": at(day * DAY)}, "processing_engine": {"version": version}}
        sql = f"delete from raw where day = {day} * 0; insert into raw select 1"
        options = {"run_facets": facets, "job_facets": by("AIRFLOW", "TASK"), "sql": sql.replace(str(day), "1")}
        return step("nightly.load", minute, [], [dataset("raw", rows=rows, **ADDS)], **options)

    ingest(*(task(day * DAY, day, 9 if day == 9 else 900) for day in range(11)), task(BAD + 30, 3, 900))
    dates = f"--start-date {at(9 * DAY)} --end-date {at(9 * DAY)}"
    assert commands(only_incident(BAD + 40)) == [f"airflow tasks clear nightly --task-regex {pattern} {dates}"]
    ingest(task(BAD + 60, 9, 900))
    assert incidents(BAD + 70) == []


def test_a_hostile_name_gets_no_command_and_stays_text_in_the_post_mortem(client):
    ingest(run("r", f"dag.$(rm x) {HOSTILE} @here", 0, 1, job_facets=by("AIRFLOW", "TASK"), **failing("[a](b) <b>")))
    found = only_incident(5)
    assert commands(found) == []
    text = client.get(f"/api/v1/incidents/{found['id']}?format=markdown").text
    assert r"\<img src=x" in text
    assert r"\[a\](b) \<b\>" in text
    assert "@here" not in text


def test_the_command_prints_what_the_api_gives(bad_night):
    when = ("--at", at(BAD + 60))
    listed = json.loads(output_of("incidents", *when, "--format", "json"))
    assert listed == get("incidents", at=at(BAD + 60), state="unresolved")
    assert "cause: raw got 100 rows" in output_of("incidents", *when)
    incident = listed["incidents"][0]["id"]
    assert "2. due   Rebuild facts whole." in output_of("incidents", incident, *when)
    assert "2. [ ] Rebuild facts whole." in output_of("incidents", incident, *when, "--format", "markdown")
    assert output_of("incidents", "--at", at(0)) == "No unresolved incident.\n"
    assert "There is no incident 'nope'" in run_command("incidents", "nope").stderr


def test_the_list_is_ranked_by_reach_filtered_and_paged(bad_night):
    ingest(step("lone", BAD + 40, **failing("boom")))
    assert causes(BAD + 60) == [("row_count", "raw"), ("run_failed", "lone")]
    page = get("incidents", at=at(BAD + 60), limit=1, offset=1)
    assert (page["totalCount"], [one["cause"]["name"] for one in page["incidents"]]) == (2, ["lone"])
    assert [one["cause"]["name"] for one in incidents(BAD + 60, nodeId="dataset:db:facts")] == ["raw"]
    get("incidents", 400, state="gone")


def test_a_prune_keeps_an_open_incident_whole(monkeypatch):
    ingest(nights(), night(10, 100), nights(range(11, 30)))
    set_clock(monkeypatch, at(29 * DAY + 60))
    before = only_incident(29 * DAY + 60)
    output_of("prune", "--older-than", at(25 * DAY))
    after = only_incident(29 * DAY + 60)
    assert (after["id"], after["cause"], after["datasets"]) == (before["id"], before["cause"], before["datasets"])


def test_what_failed_is_run_again_with_what_it_kept_from_running_and_missed_dates_are_backfilled():
    def task(name, day, minute, **options):
        facets = {"nominalTime": {"nominalStartTime": at(day * DAY)}}
        return step(
            name, day * DAY + minute, [], [name], run_facets=facets, job_facets=by("AIRFLOW", "TASK"), **options
        )

    ingest(
        *(task(name, day, 5) for day in range(5) for name in ("a.copy", "b.copy")), task("a.copy", 5, 5, outcome="FAIL")
    )
    ingest(step("model.shop.sums", 6 * DAY, job_facets=by("DBT", "MODEL"), outcome="FAIL"))
    found = [commands(get(f"incidents/{one['id']}", at=at(9 * DAY))) for one in incidents(9 * DAY)]
    dates = f"--start-date {at(5 * DAY)} --end-date {at(5 * DAY)}"
    assert sorted(found) == [
        [f"airflow backfill create --dag-id b --from-date {at(4 * DAY + 1 / 60)} --to-date {at(9 * DAY)}"],
        [f"airflow tasks clear a --task-regex copy --downstream {dates}"],
        ["dbt-ol --consume-structured-logs build --select sums+"],
    ]
