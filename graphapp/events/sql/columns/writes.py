"""What each kind of statement puts in its table's columns."""

from dataclasses import replace

from sqlglot import exp

from graphapp.events.sql.columns.catalog import Catalog, Contents, dotted
from graphapp.events.sql.columns.expressions import is_star, value_of
from graphapp.events.sql.columns.messages import Problem
from graphapp.events.sql.columns.queries import UNNAMED, add_filter, by_name, read_query, select, with_ctes
from graphapp.events.sql.columns.scope import Scope, Source
from graphapp.events.sql.columns.sources import add_joins, add_source
from graphapp.events.sql.columns.values import (
    Column,
    Item,
    Others,
    Relation,
    Unsupported,
    Uses,
    Value,
    all_uses,
    logic_of,
    no_schema,
    open_tables,
    through,
)

# How dbt names a model's query, when it moves the rows into an incremental table. The way that it does so is no logic.
_STAGED = ("__dbt_tmp", "dbt_internal_source")


def _is_staged(node: exp.Expr) -> bool:
    names = (name.lower() for part in node.find_all(exp.Table, exp.Subquery) for name in (part.name, part.alias))
    return any(mark in name for name in names for mark in _STAGED)


def _table_and_columns(node: exp.Expr) -> tuple[exp.Expr, list[str]]:
    if isinstance(node, exp.Schema):
        listed = (part for part in node.expressions if isinstance(part, exp.Identifier | exp.ColumnDef | exp.Column))
        return node.this, [part.name for part in listed]
    return node, node.alias_column_names


def _define(catalog: Catalog, table: exp.Expr, relation: Relation, *, temporary: bool = False) -> None:
    temporary = temporary or dotted(table).startswith("#")
    key = catalog.target_key(dotted(table), temporary=temporary)
    catalog.written.pop(key, None)  # so that the last table written is the last in order
    catalog.written[key] = Contents(relation, True, temporary)


def add_rows(catalog: Catalog, key: str, new: Relation, *, whole: bool = False) -> None:
    """Add to what the script has put in a table. `whole` says that the table has no other columns."""
    if not (before := catalog.written.pop(key, None)):
        catalog.written[key] = Contents(new, whole)
        return
    old = before.relation
    filled = Relation(tuple(item for item in old.items if isinstance(item, Others) or item.value.logic))
    merged = Relation(tuple(by_name(filled, new)))
    # An empty table that the script made keeps its columns' order and types.
    items: list[Item] = [*merged.others]
    for name, value in old.columns:
        now = merged.by_name[name.lower()][0].value if name.lower() in merged.by_name else value
        items.append(Column(name, now if value.logic else replace(now, type=value.type)))
    items += [column for column in merged.columns if column.name.lower() not in old.by_name]
    logics = list(filter(None, dict.fromkeys([old.logic, new.logic])))
    logic = logics[0] if len(logics) == 1 else logic_of(*logics)
    relation = Relation(tuple(items), old.rows | new.rows, logic, old.tables | new.tables)
    catalog.written[key] = replace(before, relation=relation, defines_table=before.defines_table or whole)


def create(node: exp.Create | exp.Cache, outer: Scope) -> None:
    catalog, scope = outer.catalog, with_ctes(node, outer)
    if isinstance(node, exp.Create) and node.kind not in ("TABLE", "VIEW"):
        return
    table, names = _table_and_columns(node.this)
    temporary = isinstance(node, exp.Cache) or node.find(exp.TemporaryProperty) is not None
    like, clone = node.find(exp.LikeProperty), node.args.get("clone")
    if query := node.expression or (clone and clone.this):
        relation = read_query(query, scope)
        if catalog.dialect_name == "mysql" and isinstance(node, exp.Create) and node.kind == "TABLE":
            names = []  # its list adds columns, and renames none
        relation = relation.renamed(names, no_schema(open_tables(relation.items)))
    elif like:
        model = read_query(like.this, scope)
        others = [Others(Value())] if model.is_open else []
        relation = Relation((*others, *(Column(name, Value(type=value.type)) for name, value in model.columns)))
    elif isinstance(node, exp.Cache) or (
        node.args.get("exists") and catalog.target_key(dotted(table)) in catalog.written
    ):
        return
    else:
        defined = (part for part in node.this.find_all(exp.ColumnDef, bfs=False) if part.parent is node.this)
        partitions = node.find(exp.PartitionedByProperty)
        columns = [*defined, *(partitions.find_all(exp.ColumnDef) if partitions else ())]
        types = ((part.name, part.kind.sql(catalog.dialect) if part.kind else None) for part in columns)
        relation = Relation(tuple(Column(name, Value(type=kind)) for name, kind in types) or (Others(Value()),))
    _define(catalog, table, relation, temporary=temporary)


