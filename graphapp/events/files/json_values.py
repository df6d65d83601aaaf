"""Find where a JSON value ends, or where it is broken."""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from graphapp.events.decoding import MOST_VALUES, TOO_MANY_VALUES, holds_too_many_values
from graphapp.events.files.window import Window
from graphapp.util.deadline_check import check_deadline

_FIRST_TRY_BYTES = 16 * 1024
_LONGEST_TOKEN = 16  # An error this near the end of a slice may only be a cut literal or escape.
# The hooks drop what is parsed, and spare long integers Python's limit on digits.
_PARSER = json.JSONDecoder(object_pairs_hook=len, parse_int=len)
_MEMBER_NAME = re.compile(rb'\s*[{,]\s*"((?:[^"\\]|\\.)*+)"\s*:\s*')


class Fault(Enum):
    SYNTAX = auto()
    CUT_OFF = auto()
    TOO_LARGE = auto()
    TOO_DEEP = auto()


class Broken(NamedTuple):
    fault: Fault
    offset: int  # How far the value is sound.
    detail: str = ""


def measure(window: Window, limit: int, offset: int = 0) -> int | Broken:
    """The length of the value that starts `offset` bytes ahead. The window does not move."""
    most = limit + 2 * _LONGEST_TOKEN
    size = min(_FIRST_TRY_BYTES, most)
    while True:
        check_deadline()
        held = window.fill(offset + size) - offset
        start = window.position + offset
        text = memoryview(window.data)[start : start + held]
        is_all = held < size
        result = _measure_slice(text, is_all)
        if isinstance(result, int):
            return result if result <= limit else Broken(Fault.TOO_LARGE, limit)
        if result.fault is not Fault.CUT_OFF or is_all:
            return result
        if size == most:
            return Broken(Fault.TOO_LARGE, limit)
        size = min(size * 4, most)


def members(window: Window, limit: int) -> Iterator[tuple[str, int]]:
    """The name and value offset of each member of the object ahead, as far as it is sound and within `limit`."""
    offset = 0
    while offset < limit and (name := window.match(_MEMBER_NAME, offset)):
        offset += name.end()
        yield name[1].decode(errors="replace"), offset
        length = measure(window, limit, offset)
        if isinstance(length, Broken):
            return
        offset += length


def _measure_slice(text: memoryview, is_all: bool) -> int | Broken:
    """The standard parser can stop at a value's end, and takes lone surrogates and NaN."""
    # It builds every list that it passes.
    if len(text) > MOST_VALUES and text[:1] in (b"{", b"[") and holds_too_many_values(bytes(text)):
        return Broken(Fault.TOO_LARGE, 0, TOO_MANY_VALUES)
    try:
        # As Latin-1, its offsets count bytes.
        length = _PARSER.raw_decode(str(text, "latin-1"))[1]
    except RecursionError:
        return Broken(Fault.TOO_DEEP, 0)
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or error.pos >= len(text) - (0 if is_all else _LONGEST_TOKEN):
            return Broken(Fault.CUT_OFF, len(text))
        return Broken(Fault.SYNTAX, error.pos, error.msg.removesuffix(" at"))
    return length if is_all or length < len(text) - 2 else Broken(Fault.CUT_OFF, len(text))
