"""Follow an expression back to the stored columns that it uses."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlglot import exp

from graphapp.events.sql.columns import sql_types
from graphapp.events.sql.columns.messages import SAME, Kind
from graphapp.events.sql.columns.scope import Scope
from graphapp.events.sql.columns.values import (
    NO_USES,
    Column,
    Item,
    Others,
    Relation,
    Value,
    all_uses,
    logic_of,
    no_schema,
    open_tables,
    through,
    values_of,
)

# What these give does not show the value that went in.
_MASKS = re.compile(
    r"count\w*|approx_?(count_)?distinct|hll|md5\w*|sha\d*(digest|_\w+)?|\w*hash\d*|farm_?fingerprint|crc32"
    r"|\w*encrypt\w*|hmac|digest|mask\w*|\w+_mask|redact\w*"
)
# By the class of a node, the arguments that choose or order its values without being part of them.
_INDIRECT_ARGUMENTS: dict[type, dict[str, Kind]] = {
    exp.If: {"this": "CONDITIONAL"},
    exp.Case: {"this": "CONDITIONAL"},
    exp.Nvl2: {"this": "CONDITIONAL"},
    exp.Nullif: {"expression": "CONDITIONAL"},
    exp.Filter: {"expression": "CONDITIONAL"},
    exp.Window: {"partition_by": "WINDOW", "order": "WINDOW", "spec": "WINDOW"},
    exp.Order: {"expressions": "SORT"},
    exp.ArgMax: {"expression": "SORT"},
    exp.ArgMin: {"expression": "SORT"},
}
_AGGREGATES_BY_ORDER = (exp.PercentileCont, exp.PercentileDisc, exp.Mode)
_PICK_A_ROW = (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
_DATE_PART = re.compile(r"(year|quarter|month|week|day|hour|minute|(milli|micro|nano)?second)s?")


def value_of(node: exp.Expr, scope: Scope) -> Value:
    if isinstance(node, exp.Query):
        return _scalar(scope.read_query(node, scope))
    return _SPECIAL.get(type(node), _computed)(node, scope)


def is_star(node: exp.Expr) -> bool:
    inner = node.this if isinstance(node, exp.Column) else node.expression if isinstance(node, exp.Dot) else node
    return isinstance(inner, exp.Star | exp.Columns)


def _computed(node: exp.Expr, scope: Scope) -> Value:
    indirect = _INDIRECT_ARGUMENTS.get(type(node), {})
    name = node.name.lower() if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc) else node.key
    is_aggregate = isinstance(node, exp.AggFunc) and not isinstance(node, _PICK_A_ROW)
    own_kind: Kind = "AGGREGATION" if is_aggregate else "TRANSFORMATION"
    masks = isinstance(node, exp.Func) and bool(_MASKS.fullmatch(name))
    uses, logic, operands = NO_USES, list[Any]([name]), []
    for key, argument in sorted(node.args.items()):
        for part in argument if isinstance(argument, list) else [argument]:
            if isinstance(part, exp.Expr):
                value = Value(logic=part.name.lower()) if _is_date_part(part, name) else value_of(part, scope)
                uses |= through(value.uses, indirect.get(key, own_kind), masks)
                logic += key, value.logic
                operands.append((part, value))
            elif part:
                logic += key, str(part).lower()
    return Value(uses, logic_of(*logic), sql_types.result_of(node, operands, scope.catalog))


def _is_date_part(node: exp.Expr, function: str) -> bool:
    """As in `datediff(day, a, b)`, where the dialect's parser does not know the function."""
    is_word = isinstance(node, exp.Column) and not node.table and isinstance(node.parent, exp.Anonymous)
    return is_word and ("date" in function or "time" in function) and bool(_DATE_PART.fullmatch(node.name.lower()))


def _inner(node: exp.Expr, scope: Scope) -> Value:
    return value_of(node.this, scope)


def _column(node: exp.Column, scope: Scope) -> Value:
    if is_star(node):
        return _all_of(node, scope)
    parts = node.parts
    return (
        scope.find(parts).value if all(isinstance(part, exp.Identifier) for part in parts) else _computed(node, scope)
    )


