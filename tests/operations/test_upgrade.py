"""A store that 0.1.0 made from cases that it got wrong, with every version pinned, and all the links that it gave."""

import gzip

import pytest

from tests.support.programs import wait_until
from tests.support.samples import run_event
from tests.support.server import FIXTURES, run_cli

LINKS = (FIXTURES / "old-rules/links.txt").read_text().splitlines()
SUMMED_UP = "/api/v1/namespaces/airflow-outlet-over-child/datasets/out/versions"


@pytest.fixture(params=["sqlite", "postgresql"])
def old_store(request, tmp_path):
    options = {"data_dir": tmp_path, "env": {"LINEAGE_DATABASE_URL": ""}}
    file = tmp_path / ("lineage.sqlite3" if request.param == "sqlite" else "backup.sqlite3")
    file.write_bytes(gzip.decompress((FIXTURES / "old-rules/store.sqlite3.gz").read_bytes()))
    if request.param == "postgresql":
        options["env"]["LINEAGE_DATABASE_URL"] = request.getfixturevalue("postgres").create_database()
        assert run_cli("transfer", "--from", file, **options).returncode == 0
    return options


def test_a_worker_folds_it_again_while_posts_are_taken_and_every_link_and_pin_still_opens(
    old_store, start_server, redis
):
    with_no_worker = old_store["env"] | {"LINEAGE_BROKER_URL": redis.url}
    server = start_server(data_dir=old_store["data_dir"], env=with_no_worker)
    pins = len(server.get("/api/v1/pins").json()["pins"])
    assert "The upgrade is 0% done" in server.get("/datasets").text
    assert server.get(SUMMED_UP).json()["totalCount"] == 2
    event = run_event()
    assert server.post("/api/v1/lineage", json=event).status_code == 201
    server.stop()

    server = start_server(**old_store)
    wait_until(lambda: "The upgrade is" not in server.get("/datasets").text, "the upgrade is done")
    assert server.get(SUMMED_UP).json()["totalCount"] == 1
    assert server.get(f"/api/v1/jobs/runs/{event['run']['runId']}").status_code == 200
    assert [link for link in LINKS if not server.get("/api/v1/lineage", params={"nodeId": link, "depth": 0}).ok] == []
    assert len(server.get("/api/v1/pins").json()["pins"]) == pins > 30


def test_a_question_on_the_command_line_is_answered_by_the_new_rules(old_store):
    asked = run_cli("graph", "dataset:airflow-outlet-over-child:out@latest", **old_store)
    assert (asked.returncode, "src" in asked.stdout) == (0, True), asked.stderr
