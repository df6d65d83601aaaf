"""What a Parquet column unpacks to, by the headers of its pages.

The footer states that size too, but nothing checks it. pyarrow unpacks a page into a buffer of the size in its header,
so those sizes are true bounds. It does not expose them, and they are in Thrift's compact encoding.
"""

import io
from typing import IO, Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY = range(1, 9)
_STRUCT = 12
_MOST_FIELDS = 100
_DEEPEST = 8

_Struct = dict[tuple[int, int], Any]  # by a field's number and type

_PAGE_TYPE, _UNPACKED, _PACKED = (1, _I32), (2, _I32), (3, _I32)
_DATA_HEADERS = {0: (5, _STRUCT), 3: (8, _STRUCT)}  # by the page's type: versions 1 and 2
_VALUES = (1, _I32)


def unpacked_size(file: IO[bytes], chunk: Any) -> int:
    """Of one column in one row group. Raises ValueError if its pages are corrupt."""
    start = chunk.data_page_offset
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < start:
        start = chunk.dictionary_page_offset
    file.seek(start)
    size = values = 0
    # As pyarrow does, go on until every value is found.
    while values < chunk.num_values:
        page = _struct(file, _DEEPEST)
        packed, unpacked = page.get(_PACKED, -1), page.get(_UNPACKED, -1)
        count = page.get(_DATA_HEADERS.get(page.get(_PAGE_TYPE, -1), (0, 0)), {}).get(_VALUES, 0)
        if not all(0 <= number < 2**31 for number in (packed, unpacked, count)):
            raise ValueError("a page has no valid size")
        size, values = size + max(packed, unpacked), values + count
        file.seek(packed, io.SEEK_CUR)
    return size


def _struct(file: IO[bytes], levels: int) -> _Struct:
    """Its integers and structs. Other fields are passed over."""
    fields: _Struct = {}
    number = 0
    for _ in range(_MOST_FIELDS):
        step, kind = divmod(_byte(file), 16)
        if not kind:
            return fields
        number = number + step if step else _integer(file)
        if not 0 < number < _MOST_FIELDS:
            break
        if kind in (_I16, _I32, _I64):
            fields[number, kind] = _integer(file)
        elif kind == _STRUCT and levels and (number, kind) not in fields:
            fields[number, kind] = _struct(file, levels - 1)
        elif kind in (_BYTE, _DOUBLE, _BINARY):
            file.seek(_varint(file) if kind == _BINARY else 1 if kind == _BYTE else 8, io.SEEK_CUR)
        elif kind not in (_TRUE, _FALSE):
            break
    raise ValueError("a page's header cannot be read")


def _integer(file: IO[bytes]) -> int:
    zigzag = _varint(file)
    return zigzag >> 1 ^ -(zigzag & 1)


def _varint(file: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        more, bits = divmod(_byte(file), 128)
        number |= bits << shift
        if not more:
            return number
    raise ValueError("a page's header cannot be read")


def _byte(file: IO[bytes]) -> int:
    if data := file.read(1):
        return data[0]
    raise ValueError("the pages end before their last value")