def select_into(node: exp.Expr, into: exp.Into, outer: Scope) -> None:
    _define(outer.catalog, into.this, read_query(node, outer), temporary=bool(into.args.get("temporary")))


def insert(node: exp.Insert, outer: Scope, rows: Relation | None = None) -> None:
    catalog, scope = outer.catalog, with_ctes(node, outer)
    table, names = _table_and_columns(node.this)
    query = node.expression or node.args.get("source")
    if rows is None:
        if not query:
            return
        rows = read_query(query, scope)
    key = catalog.target_key(dotted(table))
    partition = table.args.get("partition") or node.args.get("partition")
    parts = partition.expressions if partition else []
    fixed = [Column(part.this.name, value_of(part.expression, scope)) for part in parts if isinstance(part, exp.EQ)]
    if not node.args.get("by_name"):
        dynamic = [part.name for part in parts if not isinstance(part, exp.EQ)]
        listed = names and [*names, *(name for name in dynamic if name not in names)]
        rows = _into_columns(rows, key, listed, {column.name.lower() for column in fixed}, catalog)
    rows = replace(rows, items=(*rows.items, *fixed))
    add_rows(catalog, key, rows, whole=_is_staged(node))
    if (conflict := node.args.get("conflict")) and conflict.expressions:
        target = _target(table, key, scope)
        scope.sources.append(Source(("excluded",), rows))
        keys = [value_of(column, target) for column in conflict.args.get("conflict_keys") or ()]
        incoming = Relation(tuple(rows.columns))
        names = [column.this.name for column in conflict.args.get("conflict_keys") or ()]
        keys += [column.value for name in names for column in incoming.by_name.get(name.lower(), ())]
        add_filter(conflict.args.get("where"), scope)
        assigned = _assigned(conflict.expressions, scope)
        add_rows(catalog, key, Relation(tuple(assigned), scope.rows | through(all_uses(keys), "JOIN")))


def _into_columns(rows: Relation, key: str, listed: list[str], fixed: set[str], catalog: Catalog) -> Relation:
    """An INSERT fills columns by position."""
    names = listed or [name for name in catalog.columns_of(key) or () if name.lower() not in fixed]
    if not names:
        doubt = f"{no_schema([key])}, so they are taken to have the names that the query gives"
        guessed = (
            Column(item.name, item.value.possibly(doubt))
            if isinstance(item, Column)
            else replace(item, template=item.template.possibly(doubt))
            for item in rows.items
        )
        return replace(rows, items=tuple(guessed))
    if not rows.is_open and len(rows.columns) != len(names):
        catalog.problems.add(Problem("count", "", f"it inserts {len(rows.columns)} columns into {len(names)}"))
        # The schema may be of another time than the statement, and then names are the better guide.
        if not listed and rows.by_name.keys() <= {name.lower() for name in names}:
            return rows
        names = names[: len(rows.columns)]
    doubt = no_schema(open_tables(rows.items))
    return replace(rows, items=tuple(Column(name, rows.at(place, doubt)) for place, name in enumerate(names)))


def several_inserts(node: exp.MultitableInserts, outer: Scope) -> None:
    """Hive's FROM … INSERT … INSERT, and INSERT ALL."""
    outer, earlier = with_ctes(node, outer), list[exp.Expr]()
    for part in node.expressions:
        scope, one = outer.child(), part.this if isinstance(part, exp.ConditionalInsert) else part
        if isinstance(one.expression, exp.Select):
            add_source(node.args["source"], scope)
            insert(one, outer, select(one.expression, scope))
            continue
        source = scope.add(Source((), read_query(node.args["source"], outer))).relation
        own = [part.expression] if part.expression else []
        for condition in own + earlier if node.args.get("kind") == "FIRST" or not own else own:
            add_filter(condition, scope)
        earlier += own
        values = read_query(one.expression, scope) if one.expression else source
        insert(one, outer, Relation(values.items, scope.rows, logic_of(*scope.row_logic), source.tables))


