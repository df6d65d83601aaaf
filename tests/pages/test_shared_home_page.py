"""Viewers with the same rights share the work of the home page, and nothing else."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from graphapp.pages import home
from graphapp.store.shared_answers import SharedAnswer
from tests.support.access import user_client
from tests.support.clock import set_clock
from tests.support.events import at, dataset, ingest, run
from tests.support.incidents import DAY, nights
from tests.support.programs import PATIENCE_SECONDS

pytestmark = pytest.mark.django_db


@pytest.fixture
def drawn(monkeypatch):
    """Gets an item each time that the page's content is worked out. The clock all but stands still."""
    calls, overview = [], home.overview
    monkeypatch.setattr(home, "overview", lambda history: calls.append(None) or overview(history))
    monkeypatch.setattr(home._content, "_places", {})
    set_clock(monkeypatch, at(9 * DAY + 60))
    return calls


def test_each_viewer_has_its_own_name_token_and_rights(required, drawn):
    ingest(run("r1", "load", 0, 1, [dataset("salaries", "hr")], ["totals"]))
    viewers = {name: user_client("read", name=name) for name in ("ada", "bea")}
    limited = user_client("read", "db", "etl", name="cyd")
    pages = {name: viewer.get("/").text for name, viewer in viewers.items()}

    assert len(drawn) == 1
    assert [re.findall(r'class="who">(\w+)', page) for page in pages.values()] == [["ada"], ["bea"]]
    assert len({re.search(r'csrfmiddlewaretoken" value="(\w+)', page)[1] for page in pages.values()}) == 2
    assert "salaries" in pages["bea"]
    assert "totals" in (page := limited.get("/").text)
    assert "salaries" not in page


def test_it_shows_every_write_and_what_the_clock_brings(client, monkeypatch, drawn):
    ingest(nights())
    assert "Nothing needs attention" in client.get("/").text
    ingest(run("new", "load", 9 * DAY + 50, 9 * DAY + 51, [], ["newest"]))
    assert "newest" in client.get("/").text
    set_clock(monkeypatch, at(20 * DAY))
    assert "had no new version" in client.get("/").text
    assert len(drawn) == 3


@pytest.mark.django_db(transaction=True)
def test_those_who_ask_during_the_work_wait_for_one_more_answer_between_them():
    shared, began, written = SharedAnswer(), threading.Event(), threading.Event()
    revisions = []

    def make(history):
        revisions.append(history.revision)
        began.set()
        assert written.wait(PATIENCE_SECONDS)
        return revisions[-1]

    def ask(asked_at=None):
        try:
            return shared.get(make, asked_at)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        first = pool.submit(ask)
        assert began.wait(PATIENCE_SECONDS)
        ingest(run("r1", "load", 0, 1, [], ["totals"]))
        later = [pool.submit(ask, time.monotonic()) for _ in range(5)]
        written.set()
        assert [first.result(), *{one.result() for one in later}] == revisions
    assert revisions[0] < revisions[1]
