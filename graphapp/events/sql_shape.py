"""A fingerprint of SQL that ignores layout, comments, dates and dbt's temporary names.

It is computed for every event, so it needs no tokenizer. graphapp.lineage.diff.sql builds on the same patterns.
"""

import re

from graphapp.events.ids import content_key

_STRING_OR_COMMENT = re.compile(r"""('(?:[^']|'')*+'|"[^"]*+"|`[^`]*+`)|--[^\n]*+|/\*.*?(?:\*/|\Z)""", re.DOTALL)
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


def text_tokens(query: str) -> list[str]:
    """Words in lower case, marks and quoted texts, without the comments."""
    tokens: list[str] = []
    # Splitting on one group alternates code with a quoted text, or with None for a comment.
    for position, part in enumerate(_STRING_OR_COMMENT.split(query)):
        if position % 2 == 0:
            tokens += _TOKEN.findall(part.lower())
        elif part:
            tokens.append(part)
    return tokens


def joined(tokens: list[str]) -> str:
    return " ".join(tokens).rstrip("; ")


def sql_shape(query: str) -> int:
    return content_key(joined(text_tokens(DATE.sub("?", without_temporary_suffixes(query)))).encode())
