"""What each statement of a script does, and to which table.

This goes by sqlglot's tokens. Its parser has no bound on its time, and does not read most maintenance commands.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from graphapp.events.sql.dialects import dialect_of, tokens_of
from graphapp.events.sql.outline import outline_of, plain, split_statements


class Action(Enum):
    INSERT = "insert"  # and whatever else only adds to a table
    MERGE = "merge"
    UPDATE = "update"
    DELETE = "delete"  # of some rows
    ALTER = "alter"
    OVERWRITE = "overwrite"
    OVERWRITE_PART = "overwrite part of"
    TRUNCATE = "truncate"
    CREATE = "create"
    CREATE_VIEW = "create view"
    DROP = "drop"
    RENAME = "rename"
    MAINTAIN = "maintain"
    NONE = "select"  # or any other statement that writes no table
    UNKNOWN = "run"  # such as a procedure, which may do anything


class Statement(NamedTuple):
    position: int  # in the script. A statement with several tables gives one of these for each.
    action: Action
    table: str = ""  # dotted and without quotes
    renamed_from: str = ""
    partition: str = ""  # `day=1/region=eu`, where an overwrite names exactly one
    temporary: bool = False


_TABLE = r"(?:only )?(?P<tables>[^ ,()]+)"
_TABLES = r"(?:only )?(?P<tables>[^ ,()]+(?: , [^ ,()]+)*+)"
_PARTITION = r"(?: partition \((?P<partition>[^)]*)\))"
_KINDS = "(?:(?:global|local|private|(?P<temporary>temp|temporary|volatile)|transient|unlogged|external|secure) )*+"
_STORED = "(?:table|(?:iceberg|multiset|foreign) table|materialized view)"
_ALTER = f"alter (?:{_STORED}|view) (?:if exists )?"
_LOAD = r"load data (?:local )?in(?:path|file) \S+ "
_ICEBERG_UPKEEP = r"rewrite_(?:data_files|manifests|position_delete_files)|expire_snapshots|remove_orphan_files"
_ALTER_UPKEEP = r"compact|concatenate|recluster|owner to|execute (?:optimize|expire_snapshots|remove_orphan_files)"
_UPKEEP = r"(?:optimize|vacuum|analyze|reorg|refresh)(?: \(\)| (?:table|full|analyze|verbose))*+"
# The first that matches decides.
_RULES = [
    (re.compile(pattern), action)
    for pattern, action in (
        (r"insert overwrite (?:local )?directory ", Action.UNKNOWN),
        (rf"insert overwrite (?:into )?(?:table )?{_TABLE}{_PARTITION}", Action.OVERWRITE_PART),
        (rf"insert overwrite (?:into )?(?:table )?{_TABLE}", Action.OVERWRITE),
        (rf"insert into (?:table )?{_TABLE} replace (?:where|using|on) ", Action.OVERWRITE_PART),
        (r"insert (?:all|first) ", Action.UNKNOWN),
        (rf"(?:insert(?: ignore| or \w+)?|replace|upsert) into (?:table )?{_TABLE}", Action.INSERT),
        (rf"insert {_TABLE}", Action.INSERT),
        (rf"merge (?:with schema evolution )?(?:into )?{_TABLE}", Action.MERGE),
        (rf"update {_TABLE}", Action.UPDATE),
        (rf"delete (?:from )?{_TABLE}(?: where (?:true|1 ?= ?1))?$", Action.TRUNCATE),
        (rf"delete (?:from )?{_TABLE}", Action.DELETE),
        (rf"truncate (?:table )?{_TABLE} (?:partition|with \(\))", Action.DELETE),
        (rf"truncate (?:table )?(?:if exists )?{_TABLES}", Action.TRUNCATE),
        (rf"create {_KINDS}{_STORED} if not exists {_TABLE}", Action.INSERT),
        (rf"(?:create (?:or replace )?|replace ){_KINDS}{_STORED} {_TABLE}", Action.CREATE),
        (rf"create (?:or \w+ )?{_KINDS}(?:view|dynamic table) (?:if not exists )?{_TABLE}", Action.CREATE_VIEW),
        (rf"refresh materialized view (?:concurrently )?{_TABLE}", Action.OVERWRITE),
        (rf"drop {_KINDS}(?:{_STORED}|view|dynamic table) (?:if exists )?{_TABLES}", Action.DROP),
        (rf"{_ALTER}(?P<old>\S+) rename to {_TABLE}", Action.RENAME),
        (rf"{_ALTER}\S+ (?:swap with|exchange partition|set location) ", Action.UNKNOWN),
        (rf"{_ALTER}{_TABLE}{_PARTITION}? (?:{_ALTER_UPKEEP})", Action.MAINTAIN),
        (rf"{_ALTER}{_TABLE}", Action.ALTER),
        (rf"{_UPKEEP} {_TABLE}", Action.MAINTAIN),
        (rf"call (?:\S+\.)?system\.(?:{_ICEBERG_UPKEEP}) ", Action.MAINTAIN),
        (rf"{_LOAD}overwrite into table {_TABLE}{_PARTITION}", Action.OVERWRITE_PART),
        (rf"{_LOAD}overwrite into table {_TABLE}", Action.OVERWRITE),
        (rf"{_LOAD}(?:\w+ )?into table {_TABLE}", Action.INSERT),
        (rf"load data overwrite {_TABLE} from ", Action.OVERWRITE),
        (rf"(?:copy|load data) (?:into )?(?!['@]){_TABLE}(?: \(\))? from ", Action.INSERT),
        (rf"select .*? into {_KINDS}(?:table )?(?![@:]|outfile ){_TABLE} from ", Action.CREATE),
        (r"(?:begin|start|commit|end)(?: transaction| tran| work)?$", Action.NONE),
        (r"(?:select|\(\)|values|show|describe|set|use|grant|revoke|comment|lock|vacuum|analyze)(?: |$)", Action.NONE),
        (r"(?:create|drop) (?:unique )?index |create (?:schema|database) |alter session ", Action.NONE),
    )
]
_AFTER_WITH = re.compile(r"\(\) (?=(?:insert|merge|update|delete|select|from) )")
_INSERTS = re.compile(r" (?=insert (?:into|overwrite) )")
_RENAMES = re.compile(r"(?<= )(\S+) to (\S+)")
_PARTITION_VALUE = re.compile(r"([^=]+)=(?:(?:date)?('.*)|(\d+))")
# All that matters of a lone INSERT or CREATE stands before its query or its rows.
_HEAD = re.compile(r"""\s*+(?:insert|create)\s(?:[\w\s.,()]|"[^"]*+"|`[^`]*+`){0,2000}?\b(?:select|values)\b""", re.I)


