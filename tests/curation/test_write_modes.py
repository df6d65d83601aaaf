"""A person says whether writes add or replace, where their events do not."""

import re
from html import unescape

import pytest
from django.test import Client

from tests.support.access import token_client, user_client
from tests.support.answers import Graph, get, version_id, version_names
from tests.support.commands import output_of
from tests.support.core import rebuild
from tests.support.details import panel
from tests.support.events import at, dataset, ingest
from tests.support.impact import REPLACES, fates, impact, rerun, write

pytestmark = pytest.mark.django_db

TABLE, JOB = "dataset:db:all", "job:etl:add us"


@pytest.fixture(autouse=True)
def story(db):
    ingest(write(0, "eu"), write(1, "all", "eu", job="add eu"), write(2, "all", job="add us"))
    ingest(write(3, dataset("report", **REPLACES), "all"))


def declare(node_id, mode, client=None):
    return (client or Client()).put("/api/v1/write-modes", query_params={"nodeId": node_id, "mode": mode})


def lists():
    reply = impact("dataset:db:eu@latest")
    return rerun(reply), rerun(reply, "possiblyRerun")


UNKNOWN, ADDED, REPLACED = ([], ["add eu", "report"]), (["add eu", "report"], []), ([], [])


@pytest.mark.parametrize("node_id", [TABLE, JOB])
def test_a_declaration_settles_the_answer_until_it_is_withdrawn(client, node_id, tune):
    tune(impact_versions_followed=1)
    assert lists() == UNKNOWN
    assert declare(node_id, "overwrite").json() == {"nodeId": node_id, "mode": "overwrite"}
    assert lists() == REPLACED
    assert "Nothing to rerun." in output_of("impact", version_id("eu"))
    declare(node_id, "append")
    rebuild()
    assert lists() == ADDED
    assert rerun(impact(version_id("eu"), maxNodes=1)) == ADDED[0]
    assert "certain" not in Graph(version_id("report"), "upstream", loads="all").edges["all@all1", "all@all2"]
    assert [(one["nodeId"], one["mode"]) for one in get("write-modes")["writeModes"]] == [(node_id, "append")]
    assert client.delete("/api/v1/write-modes", query_params={"nodeId": node_id}).json()["mode"] is None
    assert lists() == UNKNOWN
    assert "Possibly rerun" in output_of("impact", version_id("eu"))


def test_events_come_first_then_the_job_then_the_dataset():
    declare(TABLE, "overwrite")
    declare(JOB, "append")
    assert lists() == ADDED
    ingest(write(4, dataset("all", **REPLACES), job="add us"))
    assert fates(impact(version_id("eu")))["all1"] == "replaced"


def test_it_holds_for_every_name_of_a_dataset():
    declare(TABLE, "append")
    ingest(write(-1, dataset("/all", "s3://lake", link=("db", "all", "TABLE"))))
    assert lists() == ADDED


@pytest.mark.parametrize(
    ("node_id", "mode", "status"),
    [(TABLE, "merge", 400), (f"{TABLE}@latest", "append", 400), ("job:etl:no", "append", 404)],
)
def test_bad_input_is_refused(node_id, mode, status):
    assert (declare(node_id, mode).status_code, get("write-modes")["writeModes"]) == (status, [])


@pytest.mark.usefixtures("required")
def test_it_needs_the_write_role_there_and_is_audited():
    for refused in (token_client("read", name="reader"), token_client("write", "other", name="other")):
        assert declare(TABLE, "append", refused).status_code in (403, 404)
    assert "All its writes add" not in panel(user_client("read"), "dataset:db:eu@latest", tab="impact").text
    assert declare(TABLE, "append", token_client("write", "db", name="loader")).status_code == 200
    log = user_client("admin", name="root").get("/admin/audit").content.decode()
    assert re.search(r"loader.*declare write mode.*dataset:db:all append", log.replace("<wbr>", ""), re.DOTALL)


def test_one_click_on_the_impact_tab_declares_it_and_another_withdraws_it(client):
    tab = "/dataset?nodeId=dataset:db:eu@latest&tab=impact"
    action = unescape(re.search(r'action="(/write-modes\?kind=dataset[^"]*)"', client.get(tab).content.decode())[1])
    assert client.post(action, {"mode": "append"}, headers={"Referer": tab})["Location"] == tab
    assert lists() == ADDED
    assert "Do these writes add or replace?" not in client.get(tab).content.decode()
    action = unescape(re.search(r'action="(/write-modes[^"]*)"', client.get("/write-modes").content.decode())[1])
    assert client.post(action, {"mode": "sideways"}).status_code == 400
    client.post(action, {"mode": ""})
    assert lists() == UNKNOWN


@pytest.mark.parametrize(("mode", "kept"), [("append", True), ("overwrite", False)])
def test_prune_keeps_the_loads_that_a_declaration_says_are_held(mode, kept):
    declare(TABLE, mode)
    ingest(write(9, "all", job="add us"))
    output_of("prune", "--older-than", at(5))
    assert ("all@all1" in version_names("all")) == kept
    assert "pruned" in impact(version_id("all", 0))["incomplete"]


def test_erasing_a_namespace_takes_its_declarations():
    declare(TABLE, "append")
    declare(JOB, "append")
    output_of("erase", "namespace", "db", "--yes")
    ingest(write(0, "all"))
    assert [one["nodeId"] for one in get("write-modes")["writeModes"]] == [JOB]
