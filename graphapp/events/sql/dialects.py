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


def dialect_of(query: str, reported: str | None) -> Dialect:
    """Where none that sqlglot knows is reported, the way that names are quoted decides."""
    from sqlglot import Dialect, Dialects  # a tenth of a second, which only events with SQL should cost

    name = (reported or "").lower()
    name = _SYNONYMS.get(name, name)
    if name.upper() not in Dialects.__members__ or name == "dialect":
        name = "spark" if "`" in query else "tsql" if _BRACKETED_NAME.search(query) else "postgres"
    return Dialect.get_or_raise(name)


def tokens_of(query: str, dialect: Dialect) -> list[Token]:
    """Empty if the text is too long, or is no SQL."""
    from sqlglot.errors import SqlglotError

    try:
        return dialect.tokenize(query) if len(query) <= LONGEST_SQL else []
    except (SqlglotError, RecursionError):
        return []
