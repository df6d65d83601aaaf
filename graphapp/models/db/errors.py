"""Tell an outage of the database from a fault of ours, and word it for a client.

A driver's own message can name hosts and paths.
"""

import sqlite3

from django.db import Error, InterfaceError, NotSupportedError, OperationalError

_FULL = "The database cannot write: its disk is full or failing."
_LOCKED = "The database is busy: another writer has it locked."
_READ_ONLY = "The database cannot write: it is read-only."
_OLD_SQLITE = "Django 5.2 and 6.0 work with SQLite 3.31 or later: pip install 'django<6.1'"
_DOWN = "The database is busy or down."
# By the start of SQLite's name for an error, or of PostgreSQL's SQLSTATE.
_CAUSES = {
    **dict.fromkeys(("SQLITE_FULL", "SQLITE_IOERR", "53100"), _FULL),
    **dict.fromkeys(("SQLITE_BUSY", "55P03"), _LOCKED),
    **dict.fromkeys(("SQLITE_READONLY", "25006"), _READ_ONLY),
}
_OTHER_OUTAGES = (
    *("SQLITE_LOCKED", "SQLITE_CANTOPEN", "SQLITE_PROTOCOL", "SQLITE_CORRUPT", "SQLITE_NOTADB"),
    *("08", "28", "3D", "40", "53", "57", "58"),  # connection, login, no database, rollback, resources, shutdown, I/O
)


def is_outage(error: BaseException) -> bool:
    """Whether the same statement may work later. SQLite reports a statement's own faults as OperationalError too."""
    if not isinstance(error, Error):
        return False
    if code := _code(error):
        return code.startswith((*_CAUSES, *_OTHER_OUTAGES))
    return isinstance(error, OperationalError | InterfaceError) and not isinstance(error.__cause__, sqlite3.Error)


def store_trouble(error: BaseException) -> str:
    fault = "The database refused a statement, which is a fault in Lineage Viewer."
    return known_trouble(error) or (_DOWN if is_outage(error) else fault)


def known_trouble(error: BaseException) -> str | None:
    return next((cause for name, cause in _CAUSES.items() if _code(error).startswith(name)), None)


def explained(error: BaseException) -> str:
    """The error in one line for a command's user, with its cause or cure if we know it."""
    text = str(error)
    is_old_sqlite = isinstance(error, NotSupportedError) and text.startswith("SQLite") and "is required" in text
    advice = _OLD_SQLITE if is_old_sqlite else known_trouble(error)
    return f"{text.removesuffix('.')}. {advice}" if advice else text


def _code(error: BaseException) -> str:
    return getattr(error.__cause__, "sqlite_errorname", None) or getattr(error.__cause__, "sqlstate", None) or ""
