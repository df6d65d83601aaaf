"""Decode a Parquet or Arrow file. This runs in a child process, since pyarrow has no limit on what it unpacks."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from graphapp.events.decoding import InvalidEvent
from graphapp.events.files.empty_inputs import NO_ROWS, WHOLE_FILE, NoEvents, Outcome
from graphapp.events.flat.arrow import ArrowMissing, load_pyarrow
from graphapp.events.flat.cells import are_row_headings, positions_of
from graphapp.events.flat.records import row_record
from graphapp.events.flat.rows import INTEGER_COLUMNS
from graphapp.events.limits import MEGABYTE, Limits, size_in_words
from graphapp.events.records import Unreadable
from graphapp.util.text import quoted

PARQUET, ARROW_FILE, ARROW_STREAM = "a Parquet file", "an Arrow file", "an Arrow stream"
_ROWS_AT_ONCE = 64
_LONGEST_CELL = 128 * 1024  # as in CSV
_WORKING_BYTES = 32 * MEGABYTE
_COLUMNS_NAMED = 4


def decode_rows(path: str, kind: str, name: str, limits: Limits) -> Iterator[list[Outcome]]:
    """A few outcomes at a time."""
    try:
        arrow = load_for_limited_memory()
    except ArrowMissing as error:
        yield [Unreadable(name, WHOLE_FILE, f"it is {kind}. {error}")]
        return
    count = 0
    try:
        # Twice, because a packed buffer and its unpacked copy are held together.
        _limit_memory(2 * limits.request_bytes + _WORKING_BYTES)
        source = _open(arrow, kind, path)
        schema = source.schema_arrow if kind == PARQUET else source.schema
        headings = tuple(schema.names)
        if not are_row_headings(headings):
            named = ", ".join(quoted(heading, 30) for heading in headings[:_COLUMNS_NAMED])
            yield [NoEvents(name, f"{kind} with other columns than flat rows have ({named})")]
            return
        wanted = {column: headings[position] for column, position in positions_of(headings).items()}
        for column, position in positions_of(headings).items():
            _check_type(arrow, column, schema.types[position])
        for rows in _rows(arrow, _batches(source, kind, [*wanted.values()]), wanted):
            yield [row_record(cells, name, f"row {number}") for number, cells in enumerate(rows, count + 1)]
            count += len(rows)
    except InvalidEvent as error:
        reason = str(error)
    except MemoryError:
        reason = f"{too_large(limits)}: write smaller ones"
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        reason = f"it looks like {kind}, but is cut off or corrupt: {str(error).strip()[:200]}"
    else:
        yield [] if count else [NoEvents(name, NO_ROWS)]
        return
    yield [Unreadable(name, f"row {count + 1}" if count else WHOLE_FILE, reason)]


def load_for_limited_memory() -> ModuleType:
    """pyarrow's own allocators reserve a gigabyte at a time, which the memory limit would count."""
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    return load_pyarrow()


def too_large(limits: Limits) -> str:
    limit = size_in_words(limits.request_bytes)
    return f"a row group or record batch unpacks to more than the limit of {limit} (LINEAGE_MAX_REQUEST_MB)"


def _limit_memory(more_bytes: int) -> None:
    """Only Linux says what a process has, and enforces the limit."""
    with suppress(FileNotFoundError):
        held = int(Path("/proc/self/statm").read_text().split()[5]) * os.sysconf("SC_PAGE_SIZE")
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > held + more_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (held + more_bytes, hard))


def _open(arrow: Any, kind: str, path: str) -> Any:
    """On one thread, since each further one would count against the memory limit."""
    file = arrow.OSFile(os.fsencode(path))
    if kind == PARQUET:
        return arrow.parquet.ParquetFile(file, buffer_size=MEGABYTE, pre_buffer=False)
    open_ipc = arrow.ipc.open_stream if kind == ARROW_STREAM else arrow.ipc.open_file
    return open_ipc(file, options=arrow.ipc.IpcReadOptions(use_threads=False))


def _batches(source: Any, kind: str, headings: list[str]) -> Iterator[Any]:
    if kind == PARQUET:
        return source.iter_batches(_ROWS_AT_ONCE, columns=headings, use_threads=False)
    return iter(source) if kind == ARROW_STREAM else map(source.get_batch, range(source.num_record_batches))


def _check_type(arrow: Any, column: str, kind: Any) -> None:
    plain = kind.value_type if arrow.types.is_dictionary(kind) else kind
    if getattr(plain, "storage_type", plain).num_fields:
        raise InvalidEvent(column, f"its type is {str(kind)[:60]}, and a cell must be one text or number")


def _rows(arrow: Any, batches: Iterator[Any], headings: dict[str, str]) -> Iterator[list[dict[str, Any]]]:
    for batch in batches:
        batch.validate()  # A damaged offset would otherwise be followed.
        arrays = {column: batch.column(heading) for column, heading in headings.items()}
        for array in arrays.values():
            array.validate(full=True)
        for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
            columns = [_values(arrow, column, array.slice(start, _ROWS_AT_ONCE)) for column, array in arrays.items()]
            yield [dict(zip(arrays, values, strict=True)) for values in zip(*columns, strict=True)]


def _values(arrow: Any, column: str, array: Any) -> list[Any]:
    if column == "ts_micros" and arrow.types.is_timestamp(array.type):
        array = array.cast(arrow.timestamp("us", array.type.tz), safe=False).cast(arrow.int64())
    elif column in INTEGER_COLUMNS and arrow.types.is_floating(array.type) and array.type != arrow.float64():
        raise InvalidEvent(column, f"its type is {array.type}, which cannot hold a 64-bit integer")
    values = array.to_pylist()
    if any(isinstance(value, str | bytes) and len(value) > _LONGEST_CELL for value in values):
        raise InvalidEvent(column, f"a cell is longer than the limit of {_LONGEST_CELL:,} characters")
    return values
