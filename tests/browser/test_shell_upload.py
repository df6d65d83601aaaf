"""The upload page, against a real server and its Celery worker."""

import json
import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.events import FIXTURES, captured, event

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  for (const type of ["dragover", "drop"]) {
    document.body.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true, cancelable: true}));
  }
}"""


@pytest.fixture(scope="module")
def site(start_module_server):
    return start_module_server()


@pytest.fixture
def upload_page(page, site):
    page.goto(site.url + "/upload")
    return page


def drop(page, **files):
    page.evaluate(DROP, files)


def new_event():
    return json.dumps(event("COMPLETE", str(uuid.uuid4()), "load", 0, [], ["orders"]))


def expect_counts(page, *counts):
    """New, duplicate, rejected, skipped, warnings."""
    expect(page.locator(".upload-counts dd")).to_have_text([str(count) for count in counts])


@pytest.mark.quick
def test_from_an_empty_store_to_a_report_and_into_the_graph(page, server):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(server.url)
    assert_accessible(page)
    page.locator("summary", has_text="dbt-ol").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert f"OPENLINEAGE_URL={server.url}/ " in page.evaluate("navigator.clipboard.readText()")

    page.get_by_role("link", name="Upload files").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Choose files").press("Enter")
    chooser.value.set_files([FIXTURES / "dbt-duckdb.jsonl", FIXTURES / "airflow.jsonl"])
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()
    page.reload()
    expect_counts(page, len(captured("dbt-duckdb.jsonl") + captured("airflow.jsonl")), 0, 0, 0, 0)
    page.wait_for_function("() => document.querySelector('.upload-map img')?.naturalWidth > 0")
    page.get_by_role("link", name="Open the graph").click()
    expect(page.locator("[data-node]").first).to_be_visible()


def test_dropped_files_report_each_problem_as_text(upload_page):
    page, good = upload_page, new_event()
    odd = json.dumps(event("START", "odd", "load", 0) | {"eventTime": "<img src=x>"})
    drop(page, **{"<img src=y>.jsonl": f'{good}\n{{"inputs": 3}}\n{odd}\n', "again.json": good})
    expect(page.get_by_role("heading", name="Partly imported")).to_be_visible()
    expect_counts(page, 2, 1, 1, 0, 1)
    rejected = page.get_by_role("region", name="Rejected records").get_by_role("cell")
    expect(rejected).to_have_text(["<img src=y>.jsonl", "line 2", "inputs", "must be a list, but is a number"])
    expect(page.get_by_role("region", name="Warnings")).to_contain_text("'<img src=x>' is not a time")
    expect(page.locator("main img:not(.upload-map img)")).to_have_count(0)
    assert_accessible(page)

    page.go_back()
    expect(page.locator("#outcome")).to_be_empty()
    page.get_by_role("link", name="again.json").click()
    expect_counts(page, 2, 1, 1, 0, 1)


def test_a_file_with_no_event_says_what_it_looks_like(upload_page):
    drop(upload_page, **{"page.html": "<!doctype html><html></html>"})
    expect(upload_page.get_by_role("heading", name="Nothing imported")).to_be_visible()
    expect(upload_page.get_by_role("region", name="Rejected records")).to_contain_text("HTML")
    expect(upload_page.get_by_role("link", name="Open the graph")).to_have_count(0)


def test_progress_follows_the_import_and_outlasts_an_outage(upload_page):
    page, stage = upload_page, {"state": "queued", "totalBytes": 4000, "doneBytes": 0}

    def slowed(route):
        """A small import is over at once, so its real reply is held at earlier stages."""
        if stage["state"] == "unreachable":
            route.abort()
        else:
            route.fulfill(json=route.fetch().json() | (stage if stage["state"] else {}))

    page.route("**/api/v1/uploads/*", slowed)
    drop(page, one=new_event())
    expect(page.get_by_role("heading", name="Waiting for a worker")).to_be_visible()
    stage.update(state="running", doneBytes=1000)
    expect(page.locator("#outcome")).to_contain_text("1.0 kB of 4.0 kB")
    assert page.get_by_role("progressbar").evaluate("bar => bar.position") == 0.25
    stage.update(state="unreachable")
    expect(page.locator("#outcome")).to_contain_text("keeps trying")
    stage.update(state=None)
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()


def test_sending_can_be_cancelled_and_a_failed_one_repeated(upload_page):
    page = upload_page
    page.route("**/api/v1/uploads", lambda route: None if route.request.method == "POST" else route.continue_())
    drop(page, held=new_event())
    expect(page.get_by_role("heading", name="Sending")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#outcome")).to_be_empty()

    refusal = {"code": 503, "message": "The database is busy."}
    page.route("**/api/v1/uploads", lambda route: route.fulfill(status=503, json=refusal))
    drop(page, retried=new_event())
    expect(page.locator("#outcome")).to_contain_text("The database is busy.")
    page.unroute_all(behavior="ignoreErrors")
    page.locator("#outcome").get_by_role("button", name="Try again").click()
    expect(page).to_have_url(re.compile(r"/upload\?id="))
    expect_counts(page, 1, 0, 0, 0, 0)


def test_an_unknown_upload_says_what_to_do(page, site):
    page.goto(f"{site.url}/upload?id={uuid.UUID(int=0)}")
    expect(page.locator("#outcome")).to_contain_text("There is no upload")
    expect(page.locator("#outcome")).to_contain_text("Choose the files again")


def test_a_late_list_of_uploads_does_not_replace_a_newer_one(page, site):
    held = []
    page.route("**/api/v1/uploads", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/v1/uploads"):
        page.goto(site.url + "/upload")
    drop(page, newest=new_event())
    row = page.locator("#recent-uploads tr", has_text="newest")
    expect(row).to_contain_text("Imported")
    held[0].fulfill(json={"uploads": []})
    page.wait_for_timeout(200)
    assert row.is_visible()
