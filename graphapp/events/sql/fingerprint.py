"""The shape of a statement: all that the diff and the slider's marks need, to tell whether SQL changed.

It is a hash of the tokens, less layout, comments, dates and dbt's temporary names, followed by the dates:
`3f09c2aa51d07be4|2026-03-01|2024-01-01`. Whether a changed date counts depends on both runs, so
graphapp.lineage.diff.sql decides that.
"""

import re

from graphapp.util.ids import content_key

DATE_MARK = "|"
HOUSEKEEPING_MARK = "~"  # in front of the shape
MOST_DATES = 1000  # later ones are ignored, as each run's row holds the list

_STRING_OR_COMMENT, _BACKSLASHED_STRING_OR_COMMENT = (
    re.compile(rf"""({string}|"[^"]*+"|`[^`]*+`)|--[^\n]*+|/\*.*?(?:\*/|\Z)""", re.DOTALL)
    for string in ("'(?:[^']|'')*+'", r"'(?:[^'\\]|''|\\.)*+'")
)
# What a tool runs around the statements that matter. It varies with what the database already holds.
_HOUSEKEEPING = re.compile(
    r"(begin|start|commit|rollback)( transaction| work)?$|(show|describe) "
    r"|(alter|drop) .*__dbt_(tmp|backup)|select .*(information_schema|pg_catalog|duckdb_[a-z]+ \()",
    re.DOTALL,
)
# dbt makes a seed's table anew or empties it, by whether it exists.
_DBT_SEED, _PREPARES_TABLE = '"node_id": "seed.', ("create table ", "drop table ", "truncate ", "delete from ")
_YEAR, _MONTH, _DAY = "(?:19|20)[0-9]{2}", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_CLOCK = r"[Tt ]?[0-9]{2}(?::?[0-9]{2}(?::?[0-9]{2}(?:\.[0-9]+)?)?)?(?:[Zz]|[+-][0-9]{2}:?[0-9]{2})?"
_DAYS = "|".join(f"{mark}{_MONTH}{mark}{_DAY}" for mark in ("-", "/", "_", ""))
# A day with any time of day, a Hive partition's path, or a month.
DATE = re.compile(rf"(?<![0-9]){_YEAR}(?:(?:{_DAYS})(?:{_CLOCK})?|/month={_MONTH}/day={_DAY}|-{_MONTH}(?!-))(?![0-9])")
_DBT_SUFFIX = re.compile(r"(?<=__dbt_tmp)[0-9a-f_]+", re.IGNORECASE)
_TOKEN = re.compile(r"\w+|\S")


def without_temporary_suffixes(query: str) -> str:
    """dbt ends a temporary table's name with the time of day or a random id."""
    return _DBT_SUFFIX.sub("", query)


def sql_shape(query: str) -> str:
    tokens: list[str] = []
    dates: list[str] = []
    for position, part in enumerate(_split(without_temporary_suffixes(query))):
        if part:
            undated, count = DATE.subn("?", part)
            dates += DATE.findall(part) if count else ()
            tokens += [undated] if position % 2 else _TOKEN.findall(undated.lower())
    text = " ".join(tokens).rstrip("; ")
    prepares_seed = text.startswith(_PREPARES_TABLE) and _DBT_SEED in query
    mark = HOUSEKEEPING_MARK if prepares_seed or _HOUSEKEEPING.match(text) else ""
    return DATE_MARK.join([f"{mark}{content_key(text.encode()) % 2**64:x}", *dates[:MOST_DATES]])


def _split(query: str) -> list[str | None]:
    """Code, alternating with a quoted text or with None for a comment."""
    parts = _STRING_OR_COMMENT.split(query)
    # The dialect is seldom reported. A quote that is left open shows one in which a backslash escapes.
    if "\\'" in query and any("'" in code for code in parts[::2]):
        return _BACKSLASHED_STRING_OR_COMMENT.split(query)
    return parts