def _dot(node: exp.Dot, scope: Scope) -> Value:
    if is_star(node):
        return _all_of(node, scope)
    if isinstance(node.expression, exp.Identifier):
        return value_of(node.this, scope).member(node.expression.name)
    # In DuckDB `name.upper()` calls a function on a column, and `main.f(x)` one of a schema.
    is_chained = isinstance(node.this, exp.Identifier) and scope.catalog.dialect_name == "duckdb"
    if is_chained and any(node.this.name.lower() in source.relation.by_name for source in scope.sources):
        return _computed(node, scope).with_uses(through(scope.find([node.this]).value.uses, "TRANSFORMATION"))
    return _computed(node, scope)


def _bracket(node: exp.Bracket, scope: Scope) -> Value:
    whole, keys = value_of(node.this, scope), [value_of(key, scope) for key in node.expressions]
    if whole.members and len(keys) == 1 and node.expressions[0].is_string:
        return whole.member(node.expressions[0].name)
    return whole.element().with_uses(through(all_uses(keys), "TRANSFORMATION"), *(key.logic for key in keys))


def _all_of(node: exp.Expr, scope: Scope) -> Value:
    """A star within an expression."""
    if isinstance(node, exp.Star) and isinstance(node.parent, exp.Count):
        return Value(logic="*")
    values = values_of(expand_star(node, scope))
    return Value(all_uses(values), logic_of(*(value.logic for value in values)))


def _scalar(relation: Relation) -> Value:
    values = relation.values()
    if len(values) == 1:
        return values[0].with_uses(relation.rows, relation.logic)
    logic = logic_of(relation.logic, *(value.logic for value in values))
    return Value(through(all_uses(values), "TRANSFORMATION") | relation.rows, logic, None, tuple(relation.columns))


def _exists(node: exp.Exists, scope: Scope) -> Value:
    if not isinstance(node.this, exp.Query):
        return _computed(node, scope)
    relation = scope.read_query(node.this, scope)
    return Value(relation.rows, logic_of("exists", relation.logic), "BOOLEAN")


def _struct(node: exp.Struct, scope: Scope) -> Value:
    members = []
    for position, part in enumerate(node.expressions):
        if is_star(part):
            return _computed(node, scope)
        value = value_of(part.expression if isinstance(part, exp.PropertyEQ) else part, scope)
        members.append((part.alias_or_name or f"_{position}", value))
    uses = through(all_uses(value for _, value in members), "TRANSFORMATION")
    return Value(uses, logic_of(*((name.lower(), value.logic) for name, value in members)), None, tuple(members))


def _window(node: exp.Window, scope: Scope) -> Value:
    value, base, seen = _computed(node, scope), node.alias.lower(), set()
    while base in scope.windows and base not in seen:
        seen.add(base)
        named = _computed(scope.windows[base], scope)
        value, base = value.with_uses(named.uses, named.logic), scope.windows[base].alias.lower()
    return value


def _within_group(node: exp.WithinGroup, scope: Scope) -> Value:
    value = _computed(node, scope)
    if isinstance(node.this, _AGGREGATES_BY_ORDER):
        ordered = all_uses(value_of(key, scope) for key in node.expression.expressions)
        return Value(through(ordered, "AGGREGATION") | value_of(node.this, scope).uses, value.logic)
    return value


def _comprehension(node: exp.Comprehension, scope: Scope) -> Value:
    inner = scope.child()
    element = value_of(node.args["iterator"], scope).element()
    names = (node.args.get(key) for key in ("expression", "position"))
    inner.aliases, inner.alias_use = {name.name.lower(): element for name in names if name}, "first"
    return _computed(node, inner)


def _explode(node: exp.Explode, scope: Scope) -> Value:
    return _computed(node, scope) if node.expressions else value_of(node.this, scope).element()


def _positional(node: exp.PositionalColumn, scope: Scope) -> Value:
    return Relation(tuple(scope.star)).at(int(node.name) - 1, no_schema(open_tables(scope.star)))


def _variable(node: exp.Parameter, scope: Scope) -> Value:
    return scope.catalog.variables.get(node.name.lower()) or _computed(node, scope)


def _literal(node: exp.Literal, scope: Scope) -> Value:
    return Value(logic=logic_of(node.this, node.is_string), type=sql_types.of_literal(node))


def _word(node: exp.Expr, scope: Scope) -> Value:
    return Value(logic=node.name.lower())


