"""Dashboards and other exposures stand at the end of the graph."""

import pytest

from tests.support.answers import get, version_id
from tests.support.commands import output_of
from tests.support.details import panel
from tests.support.events import dataset, ingest
from tests.support.impact import REPLACES, impact, write

pytestmark = pytest.mark.django_db

DBT = {"jobType": {"integration": "DBT", "jobType": "MODEL", "processingType": "BATCH"}}
FINANCE = "exposure:exposure.shop.finance"


def exposed(name, exposure, url="https://bi.example/finance"):
    sent = {"unique_id": f"exposure.shop.{exposure}", "name": exposure, "type": "dashboard", "url": url}
    return dataset(name, **REPLACES, dbt_exposures={"exposures": [sent | {"owner": {"name": "<Finance>"}}]})


@pytest.fixture(autouse=True)
def shop():
    ingest(write(0, dataset("raw", columns="x")), write(1, exposed("mart", "finance"), "raw", job_facets=DBT))


@pytest.mark.parametrize("version", ["", "@latest"])
def test_an_exposure_ends_the_graph_and_the_picture_downstream(version):
    node_id = f"dataset:db:raw{version}"
    (exposure,) = get("lineage", nodeId=node_id, direction="downstream")["exposures"]
    assert (exposure["id"], exposure["owners"]) == (FINANCE, ["<Finance>"])
    assert exposure["nodeIds"] == [version_id("mart") if version else "dataset:db:mart"]
    assert "exposures" not in get("lineage", nodeId=f"dataset:db:mart{version}", direction="upstream")

    picture = get("graph", nodeId=node_id, direction="downstream", impact="true")
    card = picture["cards"][-1]
    assert (card["kind"], card["rows"][0]["label"], picture["stable"]) == ("exposure", "Owner: <Finance>", True)
    assert card["badges"][0]["text"] == ("shows it" if version else "depends on it")
    assert picture["cards"][picture["edges"][-1]["origin"]]["name"] == "mart"
    assert "finance reads mart" in output_of("graph", node_id, "--direction", "downstream")


def test_impact_lists_it_with_its_owner_until_the_data_is_gone(client):
    bad = version_id("raw")
    reply = impact(bad)
    assert [(one["id"], one["fate"], one["certain"]) for one in reply["exposures"]] == [(FINANCE, "current", True)]
    assert [(one["name"], one["exposureIds"]) for one in reply["owners"]] == [("<Finance>", [FINANCE])]
    assert "finance current Dashboard · Owner: <Finance> Reads mart" in panel(client, bad, tab="impact").text
    assert f"{FINANCE}  (current; owned by <Finance>)" in output_of("impact", bad)

    ingest(write(2, dataset("raw", **REPLACES)), write(3, exposed("mart", "finance"), "raw", job_facets=DBT))
    assert impact(bad)["exposures"][0]["fate"] == "replaced"


def test_a_sources_exposure_comes_with_its_reads_and_a_script_is_no_link(client):
    ingest(write(2, "other", exposed("raw", "audit", "javascript:alert(1)"), job_facets=DBT))
    assert [one["name"] for one in impact("dataset:db:raw")["exposures"]] == ["audit", "finance"]
    html = client.get("/dataset", {"nodeId": "dataset:db:raw", "tab": "impact"}).content.decode()
    assert ('href="https://bi.example/finance"' in html, "javascript:" in html) == (True, False)
