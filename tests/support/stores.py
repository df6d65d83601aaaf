"""The store that each data folder of the tests gets. Both kinds are copied from a migrated one, to start quickly."""

import atexit
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import psycopg

from tests.support.server import database_of, run_cli

SQLITE_FILE = "lineage.sqlite3"


def migrate(url=""):
    """Make a store the way that any command does. Returns its data folder."""
    folder = Path(tempfile.mkdtemp(prefix="lineage-template-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    result = run_cli("token", "list", data_dir=folder, env={"LINEAGE_DATABASE_URL": url})
    assert result.returncode == 0, result.stderr
    return folder


_sqlite_template = cache(migrate)


def copy_empty_sqlite_store(folder):
    for file in _sqlite_template().glob(f"{SQLITE_FILE}*"):
        shutil.copy(file, folder)


def _connect(server):
    url = database_of(server.data_dir, server.env)
    return closing(psycopg.connect(url) if url else sqlite3.connect(server.data_dir / SQLITE_FILE, timeout=60))


def query(server, statement):
    """The rows that a server's database gives, whichever kind it is."""
    with _connect(server) as connection:
        return connection.execute(statement).fetchall()


@contextmanager
def write_locked(server):
    """Keep events from being stored."""
    with _connect(server) as connection:
        is_sqlite = isinstance(connection, sqlite3.Connection)
        connection.execute("BEGIN IMMEDIATE" if is_sqlite else "LOCK TABLE graphapp_store IN EXCLUSIVE MODE")
        yield