def _target(table: exp.Expr, key: str, scope: Scope) -> Scope:
    names = (table.alias.lower(),) if table.alias else tuple(dotted(table).lower().split("."))
    scope.add(Source(names, scope.catalog.read(key)))
    return scope


def _assigned(assignments: list[exp.Expr], scope: Scope, chooses: Uses = frozenset(), *logic: str) -> list[Column]:
    columns = []
    for assignment in assignments:
        if not isinstance(assignment, exp.EQ):
            raise Unsupported("this form of SET")
        target, new = assignment.this.unnest(), assignment.expression
        if not isinstance(target, exp.Tuple):
            pairs = [(target, value_of(new, scope))]
        elif isinstance(new, exp.Tuple):
            pairs = list(zip(target.expressions, (value_of(part, scope) for part in new.expressions), strict=False))
        else:
            row = read_query(new, scope)
            values = (row.at(place, no_schema(open_tables(row.items))) for place in range(len(target.expressions)))
            pairs = [
                (one, value.with_uses(row.rows, row.logic))
                for one, value in zip(target.expressions, values, strict=True)
            ]
        columns += [Column(_assigned_name(one, scope), value.with_uses(chooses, *logic)) for one, value in pairs]
    return columns


def _assigned_name(target: exp.Expr, scope: Scope) -> str:
    parts = [part.name for part in (target.find(exp.Column) or exp.column(target.name)).parts]
    qualified = (count for count in range(len(parts) - 1, 0, -1) if scope.source_named(parts[:count]))
    return ".".join(parts[next(qualified, 0) :])


def _changed_table(table: exp.Expr, sources: list[exp.Expr], scope: Scope) -> str:
    """Put the target of an UPDATE or DELETE in scope, with its other tables. T-SQL names it by an alias among those."""
    tables = [one for source in sources for one in source.find_all(exp.Table) if one.parent_select is None]
    name = dotted(table).lower()
    again = next((one for one in tables if not table.alias and name in (one.alias.lower(), dotted(one).lower())), None)
    key = scope.catalog.target_key(dotted(again or table))
    if again is None:
        _target(table, key, scope)
        add_joins(table, scope)
    for source in sources:
        add_source(source, scope)
    return key


def update(node: exp.Update, outer: Scope) -> None:
    scope, source = with_ctes(node, outer), node.args.get("from_")
    key = _changed_table(node.this, [source.this] if source else [], scope)
    add_filter(node.args.get("where"), scope)
    # Its conditions choose which values change, and add or remove no row.
    columns = _assigned(node.expressions, scope, scope.rows, *scope.row_logic)
    add_rows(scope.catalog, key, Relation(tuple(columns), tables=scope.tables))


def delete(node: exp.Delete, outer: Scope) -> None:
    scope, named = with_ctes(node, outer), node.args.get("tables") or []
    sources = [*(node.args.get("using") or ()), *([node.this] if named and node.this else ())]
    key = _changed_table(named[0] if named else node.this, sources, scope)
    add_filter(node.args.get("where"), scope)
    if scope.rows:
        logic = "" if _is_staged(node) else logic_of("delete", *scope.row_logic)
        add_rows(scope.catalog, key, Relation((), scope.rows, logic, scope.tables))


