"""The Python client, against a running server."""

import json
import logging
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import networkx as nx
import pandas as pd
import pytest
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState

from lineage_viewer import Client
from lineage_viewer.client import Ambiguous, BadRequest, NotAllowed, NotFound, Unavailable
from tests.support.programs import free_port
from tests.support.samples import run_event
from tests.support.server import ROOT

DUCKDB = "duckdb://bikeshop.duckdb"
REVENUE = f"dataset:{DUCKDB}:bikeshop.main_marts.daily_revenue"
MARKUP = "<img src=x onerror=alert(1)>"


def test_it_loads_no_django():
    script = "from lineage_viewer import Client; import sys; print([m for m in sys.modules if m.startswith('django')])"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "[]\n"


def test_a_graph_converts_to_networkx_and_draws_itself(shop):
    graph = shop.client.lineage("daily_revenue@latest", direction="upstream")
    converted = graph.to_networkx()
    (focus,) = (node for node in converted if node.startswith(REVENUE))
    behind = {converted.nodes[node].get("name") for node in nx.ancestors(converted, focus)}
    assert "bikeshop.main_staging.stg_rentals" in behind
    assert (len(converted), converted.number_of_edges()) == (len(graph.nodes), len(graph.edges))
    assert "stg_rentals" in graph._repr_mimebundle_()["image/svg+xml"]
    assert shop.client.lineage("daily_revenue", max_nodes=2).truncated


def test_columns_flow_the_way_of_the_data(shop):
    graph = shop.client.columns("daily_revenue", "revenue_cents", direction="upstream")
    fields = nx.relabel_nodes(graph.to_networkx(), lambda node: node.rpartition(":")[2])
    assert nx.has_path(fields, "fare_cents", "revenue_cents")
    assert "fare_cents" in graph._repr_mimebundle_()["image/svg+xml"]


def test_lists_are_paged_through_and_make_data_frames(shop, tune):
    whole = shop.client.datasets(DUCKDB)
    tune(client_page_rows=2)
    assert len(whole) > 4
    assert shop.client.datasets(DUCKDB) == whole
    versions = pd.DataFrame(shop.client.versions("daily_revenue"))
    assert list(versions["createdAt"]) == sorted(versions["createdAt"], reverse=True)
    assert (
        shop.client.diff(versions["nodeId"][0], versions["nodeId"][1]).json["from"]["nodeId"] == versions["nodeId"][1]
    )
    job = shop.client.impact("fct_rentals").rerun[0]["jobId"]
    assert len(shop.client.runs(job, limit=1)) == 1
    assert job in {f"job:{one['namespace']}:{one['name']}" for one in shop.client.jobs()}


def test_a_time_is_the_same_in_any_zone(shop):
    newest, before = shop.client.versions("daily_revenue", limit=2)
    made = datetime.fromisoformat(newest["createdAt"]).astimezone(timezone(timedelta(hours=5, minutes=30)))
    for at, version in ((made, newest), (made - timedelta(microseconds=1), before)):
        assert shop.client.lineage("daily_revenue@latest", at=at, depth=0).nodes[0]["id"] == version["nodeId"]


def test_the_other_questions_have_answers_and_pages(shop):
    client = shop.client
    diff, impact = client.diff("daily_revenue"), client.impact("fct_rentals", "fare_cents")
    check = client.check("fct_rentals", "select 1 as rental_id")
    incident = client.incident(client.incidents("all")[0]["id"])
    assert client.search("daily rev")[0]["nodeId"] == REVENUE
    assert (diff.complete, bool(diff.changes)) == (True, True)
    assert REVENUE in pd.DataFrame(impact.affected)["nodeId"].values
    assert (check.ok, any("daily_revenue" in one["name"] for one in check.breaks)) == (False, True)
    shown = [diff.changes[0]["kind"], "daily_revenue", "daily_revenue", incident.state.capitalize()]
    for result, text in zip((diff, impact, check, incident), shown, strict=True):
        assert text in result._repr_html_()
        assert shop.get(
            result.url.removeprefix(shop.url), headers={"Authorization": f"Bearer {client.server.token}"}
        ).ok


def test_errors_carry_the_servers_message(shop, tune):
    with pytest.raises(NotFound, match="No dataset or job is named 'daily_revenu'") as missing:
        shop.client.lineage("daily_revenu")
    assert (missing.value.status, REVENUE in missing.value.suggestions) == (404, True)
    with pytest.raises(BadRequest, match="'yesterday' is not a time"):
        shop.client.lineage(REVENUE, at="yesterday")
    with pytest.raises(NotAllowed, match="does not know the token"):
        Client(shop.url, "lvt_wrong").search("revenue")
    shop.client.send([run_event(output="one.twin"), run_event(output="other.twin")])
    with pytest.raises(Ambiguous) as several:
        shop.client.impact("twin")
    assert [node.rpartition(":")[2] for node in several.value.candidates] == ["one.twin", "other.twin"]
    tune(asking_retry_seconds=())
    with pytest.raises(Unavailable, match="Gave up"):
        Client(f"http://127.0.0.1:{free_port()}").search("revenue")


def test_it_sends_dicts_texts_and_objects_and_keeps_the_sound_ones(shop):
    run_id = "0190a3c4-0000-7000-8000-000000000001"
    now = datetime.now(UTC).isoformat()
    typed = RunEvent(eventType=RunState.COMPLETE, eventTime=now, run=Run(run_id), job=Job("shop", "typed"))
    events = [run_event(output=MARKUP), json.dumps(run_event()), typed]
    with pytest.raises(BadRequest, match="1 of 4 events were rejected, the first at index 1"):
        shop.client.send([events[0], {"eventType": "START", "job": 5}, *events[1:]])
    assert shop.client.send(events).duplicate == 3
    drawn = shop.client.search("onerror")._repr_html_()
    assert ("&lt;img" in drawn, "<img" in drawn) == (True, False)


def test_a_reported_job_has_its_datasets_mode_rows_and_failure(shop):
    frame = pd.DataFrame({"day": ["2026-03-01"], "cents": [5]})
    for _ in range(2):
        with shop.client.report("scripts", "export_revenue") as run:
            run.reads(DUCKDB, "bikeshop.main_marts.daily_revenue")
            run.writes("s3://exports", "revenue_csv", mode="append", rows=len(frame), columns=frame.dtypes)
    (version,) = shop.client.lineage("revenue_csv@latest", depth=0).nodes
    assert (version["rowCount"], version["earlierLoads"], version["createdByRun"]["id"]) == (1, 1, run.id)
    assert [field["name"] for field in version["fields"]] == ["day", "cents"]
    assert "job:scripts:export_revenue" in [job["jobId"] for job in shop.client.impact("daily_revenue").rerun]

    with pytest.raises(KeyError), shop.client.report("scripts", "export_revenue") as run:
        raise KeyError("no such day")
    (failed,) = shop.client.lineage(f"run:{run.id}", depth=0).nodes
    assert (failed["state"], failed["error"]) == ("FAILED", "KeyError: 'no such day'")


def test_a_job_goes_on_when_the_server_is_away(tune, caplog):
    tune(sending_retry_seconds=())
    with caplog.at_level(logging.WARNING), Client(f"http://127.0.0.1:{free_port()}").report("scripts", "lonely"):
        pass
    assert "did not take an event of lonely" in caplog.text
