"""The types of expressions, and the uses of a type that a database refuses."""

from functools import lru_cache
from typing import Literal

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.annotate_types import annotate_types

from graphapp.events.sql.columns.catalog import Catalog
from graphapp.events.sql.columns.messages import DIRECT, Problem
from graphapp.events.sql.columns.values import Value

Family = Literal["text", "number", "time", "boolean"]
Operand = tuple[exp.Expr, Value]

# The others turn text into numbers and back as needed, and fail or not by the data.
_STRICT = frozenset({"duckdb", "postgres", "bigquery", "trino", "presto", "athena"})
_OF_NUMBERS = (exp.Sum, exp.Avg, exp.Mul, exp.Div, exp.Add, exp.Sub, exp.Neg, exp.Round, exp.Abs, exp.Floor, exp.Ceil)
_OF_TEXT = (exp.Lower, exp.Upper, exp.Trim, exp.Like, exp.ILike, exp.SplitPart, exp.Substring, exp.Replace)
_OF_TIMES = (exp.Extract, exp.DateTrunc, exp.TimestampTrunc, exp.Year, exp.Month, exp.Day)
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE)


def of_literal(node: exp.Literal) -> str:
    return "TEXT" if node.is_string else "INT" if node.this.isdigit() else "DOUBLE"


def result_of(node: exp.Expr, operands: list[Operand], catalog: Catalog) -> str | None:
    if isinstance(node, exp.Cast):
        return node.to.sql(catalog.dialect)
    if not catalog.infers_types or isinstance(node, exp.DataType | exp.DataTypeParam):
        return None
    if catalog.dialect_name in _STRICT:
        _note_misuse(node, operands, catalog)
    # sqlglot is asked about this node alone, with a stand-in of the right type for each operand.
    stand_ins = {id(part): _stand_in(part, value, catalog) for part, value in operands}
    arguments = {
        key: [stand_ins.get(id(part), part) for part in argument]
        if isinstance(argument, list)
        else stand_ins.get(id(argument), argument)
        for key, argument in node.args.items()
    }
    if isinstance(node, exp.Case):
        arguments["ifs"] = [exp.If(this=exp.true(), true=branch) for branch in arguments["ifs"]]
    found = annotate_types(type(node)(**arguments), dialect=catalog.dialect).type
    return None if not found or found.is_type("unknown", "null") else found.sql(catalog.dialect)


def _stand_in(node: exp.Expr, value: Value, catalog: Catalog) -> exp.Expr:
    if isinstance(node, exp.Literal | exp.Null | exp.Var | exp.Identifier | exp.DataType):
        return node.copy()
    known = _parsed(value.type, catalog.dialect_name)
    return exp.Cast(this=exp.Null(), to=known.copy()) if known else exp.column("unknown")


@lru_cache(maxsize=1024)
def _parsed(name: str | None, dialect: str) -> exp.DataType | None:
    try:
        return exp.DataType.build(name, dialect=dialect) if name else None
    except (SqlglotError, ValueError):
        return None


def normal_type(name: str | None, catalog: Catalog) -> str | None:
    """One spelling for `integer` and `INT`, so that two can be compared."""
    known = _parsed(name, catalog.dialect_name) if catalog.infers_types else None
    return known.sql(catalog.dialect) if known else name


def _family(value: Value, catalog: Catalog) -> Family | None:
    if not (known := _parsed(value.type, catalog.dialect_name)):
        return None
    if known.is_type(*exp.DataType.TEXT_TYPES):
        return "text"
    if known.is_type(*exp.DataType.NUMERIC_TYPES):
        return "number"
    return "time" if known.is_type(*exp.DataType.TEMPORAL_TYPES) else "boolean" if known.is_type("boolean") else None


def _note_misuse(node: exp.Expr, operands: list[Operand], catalog: Catalog) -> None:
    # A quoted literal takes whichever type is needed.
    typed = [(part, value, _family(value, catalog)) for part, value in operands if not part.is_string]
    families = {family for *_, family in typed if family}
    for part, value, family in typed:
        if (
            (family == "text" and isinstance(node, _OF_NUMBERS))
            or (family in ("number", "time") and isinstance(node, _OF_TEXT) and part is node.this)
            or (family in ("text", "number") and isinstance(node, _OF_TIMES))
            or (family and len(families) > 1 and isinstance(node, _ORDERINGS) and "boolean" not in families)
        ):
            for column in sorted({use.field for use in value.uses if use.kind in DIRECT})[:1]:
                name = part.name if isinstance(part, exp.Column) else column
                message = f"it applies {node.key.upper()} to {name}, which is {normal_type(value.type, catalog)}"
                catalog.problems.add(Problem("type", name, message))
