"""Read a FROM clause: tables, subqueries, joins, UNNEST and table functions."""

import re
from dataclasses import replace

from sqlglot import exp

from graphapp.events.sql.columns.catalog import dotted
from graphapp.events.sql.columns.expressions import members_of, value_of
from graphapp.events.sql.columns.pivots import pivoted
from graphapp.events.sql.columns.scope import Scope, Source
from graphapp.events.sql.columns.values import (
    Column,
    Item,
    Others,
    Relation,
    Value,
    all_uses,
    either,
    logic_of,
    no_schema,
    open_tables,
    through,
)

_FLATTENED = ("SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS")  # Snowflake's
_READS_ARRAYS_AS_TABLES = frozenset({"bigquery", "redshift"})


def add_source(node: exp.Expr, scope: Scope, join: exp.Join | None = None) -> None:
    """With whatever is joined to it."""
    if isinstance(node, exp.Subquery) and _is_joined_tables(node) and not node.alias:
        add_source(node.this, scope)
        for pivot in node.args.get("pivots") or ():
            _pivot_all(pivot, scope)
    else:
        before, left = list(scope.star), list(scope.sources)
        filters_only = join is not None and join.kind in ("SEMI", "ANTI")
        source = scope.add(_source(node, scope), visible=not filters_only)
        if join:
            _join_by_names(join, left, before, source, scope)
        if filters_only and join:
            _join_on(join, scope)
            scope.sources.pop()
            return
    add_joins(node, scope)
    if join:
        _join_on(join, scope)


def add_joins(node: exp.Expr, scope: Scope) -> None:
    for join in node.args.get("joins") or ():
        add_source(join.this, scope, join)
        for pivot in join.args.get("pivots") or ():
            _pivot_all(pivot, scope)
    for lateral in node.args.get("laterals") or ():
        add_source(lateral, scope)


def _is_joined_tables(node: exp.Subquery) -> bool:
    """Brackets around tables, not around a query."""
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return bool(inner.alias or inner.args.get("joins")) or _is_joined_tables(inner)
    return isinstance(inner, exp.Table | exp.Unnest | exp.TableFromRows)


def _pivot_all(pivot: exp.Pivot, scope: Scope) -> None:
    relation = pivoted(pivot, scope)
    scope.sources, scope.star, scope.shared, scope.row_logic = [], [], {}, []
    scope.add(Source((pivot.alias.lower(),), _with_column_list(relation, pivot)))


def _join_on(join: exp.Join, scope: Scope) -> None:
    conditions = [value_of(node, scope) for key in ("on", "match_condition") if (node := join.args.get(key))]
    scope.rows |= through(all_uses(conditions), "JOIN")
    kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
    scope.row_logic.append(logic_of(join.side, kind, join.method, *(value.logic for value in conditions)))


def _join_by_names(join: exp.Join, left: list[Source], before: list[Item], right: Source, scope: Scope) -> None:
    """USING and NATURAL."""
    names = [node if isinstance(node, exp.Identifier) else node.this for node in join.args.get("using") or ()]
    if join.method == "NATURAL":
        lefts = Relation(tuple(before))
        names = [exp.to_identifier(one.name) for one in lefts.columns if one.name.lower() in right.relation.by_name]
        if lefts.is_open or right.relation.is_open:
            everything = Value(all_uses([*lefts.values(), *right.relation.values()]))
            doubt = no_schema(open_tables([*before, *right.relation.items]))
            scope.rows |= through(everything.possibly(doubt).uses, "JOIN")
    shared = {}
    for name in names:
        ours = scope.shared.get(name.name.lower()) or scope.among(left, name)
        theirs = scope.among([right], name)
        scope.catalog.mentioned.update((use.table, use.field) for use in ours.value.uses | theirs.value.uses)
        scope.rows |= through(ours.value.uses | theirs.value.uses, "JOIN")
        scope.row_logic.append(logic_of(ours.value.logic, theirs.value.logic))
        value = {"RIGHT": theirs.value, "FULL": either([ours.value, theirs.value])}.get(join.side, ours.value)
        shared[name.name.lower()] = Column(ours.name, value)
    if not shared or join.kind in ("SEMI", "ANTI"):
        return
    scope.shared |= shared
    # DuckDB leaves a shared column in its place, where the standard puts it first.
    in_place = scope.catalog.dialect_name == "duckdb"
    unplaced, star = dict(shared), list[Item]()
    for item in scope.star:
        if isinstance(item, Others):
            star.append(item.without(shared))
        elif item.name.lower() not in shared:
            star.append(item)
        elif in_place and item.name.lower() in unplaced:
            star.append(unplaced.pop(item.name.lower()))
    scope.star = [*unplaced.values(), *star]


