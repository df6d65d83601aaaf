"""The slider's routes: stops, attempts, buckets, and moves among them."""

import random

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from tests.support.events import STREAMING, at, captured, dataset, dataset_event, event, ingest, job_event, run

pytestmark = pytest.mark.django_db

ORDERS = "dataset:db:orders"
LOAD = "job:etl:load"


@pytest.fixture
def ask(client):
    def get(route="", node_id=ORDERS, status=200, **parameters):
        reply = client.get(f"/api/v1/timeline{route}", {"nodeId": node_id, **parameters})
        assert reply.status_code == status, reply.content
        return reply.json()

    return get


def load(run_id, end, *, sql=None, outcome="COMPLETE", **facts):
    start = None if end is None else end - 1
    return run(run_id, "load", start, end, [], [dataset("orders", **facts)], sql=sql, outcome=outcome)


def column(items, name):
    return [item[name] for item in items]


def test_a_stop_tells_of_its_version_and_run(ask):
    nominal = {"nominalTime": {"nominalStartTime": at(-1440)}}
    written = [dataset("orders", label="s1", rows=42)]
    started = event("START", "r1", "load", 0, [], written, run_facets=nominal)
    ingest(started, event("COMPLETE", "r1", "load", 0) | {"eventTime": "2026-03-01T00:02:00.000007Z"})
    (stop,) = ask()["stops"]
    assert ask("/stop", f"{ORDERS}@s1")["nodeId"] == stop.pop("nodeId")
    assert stop == {
        "time": "2026-03-01T00:02:00.000007Z",
        "position": 1,
        "initial": False,
        "label": "s1",
        "runId": "r1",
        "state": "COMPLETED",
        "rowCount": 42,
        "endedAt": None,
        "durationMs": 120_000,
        "logicalDate": at(-1440),
        "partition": None,
        "operation": None,
        "commitSeq": None,
        "partitionCount": 0,
        "schemaChanged": None,
        "sqlChanged": None,
    }


def test_the_initial_version_comes_first_and_undated_ones_do_not_stretch_time(ask):
    ingest(load("late", 30), load("early", 20), run("reader", "report", 1, 2, ["orders"]))
    timeline = ask()
    assert column(timeline["stops"], "initial") == [True, False, False]
    assert column(timeline["stops"], "time") == [None, at(20), at(30)]
    assert column(ask(**{"from": at(0)})["stops"], "position") == [2, 3]

    ingest(load("undated", None))
    timeline = ask()
    assert column(timeline["stops"], "runId") == ["undated", "early", "late"]
    assert (timeline["stops"][0]["time"], timeline["first"], timeline["last"]) == (None, at(20), at(30))
    assert [(bucket["from"], bucket["count"]) for bucket in ask(limit=2)["buckets"]] == [(None, 1), (at(20), 2)]


def test_a_history_without_stops_spans_the_events_that_name_it(ask):
    ingest(job_event("load", 5, [], ["orders"]), job_event("load", 9, [], ["orders"]))
    for node_id in (ORDERS, LOAD):
        timeline = ask("", node_id)
        assert (timeline["total"], timeline["stops"], timeline["first"], timeline["last"]) == (0, [], at(5), at(9))
        assert ask("/stop", node_id)["stop"] is None


def test_what_is_not_reported_is_unknown_and_not_a_change(ask):
    ingest(
        load("a", 10, columns=["id"], sql="select 1"),
        load("b", 20),
        load("c", 30, columns=["id"], sql="select id from t"),
        load("d", 40),
        load("e", 50, columns=["id", "total"], sql="select id from t"),
    )
    for node_id in (ORDERS, LOAD):
        stops = ask("", node_id)["stops"]
        assert column(stops, "schemaChanged") == [None, None, False, None, True]
        assert column(stops, "sqlChanged") == [None, None, True, None, False]
    assert column(ask(**{"from": at(45)})["stops"], "schemaChanged") == [True]


