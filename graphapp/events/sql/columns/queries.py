"""Follow a query's result back to the stored columns."""

from dataclasses import replace

from sqlglot import exp

from graphapp.events.sql.columns.catalog import Contents, dotted
from graphapp.events.sql.columns.expressions import expand_star, is_star, value_of
from graphapp.events.sql.columns.messages import Kind, Problem, TableColumns
from graphapp.events.sql.columns.pivots import pivoted
from graphapp.events.sql.columns.scope import Aliases, Scope, Source
from graphapp.events.sql.columns.sources import add_joins, add_source
from graphapp.events.sql.columns.values import (
    Column,
    Item,
    Others,
    Relation,
    Unsupported,
    Value,
    all_uses,
    either,
    logic_of,
    no_schema,
    open_tables,
    through,
    values_of,
)
from graphapp.events.sql.inlined_views import inlined_view

UNNAMED = "_col_"  # in front of the position of a column that the query gives no name
_WITHOUT_LATERAL_ALIASES = frozenset({"postgres", "bigquery", "trino", "presto", "athena", "tsql", "oracle", "hive"})
_MOST_RECURSIONS = 50


def read_query(node: exp.Expr, outer: Scope) -> Relation:
    scope = with_ctes(node, outer)
    if isinstance(node, exp.Select):
        return select(node, scope)
    if isinstance(node, exp.SetOperation):
        relation = _set_operation(node, read_query(node.this, scope), read_query(node.expression, scope), scope)
    elif isinstance(node, exp.Subquery | exp.Paren):
        relation = read_query(node.this, scope)
    elif isinstance(node, exp.Values):
        rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
        cells = zip(*([value_of(cell, scope) for cell in row] for row in rows), strict=False)
        columns = (Column(f"column{place}", either(values)) for place, values in enumerate(cells, 1))
        relation = Relation(tuple(columns), logic=logic_of("values", len(rows)))
    elif isinstance(node, exp.Pivot):
        add_source(node.this, scope)
        return pivoted(node, scope)
    elif isinstance(node, exp.Table):
        add_source(node, scope)
        return _result(scope, scope.star)
    else:
        raise Unsupported(f"{node.key.upper()} within a query")
    if not any(node.args.get(key) for key in ("order", "limit")):
        return relation
    scope.add(Source((), relation))
    _sort_and_limit(node, scope, relation)
    return _result(scope, list(relation.items))


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    """A new scope, which knows the node's WITH clause."""
    scope = outer.child()
    if not (clause := node.args.get("with_")):
        return scope
    scope.ctes = dict(scope.ctes)
    for cte in clause.expressions:
        name = cte.alias.lower()
        if cte.args.get("scalar"):  # ClickHouse's WITH of an expression
            scope.catalog.variables[name] = value_of(cte.this, scope)
        elif isinstance(cte.this, exp.Insert | exp.Update | exp.Delete | exp.Merge):
            raise Unsupported("a WITH clause that writes")
        else:
            scope.ctes[name] = _as_view(name, cte, scope) or _cte(name, cte, scope)
    return scope


def _cte(name: str, cte: exp.CTE, scope: Scope) -> Relation:
    def read(query: exp.Expr) -> Relation:
        relation = read_query(query, scope)
        return relation.renamed(cte.alias_column_names, no_schema(open_tables(relation.items)))

    def reads_itself(query: exp.Expr) -> bool:
        return any(dotted(table).lower() == name for table in query.find_all(exp.Table))

    anchor = body = cte.this.unnest()
    while isinstance(anchor, exp.SetOperation) and reads_itself(anchor):
        anchor = anchor.this.unnest()
    if anchor is body or reads_itself(anchor):
        return read(cte.this)
    scope.ctes[name] = first = read(anchor)
    scope.ctes[name] = relation = read(body)
    # A column can reach another in each round.
    for _ in range(min(len(first.items), _MOST_RECURSIONS)):
        before = [value.uses for value in relation.values()], relation.rows
        scope.ctes[name] = relation = read(body)
        if before == ([value.uses for value in relation.values()], relation.rows):
            break
    return relation


def _as_view(name: str, cte: exp.CTE, scope: Scope) -> Relation | None:
    """Where a CTE is the query of one of the run's datasets, the path goes by way of that dataset."""
    catalog, view_name = scope.catalog, inlined_view(name)
    view = catalog.view_named(view_name) if view_name else None
    if view is None:
        return None
    catalog.named.add(view.key)
    if view.is_written:
        catalog.written[view.key] = Contents(relation := _cte(name, cte, scope), True)
        return relation
    if not view.is_view:
        return None
    own = _cte(name, cte, scope)
    named = TableColumns(tuple((column.name, column.value.type) for column in own.columns), not own.is_open)
    return catalog.stored(view.key, view.columns if view.columns.types else named)