def _source(node: exp.Expr, scope: Scope) -> Source:
    source = _unpivoted_source(node, scope)
    for pivot in node.args.get("pivots") or ():
        inner = scope.child()
        inner.add(source)
        names = (pivot.alias.lower(),) if pivot.alias else source.names
        source = Source(names, _with_column_list(pivoted(pivot, inner), pivot))
    if sample := node.args.get("sample"):
        logic = logic_of(source.relation.logic, sample.sql())
        source = source._replace(relation=replace(source.relation, logic=logic))
    return source


def _unpivoted_source(node: exp.Expr, scope: Scope) -> Source:
    alias = (node.alias.lower(),) if node.alias else ()
    inner = node.this if isinstance(node, exp.Lateral | exp.TableFromRows | exp.Table) else node
    if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier | exp.Dot | exp.Var | exp.Literal):
        return _table(node, scope)
    if isinstance(inner, exp.SemanticView):  # its metrics and dimensions are the columns of the view
        return Source(alias, _source(inner.this, scope).relation)
    if isinstance(inner, exp.MatchRecognize):
        relation = _matched(inner, scope.child())
    elif isinstance(inner, exp.Subquery) and _is_joined_tables(inner):
        joined = scope.child()
        add_source(inner.this, joined)
        relation = Relation(tuple(joined.star), joined.rows, logic_of(*joined.row_logic), joined.tables)
    elif isinstance(inner, exp.Query | exp.Values | exp.Pivot):
        # Only DuckDB lets a subquery see its neighbours without LATERAL.
        sees_neighbours = isinstance(node, exp.Lateral) or scope.catalog.dialect_name == "duckdb"
        outer = scope if sees_neighbours or not scope.parent else replace(scope, sources=[], shared={})
        relation = scope.read_query(inner.this if isinstance(inner, exp.Subquery) else inner, outer)
        alias = alias or ((inner.alias.lower(),) if inner.alias else ())
        relation = _with_column_list(relation, inner) if inner is not node else relation
    else:
        return _function(node, inner, scope)
    return Source(alias, _with_column_list(relation, node))


def _matched(node: exp.MatchRecognize, scope: Scope) -> Relation:
    source, defined = scope.add(_source(node.this, scope)), node.args.get("define") or []
    # Each variable of the pattern stands for rows of the table.
    inner = scope.child()
    variables = {*(one.alias for one in defined), *re.findall(r"\w+", node.text("pattern"))}
    scope.sources, inner.sources = [Source((name.lower(),), source.relation) for name in sorted(variables)], [source]
    groups = [Column(key.alias_or_name, value_of(key, inner)) for key in node.args.get("partition_by") or ()]
    measures = [Column(one.this.alias_or_name, value_of(one.this, inner)) for one in node.args.get("measures") or ()]
    deciding = [value_of(part, inner) for part in (*defined, node.args.get("order")) if part]
    deciding += [group.value for group in groups]
    kept = source.relation.items if node.text("rows").upper().startswith("ALL") else groups
    logic = logic_of(
        source.relation.logic, *map(node.text, ("pattern", "rows", "after")), *(one.logic for one in deciding)
    )
    return Relation(
        (*kept, *measures), scope.rows | through(all_uses(deciding), "FILTER"), logic, source.relation.tables
    )


def _with_column_list(relation: Relation, node: exp.Expr) -> Relation:
    return relation.renamed(node.alias_column_names, no_schema(open_tables(relation.items)))


def _table(node: exp.Table, scope: Scope) -> Source:
    name = dotted(node)
    names = (node.alias.lower(),) if node.alias else tuple(name.lower().split("."))
    if name.lower() in scope.ctes:
        return Source(names, _with_column_list(replace(scope.ctes[name.lower()], proven=set()), node))
    parts = [part for part in node.parts if isinstance(part, exp.Identifier)]
    if scope.catalog.dialect_name in _READS_ARRAYS_AS_TABLES and len(parts) > 1 and _is_alias(parts[0].name, scope):
        return _elements([scope.find(parts).value], names[-1], [], [])
    relations = [scope.catalog.read(key) for key in scope.catalog.read_keys(name)]
    relation = relations[0] if len(relations) == 1 else _one_of(relations, name)
    return Source(names, _with_column_list(relation, node))


