"""On PostgreSQL a repeated read is planned once for each session, and no answer shows it."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.access import REQUIRED, bearer
from tests.support.answers import get
from tests.support.core import sql
from tests.support.events import ingest, run
from tests.support.pgbouncer import pooled

QUESTION = {"nodeId": "dataset:db:b", "direction": "both"}
STEPS = [*run("r1", "first", 0, 1, ["a"], ["b"]), *run("r2", "second", 2, 3, ["b"], ["c"])]


@pytest.fixture
def session(db):
    if not sql.is_postgres():
        pytest.skip("SQLite's driver keeps its own statements")
    # As a snapshot does, which a test's own transaction stands in for.
    sql.execute("DEALLOCATE ALL; SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL random_page_cost = 1.1")
    ingest(STEPS)


def prepared():
    return set(sql.fetch("SELECT name, prepare_time FROM pg_prepared_statements"))


def test_another_question_of_the_same_kind_prepares_nothing_more(session):
    get("lineage", **QUESTION)
    first = prepared()
    get("lineage", nodeId="dataset:db:c", direction="both")
    assert len(first) > 5
    assert prepared() == first


def test_a_session_holds_only_so_many(session, tune):
    answer = get("lineage", **QUESTION)
    sql.execute("DEALLOCATE ALL")
    tune(prepared_statements=3)
    assert get("lineage", **QUESTION) == answer
    assert len(prepared()) == 3


def test_a_plan_for_small_tables_does_not_outlast_an_import(session, tune):
    tune(prepared_events_per_plan=500)
    sql.execute("ANALYZE")
    answer = get("lineage", **QUESTION)
    ingest([event for n in range(1000) for event in run(f"o{n}", f"other{n}", 5, 6, [f"x{n}"], [f"y{n}"])])

    scanned = "SELECT SUM(seq_tup_read) FROM pg_stat_xact_user_tables WHERE relname ~ '_(run|access|version)$'"
    ((before,),) = sql.fetch(scanned)
    assert get("lineage", **QUESTION) == answer
    assert sql.fetch(scanned)[0][0] - before < 1000


def test_readers_who_share_a_poolers_sessions_each_get_their_own_answer_also_after_a_rebuild(start_server, postgres):
    url = postgres.create_store()
    with pooled(postgres, url) as pooled_url, ThreadPoolExecutor(6) as pool:
        server = start_server(env={"LINEAGE_DATABASE_URL": pooled_url, **REQUIRED})
        admin = bearer(server.cli("token", "create", "admin", "--role", "admin").stdout)
        limited = bearer(server.cli("token", "create", "limited", "--role", "read", "--namespace", "db").stdout)
        assert server.post("/api/v1/lineage/batch", json=STEPS, headers=admin).ok

        def names(headers):
            reply = server.get("/api/v1/lineage", params=QUESTION, headers=headers)
            return {node["data"]["name"] for node in reply.json()["graph"]}

        expected = [{"a", "b", "c", "first", "second"}, {"b"}] * 12
        assert list(pool.map(names, [admin, limited] * 12)) == expected
        with psycopg.connect(pooled_url) as other:
            assert other.execute("SELECT 1 FROM pg_prepared_statements").fetchone()
        assert server.cli("rebuild").returncode == 0
        assert list(pool.map(names, [admin, limited] * 12)) == expected