def select(node: exp.Select, scope: Scope) -> Relation:
    if any(isinstance(part, exp.QueryTransform) for part in node.expressions):
        raise Unsupported("TRANSFORM with a script")
    if source := node.args.get("from_"):
        add_source(source.this, scope)
    add_joins(node, scope)
    scope.windows = {window.name.lower(): window for window in node.args.get("windows") or ()}
    lateral: Aliases = "hidden" if scope.catalog.dialect_name in _WITHOUT_LATERAL_ALIASES else "possible"
    scope.alias_use = lateral
    items: list[Item] = []
    groups: list[Value] = []  # for GROUP BY ALL
    for expression in node.expressions:
        found = _projected(expression, len(items), scope)
        items += found
        groups += [] if expression.find(exp.AggFunc, exp.Window) else values_of(found)
    if excluded := {name.name.lower() for name in node.args.get("exclude") or ()}:
        kept = (item for item in items if isinstance(item, Others) or item.name.lower() not in excluded)
        items = [item.without(excluded) if isinstance(item, Others) else item for item in kept]
    result = Relation(tuple(items))

    for key in ("prewhere", "where"):
        add_filter(node.args.get(key), scope)
    if connect := node.args.get("connect"):
        _decide_rows([value_of(connect, scope)], "JOIN", scope)
    scope.alias_use = "likely"
    if group := node.args.get("group"):
        keys = [_key(key, result, scope) for key in group.iter_expressions()]
        _decide_rows(keys if keys or not group.args.get("all") else groups, "GROUP_BY", scope)
    elif any(not found.find_ancestor(exp.Window) for found in _own(node, exp.AggFunc)):
        scope.row_logic.append("one row")
    for key in ("having", "qualify"):
        add_filter(node.args.get(key), scope)
    scope.alias_use = "first"
    scope.aliases |= {name: same[0].value for name, same in result.by_name.items() if len(same) == 1}
    distinct = node.args.get("distinct")
    if distinct and (on := distinct.args.get("on")):
        _decide_rows([_key(key, result, scope) for key in on.expressions or [on]], "GROUP_BY", scope)
    elif distinct:
        _decide_rows(result.values(), "GROUP_BY", scope)
    _sort_and_limit(node, scope, result, picks_rows=bool(distinct and distinct.args.get("on")))
    return _result(scope, items)


def _own(node: exp.Select, kind: type[exp.Expr]) -> list[exp.Expr]:
    """Those in its projections, less those of subqueries."""
    walks = (part.walk(prune=lambda inner: isinstance(inner, exp.Query)) for part in node.expressions)
    return [found for walk in walks for found in walk if isinstance(found, kind)]


def _result(scope: Scope, items: list[Item]) -> Relation:
    """A query that only passes rows on has the logic of its source, so that a CTE more or less is no change."""
    logic = scope.row_logic[0] if len(scope.row_logic) == 1 else logic_of(*scope.row_logic)
    return Relation(tuple(items), scope.rows, logic, scope.tables)


def _projected(node: exp.Expr, position: int, scope: Scope) -> list[Item]:
    if is_star(node):
        return expand_star(node, scope)
    inner = node.this if isinstance(node, exp.Alias | exp.Aliases) else node
    if isinstance(inner, exp.Column) and isinstance(inner.this, exp.Identifier):
        own_name, value = scope.find(inner.parts)
    elif (several := inner.find(exp.Columns)) and not several.args.get("unpack"):
        return _for_each_column(inner, several, scope)
    else:
        own_name, value = "" if isinstance(inner, exp.Literal) else inner.output_name, value_of(inner, scope)
        if any(isinstance(part, exp.Explode) for part in inner.walk(prune=lambda part: isinstance(part, exp.Query))):
            _decide_rows([value], "JOIN", scope)
    if isinstance(node, exp.Aliases):
        return [Column(alias.name, value.with_uses(frozenset(), place)) for place, alias in enumerate(node.aliases)]
    if isinstance(node, exp.Alias):
        scope.aliases[node.alias.lower()] = value
        return [Column(node.alias, value)]
    return [Column(own_name if own_name not in ("", "*") else f"{UNNAMED}{position}", value)]


def _for_each_column(node: exp.Expr, several: exp.Columns, scope: Scope) -> list[Item]:
    """DuckDB's `max(COLUMNS(*))` is one expression for each column."""
    items: list[Item] = []
    for item in expand_star(several, scope):
        inner = scope.child()
        inner.aliases, inner.alias_use = {"\0": item.value if isinstance(item, Column) else item.template}, "first"
        value = value_of(node.transform(lambda part: exp.column("\0") if part == several else part), inner)
        items.append(Column(item.name, value) if isinstance(item, Column) else replace(item, template=value))
    return items


def _key(node: exp.Expr, result: Relation, scope: Scope) -> Value:
    """Of GROUP BY or ORDER BY, where a number is a position."""
    if isinstance(node, exp.Literal) and node.is_int and int(node.name) > 0:
        if int(node.name) > len(result.columns) and not result.is_open:
            scope.catalog.problems.add(Problem("count", "", f"it groups or sorts by column {node.name}, past its last"))
        return result.at(int(node.name) - 1, no_schema(open_tables(result.items)))
    if isinstance(node, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple):
        values = [_key(part, result, scope) for part in node.expressions]
    elif isinstance(node, exp.Var) and node.name.upper() == "ALL":
        values = result.values()
    else:
        return value_of(node, scope)
    return Value(all_uses(values), logic_of(node.key, *(value.logic for value in values)))


