import threading
import uuid
from collections import Counter
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, connections, models
from django.db.migrations.recorder import MigrationRecorder

from graphapp.models import AuditEntry, Block, Event
from graphapp.models.db import whole_store
from graphapp.operations.backup import backup_file
from graphapp.operations.backup.transfer import opened_as_source, tables, transfer
from graphapp.operations.databases import StoreRefused, locate, migrate, opened
from tests.support.core import COMMANDS
from tests.support.events import FIXTURES, dataset, event, ingest, run
from tests.support.invariant import assert_same, every_reply
from tests.support.programs import wait_until
from tests.support.server import run_cli

in_process = pytest.mark.usefixtures("other_databases")

SAMPLES = {
    models.BooleanField: True,
    models.SmallIntegerField: 7,
    models.BigIntegerField: -(2**63),
    models.IntegerField: 7,
    models.FloatField: 0.1,
    models.UUIDField: uuid.UUID(int=5),
    models.DateTimeField: datetime(2026, 3, 1, 2, 3, 4, 5, UTC),
    models.BinaryField: b"\0\xff\\x\n",
    models.JSONField: {"é": [1, None]},
    models.Field: "\\N\té",
}


def move(source, target):
    with opened_as_source(source, Path(source).parent) if source else opened(locate(target)) as other:
        own = connections["default"]
        return transfer(*((other, own) if source else (own, other)), lambda *step: None)


def every_row():
    return {table: Counter(map(repr, table._base_manager.values_list())) for table in tables()}


def some_row(table):
    """Any table gets a row, so that one added later is covered too."""
    if row := table._base_manager.first():
        return row
    values = {}
    for field in table._meta.concrete_fields:
        if field.is_relation:
            values[field.attname] = 7 if field.related_model is table else some_row(field.related_model).pk
        elif not isinstance(field, models.AutoField):
            values[field.attname] = next(value for kind, value in SAMPLES.items() if isinstance(field, kind))
    return table._base_manager.create(**values)


def empty_the_store():
    call_command("flush", interactive=False, verbosity=0)


@in_process
def test_replies_and_every_table_survive_postgresql_and_sqlite(postgres, tmp_path):
    ingest(run("r1", "load", 1, 2, ["a"], [dataset("b", columns="xy", label="7")], sql="select 1"))
    expected = every_reply()
    url, file = postgres.create_database(), str(tmp_path / "new.sqlite3")
    assert move(None, url)[Event] == 2
    empty_the_store()
    move(url, None)
    assert_same(every_reply(), expected)

    for table in tables():
        some_row(table)
    rows, url = every_row(), postgres.create_database()
    assert all(rows.values())
    move(None, url)
    with opened(locate(url)) as there, opened(locate(file)) as back:
        transfer(there, back, lambda *step: None)
    empty_the_store()
    move(file, None)
    assert every_row() == rows
    with opened(locate(url)) as there:  # its sequences have moved on
        assert AuditEntry.objects.using(there.alias).create(time=1).id > AuditEntry.objects.get().id


@in_process
def test_what_arrives_during_a_transfer_is_left_out_whole(tmp_path, tune):
    ingest(event("START", "r", "load", 1))
    tune(transfer_rows_per_progress=1)
    minutes = count(2)

    def write_meanwhile(done, total):
        if done < 4:
            writer = threading.Thread(
                target=lambda: (ingest(event("RUNNING", "r", "load", next(minutes))), connection.close())
            )
            writer.start()
            writer.join()

    with opened(locate(str(tmp_path / "new.sqlite3"))) as target:
        transfer(connections["default"], target, write_meanwhile)
        assert Event.objects.using(target.alias).count() == Block.objects.using(target.alias).count() == 1
    assert Event.objects.count() == 4


@in_process
def test_a_lost_row_keeps_nothing_and_a_used_target_is_refused(tmp_path, monkeypatch):
    ingest(event("START", "r", "load", 1))
    file, insert = str(tmp_path / "new.sqlite3"), whole_store.insert_rows
    with monkeypatch.context() as patch:
        patch.setattr(
            whole_store, "insert_rows", lambda to, table, rows: insert(to, table, [] if table is Event else rows)
        )
        with pytest.raises(StoreRefused, match="graphapp_event has 1 rows, but 0 arrived"):
            move(None, file)
    assert move(None, file)[Event] == 1
    for source, target in ((None, file), (file, None)):
        with pytest.raises(StoreRefused, match="is not empty: it has rows in graphapp_"):
            move(source, target)