def test_a_run_without_sql_is_compared_by_its_children_in_order(ask):
    first, second = "select a from t", "select b from u"
    for index, queries in enumerate([(first, second), (first, second), (second, first), (second,)]):
        end, parent = 10 * (index + 1), (f"r{index}", "load")
        ingest(load(parent[0], end, outcome="FAIL" if index == 3 else "COMPLETE"))
        for place, query in enumerate(queries):
            ingest(run(f"r{index}.{9 - place}", "query", end - 0.9 + place / 10, end, sql=query, parent=parent))
        ingest(run(f"r{index}.other", "copy", end, end, ["x"], sql=f"select c{index} from x", parent=parent))
    assert column(ask()["stops"], "sqlChanged") == [None, False, True]
    assert column(ask("", LOAD)["stops"], "sqlChanged") == [None, False, True, None]


@pytest.mark.parametrize("page", [1, 200])
def test_the_marks_and_the_diff_agree_on_dates_and_on_housekeeping(ask, client, tune, page):
    tune(timeline_reports_at_once=page)
    for day in range(1, 8):
        work = f"select 1 where day = '2026-03-0{day}' and born > '{2024 if day < 4 else 2025}-01-01'"
        minute, statements = 1440 * day, ["begin", work, "commit"] if day % 2 else [work]
        ingest(load(f"r{day}", minute))
        for place, query in enumerate(statements):
            ingest(
                run(
                    f"r{day}.{place}", "query", minute - 0.9 + place / 10, minute, sql=query, parent=(f"r{day}", "load")
                )
            )
    stops = ask()["stops"]
    diffs = [client.get("/api/v1/diff", {"to": stop["nodeId"]}).json()["changes"] for stop in stops[1:]]
    assert column(stops, "sqlChanged")[1:] == list(map(bool, diffs)) == [False, False, True, False, False, False]
    for index, stop in enumerate(stops):
        for direction, is_ahead in (("next", index < 3), ("previous", index > 3)):
            found = ask("/nearest", stop["nodeId"], kind="change", direction=direction)["found"]
            assert (found and found["nodeId"]) == (stops[3]["nodeId"] if is_ahead else None)


def test_captured_dbt_events_show_their_change_and_their_failure(ask, client):
    ingest(captured("dbt-duckdb.jsonl"))

    def timeline(name):
        hits = client.get("/api/v1/find", {"q": name}).json()["results"]
        return ask("", next(hit["nodeId"] for hit in hits if hit["kind"] == "dataset"))

    assert column(timeline("fct_rentals")["stops"], "sqlChanged") == [None, True, False]
    revenue = timeline("daily_revenue")
    assert (revenue["total"], column(revenue["attempts"], "state")) == (2, ["FAILED"])


def test_attempts_that_made_no_version_stand_beside_the_stops(ask):
    ingest(
        load("good", 10),
        load("failed", 20, outcome="FAIL"),
        run("bare", "load", 29, 30, outcome="ABORT"),
        run("elsewhere", "load", 39, 40, [], ["other"], outcome="FAIL"),
        run("stranger", "other job", 39, 40, outcome="FAIL"),
        load("retried", 50, outcome="FAIL"),
        load("retried", 60),
        event("START", "open", "load", 70, [], ["orders"]),
    )
    timeline = ask()
    assert column(timeline["stops"], "runId") == ["good", "retried"]
    assert [(mark["nodeId"], mark["state"], mark["time"]) for mark in timeline["attempts"]] == [
        ("run:failed", "FAILED", at(20)),
        ("run:bare", "ABORTED", at(30)),
        ("run:retried", "FAILED", at(50)),
        ("run:open", "RUNNING", at(70)),
    ]
    assert timeline["last"] == at(70)
    assert column(ask(**{"from": at(45), "to": at(55)})["attempts"], "runId") == ["retried"]
    found = ask("/stop", stop="run:bare", around=1)
    assert (found["attempt"]["state"], found["stop"]["runId"]) == ("ABORTED", "good")
    assert column(ask("", LOAD)["stops"], "runId") == ["good", "failed", "bare", "elsewhere", "retried", "open"]


def test_a_running_stream_is_no_failure_and_a_version_needs_no_run(ask):
    for minute in (1, 2):
        ingest(event("RUNNING", "s", "load", minute, [], [dataset("orders", label=f"s{minute}")], job_facets=STREAMING))
    ingest(dataset_event(3, dataset("orders", label="s3")))
    timeline = ask()
    assert [(stop["label"], stop["runId"]) for stop in timeline["stops"]] == [("s1", "s"), ("s2", "s"), ("s3", None)]
    assert timeline["attempts"] == []


