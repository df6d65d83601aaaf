"""A question stops in the middle of its query, and leaves its connection fit for the next."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.http import HttpResponse
from django.urls import path

from graphapp.access.deadline import Abandoned, DeadlinePassed, abandoned_when, deadline
from graphapp.checkpoint import check_deadline
from graphapp.lineage.history import open_history
from graphapp.models import sql
from lineage_viewer.handler import PooledHandler
from tests.support.spans import call, send

# Minutes of work on either database.
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000000000) SELECT COUNT(*) FROM n"

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_deadline_interrupts_a_query_on_either_side_of_a_snapshot():
    with pytest.raises(DeadlinePassed, match=r"limit of 0\.1 s"), open_history(), deadline(0.1), deadline(999):
        sql.fetch(ENDLESS)
    with pytest.raises(DeadlinePassed), deadline(0.1), open_history():
        sql.fetch(ENDLESS)
    assert send(call("a", "b", 0, trace=1)) == 2


def test_a_question_stops_when_it_is_abandoned():
    gone = threading.Event()
    threading.Timer(0.1, gone.set).start()
    with abandoned_when(gone):
        with pytest.raises(Abandoned), deadline(999):
            sql.fetch(ENDLESS)
        with pytest.raises(Abandoned), deadline(999):
            check_deadline()
        assert sql.fetch("SELECT 1") == [(1,)]


@pytest.mark.parametrize("table", ["entities", "relationships"])
def test_the_api_names_the_limit(client, settings, table):
    settings.LINEAGE_QUERY_SECONDS = 0
    reply = client.get(f"/api/v1/{table}")
    assert (reply.status_code, "LINEAGE_QUERY_SECONDS" in reply.json()["message"]) == (503, True)


def endless(request):
    try:
        with deadline(999):
            sql.fetch(ENDLESS)
    except Abandoned:
        return HttpResponse("abandoned")
    finally:
        connection.close()


urlpatterns = [path("endless", endless)]


def test_a_query_ends_when_its_client_disconnects(settings):
    settings.ROOT_URLCONF = __name__
    scope = {"type": "http", "method": "GET", "path": "/endless", "headers": [(b"host", b"localhost")]}
    scope["client"] = ("127.0.0.1", 1)
    handler, incoming, sent = PooledHandler(), [{"type": "http.disconnect"}, {"type": "http.request"}], []

    async def receive():
        await asyncio.sleep(0.2)
        return incoming.pop()

    async def collect(message):
        sent.append(message)

    # On a thread of its own, since Playwright may hold this one's event loop.
    with handler.pool, ThreadPoolExecutor(1) as loop_thread:
        loop_thread.submit(asyncio.run, handler(scope, receive, collect)).result()
    assert sent[-1]["body"] == b"abandoned"
