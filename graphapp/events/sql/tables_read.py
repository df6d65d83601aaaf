"""The tables that each statement of a script reads, by sqlglot's parser."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, NamedTuple

from graphapp.events.sql.dialects import dialect_of, tokens_of
from graphapp.events.sql.outline import split_statements

if TYPE_CHECKING:
    from sqlglot import Dialect, exp
    from sqlglot.tokens import Token

_NODES_FOR_A_TOKEN = 20  # ends the backtracking that some nested text causes; sound SQL makes about one

# It would log every statement that it cannot parse, with any secret in it.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


class TableRead(NamedTuple):
    table: str  # dotted and without quotes
    in_expression: bool  # by a subquery that gives a value or a condition, not rows to select from


def tables_read(query: str, reported_dialect: str | None) -> tuple[frozenset[TableRead] | None, ...]:
    """For each statement, by its position. None for one that cannot be parsed."""
    dialect = dialect_of(query, reported_dialect)
    return tuple(_of_statement(tokens, query, dialect) for tokens in split_statements(tokens_of(query, dialect)))


def _of_statement(tokens: list[Token], query: str, dialect: Dialect) -> frozenset[TableRead] | None:
    from sqlglot import exp

    try:
        (tree,) = dialect.parser(max_nodes=_NODES_FOR_A_TOKEN * len(tokens)).parse(tokens, query)
    except Exception:  # on odd text the parser also fails with Python's own errors
        return None
    if tree is None or isinstance(tree, exp.Command):
        return None
    written = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
    defined = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    return frozenset(
        TableRead(".".join(part.name for part in table.parts), _is_in_expression(table))
        for table in tree.find_all(exp.Table)
        if isinstance(table.this, exp.Identifier | exp.Dot)
        and table is not written
        and not isinstance(table.parent, exp.Into)
        and (table.db or not _names_a_cte(table, defined))
    )


def _names_a_cte(table: exp.Table, defined: set[str]) -> bool:
    """In `WITH orders AS (SELECT * FROM orders)` the inner name is the table."""
    from sqlglot import exp

    name, within = table.name.lower(), table.find_ancestor(exp.CTE)
    return name in defined and not (within and within.alias.lower() == name)


def _is_in_expression(table: exp.Table) -> bool:
    from sqlglot import exp

    query = table.find_ancestor(exp.Select)
    while query and (outer := query.find_ancestor(exp.Select)):
        holder = query.parent
        while isinstance(holder, exp.Subquery | exp.SetOperation):
            holder = holder.parent
        if not isinstance(holder, exp.From | exp.Join | exp.CTE):
            return True
        query = outer
    return False
