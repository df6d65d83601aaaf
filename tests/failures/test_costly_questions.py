"""A costly question stops at its deadline, wherever it is at work, and a flood of them holds up no post."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from django.http import HttpResponse, StreamingHttpResponse
from django.test import Client
from django.urls import path
from rest_framework.views import APIView

from graphapp.access.deadline import DeadlinePassed, deadline
from graphapp.render.layout import Box, lay_out
from tests.failures.load import Load
from tests.support.core import THREADS, open_history, sql
from tests.support.events import run
from tests.support.samples import json_lines

# Minutes of work on either database.
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000000000) SELECT COUNT(*) FROM n"
COSTLY = "/api/v1/diff?from=run:old&to=run:new"


def costly_runs():
    """Their SQL has the same few lines in other orders, which takes difflib many minutes."""
    random = Random(0)
    old, new = ("\n".join(f"c{random.randrange(120)}," for _ in range(60_000)) for _ in range(2))
    return [*run("old", "job", 1, 2, ["a"], ["b"], sql=old), *run("new", "job", 3, 4, ["a"], ["b"], sql=new)]


def test_a_real_question_stops_at_the_deadline(start_server, tmp_path):
    (file := tmp_path / "events.jsonl").write_bytes(json_lines(costly_runs()))
    server = start_server(file, env={"LINEAGE_QUERY_SECONDS": "2"})
    reply = server.get(COSTLY)
    assert (reply.status_code, "Retry-After" in reply.headers) == (503, False)
    assert "limit of 2 s (LINEAGE_QUERY_SECONDS). Ask for less" in reply.json()["message"]
    assert "Traceback" not in server.output


def test_a_flood_of_costly_questions_holds_up_no_post(start_server):
    server = start_server(env={"LINEAGE_QUERY_SECONDS": "3600"})
    server.post_events(costly_runs())
    load = Load(server)
    with ThreadPoolExecutor(sum(THREADS.values())) as pool:
        flood = [pool.submit(server.get, COSTLY) for _ in range(sum(THREADS.values()))]
        try:
            for kind in load.KINDS:
                assert load.send(kind).ok
            assert not any(one.done() for one in flood)
        finally:
            server.process.kill()


def page(request):
    with open_history():
        return HttpResponse(str(sql.fetch(request.GET.get("sql", ENDLESS))))


class Api(APIView):
    def get(self, request):
        return page(request)


def export(request):
    return StreamingHttpResponse(str(sql.fetch("SELECT 1")[0][0]) for _ in range(3))


urlpatterns = [path("page", page), path("api/v1/route", Api.as_view()), path("export", export)]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("route", ["/page", "/api/v1/route"])
def test_any_route_is_interrupted_within_its_query(client, settings, route):
    settings.ROOT_URLCONF, settings.LINEAGE_QUERY_SECONDS = __name__, 0.2
    reply = client.get(route)
    assert (reply.status_code, "Ask for less" in reply.text) == (503, True)
    settings.LINEAGE_QUERY_SECONDS = 60
    assert client.get(route, {"sql": "SELECT 1"}).text == "[(1,)]"


@pytest.mark.django_db
def test_a_streamed_reply_outlasts_the_deadline(client, settings):
    settings.ROOT_URLCONF, settings.LINEAGE_QUERY_SECONDS = __name__, 0
    assert b"".join(client.get("/export")) == b"111"


@pytest.mark.django_db
@pytest.mark.parametrize("table", ["entities", "relationships"])
def test_the_entity_tables_name_the_limit(client, settings, table):
    settings.LINEAGE_QUERY_SECONDS = 0
    reply = client.get(f"/api/v1/{table}")
    assert (reply.status_code, "LINEAGE_QUERY_SECONDS" in reply.json()["message"]) == (503, True)


@pytest.mark.django_db(transaction=True)
def test_a_statement_that_the_database_cannot_read_is_no_outage(settings):
    settings.ROOT_URLCONF = __name__
    assert Client(raise_request_exception=False).get("/api/v1/route", {"sql": "SELECT FROM WHERE"}).status_code == 500


def test_layout_is_stopped(settings):
    settings.LINEAGE_QUERY_SECONDS = 0
    with pytest.raises(DeadlinePassed), deadline():
        lay_out([Box(100, 40, 20)] * 3, [(0, 1), (1, 2)])