@in_process
def test_what_is_no_usable_store_is_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database at all. " * 9)
    (tmp_path / "empty").touch()
    refusals = {
        str(tmp_path / "absent"): "There is no file",
        str(tmp_path / "notes.txt"): "notes.txt: file is not a database",
        str(tmp_path / "empty"): "is not a store",
        "mysql://me:secret@db/lineage": "must be a file's path, or look like",
    }
    for source, message in refusals.items():
        with pytest.raises(StoreRefused, match=message):
            move(source, None)
    with opened(locate(str(tmp_path / "newer"))) as newer:
        migrate(newer)
        MigrationRecorder(newer).record_applied("graphapp", "9999_later")
    with pytest.raises(StoreRefused, match="newer release"):
        move(str(tmp_path / "newer"), None)


@in_process
def test_an_older_backup_is_restored_and_left_unchanged(tmp_path):
    file = tmp_path / "older.sqlite3"
    ingest(event("START", "r", "load", 1))
    backup_file.back_up(connections["default"], file, print)
    with opened(locate(str(file))) as older:
        call_command("migrate", "auth", "0010", database=older.alias, verbosity=0)
    before = file.read_bytes()
    empty_the_store()
    assert move(str(file), None)[Event] == 1
    assert file.read_bytes() == before


@in_process
def test_a_backup_that_fails_leaves_the_last_one(tmp_path, monkeypatch, settings):
    def fail(*args):
        raise OSError("No space left on device")

    file = tmp_path / "backup"
    file.write_text("the last one")
    monkeypatch.setattr(backup_file, "opened", fail)
    with pytest.raises(OSError, match="No space"):
        backup_file.back_up(connections["default"], file, print)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(file, "the last one")]
    with pytest.raises(StoreRefused, match="belongs to the store"):
        backup_file.back_up(connections["default"], settings.DATA_DIR / "lineage.sqlite3", print)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.cluster
def test_a_backup_taken_while_events_are_posted_restores(request, start_server, tmp_path, database):
    def settings():
        return (
            {}
            if database == "sqlite"
            else {"LINEAGE_DATABASE_URL": request.getfixturevalue("postgres").create_database()}
        )

    server, file = start_server(FIXTURES / "airflow.jsonl", env=settings()), tmp_path / "it's a backup"
    token = server.cli("token", "create", "producer", "--role", "write").stdout.strip()
    statuses, stop = [], threading.Event()

    def post():
        while not stop.wait(0.02):
            statuses.append(
                server.post("/api/v1/lineage", json=event("START", f"r{len(statuses)}", "load", 1)).status_code
            )

    poster = threading.Thread(target=post)
    poster.start()
    try:
        posted_before = wait_until(lambda: len(statuses), "a post is answered")
        result = server.cli("backup", file)
    finally:
        stop.set()
        poster.join()
    assert (result.stderr, set(statuses)) == ("", {201})
    assert [(path, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [(file, 0o600)]

    env = settings()
    assert run_cli("transfer", "--from", file, data_dir=tmp_path / "new", env=env).stdout.startswith("Copied ")
    restored = start_server(data_dir=tmp_path / "new", env=env | {"LINEAGE_AUTH": "required"})
    headers = {"Authorization": f"Bearer {token}"}
    runs = restored.get("/api/v1/namespaces/etl/jobs/load/runs?limit=100000", headers=headers).json()["runs"]
    assert len(runs) >= posted_before
    assert {found["id"] for found in runs} == {f"r{number}" for number in range(len(runs))}
    assert result.stdout == f"Backed up {44 + len(runs):,} events to {file}\n"
    assert restored.post("/api/v1/lineage", json=event("START", "next", "load", 2), headers=headers).status_code == 201


@in_process
def test_every_command_refuses_a_store_of_a_newer_release(tmp_path):
    node = "dataset:db:a"
    arguments = {
        "serve": ["--port", "0"],
        "ingest": [tmp_path],
        "diff": [node, node],
        "check": ["--dataset", node, "--sql", __file__],
        "backup": [tmp_path / "backup"],
        "transfer": ["--to", tmp_path / "other"],
        "token": ["list"],
        "user": ["list"],
        "prune": ["--older-than", "90d"],
        "erase": ["run", "r1", "--yes"],
        **dict.fromkeys(["graph", "columns", "impact"], (node,)),
    }
    recorder = MigrationRecorder(connection)
    recorder.record_applied("graphapp", "9999_later")
    try:
        for name in COMMANDS.keys() - {"demo", "mcp"}:  # one has a store of its own, and the other asks a server
            with pytest.raises(CommandError, match=r"newer release.*graphapp\.9999_later"):
                call_command(name, *arguments.get(name, ()))
    finally:
        recorder.record_unapplied("graphapp", "9999_later")
