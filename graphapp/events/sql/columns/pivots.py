"""The columns that PIVOT and UNPIVOT give."""

from itertools import product

from sqlglot import exp

from graphapp.events.sql.columns.expressions import expand_star, is_star, value_of
from graphapp.events.sql.columns.scope import Scope
from graphapp.events.sql.columns.values import (
    Column,
    Item,
    Others,
    Relation,
    Value,
    all_uses,
    either,
    logic_of,
    through,
    values_of,
)


def pivoted(pivot: exp.Pivot, scope: Scope) -> Relation:
    """`scope` holds what is pivoted. DuckDB's statements of these names have their table in `pivot.this`."""
    return _unpivot(pivot, scope) if pivot.args.get("unpivot") else _pivot(pivot, scope)


def _without(items: list[Item], names: set[str]) -> list[Item]:
    return [
        item.without(names) if isinstance(item, Others) else item
        for item in items
        if isinstance(item, Others) or item.name.lower() not in names
    ]


def _pivot(pivot: exp.Pivot, scope: Scope) -> Relation:
    if pivot.this:
        aggregates, fields = pivot.args.get("using") or [exp.Count(this=exp.Star())], pivot.expressions
    else:
        aggregates, fields = pivot.expressions, pivot.args.get("fields") or []
    key_nodes = [field.this if isinstance(field, exp.In) else field for field in fields]
    keys = [value_of(node, scope) for node in key_nodes]
    if group := pivot.args.get("group"):
        kept: list[Item] = [Column(node.alias_or_name, value_of(node, scope)) for node in group.expressions]
    else:
        used = {column.name.lower() for node in (*aggregates, *key_nodes) for column in node.find_all(exp.Column)}
        kept = _without(scope.star, used)
    chooses = through(all_uses(keys), "CONDITIONAL")
    cells = [value_of(node, scope).with_uses(chooses, *(key.logic for key in keys)) for node in aggregates]
    listed = [field.expressions if isinstance(field, exp.In) else [] for field in fields]
    new: list[Item]
    if all(listed) and not any(isinstance(value, exp.PivotAny | exp.Query) for some in listed for value in some):
        cases = list(product(product(*listed), range(len(aggregates))))
        names = [column.name for column in pivot.args.get("columns") or ()]
        if len(names) != len(cases):
            names = [_cell_name(values, aggregates, index) for values, index in cases]
        new = [
            Column(name, cells[index].with_uses(frozenset(), *(value.unalias().sql() for value in values)))
            for name, (values, index) in zip(names, cases, strict=True)
        ]
    else:  # the data names the columns
        new = [Others(either(cells))]
    groups = values_of(kept)
    logic = logic_of("pivot", *scope.row_logic, *(value.logic for value in groups))
    return Relation((*kept, *new), scope.rows | through(all_uses(groups), "GROUP_BY"), logic, scope.tables)


def _cell_name(values: tuple[exp.Expr, ...], aggregates: list[exp.Expr], index: int) -> str:
    suffix = aggregates[index].alias or (aggregates[index].sql().lower() if len(aggregates) > 1 else "")
    return "_".join(filter(None, (*(value.alias_or_name for value in values), suffix)))


def _unpivot(pivot: exp.Pivot, scope: Scope) -> Relation:
    if pivot.this:
        into = pivot.args.get("into")
        label, listed = (into.this.name if into else "name"), pivot.expressions
        value_names = [node.name for node in into.expressions] if into else ["value"]
    else:
        (field,) = pivot.args["fields"]
        label, listed = field.this.name, field.expressions
        value_names = [part.name for node in pivot.expressions for part in _parts(node)]
    rows: list[list[Item]] = []
    for node in (node.unalias() for node in listed):
        if is_star(node):
            rows += [[item] for item in expand_star(node, scope) if isinstance(item, Column) or item.expected]
        else:
            rows.append([Column(part.name, _listed_value(part, scope)) for part in _parts(node)])
    taken = {item.name.lower() for row in rows for item in row if isinstance(item, Column)}
    values = [values_of(row) for row in rows]
    new = [
        Column(name, either(row[min(place, len(row) - 1)] for row in values)) for place, name in enumerate(value_names)
    ]
    uses = all_uses(column.value for column in new)
    labels = Column(label, Value(through(uses, "CONDITIONAL"), logic_of(*(node.sql() for node in listed)), "TEXT"))
    added = [*new, labels] if pivot.args.get("value_columns_first") else [labels, *new]
    # A null gives no row.
    filters = frozenset() if pivot.args.get("include_nulls") else through(uses, "FILTER")
    logic = logic_of("unpivot", *scope.row_logic, labels.value.logic, bool(filters))
    return Relation((*_without(scope.star, taken), *added), scope.rows | filters, logic, scope.tables)


def _parts(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _listed_value(node: exp.Expr, scope: Scope) -> Value:
    is_name = isinstance(node, exp.Identifier) or node.is_string
    return scope.find([exp.to_identifier(node.name)]).value if is_name else value_of(node, scope)
