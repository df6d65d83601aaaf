"""A server as a company would run it: behind nginx with TLS, under a path prefix, with single sign-on."""

import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect

from tests.support.access import PASSWORD, bearer
from tests.support.accessibility import assert_accessible
from tests.support.browser import open_page
from tests.support.oidc import Provider
from tests.support.programs import PATIENCE_SECONDS, free_port
from tests.support.proxy import Proxy
from tests.support.samples import json_lines, run_event
from tests.support.server import FIXTURES


@pytest.fixture(scope="module")
def site(start_module_server, tmp_path_factory):
    port = free_port()
    url = f"https://localhost:{port}/lineage"
    with ExitStack() as running:
        provider = Provider(tmp_path_factory.mktemp("provider"), "--claims-in-id-token")
        running.callback(provider.stop)
        env = {"LINEAGE_PUBLIC_URL": url, **provider.settings_for(url)}
        server = start_module_server(FIXTURES / "dbt-duckdb.jsonl", env=env)
        server.cli("user", "create", "ada", "--role", "admin", input=PASSWORD).check_returncode()
        proxy = Proxy(tmp_path_factory.mktemp("proxy"), port, server.url)
        running.callback(proxy.stop)
        yield SimpleNamespace(url=url, server=server, provider=provider, certificate=proxy.certificate)


@pytest.fixture
def page(browser, site):
    """Fails the test if anything is asked for outside the prefix, or is missing."""
    strays = []

    def note(reply):
        is_ours = reply.url.startswith(site.url.removesuffix("lineage"))
        if is_ours and (reply.status == 404 or not reply.url.startswith(site.url)):
            strays.append(reply.url)

    with open_page(browser, ignore_https_errors=True) as opened:
        opened.on("response", note)
        yield opened
    assert strays == []


def log_in(page, password=PASSWORD):
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def choose(page, entry):
    page.locator(".account-menu summary").click()
    page.locator(".account-menu").get_by_text(entry, exact=True).click()


def test_a_login_leads_to_the_page_asked_for_and_uploads_work(page, site):
    page.goto(f"{site.url}/upload")
    log_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    assert_accessible(page)
    log_in(page)
    expect(page.locator(".account-menu .who")).to_have_text("ada")
    assert {(cookie["secure"], cookie["path"]) for cookie in page.context.cookies()} == {(True, "/lineage/")}
    expect(page.locator("#producer-1")).to_contain_text(f'"url": "{site.url}/", "auth"')

    page.wait_for_load_state()
    file = {"name": "a.jsonl", "mimeType": "text/plain", "buffer": json_lines([run_event(output="up/loaded")])}
    page.locator("input[type=file]").set_input_files(file)
    page.locator("#outcome a[href*='/graph']").click()
    expect(page.locator("#canvas .focus")).to_contain_text("loaded")
    expect(page.locator("[data-fragment]").first).to_be_visible()
    choose(page, "Log out")
    expect(page).to_have_url(f"{site.url}/login")


@pytest.mark.parametrize(("path", "control"), [("events", "JSON"), ("jobs", "Search datasets")])
def test_a_page_whose_login_has_ended_leads_to_login_and_back(page, site, path, control):
    page.goto(f"{site.url}/{path}")
    log_in(page)
    expect(page).to_have_url(f"{site.url}/{path}")
    page.wait_for_load_state()
    page.context.clear_cookies(name="lineage_session")
    page.get_by_role("button", name=control).first.click()
    page.keyboard.type("o")
    expect(page).to_have_url(re.compile("/lineage/login"))
    log_in(page)
    expect(page).to_have_url(f"{site.url}/{path}")


def test_an_admin_makes_a_token_and_a_user(page, site):
    def post(namespace, url=site.url):
        event = run_event(namespace, output="a/b%")
        return requests.post(f"{url}/api/v1/lineage", json=event, allow_redirects=False, **options).status_code

    page.goto(f"{site.url}/admin/tokens")
    log_in(page)
    page.wait_for_url(f"{site.url}/admin/tokens")
    page.get_by_label("Name", exact=True).fill("nightly")
    page.get_by_label("Namespace").fill("s3://lake")
    page.get_by_role("button", name="Add a namespace").click()
    page.keyboard.type("shop")
    page.get_by_role("button", name="Create token").click()
    secret = page.locator("#new-token").inner_text()
    assert_accessible(page)
    options = {"headers": bearer(secret), "verify": site.certificate, "timeout": PATIENCE_SECONDS}
    assert [post("s3://lake"), post("hr"), post("shop", site.server.url)] == [201, 403, 201]
    found = requests.get(f"{site.url}/api/v1/namespaces/s3%3A%2F%2Flake/datasets/a%2Fb%25", **options)
    assert (found.json()["name"], "Strict-Transport-Security" in found.headers) == ("a/b%", True)
    assert site.server.get("/jobs").headers["Location"] == f"{site.url}/jobs"

    page.reload()
    expect(page.locator("#new-token")).to_have_count(0)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke nightly").click()
    expect(page.get_by_role("row", name="nightly")).to_contain_text("revoked")
    assert post("shop") == 401

    choose(page, "Users")
    form = page.get_by_role("form", name="Create a user")
    form.get_by_label("Name", exact=True).fill("bob")
    form.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    bob = page.get_by_role("row", name="bob")
    bob.get_by_text("Give a role").click()
    page.wait_for_load_state()
    bob.get_by_label("Namespace", exact=True).fill("shop")
    assert_accessible(page)
    bob.get_by_role("button", name="Give", exact=True).click()
    bob.get_by_role("button", name="Take read in shop").wait_for()
    bob.get_by_role("button", name="Take read in all namespaces").click()
    expect(bob.get_by_role("listitem")).to_have_text(["read in shop ×"])
    choose(page, "Audit log")
    expect(page.get_by_role("row").nth(1)).to_contain_text(re.compile(r"ada\s*take role\s*bob: read everywhere"))
    assert_accessible(page)


def test_single_sign_on_and_the_api_docs(page, site):
    site.provider.set_user("7", preferred_username="grace", groups=["shop"])
    page.goto(f"{site.url}/api/v1/docs")
    page.get_by_role("link", name="single sign-on").click()
    page.locator("input[name=sub]").fill("7")
    page.keyboard.press("Enter")

    sending = page.locator("#operations-events-sendEvent")
    sending.locator(".opblock-summary-control").click(timeout=PATIENCE_SECONDS * 1000)  # the schema is slow to make
    sending.get_by_role("button", name="Try it out").click()
    sending.locator("textarea").fill(json_lines([run_event()]).decode())
    with page.expect_response(f"{site.url}/api/v1/lineage") as reply:
        sending.get_by_role("button", name="Execute").click()
    assert reply.value.status == 201
    expect(sending.locator(".live-responses-table")).to_contain_text("201")

    page.goto(f"{site.url}/")
    page.locator(".account-menu summary").click()
    expect(page.locator(".account-menu")).to_have_text("Logged in as grace Log out", use_inner_text=True)
