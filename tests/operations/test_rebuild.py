"""A rebuild heals the facts beside a running server, and can be stopped at any point."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import psycopg
import pytest
from django.db import connection, transaction

from graphapp import models
from graphapp.models.db import shadow_tables
from graphapp.operations import rebuild as rebuilding
from graphapp.operations import rebuild_state
from graphapp.store.leases import TakenOver
from tests.support.aliases import declare
from tests.support.answers import get, version_names
from tests.support.core import rebuild, sql, write_transaction
from tests.support.events import captured, ingest, run
from tests.support.invariant import every_fact
from tests.support.metrics import scrape
from tests.support.programs import wait_until
from tests.support.samples import assert_stored, run_event, run_events
from tests.support.server import Process

TABLES = [model._meta.db_table for model in rebuilding.DERIVED_MODELS]


class Interrupted(Exception):
    pass


@pytest.fixture
def history(db, tune):
    """Three blocks, each a step of its own."""
    tune(rebuild_events_per_step=1)
    tune(rebuild_waits_for_readers=(0.01,))
    for day in range(3):
        ingest(run(f"r{day}", "load", 10 * day, 10 * day + 1, ["a"], ["b"]))


def once_midway(action):
    calls = count()
    return lambda done, total: done == 4 and next(calls) == 0 and action()


def interrupt():
    raise Interrupted


def catalog():
    with connection.cursor() as cursor:
        constraints = {table: connection.introspection.get_constraints(cursor, table) for table in TABLES}
        sequences = [connection.introspection.get_sequences(cursor, table) for table in TABLES]
    return constraints, sequences, connection.introspection.table_names()


@pytest.mark.django_db
def test_it_heals_missing_wrong_and_extra_rows_and_every_index_keeps_its_name():
    ingest(captured("airflow.jsonl"))
    expected, names = every_fact(), catalog()
    models.Version.objects.all().delete()
    models.Run.objects.update(state="FAILED")
    models.Dataset.objects.update(created_at=1)
    models.Namespace.objects.create(id=1, name="stray", sort_name="stray", created_at=0, updated_at=0)
    for _ in range(2):
        assert rebuild() == 44
        assert (every_fact(), catalog()) == (expected, names)


def test_an_event_that_came_again_while_the_index_had_lost_it_counts_once(history):
    expected = every_fact()
    models.Event.objects.all().delete()
    ingest(run("r0", "load", 0, 1, ["a"], ["b"]))
    assert rebuild() == 6
    assert every_fact() == expected


def test_stopped_before_any_transaction_it_changes_no_fact_and_the_next_finishes(history, monkeypatch, tune):
    tune(rebuild_rows_per_delete=20)
    expected = every_fact()
    for allowed in count():
        begun = count()

        def stopping(allowed=allowed, begun=begun, **options):
            return write_transaction(**options) if next(begun) < allowed else interrupt()

        with monkeypatch.context() as patch:
            patch.setattr(rebuilding, "write_transaction", stopping)
            try:
                rebuild()
                break
            except Interrupted:
                assert every_fact() == expected
        assert rebuild() == 6
        assert (every_fact(), shadow_tables.existing(), rebuild_state.is_running()) == (expected, [], False)
    assert allowed >= 7


def test_it_goes_on_from_where_it_stopped(history):
    with pytest.raises(Interrupted):
        rebuild(once_midway(interrupt))
    progress = []
    assert rebuild(lambda done, total: progress.append(done)) == 6
    assert min(progress) == 6


def test_it_voids_no_cache_until_it_ends(history):
    before, seen = get("revision"), []
    rebuild(once_midway(lambda: seen.append(get("revision"))))
    assert seen == [before]
    assert get("revision") != before


def test_events_that_arrive_meanwhile_are_kept_up_to_the_last_moment(history):
    late = iter(range(3, 9))

    def send(done, total):
        if (day := next(late, None)) is not None:
            ingest(run(f"r{day}", "load", 10 * day, 10 * day + 1, ["a"], ["b"]))

    assert rebuild(send) == 18
    assert version_names("b") == [f"b@r{day}" for day in range(9)]


def test_a_rule_declared_meanwhile_holds(history):
    ingest(run("other", "copy", 50, 51, [], ["c"]))
    rebuild(once_midway(lambda: declare("dataset", "db", "b", "db", "c")))
    assert len(version_names("b")) == 4


def test_events_removed_meanwhile_do_not_come_back(history):
    def remove_first_block():
        with write_transaction():
            models.Block.objects.earliest("id").delete()
            rebuild_state.start_over()
        rebuild_state.clear_leftovers()
        assert shadow_tables.existing() == []

    assert rebuild(once_midway(remove_first_block)) == 4
    assert version_names("b") == ["b@r1", "b@r2"]


def test_a_second_rebuild_takes_over(history):
    expected = every_fact()
    with pytest.raises(TakenOver):
        rebuild(once_midway(rebuild))
    assert every_fact() == expected


@pytest.mark.django_db(transaction=True)
def test_a_reader_keeps_its_snapshot_across_the_swap():
    ingest(run("r", "load", 0, 1, ["a"], ["b"]))
    with closing(connection.copy()) as other, other.cursor() as reader:
        reader.execute(sql.BEGIN_POSTGRES_SNAPSHOT if sql.is_postgres() else "BEGIN")
        reader.execute("SELECT 1 FROM graphapp_store")
        with transaction.atomic():
            shadow_tables.create(TABLES)
            swapped = shadow_tables.hold_back_readers(0.05) and shadow_tables.swap_in(TABLES)  # for empty ones
        assert swapped != sql.is_postgres()
        reader.execute("SELECT count(*) FROM graphapp_version")
        assert reader.fetchone() == (1,)
    rebuild_state.clear_leftovers()


def test_on_postgresql_the_swap_outwaits_a_reader_and_posts_do_not_wait_for_either(start_server, postgres):
    url = postgres.create_database()
    server = start_server(env={"LINEAGE_DATABASE_URL": url})
    events = run_events(2)
    server.post_events(events[:1])
    with ThreadPoolExecutor() as pool, psycopg.connect(url, autocommit=True) as reader:
        reader.execute(sql.BEGIN_POSTGRES_SNAPSHOT)
        command = pool.submit(server.cli, "rebuild")
        wait_until(lambda: reader.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall(), "the swap waits")
        server.post_events(events[1:])
        assert not command.done()
    assert command.result().stdout == "Rebuilt the facts from 2 events\n"
    assert_stored(server, events)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.failures
def test_a_server_takes_posts_and_answers_rightly_through_a_kill_and_a_second_try(start_server, request, database):
    env = {"LINEAGE_DATABASE_URL": ""}
    if database == "postgresql":
        env["LINEAGE_DATABASE_URL"] = request.getfixturevalue("postgres").create_database()
    server = start_server(env=env)
    events = run_events(5 * rebuilding.EVENTS_PER_STEP)
    server.post_events(events)

    def post_and_read():
        events.append(run_event())
        assert server.post("/api/v1/lineage", json=events[-1]).status_code == 201
        assert server.get(f"/api/v1/jobs/runs/{events[-1]['run']['runId']}").json()["state"] == "COMPLETED"
        versions = server.get("/api/v1/namespaces/shop/datasets/orders/versions?limit=1")
        assert versions.json()["totalCount"] == len(events)

    def is_running():
        return scrape(server)["lineage_rebuild_running",]

    def is_midway():
        with closing(connect()) as store:
            return store.execute("SELECT 1 FROM graphapp_rebuild WHERE events > 0").fetchall()

    def connect():
        return (
            psycopg.connect(*env.values())
            if database == "postgresql"
            else sqlite3.connect(server.data_dir / "lineage.sqlite3")
        )

    first = Process("rebuild", data_dir=server.data_dir, env=env)
    try:
        wait_until(is_midway, "the rebuild is under way")
    finally:
        assert first.stop(signal.SIGKILL) == -signal.SIGKILL
    post_and_read()
    assert is_running()

    with ThreadPoolExecutor() as pool:
        queueing = pool.submit(server.cli, "rebuild", "--background")
        wait_until(lambda: post_and_read() or queueing.done(), "the command has ended")
    assert queueing.result().stdout.startswith("The rebuild is queued")
    wait_until(lambda: post_and_read() or not is_running(), "the worker has finished it")
    post_and_read()
    assert_stored(server, events)
    if database == "sqlite":
        with closing(connect()) as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
