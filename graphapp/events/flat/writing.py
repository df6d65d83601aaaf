"""Rows as JSON, CSV, Parquet or Arrow, a piece at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from graphapp.events.flat.arrow import load_pyarrow
from graphapp.events.flat.cells import REQUIRED_COLUMNS
from graphapp.events.flat.csv_text import guarded
from graphapp.events.flat.rows import COLUMNS, INTEGER_COLUMNS, FlatRow

_TEXT_BATCH_ROWS = 1000
_ARROW_BATCH_ROWS = 20_000  # also a Parquet row group


class Format(NamedTuple):
    media_type: str
    # Raises ArrowMissing when called, and so before anything is written.
    write: Callable[[Iterable[FlatRow]], Iterator[bytes]]
    is_binary: bool = False


def _batches(rows: Iterable[FlatRow], size: int) -> Iterator[list[FlatRow]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch


def _json(rows: Iterable[FlatRow]) -> Iterator[bytes]:
    yield b'{"rows":['
    for number, batch in enumerate(_batches(rows, _TEXT_BATCH_ROWS)):
        yield (b",\n" if number else b"\n") + b",\n".join(map(msgspec.json.encode, batch))
    yield b"\n]}\n"


def _csv(rows: Iterable[FlatRow]) -> Iterator[bytes]:
    yield ",".join(COLUMNS).encode() + b"\r\n"
    for batch in _batches(rows, _TEXT_BATCH_ROWS):
        text = io.StringIO()
        for row in batch:
            cells = [guarded(value) if isinstance(value, str) else value for value in row.values()]
            # Where a spreadsheet splits at semicolons or tabs, what follows a bare one would start a cell.
            splits = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in cells)
            csv.writer(text, quoting=csv.QUOTE_ALL if splits else csv.QUOTE_MINIMAL).writerow(cells)
        yield text.getvalue().encode()


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(self._parts[-1])

    def drain(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def _columnar(rows: Iterable[FlatRow], open_writer: Callable[[_Sink, Any], Any]) -> Iterator[bytes]:
    arrow, sink = load_pyarrow(), _Sink()
    schema = arrow.schema(
        arrow.field(
            column,
            arrow.int64() if column in INTEGER_COLUMNS else arrow.string(),
            nullable=column not in (*REQUIRED_COLUMNS, "operation"),
        )
        for column in COLUMNS
    )
    with open_writer(sink, schema) as writer:
        for batch in _batches(rows, _ARROW_BATCH_ROWS):
            writer.write_table(arrow.Table.from_pylist(batch, schema=schema))
            yield sink.drain()
    yield sink.drain()


def _parquet(rows: Iterable[FlatRow]) -> Iterator[bytes]:
    return _columnar(rows, load_pyarrow().parquet.ParquetWriter)


def _arrow(rows: Iterable[FlatRow]) -> Iterator[bytes]:
    return _columnar(rows, load_pyarrow().ipc.new_file)


ROW_FORMATS = {
    "json": Format("application/json", _json),
    "csv": Format("text/csv; charset=utf-8", _csv),
    "parquet": Format("application/vnd.apache.parquet", _parquet, is_binary=True),
    "arrow": Format("application/vnd.apache.arrow.file", _arrow, is_binary=True),
}
