"""Long work checks for room first, and leaves the disk as free as it can when it fails."""

import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing

import psycopg
import pytest

from tests.support.disks import MEGABYTE, filled
from tests.support.events import at, run
from tests.support.postgres import Postgres
from tests.support.server import run_cli

pytestmark = pytest.mark.not_on_postgres("it fills the disk of SQLite's file")

RUNS = 1500
SHADOWS = "SELECT count(*) FROM sqlite_master WHERE name LIKE 'rebuilt%'"
# A command during which something else takes all but so many bytes of the disk: once a rebuild's shadow
# tables have rows, or a prune has removed its events.
CROWDED = """
import contextlib, os, shutil, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "lineage_viewer.settings"
django.setup()
from graphapp.operations import rebuild
from graphapp.operations.retention.leftovers import clearing
from lineage_viewer.cli import main
disk, left = sys.argv.pop(1), int(sys.argv.pop(1))
def crowding(function):
    def crowded(first, *others):
        if first and not os.path.exists(f"{disk}/ballast"):
            with contextlib.suppress(OSError), open(f"{disk}/ballast", "wb") as ballast:
                ballast.write(bytes(shutil.disk_usage(disk).free - left))
        return function(first, *others)
    return crowded
rebuild._read_after, clearing.Remaining = crowding(rebuild._read_after), crowding(clearing.Remaining)
main()
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    events = [one for n in range(RUNS) for one in run(f"r{n}", "load", n, n + 0.5, ["in"], [f"out{n}"], sql=f"-- {n}")]
    assert run_cli("ingest", "-", data_dir=folder, input=json.dumps(events)).returncode == 0
    return folder


@pytest.fixture
def store(original, small_disk):
    return shutil.copytree(original, small_disk / "store")


def query(store, statement):
    with closing(sqlite3.connect(store / "lineage.sqlite3")) as database:
        return database.execute(statement).fetchone()[0]


def assert_refused(result, reason):
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    assert reason in result.stderr


def test_work_that_cannot_fit_is_refused_and_posts_go_on(store, small_disk, start_server):
    server = start_server(data_dir=store)
    with filled(small_disk, leaving_megabytes=3):
        for command in (
            ("prune", "--older-than", at(100)),
            ("rebuild",),
            ("erase", "namespace", "db", "--yes"),
            ("backup", small_disk / "copy"),
            ("transfer", "--to", small_disk / "copy"),
        ):
            assert_refused(server.cli(*command), "MB free on the disk of")
        assert server.post("/api/v1/erasures", json={"kind": "run", "name": "r1"}).status_code == 507
        assert {path.name for path in small_disk.iterdir()} == {"store", "ballast"}
        assert query(store, "SELECT count(*) FROM graphapp_run") == RUNS
        assert server.post("/api/v1/lineage", json=run("new", "load", 0, 1)[1]).status_code == 201


def test_a_restore_that_cannot_fit_is_refused(original, small_disk):
    with filled(small_disk, leaving_megabytes=3):
        assert_refused(run_cli("transfer", "--from", original, data_dir=small_disk / "new"), "MB free on the disk of")
    assert run_cli("transfer", "--from", original, data_dir=small_disk / "new").returncode == 0


@pytest.mark.parametrize("left", [0, 5 * MEGABYTE])
@pytest.mark.parametrize("command", [("rebuild",), ("prune", "--older-than", at(100))], ids=lambda command: command[0])
def test_work_whose_disk_fills_gives_back_its_space(store, small_disk, start_server, left, command):
    server = start_server(data_dir=store)
    failed = server.cli(small_disk, left, *command, program=(sys.executable, "-c", CROWDED))
    assert_refused(failed, "Free some space")
    assert (store / "lineage.sqlite3-wal").stat().st_size < MEGABYTE
    assert query(store, SHADOWS) == 0
    assert server.post("/api/v1/lineage", json=run("new", "load", 2000, 2001)[1]).status_code == 201
    server.stop()
    (small_disk / "ballast").unlink()
    assert run_cli("prune", "--older-than", at(100), data_dir=store).returncode == 0
    assert query(store, "SELECT count(*) FROM graphapp_dataset") == 1 + RUNS - 100
    assert query(store, SHADOWS) == 0


@pytest.fixture
def cramped_url(small_disk):
    """A database on the small disk. Autovacuum is off, since it writes there too, at moments of its own choosing."""
    with closing(Postgres(autovacuum=False)) as postgres:
        small_disk.chmod(0o700)
        shutil.chown(small_disk, "nobody")  # only root can mount the disk, and PostgreSQL then runs as this user
        with psycopg.connect(postgres.url(), autocommit=True) as connection:
            connection.execute(f"CREATE TABLESPACE small LOCATION '{small_disk}'")
            connection.execute("CREATE DATABASE cramped TABLESPACE small")
        yield postgres.url("cramped")


def bytes_of_tables(disk):
    """Without PostgreSQL's catalogue, which keeps what it grew by. Its files have the numbers under 16384."""
    return sum(file.stat().st_size for file in disk.glob("PG_*/*/*") if file.name.isdigit() and int(file.name) >= 16384)


def test_on_postgresql_failed_work_gives_back_its_space(original, small_disk, cramped_url, tmp_path):
    def cli(*arguments):
        return run_cli(*arguments, data_dir=tmp_path, env={"LINEAGE_DATABASE_URL": cramped_url})

    def assert_fails_and_gives_back(*arguments):
        before = bytes_of_tables(small_disk)
        assert before, "PostgreSQL keeps its files elsewhere"
        with filled(small_disk, leaving_megabytes=2):
            assert re.search("disk is full|No space left", cli(*arguments).stderr)
            assert 0 <= bytes_of_tables(small_disk) - before < MEGABYTE / 8  # a lease's row may take new pages

    assert cli("token", "list").returncode == 0
    assert_fails_and_gives_back("transfer", "--from", original)
    assert cli("transfer", "--from", original).returncode == 0
    assert_fails_and_gives_back("rebuild")
    assert cli("rebuild").returncode == 0


def test_a_prune_that_removes_most_of_a_store_shrinks_its_file(store):
    before = (store / "lineage.sqlite3").stat().st_size
    assert run_cli("prune", "--older-than", at(RUNS - 10), data_dir=store).returncode == 0
    assert (store / "lineage.sqlite3").stat().st_size < before / 3
    assert query(store, "PRAGMA integrity_check") == "ok"
