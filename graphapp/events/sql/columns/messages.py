"""What is asked about a script, and the answer."""

from typing import Literal, NamedTuple

from msgspec import Struct

ANY = "*"  # in place of a field: the columns of a table that are not known by name
SAME = "\0"  # at the end of a field in `Unnamed`: the name of whichever column is asked for
UNLISTED = "?"  # in front of the name of a table that is none of the request's

# OpenLineage's subtypes. The direct ones are in order of how far they take a value from its source.
DIRECT = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")
Kind = Literal[
    "IDENTITY", "TRANSFORMATION", "AGGREGATION", "JOIN", "FILTER", "GROUP_BY", "SORT", "WINDOW", "CONDITIONAL"
]


class TableColumns(Struct, frozen=True, array_like=True):
    types: tuple[tuple[str, str | None], ...] = ()  # each name, with nested fields as dotted paths, and its type
    complete: bool = False  # there are no others, and these are in order
    former_names: tuple[tuple[str, str], ...] = ()  # a column's new name and its old one, whose logic it keeps

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.types]


class Table(Struct, frozen=True, array_like=True):
    key: str  # what the answer calls it
    names: tuple[str, ...]
    columns: TableColumns = TableColumns()
    is_read: bool = True
    is_written: bool = False
    is_view: bool = False  # so a script may hold its query in place of its name


class Request(Struct, frozen=True, array_like=True):
    statements: tuple[str, ...]  # each may be a script
    dialects: tuple[str, ...]  # hints, the best first
    tables: tuple[Table, ...]
    infer_types: bool = False  # of computed columns too, which takes about as long again


class Use(NamedTuple):
    table: str
    field: str
    kind: Kind = "IDENTITY"
    masked: bool = False
    doubt: str = ""  # why it is only possible
    narrows: bool = False  # the value is this field or one of its elements, so its members are the field's


class Named(Struct, frozen=True, array_like=True):
    name: str
    uses: tuple[Use, ...]
    logic: str  # equal for two columns that are computed alike, whatever the layout, aliases and CTEs
    type: str | None


class Unnamed(Struct, frozen=True, array_like=True):
    """Any other column, as `*` gives from a table with no schema."""

    uses: tuple[Use, ...]
    excluded: tuple[str, ...]  # in lower case
    expected: bool  # false if the schemas say that there is no other
    logic: str


class Written(Struct, frozen=True, array_like=True):
    columns: tuple[Named, ...]
    others: tuple[Unnamed, ...]
    rows: tuple[Use, ...]  # what decides which rows there are, and their order
    rows_logic: str
    defines_table: bool  # the table has these columns alone, as after a CREATE

    @property
    def table_columns(self) -> TableColumns:
        complete = self.defines_table and not any(other.expected for other in self.others)
        return TableColumns(tuple((column.name, column.type) for column in self.columns), complete)


class Problem(NamedTuple):
    """Why the database would refuse the script, if the schemas are right."""

    kind: Literal["missing", "ambiguous", "count", "type"]
    column: str
    message: str


class Derivation(Struct, frozen=True, array_like=True):
    writes: dict[str, Written] = {}  # by the key of each written table that the script explains
    named: tuple[str, ...] = ()  # the keys of the tables that it reads
    mentioned: tuple[tuple[str, str], ...] = ()  # each table and field that it names, even to no effect
    problems: tuple[Problem, ...] = ()
    unread: str = ""  # why some or all of it could not be read
    is_partial: bool = False  # a statement that could not be read may have written any table
