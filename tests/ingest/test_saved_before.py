"""A writer remembers what it has saved, and forgets it whenever the store may have lost it."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.core import pruning, rebuild
from tests.support.events import dataset, ingest, run
from tests.support.flat import micros
from tests.support.invariant import assert_same, every_fact, scratch_store

pytestmark = pytest.mark.django_db


def load(minute, source="a"):
    sql = {"sql": {"query": f"insert into b select * from {source}"}}
    return run(f"r{minute}", "load", minute, minute + 1, [dataset(source, columns=source)], ["b"], job_facets=sql)


def assert_as_rebuilt():
    facts = every_fact()
    rebuild()
    assert_same(facts, every_fact())


def tables_asked(events):
    with CaptureQueriesContext(connection) as queries:
        ingest(events)
    tables = ("jobedge", "content", "searchtext")
    return {table for table in tables for query in queries if f"graphapp_{table}" in query["sql"]}


def test_a_run_like_the_last_looks_up_none_of_its_edges_and_contents():
    ingest(load(0))
    ingest(load(10))
    assert tables_asked(load(20)) == set()
    assert tables_asked(load(30, "other")) == {"jobedge", "content", "searchtext"}


def test_what_was_rolled_back_is_saved_again():
    ingest(load(0))
    ingest(load(10))
    with scratch_store():
        ingest(load(20, "other"))
    ingest(load(30, "other"))
    assert_as_rebuilt()


def test_what_was_pruned_is_saved_again():
    ingest(load(0))
    for events in (load(10, "other"), load(20), load(40)):
        ingest(events)
    assert pruning.prune_events(micros(30)).datasets == 1
    ingest(load(50, "other"))
    assert_as_rebuilt()