def test_a_versioned_or_run_id_means_its_dataset_or_job(ask):
    ingest(load("a", 10, label="one", rows=3), load("b", 20, sql="select 1"))
    assert ask("", f"{ORDERS}@one") == ask()
    assert ask("", "run:a") == ask("", f"{LOAD}@latest") == ask("", LOAD)
    assert column(ask("", LOAD)["stops"], "rowCount") == [3, None]
    found = ask("/stop", f"{LOAD}@latest")
    assert (found["focus"], found["stop"]["nodeId"]) == (LOAD, "run:b")
    assert found["nodeId"].startswith(f"{LOAD}@")


def test_an_initial_version_that_nothing_read_lies_before_the_first_stop(ask):
    ingest(run("reader", "report", 5, 6, ["orders"]))
    initial = ask()["stops"][0]["nodeId"]
    ingest(load("a", 2))
    found = ask("/stop", initial, around=1)
    assert (found["stop"]["position"], found["total"], column(found["after"], "position")) == (0, 1, [1])


def test_the_stop_current_at_a_time_is_exact_to_the_microsecond(ask):
    ingest(load("a", 10), load("b", 20), load("c", 20))
    times = {at(0): "a", "2026-03-01T00:19:59.999999Z": "a", at(20): "c", at(99): "c"}
    assert {time: ask("/stop", at=time)["stop"]["runId"] for time in times} == times


def test_a_failure_long_before_its_runs_last_attempt_is_found(ask):
    ingest(load("retried", 10, outcome="FAIL"), load("retried", 5000))
    ingest(*(load(f"r{end}", end, outcome="FAIL") for end in range(100, 600, 100)))
    assert column(ask(**{"from": at(0), "to": at(20)})["attempts"], "runId") == ["retried"]
    assert ask("/nearest", kind="failure", direction="next", at=at(0))["found"]["nodeId"] == "run:retried"
    assert ask("/nearest", kind="failure", direction="previous", at=at(50))["found"]["nodeId"] == "run:retried"


def test_newest_narrows_a_range_to_its_end_and_splits_no_instant(ask):
    ingest(run("reader", "report", 0, 1, ["orders"]), load("a", 10), load("b", 20), load("c", 20), load("d", 30))
    for newest, runs in {1: "d", 2: "bcd", 3: "bcd", 4: [None, *"abcd"]}.items():
        timeline = ask(newest=newest)
        assert (column(timeline["stops"], "runId"), timeline["total"]) == (list(runs), 5)
    assert column(ask(newest=2, to=at(25))["stops"], "position") == [3, 4]


def test_failures_are_found_past_many_runs_that_only_repeated_themselves(ask):
    repeats = [load(f"r{index}", 100 + 10 * index + again) for index in range(40) for again in (0, 5)]
    ingest(load("first", 10, outcome="FAIL"), *repeats, load("last", 900, outcome="FAIL"))
    assert ask("/nearest", stop="run:first", kind="failure", direction="next")["found"]["nodeId"] == "run:last"
    assert ask("/nearest", stop="run:last", kind="failure", direction="previous")["found"]["nodeId"] == "run:first"


@pytest.mark.parametrize(
    ("route", "parameters", "status", "words"),
    [
        ("", {"limit": 501}, 400, "limit"),
        ("", {"from": "yesterday"}, 400, "is not a time"),
        ("", {"from": at(2), "to": at(1)}, 400, "later than"),
        ("", {"node_id": "dataset:db:ordrs"}, 404, "No dataset"),
        ("/stop", {"node_id": LOAD, "stop": f"{ORDERS}@latest"}, 400, "is not in the history of"),
        ("/nearest", {"kind": "joy", "direction": "next"}, 400, "change, failure"),
    ],
)
def test_a_bad_question_is_told_why(ask, route, parameters, status, words):
    ingest(load("a", 10))
    assert words in ask(route, status=status, **parameters)["message"]


def test_the_revision_changes_with_new_events(client):
    before = client.get("/api/v1/revision").json()
    assert client.get("/api/v1/revision").json() == before
    ingest(load("a", 10))
    assert client.get("/api/v1/revision").json()["revision"] > before["revision"]


