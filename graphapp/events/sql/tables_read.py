"""The tables that each statement of a script reads, in one pass over sqlglot's tokens.

Its parser cannot be used on whatever is sent: each nested STRUCT call doubles its time.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from graphapp.events.sql.dialects import dialect_of, tokens_of
from graphapp.events.sql.outline import split_statements

if TYPE_CHECKING:
    from sqlglot.tokens import Token

_SET_OPERATIONS = frozenset({"UNION", "EXCEPT", "INTERSECT"})
_CLAUSES_OF_VALUES = frozenset(
    {"SELECT", "WHERE", "GROUP_BY", "HAVING", "QUALIFY", "WINDOW", "ORDER_BY", "LIMIT", "SET", "VALUES", "RETURNING"}
    | {"CLUSTER_BY", "DISTRIBUTE_BY", "SORT_BY", "VIEW"}  # the last as in LATERAL VIEW
)
_VERBS = frozenset({"SELECT", "INSERT", "MERGE", "UPDATE", "DELETE", "FROM"})
_BEFORE_A_TABLE = frozenset({"ONLY", "LATERAL", "DESCRIBE"})
_NO_TABLES = _BEFORE_A_TABLE | {"SELECT", "WITH", "VALUES", "FROM"}
_WORD = re.compile(r"#*\w[\w$]*")
_READ = re.compile(r"""(?:from|join|using)\s++([\w."`\[\]$#-]++)(?=(?:\s++(?:as\s++)?\w++)?\s*+(,)?)""")
_CTE = re.compile(r"""(?:with|recursive|,)\s*+["`]?(\w++)["`]?\s++as\s*+\(""")
_QUOTES = str.maketrans("", "", '"`[]')


class TableRead(NamedTuple):
    table: str  # dotted and without quotes
    in_expression: bool  # by a subquery that gives a value or a condition, not rows to select from


@dataclass(slots=True)
class _Level:
    """The statement itself, or the inside of a pair of brackets."""

    in_expression: bool = False
    is_query: bool = False  # so that its FROM is not that of EXTRACT or TRIM
    lists_tables: bool = False
    takes_values: bool = False
    using_names_a_table: bool = False  # in MERGE and DELETE, until a JOIN
    cte: str | None = None  # within WITH: the name being defined, or "" before it


def tables_read(query: str, reported_dialect: str | None) -> tuple[frozenset[TableRead], ...]:
    """For each statement, by its position."""
    tokens = tokens_of(query, dialect_of(query, reported_dialect))
    return tuple(_Scan(statement).tables() for statement in split_statements(tokens))


def last_parts_read(query: str) -> frozenset[str] | None:
    """Far quicker than the tokenizer, and enough to tell that a statement reads nothing but what its event lists.

    None if only the tokens can tell.
    """
    text = query.lower()
    found = _READ.findall(text)
    if any(comma for _, comma in found):
        return None
    ctes = _CTE.findall(text) if "with" in text else ()
    return frozenset(table.rpartition(".")[2].translate(_QUOTES) for table, _ in found).difference(ctes)


class _Scan:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._kinds = [*(token.token_type.name for token in tokens), "", ""]  # so that a look past either end is safe
        self._levels = [_Level(is_query=True)]
        self._ctes: set[str] = set()

    def tables(self) -> frozenset[TableRead]:
        found, table_is_next = set(), False
        for position in range(len(self._tokens)):
            table = self._table_at(position) if table_is_next else None
            if table and table.lower() not in self._ctes:
                found.add(TableRead(table, self._levels[-1].in_expression))
            table_is_next = not table and self._step(position, table_is_next)
        return frozenset(found)

    def _step(self, position: int, table_was_next: bool) -> bool:
        """Take in a token that is no table. Returns whether a table may follow it."""
        kind, before, level = self._kinds[position], self._kinds[position - 1], self._levels[-1]
        if level.cte is not None and (kind == "COMMA" or kind in _VERBS):
            # Only now, as in `WITH orders AS (SELECT * FROM orders)` the inner name is the table.
            self._ctes.add(level.cte)
            level.cte = "" if kind == "COMMA" else None
        elif level.cte == "" and kind not in ("RECURSIVE", "L_PAREN"):
            level.cte = self._tokens[position].text.lower()
            return False
        if kind in ("L_PAREN", "L_BRACKET", "L_BRACE"):
            in_expression = level.in_expression or (level.takes_values and not table_was_next)
            self._levels.append(_Level(in_expression, is_query=table_was_next, lists_tables=table_was_next))
            return table_was_next
        if kind in ("R_PAREN", "R_BRACKET", "R_BRACE") and len(self._levels) > 1:
            self._levels.pop()
        elif kind == "WITH" and (table_was_next or not (level.lists_tables or level.takes_values)):
            level.cte, level.lists_tables = "", False
        elif kind in _CLAUSES_OF_VALUES or kind in _SET_OPERATIONS:
            level.lists_tables = False
            level.takes_values = kind in _CLAUSES_OF_VALUES and (kind != "VIEW" or before == "LATERAL")
            level.is_query |= kind == "SELECT"
        elif kind in ("MERGE", "DELETE"):
            level.using_names_a_table = level.is_query = True
        elif kind == "ON":
            level.takes_values = True
        elif self._starts_tables(position):
            level.lists_tables, level.takes_values = True, False
            level.using_names_a_table &= kind == "FROM"
            return True
        return (kind == "COMMA" and level.lists_tables) or (table_was_next and kind in _BEFORE_A_TABLE)

    def _starts_tables(self, position: int) -> bool:
        kind, before, level = self._kinds[position], self._kinds[position - 1], self._levels[-1]
        if kind == "FROM":
            return (level.is_query or before == "L_PAREN") and before != "DISTINCT"
        if kind == "TABLE":  # short for SELECT * FROM
            is_source = self._kinds[0] == "INSERT" and before not in ("INTO", "OVERWRITE")
            return is_source or before in ("ALIAS", "ALL", "UNION")
        if kind == "VAR":
            return (
                self._kinds[0] == "CREATE" and not level.takes_values and self._tokens[position].text.lower() == "clone"
            )
        return kind in ("JOIN", "STRAIGHT_JOIN", "APPLY") or (kind == "USING" and level.using_names_a_table)

    def _table_at(self, position: int) -> str | None:
        """None for a keyword, a function or a file's path."""
        tokens, kinds = self._tokens, self._kinds
        if kinds[position] in _NO_TABLES or not self._is_word(position):
            return None
        name = [tokens[position].text]
        while kinds[position + 1] in ("DOT", "DASH") and self._is_word(position + 2):
            name += tokens[position + 1].text, tokens[position + 2].text
            position += 2
        return None if kinds[position + 1] == "L_PAREN" else "".join(name)

    def _is_word(self, position: int) -> bool:
        kind = self._kinds[position]
        if not kind or kind.endswith("STRING"):
            return False
        return kind == "IDENTIFIER" or bool(_WORD.fullmatch(self._tokens[position].text))
