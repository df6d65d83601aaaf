"""Refuses to let a command write over a store, however the path is spelled."""

import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from graphapp.operations.databases import StoreRefused

_KEY_FILE = "secret-key"
_DATABASE_ENDINGS = ("", "-wal", "-shm", "-journal")
# What the product keeps in a data folder. Users may keep other files there: in the image it is the working folder.
_DATA_FOLDER_ENTRIES = (
    *(f"lineage.sqlite3{ending}" for ending in _DATABASE_ENDINGS),
    *(_KEY_FILE, "secret-key.lock", "migrate.lock", "write.lock", "queue", "spool"),
    *("demo-store", "demo-end", "demo-loaded"),
)
_SQLITE_HEADER = b"SQLite format 3\0"


def refuse_own_store(path: Path) -> None:
    """Raises StoreRefused for a file of this process's store, or a place within one of its folders."""
    real = Path(os.path.realpath(path))
    places = (real, *real.parents)
    is_entry = any(_is_entry(place) and _is_same(place.parent, settings.DATA_DIR) for place in places)
    if is_entry or any(_is_same(place, own) for own in _own_places() for place in places):
        raise StoreRefused(f"{path} belongs to the store. Nothing was written. Choose another name.")


def refuse_any_store(path: Path, *, replaces_backup: bool = False) -> None:
    """As refuse_own_store, for a file that is about to be replaced. It also spares other stores, and backups."""
    # First, since opening and closing our own database's file would drop SQLite's locks on it.
    refuse_own_store(path)
    real = Path(os.path.realpath(path))
    in_data_folder = any(_is_entry(place) and (place.parent / _KEY_FILE).is_file() for place in (real, *real.parents))
    refuse_companion_file(real)
    if in_data_folder or Path(f"{real}-wal").exists():
        raise StoreRefused(f"{path} belongs to another store. Nothing was written. Choose another name.")
    if not replaces_backup and _is_database(real):
        raise StoreRefused(f"{path} is a database, such as a backup. Nothing was written. Choose another name.")


def refuse_companion_file(path: Path) -> None:
    """Raises StoreRefused for a name that SQLite keeps for the log or the journal of a database beside it."""
    for ending in _DATABASE_ENDINGS[1:]:
        if path.name.endswith(ending) and _is_database(Path(str(path).removesuffix(ending))):
            raise StoreRefused(f"{path} belongs to a database. Nothing was written. Choose another name.")


def _own_places() -> list[Path]:
    """Any of them may be a link, and LINEAGE_DATABASE_URL can put the database outside the data folder."""
    places = [entry for entry in settings.DATA_DIR.iterdir() if _is_entry(entry)]
    if connection.vendor == "sqlite":
        database = os.path.realpath(connection.settings_dict["NAME"])
        places += [Path(database + ending) for ending in _DATABASE_ENDINGS]
    return places


def _is_entry(path: Path) -> bool:
    return path.name.lower() in _DATA_FOLDER_ENTRIES


def _is_same(first: Path, second: Path) -> bool:
    """Also through hard links and mounts, and for a file that is yet to be made."""
    with suppress(OSError):
        return first.samefile(second)
    with suppress(OSError):
        return first.name == second.name and first.parent.samefile(second.parent)
    return False


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with suppress(PermissionError), path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return False
