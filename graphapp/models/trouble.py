"""Why the store failed, in words that a client may see. A driver's own message can name hosts and paths."""

_FULL = "The database cannot write: its disk is full or failing."
_LOCKED = "The database is busy: another writer has it locked."
# By SQLite's names for its errors, and PostgreSQL's SQLSTATEs.
_CAUSES = {
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": _FULL,
    "53100": _FULL,
    "SQLITE_BUSY": _LOCKED,
    "55P03": _LOCKED,
    "SQLITE_READONLY": "The database cannot write: its file is read-only.",
}


def store_trouble(error: BaseException) -> str:
    return known_trouble(error) or "The database is busy or down."


def known_trouble(error: BaseException) -> str | None:
    original = error.__cause__
    code = getattr(original, "sqlite_errorname", None) or getattr(original, "sqlstate", None) or ""
    return next((cause for name, cause in _CAUSES.items() if code.startswith(name)), None)