def _decide_rows(values: list[Value], kind: Kind, scope: Scope) -> None:
    scope.rows |= through(all_uses(values), kind)
    scope.row_logic.append(logic_of(kind, *sorted(value.logic for value in values)))


def add_filter(clause: exp.Expr | None, scope: Scope) -> None:
    if clause is None:
        return
    condition = (clause.this if isinstance(clause, exp.Where | exp.Having | exp.Qualify) else clause).unnest()
    for part in condition.flatten() if isinstance(condition, exp.And) else [condition]:
        value, logic = value_of(part, scope), len(scope.row_logic)
        _decide_rows([value], "FILTER", scope)
        # An incremental load asks its own table where it left off, and a first load of the same code does not.
        tables = (key for table in part.find_all(exp.Table) for key in scope.catalog.read_keys(dotted(table)))
        if part == exp.true() or not scope.catalog.outputs.isdisjoint(tables):
            del scope.row_logic[logic:]


def _sort_and_limit(node: exp.Expr, scope: Scope, result: Relation, *, picks_rows: bool = False) -> None:
    clauses = (node.args.get(key) for key in ("order", "sort", "cluster", "distribute"))
    keys = [key for clause in clauses if clause for key in clause.expressions]
    values = [_key(key.this if isinstance(key, exp.Ordered) else key, result, scope) for key in keys]
    scope.rows |= through(all_uses(values), "SORT")
    limits = [clause for key in ("limit", "offset", "sample") if (clause := node.args.get(key))]
    if limits or picks_rows:
        directions = [(bool(key.args.get("desc")), bool(key.args.get("nulls_first"))) for key in keys]
        counts = [value_of(clause, scope) for clause in limits]
        scope.rows |= through(all_uses(counts), "FILTER") | through(all_uses(values), "FILTER")
        scope.row_logic.append(logic_of(directions, *(value.logic for value in (*values, *counts))))


def _set_operation(node: exp.SetOperation, left: Relation, right: Relation, scope: Scope) -> Relation:
    rows = left.rows | right.rows
    if not (left.is_open or right.is_open or node.args.get("by_name")) and len(left.columns) != len(right.columns):
        message = f"the sides of its {node.key.upper()} have {len(left.columns)} and {len(right.columns)} columns"
        scope.catalog.problems.add(Problem("count", "", message))
    if isinstance(node, exp.Except):
        items = list(left.items)
    else:
        items = by_name(left, right) if node.args.get("by_name") else _by_position(left, right)
    compared: list[Value] = []
    if node.args.get("distinct") or not isinstance(node, exp.Union):
        compared = [*left.values(), *right.values()]
        rows |= through(all_uses(compared), "GROUP_BY" if isinstance(node, exp.Union) else "FILTER")
    logic = logic_of(node.key, left.logic, right.logic, node.args.get("distinct"), *(one.logic for one in compared))
    return Relation(tuple(items), rows, logic, left.tables | right.tables)


def _by_position(left: Relation, right: Relation) -> list[Item]:
    doubt = no_schema(open_tables([*left.items, *right.items]))
    count = len(left.placed)
    items: list[Item] = [
        Column(name, _in_turn(value, right.at(place, doubt))) for place, (name, value) in enumerate(left.placed)
    ]
    if not left.is_open:
        return items
    if right.is_open and count == len(right.placed):
        # Two stars in a union have their columns in one order, so they most likely have them under the same names.
        unplaced = (replace(one, items=(*one.others, *one.columns[count:])) for one in (left, right))
        return [*items, *by_name(*unplaced)]
    anywhere = right.at(len(right.placed), doubt).uses | all_uses(
        column.value.possibly(doubt) for column in right.placed[count:]
    )
    items += [replace(other, template=other.template.with_uses(anywhere)) for other in left.others]
    return [*items, *(Column(name, value.with_uses(anywhere)) for name, value in left.columns[count:])]


def _in_turn(first: Value, second: Value) -> Value:
    return replace(either([first, second]), logic=logic_of(first.logic, second.logic))


def by_name(left: Relation, right: Relation) -> list[Item]:
    """The columns of both, where those of one name are one."""

    def values(relation: Relation, name: str) -> list[Value]:
        named = [column.value for column in relation.by_name.get(name.lower(), ())[:1]]
        return named or [other.column(name) for other in relation.others_with(name, expected=True)]

    names = {column.name.lower(): column.name for column in (*right.columns, *left.columns)}
    ordered = dict.fromkeys(column.name.lower() for column in (*left.columns, *right.columns))
    items: list[Item] = [
        Column(names[name], either([*values(left, names[name]), *values(right, names[name])])) for name in ordered
    ]
    for expected in (True, False):
        if others := [other for other in (*left.others, *right.others) if other.expected == expected]:
            excluded = frozenset.intersection(*(other.excluded for other in others))
            items.insert(0, Others(either(other.template for other in others), excluded, expected))
    return items
