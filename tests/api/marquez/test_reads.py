"""Search, statistics and the runs upstream, and what each list costs."""

from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphapp.api.marquez import stats
from graphapp.lineage.catalog.statistics import bounds
from tests.support.access import token_client
from tests.support.answers import get, run_of, versions_of
from tests.support.core import format_time, parse_time
from tests.support.events import at, dataset, event, ingest, run
from tests.support.marquez import call, names

pytestmark = pytest.mark.django_db

DAY = 24 * 60


def test_search():
    ingest(run("r", "Load_orders", 0, 1, ["ÅSA.x"], ["orders"]), run("q", "report", DAY, DAY + 1, ["a.orders_v2"]))
    assert get("search", q="ORDERS", limit=1) == {
        "totalCount": 1,
        "results": [
            {
                "type": "JOB",
                "name": "Load_orders",
                "updatedAt": at(1),
                "namespace": "etl",
                "nodeId": "job:etl:Load_orders",
            }
        ],
    }
    for params, expected in [
        ({"q": "ord"}, ["Load_orders", "a.orders_v2", "orders"]),
        ({"q": "ord", "sort": "UPDATE_AT", "filter": "DATASET"}, ["a.orders_v2", "orders"]),
        ({"q": "r", "sort": "update_at", "namespace": "etl"}, ["report", "Load_orders"]),
        ({"q": "ord", "after": "2026-03-02"}, ["a.orders_v2"]),
        ({"q": "ord", "before": "2026-03-02", "filter": "job"}, ["Load_orders"]),
        ({"q": "l%s"}, ["Load_orders"]),
        ({"q": "s%l"}, []),
        ({"q": "a_x"}, ["ÅSA.x"]),
        ({"q": "a\u030asa"}, ["ÅSA.x"]),
        ({"q": "o.d"}, []),
        ({"q": "etl"}, []),
    ]:
        assert names("search", **params) == expected, params
    for params in ({}, {"q": " "}, {"q": "a", "filter": "run"}, {"q": "a", "before": "soon"}):
        assert get("search", status=400, **params)["errors"]


def test_statistics(monkeypatch, settings):
    monkeypatch.setattr(stats, "now_micros", lambda: parse_time(at(7 * DAY + 70)))
    ingest(
        run("old", "a", 0, 1, [], [dataset("t", dataSource={"name": "wh"})]),
        run("r", "b", 7 * DAY - 1, 7 * DAY, ["u"], outcome="FAIL"),
        run("s", "b", 7 * DAY + 59, 7 * DAY + 60),
        event("ABORT", "q", "c", 7 * DAY + 119),
        event("START", "next", "d", 7 * DAY + 120),
    )
    hours = get("stats/lineage-events", period="day")
    assert (len(hours), hours[0]["startInterval"]) == (24, at(6 * DAY + 120))
    assert hours[-1] == {
        "startInterval": at(7 * DAY + 60),
        "endInterval": at(7 * DAY + 120),
        **{"fail": 0, "start": 0, "complete": 1, "abort": 1},
    }
    assert [(hour["start"], hour["fail"]) for hour in hours[-4:-1]] == [(0, 0), (1, 0), (1, 1)]
    days = get("stats/lineage-events", period="WEEK", timezone="Asia/Kathmandu")
    assert (days[-1]["startInterval"], [day["start"] for day in days]) == (at(7 * DAY - 345), [0] * 6 + [3])
    assert [hour["count"] for hour in get("stats/jobs", period="DAY")[-4:]] == [1, 2, 2, 3]
    assert [day["count"] for day in get("stats/datasets", period="WEEK")] == [1] * 5 + [2, 2]
    assert [day["count"] for day in get("stats/sources", period="WEEK", timezone="Etc/GMT 5")] == [2] * 7
    for params in ({}, {"period": "WEEK"}, *({"period": "DAY", "timezone": zone} for zone in ("Mars", "Asia", "../x"))):
        assert get("stats/lineage-events", status=400, **params)["errors"]

    settings.LINEAGE_AUTH = "required"
    seen = call("GET", "stats/lineage-events?period=DAY", client=token_client("read", ("etl", "c")))
    assert [sum(hour[kind] for hour in seen) for kind in ("start", "abort")] == [0, 1]


def test_a_day_on_which_the_clocks_change_is_shorter():
    edges = bounds("WEEK", ZoneInfo("Europe/Stockholm"), parse_time("2026-03-29T12:00:00Z"))
    assert [format_time(edge) for edge in edges[-2:]] == ["2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"]


def test_upstream_runs_come_by_depth_and_then_by_job():
    ingest(
        run("r1", "z_extract", 0, 1, ["source"], ["a"]),
        run("r2", "y_clean", 2, 3, ["a"], ["b"]),
        run("r3", "x_other", 2, 3, [], ["c"]),
        run("r4", "report", 4, 5, ["b", "c"], ["d"]),
        run("r5", "y_clean", 6, 7, ["a"], ["b"]),
    )
    reply = get("runlineage/upstream", runId="r4")
    assert ([item["run"]["id"] for item in reply["runs"]], reply["truncated"]) == (["r4", "r3", "r2", "r1"], False)
    assert reply["runs"][2] == {
        "job": run_of("r2")["jobVersion"],
        "run": {"id": "r2", "start": at(2), "end": at(3), "status": "COMPLETED"},
        "inputs": [
            {"namespace": "db", "name": "a", "version": versions_of("a")[0]["version"], "producedByRunId": "r1"}
        ],
    }
    assert reply["runs"][3]["inputs"][0]["producedByRunId"] is None
    assert get("runlineage/upstream", runId="r4", depth=0)["runs"] == reply["runs"][:1]
    assert get("runlineage/upstream", runId="r4", depth=1)["runs"] == reply["runs"][:3]
    assert get("runlineage/upstream", runId="r4", maxNodes=4)["truncated"]
    assert get("runlineage/upstream", status=404, runId="nope")
    assert get("runlineage/upstream", status=400)["errors"]


