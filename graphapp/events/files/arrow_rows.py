"""Flat rows in Parquet and in Arrow IPC, a batch at a time."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any

from graphapp.events.decoding import InvalidEvent
from graphapp.events.files.arrow_limits import CheckedArrowFile, check_type, parquet_batches, rows_at_once
from graphapp.events.files.verdicts import NO_ROWS, WHOLE_FILE, NoEvents, Outcome
from graphapp.events.files.window import Damaged, Window
from graphapp.events.flat.arrow import ArrowMissing, load_pyarrow
from graphapp.events.flat.cells import are_row_headings, positions_of
from graphapp.events.flat.records import row_record
from graphapp.events.flat.rows import INTEGER_COLUMNS
from graphapp.events.limits import MEGABYTE, SPOOL_BYTES, Limits
from graphapp.events.records import Unreadable
from graphapp.events.text import quoted

PARQUET, ARROW_FILE, ARROW_STREAM = "a Parquet file", "an Arrow file", "an Arrow stream"
_MAGIC = {
    PARQUET: re.compile(rb"PAR1"),
    ARROW_FILE: re.compile(rb"ARROW1"),
    ARROW_STREAM: re.compile(rb"\xff\xff\xff\xff...\0.\0\0\0", re.DOTALL),
}
_COLUMNS_NAMED = 4


def columnar_kind(head: bytes) -> str | None:
    return next((kind for kind, magic in _MAGIC.items() if magic.match(head)), None)


def read_arrow_rows(window: Window, kind: str, name: str, file: IO[bytes] | None, limits: Limits) -> Iterator[Outcome]:
    """`file` holds the same bytes as `window`, if they can be read in any order."""
    try:
        arrow = load_pyarrow()
    except ArrowMissing as error:
        yield Unreadable(name, WHOLE_FILE, f"it is {kind}. {error}")
        return
    count = 0
    with ExitStack() as stack:
        try:
            if file is None:  # Parquet and Arrow files have their index at the end.
                file = stack.enter_context(tempfile.SpooledTemporaryFile(SPOOL_BYTES))
                for chunk in window.rest():
                    file.write(chunk)
            file.seek(0)
            schema, read_batches = _open(arrow, kind, file, limits)
            headings = tuple(schema.names)
            if not are_row_headings(headings):
                named = ", ".join(quoted(heading, 30) for heading in headings[:_COLUMNS_NAMED])
                yield NoEvents(name, f"{kind} with other columns than flat rows have ({named})")
                return
            positions = positions_of(headings)
            for column, position in positions.items():
                check_type(arrow, column, schema.types[position])
            wanted = {column: headings[position] for column, position in positions.items()}
            for cells in _cells(arrow, read_batches([*wanted.values()]), wanted):
                count += 1
                yield row_record(cells, name, f"row {count}")
        except (Damaged, InvalidEvent) as error:
            yield Unreadable(name, WHOLE_FILE, str(error))
        except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
            reason = f"it looks like {kind}, but is cut off or corrupt: {str(error).strip()[:200]}"
            yield Unreadable(name, f"row {count + 1}" if count else WHOLE_FILE, reason)
        else:
            if not count:
                yield NoEvents(name, NO_ROWS)


def _open(arrow: Any, kind: str, file: IO[bytes], limits: Limits) -> tuple[Any, Callable[[list[str]], Iterator[Any]]]:
    """The schema, and a way to read at least the columns named.

    Nothing reads on another thread: an upload's bytes come through this thread's database connection.
    """
    if kind == PARQUET:
        table = arrow.parquet.ParquetFile(file, buffer_size=MEGABYTE, pre_buffer=False)
        return table.schema_arrow, lambda columns: parquet_batches(table, file, columns, limits)
    options, checked = arrow.ipc.IpcReadOptions(use_threads=False), CheckedArrowFile(file, limits)
    if kind == ARROW_STREAM:
        stream = arrow.ipc.open_stream(checked, options=options)
        return stream.schema, lambda _: iter(stream)
    reader = arrow.ipc.open_file(checked, options=options)
    return reader.schema, lambda _: map(reader.get_batch, range(reader.num_record_batches))


def _cells(arrow: Any, batches: Iterator[Any], headings: dict[str, str]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        batch.validate()  # A damaged offset would otherwise be followed.
        arrays = {column: batch.column(heading) for column, heading in headings.items()}
        for array in arrays.values():
            array.validate(full=True)
        step = rows_at_once(arrow, arrays)
        for start in range(0, batch.num_rows, step):
            columns = [_values(arrow, column, array.slice(start, step)) for column, array in arrays.items()]
            yield from (dict(zip(arrays, values, strict=True)) for values in zip(*columns, strict=True))


def _values(arrow: Any, column: str, array: Any) -> list[Any]:
    if column == "ts_micros" and arrow.types.is_timestamp(array.type):
        array = array.cast(arrow.timestamp("us", array.type.tz), safe=False).cast(arrow.int64())
    elif column in INTEGER_COLUMNS and arrow.types.is_floating(array.type) and array.type != arrow.float64():
        raise InvalidEvent(column, f"its type is {array.type}, which cannot hold a 64-bit integer")
    return array.to_pylist()