def random_history(seed):
    """Runs that tie in time, fail, and report schemas and SQL only now and then."""
    chance = random.Random(seed)
    events = run("reader", "report", 0, 1, ["orders"])
    for index in range(30):
        events += load(
            f"r{index:02}",
            chance.randrange(10, 400, 20),
            outcome=chance.choice(["COMPLETE"] * 4 + ["FAIL"]),
            columns=chance.choice([None, None, ["a"], ["a"], ["a"], ["b"]]),
            sql=chance.choice([None, None, "select a from t", "select a from t", "select b from t"]),
            rows=chance.choice([None, 10, 500]),
        )
    return events


def is_change(stop):
    return bool(stop["schemaChanged"] or stop["sqlChanged"])


@pytest.mark.parametrize("node_id", [ORDERS, LOAD])
@pytest.mark.parametrize("seed", range(3))
def test_seeks_and_buckets_agree_with_the_full_list(ask, seed, node_id, tune):
    tune(timeline_entries_at_once=1 + 3 * seed)
    ingest(random_history(seed))
    timeline = ask("", node_id)
    stops, attempts = timeline["stops"], timeline["attempts"]
    assert column(stops, "position") == list(range(1, timeline["total"] + 1))

    def nearest(kind, direction, **place):
        return (ask("/nearest", node_id, kind=kind, direction=direction, **place)["found"] or {}).get("nodeId")

    def first_of(items):
        return next((item["nodeId"] for item in items), None)

    for index, stop in enumerate(stops):
        found = ask("/stop", stop["nodeId"], around=2)
        expected = (stops[max(0, index - 2) : index], stop, stops[index + 1 : index + 3])
        assert (found["before"], found["stop"], found["after"]) == expected
        assert ask("/stop", node_id, position=index + 1)["stop"] == stop
        assert nearest("change", "next", stop=stop["nodeId"]) == first_of(filter(is_change, stops[index + 1 :]))
        assert nearest("change", "previous", stop=stop["nodeId"]) == first_of(filter(is_change, stops[:index][::-1]))
    for index, attempt in enumerate(attempts):
        place = {"stop": attempt["nodeId"], "at": attempt["time"]}
        assert nearest("failure", "next", **place) == first_of(attempts[index + 1 :])
        assert nearest("failure", "previous", **place) == first_of(attempts[:index][::-1])

    buckets = ask("", node_id, limit=6)["buckets"]
    assert 1 < len(buckets) <= 6
    assert sum(column(buckets, "count")) == len(stops)
    assert sum(column(buckets, "failures")) == len(attempts)
    for bucket in filter(lambda bucket: bucket["from"], buckets):
        inside = ask("", node_id, **{"from": bucket["from"], "to": bucket["to"]})["stops"]
        rows = [count for count in column(inside, "rowCount") if count is not None]
        assert bucket["count"] == len(inside)
        assert bucket["rowCount"] == (round(sum(rows) / len(rows)) if rows else None)
        assert bucket["schemaChanges"] == column(inside, "schemaChanged").count(True)
        assert bucket["sqlChanges"] == column(inside, "sqlChanged").count(True)
        assert (bucket["lastStop"] or {}).get("nodeId") == first_of(inside[::-1])
        assert (bucket["lastChange"] or {}).get("nodeId") == first_of(filter(is_change, inside[::-1]))


def test_replies_do_not_depend_on_the_order_of_events(ask):
    def replies(events):
        with transaction.atomic():
            for start in range(0, len(events), 7):
                ingest(events[start : start + 7])
            found = [ask("", node_id, limit=limit) for node_id in (ORDERS, LOAD) for limit in (5, 500)]
            transaction.set_rollback(True)
        return found

    events = random_history(7)
    assert replies(events) == replies(random.Random(1).sample(events, len(events)))


def for_day(day):
    return {"nominalTime": {"nominalStartTime": at(day * 1440)}} if day else None


def dated_load(run_id, end, day, *, outcome="COMPLETE", parent=None, **facts):
    written = [dataset("orders", **facts)]
    return run(run_id, "load", end - 1, end, [], written, outcome=outcome, run_facets=for_day(day), parent=parent)


