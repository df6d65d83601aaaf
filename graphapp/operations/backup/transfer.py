"""Copies a whole store into an empty one, on either database. Every installed model is copied, so none is listed."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import transaction

from graphapp.models import Lease, Prune, Store
from graphapp.models.db import disk_space, whole_store
from graphapp.models.db.whole_store import Table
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

ROWS_PER_PROGRESS = 1000
# Migrating or starting a store fills these, so they do not show that anyone has used it.
_FILLED_WHEN_NEW = {
    *(model._meta.label for model in (Store, Lease, Prune)),
    "contenttypes.ContentType",
    "auth.Permission",
}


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
        copies = 2 if whole_store.uses_write_ahead_log(target) else 1
        disk_space.require_room_to_copy("The transfer", source, Path(name_of(target)).resolve().parent, copies)
    try:
        with blaming(target):
            migrate(target)
        return _copy(source, target, on_progress)
    finally:
        disk_space.empty_log(target)


def _copy(source: Database, target: Database, on_progress: OnProgress) -> dict[Table, int]:
    with _snapshot(source), blaming(target), transaction.atomic(target.alias):
        whole_store.lock_tables(target, tables())
        _refuse_if_used(target)
        whole_store.empty_tables(target, tables())
        with blaming(source):
            counts = {table: _count(source, table) for table in tables()}
        done, total = 0, sum(counts.values())

        def rows_of(table: Table) -> Generator[Sequence[Any], None, None]:
            nonlocal done
            with blaming(source), closing(whole_store.read_rows(source, target, table)) as rows:
                for row in rows:
                    yield row
                    done += 1
                    if done % ROWS_PER_PROGRESS == 0:
                        on_progress(done, total)

        for table, count in counts.items():
            with closing(rows_of(table)) as rows:
                whole_store.insert_rows(target, table, rows)
            if (copied := _count(target, table)) != count:
                raise StoreRefused(f"{table._meta.db_table} has {count:,} rows, but {copied:,} arrived. None was kept.")
        whole_store.finish_loading(target, tables())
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
                whole_store.copy_sqlite(source, Path(folder, "older.sqlite3"))
            with opened(locate(f"{folder}/older.sqlite3")) as copy:
                with blaming(copy):
                    migrate(copy)
                yield copy


def _is_same(source: Database, target: Database) -> bool:
    if source.vendor == target.vendor == "sqlite":
        return Path(name_of(source)).samefile(name_of(target))
    return all(source.settings_dict[key] == target.settings_dict[key] for key in ("ENGINE", "HOST", "PORT", "NAME"))


@contextmanager
def _snapshot(source: Database) -> Iterator[None]:
    with blaming(source):
        whole_store.begin_snapshot(source)
    try:
        yield
    finally:
        source.close()  # which ends the transaction, whatever state an error has left it in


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


def _count(database: Database, table: Table) -> int:
    return table._base_manager.using(database.alias).count()
