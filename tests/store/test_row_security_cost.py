"""A limited reader's question must not cost more as the history grows, be it its own or that of other teams."""

import json
import random
import re

import pytest
from django.db import connection

from graphapp.store.changes import KeptAnswers
from graphapp.store.security import visible_counts
from tests.support.access import token_client
from tests.support.core import sql, write_transaction
from tests.support.events import at, dataset, dataset_event, event, ingest, job_event
from tests.support.query_cost import (
    ALL_DAYS,
    COUNTING,
    DAY,
    FLAT,
    MOST_GROWTH,
    RECENT_DAYS,
    day_of_events,
    keep_up,
    steps_of,
)

pytestmark = pytest.mark.usefixtures("required", "short_searches")

NAMESPACES = ("etl", "db")
# Its job reads a table that it may not see, so it sees none of the events.
PREFIXES = (("etl", "build"), ("db", "mart"))
HIDDEN_FROM_PREFIXES = ("bare", "staging", "dag", "flaky", "source", "raw")
SLACK = 200  # a plan may change a little, where a scan would add thousands


@pytest.fixture
def short_searches(tune):
    """Searches that give up after thousands of rows must do so within the smaller store too."""
    tune(search_recent_runs=50)
    tune(home_counted_up_to=100)
    tune(column_readers_counted=20)
    tune(event_scan_window=400)


def day_of_another_team(day):
    text = json.dumps(day_of_events(day)).replace('"runId": "', '"runId": "their-')
    return json.loads(text.replace('"etl"', '"their_etl"').replace('"db"', '"their_db"'))


def rows_read(client, path, query):
    """What stands in for steps on PostgreSQL, in the tables that grow with the history."""
    count = (
        "SELECT SUM(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables "
        "WHERE relname IN ('graphapp_event', 'graphapp_run', 'graphapp_access', 'graphapp_version')"
    )
    keep_up()
    with write_transaction():  # voids the caches of answers
        before = sql.fetch(count)[0][0]
    assert client.get(path, query).status_code == 200, (path, query)
    return int(sql.fetch(count)[0][0] - before)


def costs(questions):
    if not sql.is_postgres():
        return [steps_of(*question) for question in questions]
    sql.execute("ANALYZE")
    # In tables this small a scan is fair, and would hide one that the veil has forced.
    sql.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
    return [rows_read(*question) for question in questions]


def assert_flat(questions, added):
    before = costs(questions)
    ingest(*added)
    grown = [
        f"{path} {query}: {few} became {many}"
        for (_, path, query), few, many in zip(questions, before, costs(questions), strict=True)
        if many > MOST_GROWTH * few + SLACK
    ]
    assert not grown, "\n".join(grown)


@pytest.mark.benchmarks
def test_ten_times_its_own_history_costs_no_more():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL changes its plans as the few jobs' shares of so small a store change")
    ingest(*map(day_of_events, RECENT_DAYS))
    reader = token_client("read", *NAMESPACES)
    older = range(ALL_DAYS.start, RECENT_DAYS.start)
    assert_flat([(reader, *question) for question in FLAT], map(day_of_events, older))


@pytest.mark.parametrize("places", [NAMESPACES, PREFIXES], ids=["namespaces", "prefixes"])
@pytest.mark.benchmarks
def test_ten_times_the_history_of_another_team_costs_no_more(places):
    ingest(*map(day_of_events, range(-14, 0)), *map(day_of_another_team, range(-28, 56)))
    reader = token_client("read", *places)
    questions = [
        (reader, path, query)
        for path, query, *_ in (*FLAT, *COUNTING, ("/api/v1/events/lineage", {"limit": 5}))
        if places == NAMESPACES or not any(name in str(query) for name in HIDDEN_FROM_PREFIXES)
    ]
    assert_flat(questions, map(day_of_another_team, (*range(-300, -28), *range(56, 540))))


def test_events_found_from_its_own_names_are_those_of_a_store_that_holds_nothing_else(tune):
    tune(event_scan_window=5)
    own = [*day_of_events(-2), *day_of_events(-1), job_event("plan", -3, ["mart"]), dataset_event(-4, dataset("mart"))]
    ingest(own)
    admin, reader = token_client("admin", name="admin"), token_client("read", *NAMESPACES)
    queries = [{"kinds": "all"}, {"limit": 3, "offset": 2, "sortDirection": "asc"}, {"after": own[9]["eventTime"]}]

    def seen_by(client):
        pages = [client.get(f"/api/v1/events/{of}", query).json() for of in ("lineage", "etl") for query in queries]
        return pages, re.findall(r"id=(\d+_[0-9a-f]{32})", client.get("/events").text)

    pages, listed = seen_by(admin)
    assert len(pages[0]["events"]) == len(set(listed)) == len(own)
    ingest(*map(day_of_another_team, range(-10, 80)))
    assert seen_by(reader) == (pages, listed)


@pytest.mark.parametrize("seed", range(2))
def test_totals_that_are_kept_equal_those_counted_afresh(monkeypatch, seed):
    """Events come in any order, and a late one that names a hidden table hides all the others of its run."""
    dice, secret = random.Random(seed), [dataset("salaries", "hr")]
    stream = {"job_facets": {"jobType": {"processingType": "STREAMING"}}}
    events = [one for day in (-9, -8, -2, -1) for one in (*day_of_events(day), *day_of_another_team(day))]
    events += [event("RUNNING", "flow", "flow", -20 * step, ["mart"], ["feed"], **stream) for step in range(150)]
    events += [event("OTHER", f"{job}-8", job, -3, secret) for job in ("load", "build")]
    events += [job_event("plan", -3, ["mart"]), dataset_event(-4, dataset("mart")), event("START", "new", "new", None)]
    dice.shuffle(events)
    events.insert(-15, event("RUNNING", "flow", "flow", -7, secret, **stream))
    reader = token_client("read", *NAMESPACES)
    queries = [{}, {"after": at(-8 * DAY + 2), "before": at(-DAY + 200)}]

    def totals():
        lists = [reader.get(f"/api/v1/events/{of}", query) for of in ("lineage", "etl") for query in queries]
        return [reply.json()["totalCount"] for reply in lists]

    monkeypatch.setattr(visible_counts, "FEW_ROWS", 0)
    seen = []
    for start in range(0, len(events), 9):
        ingest(events[start : start + 9])
        seen.append(totals())
        with monkeypatch.context() as afresh:
            afresh.setattr(visible_counts, "_kept", KeptAnswers(1))
            afresh.setattr(visible_counts, "FEW_ROWS", 1000)
            assert seen[-1] == totals()
        on_home_page = re.search(r"Events <strong>(.+?)<", reader.get("/").text)[1]
        assert on_home_page == (str(seen[-1][0]) if seen[-1][0] <= 100 else "100+")
    assert max(seen)[0] > 150 > 50 > seen[-1][0] > 30


def test_parts_of_run_ids_are_sought_among_its_own_recent_runs():
    ingest(*map(day_of_events, range(-14, 0)))
    whole = token_client("admin", name="admin").get("/api/v1/find", {"q": "copy"}).json()
    assert whole["horizon"]
    assert "run:copy-2" in str(whole)
    ingest(*map(day_of_another_team, range(20)))
    assert token_client("read", *NAMESPACES).get("/api/v1/find", {"q": "copy"}).json() == whole
