"""Plain SQL for the hot paths, where the ORM costs several times the query. The dialects differ here and in `bulk`."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

import msgspec
from django.db import connection, connections

Item = TypeVar("Item")
Row = tuple[Any, ...]

# Beyond any real time, yet safe to add to or subtract from.
BEFORE_ALL = -(2**62)
AFTER_ALL = 2**62

# Marks a query for the versions of runs that were loaded before. A limited reader's is then spared the test that
# hides other runs' rows, which would keep it from using the index.
OF_KNOWN_RUNS = "/* of known runs */"

# A PostgreSQL snapshot does not outlast a swap of shadow tables. So a reader holds this table from
# before it takes one, and the swap waits for it.
TABLE_THAT_READERS_LOCK = "graphapp_readgate"
BEGIN_POSTGRES_SNAPSHOT = (
    f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK TABLE {TABLE_THAT_READERS_LOCK} IN ACCESS SHARE MODE"
)

_PROBES_PER_QUERY = 2000
# SQLite compiles and keeps a statement for each size, and the largest repays that only when it is run a few times.
_PROBES_PER_STATEMENT = (8, 32, 64)
_MANY_PROBES_PER_STATEMENT = 256
_ENDS_IN_LIMIT = re.compile(r"\bLIMIT \d+( OFFSET \d+)?$")

_rewrite: ContextVar[Callable[[str], str]] = ContextVar("rewrite", default=str)


@contextmanager
def rewriting(rewrite: Callable[[str], str]) -> Iterator[None]:
    """Pass every statement of this thread through a function."""
    token = _rewrite.set(rewrite)
    try:
        with connection.execute_wrapper(lambda execute, statement, *rest: execute(rewrite(statement), *rest)):
            yield
    finally:
        _rewrite.reset(token)


def rewritten(statement: str) -> str:
    """For what goes straight to the driver, past Django's execute wrappers."""
    return _rewrite.get()(statement)


def or_before_all(time: int | None) -> int:
    return BEFORE_ALL if time is None else time


def or_after_all(time: int | None) -> int:
    return AFTER_ALL if time is None else time


def is_postgres() -> bool:
    # From the settings, since finding this thread's connection costs ten times as much.
    return connections.settings["default"]["ENGINE"].endswith("postgresql")


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def fetch(sql: str, params: Sequence[Any] | None = None) -> list[Row]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def count(source: str, params: Sequence[Any] | None = None) -> int:
    """How many rows a FROM clause, with any WHERE, gives."""
    ((total,),) = fetch(f"SELECT COUNT(*) {source}", params)
    return int(total)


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
    listed = list(keys)
    if not listed:
        return []
    if is_postgres():
        return [row for statement in _keyed(sql, listed) for row in fetch(statement)]
    statement, uses = _with_keys_bound(sql)
    return fetch(statement, [msgspec.json.encode(listed).decode()] * uses)


@lru_cache(maxsize=512)
def _with_keys_bound(sql: str) -> tuple[str, int]:
    """SQLite takes longer to compile a short query than to run it. With the keys bound, it compiles each once."""
    return sql.replace("%", "%%").replace("{keys}", "SELECT value FROM json_each(%s)"), sql.count("{keys}")


def execute_in(sql: str, keys: Iterable[int]) -> None:
    listed = list(keys)
    if is_postgres():
        for statement in _keyed(sql, listed):
            execute(statement)
    else:
        fetch_in(sql, listed)


def _probe(names: str, probes: Sequence[Sequence[int | bytes]], select: str) -> Iterator[tuple[int, list[Row]]]:
    """Run `select` over the table `p`, some probes at a time. Its `p.i` counts from the index that comes with them."""
    if is_postgres():
        for first in range(0, len(probes), _PROBES_PER_QUERY):
            values = _written_out(probes[first : first + _PROBES_PER_QUERY])
            yield first, fetch(f"WITH p(i, {names}) AS (VALUES {values}) {select}")
        return
    most = _MANY_PROBES_PER_STATEMENT if len(probes) > 2 * _MANY_PROBES_PER_STATEMENT else _PROBES_PER_STATEMENT[-1]
    for first in range(0, len(probes), most):
        some = probes[first : first + most]
        size = next((size for size in _PROBES_PER_STATEMENT if size >= len(some)), most)
        padding = [0] * ((size - len(some)) * len(some[0]))
        yield first, fetch(_with_marks(names, size, select), [*chain.from_iterable(some), *padding, len(some)])


