"""Small posts share one thread and one commit, and skip some middleware. Each must still be judged by itself."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.runtime.samples import run_event
from tests.support.access import REQUIRED, bearer

pytestmark = pytest.mark.not_on_postgres("only SQLite's posts go in convoys")

ROUTE = "/api/v1/lineage"


@pytest.fixture
def server(start_server):
    return start_server(env=REQUIRED)


def token(server, name, *options):
    return bearer(server.cli("token", "create", name, "--role", "write", *options).stdout.strip())


def test_posts_that_travel_together_keep_their_own_callers_and_replies(server):
    ann, bob, outsider = token(server, "ann"), token(server, "bob"), token(server, "out", "--namespace", "elsewhere")
    kinds = [
        (ann, {}, 201),
        (bob, {}, 201),
        (outsider, {}, 403),
        ({}, {}, 401),
        (ann, {"job": 7}, 422),
        (ann | {"Host": "other.test"}, {}, 400),
        (ann | {"Sec-Fetch-Site": "cross-site"}, {}, 403),
    ]

    def post(number):
        headers, changes, _ = kinds[number % len(kinds)]
        reply = server.post(ROUTE, json=run_event() | changes, headers=headers | {"X-Request-ID": f"n{number}"})
        return reply.status_code, reply.headers["X-Request-ID"]

    numbers = range(20 * len(kinds))
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(post, numbers)) == [(kinds[number % len(kinds)][2], f"n{number}") for number in numbers]

    server.stop()
    # A copy of the one file is whole once the server has stopped.
    assert not list(server.data_dir.glob("*-wal"))
    with closing(sqlite3.connect(server.data_dir / "lineage.sqlite3")) as store:
        senders = store.execute("SELECT b.sender FROM graphapp_event e JOIN graphapp_block b ON b.id = e.block_id")
        names = [sender.removeprefix("token:").partition("#")[0] for (sender,) in senders]
    assert sorted(names) == ["ann"] * 20 + ["bob"] * 20


def test_a_browser_still_gets_the_headers_that_protect_it(server):
    reply = server.post(ROUTE, json={"job": 7}, headers=token(server, "ann") | {"Origin": server.url.rstrip("/")})
    assert (reply.status_code, reply.headers["X-Content-Type-Options"]) == (422, "nosniff")
