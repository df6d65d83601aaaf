"""Keep a small Parquet or Arrow file from unpacking to more than memory holds. pyarrow has no limits of its own."""

import io
import re
from collections.abc import Iterator
from typing import IO, Any

from graphapp.events.decoding import InvalidEvent
from graphapp.events.files.parquet_pages import unpacked_size
from graphapp.events.limits import MEGABYTE, Limits, size_in_words

BATCH_ROWS = 2000
LONGEST_CELL = 128 * 1024  # as in CSV
_BYTES_AT_ONCE = 16 * MEGABYTE
_FRAME = re.compile(rb"\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|[\x50-\x5f]\x2a\x4d\x18")  # zstd, LZ4, or one that both skip
# No buffer this large can be had, so a larger number is harmless: most likely data that precedes those bytes by chance.
_ADDRESS_SPACE = 2**47


def _check_size(size: int, what: str, limits: Limits) -> None:
    if size > limits.request_bytes:
        limit = f"{size_in_words(limits.request_bytes)} (LINEAGE_MAX_REQUEST_MB)"
        raise InvalidEvent("", f"a {what} unpacks to more than the limit of {limit}: write smaller ones")


def parquet_batches(table: Any, file: IO[bytes], columns: list[str], limits: Limits) -> Iterator[Any]:
    # pyarrow takes a column's name as the start of a path.
    starts = tuple(f"{column}." for column in columns)
    positions = [position for position, leaf in enumerate(table.schema) if f"{leaf.path}.".startswith(starts)]
    for index in range(table.metadata.num_row_groups):
        group = table.metadata.row_group(index)
        if group.num_columns != len(table.schema):
            raise ValueError("a row group has other columns than the file")
        size = sum(unpacked_size(file, group.column(position)) for position in positions)
        _check_size(size, "row group", limits)
        # A dictionary lets every row repeat one value that is as large as the whole group.
        rows = max(1, min(BATCH_ROWS, limits.request_bytes // max(size, 1)))
        yield from table.iter_batches(rows, row_groups=[index], columns=columns, use_threads=False)


class CheckedArrowFile(io.RawIOBase):
    """pyarrow reads a record batch in one call, and each compressed buffer in it follows its unpacked size."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._file, self._limits = file, limits

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(min(size, self._limits.request_bytes + 1))
        starts = (frame.start() for frame in _FRAME.finditer(data, 8))
        stated = (int.from_bytes(data[start - 8 : start], "little") for start in starts)
        unpacked = sum(length for length in stated if length < _ADDRESS_SPACE)
        _check_size(max(len(data), unpacked), "record batch", self._limits)
        return data


def check_type(arrow: Any, column: str, kind: Any) -> None:
    """A list can hold any number of values in one cell."""
    plain = kind.value_type if arrow.types.is_dictionary(kind) else kind
    if getattr(plain, "storage_type", plain).num_fields:
        raise InvalidEvent(column, f"its type is {str(kind)[:60]}, and a cell must be one text or number")


def rows_at_once(arrow: Any, columns: dict[str, Any]) -> int:
    """How many rows may become Python values together. Raises InvalidEvent for a cell that is too long."""
    width = 1
    for column, array in columns.items():
        longest = _longest(array.dictionary if arrow.types.is_dictionary(array.type) else array)
        if longest > LONGEST_CELL:
            raise InvalidEvent(column, f"a cell is longer than the limit of {size_in_words(LONGEST_CELL)}")
        width += longest
    return min(BATCH_ROWS, _BYTES_AT_ONCE // width)


def _longest(array: Any) -> int:
    if array.nbytes <= _BYTES_AT_ONCE // BATCH_ROWS:
        return int(array.nbytes)
    if str(array.type).endswith("_view"):  # each view is four numbers, of which the first is its length
        views = memoryview(array.buffers()[1]).cast("B")[array.offset * 16 : (array.offset + len(array)) * 16]
        return max(views.cast("i")[::4], default=0)
    if "string" not in str(array.type) and "binary" not in str(array.type):
        return 0
    from pyarrow import compute

    return compute.max(compute.binary_length(array)).as_py() or 0
