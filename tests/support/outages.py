"""Ways to take a store away from its server for a while."""

import sqlite3
from contextlib import closing, contextmanager

from tests.support.programs import PATIENCE_SECONDS, wait_until


@contextmanager
def sqlite_locked(data_dir):
    with closing(sqlite3.connect(data_dir / "lineage.sqlite3", timeout=PATIENCE_SECONDS)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def stopped(postgres):
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


def wait_for_empty_spool(server, **options):
    """Afterwards posts go to the database again."""
    wait_until(lambda: "\nlineage_spool_events 0.0\n" in server.get("/metrics", **options).text, "the spool is empty")
    assert not list(server.data_dir.glob("spool/*.events"))


def assert_try_again(reply, cause=""):
    assert (reply.status_code, int(reply.headers.get("Retry-After", 0)) > 0) == (503, True), reply.text
    assert cause in reply.text, reply.text
