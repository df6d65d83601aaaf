"""Choose the sqlglot dialect to read a statement with, and cut the statement into tokens."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot import Dialect
    from sqlglot.tokens import Token

LONGEST_SQL = 200_000  # characters. The limit is no clock, because every installation must give the same answers.

_SYNONYMS = {"postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql", "awsathena": "trino", "athena": "trino"}
_BRACKETED_NAME = re.compile(r"\]\.\[|\b(?:into|table|from|update)\s+\[", re.IGNORECASE)


def known_dialect(name: str | None) -> str | None:
    """sqlglot's name for a dialect, an engine, or the system in a namespace such as `postgres://db:5432`."""
    from sqlglot import Dialects  # a tenth of a second, which only events with SQL should cost

    name = (name or "").partition(":")[0].lower()
    name = _SYNONYMS.get(name, name)
    return name if name.upper() in Dialects.__members__ and name != "dialect" else None


def dialect_of(query: str, reported: str | None) -> Dialect:
    """Where none that sqlglot knows is reported, the way that names are quoted decides."""
    from sqlglot import Dialect

    name = known_dialect(reported)
    return Dialect.get_or_raise(
        name or ("spark" if "`" in query else "tsql" if _BRACKETED_NAME.search(query) else "postgres")
    )


def tokens_of(query: str, dialect: Dialect) -> list[Token]:
    """Empty if the text is too long, or is no SQL."""
    from sqlglot.errors import SqlglotError

    try:
        return dialect.tokenize(query) if len(query) <= LONGEST_SQL else []
    except (SqlglotError, RecursionError):
        return []
