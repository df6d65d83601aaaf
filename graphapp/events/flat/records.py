"""Rows as the records that an import takes."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from graphapp.events.decoding import InvalidEvent
from graphapp.events.flat.cells import checked_row, positions_of
from graphapp.events.flat.rows import FlatRow
from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE, event_of
from graphapp.events.records import Item, Record, Unreadable

# The standard library's, because it takes lone surrogates. A float stays text, so that no digit is lost unseen.
_decode = json.JSONDecoder(parse_float=str, parse_constant=str).decode
_encode = json.JSONEncoder(separators=(",", ":")).encode


class RowRecord(Record, kw_only=True):
    """A row's event. It keeps the row, so that readers need not know which namespace its job is to have."""

    row: FlatRow

    @classmethod
    def of(cls, row: FlatRow, file: str, place: str, job_namespace: str) -> "RowRecord":
        return cls(_encode(event_of(row, job_namespace)).encode(), file, place, row=row)


def row_record(cells: Mapping[str, Any], file: str, place: str) -> Record | Unreadable:
    try:
        return RowRecord.of(checked_row(cells), file, place, DEFAULT_JOB_NAMESPACE)
    except InvalidEvent as error:
        return Unreadable(file, place, str(error))


def json_row_record(record: Record) -> Record | Unreadable:
    """`record` holds a JSON object with a row's keys."""
    try:
        given = _decode(record.data.decode())
        values = list(given.values())
        cells = {column: values[position] for column, position in positions_of(tuple(given)).items()}
    except (ValueError, RecursionError) as error:
        return Unreadable(record.file, record.place, str(error))
    return row_record(cells, record.file, record.place)


def with_job_namespace(items: Iterable[Item], namespace: str) -> Iterator[Item]:
    """Put the jobs of the rows among `items` in this namespace."""
    for item in items:
        if isinstance(item, RowRecord) and namespace != DEFAULT_JOB_NAMESPACE:
            item = RowRecord.of(item.row, item.file, item.place, namespace)
        yield item