_SPECIAL: dict[type, Callable[[Any, Scope], Value]] = {
    exp.Column: _column,
    exp.Dot: _dot,
    exp.Bracket: _bracket,
    exp.Star: _all_of,
    exp.Columns: _all_of,
    exp.Alias: _inner,
    exp.Paren: _inner,
    exp.Where: _inner,
    exp.Having: _inner,
    exp.Qualify: _inner,
    exp.Kwarg: lambda node, scope: value_of(node.expression, scope),
    exp.Exists: _exists,
    exp.Struct: _struct,
    exp.Window: _window,
    exp.WithinGroup: _within_group,
    exp.Comprehension: _comprehension,
    exp.Explode: _explode,
    exp.PositionalColumn: _positional,
    exp.Parameter: _variable,
    exp.Literal: _literal,
    exp.Identifier: _word,
    exp.Var: _word,
}


def expand_star(node: exp.Expr, scope: Scope) -> list[Item]:
    """For `*`, `t.*`, a struct's `s.*` and DuckDB's COLUMNS, with their EXCEPT, REPLACE and RENAME."""
    if isinstance(node, exp.Columns):
        return _matching_columns(node.this, scope)
    if isinstance(node, exp.Star):
        return _modified(list(scope.star), node, scope)
    if isinstance(node, exp.Dot):
        return _modified(members_of(value_of(node.this, scope)), node.expression, scope)
    assert isinstance(node, exp.Column)
    qualifier = node.parts[:-1]
    source = scope.source_named([part.name for part in qualifier])
    items = list(source.relation.items) if source else members_of(scope.find(qualifier).value)
    return _modified(items, node.this, scope)


def members_of(struct: Value) -> list[Item]:
    if struct.members:
        return [Column(*member) for member in struct.members]
    return [Others(replace(struct.member(SAME), logic=struct.logic))]


def _matching_columns(pattern: exp.Expr, scope: Scope) -> list[Item]:
    if is_star(pattern):
        return expand_star(pattern, scope)
    if pattern.is_string:
        return _matching(scope.star, re.compile(pattern.name))
    if isinstance(pattern, exp.Array) and all(name.is_string for name in pattern.expressions):
        return [scope.find([exp.to_identifier(name.name)]) for name in pattern.expressions]
    doubt = "a function chooses its columns"
    return [
        Column(item.name, item.value.possibly(doubt))
        if isinstance(item, Column)
        else replace(item, template=item.template.possibly(doubt))
        for item in scope.star
    ]


def _matching(items: list[Item], pattern: re.Pattern[str]) -> list[Item]:
    doubt = no_schema(open_tables(items))
    return [
        item if isinstance(item, Column) else replace(item, template=item.template.possibly(doubt))
        for item in items
        if (pattern.search(item.name) if isinstance(item, Column) else item.expected)
    ]


def _modified(items: list[Item], star: exp.Expr, scope: Scope) -> list[Item]:
    if like := star.args.get("ilike"):
        items = _matching(items, re.compile(f"(?i)^{re.escape(like.name).replace('%', '.*').replace('_', '.')}$"))
    for left_out in star.args.get("except_") or ():
        gone = scope.find(left_out.parts).value if isinstance(left_out, exp.Column) and left_out.table else None
        if gone is None and not any(_holds(item, left_out.name) for item in items):
            scope.among([], exp.to_identifier(left_out.name))
        items = [
            item if isinstance(item, Column) else item.without([left_out.name])
            for item in items
            if isinstance(item, Others) or not _holds(item, left_out.name) or (gone and item.value != gone)
        ]
    for new in star.args.get("replace") or ():
        items = _put(items, new.alias, Column(new.alias, value_of(new.this, scope)))
    for new in star.args.get("rename") or ():
        items = _put(items, new.this.name, Column(new.alias, value_of(new.this, scope)))
    return items


def _holds(item: Item, name: str) -> bool:
    return item.name.lower() == name.lower() if isinstance(item, Column) else item.expected


def _put(items: list[Item], name: str, new: Column) -> list[Item]:
    put: list[Item] = [
        item.without([name]) if isinstance(item, Others) else new if _holds(item, name) else item for item in items
    ]
    return put if new in put else [*put, new]
