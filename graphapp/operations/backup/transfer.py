"""Copies a whole store into an empty one, on either database. Every installed model is copied, so none is listed."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import models, transaction

from graphapp.models import Lease, Prune, Store
from graphapp.models.db import disk_space, sql
from graphapp.operations.databases import (
    SQLITE,
    Database,
    StoreRefused,
    blaming,
    locate,
    migrate,
    name_of,
    needs_migrating,
    opened,
)
from graphapp.operations.store_files import refuse_companion_file, refuse_own_store

OnProgress = Callable[[int, int], None]
Table = type[models.Model]

ROWS_PER_PROGRESS = 1000
# Migrating or starting a store fills these, so they do not show that anyone has used it.
_FILLED_WHEN_NEW = {
    *(model._meta.label for model in (Store, Lease, Prune)),
    "contenttypes.ContentType",
    "auth.Permission",
}
_ALIKE_EVERYWHERE = (models.IntegerField, models.TextField, models.BinaryField, models.BooleanField)


def tables() -> list[Table]:
    return [
        model for model in apps.get_models(include_auto_created=True) if model._meta.managed and not model._meta.proxy
    ]


def transfer(source: Database, target: Database, on_progress: OnProgress) -> dict[Table, int]:
    """Returns each table's rows. The source is read in one snapshot, and the target gets all of it or nothing."""
    if _is_same(source, target):
        raise StoreRefused(f"The store {name_of(source)} cannot be copied onto itself.")
    with blaming(target):
        _refuse_if_used(target)  # before migrating changes it
    if target.vendor == "sqlite":
        # A store's rows pass through its write-ahead log.
        copies = 2 if _journal_mode(target) == "wal" else 1
        disk_space.require_room_to_copy("The transfer", source, Path(name_of(target)).resolve().parent, copies)
    try:
        with blaming(target):
            migrate(target)
        return _copy(source, target, on_progress)
    finally:
        disk_space.empty_log(target)