def _is_alias(name: str, scope: Scope) -> bool:
    source = scope.source_named([name])
    return source is not None and len(source.names) == 1


def _one_of(relations: list[Relation], name: str) -> Relation:
    doubt = "" if name.endswith("*") else f"{name} could be any of several inputs"
    by_name: dict[str, list[Column]] = {}
    for column in (column for relation in relations for column in relation.columns):
        by_name.setdefault(column.name.lower(), []).append(column)
    columns = [Column(same[0].name, either(one.value for one in same).possibly(doubt)) for same in by_name.values()]
    template = either(other.template for relation in relations for other in relation.others).possibly(doubt)
    others = Others(template, expected=any(relation.is_open for relation in relations))
    tables = frozenset().union(*(relation.tables for relation in relations))
    return Relation((others, *columns), logic=name.lower(), tables=tables)


def _function(node: exp.Expr, call: exp.Expr | None, scope: Scope) -> Source:
    """UNNEST, EXPLODE, FLATTEN and any other function that gives rows."""
    dialect, alias = scope.catalog.dialect_name, node.alias.lower()
    names = node.alias_column_names or (call.alias_column_names if call else [])
    if isinstance(call, exp.Unnest):
        offset = call.args.get("offset")
        positions = [offset.name if isinstance(offset, exp.Expr) else "offset"] if offset else []
        if dialect == "bigquery":
            alias, names = "".join(names[:1]).lower(), []
        return _elements([value_of(array, scope) for array in call.expressions], alias, names, positions)
    if isinstance(call, exp.Explode | exp.Inline):
        array = value_of(call.this, scope)
        if dialect == "snowflake":
            return _elements([array], alias, names or list(_FLATTENED), [])
        if isinstance(call, exp.Posexplode):
            return _elements([array], alias, names[1:] or ["col"], names[:1] or ["pos"], positions_first=True)
        if isinstance(call, exp.Inline) and names and len(names) == len(array.members):
            return _elements([member for _, member in array.members], alias, names, [])
        return _elements([array], alias, names, [])
    calls = [call] if call else node.args.get("rows_from") or []
    arguments = [_argument(part, scope) for one in calls for part in _arguments(one)]
    logic = logic_of(*(one.name.lower() or one.key for one in calls), *(value.logic for value in arguments))
    result = Value(through(all_uses(arguments), "TRANSFORMATION"), logic)
    items: list[Item] = [Column(name, result.with_uses(frozenset(), place)) for place, name in enumerate(names)]
    relation = Relation(tuple(items or [Others(result)]), through(result.uses, "JOIN"), logic)
    return Source((alias,), relation, None if names else result)


def _arguments(call: exp.Expr) -> list[exp.Expr]:
    call = call.this if isinstance(call, exp.Table) else call
    return [part for part in call.iter_expressions() if not isinstance(part, exp.TableAlias)]


def _argument(node: exp.Expr, scope: Scope) -> Value:
    if not isinstance(node, exp.Table):
        return value_of(node, scope)
    relation = _source(node, scope).relation
    return Value(all_uses(relation.values()) | relation.rows, relation.logic)


def _elements(
    arrays: list[Value], alias: str, names: list[str], positions: list[str], *, positions_first: bool = False
) -> Source:
    elements = [array.element() for array in arrays]
    whole = either(elements)
    items: list[Item]
    if len(names) == len(elements):
        items = list(map(Column, names, elements))
    elif len(names) == len(whole.members) > 0:
        items = [Column(name, member) for name, (_, member) in zip(names, whole.members, strict=True)]
    elif names:
        items = [Column(name, whole.with_uses(frozenset(), place)) for place, name in enumerate(names)]
    elif whole.members or not alias:
        items = members_of(whole)
    else:
        # It may be a struct. A bare name is more likely a column of a neighbouring table than one of its members.
        items = [Column(alias, whole), *(replace(one, expected=False) for one in members_of(whole))]  # type: ignore[type-var]
    counted = Value(through(whole.uses, "TRANSFORMATION"), logic_of(whole.logic, "position"), "INT")
    numbers = [Column(name, counted) for name in positions]
    items = [*numbers, *items] if positions_first else [*items, *numbers]
    # An array's length decides how many rows there are.
    return Source((alias,), Relation(tuple(items), through(whole.uses, "JOIN"), whole.logic), whole)
