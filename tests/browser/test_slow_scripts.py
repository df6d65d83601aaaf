"""A page shows before its modules have arrived. What a user does meanwhile must not be lost or go unasked."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.events import FIXTURES

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def site(start_module_server):
    return start_module_server()


@contextmanager
def before_the_module(page, url, module):
    held = []
    page.route(f"**/{module}", lambda route: held.append(route), times=1)
    with page.expect_request(f"**/{module}"):
        page.goto(url, wait_until="commit")
    page.wait_for_function("() => document.readyState === 'interactive'")
    yield
    held[0].continue_()
    page.wait_for_load_state()


def test_files_that_were_chosen_early_are_imported(page, site):
    with before_the_module(page, site.url + "/upload", "pages/upload.js"):
        page.get_by_label("Choose files").set_input_files(FIXTURES / "airflow.jsonl")
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()
    page.reload()
    expect(page.locator("#recent-uploads tbody tr")).to_have_count(1)


def test_times_that_were_typed_early_filter_the_list(page, site):
    with before_the_module(page, site.url + "/runs?until=2026-03-01T02:00Z", "pages/filters.js"):
        page.get_by_label("Started from").fill("2026-03-01T01:00")
        page.get_by_label("Started until").fill("2026-03-01T03:00")
    page.get_by_role("button", name="Filter").click()
    expect(page).to_have_url(site.url + "/runs?since=2026-03-01T01%3A00Z&until=2026-03-01T03%3A00Z")


def test_an_early_click_on_what_cannot_be_undone_still_asks(page, site):
    site.cli("token", "create", "nightly", "--role", "write").check_returncode()
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    with before_the_module(page, site.url + "/admin/tokens", "pages/admin.js"):
        page.get_by_role("button", name="Revoke nightly").click()
        assert [question.split("?")[0] for question in questions] == ["Revoke nightly"]
    page.reload()
    expect(page.get_by_role("button", name="Revoke nightly")).to_be_visible()