def merge(node: exp.Merge, outer: Scope) -> None:
    catalog, scope = outer.catalog, with_ctes(node, outer)
    key = catalog.target_key(dotted(node.this))
    source_only = scope.child()
    add_source(node.args["using"], source_only)
    source = source_only.sources[0].relation
    _target(node.this, key, scope)
    scope.add(source_only.sources[0])
    on = [value_of(node.args["on"], scope)] if node.args.get("on") else []
    for name in node.args.get("using_cond") or ():
        on += [scope.among([side], exp.to_identifier(name.name)).value for side in scope.sources]
    rows, logic = scope.rows | through(all_uses(on), "JOIN"), [*scope.row_logic, *(value.logic for value in on)]
    changes = []
    for when in node.args["whens"].expressions:
        # A row with no match has nothing of the target.
        within = scope if when.args.get("matched") or when.args.get("source") else source_only
        then = when.args["then"]
        conditions = [part for part in (when.args.get("condition"), then.args.get("where")) if part]
        values = [value_of(condition, within) for condition in conditions]
        rows |= through(all_uses(values), "FILTER")
        logic += then.key, *(value.logic for value in values)
        if isinstance(then, exp.Update):
            takes_all = not then.expressions or is_star(then.expressions[0])
            changes.append(source if takes_all else Relation(tuple(_assigned(then.expressions, scope))))
        elif isinstance(then, exp.Insert):
            changes.append(_merged_row(then, source, key, within))
    staged = _is_staged(node.args["using"])
    for change in changes or [Relation()]:
        relation = Relation(change.items, rows, source.logic if staged else logic_of(*logic), scope.tables)
        add_rows(catalog, key, relation, whole=staged)


def _merged_row(then: exp.Insert, source: Relation, key: str, scope: Scope) -> Relation:
    listed = then.this.expressions if isinstance(then.this, exp.Tuple) else []
    if not then.expression:
        return _into_columns(source, key, [], set(), scope.catalog) if isinstance(then.this, exp.Var) else source
    cells = then.expression.expressions if isinstance(then.expression, exp.Tuple) else [then.expression]
    row = (Column(cell.output_name or f"{UNNAMED}{place}", value_of(cell, scope)) for place, cell in enumerate(cells))
    return _into_columns(Relation(tuple(row)), key, [column.name for column in listed], set(), scope.catalog)


def rename(catalog: Catalog, old: str, new: str) -> None:
    (old_key, *_), new_key = catalog.read_keys(old), catalog.target_key(new)
    contents = catalog.written.pop(old_key, None) or Contents(catalog.read(old_key), True)
    catalog.written[new_key] = replace(contents, temporary=False)


def alter(node: exp.Alter, outer: Scope) -> None:
    """Renaming a table is left to `rename`."""
    catalog = outer.catalog
    key = catalog.target_key(dotted(node.this))
    for action in node.args.get("actions") or ():
        if isinstance(action, exp.SwapTable):
            other = catalog.target_key(dotted(action.this))
            ours, theirs = catalog.read(key), catalog.read(catalog.read_keys(dotted(action.this))[0])
            catalog.written |= {other: Contents(ours, True), key: Contents(theirs, True)}
        elif isinstance(action, exp.RenameColumn):
            scope = _target(node.this, key, outer.child())
            renamed = Column(action.args["to"].name, value_of(action.this, scope))
            _leave_out(catalog, key, action.this.name)
            add_rows(catalog, key, Relation((renamed,)))
        elif isinstance(action, exp.ColumnDef) and key in catalog.written:
            add_rows(catalog, key, Relation((Column(action.name, Value()),)))
        elif isinstance(action, exp.Drop) and action.kind == "COLUMN":
            for column in action.find_all(exp.Column):
                _leave_out(catalog, key, column.name)


def _leave_out(catalog: Catalog, key: str, name: str) -> None:
    if contents := catalog.written.get(key):
        items = contents.relation.items
        kept = tuple(item for item in items if isinstance(item, Others) or item.name.lower() != name.lower())
        catalog.written[key] = replace(contents, relation=replace(contents.relation, items=kept))


def set_variables(node: exp.Set | exp.Declare, scope: Scope) -> None:
    for item in node.expressions:
        if isinstance(item, exp.DeclareItem):
            names, value = item.this if isinstance(item.this, list) else [item.this], item.args.get("default")
        elif isinstance(item.this, exp.EQ):
            names, value = item.this.this.expressions or [item.this.this], item.this.expression
        else:
            continue
        for name in names:
            found = value_of(value, scope.child()) if value and not isinstance(value, exp.Column) else Value()
            scope.catalog.variables[name.name.lower()] = found
