"""What is known of an expression, and of a query's result, in terms of the stored tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from graphapp.events.sql.columns.messages import ANY, DIRECT, SAME, Kind, Use

Uses = frozenset[Use]
NO_USES: Uses = frozenset()


class Unsupported(Exception):
    """The statement parses, and has a form whose columns cannot be followed."""


def logic_of(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def through(uses: Iterable[Use], kind: Kind, masked: bool = False) -> Uses:
    """The uses behind a value, once it has been put to a use of this kind."""
    if kind not in DIRECT:
        return frozenset(Use(use.table, use.field, kind, False, use.doubt) for use in uses)
    return frozenset(
        Use(use.table, use.field, max(use.kind, kind, key=DIRECT.index), use.masked or masked, use.doubt)
        if use.kind in DIRECT
        else use
        for use in uses
    )


def doubted(uses: Iterable[Use], doubt: str) -> Uses:
    return frozenset(use._replace(doubt=use.doubt or doubt) for use in uses)


def all_uses(values: Iterable["Value"]) -> Uses:
    return NO_USES.union(*(value.uses for value in values))


@dataclass(frozen=True, slots=True)
class Value:
    uses: Uses = NO_USES
    logic: str = ""
    type: str | None = None
    members: "tuple[tuple[str, Value], ...]" = ()  # of a struct, or of the structs in an array, where known

    def member(self, name: str) -> "Value":
        for own, value in self.members:
            if own.lower() == name.lower():
                return value
        narrowed = (use._replace(field=f"{use.field}.{name}") for use in self.uses if use.narrows)
        others = through((use for use in self.uses if not use.narrows), "TRANSFORMATION")
        return Value(others.union(narrowed), logic_of(self.logic, name.lower()))

    def element(self) -> "Value":
        uses = (through([use], "TRANSFORMATION") for use in self.uses if not use.narrows)
        narrowing = (use._replace(kind="TRANSFORMATION") for use in self.uses if use.narrows)
        members = tuple((name, member.element()) for name, member in self.members)
        return Value(NO_USES.union(narrowing, *uses), logic_of(self.logic, "element"), None, members)

    def with_uses(self, more: Uses, *logic: object) -> "Value":
        members = tuple((name, member.with_uses(more, *logic)) for name, member in self.members)
        return Value(self.uses | more, logic_of(self.logic, *logic) if logic else self.logic, self.type, members)

    def possibly(self, doubt: str) -> "Value":
        return Value(doubted(self.uses, doubt), self.logic, self.type)


def either(values: Iterable[Value]) -> Value:
    """A column that takes each row from one of these, as in a union."""
    first, *others = found = list(values)
    if not others:
        return first
    logics = list(dict.fromkeys(value.logic for value in found))
    types = {value.type for value in found}
    names = [name for name, _ in first.members if all(value.members for value in others)]
    return Value(
        all_uses(found),
        logics[0] if len(logics) == 1 else logic_of(*logics),
        first.type if len(types) == 1 else None,
        tuple((name, either(value.member(name) for value in found)) for name in names),
    )


class Column(NamedTuple):
    name: str
    value: Value


@dataclass(frozen=True, slots=True)
class Others:
    """The columns of a result that are not known by name."""

    template: Value  # its fields may end with SAME
    excluded: frozenset[str] = frozenset()
    expected: bool = True  # false for a whole schema, which may yet be out of date

    def column(self, name: str) -> Value:
        uses = frozenset(use._replace(field=use.field.replace(SAME, name)) for use in self.template.uses)
        return Value(uses, logic_of(self.template.logic, name.lower()))

    def any_column(self) -> Value:
        uses = frozenset(
            use._replace(field=use.field.removesuffix(SAME).rstrip(".") or ANY, narrows=False)
            for use in self.template.uses
        )
        return Value(uses, self.template.logic)

    def without(self, names: Iterable[str]) -> "Others":
        return replace(self, excluded=self.excluded.union(name.lower() for name in names))


Item = Column | Others


@dataclass(frozen=True)
class Relation:
    items: tuple[Item, ...] = ()
    rows: Uses = NO_USES
    logic: str = ""  # of its rows
    tables: frozenset[str] = frozenset()
    # Which of its unnamed columns the statement has used, and so shown to exist.
    proven: set[str] = field(default_factory=set, compare=False)

    @cached_property
    def columns(self) -> list[Column]:
        return [item for item in self.items if isinstance(item, Column)]

    @cached_property
    def others(self) -> list[Others]:
        return [item for item in self.items if isinstance(item, Others)]

    @cached_property
    def is_open(self) -> bool:
        return any(other.expected for other in self.others)

    @cached_property
    def placed(self) -> list[Column]:
        """The first columns, as far as their positions are known."""
        placed = []
        for item in self.items:
            if isinstance(item, Column):
                placed.append(item)
            elif item.expected:
                break
        return placed

    @cached_property
    def by_name(self) -> dict[str, list[Column]]:
        found: dict[str, list[Column]] = {}
        for column in self.columns:
            found.setdefault(column.name.lower(), []).append(column)
        return found

    def others_with(self, name: str, *, expected: bool) -> list[Others]:
        return [other for other in self.others if other.expected == expected and name.lower() not in other.excluded]

    def values(self) -> list[Value]:
        return values_of(self.items)

    def at(self, position: int, doubt: str) -> Value:
        if position < len(self.placed):
            return self.placed[position].value
        unplaced = self.values()[len(self.placed) :]
        return Value(doubted(all_uses(unplaced), doubt), logic_of(position, *(value.logic for value in unplaced)))

    def renamed(self, names: list[str], doubt: str) -> "Relation":
        """With a column list, which may cover only the first columns."""
        if not names:
            return self
        first = [Column(name, self.at(position, doubt)) for position, name in enumerate(names)]
        rest = self.columns[len(names) :] if len(names) <= len(self.placed) else []
        others = self.others if self.is_open and len(names) <= len(self.placed) else []
        return replace(self, items=(*first, *others, *rest))


def values_of(items: Iterable[Item]) -> list[Value]:
    return [
        item.value if isinstance(item, Column) else item.any_column()
        for item in items
        if isinstance(item, Column) or item.expected
    ]


def no_schema(tables: Iterable[str]) -> str:
    """A doubt. `{key}` stands for a table, whose name the caller fills in."""
    names = " and ".join(f"{{{table}}}" for table in sorted(set(tables))[:3])
    return f"the columns of {names or 'a source'} are not known"


def open_tables(items: Iterable[Item]) -> set[str]:
    return {use.table for item in items if isinstance(item, Others) and item.expected for use in item.template.uses}
