"""The ASGI handler, with views that the product does not have."""

import asyncio
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path, re_path

from graphapp.util.deadline_check import check_deadline
from lineage_viewer.server.handler import PooledHandler
from tests.support.core import THREADS


def thread_names(request):
    counter = range(int(request.GET["parts"])) if "parts" in request.GET else itertools.count()
    return StreamingHttpResponse(f"{threading.current_thread().name}\n" for _ in counter)


def crash(request):
    raise RuntimeError("a bug in a view")


def endless(request):
    while True:
        check_deadline()


def bad_sql(request):
    try:
        connection.cursor().execute("SELECT FROM WHERE")
    finally:
        connection.close()


urlpatterns = [
    path("endless", endless),
    path("bad-sql", bad_sql),
    path("stream", thread_names),
    path("crash", crash),
    re_path("^echo/", lambda request: HttpResponse(request.path_info)),
]


@pytest.fixture
def get(settings):
    settings.ROOT_URLCONF = __name__
    handler = PooledHandler()

    async def call(target, leave_after):
        raw_path, _, query = target.partition(b"?")
        scope = {"type": "http", "method": "GET", "path": raw_path.decode(), "raw_path": raw_path}
        scope |= {"query_string": query, "headers": [(b"host", b"localhost")], "client": ("127.0.0.1", 1)}
        sent, incoming = [], asyncio.Queue()
        incoming.put_nowait({"type": "http.request"})

        if leave_after == 0:
            incoming.put_nowait({"type": "http.disconnect"})

        async def send(message):
            sent.append(message)
            if len(sent) == leave_after:
                incoming.put_nowait({"type": "http.disconnect"})

        await handler(scope, incoming.get, send)
        return sent[0]["status"], b"".join(message.get("body", b"") for message in sent).decode()

    def run(target, leave_after=None):
        # On a thread of its own, since Playwright may hold this one's event loop.
        return loop_thread.submit(asyncio.run, call(target, leave_after)).result()

    with ThreadPoolExecutor(1) as loop_thread:
        yield run


def test_a_stream_stays_on_one_thread_and_threads_are_reused(get):
    replies = [get(b"/stream?parts=3")[1].split() for _ in range(2 * THREADS["read"])]
    assert all(names == names[:1] * 3 for names in replies)
    assert len({names[0] for names in replies}) <= THREADS["read"]


def test_an_endless_stream_ends_when_the_client_leaves(get):
    status, text = get(b"/stream", leave_after=5)
    assert status == 200
    assert len(text.split()) < 100


def test_a_question_ends_when_its_client_leaves(get):
    assert get(b"/endless", leave_after=0)[0] == 499


@pytest.mark.django_db
def test_a_statement_that_the_database_cannot_read_is_a_crash_and_no_outage(get):
    assert get(b"/bad-sql")[0] == 500


def test_a_crash_is_logged_and_not_shown(get, caplog):
    status, text = get(b"/crash")
    assert status == 500
    assert "a bug in a view" not in text
    assert "a bug in a view" in caplog.text


def test_a_query_string_that_is_not_text_is_refused(get):
    assert get(b"/echo/?q=\xff")[0] == 400


def test_views_see_the_encoded_path_under_asgi_and_wsgi(get, client):
    assert get("/echo/a%2Fb%2525/é".encode()) == (200, "/echo/a%2Fb%2525/%C3%A9")
    assert client.get("/echo/a%20b%2525/é").text == "/echo/a%20b%2525/%C3%A9"
