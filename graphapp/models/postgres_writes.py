"""Bulk writes to PostgreSQL, which can work on one while Python prepares the next.

psycopg waits for each result, and its pipeline mode has no COPY. So these go through its binding of libpq.
"""

import io
import selectors
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from django.db import Error, connection
from psycopg import errors, pq
from psycopg.copy import Copy, FileWriter
from psycopg.pq.abc import PGconn, PGresult

_PIECE_BYTES = 128 * 1024

_overlapping: ContextVar[bool] = ContextVar("overlapping", default=False)


@contextmanager
def overlapping() -> Iterator[None]:
    """A write returns once it is sent. If it fails, the next statement raises, or the end of this block."""
    token = _overlapping.set(True)
    try:
        with connection.execute_wrapper(_execute_afterwards):
            yield
        _finish()
    except BaseException:
        with suppress(Error):  # the connection must be free for the rollback
            _finish()
        raise
    finally:
        _overlapping.reset(token)


def _execute_afterwards(execute: Callable[..., Any], *statement: Any) -> Any:
    _finish()
    return execute(*statement)


def send(statement: str) -> None:
    """Several statements may be joined by semicolons."""
    with _sending() as link:
        link.send_query(statement.encode())


def copy(statement: str, types_as_in: str, rows: Sequence[Sequence[Any]]) -> None:
    """Run a binary COPY, whose columns have the types that the query `types_as_in` gives."""
    types, buffer = _column_types(types_as_in), io.BytesIO()
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        Copy(cursor.cursor, binary=True, writer=FileWriter(buffer)) as formatted,
    ):
        formatted.set_types(types)
        for row in rows:
            formatted.write_row(row)
    with _sending() as link:
        link.send_query(statement.encode())
        _collect(link)
        _send_rows(link, buffer.getbuffer())


def _send_rows(link: PGconn, data: memoryview) -> None:
    for start in range(0, len(data), _PIECE_BYTES):
        while not link.put_copy_data(data[start : start + _PIECE_BYTES]):
            _flush(link)
    while not link.put_copy_end():
        _flush(link)


@lru_cache(maxsize=256)
def _column_types(select: str) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(select)
        return [column.type_code for column in cursor.description]


@contextmanager
def _sending() -> Iterator[PGconn]:
    connection.ensure_connection()
    connection.validate_no_broken_transaction()
    _finish()
    with connection.wrap_database_errors:
        link = connection.connection.pgconn
        # psycopg begins a transaction only with its own first statement.
        if link.transaction_status == pq.TransactionStatus.IDLE and not connection.get_autocommit():
            connection.connection.execute("SELECT")
        yield link
        _flush(link)
    if not _overlapping.get():
        _finish()


def _finish() -> None:
    link = connection.connection and connection.connection.pgconn
    if link and link.transaction_status == pq.TransactionStatus.ACTIVE:
        with connection.wrap_database_errors:
            if _collect(link):  # a COPY whose sending was interrupted
                link.put_copy_end(b"interrupted")
                _collect(link)


def _collect(link: PGconn) -> bool:
    """Wait for the results of what was sent, and raise the first error. Returns whether a COPY awaits its rows."""
    _flush(link)
    failures = []
    while result := _next_result(link):
        if result.status == pq.ExecStatus.COPY_IN:
            return True
        if result.status == pq.ExecStatus.FATAL_ERROR:
            failures.append(result)
    if failures:
        raise errors.error_from_result(failures[0])
    return False


def _next_result(link: PGconn) -> PGresult | None:
    while link.is_busy():
        _wait(link, selectors.EVENT_READ)
    return link.get_result()


def _flush(link: PGconn) -> None:
    while link.flush():
        _wait(link, selectors.EVENT_READ | selectors.EVENT_WRITE)


def _wait(link: PGconn, events: int) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(link.socket, events)
        selector.select()
    link.consume_input()
