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

from graphapp.models.db.prepared_statements import REPEATED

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

_MOST_KEYS_FOR_ONE_PLAN = 500  # for more, PostgreSQL may well choose a scan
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
    on_postgres = is_postgres()
    if on_postgres and len(listed) > _MOST_KEYS_FOR_ONE_PLAN:
        return [row for statement in _keyed(sql, listed) for row in fetch(statement)]
    statement, uses = _with_keys_bound(sql, on_postgres)
    return fetch(statement, [_listed(listed, on_postgres)] * uses)


@lru_cache(maxsize=512)
def _with_keys_bound(sql: str, on_postgres: bool) -> tuple[str, int]:
    """A short query takes longer to plan than to run. With the keys bound, it is planned once."""
    among = "= ANY(%s::bigint[])" if on_postgres else "IN (SELECT value FROM json_each(%s))"
    return sql.replace("%", "%%").replace("IN ({keys})", among) + REPEATED, sql.count("{keys}")


def _listed(values: Sequence[int], on_postgres: bool) -> str:
    """As one parameter. The driver would take ten times as long over a list."""
    listed = msgspec.json.encode(values).decode()
    return f"{{{listed[1:-1]}}}" if on_postgres else listed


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
            columns = list(zip(*probes[first : first + _PROBES_PER_QUERY], strict=True))
            binary = tuple(isinstance(column[0], bytes) for column in columns)
            yield first, fetch(_with_arrays(names, binary, select), list(map(_array, columns, binary)))
        return
    columns = list(zip(*probes, strict=True))
    varying = [place for place, column in enumerate(columns) if column.count(column[0]) < len(column)] or [0]
    if len(varying) == 1 and isinstance(probes[0][place := varying[0]], int):
        shared = [*probes[0][:place], *probes[0][place + 1 :]]
        yield 0, fetch(_with_one_list(names, place, select), [*shared, _listed(columns[place], False)])
        return
    most = _MANY_PROBES_PER_STATEMENT if len(probes) > 2 * _MANY_PROBES_PER_STATEMENT else _PROBES_PER_STATEMENT[-1]
    for first in range(0, len(probes), most):
        some = probes[first : first + most]
        size = next((size for size in _PROBES_PER_STATEMENT if size >= len(some)), most)
        padding = [0] * ((size - len(some)) * len(some[0]))
        yield first, fetch(_with_marks(names, size, select), [*chain.from_iterable(some), *padding, len(some)])


@lru_cache(maxsize=512)
def _with_arrays(names: str, binary: tuple[bool, ...], select: str) -> str:
    arrays = ", ".join("%s::bytea[]" if is_bytes else "%s::bigint[]" for is_bytes in binary)
    probes = f"SELECT k.i - 1, {', '.join(f'k.{name.strip()}' for name in names.split(','))} FROM unnest({arrays})"
    probes += f" WITH ORDINALITY k({names}, i)"
    return f"WITH p(i, {names}) AS ({probes}) {select.replace('%', '%%')}{REPEATED}"


def _array(values: Sequence[Any], binary: bool) -> str:
    return "{" + ",".join([rf"\\x{value.hex()}" for value in values]) + "}" if binary else _listed(values, True)


@lru_cache(maxsize=512)
def _with_one_list(names: str, place: int, select: str) -> str:
    """Probes that differ in one value need only one statement, whatever their number."""
    values = ", ".join("value" if index == place else "%s" for index in range(len(names.split(","))))
    return f"WITH p(i, {names}) AS (SELECT key, {values} FROM json_each(%s) LIMIT -1) {select.replace('%', '%%')}"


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
    on_postgres = is_postgres()
    return "unnest(%s::bigint[]) AS k(value)" if on_postgres else "json_each(%s) k", _listed(list(keys), on_postgres)


def absent(table: str, column: str, keys: Collection[int], only: str = "TRUE") -> list[int]:
    """The keys that an indexed column does not hold, among the rows `t` that pass `only`. They are mostly few."""
    if not keys:
        return []
    source, listed = numbers(keys)
    found = f"SELECT 1 FROM {table} t WHERE t.{column} = k.value AND {only}"
    # By a primary key PostgreSQL can be trusted to choose between seeks and one pass, and is quicker either way.
    test = f"NOT EXISTS ({found})" if column == "id" and is_postgres() else f"({found} LIMIT 1) IS NULL"
    return [key for (key,) in fetch(f"SELECT k.value FROM {source} WHERE {test}", (listed,))]
