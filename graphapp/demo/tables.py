"""How a dataset is declared. Its schema, SQL and column lineage all come from that one declaration."""

import re
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from graphapp.demo.story import FIRST_DAY

PARTITION_COLUMN = "dt"
_REFERENCE = re.compile(r"\b([a-z])\.(\w+)")


class System(NamedTuple):
    namespace: str
    database: str = ""


class Column(NamedTuple):
    name: str
    type: str
    expression: str = ""
    since: int = FIRST_DAY


class Source(NamedTuple):
    alias: str  # One letter.
    table: "Table"
    on: str = ""
    join: str = "join"
    since: int = FIRST_DAY


class Test(NamedTuple):
    assertion: str
    column: str
    severity: str = "error"


class Since(NamedTuple):
    """A column that appears on a day of the story."""

    day: int
    column: str


@dataclass(frozen=True, eq=False)
class Table:
    system: System
    name: str
    description: str
    owner: str
    columns: tuple[Column, ...]
    sources: tuple[Source, ...] = ()
    where: str = ""  # `{day}` stands for the logical date.
    group_by: str = ""
    rows: int = 0  # Written by a usual run.
    materialized: str = ""  # For a dbt model.
    tests: tuple[Test, ...] = ()

    @property
    def is_partitioned(self) -> bool:
        return not self.materialized and any(column.name == PARTITION_COLUMN for column in self.columns)

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def columns_on(self, day: int) -> list[Column]:
        return [column for column in self.columns if day <= column.since]

    def sources_on(self, day: int) -> list[Source]:
        return [source for source in self.sources if day <= source.since]

    def references(self, expression: str) -> list[tuple["Table", str]]:
        """The source columns that a piece of this table's SQL names."""
        tables = {source.alias: source.table for source in self.sources}
        return [(tables[alias], column) for alias, column in dict.fromkeys(_REFERENCE.findall(expression))]

    def select(self, day: int, logical_date: date) -> str:
        items = (
            column.expression if column.expression[2:] == column.name else f"{column.expression} as {column.name}"
            for column in self.columns_on(day)
        )
        first, *joined = self.sources_on(day)
        lines = ["select\n    " + ",\n    ".join(items), f"from {first.table.sql_name} {first.alias}"]
        lines += [f"{source.join} {source.table.sql_name} {source.alias} on {source.on}" for source in joined]
        if self.where:
            lines.append(f"where {self.where.format(day=f'date {logical_date.isoformat()!r}')}")
        if self.group_by:
            lines.append(f"group by {self.group_by}")
        return "\n".join(lines)

    @property
    def sql_name(self) -> str:
        return f"{self.system.database}.{self.name}" if self.system.database else self.name


def source_table(system: System, name: str, description: str, owner: str, *columns: str | Since) -> Table:
    """A dataset that no reported job writes. Each column is `name type`."""
    fields = [(day, text.partition(" ")) for day, text in map(_dated, columns)]
    declared = tuple(Column(column_name, column_type, since=day) for day, (column_name, _, column_type) in fields)
    return Table(system, name, description, owner, declared)


def derived_table(
    system: System,
    name: str,
    description: str,
    owner: str,
    *,
    select: list[str | Since],
    sources: list[Source],
    where: str = "",
    group_by: str = "",
    rows: int = 0,
    materialized: str = "",
    tests: tuple[Test, ...] = (),
) -> Table:
    """Each item of `select` is `a.column`, `a.*` or `name type = expression`."""
    tables = {source.alias: source.table for source in sources}
    columns = []
    for day, item in map(_dated, select):
        declaration, _, expression = item.partition(" = ")
        if expression:
            column_name, column_type = declaration.split(" ", 1)
            columns.append(Column(column_name, column_type, expression, day))
            continue
        alias, wanted = item.split(".")
        available = {column.name: column for column in tables[alias].columns}
        for column in available.values() if wanted == "*" else [available[wanted]]:
            columns.append(column._replace(expression=f"{alias}.{column.name}", since=min(day, column.since)))
    return Table(
        system, name, description, owner, tuple(columns), tuple(sources), where, group_by, rows, materialized, tests
    )


def _dated(column: str | Since) -> Since:
    return column if isinstance(column, Since) else Since(FIRST_DAY, column)
