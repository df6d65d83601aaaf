"""Shadow tables: copies that are filled beside the live tables, and then replace them in one transaction.

Every table, index and constraint keeps its name through the swap, because migrations refer to them.
"""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager

from django.db import OperationalError, connection, transaction

from graphapp.models.db import sql

PREFIX = "rebuilt_"
ROWS_PER_DELETE = 5000
# Well under the second after which PostgreSQL looks for a deadlock, so that the swap gives way and never a reader.
_WAIT_FOR_TABLE_SECONDS = 0.1

_CREATED_NAME = re.compile(r'^(CREATE (?:UNIQUE )?(?:TABLE|INDEX) "?)')
_INDEXED_TABLE = re.compile(r'( ON (?:\S+\.)?"?)(?=graphapp_)')
_POSTGRES_INDEXES = (
    "SELECT c.relname, pg_get_indexdef(i.indexrelid), pg_get_constraintdef(k.oid) FROM pg_index i "
    "JOIN pg_class c ON c.oid = i.indexrelid LEFT JOIN pg_constraint k ON k.conindid = i.indexrelid "
    "WHERE i.indrelid = %s::regclass"
)


def redirecting(tables: Sequence[str]) -> AbstractContextManager[None]:
    """Within it, each statement that names one of these tables gets its shadow."""
    named = re.compile(rf"\b(?=(?:{'|'.join(tables)})\b)")
    return sql.rewriting(lambda statement: named.sub(PREFIX, statement))


def existing() -> list[str]:
    return [table for table in connection.introspection.table_names() if table.startswith(f"{PREFIX}graphapp_")]


def definitions(tables: Sequence[str]) -> list[str]:
    """The columns and indexes of these tables, in some form that changes when they do."""
    listed = ", ".join(f"'{table}'" for table in tables)
    select = f"SELECT sql FROM sqlite_master WHERE tbl_name IN ({listed}) AND sql IS NOT NULL"
    if sql.is_postgres():
        relations = f"ANY(ARRAY[{listed}]::regclass[])"
        select = (
            f"SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = {relations} UNION ALL "
            "SELECT concat_ws(' ', attrelid, attname, atttypid, attnotnull) FROM pg_attribute "
            f"WHERE attrelid = {relations} AND attnum > 0"
        )
    return sorted(definition for (definition,) in sql.fetch(select))


def create(tables: Sequence[str]) -> None:
    for table in tables:
        for statement in _postgres_copy_of(table) if sql.is_postgres() else _sqlite_copy_of(table):
            sql.execute(statement)


def _for_shadow(create_statement: str) -> str:
    return _INDEXED_TABLE.sub(rf"\1{PREFIX}", _CREATED_NAME.sub(rf"\1{PREFIX}", create_statement), count=1)


def _sqlite_copy_of(table: str) -> list[str]:
    select = "SELECT sql FROM sqlite_master WHERE tbl_name = %s AND type IN ('table', 'index') AND sql IS NOT NULL"
    return [_for_shadow(statement) for (statement,) in sql.fetch(f"{select} ORDER BY type DESC", (table,))]


def _postgres_copy_of(table: str) -> list[str]:
    ((options,),) = sql.fetch("SELECT reloptions FROM pg_class WHERE oid = %s::regclass", (table,))
    storage = f"WITH ({', '.join(options)})" if options else ""
    statements = [f"CREATE TABLE {PREFIX}{table} (LIKE {table} INCLUDING ALL EXCLUDING INDEXES) {storage}"]
    for name, index, constraint in sql.fetch(_POSTGRES_INDEXES, (table,)):
        add_constraint = f'ALTER TABLE {PREFIX}{table} ADD CONSTRAINT "{PREFIX}{name}" {constraint}'
        statements.append(add_constraint if constraint else _for_shadow(index))
    return statements


def remove_some() -> bool:
    """One transaction's worth of the work of removing all shadows. Returns whether any is left."""
    budget, tables = ROWS_PER_DELETE, existing()
    if sql.is_postgres():
        # To drop a default, PostgreSQL writes to its catalogue. On a full disk the other tables must make room first.
        with_defaults = {name for (name,) in sql.fetch("SELECT DISTINCT adrelid::regclass::text FROM pg_attrdef")}
        if (plain := set(tables) - with_defaults) and len(plain) < len(tables):
            sql.execute(f"DROP TABLE {', '.join(sorted(plain))}")
            return True
    for table in tables:
        # SQLite takes as long to drop a table as to read it, and holds the write lock meanwhile.
        if not sql.is_postgres():
            sql.execute(f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} ORDER BY 1 LIMIT {budget:d})")
            budget -= sql.fetch("SELECT changes()")[0][0]
            if not budget:
                return True
        sql.execute(f"DROP TABLE {table}")
    return False


def analyze(tables: Sequence[str]) -> None:
    """PostgreSQL's planner must not take the new tables for empty."""
    if sql.is_postgres():
        sql.execute(f"ANALYZE {', '.join(PREFIX + table for table in tables)}")


def hold_back_readers(seconds: float) -> bool:
    """Until the transaction ends. Returns False if a snapshot stays open for this long. Writers carry on."""
    return not sql.is_postgres() or _lock([sql.TABLE_THAT_READERS_LOCK], seconds)


def swap_in(tables: Sequence[str]) -> bool:
    """Call it last in a write transaction that holds back readers. Returns False if a lone query is in the way."""
    if not sql.is_postgres():
        _swap_on_sqlite(tables)
        return True
    if not _lock([*tables, *(PREFIX + table for table in tables)], _WAIT_FOR_TABLE_SECONDS):
        return False
    for table in tables:
        _swap_on_postgres(table)
    return True


def _lock(tables: Sequence[str], seconds: float) -> bool:
    try:
        with transaction.atomic():
            sql.execute(f"SET LOCAL lock_timeout = {int(seconds * 1000)}")
            sql.execute(f"LOCK TABLE {', '.join(tables)}")
    except OperationalError:
        if not connection.is_usable():
            raise
        return False
    return True


def _swap_on_postgres(table: str) -> None:
    indexes = [name for name, _, _ in sql.fetch(_POSTGRES_INDEXES, (table,))]
    sequences = sql.fetch(
        "SELECT pg_get_serial_sequence(%s, attname), attname FROM pg_attribute "
        "WHERE attrelid = %s::regclass AND attidentity <> ''",
        (PREFIX + table, table),
    )
    sql.execute(f"DROP TABLE {table}")
    sql.execute(f"ALTER TABLE {PREFIX}{table} RENAME TO {table}")
    for name in indexes:
        sql.execute(f'ALTER INDEX "{PREFIX}{name}" RENAME TO "{name}"')
    for sequence, column in sequences:
        sql.execute(f"ALTER SEQUENCE {sequence} RENAME TO {table}_{column}_seq")


def _swap_on_sqlite(tables: Sequence[str]) -> None:
    """SQLite cannot rename an index, so the rows are copied. Between twin tables it needs to sort nothing."""
    for table in tables:
        sql.execute(f"DELETE FROM {table}")
        sql.execute(f"INSERT INTO {table} SELECT * FROM {PREFIX}{table}")
