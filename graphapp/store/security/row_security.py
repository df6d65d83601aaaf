"""The one place where a limited reader's view of the store is enforced.

Every SELECT of such a caller gets a WITH clause in front, which redefines each table that it names as the rows that
the caller may see. Code above needs no checks of its own, and so cannot forget one. Only the bytes of events and
contents cannot be filtered in SQL: `event_filter` reads those.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection

from graphapp.access.caller import LOCAL, Caller, current_caller
from graphapp.models.db import sql
from graphapp.store.security.visible_rows import VisibleRows, visible_rows

_TABLE = re.compile(r"\bgraphapp_\w+")
_QUERY = re.compile(r"\s*(?:(WITH(?:\s+RECURSIVE)?)\s|\(*\s*SELECT\b)", re.IGNORECASE)

_lifted: ContextVar[bool] = ContextVar("row_security_lifted", default=False)


def reader() -> Caller:
    """The caller whose rights filter queries just now."""
    return LOCAL if _lifted.get() else current_caller()


def is_lifted() -> bool:
    return _lifted.get()


@contextmanager
def row_filter(*, lifted: bool) -> Iterator[None]:
    """Turn the filter off or on for a block. Writes lift it, since the fold must see every row."""
    token = _lifted.set(lifted)
    try:
        yield
    finally:
        _lifted.reset(token)


def rows_of(caller: Caller) -> VisibleRows:
    return visible_rows(caller.grants, _schema_of_real_tables())


def install(**signal: Any) -> None:
    wrappers = signal["connection"].execute_wrappers
    if _filtered_execute not in wrappers:
        # In front, since temporary wrappers are taken off the end.
        wrappers.insert(0, _filtered_execute)


def _filtered_execute(execute: Callable[..., Any], statement: str, params: Any, many: bool, context: Any) -> Any:
    caller = reader()
    if caller is not LOCAL and caller.is_limited:
        statement = _rewritten(statement, caller)
    return execute(statement, params, many, context)


def _rewritten(statement: str, caller: Caller) -> str:
    query, tables = _QUERY.match(statement), sorted(set(_TABLE.findall(statement)))
    if not (query and tables):
        return statement
    rows, by_run = rows_of(caller), sql.OF_KNOWN_RUNS in statement
    views = ", ".join(
        f"{table} AS {_not_materialized()} ({select})" for table in tables if (select := rows.select(table, by_run))
    )
    if not views:
        return statement
    return f"{query[1]} {views}, {statement[query.end() :]}" if query[1] else f"WITH {views} {statement}"


def _not_materialized() -> str:
    """Or a lookup of one row would first copy the whole table. SQLite before 3.35 never copies, and lacks the words."""
    return "NOT MATERIALIZED" if sql.is_postgres() or sqlite3.sqlite_version_info >= (3, 35) else ""


def _schema_of_real_tables() -> str:
    if not sql.is_postgres():
        return "main"
    if not hasattr(connection, "table_schema"):
        connection.table_schema = sql.fetch("SELECT quote_ident(current_schema())")[0][0]  # type: ignore[attr-defined]
    return connection.table_schema  # type: ignore[attr-defined]
