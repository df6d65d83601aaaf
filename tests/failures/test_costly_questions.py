"""A costly question stops at its deadline, wherever it is at work, and a flood of them starves no one."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path
from rest_framework.views import APIView

from graphapp.access.deadline import KEPT_COSTLY, DeadlinePassed, deadline
from graphapp.drawing.layout import Box, lay_out
from graphapp.lineage.history import open_history
from graphapp.models import sql
from lineage_viewer import lanes
from lineage_viewer.handler import THREADS
from tests.entities.test_deadline import ENDLESS
from tests.failures.load import Load
from tests.runtime.samples import json_lines
from tests.support.events import run
from tests.support.programs import wait_until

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


def test_a_flood_of_costly_questions_starves_no_one(start_server):
    server = start_server(env={"LINEAGE_QUERY_SECONDS": "3600"})
    server.post_events(costly_runs())
    load = Load(server)
    with ThreadPoolExecutor(THREADS + 6) as pool:
        flood = [pool.submit(server.get, COSTLY) for _ in range(THREADS + 6)]
        try:
            ended = wait_until(lambda: [one for one in flood if one.done()], "one has made room")[0].result()
            assert (ended.status_code, "Retry-After" in ended.headers) == (503, True)
            assert "other costly questions" in ended.json()["message"]
            for kind in load.KINDS:
                assert load.send(kind).ok
            for cheap in ("/healthz", "/api/v1/lineage?nodeId=dataset:db:b", "/datasets"):
                assert server.get(cheap).status_code == 200
            assert sum(not one.done() for one in flood) >= KEPT_COSTLY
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


def test_layout_is_stopped():
    with pytest.raises(DeadlinePassed), deadline(0):
        lay_out([Box(100, 40, 20)] * 3, [(0, 1), (1, 2)])


def test_a_lane_serves_in_order_until_there_is_a_backlog_and_turns_away_the_impatient(monkeypatch):
    async def order_served(long_wait):
        monkeypatch.setattr(lanes, "_LONG_WAIT_SECONDS", long_wait)
        lane, served = lanes.Lane(1), []

        async def request(number):
            assert await lane.enter(999)
            served.append(number)
            lane.leave()

        assert await lane.enter(0)
        waiting = asyncio.gather(*map(request, range(3)))
        assert not await lane.enter(0.01)
        lane.leave()
        await waiting
        return served

    # On a thread of its own, since Playwright may hold this one's event loop.
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, order_served(999)).result() == [0, 1, 2]
        assert thread.submit(asyncio.run, order_served(0)).result() == [2, 1, 0]
