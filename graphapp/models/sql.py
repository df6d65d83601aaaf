"""Plain SQL for the hot paths, where the ORM costs several times the query. The dialects differ only here."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection

Item = TypeVar("Item")
Row = tuple[Any, ...]

# Beyond any real time, yet safe to add to or subtract from.
BEFORE_ALL = -(2**62)
AFTER_ALL = 2**62

# Marks a query for the versions of runs that were loaded before. A limited reader's is then spared the test that
# hides other runs' rows, which would keep it from using the index.
OF_KNOWN_RUNS = "/* of known runs */"

_PROBES_PER_QUERY = 2000


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def fetch(sql: str, params: Sequence[Any] | None = None) -> list[Row]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def execute(sql: str, params: Sequence[Any] | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)


def execute_many(sql: str, rows: Sequence[Row]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(sql, rows)


def _keyed(sql: str, keys: Iterable[int]) -> Iterator[str]:
    for chunk in chunks(keys, 20_000):
        yield sql.replace("{keys}", ",".join(map("{:d}".format, chunk)))


def fetch_in(sql: str, keys: Iterable[int]) -> list[Row]:
    """Run a query that has `IN ({keys})`. No keys, no query."""
    return [row for statement in _keyed(sql, keys) for row in fetch(statement)]


def execute_in(sql: str, keys: Iterable[int]) -> None:
    for statement in _keyed(sql, keys):
        execute(statement)


def _with_probes(names: str, probes: Sequence[Sequence[int | bytes]]) -> Iterator[str]:
    """Only numbers and hex digits are ever written into a statement. Text always goes as a parameter."""
    if not probes:
        return
    binary = [isinstance(value, bytes) for value in probes[0]]
    blob = "'\\x%s'::bytea" if is_postgres() else "x'%s'"
    template = f"(%d,{','.join(blob if is_bytes else '%d' for is_bytes in binary)})"
    rows: Sequence[Sequence[Any]] = probes
    if any(binary):
        rows = [
            [value.hex() if is_bytes else value for value, is_bytes in zip(row, binary, strict=True)] for row in rows
        ]
    for chunk in chunks(enumerate(rows), _PROBES_PER_QUERY):
        yield f"WITH p(i, {names}) AS (VALUES {','.join([template % (index, *row) for index, row in chunk])}) "


def probe_rows(
    names: str, probes: Sequence[Sequence[int | bytes]], table: str, columns: str, clauses: str
) -> list[list[Row]]:
    """For each probe, the rows of `table` that `clauses` picks, in no particular order.

    `clauses` follows `FROM table t`, sees the probe's values as `p.<name>`, and may end in ORDER BY and LIMIT.
    One statement does an index seek for each probe, which is how a walk asks once a hop and not once a node.
    """
    if is_postgres():
        # OFFSET 0 keeps the planner from turning the seeks into one scan of the table.
        select = f"SELECT p.i, r.* FROM p, LATERAL (SELECT {columns} FROM {table} t {clauses} OFFSET 0) r"
    else:
        picked = f"SELECT t.rowid FROM {table} t {clauses}"
        select = f"SELECT p.i, {columns} FROM p CROSS JOIN {table} t WHERE t.rowid IN ({picked})"
    found: list[list[Row]] = [[] for _ in probes]
    for prefix in _with_probes(names, probes):
        for row in fetch(prefix + select):
            found[row[0]].append(row[1:])
    return found


def probe_values(names: str, probes: Sequence[Sequence[int | bytes]], expression: str) -> list[Any]:
    """For each probe, the value of an expression over it, such as a subquery that counts."""
    found: list[Any] = [None] * len(probes)
    for prefix in _with_probes(names, probes):
        for index, value in fetch(f"{prefix} SELECT p.i, ({expression}) FROM p"):
            found[index] = value
    return found


def insert(table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    if not rows:
        return
    target = f"{table} ({', '.join(columns)})"
    with connection.cursor() as cursor:
        if is_postgres():
            with connection.wrap_database_errors, cursor.cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)


def update_numbers(table: str, columns: Sequence[str], rows: Sequence[Sequence[int]]) -> None:
    """Set integer columns by id. Each row is an id and then the values."""
    assignments = ", ".join(f"{column} = p.{column}" for column in columns)
    for prefix in _with_probes(f"row_id, {', '.join(columns)}", rows):
        execute(f"{prefix} UPDATE {table} SET {assignments} FROM p WHERE id = p.row_id")


def next_id(table: str) -> int:
    """Only under the write lock."""
    return (fetch(f"SELECT MAX(id) FROM {table}")[0][0] or 0) + 1