def test_a_filter_on_states_leaves_the_count_of_jobs_alone():
    ingest(event("FAIL", "r", "bad", 1), event("START", "s", "busy", 2))
    reply = get("jobs", lastRunStates="FAILED")
    assert (len(reply["jobs"]), reply["totalCount"]) == (1, 2)


def test_runs_that_have_not_started_come_last_on_every_page():
    ingest([event(kind, f"r{minute}", "j", minute) for minute, kind in enumerate(["START", "OTHER", "START", "OTHER"])])
    for offset in range(6):
        reply = get("namespaces/etl/jobs/j/runs", limit=2, offset=offset)
        assert [one["id"] for one in reply["runs"]] == ["r2", "r0", "r3", "r1"][offset : offset + 2]
        assert reply["totalCount"] == 4


LISTS = {
    "namespaces": {},
    "sources": {},
    "tags": {},
    "jobs": {},
    "namespaces/etl/jobs": {"lastRunStates": "COMPLETED"},
    "namespaces/db/datasets": {},
    "namespaces/db/datasets/all/versions": {},
    "namespaces/etl/jobs/same/runs": {},
    "namespaces/etl/jobs/same/versions": {},
    "events": {},
    "events/lineage": {"kinds": "all"},
    "events/etl": {},
    "search": {"q": "%", "limit": 100},
    "runlineage/upstream": {"runId": "sink"},
    **{f"stats/{things}": {"period": "DAY"} for things in ("lineage-events", "jobs", "datasets", "sources")},
}


def test_no_list_asks_once_for_each_row():
    def costs(numbers):
        for n in numbers:
            table = dataset(f"t{n}", columns=["x"], dataSource={"name": f"s{n}"})
            ingest(
                run(f"r{n}", f"j{n}", n, n + 1, [dataset("in", f"ns{n}")], [table, "all"]),
                run(f"s{n}", "same", n, n + 1, [f"t{n}"]),
                event("START", "sink", "sink", 100, [f"t{n}"]),
            )
            for path in (f"db/datasets/t{n}", f"db/datasets/t{n}/fields/x", f"etl/jobs/j{n}"):
                call("POST", f"namespaces/{path}/tags/tag{n}")
            call("PUT", f"namespaces/ns{n}", {"ownerName": "ann"})
            call("DELETE", f"namespaces/ns{n}")
        found = {}
        for path, params in LISTS.items():
            with CaptureQueriesContext(connection) as queries:
                get(path, **params)
            found[path] = len(queries)
        return found

    few, more = costs(range(12)), costs(range(12, 20))
    assert {path: count for path, count in more.items() if count > few[path]} == {}


def test_a_node_id_may_name_a_job_as_marquez_did(client):
    ingest(run("r", "task", 0, 1, ["a"], ["b"], parent=("p", "dag")))
    for route in ("lineage", "column-lineage"):
        for version in ("", "#latest"):
            assert get(route, nodeId=f"job:etl:dag.task{version}") == get(route, nodeId=f"job:etl:task{version}")
    assert client.get("/api/v1/lineage", {"nodeId": "job:etl:other.task"}).status_code == 404
    ingest(run("q", "dag.task", 2, 3))
    assert [node["id"] for node in get("lineage", nodeId="job:etl:dag.task")["graph"]] == ["job:etl:dag.task"]


def test_a_huge_limit_is_refused_only_if_the_rows_do_not_fit(client, tune):
    tune(rows_in_a_reply=2)
    ingest(run("r", "load", 0, 1, ["t1", "t2"], ["t3"]))
    everything = 2**31 - 1
    assert names("jobs", limit=everything) == ["load"]
    assert names("search", q="t", limit=everything) == ["t1", "t2", "t3"]
    assert names("namespaces/db/datasets", limit=everything, offset=1) == ["t2", "t3"]
    refused = client.get("/api/v1/namespaces/db/datasets", {"limit": everything})
    assert (refused.status_code, refused.json()["errors"][0][:6]) == (400, "limit:")


def test_an_undated_name_does_not_date_a_dataset_or_a_source_back_to_1970(monkeypatch):
    monkeypatch.setattr(stats, "now_micros", lambda: parse_time(at(70)))
    source = {"dataSource": {"name": "wh"}}
    undated = event("OTHER", "u", "j", None, [dataset("path", "s3://b", link=("db", "t", "TABLE"), **source)])
    ingest(run("r", "j", 61, 62, [], [dataset("t", **source)]), undated)
    assert [hour["count"] for hour in get("stats/datasets", period="DAY")[-2:]] == [0, 1]
    assert {one["name"]: one["createdAt"] for one in get("sources")["sources"]} == {"default": at(61), "wh": at(61)}
