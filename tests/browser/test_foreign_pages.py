"""What another site's page can do to an open server on loopback, and what the Content-Security-Policy stops."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_page
from tests.support.samples import run_event

PICTURE = "/api/v1/graph?nodeId=dataset:shop:orders&format=svg"
POST_AND_READ = """async ([url, event, picture]) => {
    const form = new FormData();
    form.append("file", new Blob([event]), "a.json");
    for (const [path, body] of [["lineage", event], ["lineage/batch", `[${event}]`], ["uploads", form]]) {
        await fetch(`${url}/api/v1/${path}`, {method: "POST", mode: "no-cors", body}).catch(() => null);
    }
    const image = Object.assign(new Image(), {src: url + picture});
    return Promise.all([
        fetch(`${url}/api/v1/namespaces`).then((reply) => reply.ok, () => false),
        image.decode().then(() => true, () => false),
    ]);
}"""


@pytest.fixture(scope="module")
def foreign_port(tmp_path_factory):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path_factory.mktemp("site"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site.server_port
        site.shutdown()


@pytest.fixture(scope="module")
def server(start_module_server):
    started = start_module_server()
    started.post_events([run_event()])
    return started


def has_namespace(server, name):
    return server.get(f"/api/v1/namespaces/{name}").ok


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"], ids=["another site", "another port"])
def test_a_foreign_page_can_link_but_neither_post_nor_read(page, server, foreign_port, host):
    page.goto(f"http://{host}:{foreign_port}/")
    event = json.dumps(run_event("foreign"))
    assert page.evaluate(POST_AND_READ, [server.url, event, PICTURE]) == [False, False]
    assert server.get("/api/v1/uploads").json()["uploads"] == []

    # A text/plain form is sent as name=value, which can be made to read as JSON.
    field = f"""<input name='{event[:-1]}, "x": "' value='"}}'>"""
    page.set_content(f'<form method="post" enctype="text/plain" action="{server.url}/api/v1/lineage">{field}</form>')
    page.locator("input").press("Enter")
    expect(page.locator("body")).to_contain_text("may not use this server")
    assert not has_namespace(server, "foreign")

    page.goto(f"http://{host}:{foreign_port}/")
    page.set_content(f'<a href="{server.url}/datasets">Lineage</a>')
    page.get_by_role("link").click()
    expect(page.get_by_role("link", name="orders")).to_be_visible()


def test_the_same_script_works_from_our_own_page(page, start_server):
    own = start_server()
    own.post_events([run_event()])
    page.goto(f"{own.url}/jobs")
    assert page.evaluate(POST_AND_READ, [own.url, json.dumps(run_event("ours")), PICTURE]) == [True, True]
    assert has_namespace(own, "ours")


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_every_route_refuses_a_foreign_origin(client, method):
    for origin in ("http://elsewhere.test", "null"):
        assert "may not use" in client.generic(method, "/any/route", headers={"Origin": origin}).json()["message"]


def test_markup_that_got_into_a_page_would_not_run_and_the_tests_would_notice(browser, server):
    def inject():
        with open_page(browser) as page:
            page.goto(f"{server.url}/jobs")
            with page.expect_console_message():
                page.evaluate("""document.body.innerHTML = '<img src="/healthz" onerror="document.title = 1">'""")
            titles.append(page.title())

    titles = []
    with pytest.raises(AssertionError, match="Content Security Policy"):
        inject()
    assert titles == ["Jobs · Lineage Viewer"]


def test_an_exported_picture_keeps_its_styles_when_opened(page, server):
    page.goto(server.url + PICTURE)
    assert page.evaluate("document.styleSheets.length") == 1
