"""Statements about a whole database: tune, lock, check and empty it, and stream its tables into another."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management.color import no_style
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper as Database

from graphapp.models.db import sql

Table = type[models.Model]

MIGRATION_LOCK_KEY = int.from_bytes(b"migrate")
_PAGES_BETWEEN_CHECKPOINTS = 100_000
_ALIKE_EVERYWHERE = (models.IntegerField, models.TextField, models.BinaryField, models.BooleanField)


def lock_for_migrating() -> None:
    """Wait for PostgreSQL's lock on migrating, and hold it until the transaction ends."""
    sql.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK_KEY])


def checkpoint_rarely() -> None:
    """Let SQLite's log grow during a large import, whose batches all rewrite the same pages of the indexes."""
    if not sql.is_postgres():
        sql.execute(f"PRAGMA wal_autocheckpoint={_PAGES_BETWEEN_CHECKPOINTS}")
        sql.execute("PRAGMA journal_size_limit=-1")


def uses_write_ahead_log(database: Database) -> bool:
    return _pragma(database, "journal_mode") == "wal"


def first_damage(database: Database) -> str | None:
    """The first fault that SQLite finds in its file."""
    verdict = _pragma(database, "quick_check(1)")
    return None if verdict == "ok" else verdict


def copy_sqlite(source: Database, path: Path) -> None:
    """A compact copy of one snapshot, during which writers carry on. `path` must be absent or empty."""
    _execute(source, "VACUUM INTO %s", [str(path)])


def begin_snapshot(database: Database) -> None:
    """Start a transaction that only reads. transaction.atomic() would take SQLite's write lock."""
    _execute(database, "BEGIN DEFERRED" if database.vendor == "sqlite" else sql.BEGIN_POSTGRES_SNAPSHOT)


def lock_tables(database: Database, tables: Sequence[Table]) -> None:
    """Keep others out until the transaction ends. On SQLite it has the write lock already."""
    if database.vendor != "sqlite":
        _execute(database, f"LOCK TABLE {sql.TABLE_THAT_READERS_LOCK}, {_quoted(database, *tables)}")


def empty_tables(database: Database, tables: Sequence[Table]) -> None:
    # On PostgreSQL it is a TRUNCATE, so new rows go to new files, which a rollback deletes.
    for statement in database.ops.sql_flush(no_style(), [table._meta.db_table for table in tables]):
        _execute(database, statement)


def read_rows(source: Database, target: Database, table: Table) -> Generator[Sequence[Any], None, None]:
    """Yield a table's rows one at a time, as a row may hold many megabytes, and as the target's driver wants them."""
    fields = table._meta.local_concrete_fields
    converted = [(index, field) for index, field in enumerate(fields) if not isinstance(field, _ALIKE_EVERYWHERE)]
    query = table._base_manager.order_by().values_list(*(field.attname for field in fields)).query
    compiler = query.get_compiler(connection=source)
    statement, _ = compiler.as_sql()
    with source.cursor() as cursor:
        raw = cursor.cursor.execute(statement) if source.vendor == "sqlite" else cursor.cursor.stream(statement)
        with closing(raw):
            for row in compiler.results_iter(results=[raw]):
                values = list(row)
                for index, field in converted:
                    values[index] = field.get_db_prep_save(values[index], target)
                yield values


def insert_rows(target: Database, table: Table, rows: Iterable[Sequence[Any]]) -> None:
    columns = [target.ops.quote_name(str(field.column)) for field in table._meta.local_concrete_fields]
    into = f"{_quoted(target, table)} ({', '.join(columns)})"
    if target.vendor == "sqlite":
        # Django's own executemany would keep every row in memory.
        target.connection.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(columns))})", rows)
        return
    with target.cursor() as cursor, cursor.cursor.copy(f"COPY {into} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def finish_loading(target: Database, tables: Sequence[Table]) -> None:
    """Move the sequences past the copied ids, and tell PostgreSQL's planner that the tables are not empty."""
    # Where ids are hashes they may all be negative, and a sequence cannot be set to that.
    numbered = [
        table
        for table in tables
        if table._meta.auto_field and table._base_manager.using(target.alias).filter(pk__gt=0).exists()
    ]
    for statement in target.ops.sequence_reset_sql(no_style(), numbered):
        _execute(target, statement)
    if target.vendor == "postgresql":
        _execute(target, f"ANALYZE {_quoted(target, *tables)}")


def _quoted(database: Database, *tables: Table) -> str:
    return ", ".join(database.ops.quote_name(table._meta.db_table) for table in tables)


def _pragma(database: Database, name: str) -> str:
    with database.cursor() as cursor:
        cursor.execute(f"PRAGMA {name}")
        return str(cursor.fetchone()[0])


def _execute(database: Database, statement: str, params: list[str] | None = None) -> None:
    with database.cursor() as cursor:
        cursor.execute(statement, params)