def test_in_logical_order_a_backfill_stands_beside_the_first_run_of_its_date(ask):
    ingest(dated_load("manual", 25, None), run("reader", "report", 1, 2, ["orders"]))
    assert (ask()["hasLogicalDates"], ask()["withoutLogicalDate"]) == (False, None)
    ingest(
        *(dated_load(f"day{day}", 10 * day, day) for day in (1, 2, 3)),
        dated_load("crash", 35, 1, outcome="FAIL"),
        run("dag", "dag", 38, 41, run_facets=for_day(1)),
        run("task", "task", 38, 41, parent=("dag", "dag")),
        dated_load("again", 40, None, parent=("task", "task"), partitions=["day=1", "day=1b"]),
    )
    assert column(ask()["stops"], "runId") == [None, "day1", "day2", "manual", "day3", "again"]
    timeline = ask(order="logical")
    assert column(timeline["stops"], "runId") == [None, "manual", "day1", "again", "day2", "day3"]
    assert (timeline["first"], timeline["last"]) == (at(1440), at(3 * 1440))
    assert (timeline["hasLogicalDates"], timeline["withoutLogicalDate"]) == (True, 2)
    assert column(timeline["attempts"], "logicalDate") == [at(1440)]
    again = ask("/stop", at=at(1440), order="logical")["stop"]
    assert (again["position"], again["time"], again["logicalDate"]) == (4, at(40), at(1440))
    assert ("day=1" in again["partition"], again["partitionCount"]) == (True, 2)
    assert column(ask(order="logical", **{"from": at(2 * 1440)})["stops"], "position") == [5, 6]
    crash = ask("/stop", stop="run:crash", order="logical")
    assert (crash["attempt"]["runId"], crash["stop"]["runId"]) == ("crash", "day1")
    assert "time, logical" in ask(order="size", status=400)["message"]


@pytest.mark.parametrize(("seed", "node_id"), [(1, ORDERS), (2, ORDERS), (3, LOAD)])
def test_logical_order_is_a_stable_sort_of_the_order_of_time(ask, seed, node_id):
    rng = random.Random(seed)
    if seed == 1:
        ingest(run("reader", "report", 1, 2, ["orders"]))
    for index in range(16):
        outcome, columns = rng.choice(["COMPLETE"] * 3 + ["FAIL"]), rng.choice([["a"], ["a"], ["b"]])
        ingest(dated_load(f"r{index}", 10 * rng.randint(1, 6), rng.randint(0, 4), outcome=outcome, columns=columns))
    by_time, logical = ask("", node_id), {"node_id": node_id, "order": "logical"}
    stops = sorted(by_time["stops"], key=lambda stop: stop["logicalDate"] or "")
    stops = [stop | {"position": position} for position, stop in enumerate(stops, 1)]
    assert ask(**logical)["stops"] == stops
    for index, stop in enumerate(stops):
        before, after = stops[:index], stops[index + 1 :]
        for place in ({"stop": stop["nodeId"]}, {"position": index + 1}):
            found = ask("/stop", around=2, **place, **logical)
            assert (found["before"], found["stop"], found["after"]) == (before[-2:], stop, after[:2])
        for direction, beyond in (("previous", before[::-1]), ("next", after)):
            found = ask("/nearest", stop=stop["nodeId"], kind="change", direction=direction, **logical)["found"]
            assert (found and found["nodeId"]) == next((s["nodeId"] for s in beyond if s["schemaChanged"]), None)

    failures = sorted(by_time["attempts"], key=lambda attempt: attempt["logicalDate"] or "")
    assert len(failures) > 1
    place = {}
    for failure in reversed(failures):
        found = ask("/nearest", kind="failure", direction="previous", **place, **logical)["found"]
        assert found["nodeId"] == failure["nodeId"]
        place = {"stop": found["nodeId"], "at": found["time"]}
    buckets = ask(limit=3, **logical)["buckets"]
    assert (sum(column(buckets, "count")), sum(column(buckets, "failures"))) == (len(stops), len(failures))
    assert buckets[-1]["lastStop"]["nodeId"] == stops[-1]["nodeId"]


@pytest.mark.parametrize("order", ["time", "logical"])
def test_a_whole_history_is_kept_until_the_store_changes(ask, order):
    ingest(*(dated_load(f"day{day}", 10 * day, day) for day in (1, 2, 3)))
    with CaptureQueriesContext(connection) as first:
        reply = ask(limit=2, order=order)
    with CaptureQueriesContext(connection) as second:
        assert ask(limit=2, order=order) == reply
    assert [any("schema_shape" in query["sql"] for query in queries) for queries in (first, second)] == [True, False]
    ingest(dated_load("day4", 40, 4))
    assert ask(limit=2, order=order)["total"] == 4
