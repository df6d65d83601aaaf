"""The commands, a server with its worker, and the pages, as real processes."""

import json
import os

import pytest
from playwright.sync_api import expect

from lineage_viewer.rows import to_rows
from tests.support.accessibility import assert_accessible
from tests.support.commands import run_command
from tests.support.events import at, dataset
from tests.support.flat import commit, read, written
from tests.support.server import run_cli
from tests.support.viewer_page import Viewer

BIG = 2**63 - 1
SOURCE = dataset("sales.raw", "shop-7", label=18)
COMMITS = [
    commit("z", "load", [SOURCE], [dataset("sales.daily", "lake", label=BIG - 1)], verb="create", number=310),
    commit("a", "load", [SOURCE], [dataset("sales.daily", "lake", label=BIG)], verb="overwrite", number=BIG),
]
ROWS = to_rows(COMMITS)


@pytest.fixture(scope="module")
def site(start_module_server, tmp_path_factory):
    table = tmp_path_factory.mktemp("rows") / "lineage_events"
    table.write_bytes(written(ROWS, "parquet"))
    return start_module_server(table, "--job-namespace", "lake")


def test_export_honours_the_range_and_the_namespace(site, tmp_path):
    later = to_rows(commit("later", "j", [], ["t"], minute=5))
    sent = run_command("ingest", "-", "--url", site.url, "--job-namespace", "far", input=json.dumps(later))
    assert sent.returncode == 0, sent.stderr
    assert json.loads(site.cli("export", "--format", "json", "--namespace", "far").stdout) == {"rows": later}
    site.cli("export", "--format", "parquet", "--to", at(1), "-o", tmp_path / "out")
    assert [item.row for item in read((tmp_path / "out").read_bytes())] == ROWS


@pytest.mark.processes
def test_without_pyarrow_each_error_says_what_to_install(start_server, tmp_path):
    (tmp_path / "pyarrow.py").write_text("raise ModuleNotFoundError(\"No module named 'pyarrow'\")")
    env = {"PYTHONPATH": os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))}
    for form in ("parquet", "csv"):
        (tmp_path / form).write_bytes(written(ROWS, form))
    server = start_server(tmp_path / "parquet", tmp_path / "csv", env=env, data_dir=tmp_path / "store")
    exported = run_cli("export", "--format", "arrow", "-o", tmp_path / "out", data_dir=tmp_path / "store", env=env)
    reply = server.get("/api/v1/lineage/rows?format=parquet")

    assert (exported.returncode, reply.status_code, (tmp_path / "out").exists()) == (1, 501, False)
    for message in (server.output, exported.stderr, reply.json()["message"]):
        assert "pip install 'lineage-viewer[arrow]'" in message
    assert server.get("/api/v1/lineage/rows").json() == {"rows": ROWS}


def test_the_upload_page_takes_rows_and_their_namespace(page, site):
    rows = to_rows(commit("uploaded", "j", ["a"], ["b"], minute=9))
    page.goto(site.url + "/upload")
    page.get_by_label("Job namespace for flat rows").fill("my lake")
    page.get_by_label("Choose files").set_input_files(
        {"name": "t", "mimeType": "a/b", "buffer": written(rows, "parquet")}
    )
    expect(page.locator(".upload-counts dd")).to_have_text(["1", "0", "0", "0", "0"])
    assert_accessible(page)
    assert site.get("/api/v1/lineage/rows?namespace=my+lake").json() == {"rows": rows}


def test_the_viewer_shows_commits_exactly_and_in_their_order(page, site):
    viewer = Viewer(page, site).open("dataset:lake:sales.daily@latest")
    expect(viewer.card("dataset:lake:sales.daily")).to_contain_text("75807")
    expect(viewer.card("dataset:shop-7:sales.raw")).to_contain_text("external")
    expect(page.get_by_text(f"commit {BIG}").first).to_be_visible()
    viewer.click("dataset:lake:sales.daily")
    expect(viewer.panel).to_contain_text(f"Operationoverwrite Commit{BIG}")
    viewer.click("dataset:shop-7:sales.raw")
    expect(viewer.panel).to_contain_text("Foreign systemexternal · shop-7")
    viewer.slider.press("ArrowLeft")
    expect(viewer.card("dataset:lake:sales.daily")).to_contain_text("create · commit 310")


def test_sending_to_a_server_takes_the_encoding_too(site, tmp_path):
    table = tmp_path / "excel.csv"
    table.write_bytes("event_id;actor;output_table;ts_micros\r\nexcel;j;płace;4102444800000000\r\n".encode("cp1250"))
    command = ("ingest", table, "--job-namespace", "excel", "--url", site.url)
    refused = run_command(*command)
    assert (refused.returncode, f"{table}, line 2: the text is not UTF-8" in refused.stderr) == (1, True)
    assert run_command(*command, "--encoding", "windows-1250").returncode == 0
    (stored,) = site.get("/api/v1/lineage/rows?namespace=excel").json()["rows"]
    assert stored["output_table"] == "płace"