def statements_of(query: str, dialect: str | None) -> tuple[Statement, ...]:
    """Empty if the text cannot be read."""
    head = _HEAD.match(query)
    if head and ";" not in query.rstrip("; \t\r\n"):
        return _read_head(head[0], dialect)
    return _read(query, dialect)


def _read(query: str, reported_dialect: str | None) -> tuple[Statement, ...]:
    dialect = dialect_of(query, reported_dialect)
    outlines = (outline_of(tokens, dialect) for tokens in split_statements(tokens_of(query, dialect)))
    return tuple(found for position, outline in enumerate(outlines) for found in _statements(position, outline))


_read_head = lru_cache(maxsize=4096)(_read)


def _statements(position: int, outline: str) -> Iterator[Statement]:
    outline = outline.removeprefix("begin ") if outline not in ("begin transaction", "begin work") else "begin"
    if outline.startswith("with ") and (main := _AFTER_WITH.search(outline)):
        outline = outline[main.end() :]
    if outline.startswith("rename table "):
        for old, new in _RENAMES.findall(outline):
            yield Statement(position, Action.RENAME, plain(new), plain(old))
    elif outline.startswith("from "):  # Hive's several inserts from one source
        for insert in _INSERTS.split(outline)[1:] or ["select"]:
            yield from _matched(position, insert)
    else:
        yield from _matched(position, outline)


def _matched(position: int, outline: str) -> list[Statement]:
    for pattern, action in _RULES:
        if match := pattern.match(outline):
            parts = match.groupdict()
            old, partition = plain(parts.get("old", "")), _static_partition(parts.get("partition") or "")
            return [
                Statement(position, action, table, old, partition, bool(parts.get("temporary")) or table[:1] == "#")
                for table in map(plain, parts.get("tables", "").split(" , "))
            ]
    return [Statement(position, Action.UNKNOWN)]


def _static_partition(clause: str) -> str:
    """Empty if the rows decide any of its values."""
    pairs = [_PARTITION_VALUE.fullmatch(part) for part in clause.split(",")]
    named = sorted((plain(pair[1]), plain(pair[2] or pair[3])) for pair in pairs if pair)
    return "/".join(f"{column}={value}" for column, value in named) if all(pairs) else ""