def _written_out(probes: Sequence[Sequence[int | bytes]]) -> str:
    """Only numbers and hex digits are ever written into a statement. Text always goes as a parameter."""
    binary = [isinstance(value, bytes) for value in probes[0]]
    template = "(%d," + ",".join("'\\x%s'::bytea" if is_bytes else "%d" for is_bytes in binary) + ")"
    rows: Sequence[Sequence[Any]] = probes
    if any(binary):
        rows = [
            [value.hex() if is_bytes else value for value, is_bytes in zip(row, binary, strict=True)] for row in rows
        ]
    return ",".join([template % (index, *row) for index, row in enumerate(rows)])


@lru_cache(maxsize=512)
def _with_marks(names: str, size: int, select: str) -> str:
    marks = ",%s" * len(names.split(","))
    values = ",".join(f"({index}{marks})" for index in range(size))
    return f"WITH p(i, {names}) AS (SELECT * FROM (VALUES {values}) LIMIT %s) {select.replace('%', '%%')}"


def probe_rows(
    names: str, probes: Sequence[Sequence[int | bytes]], table: str, columns: str, clauses: str
) -> list[list[Row]]:
    """For each probe, the rows of `table` that `clauses` picks, in no particular order.

    `clauses` follows `FROM table t`, sees the probe's values as `p.<name>`, and may end in ORDER BY and LIMIT.
    One statement does an index seek for each probe, which is how a walk asks once a hop and not once a node.
    """
    if not probes:
        return []
    found: list[list[Row]] = [[] for _ in probes]
    for first, rows in _probe(names, probes, _select_for_each(table, columns, clauses, is_postgres())):
        for row in rows:
            found[first + row[0]].append(row[1:])
    return found


@lru_cache(maxsize=512)
def _select_for_each(table: str, columns: str, clauses: str, on_postgres: bool) -> str:
    if on_postgres:
        # OFFSET 0 keeps the planner from turning the seeks into one scan of the table.
        return f"SELECT p.i, r.* FROM p, LATERAL (SELECT {columns} FROM {table} t {clauses} OFFSET 0) r"
    if _ENDS_IN_LIMIT.search(clauses):
        clauses = f"WHERE t.rowid {'=' if clauses.endswith(' 1') else 'IN'} (SELECT t.rowid FROM {table} t {clauses})"
    return f"SELECT p.i, {columns} FROM p CROSS JOIN {table} t {clauses}"


def probe_values(names: str, probes: Sequence[Sequence[int | bytes]], expression: str) -> list[Any]:
    """For each probe, the value of an expression over it, such as a subquery that counts."""
    if not probes:
        return []
    found: list[Any] = [None] * len(probes)
    for first, rows in _probe(names, probes, f"SELECT p.i, ({expression}) FROM p"):
        for index, value in rows:
            found[first + index] = value
    return found


def keys_with_rows(name: str, keys: Iterable[int], source: str) -> set[int]:
    """The keys for which `source`, a table with a WHERE clause that sees the key as `p.<name>`, has any row."""
    probes = [(key,) for key in set(keys)]
    found = probe_values(name, probes, f"SELECT 1 FROM {source} LIMIT 1")
    return {key for (key,), exists in zip(probes, found, strict=True) if exists}


def numbers(keys: Iterable[int]) -> tuple[str, str]:
    """A table `k` of `value`, and its one parameter."""
    listed = msgspec.json.encode(list(keys)).decode()
    return ("unnest(%s::bigint[]) AS k(value)", f"{{{listed[1:-1]}}}") if is_postgres() else ("json_each(%s) k", listed)


def absent(table: str, column: str, keys: Collection[int], only: str = "TRUE") -> list[int]:
    """The keys that an indexed column does not hold, among the rows `t` that pass `only`. They are mostly few."""
    if not keys:
        return []
    source, listed = numbers(keys)
    found = f"SELECT 1 FROM {table} t WHERE t.{column} = k.value AND {only}"
    # By a primary key PostgreSQL can be trusted to choose between seeks and one pass, and is quicker either way.
    test = f"NOT EXISTS ({found})" if column == "id" and is_postgres() else f"({found} LIMIT 1) IS NULL"
    return [key for (key,) in fetch(f"SELECT k.value FROM {source} WHERE {test}", (listed,))]
