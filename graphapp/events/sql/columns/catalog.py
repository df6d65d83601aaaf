"""The tables that a script can name: those of the request, and those that it has written so far."""

from dataclasses import dataclass, replace

from sqlglot import Dialect, exp

from graphapp.events.sql.columns.messages import SAME, UNLISTED, Problem, Request, Table, TableColumns, Use
from graphapp.events.sql.columns.values import Column, Others, Relation, Value, logic_of
from graphapp.events.sql.table_names import TableNames, parts_of
from graphapp.util.column_names import structs_around
from graphapp.util.ids import Name


@dataclass(frozen=True)
class Contents:
    """What the script has put in a table."""

    relation: Relation
    defines_table: bool
    temporary: bool = False


def dotted(table: exp.Expr) -> str:
    parts = table.parts if isinstance(table, exp.Table) else [table]
    return ".".join(("#" if part.args.get("temporary") else "") + part.name for part in parts if part.name)


class Catalog:
    def __init__(self, request: Request, dialect: Dialect) -> None:
        self.dialect = dialect
        self.dialect_name = type(dialect).__name__.lower()
        self.infers_types = request.infer_types
        self.tables = {table.key: table for table in request.tables}
        self.outputs = {table.key for table in request.tables if table.is_written}
        self.written: dict[str, Contents] = {}
        self.variables: dict[str, Value] = {}
        self.named: set[str] = set()
        self.mentioned: set[tuple[str, str]] = set()
        self.problems: set[Problem] = set()
        self._all = _names(request.tables)
        self._outputs = _names(tuple(table for table in request.tables if table.is_written))

    def target_key(self, name: str, *, temporary: bool = False) -> str:
        own = _unlisted(name)
        found = {match.namespace for match in self._outputs.candidates(name)}
        if own in self.written or (temporary and len(self.outputs) == 1) or len(found) > 1:
            return own
        return found.pop() if found else self._written_like(name) or own

    def read_keys(self, name: str) -> list[str]:
        """Several, if the name fits several."""
        if (own := _unlisted(name)) in self.written:
            return [own]
        found = {match.namespace for match in self._all.candidates(name)}
        if not found and "$" in name:  # a partition of a table of BigQuery's
            found = {match.namespace for match in self._all.candidates(name.rpartition("$")[0])}
        if not found and name.endswith("*"):  # BigQuery's wildcard tables
            start = parts_of(name)[-1][:-1]
            last_parts = ((key, parts_of(one)[-1:]) for key, table in self.tables.items() for one in table.names)
            found = {key for key, last in last_parts if last and last[0].startswith(start)}
        found = {key for key in found if key in self.written} or {k for k in found if self.tables[k].is_read} or found
        return sorted(found) or [self._written_like(name) or own]

    def _written_like(self, name: str) -> str | None:
        """A table of the script's own, named with more or fewer parts."""
        own = TableNames((Name(key, key[1:], 0), {}) for key in self.written if key.startswith(UNLISTED))
        found = own.find(name)
        return found.namespace if found else None

    def view_named(self, name: str) -> Table | None:
        found = self._all.find(name)
        return self.tables[found.namespace] if found else None

    def stored(self, key: str, columns: TableColumns | None = None) -> Relation:
        """The table as it was before the script."""
        columns = columns or (self.tables[key].columns if key in self.tables else TableColumns())
        others = Others(Value(frozenset([Use(key, SAME, narrows=True)]), key), expected=not columns.complete)
        return Relation((others, *_columns(key, columns)), logic=key, tables=frozenset([key]))

    def read(self, key: str) -> Relation:
        self.named.add(key)
        if key not in self.written:
            return self.stored(key)
        contents, listed = self.written[key], key in self.tables and self.tables[key].is_read
        if contents.defines_table and not listed:
            return replace(contents.relation, proven=set())
        # Its columns are sources in their own right, beside what the script put in them.
        stored, new = self.stored(key), contents.relation
        itself = stored.others[0]
        items = [Column(name, value.with_uses(itself.column(name).uses)) for name, value in new.columns]
        if not contents.defines_table:
            changed = {column.name.lower(): column for column in items}
            kept = [changed.pop(column.name.lower(), column) for column in stored.columns]
            return Relation((itself, *new.others, *kept, *changed.values()), new.rows, new.logic, new.tables | {key})
        return replace(new, items=(*new.others, *items), tables=new.tables | {key}, proven=set())

    def columns_of(self, key: str) -> list[str] | None:
        """In order, if all are known."""
        if (contents := self.written.get(key)) and contents.defines_table:
            return None if contents.relation.is_open else [column.name for column in contents.relation.columns]
        stored = self.stored(key)
        return None if stored.is_open else [column.name for column in stored.columns]


def _unlisted(name: str) -> str:
    return UNLISTED + name.lower()


def _names(tables: tuple[Table, ...]) -> TableNames:
    return TableNames((Name(table.key, name, 0), {}) for table in tables for name in table.names)


def _columns(key: str, columns: TableColumns) -> list[Column]:
    """Nested fields become members of their structs."""
    types, former = dict(columns.types), dict(columns.former_names)
    inside: dict[str, list[str]] = {}
    for path in types:
        inside.setdefault(next((struct for struct in structs_around(path) if struct in types), ""), []).append(path)

    def column(path: str, struct: str, logic: str) -> Column:
        name = path[len(struct) + 1 :] if struct else path
        logic = logic_of(logic, former.get(path.lower(), name.lower()))
        members = tuple(column(member, path, logic) for member in inside.get(path, ()) if member)
        return Column(name, Value(frozenset([Use(key, path, narrows=True)]), logic, types[path], members))

    return [column(path, "", key) for path in inside.get("", ())]
