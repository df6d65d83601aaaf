"""Keep long work from filling a disk, and give back the space that it took.

Only a disk of this machine can be measured. On PostgreSQL, work learns of a full disk from the database's error.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import Error, OperationalError, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper as Database

from graphapp.events.limits import MEGABYTE
from graphapp.models.db import sql

# Posts fill 16 MB of write-ahead log before SQLite starts it again. The rest is for one step of the work.
RESERVE_BYTES = 24 * MEGABYTE
_SET_ASIDE_BYTES = 8 * MEGABYTE
_FULL_DISK_CODES = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100")
# A lower bound on what the large tables that a rebuild leaves alone take up.
_BYTES_NOT_DERIVED = (
    "SELECT (SELECT TOTAL(length(data)) FROM graphapp_block) + (SELECT TOTAL(length(data)) FROM graphapp_uploadchunk) "
    "+ (SELECT TOTAL(length(name) + length(attributes) + 100) FROM graphapp_span)"
)
_BYTES_ON_POSTGRES = "SELECT SUM(pg_table_size(relid)) FROM pg_stat_user_tables WHERE relname LIKE 'graphapp%'"


class NoRoom(Exception):
    """A disk is too full for the work. The message says what to free."""


def is_full_disk(error: BaseException) -> bool:
    cause = error.__cause__
    return (getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)) in _FULL_DISK_CODES


def store_bytes() -> int:
    """The size of the database, with its free pages."""
    database = connections["default"]
    if sql.is_postgres():
        return _number(database, "SELECT pg_database_size(current_database())")
    return sum(_used_and_reusable(database))


def require_room_to_write(work: str) -> None:
    """Raises NoRoom if the store's disk is down to the reserve. It is cheap enough to call before each step."""
    if not sql.is_postgres():
        empty_log_if_short()
        _require(work, _store_file().parent, RESERVE_BYTES, _free_for_store())


def require_room_to_rebuild(work: str, *, has_shadows: bool) -> None:
    """Raises NoRoom unless the shadow tables fit in the store, and their copy to the live ones in its log."""
    if not sql.is_postgres():
        derived, reusable = _derived_and_reusable()
        # Shadows that are there already count among the derived tables, and need not be made again.
        needed = derived if has_shadows else derived + max(0, derived - reusable)
        _require(work, _store_file().parent, needed + _SET_ASIDE_BYTES + RESERVE_BYTES, _free_for_store())


def require_room_to_swap(work: str) -> None:
    """Raises NoRoom unless the log can take the copy of the full shadow tables, which are half of what is derived."""
    if not sql.is_postgres():
        _require(work, _store_file().parent, _derived_and_reusable()[0] // 2 + RESERVE_BYTES, _free_for_store())


def require_room_to_copy(work: str, source: Database, folder: Path, copies: int = 1) -> None:
    """Raises NoRoom unless a folder's disk can take this many copies of a store, beside our own store's reserve."""
    size = _used_and_reusable(source)[0] if source.vendor == "sqlite" else _number(source, _BYTES_ON_POSTGRES)
    shares_disk = not sql.is_postgres() and folder.stat().st_dev == _store_file().stat().st_dev
    free = _free_for_store() if shares_disk else shutil.disk_usage(folder).free
    _require(work, folder, copies * size + (RESERVE_BYTES if shares_disk else 0), free)


@contextmanager
def giving_back(work: str, discard: Callable[[], None] = lambda: None) -> Iterator[None]:
    """However the work ends, empty the write-ahead log. If the disk ran out, also call `discard`, and raise NoRoom."""
    try:
        yield
    except (NoRoom, OperationalError) as error:
        if isinstance(error, OperationalError) and not is_full_disk(error):
            raise
        empty_log()
        with suppress(Error):
            discard()
        if isinstance(error, NoRoom):
            raise
        raise NoRoom(f"{work} stopped, because the database's disk is full. Free some space.") from error
    finally:
        empty_log()


@contextmanager
def setting_aside() -> Iterator[None]:
    """Hold some space until the block ends. Even if another program fills the disk, there is then room to clear up."""
    if sql.is_postgres() or connection.in_atomic_block:
        yield
        return
    with tempfile.TemporaryFile(dir=_store_file().parent, buffering=0) as file:
        with suppress(OSError):  # the work's own check will say so
            file.write(bytes(_SET_ASIDE_BYTES))
        yield


def empty_log(database: Database | None = None) -> None:
    """Move SQLite's write-ahead log into the database, and cut it to nothing. A long read can prevent that."""
    database = database or connections["default"]
    if database.vendor == "sqlite" and not database.in_atomic_block:
        with suppress(Error):
            _number(database, "PRAGMA wal_checkpoint(TRUNCATE)")


def empty_log_if_short() -> None:
    if not sql.is_postgres() and shutil.disk_usage(_store_file().parent).free < RESERVE_BYTES:
        empty_log()


def shrink_file() -> None:
    """Return SQLite's free pages to the disk, if they are most of the file. Posts wait while the rest is copied."""
    if sql.is_postgres() or connection.in_atomic_block:
        return
    used, reusable = _used_and_reusable(connections["default"])
    # VACUUM writes a temporary copy, and then the same to the log.
    if reusable > used and _free_for_store() > 2 * used + RESERVE_BYTES:
        with suppress(OperationalError):
            sql.execute("VACUUM")
        empty_log()


def _require(work: str, folder: Path, needed: int, free: int) -> None:
    if free < needed:
        raise NoRoom(
            f"{work} needs about {needed // MEGABYTE + 1:,} MB free on the disk of {folder}, "
            f"which has {max(0, free) // MEGABYTE:,} MB. Free some space."
        )


def _store_file() -> Path:
    return Path(connection.settings_dict["NAME"]).resolve()


def _free_for_store() -> int:
    """As it will be once the write-ahead log has been moved into the database."""
    file = _store_file()
    on_disk = file.stat().st_size
    with suppress(FileNotFoundError):
        on_disk += Path(f"{file}-wal").stat().st_size
    return shutil.disk_usage(file.parent).free + on_disk - sum(_used_and_reusable(connections["default"]))


def _derived_and_reusable() -> tuple[int, int]:
    used, reusable = _used_and_reusable(connections["default"])
    return used - int(sql.fetch(_BYTES_NOT_DERIVED)[0][0]), reusable


def _used_and_reusable(database: Database) -> tuple[int, int]:
    size, pages, free = (_number(database, f"PRAGMA {name}") for name in ("page_size", "page_count", "freelist_count"))
    return (pages - free) * size, free * size


def _number(database: Database, statement: str) -> int:
    with database.cursor() as cursor:
        cursor.execute(statement)
        return int(cursor.fetchone()[0] or 0)
