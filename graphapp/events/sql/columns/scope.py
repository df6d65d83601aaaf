"""Find what a name means at one place in a query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from sqlglot import exp

from graphapp.events.sql.columns.catalog import Catalog
from graphapp.events.sql.columns.messages import Problem
from graphapp.events.sql.columns.values import (
    NO_USES,
    Column,
    Item,
    Others,
    Relation,
    Uses,
    Value,
    all_uses,
    either,
    logic_of,
    no_schema,
    open_tables,
    through,
)

# Where a select's own aliases can be used: nowhere, where no source surely has the name, or ahead of the sources.
Aliases = Literal["hidden", "possible", "likely", "first"]
# Words that sqlglot takes for columns in some dialect or other.
_NO_COLUMNS = frozenset(
    {"sysdate", "systimestamp", "rownum", "rowid", "level", "current_schema", "current_role", "default"}
    | {"_table_suffix", "_partitiontime", "_partitiondate", "_file_name", "connect_by_isleaf", "nextval"}
)


class Source(NamedTuple):
    """An item of a FROM clause."""

    names: tuple[str, ...]  # its alias, or the parts of its table's name, in lower case
    relation: Relation
    itself: Value | None = None  # what its bare alias means, where that is an array's element and not a row


@dataclass
class Scope:
    catalog: Catalog
    read_query: "Callable[[exp.Expr, Scope], Relation]"
    parent: "Scope | None" = None
    ctes: dict[str, Relation] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    star: list[Item] = field(default_factory=list)  # what `*` gives
    shared: dict[str, Column] = field(default_factory=dict)  # by USING
    aliases: dict[str, Value] = field(default_factory=dict)
    alias_use: Aliases = "hidden"
    windows: dict[str, exp.Expr] = field(default_factory=dict)
    rows: Uses = NO_USES
    row_logic: list[str] = field(default_factory=list)

    def child(self) -> "Scope":
        return Scope(self.catalog, self.read_query, self, self.ctes)

    def add(self, source: Source, *, visible: bool = True) -> Source:
        relation = source.relation
        self.rows |= relation.rows
        self.row_logic.append(relation.logic)
        # Of a table that is joined to itself, it matters from which side a column comes.
        if again := sum(not relation.tables.isdisjoint(other.relation.tables) for other in self.sources):
            items = tuple(_marked(item, again) for item in relation.items)
            source = source._replace(relation=replace(relation, items=items))
        self.sources.append(source)
        self.star += source.relation.items if visible else ()
        return source

    @property
    def tables(self) -> frozenset[str]:
        return frozenset().union(*(source.relation.tables for source in self.sources))

    def source_named(self, names: list[str]) -> Source | None:
        wanted = tuple(name.lower() for name in names)
        for source in self.sources:
            shared = min(len(wanted), len(source.names))
            if shared and source.names[-shared:] == wanted[-shared:]:
                return source
        return self.parent.source_named(names) if self.parent else None

    def find(self, parts: Sequence[exp.Expr]) -> Column:
        """For `a.b.c`, which may be a table's column or a column's member."""
        column, members = self._find(parts)
        for member in members:
            known = [name.lower() for name, _ in column.value.members]
            if known and member.name.lower() not in known:
                self._note_missing(f"{column.name}.{member.name}")
            column = Column(member.name, column.value.member(member.name))
        self.catalog.mentioned.update((use.table, use.field) for use in column.value.uses)
        return column

    def _find(self, parts: Sequence[exp.Expr]) -> tuple[Column, Sequence[exp.Expr]]:
        for count in range(min(len(parts) - 1, 3), 0, -1):
            if source := self.source_named([part.name for part in parts[:count]]):
                if source.itself and parts[count].name.lower() not in source.relation.by_name:
                    return Column(parts[count - 1].name, source.itself), parts[count:]
                return self.among([source], parts[count]), parts[count + 1 :]
        return self._unqualified(parts[0]), parts[1:]

    def among(self, sources: list[Source], name: exp.Expr) -> Column:
        return self._named(sources, name) or self._unnamed(sources, name.name) or self._missing(sources, name.name)

    def _unqualified(self, name: exp.Expr) -> Column:
        scope: Scope | None = self
        guess: Column | None = None
        while scope:
            if found := scope._sure(name):
                if guess is None:
                    return found
                doubt = no_schema(use.table for use in guess.value.uses)
                return Column(guess.name, either([guess.value, found.value.possibly(doubt)]))
            if guess is None and (name.args.get("quoted") or name.name.lower() not in _NO_COLUMNS):
                guess = scope._unnamed(scope.sources, name.name)
            scope = scope.parent
        if (variable := self.catalog.variables.get(name.name.lower())) is not None:
            return Column(name.name, variable)
        if name.name.lower() in _NO_COLUMNS:
            return guess or Column(name.name, Value(logic=name.name.lower()))
        return guess or self._missing(self.sources, name.name)

    def _sure(self, name: exp.Expr) -> Column | None:
        folded = name.name.lower()
        alias = self.aliases.get(folded) if self.alias_use != "hidden" else None
        if alias and self.alias_use == "first":
            return Column(name.name, alias)
        if found := self.shared.get(folded) or self._named(self.sources, name):
            return found
        if proven := [source for source in self.sources if folded in source.relation.proven]:
            return self._unnamed(proven, name.name)
        if alias:
            stored = self._unnamed(self.sources, name.name, proves=False) if self.alias_use == "possible" else None
            if stored:
                alias = alias.with_uses(stored.value.possibly(no_schema(open_tables(self.star))).uses)
            return Column(name.name, alias)
        for source in self.sources:
            if source.names[-1:] == (folded,) and (source.itself or not source.relation.is_open):
                return Column(name.name, source.itself or whole_row(source.relation))
        return None

    def _named(self, sources: list[Source], name: exp.Expr) -> Column | None:
        folded = name.name.lower()
        holders = [source.relation.by_name[folded] for source in sources if folded in source.relation.by_name]
        if not holders:
            return None
        found = [column for columns in holders for column in columns]
        if len({column.name for column in found}) > 1:
            spellings = (self.catalog.dialect.normalize_identifier(name.copy()).name, name.name)
            exact = ([column for column in found if column.name == spelling] for spelling in spellings)
            found = next(filter(None, exact), found) if len(holders) == 1 else found
        if len(holders) == 1:
            return found[0]
        message = f"{name.name} could be a column of more than one of its tables"
        self.catalog.problems.add(Problem("ambiguous", name.name, message))
        return Column(found[0].name, either(column.value for column in found))

    def _unnamed(self, sources: list[Source], name: str, *, proves: bool = True) -> Column | None:
        found = [(source, other) for source in sources for other in source.relation.others_with(name, expected=True)]
        if not found:
            return None
        value = either(other.column(name) for _, other in found)
        if len({other.template.uses for _, other in found}) > 1:
            return Column(name, value.possibly(no_schema(open_tables(other for _, other in found))))
        if proves and len(found) == 1:
            found[0][0].relation.proven.add(name.lower())
        return Column(name, value)

    def _missing(self, sources: list[Source], name: str) -> Column:
        """A schema may be out of date, so the column keeps its edges."""
        self._note_missing(name)
        others = [other for source in sources for other in source.relation.others_with(name, expected=False)]
        if not others:
            return Column(name, Value(logic=logic_of(name.lower())))
        value = either(other.column(name) for other in others)
        return Column(name, value if len(others) == 1 else value.possibly(f"no schema has the column {name}"))

    def _note_missing(self, name: str) -> None:
        self.catalog.problems.add(Problem("missing", name, f"it uses {name}, which none of its tables has"))


def whole_row(relation: Relation) -> Value:
    values = relation.values()
    logic = logic_of(*(value.logic for value in values))
    members = () if relation.is_open else tuple(relation.columns)
    return Value(through(all_uses(values), "TRANSFORMATION"), logic, None, members)


def _marked(item: Item, mark: int) -> Item:
    if isinstance(item, Others):
        return replace(item, template=item.template.with_uses(NO_USES, mark))
    return Column(item.name, item.value.with_uses(NO_USES, mark))
