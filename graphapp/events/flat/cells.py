"""A table's cells to a checked row. No value is ever guessed."""

import difflib
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, cast
from uuid import UUID

from graphapp.events.decoding import InvalidEvent
from graphapp.events.facets.reading import INT64
from graphapp.events.flat.rows import COLUMNS, INTEGER_COLUMNS, FlatRow
from graphapp.util.text import quoted
from graphapp.util.times import EARLIEST, LATEST

REQUIRED_COLUMNS = ("event_id", "actor", "output_table", "ts_micros")

_BY_LETTERS = {column.replace("_", ""): column for column in COLUMNS}
_NOT_A_LETTER = re.compile(r"[\W_]+")
_WHOLE = re.compile(r"(?P<digits>[+-]?[0-9]{1,40})(?P<fraction>[.,]0{1,2}|\.0{4,})?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?P<mark>[,.' \xa0\u202f’])[0-9]{3}(?:(?P=mark)[0-9]{3}){0,12}")
_SCIENTIFIC = re.compile(r"(?P<first>[+-]?[0-9]{1,40})(?:[.,](?P<rest>[0-9]{0,40}))?[eE](?P<power>[+-]?[0-9]{1,4})")
_NO_NUMBER = frozenset({"", "null", "none", "nan", "na", "n/a", "<na>", "\\n"})
_EXACT_IN_A_FLOAT = 2**53
_SPREADSHEET_DIGITS = 15
_EXPORT_AGAIN = "Export the table again, and keep this column as text or as 64-bit integers"


@lru_cache(maxsize=1024)
def column_named(heading: str) -> str | None:
    """`Event ID` and `eventId` are `event_id`."""
    return _BY_LETTERS.get(_NOT_A_LETTER.sub("", heading.lower()))


def are_row_headings(headings: Iterable[str]) -> bool:
    """Whether a table is meant as flat rows, although it may lack a column."""
    columns = set(map(column_named, headings)) - {None}
    # Any audit log has an `event_id`, an `actor` and an `operation`.
    return len(columns) >= 3 and not columns.isdisjoint(("input_table", "output_table"))


@lru_cache(maxsize=64)
def positions_of(headings: tuple[str, ...]) -> dict[str, int]:
    """Where each column stands. Raises InvalidEvent. Other columns are passed over, and optional ones may be absent."""
    positions: dict[str, int] = {}
    for position, heading in enumerate(headings):
        if (column := column_named(heading)) in positions:
            raise InvalidEvent(column or "", "there are two columns of this name")
        if column:
            positions[column] = position
    others = [heading.lower() for heading in headings if not column_named(heading)]
    for column in COLUMNS:
        if column in positions:
            continue
        if alike := difflib.get_close_matches(column, others, n=1, cutoff=0.85):
            raise InvalidEvent(column, f"there is no such column, but there is {quoted(alike[0])}: rename it")
        if column in REQUIRED_COLUMNS:
            raise InvalidEvent(column, "there is no such column, and a flat row needs it")
    return positions


def checked_row(cells: Mapping[str, Any]) -> FlatRow:
    """`cells` is keyed by column. Raises InvalidEvent, whose field is the column."""
    row: dict[str, Any] = {}
    for column in COLUMNS:
        try:
            value = cells.get(column)
            row[column] = None if value is None else _integer(value) if column in INTEGER_COLUMNS else _text(value)
        except ValueError as error:
            raise InvalidEvent(column, str(error)) from None
    for column in REQUIRED_COLUMNS:
        if row[column] is None:
            raise InvalidEvent(column, "it is empty, and a flat row needs it")
    if not EARLIEST <= row["ts_micros"] <= LATEST:
        raise InvalidEvent("ts_micros", f"{row['ts_micros']} microseconds is outside the years 1 to 9999")
    row["operation"] = (row["operation"] or "").strip().lower()
    return cast(FlatRow, row)


def _text(value: Any) -> str | None:
    if isinstance(value, bytes):
        try:
            return value.decode() or None
        except UnicodeDecodeError:
            raise ValueError(f"{quoted(value)} is not UTF-8 text") from None
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise ValueError(f"must be text, but is {quoted(value)}")
    return str(value) or None


def _integer(value: Any) -> int | None:
    number = value if type(value) is int else _spelled_integer(value)
    if number is not None and number not in INT64:
        raise ValueError(f"{quoted(number)} does not fit a signed 64-bit integer")
    return number


def _spelled_integer(value: Any) -> int | None:
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return int(value)
    if not isinstance(value, str | float):
        raise ValueError(f"must be an integer, but is {quoted(value)}")
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    if text.lower() in _NO_NUMBER:
        return None
    whole = _WHOLE.fullmatch(text)
    if whole and not (whole["fraction"] and abs(int(whole["digits"])) >= _EXACT_IN_A_FLOAT):
        return int(whole["digits"])
    scientific = _SCIENTIFIC.fullmatch(text)
    if scientific and len(scientific["rest"] or "") == int(scientific["power"]):  # every digit is there
        number = int(scientific["first"] + (scientific["rest"] or ""))
        if abs(number) < _EXACT_IN_A_FLOAT:
            return number
    if whole or scientific:
        raise ValueError(
            f"{quoted(text)} has been rounded, by a spreadsheet or as a floating-point number, "
            f"and its digits cannot be recovered. {_EXPORT_AGAIN}"
        )
    if grouped := _GROUPED.fullmatch(text):
        return _grouped_integer(text, grouped["mark"])
    raise ValueError(f"{quoted(text)} is not an integer")


def _grouped_integer(text: str, mark: str) -> int:
    if mark in ",." and text.count(mark) == 1 and text.endswith("000"):
        raise ValueError(f"{quoted(text)} may have a thousands separator or a decimal mark: write only the digits")
    number = int(text.replace(mark, ""))
    beyond = str(abs(number))[_SPREADSHEET_DIGITS:]
    if len(beyond) > 1 and not beyond.strip("0"):
        raise ValueError(f"{quoted(text)} has been rounded to a spreadsheet's 15 digits. {_EXPORT_AGAIN}")
    return number