def _copy(source: Database, target: Database, on_progress: OnProgress) -> dict[Table, int]:
    with _snapshot(source), blaming(target), transaction.atomic(target.alias):
        _take_empty(target)
        with blaming(source):
            counts = {table: _count(source, table) for table in tables()}
        done, total = 0, sum(counts.values())

        def counted(rows: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
            nonlocal done
            for row in rows:
                yield row
                done += 1
                if done % ROWS_PER_PROGRESS == 0:
                    on_progress(done, total)

        for table, count in counts.items():
            with closing(_rows(source, target, table)) as rows:
                _insert(target, table, counted(rows))
            if (copied := _count(target, table)) != count:
                raise StoreRefused(f"{table._meta.db_table} has {count:,} rows, but {copied:,} arrived. None was kept.")
        _settle(target)
    return counts


@contextmanager
def opened_as_target(place: str) -> Iterator[Database]:
    """Another store. A file that this makes is deleted again unless the block ends well."""
    config = locate(place)
    new_files = []
    if config["ENGINE"] == SQLITE:
        refuse_own_store(Path(config["NAME"]))
        if not (file := Path(config["NAME"]).resolve()).exists():
            refuse_companion_file(file)
            new_files = [file, Path(f"{file}-journal")]
    try:
        with opened(config) as target:
            yield target
    except BaseException:
        for file in new_files:
            file.unlink(missing_ok=True)
        raise


@contextmanager
def opened_as_source(place: str, scratch_folder: Path) -> Iterator[Database]:
    """Another store, as this release's tables. A file of an older release is left as it is, and a copy is migrated."""
    config = locate(place)
    if config["ENGINE"].endswith("sqlite3") and not Path(config["NAME"]).is_file():
        raise StoreRefused(f"There is no file named {config['NAME']}")
    with opened(config) as source:
        with blaming(source):
            if Store._meta.db_table not in source.introspection.table_names():
                raise StoreRefused(f"The database {name_of(source)} is not a store of Lineage Viewer.")
            is_older = needs_migrating(source)
        if not is_older:
            yield source
            return
        if source.vendor != "sqlite":
            raise StoreRefused(f"The store {name_of(source)} is of an older release. Run any command on it first.")
        disk_space.require_room_to_copy("Migrating a copy", source, scratch_folder)
        with tempfile.TemporaryDirectory(dir=scratch_folder) as folder:
            with blaming(source):
                copy_sqlite(source, Path(folder, "older.sqlite3"))
            with opened(locate(f"{folder}/older.sqlite3")) as copy:
                with blaming(copy):
                    migrate(copy)
                yield copy


def copy_sqlite(source: Database, path: Path) -> None:
    """A compact copy of one snapshot, during which writers carry on. `path` must be absent or empty."""
    _execute(source, "VACUUM INTO %s", [str(path)])


def _is_same(source: Database, target: Database) -> bool:
    if source.vendor == target.vendor == "sqlite":
        return Path(name_of(source)).samefile(name_of(target))
    return all(source.settings_dict[key] == target.settings_dict[key] for key in ("ENGINE", "HOST", "PORT", "NAME"))


@contextmanager
def _snapshot(source: Database) -> Iterator[None]:
    """transaction.atomic() would take SQLite's write lock."""
    with blaming(source):
        _execute(source, "BEGIN DEFERRED" if source.vendor == "sqlite" else sql.BEGIN_POSTGRES_SNAPSHOT)
    try:
        yield
    finally:
        source.close()  # which ends the transaction, whatever state an error has left it in


def _take_empty(target: Database) -> None:
    names = [_quoted(target, table) for table in tables()]
    if target.vendor == "sqlite":  # the transaction has the write lock already
        _refuse_if_used(target)
        for name in names:
            _execute(target, f"DELETE FROM {name}")
        return
    _execute(target, f"LOCK TABLE {sql.TABLE_THAT_READERS_LOCK}, {', '.join(names)}")
    _refuse_if_used(target)
    # The rows then go to new files, which a rollback deletes. After a DELETE it would keep their space.
    _execute(target, f"TRUNCATE {', '.join(names)}")


def _refuse_if_used(target: Database) -> None:
    present = target.introspection.table_names()
    if target.vendor == "sqlite" and present and "django_migrations" not in present:
        raise StoreRefused(f"The database {name_of(target)} belongs to another program. Nothing was copied.")
    used = [
        table._meta.db_table
        for table in tables()
        if table._meta.db_table in present
        and table._meta.label not in _FILLED_WHEN_NEW
        and table._base_manager.using(target.alias).exists()
    ]
    if used:
        raise StoreRefused(
            f"The store {name_of(target)} is not empty: it has rows in {', '.join(used[:3])}"
            f"{' and others' if used[3:] else ''}. Nothing was copied. Use a new database, or merge events into "
            "this one with `export` and `ingest`."
        )


def _journal_mode(database: Database) -> str:
    with database.cursor() as cursor:
        cursor.execute("PRAGMA journal_mode")
        return str(cursor.fetchone()[0])


def _rows(source: Database, target: Database, table: Table) -> Generator[Sequence[Any], None, None]:
    """One at a time, as a row may hold many megabytes, and as the target's driver wants them."""
    fields = table._meta.local_concrete_fields
    converted = [(index, field) for index, field in enumerate(fields) if not isinstance(field, _ALIKE_EVERYWHERE)]
    query = table._base_manager.order_by().values_list(*(field.attname for field in fields)).query
    compiler = query.get_compiler(connection=source)
    statement, _ = compiler.as_sql()
    with blaming(source), source.cursor() as cursor:
        raw = cursor.cursor.execute(statement) if source.vendor == "sqlite" else cursor.cursor.stream(statement)
        with closing(raw):
            for row in compiler.results_iter(results=[raw]):
                values = list(row)
                for index, field in converted:
                    values[index] = field.get_db_prep_save(values[index], target)
                yield values


def _insert(target: Database, table: Table, rows: Iterator[Sequence[Any]]) -> None:
    columns = [target.ops.quote_name(str(field.column)) for field in table._meta.local_concrete_fields]
    into = f"{_quoted(target, table)} ({', '.join(columns)})"
    if target.vendor == "sqlite":
        # Django's own executemany would keep every row in memory.
        target.connection.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(columns))})", rows)
        return
    with target.cursor() as cursor, cursor.cursor.copy(f"COPY {into} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _settle(target: Database) -> None:
    """New rows must get ids past the copied ones, and PostgreSQL's planner must not take the tables for empty."""
    # Where ids are hashes they may all be negative, and a sequence cannot be set to that.
    numbered = [
        table
        for table in tables()
        if table._meta.auto_field and table._base_manager.using(target.alias).filter(pk__gt=0).exists()
    ]
    for statement in target.ops.sequence_reset_sql(no_style(), numbered):
        _execute(target, statement)
    if target.vendor == "postgresql":
        _execute(target, f"ANALYZE {', '.join(_quoted(target, table) for table in tables())}")


def _count(database: Database, table: Table) -> int:
    return table._base_manager.using(database.alias).count()


def _quoted(database: Database, table: Table) -> str:
    return database.ops.quote_name(table._meta.db_table)


def _execute(database: Database, statement: str, params: list[str] | None = None) -> None:
    with database.cursor() as cursor:
        cursor.execute(statement, params)
