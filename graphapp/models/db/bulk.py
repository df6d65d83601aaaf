"""Insert and update many rows at once, in the quickest way that each database has."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from django.db import connection
from msgspec import Struct
from msgspec.structs import astuple

from graphapp.models.db.sql import Row, absent, execute, fetch, is_postgres, rewritten

_ROWS_PER_STATEMENT = (32, 4, 1)  # few sizes, since SQLite compiles and keeps a statement for each
_ROWS_WORTH_LITERALS = 256
_LITERALS = {None: "NULL", True: "1", False: "0"}


def insert(table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """PostgreSQL stores the first rows while a generator makes the others. So that must not use the database."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return
    if is_postgres():
        _copy(table, ", ".join(columns), chain([first], rows))
    else:
        # OR FAIL spares SQLite a journal for undoing the one statement. An error undoes the whole transaction.
        _with_values(f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES {{values}}", [first, *rows])


def insert_structs(table: str, kind: type[Struct], rows: Iterable[Struct]) -> None:
    insert(table, kind.__struct_fields__, map(astuple, rows))


def insert_dicts(table: str, rows: Sequence[Mapping[str, object]]) -> None:
    """All rows have the same keys, in the same order."""
    if rows:
        insert(table, list(rows[0]), [tuple(row.values()) for row in rows])


def insert_missing(table: str, columns: Sequence[str], rows: Mapping[int, Row]) -> list[int]:
    """Insert rows by id, into a table whose id is a hash of the row. Returns the ids that were new."""
    new = sorted(absent(table, "id", rows))
    insert(table, ("id", *columns), [(key, *rows[key]) for key in new])
    return new


def _copy(table: str, columns: str, rows: Iterable[Row]) -> None:
    types = _column_types(table, columns)
    statement = rewritten(f"COPY {table} ({columns}) FROM STDIN (FORMAT BINARY)")
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


@lru_cache(maxsize=256)
def _column_types(table: str, columns: str) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {columns} FROM {table} LIMIT 0")
        return [column.type_code for column in cursor.description]


def _with_values(statement: str, rows: Sequence[Row]) -> None:
    """For SQLite. Many rows to a statement take half the time of one each."""
    marks, left = ["%s"] * len(rows[0]), len(rows)
    bound: Iterable[Row] = rows
    if left >= _ROWS_WORTH_LITERALS:
        # Python binds None and booleans several times slower than numbers, and most such columns have one value.
        columns = []
        for position, column in enumerate(zip(*rows, strict=True)):
            if (column[0] is None or type(column[0]) is bool) and column.count(column[0]) == len(column):
                marks[position] = _LITERALS[column[0]]
            else:
                columns.append(column)
        bound = zip(*columns, strict=True)
    values, width, parameters = f"({','.join(marks)})", marks.count("%s"), chain.from_iterable(bound)
    with connection.cursor() as cursor:
        for size in _ROWS_PER_STATEMENT:
            times, left = divmod(left, size)
            if times:
                each = [list(islice(parameters, size * width)) for _ in range(times)]
                cursor.executemany(_repeated(statement, values, size), each)


@lru_cache(maxsize=256)
def _repeated(statement: str, values: str, times: int) -> str:
    return statement.format(values=",".join([values] * times))


class Update(NamedTuple):
    """Each row is an id and then integers, which the clauses see as `p.column2`, `p.column3` and so on."""

    table: str
    assignments: str
    rows: Sequence[Row]
    condition: str = "TRUE"


def update_numbers(table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """Set integer columns by id. Each row is an id and then the values."""
    update(Update(table, ", ".join(f"{column} = p.column{place}" for place, column in enumerate(columns, 2)), rows))


def update(*updates: Update) -> None:
    statements = []
    for table, assignments, rows, condition in (one for one in updates if one.rows):
        where = f"WHERE id = p.column1 AND {condition}"
        if is_postgres():
            statements.append(f"UPDATE {table} SET {assignments} FROM {_unnested(rows)} {where}")
        else:
            _with_values(f"UPDATE OR FAIL {table} SET {assignments} FROM (VALUES {{values}}) p {where}", rows)
    if statements:
        execute(";".join(statements))


def _unnested(rows: Sequence[Row]) -> str:
    arrays = [f"'{{{','.join(map('{:d}'.format, column))}}}'::bigint[]" for column in zip(*rows, strict=True)]
    return f"unnest({', '.join(arrays)}) AS p({', '.join(f'column{place + 1}' for place in range(len(arrays)))})"


def next_id(table: str) -> int:
    """Only under the write lock."""
    return (fetch(f"SELECT MAX(id) FROM {table}")[0][0] or 0) + 1
