"""No command that writes a file touches a store, however the path is spelled."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from tests.support.events import FIXTURES, ingest, run
from tests.support.server import CLI, ROOT, environment, run_cli

WRITERS = [("export", "-o"), ("backup",), ("transfer", "--to")]


@pytest.fixture
def store(other_databases, settings):
    ingest(run("r", "load", 0, 1, ["a"], ["b"]))
    return settings.DATA_DIR


@pytest.mark.not_on_postgres("it names SQLite's files")
@pytest.mark.parametrize("command", WRITERS)
def test_the_files_of_the_store_are_refused(store, tmp_path, monkeypatch, command):
    database = connection.settings_dict["NAME"]
    (store / "spool").mkdir(exist_ok=True)
    (tmp_path / "link").symlink_to(database)
    (tmp_path / "dangling").symlink_to(f"{database}-journal")
    (tmp_path / "folder").symlink_to(store)
    (tmp_path / "waiting").symlink_to(store / "spool")
    os.link(database, tmp_path / "hard")
    os.link(store / "secret-key", tmp_path / "hard-key")
    monkeypatch.chdir(tmp_path)
    before = {path: path.stat().st_ino for path in store.rglob("*")}
    for name in (
        *(f"{database}{ending}" for ending in ("", "-wal", "-shm", "-journal")),
        *("link", "dangling", "hard", "hard-key", "waiting/new.jsonl", os.path.relpath(database)),
        *(f"folder/{name}" for name in ("secret-key", "write.lock", "lineage.sqlite3", "queue", "spool/../secret-key")),
    ):
        with pytest.raises(CommandError, match="belongs to the store"):
            call_command(*command, name)
    assert before.items() <= {path: path.stat().st_ino for path in store.rglob("*")}.items()
    assert not (store / "spool" / "new.jsonl").exists()


@pytest.mark.parametrize("command", WRITERS)
def test_another_name_in_the_data_folder_is_free(store, command):
    call_command(*command, store / "mine")
    assert (store / "mine").stat().st_size
    (store / "mine").unlink()


def test_other_stores_and_backups_are_spared(store, tmp_path):
    other, backup, foreign = tmp_path / "other", tmp_path / "backup.sqlite3", tmp_path / "foreign.db"
    call_command("backup", backup)
    other.mkdir()
    shutil.copy(backup, other / "lineage.sqlite3")
    (other / "secret-key").write_text("key")
    with closing(sqlite3.connect(foreign)) as database:
        database.execute("CREATE TABLE recipes (name)")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for arguments, reason in (
        (("export", "-o", backup), "is a database"),
        (("export", "-o", f"{backup}-wal"), "belongs to a database"),
        (("transfer", "--to", f"{backup}-wal"), "belongs to a database"),
        (("export", "-o", other / "secret-key"), "another store"),
        (("backup", other / "lineage.sqlite3"), "another store"),
        (("transfer", "--to", other), "is not empty"),
        (("transfer", "--to", foreign), "another program"),
    ):
        with pytest.raises(CommandError, match=reason):
            call_command(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    call_command("backup", backup)


@pytest.mark.not_on_postgres("it names SQLite's file")
@pytest.mark.processes
def test_standard_output_is_appended_to_unless_it_is_the_store(tmp_path):
    def export_to(file, *arguments):
        with open(file, "ab") as output:
            options = {"env": environment(tmp_path), "cwd": ROOT, "stdout": output, "stderr": subprocess.PIPE}
            return subprocess.run([*CLI, "export", *arguments], text=True, **options)

    assert run_cli("ingest", FIXTURES / "airflow.jsonl", data_dir=tmp_path).returncode == 0
    assert "belongs to the store" in export_to(tmp_path / "lineage.sqlite3").stderr
    (log := tmp_path / "log").write_text("earlier\n")
    assert export_to(log, "-o", "/dev/stdout").returncode == 0
    assert log.read_text().splitlines()[0] == "earlier"
    assert len(log.read_text().splitlines()) == 1 + 44
