"""The table of a plain SQL statement. Many instrumentations send the statement and do not name its table.

A SQL parser takes a millisecond a statement, five times what a whole span may cost. These patterns say nothing
rather than guess.
"""

import re
from functools import lru_cache

_LONGEST_STATEMENT = 8192
_WORD = re.compile(r"\s*([A-Za-z]+)")
_LITERAL_OR_COMMENT = re.compile(r"'[^']*'|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_PART = r'(?:"[^".]+"|`[^`.]+`|[^\W\d][\w$]*+)'
_TABLE = rf"(?:ONLY\s++)?({_PART}(?:\.{_PART}){{0,2}}+)"
_WRITTEN = re.compile(
    rf"\s*+(?:(?:INSERT(?:\s+IGNORE)?|REPLACE|MERGE)\s+INTO|UPDATE|DELETE\s+FROM|TRUNCATE(?:\s+TABLE)?)\s++{_TABLE}",
    re.IGNORECASE,
)
# The second group marks a function, or a list of tables.
_READ = re.compile(rf"\b(?:FROM|JOIN)\s++{_TABLE}(\s*+\(|(?:\s++(?:AS\s++)?{_PART})?\s*+,)?", re.IGNORECASE)


def first_word(text: str) -> str:
    word = _WORD.match(text)
    return word[1].upper() if word else ""


def sole_table(statement: str) -> tuple[str, bool]:
    """The table that a statement writes, else the only one that it reads, else ""; and whether it writes."""
    return _sole_table(statement) if len(statement) <= _LONGEST_STATEMENT else _written(statement[:_LONGEST_STATEMENT])


@lru_cache(maxsize=1024)
def _sole_table(statement: str) -> tuple[str, bool]:
    code = _LITERAL_OR_COMMENT.sub(" ", statement)
    if first_word(code) != "SELECT":
        return _written(code)
    found = _READ.findall(code)
    tables = {_unquoted(table) for table, _ in found}
    return tables.pop() if len(tables) == 1 and not any(doubt for _, doubt in found) else "", False


def _written(code: str) -> tuple[str, bool]:
    table = _WRITTEN.match(code)
    return (_unquoted(table[1]), True) if table else ("", False)


def _unquoted(table: str) -> str:
    return table.replace('"', "").replace("`", "")
