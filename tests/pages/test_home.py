import json
import shlex

import pytest
from django.test import override_settings
from django.urls import set_script_prefix

from tests.support.events import dataset, dataset_event, event, ingest, run
from tests.support.pages import Page

pytestmark = pytest.mark.django_db


@override_settings(ALLOWED_HOSTS=["lineage.example"])
def test_an_empty_store_says_how_to_send_events_to_this_very_server(client):
    client.defaults["HTTP_HOST"] = "lineage.example:8123"
    page = Page(client, "/")
    assert """AIRFLOW__OPENLINEAGE__TRANSPORT='{"type": "http", "url": "http://lineage.example:8123/"}'""" in page.text
    assert "spark.openlineage.transport.url=http://lineage.example:8123 " in page.text
    assert "OPENLINEAGE_URL=http://lineage.example:8123/ " in page.text
    assert "Only this machine" not in page.text
    assert page.link("Upload files") == "/upload"


def test_the_curl_example_fills_the_store(client):
    curl = client.get("/").context["producers"][-1].commands
    _, url, *_, body = shlex.split(curl)
    assert client.post(url, body, content_type="application/json").status_code == 201
    assert Page(client, "/").link(json.loads(body)["outputs"][0]["name"])
    assert "No events match" in Page(client, "/events?warnings=on").text


def test_addresses_follow_a_path_prefix(client):
    set_script_prefix("/lineage/")
    try:
        page = Page(client, "/")
    finally:
        set_script_prefix("/")
    assert "OPENLINEAGE_URL=http://testserver/lineage/ " in page.text
    assert "endpoint=/lineage/api/v1/lineage " in page.text
    assert page.link("Upload files") == "/lineage/upload"


def test_home_shows_totals_and_what_happened_last(client):
    error = {"errorMessage": {"message": "disk full\nat line 2"}}
    ingest(
        run("r1", "load", 0, 1, ["source"], ["old"]),
        run("r2", "build", 2, 3, ["old"], ["new"]),
        run("r3", "report", 4, 5, ["new"], ["never"], outcome="FAIL", run_facets=error),
    )
    page = Page(client, "/")
    assert "Datasets 4 Jobs 3 Runs 3 Events 6" in page.text
    datasets = [label for label, href in page.links if href.startswith("/graph?nodeId=dataset:") and "@" not in href]
    assert datasets == ["new", "old", "never", "source"]
    assert "All runs report etl · disk full Failed 1 Mar 00:04" in page.text
    runs = [href.removeprefix("/graph?nodeId=run:") for _, href in page.links if "=run:" in href]
    assert runs == ["r3", "r2", "r1"]
    assert page.link("4 datasets") == "/datasets?namespace=db"
    assert page.link("3 jobs") == "/jobs?namespace=etl"


def test_a_long_history_is_counted_only_so_far(client, tune):
    tune(home_counted_up_to=3)
    ingest([event(kind, f"r{n}", "load", n) for n in range(3) for kind in ("START", "COMPLETE")])
    assert "Runs 3 Events 3+" in Page(client, "/").text


def test_a_store_with_no_run_says_so(client):
    ingest(dataset_event(0, dataset("orders")))
    assert "No run has been reported yet" in Page(client, "/").text
